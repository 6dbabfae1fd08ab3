"""Evaluate scores that another matcher computed."""

import copy
import os
from collections.abc import Sequence
from functools import partial
from typing import Self

import numpy as np
import pandas as pd
import scipy

from irislib._support.arrays import Floats, Integers, Mask
from irislib.datasets.dataset import Dataset
from irislib.datasets.pair_lists import REJECTED, find_pairs, pair_key, read_scores
from irislib.errors import DatasetError, ParameterError
from irislib.methods.base import Entries, Given

_MOST_CODES = 8  # a few whole numbers below zero are error codes; more are part of the scale
_RARE = 0.05  # a value that more of the other pairs have is a tie, such as a score clipped to 0
_NO_CHANCE = 1e-4  # how seldom chance alone may stop a table
_INVERTED = 2 / 3  # the share of mated pairs that are further apart than a pair of strangers
_ENOUGH_PAIRS = 100_000  # of strangers, to tell that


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
        names, values, self._sign = read_scores(table)
        given = ~np.isnan(values)
        self._table = names[given]
        distances = self._sign * values[given]
        if (distances <= -REJECTED).any():
            raise ParameterError(
                f"The table's {-self._sign * np.inf} would be a perfect match. If it marks a "
                f"failure, write {self._sign * np.inf} in its place. Otherwise write a number."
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
        a, b, distances = (column.to_numpy() for _, column in pairs.items())
        bound = copy.copy(self)
        keys, first, again = np.unique(pair_key(a, b), return_index=True, return_inverse=True)
        bound._keys = keys
        bound._values = distances[first]
        bound._ids = data.samples["id"].tolist()
        agree = np.isclose(distances, bound._values[again], atol=0)
        if not agree.all():
            at = agree.argmin()
            raise ParameterError(
                f"The table gives {bound._ids[a[at]]} and {bound._ids[b[at]]} two distances. Keep "
                "one row for a pair, in either order: average the two if the matcher is asymmetric."
            )
        eyes, _ = data.samples.label.factorize()
        finite = pairs.assign(same=eyes[a] == eyes[b])[distances < np.inf]
        bound._failed = {*np.setdiff1d([a, b], [finite.a, finite.b])}
        bound._refuse_markers(finite)
        bound._refuse_inversion(finite)
        return bound

    def _refuse_markers(self, pairs: pd.DataFrame) -> None:
        """A marker is all that some images have and few others do, or a code below zero."""
        given = self._sign * pairs.distance
        images = pd.concat([given, given]).groupby(np.r_[pairs.a, pairs.b])
        stuck = images.agg(["min", "max", "size"]).query("min == max and size >= 3")
        rest = given[~(pairs.a.isin(stuck.index) | pairs.b.isin(stuck.index))]
        shares = stuck["min"].map(rest.value_counts(normalize=True)).fillna(0)
        expected_by_chance = shares ** stuck["size"] * images.ngroups
        markers = [*stuck["min"][(shares < _RARE) & (expected_by_chance <= _NO_CHANCE)]]
        values = given.unique()
        below = values[values < 0]
        if len(below) <= min(_MOST_CODES, len(values) / 2) and not (below % 1).any():
            markers += [*below]
        if markers and len(values) > 3:  # fewer are decisions, such as 0 and 1
            marked = pairs[given == markers[0]][["a", "b"]].stack().value_counts().index
            raise ParameterError(
                f"The table's {markers[0]:g} looks like a marker for failure, most often of "
                f"{self._ids[marked[0]]}, and would be scored as if measured. Write "
                f"{self._sign * np.inf} in its place."
            )

    def _refuse_inversion(self, pairs: pd.DataFrame) -> None:
        same = pairs.distance[pairs.same]
        different = pairs.distance[~pairs.same]
        if len(same) and len(different):
            every_nth = 1 + len(different) // _ENOUGH_PAIRS
            different = different[::every_nth]
            worse, p_value = scipy.stats.mannwhitneyu(same, different, alternative="greater")
            if worse > _INVERTED * len(same) * len(different) and p_value < 0.01:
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
        return np.asarray(self._values[places])

    def enrol(self, templates: Sequence[int], labels: Sequence[str]) -> Entries:
        """Keep each image as an entry."""
        return Entries(list(labels), partial(self.between, entries=list(templates)))
