"""Sets of labelled eye images: the known ones, the user's own, and synthetic eyes."""

from irislib.datasets.dataset import Dataset
from irislib.datasets.known import KNOWN
from irislib.datasets.loading import load_dataset

__all__ = ["KNOWN", "Dataset", "load_dataset"]
