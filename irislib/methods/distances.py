"""Evaluate scores that another matcher computed."""

import copy
import os
from collections.abc import Sequence
from functools import partial
from typing import Any, Self

import numpy as np
import pandas as pd
import scipy

from irislib._support.arrays import Floats, Integers, Mask
from irislib.datasets.dataset import Dataset
from irislib.datasets.pair_lists import REJECTED, find_pairs, pair_key, read_scores
from irislib.errors import DatasetError, ParameterError
from irislib.methods.base import Entries, Given

# What tells a marker for failure from a measured value.
_MOST_CODES = 8  # a few whole numbers below zero are error codes; more are part of the scale
_FEWEST_STUCK = 3  # an image is stuck if it has at least so many pairs, all with one value
_RARE = 0.05  # a value that more of the other pairs have is a tie, such as a score clipped to 0
_NO_CHANCE = 1e-4  # how seldom chance alone may stop a table
_MOST_DECISIONS = 3  # a table with no more values than this holds decisions, such as 0 and 1

# What tells scores that were given as distances, or the other way round.
_INVERTED = 2 / 3  # the share of genuine pairs that are further apart than an impostor pair
_SIGNIFICANT = 0.01  # the p-value of that share
_ENOUGH_PAIRS = 100_000  # of impostors, to tell that


class Distances(Given):
    """A method whose distances are given. It segments nothing, and fits nothing.

    Parameters
    ----------
    table
        A DataFrame or a file, in which two columns name images and one is headed ``distance`` or
        ``score`` (higher is better); or a folder that ``export`` wrote. An infinite distance is a
        rejection, and an image that has no other has failed. It is an error if a pair that is
        needed is missing, if the values are plainly inverted, or if one marks failures.

    Examples
    --------
    >>> import irislib
    >>> data = irislib.load_dataset("synthetic")
    >>> check = irislib.verify(data, irislib.RunLength())
    >>> irislib.verify(data, Distances(check.scores)).eer == check.eer
    True
    """

    fits = False
    # Set by for_dataset.
    _keys: Integers
    _values: Floats
    _ids: list[str]
    _failed: set[int]

    def __init__(self, table: pd.DataFrame | str | os.PathLike[str]) -> None:
        names, values, self._sign = read_scores(table)  # 1 for distances, and -1 for scores
        self._worst = self._sign * np.inf  # as the table would write it
        given = ~np.isnan(values)
        self._table = names[given]
        distances = self._sign * values[given]
        if (distances <= -REJECTED).any():
            raise ParameterError(
                f"The table's {-self._worst} would be a perfect match. If it marks a "
                f"failure, write {self._worst} in its place. Otherwise write a number."
            )
        self._given = np.where(distances >= REJECTED, np.inf, distances)

    def __repr__(self) -> str:
        return f"<Distances: {len(self._table):,} pairs>"

    def for_dataset(self, data: Dataset) -> Self:
        """A copy that knows the pairs of this set's images by their positions."""
        _, positions = find_pairs(data, self._table)
        a, b = positions.T
        every = pd.DataFrame({"a": a, "b": b, "distance": self._given})
        pairs = every.query("a >= 0 and b >= 0 and a != b")
        if pairs.empty:
            raise DatasetError(
                f"The table of distances names no pair of {data.name}. Use its ids, such as "
                f"{data.samples['id'].iloc[0]}, or file names that fit one image each, as text."
            )
        a, b, distances = (pairs[name].to_numpy() for name in ("a", "b", "distance"))
        bound = copy.copy(self)
        bound._ids = data.samples["id"].tolist()

        # A pair may be listed twice, as a b and as b a.
        keys, first_rows, key_of_row = np.unique(
            pair_key(a, b), return_index=True, return_inverse=True
        )
        bound._keys = keys
        bound._values = distances[first_rows]
        agree = np.isclose(distances, bound._values[key_of_row], atol=0)
        if not agree.all():
            at = agree.argmin()
            raise ParameterError(
                f"The table gives {bound._ids[a[at]]} and {bound._ids[b[at]]} two distances. Keep "
                "one row for a pair, in either order: average the two if the matcher is asymmetric."
            )

        eyes, _ = data.samples.label.factorize()
        measured = pairs.assign(genuine=eyes[a] == eyes[b])[distances < np.inf]
        bound._failed = set(np.setdiff1d([a, b], [measured.a, measured.b]))
        bound._refuse_markers(measured)
        bound._refuse_inversion(measured)
        return bound

    def _refuse_markers(self, pairs: pd.DataFrame) -> None:
        """Stop at a number that stands for a failure, such as -1."""
        given = self._sign * pairs.distance
        values = given.unique()
        if len(values) <= _MOST_DECISIONS:
            return
        markers = [*_stuck_values(pairs, given), *_error_codes(values)]
        if markers:
            marker, *_ = markers
            marked = pairs[given == marker]
            commonest = np.bincount(np.r_[marked.a, marked.b]).argmax()
            raise ParameterError(
                f"The table's {marker:g} looks like a marker for failure, most often of "
                f"{self._ids[commonest]}, and would be scored as if measured. Write "
                f"{self._worst} in its place."
            )

    def _refuse_inversion(self, pairs: pd.DataFrame) -> None:
        genuine = pairs.distance[pairs.genuine]
        impostor = pairs.distance[~pairs.genuine]
        if genuine.empty or impostor.empty:
            return
        every_nth = 1 + impostor.size // _ENOUGH_PAIRS
        impostor = impostor[::every_nth]
        further, p_value = scipy.stats.mannwhitneyu(genuine, impostor, alternative="greater")
        if further > _INVERTED * genuine.size * impostor.size and p_value < _SIGNIFICANT:
            read, meant = ("distance", "score") if self._sign > 0 else ("score", "distance")
            raise ParameterError(
                f"The table's values look inverted: read as a {read}, they put images of one "
                f"eye further apart than strangers. Head their column {meant}, as in the "
                f"line: a b {meant}"
            )

    def lookup(self, data: Dataset) -> list[int | None]:
        """Each sample's template, which is its position; or None for a failure."""
        return [None if at in self._failed else at for at in range(len(data))]

    def between(
        self, probes: Sequence[int], entries: Sequence[int], wanted: Mask | bool = True
    ) -> Floats:
        """Shape (probes, entries). Only the `wanted` pairs need be in the table."""
        keys = pair_key(np.array(probes)[:, None], np.array(entries))
        places = np.searchsorted(self._keys, keys).clip(max=len(self._keys) - 1)
        missing = (self._keys[places] != keys) & wanted
        if missing.any():
            row, column = np.argwhere(missing)[0]
            raise DatasetError(
                f"The table has no distance for {self._ids[probes[row]]} and "
                f"{self._ids[entries[column]]}. Add it, as inf if the matcher failed; or give the "
                "pairs that it has as pairs=."
            )
        distances: Floats = self._values[places]
        return distances

    def enrol(self, templates: Sequence[int], labels: Sequence[str]) -> Entries:
        """Keep each image as an entry."""
        return Entries(list(labels), partial(self.between, entries=list(templates)))


def _stuck_values(pairs: pd.DataFrame, given: "pd.Series[float]") -> list[float]:
    """Each value that is all that some image has, while few other pairs have it."""
    by_image = pd.concat([given, given]).groupby(np.r_[pairs.a, pairs.b])
    images = by_image.agg(value="min", highest="max", pairs="size")
    stuck = images[(images.value == images.highest) & (images.pairs >= _FEWEST_STUCK)]
    others = given[~(pairs.a.isin(stuck.index) | pairs.b.isin(stuck.index))]
    shares = stuck.value.map(others.value_counts(normalize=True)).fillna(0)
    expected_by_chance = shares**stuck.pairs * by_image.ngroups
    suspect = (shares < _RARE) & (expected_by_chance <= _NO_CHANCE)
    return [*stuck.value[suspect]]


def _error_codes(values: Any) -> list[float]:
    """Those of a table's distinct values that lie below zero, if they are few and all whole."""
    below = values[values < 0]
    few = below.size <= min(_MOST_CODES, values.size / 2)
    whole = not (below % 1).any()
    return [*below] if few and whole else []
