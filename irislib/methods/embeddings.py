"""Evaluate vectors that were computed elsewhere, as by a neural network."""

import copy
import re
from collections.abc import Sequence
from functools import partial
from typing import Literal, Self

import numpy as np
import pandas as pd
import scipy
from numpy.typing import NDArray

from irislib._support import checks
from irislib._support.arrays import Floats, Integers
from irislib.datasets.dataset import Dataset, some
from irislib.errors import ParameterError
from irislib.methods.base import Entries, Given

_METRICS = {"cosine": "cosine", "euclidean": "euclidean", "manhattan": "cityblock"}
_NO_FEATURE = re.compile(r"unnamed: .*|index|level_0|label|person|session|shot|path", re.IGNORECASE)
_MOST_FLAG_VALUES = 2  # a column with no more values is a flag, and cannot name the eyes
_ENOUGH_ROWS = 8  # fewer could count up, or agree with the labels, by chance


class Embeddings(Given):
    """A method whose templates are given. It segments nothing, and fits nothing.

    Parameters
    ----------
    vectors
        A row of numbers for each sample, with its id as the index or in a column ``id``. A row
        that is all NaN marks an image that failed; so does one of zeros, for "cosine". Row numbers
        that pandas saved, and the other columns of ``data.samples``, are left out.
    distance
        "cosine", "euclidean" or "manhattan".

    Examples
    --------
    >>> import irislib
    >>> data = irislib.load_dataset("synthetic")
    >>> perfect = pd.get_dummies(data.samples.set_index("id")["label"])
    >>> irislib.evaluate(data, Embeddings(perfect)).crr
    1.0
    """

    fits = False

    def __init__(
        self,
        vectors: pd.DataFrame,
        distance: Literal["cosine", "euclidean", "manhattan"] = "cosine",
    ) -> None:
        checks.one_of("distance", distance, _METRICS)
        if not isinstance(vectors, pd.DataFrame):
            raise ParameterError(
                f"vectors is a {type(vectors).__name__}: "
                'pass pandas.DataFrame(vectors, index=data.samples["id"]).'
            )
        table = vectors.set_index("id") if "id" in vectors else vectors
        bookkeeping = [name for name in table if _NO_FEATURE.fullmatch(str(name))]
        table = table.drop(columns=bookkeeping)
        text = table.select_dtypes(exclude=["number", "bool"]).columns
        if len(text) or table.empty:
            raise ParameterError(
                f"vectors is empty, or has columns that are not numbers ({some(text)}). Give the "
                "samples' ids as its index, and a column for each number."
            )
        self.distance = distance
        self._ids = table.index.astype(str)
        self._vectors = table.to_numpy(np.float64, copy=True)
        self._columns = table.columns
        self._failed = np.isnan(self._vectors).all(axis=1)
        broken = ~np.isfinite(self._vectors).all(axis=1) & ~self._failed
        for flaw, rows in (("two rows", self._ids.duplicated()), ("a NaN or an inf", broken)):
            if rows.any():
                raise ParameterError(
                    f"vectors has {flaw} for {some(self._ids[rows])}. Give each sample one row: "
                    "of finite numbers, or all NaN if the image failed."
                )
        if distance == "cosine":  # a vector of zeros has no direction
            self._failed |= ~self._vectors.any(axis=1)

    def __repr__(self) -> str:
        count, length = self._vectors.shape
        return f"<Embeddings: {count} vectors of {length}, {self.distance}>"

    def for_dataset(self, data: Dataset) -> Self:
        """A copy, so that a later change of ``distance`` reaches no result."""
        return copy.copy(self)

    def lookup(self, data: Dataset) -> list[Floats | None]:
        """The vector of each sample, or None for a failure."""
        wanted = pd.Index(data.samples["id"])
        rows = self._ids.get_indexer(wanted)
        absent = wanted[rows < 0]
        if absent.size:
            raise ParameterError(
                f"vectors has no row for {some(absent)}; it has {some(self._ids)}. "
                'Index it by data.samples["id"], with a row of NaN for an image that failed.'
            )
        usable = ~self._failed[rows]
        labels = data.samples["label"].to_numpy()
        self._refuse_bookkeeping(rows[usable], labels[usable])
        return [None if self._failed[row] else self._vectors[row] for row in rows]

    def _refuse_bookkeeping(self, rows: Integers, labels: NDArray[np.object_]) -> None:
        """A column that numbers the rows or the classes would recognise even noise."""
        usable = self._vectors[~self._failed]
        whole = (usable == usable.round()).all(axis=0)  # only such columns can number anything
        if labels.size < _ENOUGH_ROWS or self._columns.size == 1 or not whole.any():
            return

        numbers = usable[:, whole]
        rises = (np.diff(numbers, axis=0) > 0).all(axis=0)
        counts_up = (np.diff(np.sort(numbers, axis=0), axis=0) == 1).all(axis=0)
        suspect = rises | counts_up

        # A column that never varies within a class names the eyes. That is telling only if many
        # classes have several images, and if most other columns do vary.
        samples = pd.DataFrame(self._vectors[:, whole][rows])
        classes = samples.groupby(labels)
        steady = (classes.nunique() == 1).all()
        repeats = labels.size - classes.ngroups
        if repeats >= _ENOUGH_ROWS and steady.sum() <= self._columns.size / 2:
            suspect |= (steady & (samples.nunique() > _MOST_FLAG_VALUES)).to_numpy()

        if suspect.any():
            raise ParameterError(
                f"The column {some(self._columns[whole][suspect])} of vectors numbers the rows or "
                "the eyes, which gives the answer away. Drop it."
            )

    def enrol(self, templates: Sequence[Floats], labels: Sequence[str]) -> Entries:
        """Keep each vector as an entry."""
        metric = _METRICS[self.distance]
        distances = partial(scipy.spatial.distance.cdist, XB=np.array(templates), metric=metric)
        return Entries(list(labels), distances)
