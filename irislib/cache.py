"""The one disk cache: of eyes, templates and whatever else needs an image decoded.

One file holds one entry, behind a checksum, and appears by an atomic rename. So processes can
share a cache without locks, and whatever a crash or a bad disk leaves behind reads as a miss.
"""

import hashlib
import os
import pickle
import shutil
import time
import warnings
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeVar

from irislib._support import source
from irislib.files import atomic_write
from irislib.paths import cache_folder

Value = TypeVar("Value")

KEEP_UNUSED_SECONDS = 14 * 24 * 3600
_CHECKSUM_BYTES = hashlib.sha256().digest_size


class Cache:
    """The entries made by this version of the code. New ones reach the disk on ``save``."""

    def __init__(self) -> None:
        # None once the source is edited. Nothing is saved under that name, so nothing is found.
        self._fingerprint = source.fingerprint()
        self._folder = cache_folder() / f"stages/{self._fingerprint}"
        self._unsaved: dict[str, bytes] = {}

    def get(self, key: str) -> dict[str, Any]:
        """The values stored under a key; none if the entry is absent or damaged."""
        try:
            entry = self._path(key).read_bytes()
        except OSError:
            return {}
        checksum = entry[:_CHECKSUM_BYTES]
        payload = entry[_CHECKSUM_BYTES:]
        if checksum != self._checksum(key, payload):
            return {}
        values: dict[str, Any] = pickle.loads(payload)
        return values

    def put(self, key: str, values: dict[str, Any]) -> None:
        """Keep values under a key, for `save` to write."""
        self._unsaved[key] = pickle.dumps(values, pickle.HIGHEST_PROTOCOL)

    def save(self) -> None:
        """Write the new entries, unless the source was edited while they were computed."""
        unsaved = self._unsaved
        self._unsaved = {}
        if not unsaved or None in (self._fingerprint, source.fingerprint()):
            return
        try:
            # Templates are biometric data, so only their owner may list or read them.
            self._folder.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            self._folder.mkdir(mode=0o700, exist_ok=True)
            for key, payload in unsaved.items():
                atomic_write(self._path(key), self._checksum(key, payload) + payload)
        except OSError as error:
            warnings.warn(
                f"Cannot write to the cache in {cache_folder()} ({error.strerror}), so this work "
                "will be repeated next time. Set IRISLIB_CACHE to a folder with room to write.",
                stacklevel=1,
            )

    def prune(self) -> None:
        """Mark this version's entries as in use, and delete those of long unused versions."""
        with suppress(OSError):
            os.utime(self._folder)
        for folder in self._folder.parent.glob("[0-9a-f]" * 32):  # only a fingerprint's folder
            with suppress(OSError):
                if time.time() - folder.stat().st_mtime > KEEP_UNUSED_SECONDS:
                    shutil.rmtree(folder)

    def _path(self, key: str) -> Path:
        return self._folder / hashlib.sha256(key.encode()).hexdigest()[:40]

    def _checksum(self, key: str, payload: bytes) -> bytes:
        return hashlib.sha256(f"{self._fingerprint}\n{key}\n".encode() + payload).digest()


def remembered(key: str, compute: Callable[[], Value]) -> Value:
    """The value that is kept under a key, or else that of `compute`, which is then kept."""
    cache = Cache()
    if not (entry := cache.get(key)):
        entry = {"value": compute()}
        cache.put(key, entry)
        cache.save()
    value: Value = entry["value"]
    return value
