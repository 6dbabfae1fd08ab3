"""A fingerprint of the code that this process runs.

It is taken when irislib is first imported, because that is the code Python holds: a fingerprint
taken later could file the old code's results under the new code's name.
"""

import hashlib
import platform
from importlib.metadata import version
from pathlib import Path

_LIBRARIES = ("numba", "numpy", "pillow", "scikit-image", "scikit-learn", "scipy")
_PACKAGE = Path(__file__).resolve().parent
_FILES = sorted(path for path in _PACKAGE.rglob("*.py") if path.is_file())


def _stamps() -> list[tuple[int, int]] | None:
    try:
        return [(status.st_mtime_ns, status.st_size) for status in map(Path.stat, _FILES)]
    except OSError:
        return None


def _digest() -> str:
    parts = [platform.python_version(), platform.machine(), *map(version, _LIBRARIES)]
    for path in _FILES:
        parts += [
            path.relative_to(_PACKAGE).as_posix(),
            hashlib.sha256(path.read_bytes()).hexdigest(),
        ]
    return hashlib.sha256("\n".join(parts).encode()).hexdigest()[:32]


_STAMPS_AT_IMPORT = _stamps()
_DIGEST_AT_IMPORT = _digest()


def fingerprint() -> str | None:
    """A name for irislib's source and the numerical libraries' versions.

    None once a source file has been touched since the import: through a reload or a late import
    the process may then hold any mixture of old and new code.
    """
    return _DIGEST_AT_IMPORT if _stamps() == _STAMPS_AT_IMPORT else None
