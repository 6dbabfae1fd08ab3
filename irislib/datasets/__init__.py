"""Sets of labelled eye images: the known ones, the user's own, and synthetic eyes."""

from irislib.datasets.acquire import add, download
from irislib.datasets.dataset import Dataset
from irislib.datasets.known import KNOWN
from irislib.datasets.loading import load_dataset
from irislib.datasets.summary import catalogue, caveat, describe, grouping
from irislib.datasets.synthetic import render

__all__ = [
    "KNOWN",
    "Dataset",
    "add",
    "catalogue",
    "caveat",
    "describe",
    "download",
    "grouping",
    "load_dataset",
    "render",
]
