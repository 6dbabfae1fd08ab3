"""Find the range of the cameras behind a set's deep files, so that each gets one gain."""

import hashlib
import json
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from irislib import paths
from irislib._support import parallel, source
from irislib.files import atomic_write
from irislib.images import file_range
from irislib.images.gain import camera_ranges

_NEVER_DEEP = frozenset({".bmp", ".jpg", ".jpeg"})


def find_ranges(files: Sequence[Path], digests: Sequence[str]) -> tuple[int, ...]:
    """`camera_ranges` of these files. Every deep one must be decoded, so the answer is kept."""
    files = [path for path in files if path.suffix.lower() not in _NEVER_DEEP]
    version = source.fingerprint()
    name = hashlib.sha256(" ".join([str(version), *digests]).encode()).hexdigest()
    record = paths.cache_folder() / "ranges" / name
    with suppress(OSError, ValueError, TypeError):
        return tuple(map(int, json.loads(record.read_bytes())))
    tasks = [files[at : at + 64] for at in range(0, len(files), 64)]
    found = parallel.run(lambda task: set(map(file_range, task)), tasks, "Finding the gain")
    ranges = camera_ranges(white for task in found for white in task if white is not None)
    if ranges and version:
        with suppress(OSError):
            atomic_write(record, json.dumps(ranges).encode())
    return ranges
