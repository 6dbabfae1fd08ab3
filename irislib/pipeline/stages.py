"""Segment and encode whole data sets: streamed, in parallel, and through the disk cache."""

from __future__ import annotations

import zlib
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import NamedTuple, overload

import numpy as np
import pandas as pd

from irislib import segmentation
from irislib._support import parallel
from irislib._support.arrays import Image
from irislib.datasets.dataset import Dataset, require_dataset
from irislib.errors import ImageError, ParameterError, SegmentationError
from irislib.files import file_digest
from irislib.images import read_image
from irislib.methods.base import Method, Template, bind, profile_of
from irislib.pipeline.cache import Cache, describe
from irislib.segmentation import Circle, Eye

_IMAGES_PER_TASK = 16
_VARIANTS_KEPT = 64
_LONG_IMAGES = 300
_LONG_BYTES = 50_000_000


class _Failure(NamedTuple):
    reason: str


class _PackedEye(NamedTuple):
    """An eye with its mask compressed, so that a whole set's fit in memory."""

    pupil: Circle
    limbus: Circle
    shape: tuple[int, ...]
    bits: bytes

    @classmethod
    def of(cls, eye: Eye) -> _PackedEye:
        bits = zlib.compress(np.packbits(eye.mask).tobytes(), 1)
        return cls(eye.pupil, eye.limbus, eye.mask.shape, bits)

    def unpack(self) -> Eye:
        bits = np.frombuffer(zlib.decompress(self.bits), np.uint8)
        mask = np.unpackbits(bits, count=self.shape[0] * self.shape[1])
        return Eye(self.pupil, self.limbus, mask.view(np.bool_).reshape(self.shape))


class Eyes(Sequence[Eye | None]):
    """An eye for each sample, or None where it failed.

    Attributes
    ----------
    failures : DataFrame
        ``id``, ``label`` and ``reason`` of each failure, indexed by its position in the set.
    """

    def __init__(self, data: Dataset, outcomes: Sequence[object]) -> None:
        self._packed = [item if isinstance(item, _PackedEye) else None for item in outcomes]
        self.failures = _failures(data, outcomes)

    def __len__(self) -> int:
        return len(self._packed)

    @overload
    def __getitem__(self, index: int) -> Eye | None: ...
    @overload
    def __getitem__(self, index: slice) -> list[Eye | None]: ...
    def __getitem__(self, index: int | slice) -> Eye | list[Eye | None] | None:
        if isinstance(index, slice):
            return [self[position] for position in range(len(self))[index]]
        packed = self._packed[index]
        return None if packed is None else packed.unpack()


@dataclass(frozen=True, eq=False)
class Encoded:
    """One method's templates for a data set.

    Attributes
    ----------
    method
        The method, bound to the set.
    templates : list
        One for each sample, or None where it failed.
    failures : DataFrame
        ``id``, ``label`` and ``reason`` of each failure, indexed by its position in the set.
    digests : list of str
        SHA-256 of each file as it was when encoded.
    """

    method: Method
    templates: list[Template | None]
    failures: pd.DataFrame
    digests: list[str]


def segment_all(data: Dataset, profile: str = "auto") -> Eyes:
    """Segment every image. One that is unreadable or shows no eye is a failure, not an error."""
    require_dataset(data)
    _, (outcomes,) = _run(data, [_Job(profile)], "Segmenting")
    return Eyes(data, outcomes)


def encode_all(data: Dataset, methods: Iterable[Method]) -> list[Encoded]:
    """Encode every image with every method, decoding it once and segmenting it once a profile."""
    require_dataset(data)
    if not isinstance(methods, Iterable) or isinstance(methods, Mapping):
        raise ParameterError(f"methods is a {type(methods).__name__}: pass a list of methods.")
    bound = [bind(method, data) for method in methods]
    jobs = [_Job(profile_of(method, data), method, describe(method)) for method in bound]
    names = [(job.profile, job.key or position) for position, job in enumerate(jobs)]
    distinct = dict(zip(names, jobs, strict=True))
    digests, columns = _run(data, list(distinct.values()), "Encoding")
    outcomes = dict(zip(distinct, columns, strict=True))
    return [
        Encoded(
            method,
            [None if isinstance(item, _Failure) else item for item in outcomes[name]],
            _failures(data, outcomes[name]),
            digests,
        )
        for method, name in zip(bound, names, strict=True)
    ]


class _Job(NamedTuple):
    """Segment with a profile and then, if there is a method, encode."""

    profile: str
    method: Method | None = None
    key: str | None = "eye"  # None: never cached

    @property
    def family(self) -> str:
        """Jobs of one family are computed together, and share a cache entry for each image."""
        return f"{self.profile}/{type(self.method).__qualname__}/{self.key is None}"


def _run(data: Dataset, jobs: list[_Job], verb: str) -> tuple[list[str], list[list[object]]]:
    """Each file's digest, and each job's outcome for each file."""
    for job in jobs:
        if job.profile not in segmentation.PROFILES:
            choices = ", ".join(segmentation.PROFILES)
            raise ParameterError(f"profile {job.profile!r} is unknown: choose from {choices}.")
    Cache().prune()
    paths: list[Path] = data.samples["path"].tolist()
    tasks = [paths[at : at + _IMAGES_PER_TASK] for at in range(0, len(paths), _IMAGES_PER_TASK)]
    long = len(paths) > _LONG_IMAGES or (
        sum(path.stat().st_size for path in paths if path.is_file()) > _LONG_BYTES
    )
    done = parallel.run(partial(_process, jobs), tasks, f"{verb} {len(paths)} images", long=long)
    rows = [row for task in done for row in task]
    return [digest for digest, _ in rows], [[row[j] for _, row in rows] for j in range(len(jobs))]


def _process(jobs: list[_Job], paths: list[Path]) -> list[tuple[str, list[object]]]:
    families = defaultdict(list)
    for position, job in enumerate(jobs):
        families[job.family].append(position)
    cache = Cache()
    rows = []
    for path in paths:
        file = _File(path, cache)
        outcomes: dict[int, object] = {}
        for members in families.values():
            outcomes.update(zip(members, file.outcomes([jobs[at] for at in members]), strict=True))
        file.keep_new_entries()
        rows.append((file.digest, [outcomes[position] for position in range(len(jobs))]))
    cache.save()
    return rows


class _File:
    """The work on one image file. Each step runs at most once, and only if a job needs it."""

    def __init__(self, path: Path, cache: Cache) -> None:
        self._path, self._cache = path, cache
        # Hashed afresh: the file may have been replaced since the data set was loaded.
        self.digest = _digest(path)
        self._image: Image | _Failure | None = None
        self._new: dict[str, dict[str, object]] = {}

    def outcomes(self, family: list[_Job]) -> list[object]:
        """A packed eye, a template or a failure for each job."""
        if family[0].key is None:
            return self._compute(family)
        name = f"{self.digest}/{family[0].family}"
        entry = self._new.get(name) or self._cache.get(name)
        if missing := [job for job in family if job.key not in entry]:
            keys = [str(job.key) for job in missing]
            entry = self._new[name] = entry | dict(zip(keys, self._compute(missing), strict=True))
        return [entry[str(job.key)] for job in family]

    def keep_new_entries(self) -> None:
        """Cache what was computed, unless the file could not be read or changed under us."""
        was_read = isinstance(self._image, np.ndarray)
        if was_read and self._new and self.digest and _digest(self._path) == self.digest:
            for name, entry in self._new.items():
                self._cache.put(name, dict(list(entry.items())[-_VARIANTS_KEPT:]))

    def _compute(self, family: list[_Job]) -> list[object]:
        if self._image is None:
            try:
                self._image = read_image(self._path)
            except ImageError as error:
                self._image = _Failure(str(error))
        if isinstance(self._image, _Failure):
            return [self._image] * len(family)
        methods = [job.method for job in family if job.method is not None]
        if not methods:
            try:
                return [_PackedEye.of(segmentation.segment(self._image, family[0].profile))]
            except SegmentationError as error:
                return [_Failure(str(error))]
        (packed,) = self.outcomes([_Job(family[0].profile)])
        if not isinstance(packed, _PackedEye):
            return [packed] * len(family)
        try:
            if family[0].key is None:
                # Code from elsewhere may write to its arguments, so it gets its own.
                return [_encode(method, self._image.copy(), packed.unpack()) for method in methods]
            return _encode_variants(methods, self._image, packed.unpack())
        except (ImageError, ParameterError) as error:
            # Not a failure: a method that does not suit the images would score a silent zero.
            raise type(error)(f"{self._path}: {error}") from error


def _encode_variants(methods: list[Method], image: Image, eye: Eye) -> list[object]:
    if len(methods) > 1 and hasattr(methods[0], "encode_together"):
        with suppress(SegmentationError):  # it may concern only some of them
            return list(methods[0].encode_together(methods, image, eye))
    return [_encode(method, image, eye) for method in methods]


def _encode(method: Method, image: Image, eye: Eye) -> object:
    try:
        template = method.encode(image, eye)
    except SegmentationError as error:
        return _Failure(str(error))
    if template is None:
        raise ParameterError(f"encode of {method!r} returned None: return a template.")
    return template


def _digest(path: Path) -> str:
    try:
        return file_digest(path)
    except OSError:
        return ""  # read_image will name the cause


def _failures(data: Dataset, outcomes: Sequence[object]) -> pd.DataFrame:
    reasons = {at: item.reason for at, item in enumerate(outcomes) if isinstance(item, _Failure)}
    failed = data.samples.iloc[list(reasons)]
    # Lists of failures get passed on, and a path can hold the name of the user or of the subject.
    named = [
        reason.replace(str(path), sample_id)
        for reason, path, sample_id in zip(
            reasons.values(), failed["path"], failed["id"], strict=True
        )
    ]
    return failed[["id", "label"]].assign(reason=pd.Series(named, failed.index, str))
