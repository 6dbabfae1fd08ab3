"""The work on one image file: each step runs at most once, and only if the cache lacks it."""

from __future__ import annotations

import copy
import zlib
from collections import defaultdict
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple, cast

import numpy as np

from irislib import segmentation
from irislib._support.arrays import Image, Mask
from irislib.datasets.records import eye_of
from irislib.errors import ImageError, ParameterError, SegmentationError
from irislib.files import file_digest
from irislib.images import luminance, read_image
from irislib.methods.base import Method
from irislib.pipeline.cache import Cache
from irislib.pipeline.likeness import Likeness
from irislib.segmentation import Eye, Segmenter
from irislib.segmentation.inputs import within_ring

_VARIANTS_KEPT = 64


class Failure(NamedTuple):
    """Stands in for the eye or the template of an image that gave none."""

    reason: str


class PackedEye(NamedTuple):
    """An eye with its mask compressed, so that a whole set's fit in memory."""

    outline: Eye
    shape: tuple[int, ...]
    bits: bytes

    @classmethod
    def of(cls, eye: Eye) -> PackedEye:
        bits = zlib.compress(np.packbits(eye.mask).tobytes(), 1)
        return cls(_with_mask(eye, np.empty((0, 0), np.bool_)), eye.mask.shape, bits)

    def unpack(self) -> Eye:
        bits = np.frombuffer(zlib.decompress(self.bits), np.uint8)
        mask = np.unpackbits(bits, count=self.shape[0] * self.shape[1])
        return _with_mask(self.outline, mask.view(np.bool_).reshape(self.shape))


class Source(NamedTuple):
    """An image file, with the record of an eye and the mask file that its listing gives, if any."""

    path: Path
    record: Mapping[Any, Any] | None = None
    mask: Path | None = None
    ranges: tuple[int, ...] = ()


class Job(NamedTuple):
    """Segment and then, if there is a method, encode."""

    segmenter: Segmenter
    method: Method | None = None
    key: str | None = "eye"  # None: never cached

    @property
    def cached(self) -> bool:
        """Nothing tells when a user's code has changed, so what it makes is never cached."""
        return self.key is not None and isinstance(self.segmenter, str)

    @property
    def family(self) -> str:
        """Jobs of one family are computed together, and share a cache entry for each image."""
        search = self.segmenter if isinstance(self.segmenter, str) else id(self.segmenter)
        return f"{search}/{type(self.method).__qualname__}/{self.key is None}"


def process(jobs: list[Job], sources: list[Source]) -> list[tuple[str, list[object]]]:
    """For each file, its digest and each job's packed eye, template or failure."""
    families = defaultdict(list)
    for position, job in enumerate(jobs):
        families[job.family].append(position)
    cache = Cache()
    rows = []
    for source in sources:
        file = _File(source, cache)
        outcomes: dict[int, object] = {}
        for members in families.values():
            outcomes.update(zip(members, file.outcomes([jobs[at] for at in members]), strict=True))
        file.keep_new_entries()
        rows.append((file.digest, [outcomes[position] for position in range(len(jobs))]))
    cache.save()
    return rows


def likenesses(sources: list[Source]) -> list[tuple[str, Likeness | None]]:
    """For each file, its digest and, if it is readable, its likeness."""
    cache = Cache()
    rows = []
    for source in sources:
        file = _File(source, cache)
        rows.append((file.digest, file.likeness()))
        file.keep_new_entries()
    cache.save()
    return rows


class _File:
    def __init__(self, source: Source, cache: Cache) -> None:
        self._source, self._cache = source, cache
        # Hashed afresh: a file may have been replaced since the data set was loaded.
        self._digests = self._hash()
        self.digest = self._digests[0]
        self._image: Image | Failure | None = None
        self._entries: dict[str, dict[str, object]] = {}
        self._unsaved: set[str] = set()

    def outcomes(self, family: list[Job]) -> list[object]:
        first = family[0]
        if first.key is None:
            return self._compute(family)
        name = f"{self._digests}/{self._source.ranges}/{self._source.record}/{first.family}"
        entry = self._entries.get(name) or (self._cache.get(name) if first.cached else {})
        if missing := [job for job in family if job.key not in entry]:
            keys = [str(job.key) for job in missing]
            entry = entry | dict(zip(keys, self._compute(missing), strict=True))
            if first.cached:
                self._unsaved.add(name)
        self._entries[name] = entry
        return [entry[str(job.key)] for job in family]

    def likeness(self) -> Likeness | None:
        name = f"{self.digest}/{self._source.ranges}/likeness"
        entry = self._entries.get(name) or self._cache.get(name)
        if not entry and isinstance(image := self._read(), np.ndarray):
            entry = {"likeness": Likeness.of(image)}
            self._unsaved.add(name)
        self._entries[name] = entry
        return cast(Likeness | None, entry.get("likeness"))

    def keep_new_entries(self) -> None:
        """Cache what was computed, unless a file could not be read or changed under us."""
        was_read = isinstance(self._image, np.ndarray) and all(self._digests)
        if was_read:
            self.likeness()  # so that the search for copies need not decode the file again
        if was_read and self._unsaved and self._hash() == self._digests:
            for name in self._unsaved:
                self._cache.put(name, dict(list(self._entries[name].items())[-_VARIANTS_KEPT:]))

    def _hash(self) -> list[str]:
        return [_digest(path) for path in (self._source.path, self._source.mask) if path]

    def _read(self) -> Image | Failure:
        if self._image is None:
            try:
                self._image = read_image(self._source.path, self._source.ranges)
            except ImageError as error:
                self._image = Failure(str(error))
        return self._image

    def _compute(self, family: list[Job]) -> list[object]:
        if isinstance(image := self._read(), Failure):
            return [image] * len(family)
        methods = [job.method for job in family if job.method is not None]
        packed = self.outcomes([Job(family[0].segmenter)])[0] if methods else None
        try:
            if not methods:
                return [self._segment(image, family[0].segmenter)]
            if not isinstance(packed, PackedEye):
                return [packed] * len(family)
            if family[0].key is None:
                # Code from elsewhere may write to its arguments, so it gets its own.
                return [_encode(method, image.copy(), packed.unpack()) for method in methods]
            return _encode_variants(methods, image, packed.unpack())
        except (ImageError, ParameterError) as error:
            # Not a failure: a part that does not suit the images would score a silent zero.
            raise type(error)(f"{self._source.path}: {error}") from error

    def _segment(self, image: Image, segmenter: Segmenter) -> PackedEye | Failure:
        try:
            eye = eye_of(self._source.record or {}) or segmentation.segment(image, segmenter)
            if mask_file := self._source.mask:
                # Masks are saved as 0 and 1, or as 0 and 255 with JPEG's noise around both.
                levels = luminance(read_image(mask_file))
                eye = within_ring(_with_mask(eye, levels > levels.max() // 2))
            return PackedEye.of(segmentation.checked(image, eye)[1])
        except SegmentationError as error:
            return Failure(str(error))


def _with_mask(eye: Eye, mask: Mask) -> Eye:
    other = copy.copy(eye)
    vars(other)["mask"] = mask
    return other


def _encode_variants(methods: list[Method], image: Image, eye: Eye) -> list[object]:
    if len(methods) > 1 and hasattr(methods[0], "encode_together"):
        with suppress(SegmentationError):  # it may concern only some of them
            return list(methods[0].encode_together(methods, image, eye))
    return [_encode(method, image, eye) for method in methods]


def _encode(method: Method, image: Image, eye: Eye) -> object:
    try:
        template = method.encode(image, eye)
    except SegmentationError as error:
        return Failure(str(error))
    if template is None:
        raise ParameterError(f"encode of {method!r} returned None: return a template.")
    return template


def _digest(path: Path) -> str:
    try:
        return file_digest(path)
    except OSError:
        return ""  # read_image will name the cause
