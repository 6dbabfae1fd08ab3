"""Grey-level run lengths: the matrix (GLRLM), and the features of Ali and George's eqs. 3–10."""

from collections.abc import Callable, Mapping, Sequence
from typing import TypeVar

import numpy as np
from numpy.typing import ArrayLike

from irislib._support.arrays import Floats, Integers
from irislib._support.jit import compiled
from irislib.errors import ParameterError
from irislib.methods import steps
from irislib.methods.run_length.strip import BLOCK

Item = TypeVar("Item")
OwnStatistics = Callable[[Floats], Mapping[str, ArrayLike]]

POWERS = {
    "SRE": (0, -2),
    "LRE": (0, 2),
    "LRLGE": (-2, 2),
    "SRHGE": (2, -2),
    "SRLGE": (-2, -2),
    "LRHGE": (2, 2),
    "HGRE": (2, 0),
    "LGRE": (-2, 0),
}
"""Eqs. 3–10: each emphasis is the mean, over the runs, of level ** a * length ** b."""

EMPHASES = tuple(POWERS)
ANGLES = (0, 90)

_HIGHEST_LEVEL = 65536


def in_feature_order(at_0: Sequence[Item], at_90: Sequence[Item]) -> list[Item]:
    """An item for each feature, from one for each statistic in each direction.

    The paper's eight come at 0° and then at 90°. Any further statistic takes the next two numbers,
    so that to add one renumbers none of the others.
    """
    papers = len(EMPHASES)
    features = [*at_0[:papers], *at_90[:papers]]
    for both in zip(at_0[papers:], at_90[papers:], strict=True):
        features += both
    return features


def feature_names(statistics: Sequence[str]) -> tuple[str, ...]:
    """The features that these statistics give, such as "SRE 90°"."""
    at_0, at_90 = ([f"{name} {angle}°" for name in statistics] for angle in ANGLES)
    return tuple(in_feature_order(at_0, at_90))


FEATURE_NAMES = feature_names(EMPHASES)
"""Feature k is ``FEATURE_NAMES[k - 1]``: the paper's equations in order at 0°, then at 90°."""


def run_length_matrix(levels: ArrayLike, angle: int = 0) -> Integers:
    """Count the runs along the rows (``angle=0``) or the columns (``angle=90``).

    Entry ``[i - 1, j - 1]`` is the number of runs of level i and length j. Level 0 is masked.

    Examples
    --------
    >>> run_length_matrix([[1, 1, 2], [2, 2, 2]]).tolist()
    [[0, 1, 0], [1, 0, 1]]
    """
    if angle not in ANGLES:
        raise ParameterError(f"angle is {angle!r}; give 0 or 90.")
    block = _as_levels(levels)
    present, counts = _count_runs(block if angle == 0 else block.T)
    matrix = np.zeros((block.max(), counts.shape[1]), np.int64)
    matrix[present - 1] = counts
    return matrix


def run_length_features(levels: ArrayLike) -> Floats:
    """The 16 run-length features of a block, in the order of `FEATURE_NAMES`.

    Parameters
    ----------
    levels : integers, (height, width)
        Grey levels from 1 to 65536. A 0 marks a masked pixel, which ends a run and joins none.

    Returns
    -------
    features : float64, (16,)
        Each is the mean, over all runs, of a power of the run's level times a power of its length.
        A block with no runs gives zeros.

    Examples
    --------
    One run of three and one of one have a long-run emphasis of (3² + 1²) / 2:

    >>> float(run_length_features([[1, 1, 1, 2]])[1])
    5.0
    """
    block = _as_levels(levels)
    emphases = []
    for lines in (block, block.T):
        present, counts = _count_runs(lines)
        emphases.append(_emphases(counts, present))
    return np.concatenate(emphases)


def block_features(
    levels: Integers, corners: Integers, qstep: int, statistics: OwnStatistics | None = None
) -> Floats:
    """The (features, blocks) of a strip's levels, for blocks with these (top, left) corners."""
    tables = []
    # The runs at 90° are those along the rows of the transposed strip.
    for lines, starts in ((levels, corners), (levels.T, corners[:, ::-1])):
        matrices = _block_matrices(lines, starts, qstep, BLOCK, BLOCK)
        if statistics is None:
            tables.append(_emphases(matrices, np.arange(1, qstep + 1)))
        else:
            tables.append(steps.statistics(statistics, matrices))
    at_0, at_90 = tables
    return np.array(in_feature_order([*at_0.T], [*at_90.T]))


def _count_runs(lines: Integers) -> tuple[Integers, Floats]:
    """The levels that occur, and the row of the matrix for each. So high levels cost nothing."""
    present, ranks = np.unique(lines, return_inverse=True)
    renumbered = ranks.reshape(lines.shape) + 1
    one_corner = np.zeros((1, 2), np.int64)
    (counts,) = _block_matrices(renumbered, one_corner, len(present), *lines.shape)
    unmasked = present > 0
    return present[unmasked], counts[unmasked]


def _emphases(matrices: Floats, levels: Integers) -> Floats:
    """Eqs. 3–10 as (..., 8), from matrices (..., levels, lengths) of these levels' runs."""
    a, b = np.array([*POWERS.values()], np.float64).T
    lengths = np.arange(1, matrices.shape[-1] + 1)
    rewards = levels[:, None, None] ** a * lengths[:, None] ** b  # (levels, lengths, 8)
    runs = matrices.sum(axis=(-2, -1)).clip(1)
    emphases: Floats = np.tensordot(matrices, rewards) / runs[..., None]
    return emphases


def _as_levels(levels: ArrayLike) -> Integers:
    block = np.asarray(levels)
    if block.ndim != 2 or block.size == 0 or block.dtype.kind not in "iu":
        raise ParameterError(
            f"levels has shape {block.shape} and type {block.dtype}; give a 2-D array of integers "
            "with at least one pixel, as `quantise` makes."
        )
    lowest = block.min()
    highest = block.max()
    if lowest < 0 or highest > _HIGHEST_LEVEL:
        raise ParameterError(
            f"levels runs from {lowest} to {highest}; "
            f"give levels from 1 to {_HIGHEST_LEVEL}, and 0 for a masked pixel."
        )
    return np.ascontiguousarray(block, np.int32)


@compiled
def _block_matrices(
    lines: Integers, corners: Integers, levels: int, height: int, width: int
) -> Floats:
    """Each block's matrix of the runs along its rows: (blocks, levels, width)."""
    counts = np.zeros((len(corners), levels * width))
    for index, (top, left) in enumerate(corners):
        matrix = counts[index]
        for line in lines[top : top + height, left : left + width]:
            level = line[0]
            further = 0  # the run's length, less one
            # Where a run ends is unpredictable, so add at every pixel, without a branch.
            for position in range(1, width):
                following = line[position]
                ended = following != level
                matrix[np.uint32((level - 1) * width + further)] += ended
                level = following
                further = (further + 1) * (not ended)
            matrix[(level - 1) * width + further] += 1
    return counts.reshape(len(corners), levels, width)
