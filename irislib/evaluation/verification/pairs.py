"""Compare every pair of images once, tile by tile, with no probe in the model that scores it.

A method may fit something as it enrols, so a pair is scored by a model that holds one of its two
images and not the other. The images are shuffled, numbered and cut into blocks. A *tile* enrols
about half of a block, and probes it with other images:

- for pairs inside a block, the highest bit in which the two numbers differ says which half;
- for pairs across two blocks, the halves are the even and the odd numbers of the earlier one.

None of this depends on which pairs are wanted, so a pair always has the same distance.
"""

from collections.abc import Iterator, Sequence
from itertools import combinations, compress
from typing import NamedTuple

import numpy as np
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

_BLOCK_BITS = 10  # a block holds up to 1024 images, whose numbers differ only in so many low bits


class Images(NamedTuple):
    """Some images of a set. Each array has an item for each."""

    positions: Integers
    numbers: Integers
    copy_keys: Integers
    acquired: Mask
    templates: list[Template]

    def take(self, chosen: Mask) -> "Images":
        """Some of these images."""
        *arrays, templates = self
        chosen_arrays = [array[chosen] for array in arrays]
        return Images._make([*chosen_arrays, list(compress(templates, chosen))])


class Tile(NamedTuple):
    """Some references to enrol, and the probes to compare with them.

    Inside a block, two images are a pair of this tile only if the reference has the lower number,
    and their numbers differ in none but the `low_bits`. Across two blocks, that is None.
    """

    method: Method
    choice: Choice | None
    references: Images
    probes: Images
    low_bits: int | None = None

    def compare(self) -> Pairs:
        """This tile's pairs with their distances."""
        references = self.references
        probes = self.probes
        # `wanted` has a row for each probe, and a column for each reference.
        wanted = np.not_equal.outer(probes.copy_keys, references.copy_keys)
        if self.low_bits:
            differing_bits = np.bitwise_xor.outer(probes.numbers, references.numbers)
            wanted &= differing_bits < 2**self.low_bits
            wanted &= np.greater.outer(probes.numbers, references.numbers)
        if self.choice:
            one, other = self.choice
            wanted &= (one[probes.positions] @ other[references.positions].T).toarray()
        reference, probe = np.meshgrid(references.positions, probes.positions, copy=False)
        a, b = reference[wanted], probe[wanted]
        distances = self._distances(wanted)[wanted]
        weights = np.broadcast_to(np.int32(1), a.shape)  # which takes no memory
        return Pairs(np.minimum(a, b), np.maximum(a, b), distances, weights)

    def _distances(self, wanted: Mask) -> Floats:
        """Each probe's distance to each reference, which stays inf if either image failed."""
        distances = np.full(wanted.shape, np.inf)
        rows = np.flatnonzero(self.probes.acquired & wanted.any(axis=1))
        columns = np.flatnonzero(self.references.acquired)
        if not (rows.size and columns.size):
            return distances
        enrolled = [self.references.templates[at] for at in columns]
        probed = [self.probes.templates[at] for at in rows]
        if isinstance(self.method, Distances):  # its table need hold only the wanted pairs
            found = self.method.between(probed, enrolled, wanted[np.ix_(rows, columns)])
        else:
            # Each image is a class of its own, named by its column. So the method sees no label,
            # and even a model of classes compares images.
            names = columns.astype(str).tolist()
            index = Index.enrol(self.method, enrolled, names)
            found = index.distances(probed)
            if index.labels.tolist() != names:  # the model has entries of its own making
                found = index.by_class(found)
                columns = index.classes.to_numpy(int)
            elif found.shape == wanted.shape:  # as it usually is, which saves a copy
                return found
        distances[np.ix_(rows, columns)] = found
        return distances


def tiles(
    method: Method,
    templates: Sequence[Template | None],
    copy_keys: Integers,
    groups: Sequence[Integers],
    choice: Choice | None,
) -> Iterator[Tile]:
    """Tiles that hold each pair, or each of a `choice`, once. Copies make no pair.

    A pair that spans two `groups` of positions is scored by a model of the earlier alone.
    """
    blocks = [block for group in groups for block in _blocks(group, templates, copy_keys)]
    for block in blocks:
        if learns(method):
            for bit in range(_BLOCK_BITS):
                has_bit = (block.numbers >> bit) % 2 == 1
                if has_bit.any():
                    yield Tile(method, choice, block.take(~has_bit), block.take(has_bit), bit + 1)
        else:
            # Any model will do, and two tiles waste fewer comparisons than ten.
            for half in _halves(block):
                yield Tile(method, choice, half, block, _BLOCK_BITS)
    for block, later in combinations(blocks, 2):
        for half in _halves(block):
            yield Tile(method, choice, half, later)


def _blocks(
    group: Integers, templates: Sequence[Template | None], copy_keys: Integers
) -> list[Images]:
    positions = np.random.default_rng(0).permutation(group).astype(np.int32)
    # The numbers are spread evenly up to a power of two, so that every bit halves the images.
    count = len(group)
    bits = (count - 1).bit_length()
    numbers = (np.arange(count) << bits) // count
    own = [templates[at] for at in positions]
    acquired = np.array([template is not None for template in own])
    images = Images(positions, numbers, copy_keys[positions], acquired, own)
    block_of = numbers >> _BLOCK_BITS
    return [images.take(block_of == block) for block in np.unique(block_of)]


def _halves(block: Images) -> tuple[Images, Images]:
    even = block.numbers % 2 == 0
    return block.take(even), block.take(~even)


def listed(pairs: Integers, count: int) -> Choice:
    """These (pairs, 2) positions among `count` images, in either order."""
    partners = csr_array((np.ones(len(pairs), bool), pairs.T), (count, count))
    return partners + partners.T, eye_array(count, dtype=bool, format="csr")


def across(folds: Sequence[Fold], count: int) -> Choice:
    """Each fold's gallery against its probes and strangers."""
    enrolled, searched = np.zeros((2, count, len(folds)), np.bool_)
    for number, fold in enumerate(folds):
        enrolled[fold.gallery, number] = True
        searched[fold.searched, number] = True
    # Both ways round, since either image may be the tile's probe.
    return csr_array(np.c_[enrolled, searched]), csr_array(np.c_[searched, enrolled])
