"""Compare every pair of images once, tile by tile, with no probe in the model that scores it.

A method may fit something as it enrols, so a pair is scored by a model of about half of the images
in its block, which holds one of the two and not the other. The images are shuffled and numbered,
and the highest bit in which two numbers differ says which half that is.
"""

import os
from collections.abc import Iterable, Iterator, Sequence
from itertools import combinations
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

from irislib._support.arrays import Floats, Integers, Mask
from irislib.datasets.dataset import Dataset, some
from irislib.datasets.sheets import read_sheet
from irislib.errors import DatasetError, ParameterError
from irislib.evaluation.search import Index
from irislib.methods.base import Method, Template

PairList = Iterable[Sequence[str]] | pd.DataFrame | str | os.PathLike[str]
"""Pairs of ids, or a table or a CSV with the columns ``a`` and ``b``."""

_BLOCK_BITS = 10


class Images(NamedTuple):
    """Some images of a set, with a number each, and a key that copies share."""

    positions: Integers
    numbers: Integers
    keys: Integers
    templates: list[Template | None]

    def take(self, chosen: Mask) -> "Images":
        templates = [self.templates[at] for at in np.flatnonzero(chosen)]
        return Images(self.positions[chosen], self.numbers[chosen], self.keys[chosen], templates)


class Tile(NamedTuple):
    """The pairs of a reference and a probe whose numbers first differ in `bit`; None for all."""

    method: Method
    references: Images
    probes: Images
    bit: int | None
    listed: Integers | None

    def compare(self) -> tuple[Integers, Integers, Floats]:
        """Both positions of each pair, lower first, and its distance: inf if an image failed."""
        references, probes = self.references, self.probes
        a, b = np.broadcast_arrays(references.positions, probes.positions[:, None])
        wanted = references.keys != probes.keys[:, None]
        if self.bit is not None:
            wanted &= (references.numbers ^ probes.numbers[:, None]) >> self.bit == 1
        if self.listed is not None:
            names = _name(a, b)
            wanted &= self.listed.take(np.searchsorted(self.listed, names), mode="clip") == names
        columns = [at for at, each in enumerate(references.templates) if each is not None]
        rows = [at for at in np.flatnonzero(wanted.any(axis=1)) if probes.templates[at] is not None]
        distances = np.full(wanted.shape, np.inf)
        if columns and rows:
            # Each image is a class of its own, so that a model of classes compares images too.
            enrolled = [references.templates[at] for at in columns]
            index = Index.enrol(self.method, enrolled, list(map(str, columns)))
            found = index.by_class(index.distances([probes.templates[at] for at in rows]))
            distances[np.ix_(rows, np.asarray(index.classes, int))] = found
        a, b = a[wanted], b[wanted]
        return np.minimum(a, b), np.maximum(a, b), distances[wanted]


def tiles(
    method: Method,
    templates: Sequence[Template | None],
    keys: Sequence[str],
    listed: Integers | None = None,
) -> Iterator[Tile]:
    """Tiles that hold each pair, or each `listed` one, once. Copies make no pair."""
    count = len(templates)
    bits = (count - 1).bit_length()
    order = np.random.default_rng(0).permutation(count)
    numbers = (np.arange(count) << bits) // count  # spread out, so that every bit halves them
    copies = pd.factorize(np.array([key or f"#{at}" for at, key in enumerate(keys)]))[0]
    images = Images(order, numbers, copies[order], [templates[at] for at in order])
    names = None if listed is None else np.unique(_name(*listed.T))
    block_of = numbers >> _BLOCK_BITS
    blocks = [images.take(block_of == block) for block in np.unique(block_of)]
    for block in blocks:
        for bit in range(min(bits, _BLOCK_BITS)):
            probed = block.numbers >> bit & 1 == 1
            yield Tile(method, block.take(~probed), block.take(probed), bit, names)
    for block, later in combinations(blocks, 2):
        for half in (0, 1):
            yield Tile(method, block.take(block.numbers & 1 == half), later, None, names)


def read_pairs(data: Dataset, pairs: PairList) -> Integers:
    """(pairs, 2) positions in the data set."""
    if isinstance(pairs, str | os.PathLike):
        rows = read_sheet(Path(pairs), ("a", "b")).rows
        pairs = [(row.cells["a"], row.cells["b"]) for row in rows]
    elif isinstance(pairs, pd.DataFrame):
        pairs = (pairs[["a", "b"]] if {"a", "b"} <= set(pairs) else pairs).to_numpy()
    ids = np.array(list(pairs) if isinstance(pairs, Iterable) else [], object)
    if ids.ndim != 2 or ids.shape[1] != 2:
        raise ParameterError("pairs must be a list of (id, id), or a CSV with the columns a and b.")
    positions = pd.Index(data.samples["id"]).get_indexer(pd.Index(ids.ravel())).reshape(-1, 2)
    if (positions < 0).any():
        raise DatasetError(
            f"pairs names {some(pd.unique(ids[positions < 0]))}, which {data.name} does not have. "
            f"Use its ids, such as {data.samples['id'].iloc[0]}, and keep them as text."
        )
    if len(alone := ids[positions[:, 0] == positions[:, 1], 0]):
        raise ParameterError(f"pairs sets {some(alone)} against itself. Remove that pair.")
    return np.asarray(positions)


def _name(a: Integers, b: Integers) -> Integers:
    """One number for a pair, in either order."""
    return np.asarray(np.minimum(a, b).astype(np.int64) << 32 | np.maximum(a, b))
