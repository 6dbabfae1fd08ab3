"""Where the user's images and cache lie, and where the files that ship with irislib do."""

import os
from pathlib import Path

import platformdirs

__all__ = ["NOTEBOOKS"]

PACKAGE = Path(__file__).resolve().parent

# A wheel carries the notebooks, data and reference results inside the package; a checkout, beside.
INSTALLED = (PACKAGE / "bundled").is_dir()
_ROOT = PACKAGE / "bundled" if INSTALLED else PACKAGE.parent
NOTEBOOKS = _ROOT / "notebooks"
"""The folder of the notebooks that ship with irislib."""
DATA = _ROOT / "data"
REFERENCE = _ROOT / "results" / "reference"
SETTINGS = _ROOT / "settings"

DEFAULT_OUT = Path("results", "latest")


def data_folder() -> Path:
    """The folder that holds the real data sets: ``$IRISLIB_DATA``, or the user's data folder."""
    return Path(os.environ.get("IRISLIB_DATA") or platformdirs.user_data_dir("irislib", False))


def cache_folder() -> Path:
    """The disposable cache: ``$IRISLIB_CACHE``, or the user's cache folder."""
    return Path(os.environ.get("IRISLIB_CACHE") or platformdirs.user_cache_dir("irislib", False))
