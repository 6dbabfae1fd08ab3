"""How error rates would vary with other people: resample the people, and keep their pairs."""

import numpy as np

from irislib._support.arrays import Floats, Integers
from irislib._support.jit import compiled
from irislib.evaluation.scores import Pairs

REPLICATES = 500
TAIL = 20_000
"""This many of the worst scores are all kept. Beyond them, one score stands for ever more."""

_THRESHOLDS = 2000


def replicate(genuine: Pairs, impostor: Pairs, person: Integers) -> tuple[Floats, Floats]:
    """FMR and FNMR, each (replicates, thresholds). NaN for a draw without that kind of pair.

    A person who is drawn twice brings their own pairs twice, and their pairs with another person
    twice for each time that the other is drawn. The same people always give the same draws.
    """
    genuine = genuine.thinned(TAIL, genuine=True)
    impostor = impostor.thinned(TAIL, genuine=False)
    descending = np.unique(genuine.distances[np.isfinite(genuine.distances)])[::-1]
    every_nth = descending[:: 1 + len(descending) // _THRESHOLDS]
    thresholds = np.r_[-np.inf, every_nth[::-1]]

    people = int(person.max()) + 1
    draws = np.random.default_rng(0).multinomial(people, [1 / people] * people, REPLICATES)
    # The last row stands in for the partner in a pair of one person, who must not count twice.
    drawn = np.ascontiguousarray(np.vstack([draws.T, np.ones(REPLICATES)]))

    def share_accepted(pairs: Pairs) -> Floats:
        one, other = person[pairs.first], person[pairs.second]
        partner = np.where(one == other, people, other)
        bins = np.searchsorted(thresholds, pairs.distances)
        counts = np.zeros((len(thresholds) + 1, REPLICATES))
        _count(bins, pairs.weights, one, partner, drawn, counts)
        sums = counts.cumsum(axis=0)
        totals = sums[-1]
        return np.asarray(sums[:-1] / np.where(totals, totals, np.nan)).T

    return share_accepted(impostor), 1 - share_accepted(genuine)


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
        row = counts[bins[pair]]
        one, other = drawn[first[pair]], drawn[second[pair]]
        for draw in range(len(row)):
            row[draw] += weights[pair] * one[draw] * other[draw]
