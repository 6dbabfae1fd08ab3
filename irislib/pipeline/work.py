"""The work on one image file: each step runs at most once, and only if the cache lacks it."""

import zlib
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple, Self, TypeVar

import numpy as np

from irislib import segmentation
from irislib._support import parallel
from irislib._support.arrays import Image
from irislib.cache import Cache
from irislib.datasets.records import eye_of, image_key
from irislib.errors import DatasetError, ImageError, ParameterError, SegmentationError
from irislib.files import digest_if_readable
from irislib.images import luminance, read_image
from irislib.methods.base import Method
from irislib.pipeline.likeness import Likeness
from irislib.segmentation import Eye, Segmenter
from irislib.segmentation.profiles import within_ring

Outcome = TypeVar("Outcome")

_IMAGES_PER_TASK = 16
_VARIANTS_KEPT = 64  # of one method for one image, so that a long sweep cannot fill the disk


class Failure(NamedTuple):
    """Stands in for the eye or the template of an image that gave none."""

    reason: str


class PackedEye(NamedTuple):
    """An eye with its mask compressed, so that a whole set's fit in memory."""

    outline: Eye
    shape: tuple[int, ...]
    bits: bytes

    @classmethod
    def of(cls, eye: Eye) -> Self:
        bits = zlib.compress(np.packbits(eye.mask).tobytes(), 1)
        return cls(replace(eye, mask=np.empty((0, 0), np.bool_)), eye.mask.shape, bits)

    def unpack(self) -> Eye:
        bits = np.frombuffer(zlib.decompress(self.bits), np.uint8)
        mask = np.unpackbits(bits, count=self.shape[0] * self.shape[1])
        return replace(self.outline, mask=mask.view(np.bool_).reshape(self.shape))


class Source(NamedTuple):
    """An image file, with the record of an eye and the mask file that its listing gives, if any."""

    path: Path
    record: Mapping[Any, Any] | None = None
    mask: Path | None = None
    ranges: tuple[int, ...] = ()


class Family(NamedTuple):
    """Variants of one method, by their keys. They are computed together, and cached together."""

    segmenter: Segmenter
    methods: dict[str, Method]
    name: str | None
    """None for a user's code, which is never cached: nothing tells when it has changed."""


def each_file(
    work: Callable[["File"], Outcome], sources: Sequence[Source], title: str
) -> list[tuple[str, Outcome]]:
    """Each file's digest, and what `work` makes of it."""
    Cache().prune()
    return parallel.in_batches(partial(_process, work), sources, _IMAGES_PER_TASK, title)


def _process(
    work: Callable[["File"], Outcome], sources: Sequence[Source]
) -> list[tuple[str, Outcome]]:
    cache = Cache()
    rows = []
    for source in sources:
        file = File(source, cache)
        try:
            rows.append((file.digests[0], work(file)))
        except (ImageError, ParameterError) as error:
            # Not a failure: a part that does not suit the images would score a silent zero.
            raise type(error)(f"{source.path}: {error}") from error
        file.keep_new_entries()
    cache.save()
    return rows


class File:
    """An image file's eye, templates and likeness. It is decoded only if one of them is new."""

    def __init__(self, source: Source, cache: Cache) -> None:
        self._source = source
        self._cache = cache
        self.digests = self._hash()  # afresh: a file may have changed since the set was loaded
        bound_to = (source.record or {}).get("image")
        if bound_to and self.digests[0] and bound_to != image_key(self.digests[0]):
            raise DatasetError(
                f"{source.path} has changed since the set was loaded, so its circles are those of "
                "another picture. Load the set again."
            )
        self._image: Image | None = None
        self._entries: dict[str, dict[str, Any]] = {}
        self._unsaved: set[str] = set()

    def eye(self, segmenter: Segmenter) -> PackedEye | Failure:
        """The listed eye, or else the segmenter's."""
        eye: PackedEye | Failure = self._entry(
            self._name(segmenter, "eye"),
            ["eye"],
            lambda image, _: [self._segment(image, segmenter)],
            cached=isinstance(segmenter, str),
        )["eye"]
        return eye

    def templates(self, families: list[Family]) -> dict[str, Any]:
        """Each method's template or failure, by its key."""
        found: dict[str, Any] = {}
        for family in families:
            name = self._name(family.segmenter, family.name)
            keys = list(family.methods)
            cached = isinstance(family.segmenter, str) and family.name is not None
            found |= self._entry(name, keys, partial(self._encode, family), cached)
        return found

    def likeness(self) -> Likeness | Failure:
        name = f"{self.digests[0]}/{self._source.ranges}/likeness"
        likeness: Likeness | Failure = self._entry(
            name, ["likeness"], lambda image, _: [Likeness.of(image)]
        )["likeness"]
        return likeness

    def keep_new_entries(self) -> None:
        """Cache what was computed, unless a file could not be read or changed under us."""
        if self._image is None or not all(self.digests):
            return
        self.likeness()  # so that the search for copies need not decode the file again
        if self._hash() == self.digests:
            for name in self._unsaved:
                newest = list(self._entries[name].items())[-_VARIANTS_KEPT:]
                self._cache.put(name, dict(newest))

    def _name(self, segmenter: Segmenter, what: str | None) -> str:
        search = segmenter if isinstance(segmenter, str) else id(segmenter)
        return f"{self.digests}/{self._source.ranges}/{self._source.record}/{search}/{what}"

    def _entry(
        self,
        name: str,
        keys: list[str],
        compute: Callable[[Image, list[str]], list[Any]],
        cached: bool = True,
    ) -> dict[str, Any]:
        """The values under some keys. Those that the cache lacks are computed from the image."""
        entry = self._entries.get(name) or (self._cache.get(name) if cached else {})
        if missing := [key for key in keys if key not in entry]:
            if self._image is None:
                try:
                    self._image = read_image(self._source.path, self._source.ranges)
                except ImageError as error:
                    return dict.fromkeys(keys, Failure(str(error)))
            entry = entry | dict(zip(missing, compute(self._image, missing), strict=True))
            if cached:
                self._unsaved.add(name)
        self._entries[name] = entry
        return {key: entry[key] for key in keys}

    def _hash(self) -> list[str]:
        return [digest_if_readable(path) for path in (self._source.path, self._source.mask) if path]

    def _segment(self, image: Image, segmenter: Segmenter) -> PackedEye | Failure:
        try:
            listed = eye_of(self._source.record or {})
            eye = listed or segmentation.segment(image, segmenter)
            if mask_file := self._source.mask:
                # Masks are saved as 0 and 1, or as 0 and 255 with JPEG's noise around both.
                levels = luminance(read_image(mask_file))
                eye = within_ring(replace(eye, mask=levels > levels.max() // 2))
            if listed or mask_file:
                _, eye = segmentation.checked(image, eye)
            return PackedEye.of(eye)
        except SegmentationError as error:
            return Failure(str(error))

    def _encode(self, family: Family, image: Image, keys: list[str]) -> list[object]:
        methods = [family.methods[key] for key in keys]
        packed = self.eye(family.segmenter)
        if isinstance(packed, Failure):
            return [packed] * len(keys)
        # A subclass may have its own `encode`, which the inherited shortcut would pass over.
        if len(methods) > 1 and "encode_together" in vars(type(methods[0])):
            together = methods[0].encode_together  # type: ignore[attr-defined]
            with suppress(SegmentationError):  # it may concern only some of them
                return list(together(methods, image.copy(), packed.unpack()))
        # Each gets copies, since code from elsewhere may write to its arguments.
        return [_encode(method, image.copy(), packed.unpack()) for method in methods]


def _encode(method: Method, image: Image, eye: Eye) -> object:
    try:
        template = method.encode(image, eye)
    except SegmentationError as error:
        return Failure(str(error))
    if template is None:
        raise ParameterError(f"encode of {method!r} returned None: return a template.")
    return template
