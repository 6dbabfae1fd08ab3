"""Distributions of distances, gathered block by block."""

from dataclasses import dataclass
from functools import cached_property
from typing import Literal, Self

import numpy as np
from numpy.typing import ArrayLike

from irislib._support.arrays import Floats, Integers

EXACT_PAIRS = 4_000_000
"""Up to this many comparisons every distance is kept; past it they are rounded, against us."""

SIGNIFICANT_BITS = 16


@dataclass(frozen=True, eq=False)
class Scores:
    """A sparse histogram: ascending distinct distances, and how often each occurred."""

    values: Floats
    counts: Integers

    def __post_init__(self) -> None:
        self.values.flags.writeable = self.counts.flags.writeable = False

    @classmethod
    def of(cls, distances: ArrayLike, rounding: Literal["up", "down"] | None = None) -> Self:
        """Count distances exactly, or rounded to 16 significant bits.

        Rounding bounds the histogram's size without knowing the distances' range in advance.
        """
        values = np.asarray(distances, np.float64)
        if rounding:
            fraction, exponent = np.frexp(values)
            whole = (np.ceil if rounding == "up" else np.floor)(fraction * 2**SIGNIFICANT_BITS)
            values = np.ldexp(whole, exponent - SIGNIFICANT_BITS)
        return cls(*np.unique(values, return_counts=True))

    def plus(self, more: "Scores") -> "Scores":
        """One histogram from two."""
        values = np.r_[self.values, more.values]
        order = np.argsort(values, kind="stable")  # merges the sorted runs
        values, counts = values[order], np.r_[self.counts, more.counts][order]
        starts = np.flatnonzero(values != np.r_[np.nan, values[:-1]])
        return Scores(values[starts], np.add.reduceat(counts, starts))

    @cached_property
    def _cumulative(self) -> Integers:
        return np.concatenate([[0], np.cumsum(self.counts)])

    def __len__(self) -> int:
        return int(self._cumulative[-1])

    def share_within(self, thresholds: ArrayLike) -> Floats:
        """The fraction of distances at or below each threshold; NaN if there are none."""
        within = self._cumulative[np.searchsorted(self.values, np.asarray(thresholds), "right")]
        return np.asarray(within / (len(self) or np.nan))

    def share_beyond(self, thresholds: ArrayLike) -> Floats:
        """The fraction above each threshold. Unlike 1 − `share_within`, it rounds only once."""
        within = self._cumulative[np.searchsorted(self.values, np.asarray(thresholds), "right")]
        return np.asarray((len(self) - within) / (len(self) or np.nan))

    def moments(self) -> tuple[float, float]:
        """Mean and variance of the finite distances."""
        finite = np.isfinite(self.values)
        if not finite.any():
            return np.nan, np.nan
        values, counts = self.values[finite], self.counts[finite]
        mean = values[0] + np.average(values - values[0], weights=counts)  # exact for ties
        return float(mean), float(np.average((values - mean) ** 2, weights=counts))
