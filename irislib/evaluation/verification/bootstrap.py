"""How error rates would vary with other people: resample the people, and keep their pairs."""

import numpy as np

from irislib._support.arrays import Floats, Integers
from irislib._support.jit import compiled
from irislib.evaluation.scores import Pairs

REPLICATES = 500
TAIL = 20_000
"""This many of the worst scores are all kept. Beyond them, one score stands for ever more."""

_THRESHOLDS = 2000  # the most at which each draw's rates are measured


def replicate(genuine: Pairs, impostor: Pairs, person: Integers) -> tuple[Floats, Floats]:
    """FMR and FNMR, each (replicates, thresholds). NaN for a draw without that kind of pair.

    A person who is drawn twice brings their own pairs twice, and their pairs with another person
    twice for each time that the other is drawn. The same people always give the same draws.
    """
    genuine = genuine.thinned(TAIL, genuine=True)
    impostor = impostor.thinned(TAIL, genuine=False)

    # The thresholds are every nth genuine distance, counted from the top so that the last is kept.
    descending = np.unique(genuine.distances[np.isfinite(genuine.distances)])[::-1]
    step = 1 + len(descending) // _THRESHOLDS
    thresholds = np.append(-np.inf, np.sort(descending[::step]))

    # How often each person is drawn, in each replicate.
    people = person.max() + 1
    draws = np.random.default_rng(0).multinomial(people, [1 / people] * people, REPLICATES)
    # The last row stands in for the partner in a pair of one person, who must not count twice.
    drawn = np.ascontiguousarray(np.vstack([draws.T, np.ones(REPLICATES)]))

    def share_accepted(pairs: Pairs) -> Floats:
        one = person[pairs.first]
        other = person[pairs.second]
        partner = np.where(one == other, people, other)
        bins = np.searchsorted(thresholds, pairs.distances)
        counts = np.zeros((len(thresholds) + 1, REPLICATES))
        _count(bins, pairs.weights, one, partner, drawn, counts)
        accepted = counts.cumsum(axis=0)
        # The last bin holds the pairs that no threshold accepts, so the last sums are the totals.
        with np.errstate(invalid="ignore"):
            shares: Floats = accepted[:-1] / accepted[-1]
        return shares.T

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
    """Add each pair to its bin in every replicate, as often as its two people were drawn."""
    for pair in range(len(bins)):
        row = counts[bins[pair]]
        one = drawn[first[pair]]
        other = drawn[second[pair]]
        for draw in range(REPLICATES):
            row[draw] += weights[pair] * one[draw] * other[draw]
