"""Look for the mistakes that spoil a data set's figures: copies, wrong labels and odd circles."""

from collections import Counter
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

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
from irislib.segmentation import Eye, Segmenter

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

_ODD = 6  # robust standard deviations from the set's usual circles
_DEVIATIONS_IN_A_MEDIAN = 1.4826  # of absolute deviations, if they are normal
_LEAST_SPREAD = 0.04  # eyes differ by this much even in a set that happens to be uniform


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
        ``kind``, and the ``id`` of a sample and of an ``other`` to compare it with. The kinds are
        "too weak to judge", "misfiled", "same eye", "two eyes", "copy" and "odd circles".

    Examples
    --------
    >>> import irislib
    >>> list(irislib.audit(irislib.load_dataset("synthetic")).columns)
    ['kind', 'id', 'other']
    """
    doubts = eye_doubts(data, segmenter)
    labels = data.samples["label"].tolist()
    originals: dict[str, int] = {}
    for position, copy_key in enumerate(copy_groups(data)):
        original = originals.setdefault(copy_key, position)
        if original != position:
            harmless = labels[position] == labels[original]  # a copy in another class comes first
            doubts.append(Doubt("copy", harmless, position, original))
    return as_table(data, doubts)


def as_table(data: Dataset, doubts: list[Doubt]) -> pd.DataFrame:
    """Doubts as `audit` gives them."""
    ids = data.samples["id"].tolist()
    rows = [
        (kind, ids[doubt.position], ids[doubt.other])
        for kind in KINDS
        for doubt in sorted(doubts)
        if doubt.kind == kind
    ]
    return pd.DataFrame(rows, columns=["kind", "id", "other"], dtype=str)


def eye_doubts(data: Dataset, segmenter: Segmenter) -> list[Doubt]:
    """Odd circles, and where the iris codes disagree with the labels."""
    odd = _odd_circles(data, segmenter)
    (encoded,) = encode_all(data, [_METHOD], segmenter)
    # Circles that are wrong in the same way match each other, whoever the eyes belong to.
    unfit = [*encoded.failures.index, *(doubt.position for doubt in odd)]
    files = data.samples[["label"]].assign(copy_key=copy_groups(data, encoded.digests))
    files = files.drop(index=unfit).drop_duplicates()
    if len(files) < 2:
        return odd
    near = _near_pairs(files, [encoded.templates[at] for at in files.index])
    doubts = _across_classes(files, near)
    misfiled = [doubt.position for doubt in doubts if doubt.kind == "misfiled"]
    return [*odd, *doubts, *_within_classes(files.drop(index=misfiled), near)]


def _near_pairs(files: pd.DataFrame, codes: list[Codes]) -> pd.DataFrame:
    """The matches, and the pairs of one class that are not plainly apart, each both ways round.

    The columns are an ``image``, its class ``own``, the ``other`` image, its class ``label``,
    and their ``distance``.
    """
    eyes, _ = pd.factorize(files["label"])
    copy_keys, _ = pd.factorize(files["copy_key"])
    positions = files.index.to_numpy()

    def with_later_images(start: int) -> pd.DataFrame:
        rows = slice(start, start + _IMAGES_PER_TASK)
        later = slice(start, None)
        distances = _METHOD.enrol(codes[later], []).distances(codes[rows])
        one_class = np.equal.outer(eyes[rows], eyes[later])
        not_apart = (distances < APART) | np.isinf(distances)
        near = (one_class & not_apart) | (distances <= MATCH)
        no_copy = np.not_equal.outer(copy_keys[rows], copy_keys[later])
        kept = np.triu(near & no_copy)
        image, other = positions[later][np.array(kept.nonzero())]
        return pd.DataFrame({"image": image, "other": other, "distance": distances[kept]})

    starts = range(0, len(files), _IMAGES_PER_TASK)
    near = pd.concat(parallel.run(with_later_images, starts, "Auditing"))
    swapped = near.rename(columns={"image": "other", "other": "image"})
    near = pd.concat([near, swapped]).sort_values(["image", "other"], ignore_index=True)
    labels = files["label"]
    return near.assign(own=near["image"].map(labels), label=near["other"].map(labels))


def _across_classes(files: pd.DataFrame, near: pd.DataFrame) -> list[Doubt]:
    """If most of a class matches another, the two are one eye. If little does, that is misfiled."""
    labels = files["label"]
    sizes = Counter(labels)
    copy_keys = files["copy_key"].to_dict()
    filed = set(files.itertuples(index=False))  # each (label, copy key)
    matches = near[near["distance"] <= MATCH].sort_values("distance", kind="stable")
    counts = Counter(zip(matches["image"], matches["label"], strict=True))

    def lead(image: int, label: str) -> int:
        """The image's matches in a class, less its other comparisons there."""
        holds_it = (label, copy_keys[image]) in filed  # then that file was not compared with it
        compared = sizes[label] - holds_it
        return 2 * counts[image, label] - compared

    # For each image, its nearest match in each other class that it mostly matches.
    nearest = matches.query("own != label").drop_duplicates(["image", "label"])
    rows: Iterable[Any] = nearest.itertuples()
    rivals = [row for row in rows if lead(row.image, row.label) > 0]
    votes = Counter((row.own, row.label) for row in rivals)
    # The nearest match speaks for each pair of classes, and for each misfiled image.
    same_eyes: dict[frozenset[str], Doubt] = {}
    misfiled: dict[int, Doubt] = {}
    for row in rivals:
        if 2 * votes[row.own, row.label] > sizes[row.own]:
            doubt = Doubt("same eye", row.distance, row.image, row.other)
            same_eyes.setdefault(frozenset([row.own, row.label]), doubt)
        elif lead(row.image, row.own) < 0:
            doubt = Doubt("misfiled", row.distance, row.image, row.other)
            misfiled.setdefault(row.image, doubt)
    return [*same_eyes.values(), *misfiled.values()]


def _within_classes(files: pd.DataFrame, near: pd.DataFrame) -> Iterator[Doubt]:
    """The classes whose images fall into groups that no near pair links."""
    labels = files["label"]
    labels = labels[labels.duplicated(keep=False)]  # a lone image has nothing to match
    images = labels.index
    links = near.query("own == label")
    links = links[links[["image", "other"]].isin(images).all(axis=1)]
    matched = links["image"][links["distance"] <= THRESHOLDS[1e-4]]
    unmatched = images.difference(pd.Index(matched))
    if 2 * unmatched.size > images.size:
        lone = unmatched.min()
        mates = images[labels == labels[lone]].drop(lone)
        yield Doubt("too weak to judge", 0, lone, mates.min())
        return

    ends = np.searchsorted(images, links["image"]), np.searchsorted(images, links["other"])
    graph = coo_array((np.ones(len(links)), ends), shape=(images.size, images.size))
    _, group_of = connected_components(graph)
    for _, own in pd.Series(group_of, images).groupby(labels, sort=False):
        if own.nunique() > 1:
            # One doubt for a class, or a set of poor images would bury every other.
            (largest, _), (second, size) = Counter(own).most_common(2)
            position = own.index[own == second].min()
            other = own.index[own == largest].min()
            yield Doubt("two eyes", -size, position, other)


def _odd_circles(data: Dataset, segmenter: Segmenter) -> list[Doubt]:
    """The images whose circles are far from the set's usual size and shape."""
    eyes = segment_all(data, segmenter)
    measures = {position: _measures(eye) for position, eye in enumerate(eyes) if eye}
    if not measures:
        return []
    table = pd.DataFrame.from_dict(measures, orient="index")
    gaps = (table - table.median()).abs()
    spreads = (_DEVIATIONS_IN_A_MEDIAN * gaps.median()).clip(lower=_LEAST_SPREAD)
    scores = gaps / spreads
    # A larger file, or a wider frame, alone makes no iris odd.
    scores["size"] = np.minimum(scores["size"], scores.pop("share of the frame"))
    oddness = scores.max(axis=1)
    typical: Any = oddness.idxmin()
    odd = oddness.index[oddness > _ODD]
    return [Doubt("odd circles", -oddness[position], position, typical) for position in odd]


def _measures(eye: Eye) -> dict[str, float]:
    radius = eye.limbus.radius
    offset = np.hypot(eye.pupil.x - eye.limbus.x, eye.pupil.y - eye.limbus.y)
    return {
        "size": np.log(radius),
        "share of the frame": np.log(radius / min(eye.mask.shape)),
        "dilation": eye.pupil.radius / radius,
        "offset": offset / radius,
    }
