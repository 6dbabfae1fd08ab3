"""Look for the slips that spoil a data set's figures: copies, wrong labels and odd circles."""

from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from irislib._support import parallel
from irislib.datasets import Dataset
from irislib.matching.one_to_one import APART, THRESHOLDS
from irislib.methods.iris_code.hamming import Codes
from irislib.methods.iris_code.rule import RuledIrisCode
from irislib.pipeline.copies import copy_groups
from irislib.pipeline.stages import encode_all, segment_all
from irislib.segmentation import Segmenter

KINDS = {
    "too weak to judge": "most images match no other of their class, so labels cannot be checked",
    "misfiled": "the first matches the class of the second, and not its own",
    "same eye": "the two have different labels, yet their classes match",
    "two eyes": "the two share a label, yet nothing links them; a very poor image also does this",
    "copy": "the two are the same photograph",
    "odd circles": "the first has circles unlike the rest, of which the second is typical",
}

MATCH = 0.35
"""Iris codes this near show one eye, if a whole class agrees. A lone pair may be an accident."""

_METHOD = RuledIrisCode(within=MATCH)
_IMAGES_PER_TASK = 256

_ODD = 6
"""Robust standard deviations from the set's usual circles."""

_DEVIATIONS_IN_A_MEDIAN = 1.4826  # of absolute deviations, if they are normal
_LEAST_SPREAD = 0.04  # eyes differ by this much even in a set that happens to be uniform


class Doubt(NamedTuple):
    """A doubt about the sample at `position`. The lower its `order`, the worse of its kind."""

    kind: str
    order: float
    position: int
    other: int


class _Match(NamedTuple):
    """An image of the class `own`, and the nearest `other` that it matches in the class `label`."""

    image: int
    other: int
    distance: float
    own: int
    label: int


def audit(data: Dataset, segmenter: Segmenter = "auto") -> pd.DataFrame:
    """List the doubts about a data set, by kind and then worst first. Look before you act on one.

    Returns
    -------
    DataFrame
        ``kind``, and the ``id`` of a sample and of an ``other`` to compare it with. The kinds are
        "too weak to judge", "misfiled", "same eye", "two eyes", "copy" and "odd circles".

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
    ordered = sorted(doubts, key=lambda doubt: ([*KINDS].index(doubt.kind), doubt))
    rows = [(doubt.kind, ids[doubt.position], ids[doubt.other]) for doubt in ordered]
    return pd.DataFrame(rows, columns=["kind", "id", "other"], dtype=str)


def eye_doubts(data: Dataset, segmenter: Segmenter) -> list[Doubt]:
    """Odd circles, and where the iris codes disagree with the labels."""
    odd = list(_odd_circles(data, segmenter))
    (encoded,) = encode_all(data, [_METHOD], segmenter)
    files = data.samples[["label"]].assign(photograph=copy_groups(data, encoded.digests))
    # Circles that are wrong in the same way match each other, whoever the eyes belong to.
    unfit = [*encoded.failures.index, *(doubt.position for doubt in odd)]
    files = files.drop(index=unfit).drop_duplicates()
    if len(files) < 2:
        return odd
    files = files.assign(label=pd.factorize(files["label"])[0])
    near = _near_pairs(files, np.array([encoded.templates[at] for at in files.index]))
    doubts = _across_classes(files, near)
    misfiled = [doubt.position for doubt in doubts if doubt.kind == "misfiled"]
    return [*odd, *doubts, *_within_classes(files.drop(index=misfiled), near)]


def _near_pairs(files: pd.DataFrame, codes: Codes) -> pd.DataFrame:
    """The matches, and the pairs of one class that are not plainly apart, each both ways round."""
    labels = files["label"].to_numpy()
    photographs = pd.factorize(files["photograph"])[0]

    def with_later_images(start: int) -> pd.DataFrame:
        rows = slice(start, start + _IMAGES_PER_TASK)
        distances = _METHOD.enrol([*codes[start:]], []).distances([*codes[rows]])
        one_class = labels[rows, None] == labels[start:]
        linked = one_class & ((distances < APART) | np.isinf(distances))
        no_copy = photographs[rows, None] != photographs[start:]
        kept = np.triu((linked | (distances <= MATCH)) & no_copy)
        image, other = files.index.to_numpy()[start + np.array(kept.nonzero())]
        return pd.DataFrame({"image": image, "other": other, "distance": distances[kept]})

    starts = range(0, len(files), _IMAGES_PER_TASK)
    near = pd.concat(parallel.run(with_later_images, starts, "Auditing"))
    swapped = near.rename(columns={"image": "other", "other": "image"})
    near = pd.concat([near, swapped]).sort_values(["image", "other"], ignore_index=True)
    return near.assign(
        own=near["image"].map(files["label"]), label=near["other"].map(files["label"])
    )


def _across_classes(files: pd.DataFrame, near: pd.DataFrame) -> list[Doubt]:
    """If most of a class matches another, the two are one eye. If little does, that is misfiled."""
    sizes = files["label"].value_counts().to_dict()
    photograph = files["photograph"].to_dict()
    holds = set(zip(files["label"], files["photograph"], strict=True))
    matches = near[near["distance"] <= MATCH].sort_values("distance", kind="stable")
    counts = matches.groupby(["image", "label"]).size().to_dict()

    def lead(image: int, among: int) -> int:
        """The image's matches in a class, less its other comparisons there."""
        compared = sizes[among] - ((among, photograph[image]) in holds)
        return int(2 * counts.get((image, among), 0) - compared)

    nearest = matches.query("own != label").drop_duplicates(["image", "label"])
    rows = nearest[["image", "other", "distance", "own", "label"]].itertuples(False, None)
    rivals = [row for row in map(_Match._make, rows) if lead(row.image, row.label) > 0]
    votes = Counter((row.own, row.label) for row in rivals)
    # The nearest match speaks for each pair of classes, and for each misfiled image.
    twins: dict[frozenset[int], Doubt] = {}
    misfiled: dict[int, Doubt] = {}
    for image, other, distance, own, rival in rivals:
        if 2 * votes[own, rival] > sizes[own]:
            twins.setdefault(frozenset([own, rival]), Doubt("same eye", distance, image, other))
        elif lead(image, own) < 0:
            misfiled.setdefault(image, Doubt("misfiled", distance, image, other))
    return [*twins.values(), *misfiled.values()]


def _within_classes(files: pd.DataFrame, near: pd.DataFrame) -> Iterator[Doubt]:
    links = near[near["image"].isin(files.index) & near["other"].isin(files.index)]
    links = links.query("own == label")
    files = files[files["label"].duplicated(keep=False)]
    matched = files.index.isin(links["image"][links["distance"] <= THRESHOLDS[1e-4]])
    if 2 * matched.sum() < len(files):
        lone = files.index[~matched][0]
        mates = files.index[files["label"] == files["label"][lone]].drop(lone)
        yield Doubt("too weak to judge", 0, lone, mates[0])
        return
    ends = tuple(files.index.get_indexer(pd.Index(links[end])) for end in ("image", "other"))
    graph = coo_array((np.ones(len(links)), ends), shape=(len(files),) * 2)
    parts = pd.Series(connected_components(graph)[1], files.index)
    for _, own in parts.groupby(files["label"]):
        # One doubt for a class, or a set of poor images would bury every other.
        sizes = own.value_counts(sort=False).sort_values(ascending=False, kind="stable")
        if len(sizes) > 1:
            other, position = (own.index[own == part][0] for part in sizes.index[:2])
            yield Doubt("two eyes", -sizes.iloc[1], position, other)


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
    scores = gaps / (_DEVIATIONS_IN_A_MEDIAN * gaps.median()).clip(lower=_LEAST_SPREAD)
    # A larger file, or a wider frame, alone makes no iris odd.
    scores["size"] = np.minimum(scores["size"], scores.pop("fill"))
    oddness = scores.max(axis=1)
    typical = list(measures)[int(oddness.argmin())]
    for position in oddness.index[oddness > _ODD]:
        yield Doubt("odd circles", -oddness[position], position, typical)
