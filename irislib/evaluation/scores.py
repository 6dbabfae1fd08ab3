"""The distances of pairs of images, and their distribution."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike

from irislib._support.arrays import Floats, Integers, Mask


class Pairs(NamedTuple):
    """Some pairs of images that were compared.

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
        """All the pairs of several parts."""
        columns = zip(*parts, strict=True)
        return cls(*map(np.concatenate, columns))

    def take(self, chosen: Mask | Integers) -> "Pairs":
        """Some of these pairs."""
        return Pairs._make(column[chosen] for column in self)

    def thinned(self, tail: int, *, genuine: bool) -> "Pairs":
        """Keep the `tail` worst pairs. Beyond them, each stands for a run of ever more better ones.

        A run is 1 / `tail` as long as all before it, so no error rate rises by more than that.
        """
        # The worst genuine pairs are the farthest, and the worst impostor pairs the nearest.
        worst_first = np.argsort(-self.distances if genuine else self.distances)
        places = np.arange(len(worst_first))
        # A pair's run is its place up to the tail's end, and grows as a logarithm after it.
        runs = np.minimum(places, tail) + tail * np.log(np.maximum(places / tail, 1))
        starts = np.flatnonzero(np.diff(runs.astype(int), prepend=-1))
        weights = np.add.reduceat(self.weights[worst_first], starts)
        return self.take(worst_first[starts])._replace(weights=weights)

    @property
    def scores(self) -> "Scores":
        """The distribution of their distances."""
        values, counts = np.unique(self.distances, return_counts=True)
        # Few pairs stand for more than themselves, so adding those is quicker than weighing all.
        heavy = self.take(self.weights > 1)
        np.add.at(counts, np.searchsorted(values, heavy.distances), heavy.weights - 1)
        return Scores(values, counts)

    @property
    def share_of_one_image(self) -> float:
        """The share of these pairs that one bad image spoils."""
        images = np.r_[self.first, self.second]
        partners = np.bincount(images, np.tile(self.weights, 2))
        shares = partners / partners.sum()
        return float(2 * np.sum(shares**2))  # a pair has two images to be spoilt by


@dataclass(frozen=True, eq=False)
class Scores:
    """A sparse histogram: ascending distinct distances, and how often each occurred."""

    values: Floats
    counts: Integers

    def __post_init__(self) -> None:
        # A result hands these arrays out, and must not change afterwards.
        self.values.flags.writeable = False
        self.counts.flags.writeable = False

    @classmethod
    def of(cls, distances: ArrayLike) -> Self:
        """Count some distances."""
        values, counts = np.unique(np.asarray(distances, np.float64), return_counts=True)
        return cls(values, counts)

    @cached_property
    def _cumulative(self) -> Integers:
        return np.append(0, self.counts.cumsum())

    def __len__(self) -> int:
        return int(self._cumulative[-1])

    def _count_within(self, thresholds: Any) -> Integers:
        places: Integers = self.values.searchsorted(thresholds, "right")
        return self._cumulative[places]

    def share_within(self, thresholds: ArrayLike) -> Floats:
        """The fraction of distances at or below each threshold; NaN if there are none."""
        return self._share(self._count_within(thresholds))

    def share_beyond(self, thresholds: ArrayLike) -> Floats:
        """The fraction above each threshold. Unlike 1 − `share_within`, it rounds only once."""
        return self._share(len(self) - self._count_within(thresholds))

    def _share(self, counts: Integers) -> Floats:
        return counts / (len(self) or np.nan)

    def moments(self) -> tuple[float, float]:
        """Mean and variance of the finite distances."""
        finite = np.isfinite(self.values)
        if not finite.any():
            return np.nan, np.nan
        values = self.values[finite]
        counts = self.counts[finite]
        # Measured from the least, distances that all tie have a variance of exactly 0.
        least = values[0]
        mean = least + np.average(values - least, weights=counts)
        variance = np.average((values - mean) ** 2, weights=counts)
        return float(mean), float(variance)
