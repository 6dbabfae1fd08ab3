"""Search a model for probes, block by block, keeping only what the metrics need."""

import copy
from collections.abc import Iterator, Sequence
from typing import NamedTuple, Self

import numpy as np
import pandas as pd

from irislib._support.arrays import Floats, Integers, Mask
from irislib._support.jit import compiled
from irislib.errors import ParameterError
from irislib.methods.base import Method, Model, Template

BLOCK_CELLS = 1_000_000


class Block(NamedTuple):
    """Distances from some probes (``rows`` of those searched) to every entry of a model."""

    rows: slice
    distances: Floats
    genuine: Mask

    def nearest(self, *, genuine: bool) -> tuple[Integers, Floats]:
        """Each probe's nearest entry of its own class, or of any other, and the distance."""
        masked = np.where(self.genuine == genuine, self.distances, np.inf)
        return masked.argmin(axis=1), masked.min(axis=1)


class Index:
    """A model with its entries grouped by class."""

    def __init__(self, model: Model) -> None:
        if not (hasattr(model, "labels") and hasattr(model, "distances")):
            raise ParameterError(
                f"enrol returned a {type(model).__name__}: "
                "return a model that has labels and distances(probes)."
            )
        self.model = model
        self.labels = np.array([str(label) for label in model.labels], object)
        self._codes, self.classes = pd.factorize(self.labels)
        self._code_of = {label: code for code, label in enumerate(self.classes)}
        _, self._first_entries = np.unique(self._codes, return_index=True)

    @classmethod
    def enrol(cls, method: Method, templates: Sequence[Template], labels: Sequence[str]) -> Self:
        """Enrol with a copy of the method, in case it keeps its fit on itself."""
        try:
            own = copy.deepcopy(method)
        except TypeError as error:
            raise ParameterError(
                f"{method!r} cannot be copied ({error}), and each gallery needs its own. "
                "Keep that object outside the method, or on its class."
            ) from error
        index = cls(own.enrol(list(templates), list(labels)))
        if not set(index.classes) <= set(labels) or not len(index.classes):
            raise ParameterError(
                f"The model of {method!r} has no labels, or some that it was not given: "
                "keep the labels passed to enrol, as text."
            )
        return index

    def distances(self, probes: Sequence[Template]) -> Floats:
        """The model's distances, checked: a wrong shape or a NaN would corrupt every metric."""
        distances = np.asarray(self.model.distances(probes), np.float64)
        name = type(self.model).__name__
        shape = len(probes), len(self.labels)
        if distances.shape != shape:
            raise ParameterError(
                f"{name}.distances returned shape {distances.shape}: return {shape}, "
                "a row for each probe and a column for each of the model's labels."
            )
        if np.isnan(distances).any():
            raise ParameterError(
                f"{name}.distances returned NaN: look for 0/0 or an empty mean in the method, "
                "and return inf for a pair that cannot be compared."
            )
        return distances

    def blocks(self, probes: Sequence[Template], labels: Sequence[str]) -> Iterator[Block]:
        """Compare labelled probes with the model, about a million pairs at a time."""
        step = max(1, BLOCK_CELLS // len(self.labels))
        for start in range(0, len(probes), step):
            rows = slice(start, min(start + step, len(probes)))
            codes = np.array([self._code_of.get(label, -1) for label in labels[rows]])
            yield Block(rows, self.distances(probes[rows]), codes[:, None] == self._codes)

    def by_class(self, values: Floats) -> Floats:
        """The least value among each class's entries: (probes, entries) to (probes, classes)."""
        return _least_by_class(values, self._codes, len(self.classes))

    def rank(self, block: Block, top: int) -> tuple[Floats, Integers, Floats]:
        """Rank the classes for each probe. Among ties the probe's own class comes last.

        Returns
        -------
        rank : (probes,)
            The place of the probe's own class, from 1; inf if it is absent or incomparable.
        classes, distances : (probes, at most top)
            The nearest classes, as positions in ``self.classes``, and their distances.
        """
        distances = self.by_class(block.distances)
        own = block.genuine[:, self._first_entries]
        own_distance = np.where(own, distances, np.inf).min(axis=1, keepdims=True)
        rank = np.where(
            own_distance[:, 0] < np.inf, (distances <= own_distance).sum(axis=1), np.inf
        )
        # Nudging the own class to the next float breaks exact ties, and only those, against it.
        keys = np.where(own, np.nextafter(own_distance, np.inf), distances)
        top = min(top, len(self.classes))
        nearest = np.sort(np.argpartition(keys, top - 1, axis=1)[:, :top], axis=1)
        rows = np.arange(len(keys))[:, None]
        nearest = nearest[rows, np.lexsort((own[rows, nearest], distances[rows, nearest]))]
        return rank, nearest, distances[rows, nearest]


@compiled
def _least_by_class(values: Floats, codes: Integers, classes: int) -> Floats:
    # np.minimum.reduceat would hold the GIL.
    least = np.full((len(values), classes), np.inf)
    for row in range(len(values)):
        for entry in range(len(codes)):
            least[row, codes[entry]] = min(least[row, codes[entry]], values[row, entry])
    return least
