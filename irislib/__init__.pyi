# What `irislib.NAME` loads on first use. Editors and type checkers read this too.

from . import cache as cache
from . import datasets as datasets
from . import errors as errors
from . import evaluation as evaluation
from . import files as files
from . import images as images
from . import methods as methods
from . import output as output
from . import paths as paths
from . import pipeline as pipeline
from . import segmentation as segmentation
from ._support.parameters import check_parameters
from .datasets import Dataset, load_dataset
from .errors import DatasetError, ImageError, IrisError, ParameterError, SegmentationError
from .evaluation import Gallery, compare, evaluate, evaluate_many, verify
from .images import read_image
from .matching.audit import audit
from .methods.arp_sdh import ArpSdh
from .methods.distances import Distances
from .methods.embeddings import Embeddings
from .methods.iris_code import IrisCode
from .methods.run_length import RunLength
from .methods.run_length.texture import run_length_features
from .pipeline import measure
from .pipeline.strips import strips
from .segmentation import Circle, Eye, quality, segment

__version__: str

__all__ = [
    "ArpSdh",
    "Circle",
    "Dataset",
    "DatasetError",
    "Distances",
    "Embeddings",
    "Eye",
    "Gallery",
    "ImageError",
    "IrisCode",
    "IrisError",
    "ParameterError",
    "RunLength",
    "SegmentationError",
    "audit",
    "check_parameters",
    "compare",
    "evaluate",
    "evaluate_many",
    "load_dataset",
    "measure",
    "quality",
    "read_image",
    "run_length_features",
    "segment",
    "strips",
    "verify",
]
