"""The distances of pairs of images, and their distribution."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike

from irislib._support.arrays import Floats, Integers, Mask


class Pairs(NamedTuple):
    """Pairs of one kind, genuine or impostor.

    Attributes
    ----------
    first, second
        The positions of the two images, lower first.
    distances
        inf if an image failed.
    weights
        How many pairs each stands for: 1, unless they were `thinned`.
    """

    first: Integers
    second: Integers
    distances: Floats
    weights: Integers

    @classmethod
    def joined(cls, parts: Sequence["Pairs"]) -> Self:
        return cls(*map(np.concatenate, zip(*parts, strict=True)))

    def take(self, chosen: Mask | Integers | slice) -> "Pairs":
        columns: list[Any] = [column[chosen] for column in self]
        return Pairs(*columns)

    def thinned(self, tail: int, *, genuine: bool) -> "Pairs":
        """Keep the `tail` worst pairs. Beyond them, each stands for a run of ever more better ones.

        A run is 1 / `tail` as long as all before it, so no error rate rises by more than that.
        """
        order = np.argsort(-self.distances if genuine else self.distances)
        places = np.arange(len(order))
        runs = np.minimum(places, tail) + tail * np.log(np.maximum(places / tail, 1))
        starts = np.flatnonzero(np.diff(runs.astype(int), prepend=-1))
        weights = np.add.reduceat(self.weights[order], starts)
        return self.take(order[starts])._replace(weights=weights)

    @property
    def scores(self) -> "Scores":
        """The distribution of their distances."""
        scores = Scores.of(self.distances)
        # Few pairs stand for more than themselves, so this is far quicker than sorting them all.
        heavy = self.take(self.weights > 1)
        counts = scores.counts.copy()
        np.add.at(counts, np.searchsorted(scores.values, heavy.distances), heavy.weights - 1)
        return Scores(scores.values, counts)

    @property
    def slip(self) -> float:
        """The share of these pairs that one bad image spoils."""
        mates = np.bincount(np.r_[self.first, self.second], np.tile(self.weights, 2))
        return float(2 * np.sum((mates / mates.sum()) ** 2))


@dataclass(frozen=True, eq=False)
class Scores:
    """A sparse histogram: ascending distinct distances, and how often each occurred."""

    values: Floats
    counts: Integers

    def __post_init__(self) -> None:
        self.values.flags.writeable = self.counts.flags.writeable = False

    @classmethod
    def of(cls, distances: ArrayLike) -> Self:
        """Count some distances."""
        return cls(*np.unique(np.asarray(distances, np.float64), return_counts=True))

    @cached_property
    def _cumulative(self) -> Integers:
        return np.concatenate([[0], np.cumsum(self.counts)])

    def __len__(self) -> int:
        return int(self._cumulative[-1])

    def _count_within(self, thresholds: ArrayLike) -> Integers:
        return self._cumulative[np.searchsorted(self.values, np.asarray(thresholds), "right")]

    def share_within(self, thresholds: ArrayLike) -> Floats:
        """The fraction of distances at or below each threshold; NaN if there are none."""
        return np.asarray(self._count_within(thresholds) / (len(self) or np.nan))

    def share_beyond(self, thresholds: ArrayLike) -> Floats:
        """The fraction above each threshold. Unlike 1 − `share_within`, it rounds only once."""
        return np.asarray((len(self) - self._count_within(thresholds)) / (len(self) or np.nan))

    def moments(self) -> tuple[float, float]:
        """Mean and variance of the finite distances."""
        finite = np.isfinite(self.values)
        if not finite.any():
            return np.nan, np.nan
        values = self.values[finite]
        counts = self.counts[finite]
        mean = values[0] + np.average(values - values[0], weights=counts)  # exact for ties
        return float(mean), float(np.average((values - mean) ** 2, weights=counts))
