"""Evaluate scores that another matcher computed."""

import copy
import os
from collections.abc import Sequence
from functools import partial
from typing import Self

import numpy as np
import pandas as pd

from irislib._support.arrays import Floats, Integers, Mask
from irislib.datasets.dataset import Dataset
from irislib.datasets.pair_lists import locate_images, pair_key, read_scores
from irislib.errors import DatasetError, ParameterError
from irislib.methods.base import Entries, Given


class Distances(Given):
    """A method whose distances are given. It segments nothing, and fits nothing.

    Parameters
    ----------
    table
        A DataFrame or CSV with the columns ``a``, ``b``, and ``distance`` or ``score`` (higher is
        better); or a folder that ``export`` wrote. An infinite distance is a rejection, and an
        image that has no other has failed. A pair that is needed and missing is an error.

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
        self._table = read_scores(table).dropna(subset="distance")

    def __repr__(self) -> str:
        return f"<Distances: {len(self._table):,} pairs>"

    def for_dataset(self, data: Dataset) -> Self:
        """A copy that knows the pairs of this set's images by their positions."""
        a, b = locate_images(data, self._table[["a", "b"]].to_numpy(object)).T
        known = (a >= 0) & (b >= 0) & (a != b)
        if not known.any():
            raise DatasetError(
                f"The table of distances names no pair of {data.name}. Use its ids, such as "
                f"{data.samples['id'].iloc[0]}, or its file names, as text."
            )
        a, b, distances = a[known], b[known], self._table["distance"].to_numpy()[known]
        bound = copy.copy(self)
        keys, first, again = np.unique(pair_key(a, b), return_index=True, return_inverse=True)
        bound._keys, bound._values, bound._ids = keys, distances[first], data.samples["id"].tolist()
        for at in np.flatnonzero(~np.isclose(distances, bound._values[again], atol=0))[:1]:
            raise ParameterError(
                f"The table gives {bound._ids[a[at]]} and {bound._ids[b[at]]} two distances. Keep "
                "one row for a pair, in either order: average the two if the matcher is asymmetric."
            )
        finite = distances < np.inf
        bound._failed = set(np.setdiff1d(np.r_[a, b], np.r_[a[finite], b[finite]]).tolist())
        return bound

    def lookup(self, data: Dataset) -> list[int | None]:
        """Each sample's template, which is its position; or None for a failure."""
        return [None if at in self._failed else at for at in range(len(data))]

    def between(
        self, probes: Sequence[int], entries: Sequence[int], wanted: Mask | bool = True
    ) -> Floats:
        """Shape (probes, entries). Only the `wanted` pairs need be in the table."""
        keys = pair_key(np.array(probes)[:, None], np.array(entries))
        places = np.searchsorted(self._keys, keys).clip(max=len(self._keys) - 1)
        for row, column in np.argwhere((self._keys[places] != keys) & wanted)[:1]:
            raise DatasetError(
                f"The table has no distance for {self._ids[probes[row]]} and "
                f"{self._ids[entries[column]]}. Add it, as inf if the matcher failed; or give the "
                "pairs that it has as pairs=."
            )
        return np.asarray(self._values[places])

    def enrol(self, templates: Sequence[int], labels: Sequence[str]) -> Entries:
        """Keep each image as an entry."""
        return Entries(list(labels), partial(self.between, entries=list(templates)))
