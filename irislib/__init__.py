"""Learn, check and extend iris recognition.

Most people need only these twelve names.

For one picture, or two:

- `read_image` reads a picture.
- `segment` finds its iris.
- `compare` says whether two pictures show the same eye.

For a set of pictures:

- `load_dataset` loads a folder, a CSV or a known set.
- `measure` gives each picture's circles and quality.
- `evaluate` measures how often a method names the right eye.
- `verify` measures its error rates over pairs of pictures.
- `Gallery` enrols the set, and names the eye in a new picture.
- `strips` unrolls every iris into one array, for training a model.

The methods:

- `IrisCode` is the classic one, and the one to start with.
- `ArpSdh` is the first paper's.
- `RunLength` is the second paper's.
"""

from importlib.metadata import version as _version
from importlib.util import find_spec as _find_spec

import lazy_loader as _lazy_loader

# Never lazy: these must act before anything else is loaded.
from irislib._support import offline, source  # noqa: F401

__version__ = _version("irislib")

# The names in __init__.pyi load on first use, so that `irislib --help` waits for no library.
__getattr__, __dir__, _names = _lazy_loader.attach_stub(__name__, __file__)
__all__ = [name for name in _names if not _find_spec(f"irislib.{name}")]  # all but the modules
