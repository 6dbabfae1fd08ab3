"""Names only propose a grouping: before a figure is measured on it, the irises must agree."""

import warnings
from contextlib import suppress
from itertools import pairwise

import numpy as np
from scipy.sparse.csgraph import connected_components

from irislib._support.arrays import Floats, Integers
from irislib.datasets.dataset import Dataset, require_dataset
from irislib.datasets.folders import PATTERN_EXAMPLE
from irislib.errors import DatasetError, ImageError, SegmentationError
from irislib.matching.one_to_one import THRESHOLDS, compare
from irislib.methods.iris_code.rule import RuledIrisCode
from irislib.pipeline.stages import encode_all

MATCH = THRESHOLDS[1e-5]

_Pair = tuple[int, int]

_METHOD = RuledIrisCode(within=MATCH)
_CLASSES = 32  # the most that are examined
_IMAGES = 192  # shared among them
_TRIES = 6  # the most pairs of a class that `compare` is asked about
_NEIGHBOURS = 3  # files that sort together are the likeliest to show one eye
_SYSTEMATIC_SHARE = 0.25  # of the classes examined. Fewer faults are slips, for the audit.
_SYSTEMATIC_SLIPS = 3
_NEARLY_ALL = 0.6  # of the classes: a lone image that differs is weaker evidence than a group
_REMEDY = (
    "Move any misfiled images. Or say which images show one eye: with a pattern for the file "
    f'names (--pattern, or pattern= in Python), such as "{PATTERN_EXAMPLE}", or with a CSV that '
    "has the columns path and label. "
    'To keep each folder as a class, give the pattern "^(?P<label>.+)/".'
)


_PASSED: set[int] = set()
"""Groupings that were examined in this process and not stopped. It only saves the time."""


def confirm_labels(data: Dataset) -> None:
    """Stop if the iris code shows that a folder's names were misread. Warn if it cannot tell."""
    require_dataset(data)
    if data.labels_guessed:
        grouping = hash((*data.digests, *data.samples["path"], *data.samples["label"]))
        if grouping not in _PASSED:
            _examine(data)
            _PASSED.add(grouping)


def _examine(data: Dataset) -> None:
    """Compare some classes, each with itself and with one image of every other class."""
    classes = list(data.samples.groupby("label", sort=False).indices.values())
    chosen = np.random.default_rng(0).permutation(len(classes))[:_CLASSES].tolist()
    samples = [_runs(np.asarray(classes[at]), _IMAGES // len(chosen)) for at in chosen]
    firsts = np.array([members[0] for members in classes])
    needed = np.unique(np.concatenate([firsts, *samples]))
    (encoded,) = encode_all(data.subset(needed), [_METHOD])
    codes = {at: t for at, t in zip(needed, encoded.templates, strict=True) if t is not None}
    others = [number for number, at in enumerate(firsts) if at in codes]
    gallery = _METHOD.enrol([codes[firsts[number]] for number in others], [])

    mixed = []  # for each class that holds two eyes, a pair that shows it
    strays = []  # the same, counting a lone image of another eye too
    spread = {}  # for each class whose eye is in another, the two classes and such a pair
    matches = []
    for number, sample in zip(chosen, samples, strict=True):
        shown = [at for at in sample if at in codes]
        own = [codes[at] for at in shown]
        inside = _METHOD.enrol(own, []).distances(own)
        outside = gallery.distances(own)
        matches += (inside[np.triu_indices(len(own), 1)] <= MATCH).tolist()
        in_groups, alone = _unmatched(shown, inside)
        found = _different(data, in_groups)
        mixed += found
        strays += found or _different(data, alone)
        for column in np.flatnonzero(2 * (outside <= MATCH).sum(axis=0) > len(own)):
            # Another image of that class must match too, since its first may be misfiled.
            pair = shown[outside[:, column].argmin()], classes[others[column]][-1]
            if others[column] != number and _verdict(data, *pair) == "same":
                spread[number] = frozenset([number, others[column]]), pair
                break

    twins = {eye for eye, _ in spread.values()}
    if _systematic(len(mixed), len(mixed), len(chosen)):
        _stop(data, f"{len(mixed)} of {len(chosen)}", "hold two eyes or more", *mixed[0])
    if len(strays) >= max(_SYSTEMATIC_SLIPS, _NEARLY_ALL * len(chosen)):
        _stop(data, f"{len(strays)} of {len(chosen)}", "hold another eye's image", *strays[0])
    if _systematic(len(twins), len(spread), len(chosen)):
        _, pair = next(iter(spread.values()))
        _stop(data, f"{len(spread)} of {len(chosen)}", "share their eye with another class", *pair)
    if 2 * sum(matches) <= len(matches):
        warnings.warn(
            f"The labels of {data.name} could not be confirmed: too few of its irises match, even "
            f"within a class. Check its grouping by {data.layout} with: irislib data show",
            stacklevel=1,
        )


def _runs(members: Integers, most: int) -> Integers:
    """Up to `most` of a class's images, in short runs from its start to its end."""
    if len(members) <= most:
        return members
    starts = np.linspace(0, len(members) - _NEIGHBOURS, most // _NEIGHBOURS).astype(int)
    return np.unique(members[starts[:, None] + np.arange(_NEIGHBOURS)])


def _unmatched(shown: list[int], distances: Floats) -> tuple[list[_Pair], list[_Pair]]:
    """Pairs of a class that nothing links: both with a match of their own, and only one with."""
    _, eyes = connected_components(distances <= MATCH, directed=False)
    sizes = np.bincount(eyes)
    repeated = [np.flatnonzero(eyes == eye) for eye in np.flatnonzero(sizes > 1)]
    in_groups = [(shown[a[k]], shown[b[k]]) for k in (0, -1) for a, b in pairwise(repeated)]
    lone = np.flatnonzero(sizes[eyes] == 1)
    return in_groups, [(shown[at], shown[group[0]]) for at in lone for group in repeated[:1]]


def _different(data: Dataset, pairs: list[_Pair]) -> list[_Pair]:
    """The first pair whose images are good, and differ; if there is one."""
    for pair in pairs[:_TRIES]:
        if _verdict(data, *pair) == "different":
            return [pair]
    return []


def _verdict(data: Dataset, first: int, second: int) -> str:
    with suppress(ImageError, SegmentationError):
        return compare(data.image(first), data.image(second), 1e-5).verdict
    return "unsure"


def _systematic(slips: int, affected: int, examined: int) -> bool:
    many = slips >= _SYSTEMATIC_SLIPS and affected >= _SYSTEMATIC_SHARE * examined
    return many or (slips > 1 and affected == examined)


def _stop(data: Dataset, count: str, fault: str, first: int, second: int) -> None:
    files = data.samples.iloc[[first, second]]
    shown = "".join(f"\n  {row.path} (class {row.label})" for row in files.itertuples())
    raise DatasetError(
        f"The irises in {data.name} do not fit its grouping by {data.layout}: {count} classes "
        f"examined {fault}. Look at these two:{shown}\n{_REMEDY}"
    )
