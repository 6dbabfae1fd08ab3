"""Names only propose a grouping: before a figure is measured on it, the irises must agree."""

import warnings
from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd
from scipy.sparse.csgraph import connected_components

from irislib._support.arrays import Integers, Mask
from irislib.datasets.dataset import Dataset, require_dataset
from irislib.datasets.folders import PATTERN_EXAMPLE
from irislib.errors import DatasetError, ImageError, SegmentationError
from irislib.matching.one_to_one import THRESHOLDS, compare
from irislib.methods.iris_code.rule import RuledIrisCode
from irislib.pipeline.stages import encode_all

MATCH = THRESHOLDS[1e-5]

_Pair = tuple[Any, Any]  # the positions of two images

_METHOD = RuledIrisCode(within=MATCH)
_CLASSES = 32  # the most that are examined
_IMAGES = 192  # shared among them
_TRIES = 6  # the most pairs of a class that `compare` is asked about
_NEIGHBOURS = 3  # files that sort together are the likeliest to show one eye

# A misread layout spoils many classes. Fewer faults are single mistakes, for the audit to list.
_MANY = 3  # faults
_LARGE_SHARE = 0.25  # of the classes examined
_NEARLY_ALL = 0.6  # of them, where the evidence is only a lone image that differs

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
    chosen = np.random.default_rng(0).permutation(len(classes))[:_CLASSES]
    examined = len(chosen)
    samples = [_runs(np.asarray(classes[number]), _IMAGES // examined) for number in chosen]
    class_of_first: dict[Any, int] = {members[0]: number for number, members in enumerate(classes)}
    distances = _distances(data, np.concatenate(samples), list(class_of_first))
    firsts = distances.columns.intersection(list(class_of_first))

    mixed = []  # for each class that holds two eyes, a pair that shows it
    strays = []  # the same, counting a lone image of another eye too
    shared = []  # for each class whose eye is in another class too, such a pair
    shared_eyes = set()  # each as the two classes that hold it
    matches = []
    for number, sample in zip(chosen, samples, strict=True):
        own = distances.index.intersection([*sample])
        inside = distances.loc[own, own].to_numpy() <= MATCH
        matches += inside[np.triu_indices_from(inside, 1)].tolist()
        across_groups, from_lone = _unmatched(own, inside)
        found = _different(data, across_groups)
        mixed += found
        strays += found or _different(data, from_lone)

        outside = distances.loc[own, firsts]
        for first in firsts[(outside <= MATCH).mean() > 0.5]:
            other = class_of_first[first]
            # Another image of that class must match too, since its first may be misfiled.
            pair = outside[first].idxmin(), classes[other][-1]
            if other != number and _verdict(data, pair) == "same":
                shared.append(pair)
                shared_eyes.add(frozenset([number, other]))
                break

    if _systematic(len(mixed), len(mixed), examined):
        _stop(data, mixed, examined, "hold two eyes or more")
    if len(strays) >= max(_MANY, _NEARLY_ALL * examined):
        _stop(data, strays, examined, "hold another eye's image")
    if _systematic(len(shared_eyes), len(shared), examined):
        _stop(data, shared, examined, "share their eye with another class")
    if 2 * sum(matches) <= len(matches):
        warnings.warn(
            f"The labels of {data.name} could not be confirmed: too few of its irises match, even "
            f"within a class. Check its grouping by {data.layout} with: irislib data show",
            stacklevel=1,
        )


def _distances(data: Dataset, probes: Integers, others: list[int]) -> pd.DataFrame:
    """From each probe to each probe and other image, by position. Failed images are left out."""
    needed = np.union1d(probes, others)
    (encoded,) = encode_all(data.subset(needed), [_METHOD])
    codes = pd.Series(encoded.templates, needed, object).dropna()
    probed = codes[codes.index.isin(probes)]
    found = _METHOD.enrol([*codes], []).distances([*probed])
    return pd.DataFrame(found, probed.index, codes.index)


def _runs(members: Integers, most: int) -> Integers:
    """Up to `most` of a class's images, in short runs from its start to its end."""
    if len(members) <= most:
        return members
    starts = np.linspace(0, len(members) - _NEIGHBOURS, most // _NEIGHBOURS).astype(int)
    return np.unique(members[np.add.outer(starts, range(_NEIGHBOURS))])


def _unmatched(images: pd.Index, matching: Mask) -> tuple[list[_Pair], list[_Pair]]:
    """Pairs of a class that no chain of matches links: across groups, and from a lone image."""
    count, part_of = connected_components(matching, directed=False)
    parts = [images[part_of == part] for part in range(count)]
    groups = [part for part in parts if part.size > 1]
    if not groups:
        return [], []
    across_groups = [(a[end], b[end]) for end in (0, -1) for a, b in pairwise(groups)]
    from_lone = [(part[0], groups[0][0]) for part in parts if part.size == 1]
    return across_groups, from_lone


def _different(data: Dataset, pairs: list[_Pair]) -> list[_Pair]:
    """The first pair whose images are good, and differ; if there is one."""
    for pair in pairs[:_TRIES]:
        if _verdict(data, pair) == "different":
            return [pair]
    return []


def _verdict(data: Dataset, pair: _Pair) -> str:
    try:
        first, second = map(data.image, pair)
        return compare(first, second, 1e-5).verdict
    except (ImageError, SegmentationError):
        return "unsure"


def _systematic(faults: int, affected: int, examined: int) -> bool:
    """Whether so many faults, which affect so many classes, are no mere mistakes."""
    many = faults >= _MANY and affected >= _LARGE_SHARE * examined
    return many or (faults > 1 and affected == examined)


def _stop(data: Dataset, pairs: list[_Pair], examined: int, fault: str) -> None:
    files = data.samples.iloc[[*pairs[0]]]
    shown = "".join(f"\n  {row.path} (class {row.label})" for row in files.itertuples())
    raise DatasetError(
        f"The irises in {data.name} do not fit its grouping by {data.layout}: {len(pairs)} of "
        f"{examined} classes examined {fault}. Look at these two:{shown}\n{_REMEDY}"
    )
