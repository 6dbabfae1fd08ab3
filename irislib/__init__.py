"""Learn, check and extend iris recognition."""

from importlib.metadata import version as _version
from importlib.util import find_spec as _find_spec

import lazy_loader as _lazy_loader

# Never lazy: these must act before anything else is loaded.
from irislib._support import offline, source  # noqa: F401

__version__ = _version("irislib")

# The names in __init__.pyi load on first use, so that `irislib --help` waits for no library.
__getattr__, __dir__, _names = _lazy_loader.attach_stub(__name__, __file__)
__all__ = [name for name in _names if not _find_spec(f"irislib.{name}")]  # all but the modules
