"""How error rates would vary with other people: resample the people, and keep their pairs."""

from typing import NamedTuple

import numpy as np

from irislib._support.arrays import Floats, Integers
from irislib._support.jit import compiled
from irislib.evaluation.scores import Scores
from irislib.evaluation.verification.pairs import Compared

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
    def of(cls, compared: Compared, own: Integers, total: int, *, genuine: bool) -> "Thinned":
        """Thin out the pairs at `own`, a random part of `total`, least where they cause errors."""
        first, second, distances = compared
        order = np.argsort(-distances[own] if genuine else distances[own])
        whole = max(1, TAIL * len(order) // max(total, 1))
        steps = np.arange(whole * np.log(max(len(order) / whole, 1)) * 1.5)
        starts = np.unique(np.r_[np.arange(whole), whole * (1 + 1 / whole) ** steps].astype(int))
        starts = starts[starts < len(order)]
        weights = np.diff(starts, append=len(order))
        kept = own[order[starts + weights // 2]]
        return cls(distances[kept], weights, first[kept], second[kept])


class Tally(NamedTuple):
    """The genuine or the impostor pairs: their scores, how many hold a failure, and a sample."""

    scores: Scores = Scores.of([])
    failed: int = 0
    samples: tuple[Thinned, ...] = ()

    @property
    def acquired(self) -> Scores:
        """The scores of the pairs whose images both gave a template."""
        values, counts = self.scores.values, self.scores.counts
        return Scores(values, counts - self.failed * (values == np.inf))

    @property
    def slip(self) -> float:
        """The share of these pairs that one bad image spoils."""
        _, weights, first, second = map(np.concatenate, zip(*self.samples, strict=True))
        mates = np.bincount(np.r_[first, second], np.r_[weights, weights])
        return float(2 * np.sum((mates / max(mates.sum(), 1)) ** 2))

    def plus(self, more: "Tally") -> "Tally":
        """These pairs and some more."""
        scores = self.scores.plus(more.scores)
        return Tally(scores, self.failed + more.failed, self.samples + more.samples)


def replicate(genuine: Tally, impostor: Tally, person: Integers) -> tuple[Floats, Floats]:
    """FMR and FNMR, each (replicates, thresholds). NaN for a draw without that kind of pair.

    A person who is drawn twice brings their own pairs twice, and their pairs with another person
    twice for each time that the other is drawn. The same people always give the same draws.
    """
    people = int(person.max()) + 1
    values = np.unique(np.concatenate([each.distances for each in genuine.samples]))
    values = values[np.isfinite(values)]
    thresholds = np.r_[-np.inf, values[:: -1 - len(values) // _THRESHOLDS][::-1]]
    draws = np.random.default_rng(0).multinomial(people, [1 / people] * people, REPLICATES)
    drawn = np.pad(draws.T.astype(float), ((0, 1), (0, 0)), constant_values=1).copy()
    accepted = []
    for kind in (impostor, genuine):
        distances, weights, a, b = map(np.concatenate, zip(*kind.samples, strict=True))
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
