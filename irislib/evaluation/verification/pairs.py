"""Compare every pair of images once, tile by tile, with no probe in the model that scores it.

A method may fit something as it enrols, so a pair is scored by a model of about half of the images
in its block, which holds one of the two and not the other. The images are shuffled and numbered,
and the highest bit in which two numbers differ says which half that is. None of this depends on
which pairs are wanted.
"""

from collections.abc import Iterator, Sequence
from itertools import combinations
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.sparse import csr_array, eye_array

from irislib._support.arrays import Floats, Integers, Mask
from irislib.evaluation.protocols import Fold
from irislib.evaluation.scores import Pairs
from irislib.matching.index import Index
from irislib.methods.base import Method, Template
from irislib.methods.distances import Distances
from irislib.methods.normalised import learns

Choice = tuple[csr_array, csr_array]
"""Two matrices with a row for each image. A pair is wanted if its two rows share a column."""

_BLOCK_BITS = 10


class Images(NamedTuple):
    """Some images of a set, with a number each, and a key that copies share."""

    positions: Integers
    numbers: Integers
    keys: Integers
    templates: list[Template]  # None for an image that failed

    def take(self, chosen: Mask) -> "Images":
        templates = [self.templates[at] for at in np.flatnonzero(chosen)]
        return Images(self.positions[chosen], self.numbers[chosen], self.keys[chosen], templates)

    @property
    def acquired(self) -> Mask:
        return np.array([each is not None for each in self.templates], bool)


class Tile(NamedTuple):
    """The pairs of a reference and a probe, or those whose numbers first differ in some `bits`."""

    method: Method
    references: Images
    probes: Images
    bits: range | None
    choice: Choice | None

    def compare(self) -> Pairs:
        references, probes = self.references, self.probes
        wanted = references.keys != probes.keys[:, None]
        if self.bits:
            # The highest bit in which two numbers differ must be one of `bits`.
            unlike = references.numbers ^ probes.numbers[:, None]
            wanted &= (unlike >= 2**self.bits.start) & (unlike < 2**self.bits.stop)
            wanted &= references.numbers < probes.numbers[:, None]
        if self.choice:
            one, other = self.choice
            wanted &= (one[probes.positions] @ other[references.positions].T).toarray()
        ends = np.broadcast_arrays(references.positions, probes.positions[:, None])
        a, b = (end[wanted] for end in ends)
        distances = self._distances(wanted)[wanted]
        ones = np.broadcast_to(np.int32(1), a.shape)  # which takes no memory
        return Pairs(np.minimum(a, b), np.maximum(a, b), distances, ones)

    def _distances(self, wanted: Mask) -> Floats:
        columns = self.references.acquired
        rows = self.probes.acquired & wanted.any(axis=1)
        distances = np.full(wanted.shape, np.inf)
        if not (columns.any() and rows.any()):
            return distances
        enrolled = self.references.take(columns).templates
        probed = self.probes.take(rows).templates
        # Each image is a class of its own: no label is seen, and a model of classes has images.
        places = np.flatnonzero(columns)
        numbers = places.astype(str).tolist()
        if isinstance(self.method, Distances):
            found = self.method.between(probed, enrolled, wanted[rows][:, columns])
        else:
            index = Index.enrol(self.method, enrolled, numbers)
            found = index.distances(probed)
            if index.labels.tolist() != numbers:
                found = index.by_class(found)
                places = np.asarray(index.classes, int)
        if rows.all() and np.array_equal(places, np.arange(len(columns))):
            return found
        distances[np.ix_(rows, places)] = found
        return distances


def tiles(
    method: Method,
    templates: Sequence[Template | None],
    keys: Sequence[str],
    groups: Sequence[Integers] = (),
    choice: Choice | None = None,
) -> Iterator[Tile]:
    """Tiles that hold each pair, or each of a `choice`, once. Copies make no pair.

    Given `groups` of positions, a pair that spans two is scored by a model of the earlier alone.
    """
    copies = pd.factorize(np.array([key or f"#{at}" for at, key in enumerate(keys)]))[0]
    blocks = []
    for group in groups or [np.arange(len(keys))]:
        order = np.random.default_rng(0).permutation(group).astype(np.int32)
        bits = max(len(group) - 1, 0).bit_length()
        numbers = (np.arange(len(group)) << bits) // max(len(group), 1)  # every bit halves them
        images = Images(order, numbers, copies[order], [templates[at] for at in order])
        block_of = numbers >> _BLOCK_BITS
        blocks += [images.take(block_of == number) for number in np.unique(block_of)]
    for block in blocks:
        if not learns(method):  # then any model will do, and fewer comparisons go to waste
            for half in (0, 1):
                halved = block.take(block.numbers & 1 == half)
                yield Tile(method, halved, block, range(_BLOCK_BITS), choice)
            continue
        for bit in range(_BLOCK_BITS):
            if (probed := block.numbers >> bit & 1 == 1).any():
                only = range(bit, bit + 1)
                yield Tile(method, block.take(~probed), block.take(probed), only, choice)
    for block, later in combinations(blocks, 2):
        for half in (0, 1):
            yield Tile(method, block.take(block.numbers & 1 == half), later, None, choice)


def listed(pairs: Integers, count: int) -> Choice:
    """These (pairs, 2) positions, in either order."""
    partners = csr_array((np.ones(len(pairs), bool), pairs.T), (count, count))
    return partners + partners.T, eye_array(count, dtype=bool, format="csr")


def across(folds: Sequence[Fold], count: int) -> Choice:
    """Each fold's gallery against its probes and strangers."""
    enrolled, searched = np.zeros((2, len(folds), count), np.bool_)
    for number, fold in enumerate(folds):
        enrolled[number, fold.gallery] = searched[number, np.r_[fold.probes, fold.strangers]] = True
    return csr_array(np.r_[enrolled, searched].T), csr_array(np.r_[searched, enrolled].T)
