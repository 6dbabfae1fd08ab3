"""Segment and encode whole data sets: streamed, in parallel, and through the disk cache."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache, partial
from typing import Any, overload

import pandas as pd

from irislib._support.arrays import Integers
from irislib.datasets.dataset import Dataset, require_dataset
from irislib.datasets.records import CIRCLE_COLUMNS, EYE_COLUMNS
from irislib.errors import ParameterError
from irislib.methods.base import Given, Method, Template, bind, profile_of
from irislib.pipeline.keys import key_of, shared_encoding
from irislib.pipeline.work import Failure, Family, File, PackedEye, Source, each_file
from irislib.segmentation import Eye, Segmenter
from irislib.segmentation.profiles import check_segmenter

_MARKED = Failure("The table marks it as failed.")


class Eyes(Sequence[Eye | None]):
    """An eye for each sample, or None where it failed.

    Attributes
    ----------
    failures : DataFrame
        ``id``, ``label`` and ``reason`` of each failure, indexed by its position in the set.
    """

    def __init__(self, data: Dataset, outcomes: Sequence[object]) -> None:
        self._packed = [item if isinstance(item, PackedEye) else None for item in outcomes]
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
    segmenter : str
        What found the eyes: a profile, a function's name, "listed circles", or "none".
    """

    method: Method
    templates: list[Template | None]
    failures: pd.DataFrame
    digests: list[str]
    segmenter: str = "none"


def segment_all(data: Dataset, segmenter: Segmenter = "auto") -> Eyes:
    """Segment every image. One that is unreadable or shows no eye is a failure, not an error.

    Circles and masks that the set's listing gives are used in place of any search.
    """
    require_dataset(data)
    check_segmenter(segmenter)
    work = partial(File.eye, segmenter=segmenter)
    _, eyes = each_file(work, _sources(data), f"Segmenting {len(data)} images")
    return Eyes(data, eyes)


def encode_all(
    data: Dataset,
    methods: Iterable[Method],
    segmenter: Segmenter | None = None,
    only: Integers | None = None,
) -> list[Encoded]:
    """Encode every image with every method, decoding it once and segmenting it once a profile.

    Without a `segmenter`, each method has its own profile. With `only` some positions, the other
    images have neither a template nor a failure.
    """
    require_dataset(data)
    if not isinstance(methods, Iterable) or isinstance(methods, Mapping):
        raise ParameterError(f"methods is a {type(methods).__name__}: pass a list of methods.")
    positions = range(len(data)) if only is None else only.tolist()
    part = data if len(positions) == len(data) else data.subset(positions)
    listed = part.samples.reindex(columns=CIRCLE_COLUMNS).notna().all(axis=1)

    plan = _Plan()
    entries: list[tuple[Method, str, str]] = []  # each with its key, and what finds its eyes
    for unbound in methods:
        method = bind(unbound, part)
        if isinstance(method, Given):
            entries.append((method, plan.add_table(method, part), "none"))
        else:
            search = profile_of(method, part) if segmenter is None else segmenter
            entries.append((method, plan.add(method, search), _segmenter_name(search, listed)))

    work = partial(File.templates, families=[*plan.families.values()])
    digests, by_image = each_file(work, _sources(part), f"Encoding {len(part)} images")

    def in_whole_set(values: Iterable[Any], missing: object) -> list[Any]:
        placed = dict(zip(positions, values, strict=True))
        return [placed.get(at, missing) for at in range(len(data))]

    @cache  # variants that differ only in how they match have one key
    def templates_and_failures(key: str) -> tuple[list[Template | None], pd.DataFrame]:
        in_part = plan.tables.get(key) or [found[key] for found in by_image]
        outcomes = in_whole_set(in_part, missing=None)
        templates = [None if isinstance(each, Failure) else each for each in outcomes]
        return templates, _failures(data, outcomes)

    digests = in_whole_set(digests, missing="")
    return [
        Encoded(method, *templates_and_failures(key), digests, segmenter_name)
        for method, key, segmenter_name in entries
    ]


class _Plan:
    """What `encode_all` must compute. Methods that make equal templates get one key."""

    def __init__(self) -> None:
        self.families: dict[object, Family] = {}
        self.tables: dict[str, list[object]] = {}
        self._numbers: dict[object, int] = {}  # for the encodings that the cache cannot name

    def add(self, method: Method, segmenter: Segmenter) -> str:
        """Put a method into its family, and return the key of its templates."""
        check_segmenter(segmenter)
        profile = segmenter if isinstance(segmenter, str) else ""
        cache_key = key_of(method)
        number = self._numbers.setdefault(shared_encoding(method), len(self._numbers))
        key = f"{profile}/{cache_key or number}"

        kind = type(method)
        cached = bool(profile and cache_key)
        empty = Family(segmenter, {}, f"{kind.__qualname__}/{cached}", cached)
        family = self.families.setdefault((profile, kind, cached), empty)
        family.methods[key] = method
        return key

    def add_table(self, method: Given, data: Dataset) -> str:
        """Look up the templates of a method that reads no image, and return their key."""
        key = f"table {id(method)}"
        self.tables[key] = [_MARKED if each is None else each for each in method.lookup(data)]
        return key


def _segmenter_name(segmenter: Segmenter, listed: "pd.Series[bool]") -> str:
    if listed.all():
        return "listed circles"
    name = segmenter
    if not isinstance(name, str):
        name = getattr(segmenter, "__name__", type(segmenter).__name__)
    return f"listed circles, or {name}" if listed.any() else name


def _sources(data: Dataset) -> list[Source]:
    """Each image's file, with whatever its row says of its eye."""
    sources = []
    for row in data.samples.reindex(columns=["path", "mask", *EYE_COLUMNS]).to_dict("records"):
        record = {name: cell for name, cell in row.items() if pd.notna(cell)}
        path = record.pop("path")
        mask = record.pop("mask", None)
        sources.append(Source(path, record, mask, data.ranges))
    return sources


def _failures(data: Dataset, outcomes: Sequence[object]) -> pd.DataFrame:
    reasons = {at: item.reason for at, item in enumerate(outcomes) if isinstance(item, Failure)}
    failed = data.samples.iloc[[*reasons]]
    # Lists of failures get passed on, and a path can hold the name of the user or of the subject.
    rows = zip(reasons.values(), failed["path"], failed["id"], strict=True)
    named = [reason.replace(str(path), sample_id) for reason, path, sample_id in rows]
    return failed[["id", "label"]].assign(reason=pd.Series(named, failed.index, str))
