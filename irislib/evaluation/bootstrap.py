"""How error rates would vary with other people: resample the people, and keep their pairs."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from irislib._support.arrays import Floats, Integers

REPLICATES = 500
TAIL = 20_000
"""This many of the worst scores are all kept. Beyond them, one score stands for ever more."""

_THRESHOLDS = 2000


class Sample(NamedTuple):
    """Scores, how many each stands for, and the two people behind it."""

    distances: Floats
    weights: Integers
    first: Integers
    second: Integers

    @classmethod
    def of(
        cls, distances: Floats, first: Integers, second: Integers, total: int, *, genuine: bool
    ) -> "Sample":
        """Thin out a random part of `total` scores, least where they cause errors."""
        order = np.argsort(-distances if genuine else distances)
        whole = max(1, TAIL * len(order) // max(total, 1))
        steps = np.arange(whole * np.log(max(len(order) / whole, 1)) * 1.5)
        starts = np.unique(np.r_[np.arange(whole), whole * (1 + 1 / whole) ** steps].astype(int))
        starts = starts[starts < len(order)]
        weights = np.diff(starts, append=len(order))
        kept = order[starts + weights // 2]
        return cls(distances[kept], weights, first[kept], second[kept])

    @classmethod
    def pool(cls, parts: Sequence["Sample"]) -> "Sample":
        """One sample from several."""
        return cls(*map(np.concatenate, zip(*parts, strict=True)))


def replicate(genuine: Sample, impostor: Sample, people: int) -> tuple[Floats, Floats]:
    """FMR and FNMR, each (replicates, thresholds). A draw without both kinds of pair is left out.

    A person who is drawn twice brings their own pairs twice, and their pairs with another person
    twice for each time that the other is drawn.
    """
    values = np.unique(genuine.distances[np.isfinite(genuine.distances)])
    thresholds = np.r_[-np.inf, values[:: -1 - len(values) // _THRESHOLDS][::-1]]
    draws = np.random.default_rng(0).multinomial(people, [1 / people] * people, REPLICATES)
    accepted = []
    for distances, weights, first, second in (impostor, genuine):
        bins = np.searchsorted(thresholds, distances)
        partner = np.where(first == second, people, second)
        counts = [
            np.bincount(bins, weights * drawn[first] * drawn[partner], len(thresholds) + 1)
            for drawn in np.pad(draws, ((0, 0), (0, 1)), constant_values=1).astype(float)
        ]
        accepted.append(np.cumsum(counts, axis=1))
    both = (accepted[0][:, -1] > 0) & (accepted[1][:, -1] > 0)
    fmr, matched = (sums[both, :-1] / sums[both, -1:] for sums in accepted)
    return fmr, 1 - matched
