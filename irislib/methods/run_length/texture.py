"""Grey-level run lengths: the matrix, and the features of Ali and George's eqs. 3–10."""

import numpy as np
from numpy.typing import ArrayLike

from irislib._support.arrays import Floats, Integers
from irislib._support.jit import compiled
from irislib.errors import ParameterError

EMPHASES = ("SRE", "LRE", "LRLGE", "SRHGE", "SRLGE", "LRHGE", "HGRE", "LGRE")
FEATURE_NAMES = tuple(f"{name} {angle}°" for angle in (0, 90) for name in EMPHASES)
"""Feature k is ``FEATURE_NAMES[k - 1]``: the paper's equations in order at 0°, then at 90°."""

_HIGHEST_LEVEL = 65536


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
    lines = _as_levels(levels) if angle == 0 else _as_levels(levels).T
    pixels = np.pad(lines, ((0, 0), (0, 1))).ravel()  # a masked pixel ends each line
    starts = np.flatnonzero(np.diff(pixels, prepend=-1))
    lengths = np.diff(starts, append=pixels.size)
    unmasked = pixels[starts] > 0
    matrix = np.zeros((lines.max(), lines.shape[1]), np.int64)
    np.add.at(matrix, (pixels[starts][unmasked] - 1, lengths[unmasked] - 1), 1)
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
    return np.asarray(block_features(block, np.zeros((1, 2), np.int64), *block.shape)[0])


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
def block_features(levels: Integers, corners: Integers, height: int, width: int) -> Floats:
    """The (blocks, 16) features of blocks with these (top, left) corners, which must fit."""
    features = np.zeros((len(corners), 16))
    run_levels = np.empty(height * width + 1, np.int32)
    run_lengths = np.empty(height * width + 1, np.int32)
    for index in range(len(corners)):
        top, left = corners[index]
        block = levels[top : top + height, left : left + width]
        runs = _list_runs(block, run_levels, run_lengths)
        _emphases(run_levels[:runs], run_lengths[:runs], features[index, :8])
        runs = _list_runs(block.T, run_levels, run_lengths)
        _emphases(run_levels[:runs], run_lengths[:runs], features[index, 8:])
    return features


@compiled
def _list_runs(lines: Integers, run_levels: Integers, run_lengths: Integers) -> int:
    # Where a run ends is unpredictable, so write at every pixel and advance without a branch.
    runs = 0
    for line in range(lines.shape[0]):
        level, length = lines[line, 0], 0
        for position in range(lines.shape[1]):
            run_levels[runs], run_lengths[runs] = level, length
            ended = lines[line, position] != level
            runs += ended & (level > 0)
            level, length = lines[line, position], length * (not ended) + 1
        run_levels[runs], run_lengths[runs] = level, length
        runs += level > 0
    return runs


@compiled
def _emphases(run_levels: Integers, run_lengths: Integers, out: Floats) -> None:
    # A sum over the matrix, weighted by its counts, is a plain sum over the runs.
    sre = lre = lrlge = srhge = srlge = lrhge = hgre = lgre = 0.0
    for run in range(len(run_levels)):
        high, long = float(run_levels[run]) ** 2, float(run_lengths[run]) ** 2
        low, short = 1 / high, 1 / long
        sre += short
        lre += long
        lrlge += long * low
        srhge += short * high
        srlge += short * low
        lrhge += long * high
        hgre += high
        lgre += low
    for index, total in enumerate((sre, lre, lrlge, srhge, srlge, lrhge, hgre, lgre)):
        out[index] = total / max(len(run_levels), 1)
