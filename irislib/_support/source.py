"""A fingerprint of the code and the weights that make eyes and templates in this process.

It is taken when irislib is first imported, because that is the code Python holds: a fingerprint
taken later could file the old code's results under the new code's name.
"""

import hashlib
import platform
from importlib.metadata import version
from pathlib import Path

_LIBRARIES = (
    "imagecodecs",
    "numba",
    "numpy",
    "onnxruntime",
    "pillow",
    "pillow-heif",
    "scikit-image",
    "scipy",
    "tifffile",
)
_PACKAGE = Path(__file__).resolve().parents[1]
# Nothing after the pipeline can change a template, so editing a chart recomputes nothing.
_COVERED = (
    "_support", "errors.py", "images", "files.py", "cache.py", "paths.py", "segmentation",
    "datasets", "methods", "pipeline",
)  # fmt: skip
_FILES = sorted(
    path
    for name in _COVERED
    for path in [_PACKAGE / name, *(_PACKAGE / name).rglob("*")]
    if path.is_file() and "__pycache__" not in path.parts
)


def _stamps() -> list[tuple[int, int]] | None:
    try:
        return [(status.st_mtime_ns, status.st_size) for status in map(Path.stat, _FILES)]
    except OSError:
        return None


def _digest() -> str:
    parts = [platform.python_version(), platform.machine(), *map(version, _LIBRARIES)]
    for path in _FILES:
        name = path.relative_to(_PACKAGE).as_posix()
        parts += [name, hashlib.sha256(path.read_bytes()).hexdigest()]
    return hashlib.sha256("\n".join(parts).encode()).hexdigest()[:32]


_STAMPS_AT_IMPORT = _stamps()
_DIGEST_AT_IMPORT = _digest()


def fingerprint() -> str | None:
    """A name for that source and the numerical libraries' versions.

    None once a source file has been touched since the import: through a reload or a late import
    the process may then hold any mixture of old and new code.
    """
    return _DIGEST_AT_IMPORT if _stamps() == _STAMPS_AT_IMPORT else None
