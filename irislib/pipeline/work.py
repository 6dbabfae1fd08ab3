"""The work on one image file: each step runs at most once, and only if the cache lacks it."""

import math
import zlib
from collections.abc import Callable, Iterable, Mapping, Sequence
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
from irislib.pipeline.perceptual_hash import PerceptualHash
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
        outline = Eye(eye.pupil, eye.limbus, None, eye.squeezes)
        return cls(outline, eye.mask.shape, bits)

    def unpack(self) -> Eye:
        bits = np.frombuffer(zlib.decompress(self.bits), np.uint8)
        mask = np.unpackbits(bits, count=math.prod(self.shape))
        return replace(self.outline, mask=mask.view(np.bool_).reshape(self.shape))


class Source(NamedTuple):
    """An image file, with the record of an eye and the mask file that its listing gives, if any."""

    path: Path
    record: Mapping[Any, Any] = {}
    mask: Path | None = None
    ranges: tuple[int, ...] = ()


class Family(NamedTuple):
    """Variants of one method, by their keys. They are computed together, and cached together."""

    segmenter: Segmenter
    methods: dict[str, Method]
    name: str
    cached: bool
    """False for a user's code: nothing tells when that has changed."""


def each_file(
    work: Callable[["File"], Outcome], sources: Sequence[Source], title: str
) -> tuple[list[str], list[Outcome]]:
    """The files' digests, and what `work` makes of each file."""
    Cache().prune()
    rows = parallel.in_batches(partial(_process, work), sources, _IMAGES_PER_TASK, title)
    return [digest for digest, _ in rows], [outcome for _, outcome in rows]


def _process(
    work: Callable[["File"], Outcome], sources: Sequence[Source]
) -> list[tuple[str, Outcome]]:
    cache = Cache()
    rows = []
    for source in sources:
        file = File(source, cache)
        try:
            rows.append((file.digest, work(file)))
        except (ImageError, ParameterError) as error:
            # Not a failure: a part that does not suit the images would score a silent zero.
            raise type(error)(f"{source.path}: {error}") from error
        file.keep_new_entries()
    cache.save()
    return rows


class File:
    """An image file's eye, templates and perceptual hash. It is decoded only if one is new.

    Each of those is an *entry* of the cache: a dict, such as a family's templates by their keys.
    """

    def __init__(self, source: Source, cache: Cache) -> None:
        self._source = source
        self._cache = cache
        self._digests = self._read_digests()  # afresh: a file may have changed since it was loaded
        self.digest, *_ = self._digests
        listed_for = source.record.get("image")
        if listed_for and self.digest and listed_for != image_key(self.digest):
            raise DatasetError(
                f"{source.path} has changed since the set was loaded, so its circles are those of "
                "another picture. Load the set again."
            )
        self._image: Image | None = None
        self._entries: dict[str, dict[str, Any]] = {}
        self._unsaved: set[str] = set()

    def eye(self, segmenter: Segmenter) -> PackedEye | Failure:
        """The listed eye, or else the segmenter's."""

        def compute(image: Image, _: object) -> list[PackedEye | Failure]:
            return [self._segment(image, segmenter)]

        name = self._entry_name(segmenter, "eye")
        (eye,) = self._values(name, ["eye"], compute, cached=isinstance(segmenter, str))
        return eye

    def templates(self, families: Iterable[Family]) -> dict[str, Any]:
        """Each method's template or failure, by its key."""
        found: dict[str, Any] = {}
        for family in families:
            name = self._entry_name(family.segmenter, family.name)
            keys = [*family.methods]
            templates = self._values(name, keys, partial(self._encode, family), family.cached)
            found.update(zip(keys, templates, strict=True))
        return found

    def perceptual_hash(self) -> PerceptualHash | Failure:
        def compute(image: Image, _: object) -> list[PerceptualHash]:
            return [PerceptualHash.of(image)]

        name = f"{self.digest}/{self._source.ranges}/hash"
        (found,) = self._values(name, ["hash"], compute, cached=True)
        return found

    def keep_new_entries(self) -> None:
        """Cache what was computed, unless a file could not be read or changed under us."""
        if self._image is None or not all(self._digests):
            return
        self.perceptual_hash()  # so that the search for copies need not decode the file again
        if self._read_digests() == self._digests:
            for name in self._unsaved:
                newest = [*self._entries[name].items()][-_VARIANTS_KEPT:]
                self._cache.put(name, dict(newest))

    def _entry_name(self, segmenter: Segmenter, what: str) -> str:
        """Text that holds all that an eye depends on."""
        search = segmenter if isinstance(segmenter, str) else id(segmenter)
        return f"{self._digests}/{self._source.ranges}/{self._source.record}/{search}/{what}"

    def _values(
        self,
        name: str,
        keys: list[str],
        compute: Callable[[Image, list[str]], list[Outcome]],
        cached: bool,
    ) -> list[Outcome | Failure]:
        """Some of an entry's values. ``compute(image, keys)`` gives those that it lacks."""
        if name not in self._entries:
            self._entries[name] = self._cache.get(name) if cached else {}
        entry = self._entries[name]
        missing = [key for key in keys if key not in entry]
        if missing:
            if self._image is None:
                try:
                    self._image = read_image(self._source.path, self._source.ranges)
                except ImageError as error:
                    return [Failure(str(error))] * len(keys)
            entry.update(zip(missing, compute(self._image, missing), strict=True))
            if cached:
                self._unsaved.add(name)
        return [entry[key] for key in keys]

    def _read_digests(self) -> list[str]:
        """Those of the image and of any mask file. An unreadable file's is empty."""
        return [digest_if_readable(path) for path in (self._source.path, self._source.mask) if path]

    def _segment(self, image: Image, segmenter: Segmenter) -> PackedEye | Failure:
        try:
            listed = eye_of(self._source.record)
            eye = listed or segmentation.segment(image, segmenter)
        except SegmentationError as error:
            return Failure(str(error))
        if self._source.mask:
            # Masks are saved as 0 and 1, or as 0 and 255 with JPEG's noise around both.
            levels = luminance(read_image(self._source.mask))
            usable = levels > levels.max() // 2
            eye = within_ring(replace(eye, mask=usable))
        if listed or self._source.mask:  # it may lack a mask, or not fit the image
            _, eye = segmentation.checked(image, eye)
        return PackedEye.of(eye)

    def _encode(self, family: Family, image: Image, keys: list[str]) -> list[object]:
        methods = [family.methods[key] for key in keys]
        packed = self.eye(family.segmenter)
        if isinstance(packed, Failure):
            return [packed] * len(keys)
        first, *others = methods
        # A subclass may have its own `encode`, which the inherited shortcut would pass over.
        if others and "encode_together" in vars(type(first)):
            together = first.encode_together  # type: ignore[attr-defined]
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
