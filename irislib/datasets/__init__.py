"""Sets of labelled eye images: the known ones, the user's own, and synthetic eyes."""

from irislib.datasets.acquire import add, download
from irislib.datasets.dataset import Dataset
from irislib.datasets.known import KNOWN as KNOWN
from irislib.datasets.loading import load_dataset
from irislib.datasets.summary import catalogue as catalogue
from irislib.datasets.summary import caveat as caveat
from irislib.datasets.summary import describe
from irislib.datasets.summary import grouping as grouping
from irislib.datasets.synthetic import render

__all__ = ["Dataset", "add", "describe", "download", "load_dataset", "render"]
