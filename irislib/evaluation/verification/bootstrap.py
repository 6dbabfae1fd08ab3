"""How error rates would vary with other people: resample the people, and keep their pairs."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from irislib._support.arrays import Floats, Integers
from irislib._support.jit import compiled

REPLICATES = 500
TAIL = 20_000
"""This many of the worst scores are all kept. Beyond them, one score stands for ever more."""

_THRESHOLDS = 2000


class Thinned(NamedTuple):
    """Scores, how many each stands for, and the two images behind it."""

    distances: Floats
    weights: Integers
    first: Integers
    second: Integers

    @classmethod
    def of(
        cls, distances: Floats, first: Integers, second: Integers, total: int, *, genuine: bool
    ) -> "Thinned":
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
    def pool(cls, parts: Sequence["Thinned"]) -> "Thinned":
        """One sample from several."""
        return cls(*map(np.concatenate, zip(*parts, strict=True)))


def replicate(genuine: Thinned, impostor: Thinned, person: Integers) -> tuple[Floats, Floats]:
    """FMR and FNMR, each (replicates, thresholds). NaN for a draw without that kind of pair.

    A person who is drawn twice brings their own pairs twice, and their pairs with another person
    twice for each time that the other is drawn. The same people always give the same draws.
    """
    people = int(person.max()) + 1
    values = np.unique(genuine.distances[np.isfinite(genuine.distances)])
    thresholds = np.r_[-np.inf, values[:: -1 - len(values) // _THRESHOLDS][::-1]]
    draws = np.random.default_rng(0).multinomial(people, [1 / people] * people, REPLICATES)
    drawn = np.pad(draws.T.astype(float), ((0, 1), (0, 0)), constant_values=1).copy()
    accepted = []
    for distances, weights, a, b in (impostor, genuine):
        partner = np.where(person[a] == person[b], people, person[b])
        counts = np.zeros((len(thresholds) + 1, REPLICATES))
        _count(np.searchsorted(thresholds, distances), weights, person[a], partner, drawn, counts)
        accepted.append(counts.cumsum(axis=0).T)
    fmr, matched = (
        sums[:, :-1] / np.where(sums[:, -1:], sums[:, -1:], np.nan) for sums in accepted
    )
    return fmr, 1 - matched


@compiled
def _count(
    bins: Integers,
    weights: Integers,
    first: Integers,
    second: Integers,
    drawn: Floats,
    counts: Floats,
) -> None:
    for pair in range(len(bins)):
        row, one, other = counts[bins[pair]], drawn[first[pair]], drawn[second[pair]]
        for draw in range(len(row)):
            row[draw] += weights[pair] * one[draw] * other[draw]
