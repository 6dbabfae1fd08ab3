"""Learn, check and extend iris recognition."""

from importlib.metadata import version as _version

# First: these must act before anything else is loaded.
from irislib._support import offline, source  # noqa: F401
from irislib._support.parameters import check_parameters
from irislib.datasets import Dataset, load_dataset
from irislib.errors import DatasetError, ImageError, IrisError, ParameterError, SegmentationError
from irislib.evaluation import Gallery, compare, evaluate, evaluate_many, verify
from irislib.evaluation.checks.audit import audit
from irislib.images import read_image
from irislib.methods.arp_sdh import ArpSdh
from irislib.methods.distances import Distances
from irislib.methods.embeddings import Embeddings
from irislib.methods.iris_code import IrisCode
from irislib.methods.run_length import RunLength
from irislib.methods.run_length.texture import run_length_features
from irislib.pipeline import measure
from irislib.segmentation import Circle, Eye, quality, segment

__version__ = _version("irislib")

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
    "verify",
]
