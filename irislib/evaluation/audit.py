"""Look for the slips that spoil a data set's figures: copies, wrong labels and odd circles."""

from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.sparse.csgraph import connected_components

from irislib._support import parallel
from irislib._support.arrays import Floats, Integers
from irislib.datasets import Dataset
from irislib.evaluation.search import BLOCK_CELLS
from irislib.methods.iris_code import IrisCode
from irislib.pipeline.copies import copy_groups
from irislib.pipeline.stages import encode_all, segment_all
from irislib.segmentation import Segmenter

KINDS = ("misfiled", "same eye", "two eyes", "copy", "odd circles")

MATCH = 0.35
"""Iris codes this near show one eye, if a whole class agrees. A lone pair may be an accident."""

APART = 0.42
"""Iris codes this far apart are no nearer than strangers' are."""

_ODD = 6
"""Robust standard deviations from the set's usual circles."""


class Doubt(NamedTuple):
    """A doubt about the sample at `position`. The lower its `order`, the worse of its kind."""

    kind: str
    order: float
    position: int
    other: int


def audit(data: Dataset, segmenter: Segmenter = "auto") -> pd.DataFrame:
    """List the doubts about a data set, by kind and then worst first. Look before you act on one.

    Returns
    -------
    DataFrame
        ``kind``, and the ``id`` of a sample and of an ``other`` to compare it with:

        ``"misfiled"``
            It matches the class of ``other``, and not its own.
        ``"same eye"``
            The two have different labels, yet their classes match.
        ``"two eyes"``
            The two share a label, yet nothing in their class links them. A very poor image also
            does this.
        ``"copy"``
            It is the same photograph as ``other``.
        ``"odd circles"``
            Its circles are unlike the rest of the set's, of which ``other`` is typical.

    Examples
    --------
    >>> import irislib
    >>> list(irislib.audit(irislib.load_dataset("synthetic")).columns)
    ['kind', 'id', 'other']
    """
    doubts = eye_doubts(data, segmenter)
    first: dict[str, int] = {}
    labels = data.samples["label"].tolist()
    for position, group in enumerate(copy_groups(data)):
        if (other := first.setdefault(group, position)) != position:
            doubts.append(Doubt("copy", labels[position] == labels[other], position, other))
    return as_table(data, doubts)


def as_table(data: Dataset, doubts: list[Doubt]) -> pd.DataFrame:
    """Doubts as `audit` gives them."""
    ids = data.samples["id"].tolist()
    ordered = sorted(doubts, key=lambda doubt: (KINDS.index(doubt.kind), doubt))
    rows = [(doubt.kind, ids[doubt.position], ids[doubt.other]) for doubt in ordered]
    return pd.DataFrame(rows, columns=["kind", "id", "other"], dtype=str)


def eye_doubts(data: Dataset, segmenter: Segmenter) -> list[Doubt]:
    """Odd circles, and where the iris codes disagree with the labels."""
    odd = list(_odd_circles(data, segmenter))
    (encoded,) = encode_all(data, [IrisCode()], segmenter)
    files = data.samples[["label"]].assign(photograph=copy_groups(data, encoded.digests))
    # Circles that are wrong in the same way match each other, whoever the eyes belong to.
    unfit = [*encoded.failures.index, *(doubt.position for doubt in odd)]
    files = files.drop(index=unfit).drop_duplicates()
    if files.empty:
        return odd
    files = files.sort_values("label", kind="stable")
    codes = _Codes(files, np.array([encoded.templates[at] for at in files.index]))
    rivals = codes.rivals()
    doubts = list(_across_classes(codes, rivals))
    misfiled = [doubt.position for doubt in doubts if doubt.kind == "misfiled"]
    doubts += _within_classes(codes, misfiled)
    at = files.index.tolist()
    return odd + [d._replace(position=at[d.position], other=at[d.other]) for d in doubts]


class _Rival(NamedTuple):
    """An image that matches most of another class, and the nearest image there."""

    row: int
    nearest: int
    distance: float
    at_home: bool


class _Codes:
    """The iris codes of a set's photographs, class by class."""

    def __init__(self, files: pd.DataFrame, codes: Integers) -> None:
        self.codes, self.photographs = codes, pd.factorize(files["photograph"])[0]
        self.classes = pd.factorize(files["label"])[0]
        self.starts = np.flatnonzero(np.diff(self.classes, prepend=-1))
        self.sizes = np.bincount(self.classes)

    def members(self, number: int) -> slice:
        return slice(self.starts[number], self.starts[number] + self.sizes[number])

    def distances(self, rows: slice, columns: slice) -> Floats:
        """NaN where a pair says nothing: a photograph and itself, or codes with no overlap."""
        model = IrisCode().enrol(self.codes[columns], [])  # type: ignore[arg-type]
        distances = model.distances(self.codes[rows])  # type: ignore[arg-type]
        itself = self.photographs[rows, None] == self.photographs[columns]
        return np.where(itself | np.isinf(distances), np.nan, distances)

    def rivals(self) -> list[_Rival]:
        step = max(1, BLOCK_CELLS // len(self.codes))
        blocks = [slice(start, start + step) for start in range(0, len(self.codes), step)]
        return [each for block in parallel.run(self._rivals, blocks, "Auditing") for each in block]

    def _rivals(self, rows: slice) -> list[_Rival]:
        distances = self.distances(rows, slice(None))
        matches = np.add.reduceat(distances <= MATCH, self.starts, axis=1, dtype=np.int32)
        compared = np.add.reduceat(~np.isnan(distances), self.starts, axis=1, dtype=np.int32)
        own = self.classes[rows]
        rivals = []
        for row, rival in np.argwhere(2 * matches > compared).tolist():
            if rival != own[row]:
                there = distances[row, self.members(rival)]
                nearest = int(self.starts[rival] + np.nanargmin(there))
                at_home = 2 * matches[row, own[row]] >= compared[row, own[row]]
                rivals.append(_Rival(rows.start + row, nearest, float(np.nanmin(there)), at_home))
        return rivals


def _across_classes(codes: _Codes, rivals: list[_Rival]) -> Iterator[Doubt]:
    """If most of a class matches another, the two are one eye. If little does, that is misfiled."""
    pairs = [(codes.classes[each.row], codes.classes[each.nearest]) for each in rivals]
    votes = Counter(pairs)
    told: set[object] = set()
    for rival, pair in sorted(zip(rivals, pairs, strict=True), key=lambda both: both[0].distance):
        if 2 * votes[pair] > codes.sizes[pair[0]]:
            kind, subject = "same eye", frozenset(pair)
        elif not rival.at_home:
            kind, subject = "misfiled", frozenset([-1 - rival.row])
        else:
            continue
        if subject not in told:
            told.add(subject)
            yield Doubt(kind, rival.distance, rival.row, rival.nearest)


def _within_classes(codes: _Codes, misfiled: list[int]) -> Iterator[Doubt]:
    for number in np.flatnonzero(codes.sizes > 1).tolist():
        members = codes.members(number)
        kept = np.setdiff1d(np.arange(members.start, members.stop), misfiled)
        inside = np.ix_(kept - members.start, kept - members.start)
        distances = codes.distances(members, members)[inside]
        _, parts = connected_components(~(distances >= APART), directed=False)
        sizes = np.bincount(parts)
        # One doubt for a class, or a set of poor images would bury every other.
        for part in np.argsort(-sizes, kind="stable")[1:2]:
            position, other = kept[parts == part][0], kept[parts == sizes.argmax()][0]
            yield Doubt("two eyes", -sizes[part], position, other)


def _odd_circles(data: Dataset, segmenter: Segmenter) -> Iterator[Doubt]:
    measures = {
        position: (
            np.log(eye.limbus.radius),
            np.log(eye.limbus.radius / min(eye.mask.shape)),
            eye.pupil.radius / eye.limbus.radius,
            np.hypot(eye.pupil.x - eye.limbus.x, eye.pupil.y - eye.limbus.y) / eye.limbus.radius,
        )
        for position, eye in enumerate(segment_all(data, segmenter))
        if eye is not None
    }
    if not measures:
        return
    table = pd.DataFrame.from_dict(
        measures, orient="index", columns=["size", "fill", "pupil", "offset"]
    )
    gaps = (table - table.median()).abs()
    # Eyes differ by this much even in a set that happens to be uniform.
    scores = gaps / (1.4826 * gaps.median()).clip(lower=0.04)
    # A larger file, or a wider frame, alone makes no iris odd.
    scores["size"] = np.minimum(scores["size"], scores.pop("fill"))
    oddness = scores.max(axis=1)
    typical = list(measures)[int(oddness.argmin())]
    for position in oddness.index[oddness > _ODD]:
        yield Doubt("odd circles", -oddness[position], position, typical)
