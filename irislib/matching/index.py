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

BLOCK_CELLS = 1_000_000  # the distances that are held at once


class Block(NamedTuple):
    """Distances from some probes (``rows`` of those searched) to every entry of a model."""

    rows: slice
    distances: Floats
    genuine: Mask  # whether the entry is of the probe's own class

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
        # Each entry's class as a number, the classes' labels, and each class's first entry.
        self._codes, self.classes = pd.Index(self.labels).factorize()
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
        if index.classes.empty or not set(labels).issuperset(index.classes):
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

    def blocks(self, probes: Sequence[Template], labels: np.ndarray) -> Iterator[Block]:
        """Compare labelled probes with the model, about a million pairs at a time."""
        codes = self.classes.get_indexer(labels)  # −1 for a class that is not enrolled
        step = max(1, BLOCK_CELLS // self.labels.size)
        for start in range(0, len(probes), step):
            rows = slice(start, start + step)
            genuine = np.equal.outer(codes[rows], self._codes)
            yield Block(rows, self.distances(probes[rows]), genuine)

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
        own_distance = distances.min(axis=1, where=own, initial=np.inf, keepdims=True)
        place = (distances <= own_distance).sum(axis=1)
        rank = np.where(own_distance[:, 0] < np.inf, place, np.inf)

        # Nudging the own class to the next float breaks exact ties, and only those, against it.
        keys = np.where(own, np.nextafter(own_distance, np.inf), distances)
        top = min(top, self.classes.size)
        # Picking the nearest few, and sorting only those, is far quicker than sorting all.
        nearest = np.sort(np.argpartition(keys, top - 1)[:, :top])
        rows = np.arange(len(keys))[:, None]
        order = np.lexsort((own[rows, nearest], distances[rows, nearest]))
        nearest = nearest[rows, order]
        return rank, nearest, distances[rows, nearest]


@compiled
def _least_by_class(values: Floats, codes: Integers, classes: int) -> Floats:
    # np.minimum.reduceat would hold the GIL.
    least = np.full((len(values), classes), np.inf)
    for row in range(len(values)):
        for entry, code in enumerate(codes):
            least[row, code] = min(least[row, code], values[row, entry])
    return least
