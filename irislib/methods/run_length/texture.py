"""Grey-level run lengths: the matrix, and the features of Ali and George's eqs. 3–10."""

from collections.abc import Callable, Mapping, Sequence
from itertools import product

import numpy as np
from numpy.typing import ArrayLike

from irislib._support.arrays import Floats, Integers
from irislib._support.jit import compiled
from irislib.errors import ParameterError
from irislib.methods import steps
from irislib.methods.run_length.strip import BLOCK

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


def feature_order(statistics: int) -> list[tuple[int, int]]:
    """Each feature's statistic and direction, in the order in which the features are numbered.

    The paper's eight come at 0° and then at 90°. Any further statistic takes the next two numbers,
    so that to add one renumbers none of the others.
    """
    papers = range(min(statistics, len(EMPHASES)))
    further = range(len(EMPHASES), statistics)
    order = [(statistic, direction) for direction in (0, 1) for statistic in papers]
    return [*order, *product(further, (0, 1))]


def feature_names(statistics: Sequence[str]) -> tuple[str, ...]:
    """The features that these statistics give, such as "SRE 90°"."""
    order = feature_order(len(statistics))
    return tuple(f"{statistics[which]} {ANGLES[direction]}°" for which, direction in order)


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
    if angle not in (0, 90):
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
        emphases.append(_emphases(counts[None], present)[0])
    return np.concatenate(emphases)


def block_features(
    levels: Integers, corners: Integers, qstep: int, statistics: OwnStatistics | None = None
) -> Floats:
    """The (features, blocks) of a strip's levels, for blocks with these (top, left) corners."""
    tables = []
    for lines, starts in ((levels, corners), (levels.T, corners[:, ::-1])):
        matrices = _block_matrices(lines, starts, qstep, BLOCK, BLOCK)
        if statistics is None:
            tables.append(_emphases(matrices, np.arange(1, qstep + 1)))
        else:
            tables.append(steps.statistics(statistics, matrices))
    order = feature_order(tables[0].shape[1])
    return np.array([tables[direction][:, which] for which, direction in order])


def _count_runs(lines: Integers) -> tuple[Integers, Floats]:
    """The levels that occur, and the row of the matrix for each. So high levels cost nothing."""
    present, ranks = np.unique(lines, return_inverse=True)
    whole = np.zeros((1, 2), np.int64)
    (counts,) = _block_matrices(ranks.reshape(lines.shape) + 1, whole, len(present), *lines.shape)
    unmasked = present > 0
    return present[unmasked], counts[unmasked]


def _emphases(matrices: Floats, levels: Integers) -> Floats:
    """Eqs. 3–10 as (blocks, 8), for matrices whose rows count the runs of these levels."""
    a, b = np.array([*POWERS.values()], np.float64).T
    lengths = np.arange(1, matrices.shape[2] + 1)
    rewards = levels[:, None, None] ** a * lengths[:, None] ** b
    runs = matrices.sum(axis=(1, 2)).clip(1)
    return np.asarray(np.tensordot(matrices, rewards) / runs[:, None])


def _as_levels(levels: ArrayLike) -> Integers:
    block = np.asarray(levels)
    if block.ndim != 2 or block.size == 0 or block.dtype.kind not in "iu":
        raise ParameterError(
            f"levels has shape {block.shape} and type {block.dtype}; give a 2-D array of integers "
            "with at least one pixel, as `quantise` makes."
        )
    if block.min() < 0 or block.max() > _HIGHEST_LEVEL:
        raise ParameterError(
            f"levels runs from {block.min()} to {block.max()}; "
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
                ended = line[position] != level
                matrix[np.uint32((level - 1) * width + further)] += ended
                level = line[position]
                further = (further + 1) * (not ended)
            matrix[(level - 1) * width + further] += 1
    return counts.reshape(len(corners), levels, width)
