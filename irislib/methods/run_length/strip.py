"""The run-length paper's strip: its enhancement, its grey levels, its blocks and their weights."""

from functools import cache
from typing import Literal

import numpy as np
import scipy
from numpy.lib.stride_tricks import sliding_window_view

from irislib._support.arrays import Floats, Integers, Mask

Rounding = Literal["nearest", "down"]

BLOCK = 20  # the side of a block, in pixels, as in the paper
STRIDE = 18  # from one block to the next, for the paper's overlap of a tenth
MID_GREY = 127.5

NOISY_BLOCK = 0.95
"""A block with this share of noisy pixels, or more, is neglected."""

# The enhancement. The first two were chosen on MMU's odd-numbered people.
_CELLS = (4, 20)  # the rows and columns of the grid on which it measures mean and contrast
# Standard deviations from mid-grey to black or white. With 1, four levels that are rounded to the
# nearest each take a quarter of normally distributed pixels.
_STRETCH = 1.0
_LEAST_CONTRAST = 0.5  # grey levels; a flat patch stays flat


def strip_shape(blocks: tuple[int, int]) -> tuple[int, int]:
    """The height and width that so many rows and columns of blocks tile exactly."""
    height, width = (BLOCK + STRIDE * (count - 1) for count in blocks)
    return height, width


def corners(blocks: tuple[int, int]) -> Integers:
    """The (top, left) of every block, row by row from the pupil outwards."""
    return STRIDE * np.argwhere(np.ones(blocks))


@cache
def _cells_and_spline(pixels: int, cells: int, periodic: bool) -> tuple[Floats, Floats]:
    """Matrices that sum one axis into cells, and that interpolate from the cells back to pixels."""
    if cells == 1:
        return np.ones((1, pixels)), np.ones((pixels, 1))
    position = (np.arange(pixels) + 0.5) * cells / pixels  # in cells
    own_cell = np.eye(cells)
    summing = own_cell[:, position.astype(int)].copy()

    # A periodic spline has one more knot, which repeats the first.
    knots = np.arange(cells + periodic)
    ends = "periodic" if periodic else "natural"
    spline = scipy.interpolate.CubicSpline(knots + 0.5, own_cell[knots % cells], bc_type=ends)
    return summing, spline(position)


def enhance(strip: Floats, usable: Mask, *, local: bool = True) -> Floats:
    """Stretch a strip over 0 to 255, so that the lighting no longer shows.

    The mean and contrast of the usable pixels are measured in each cell of a coarse grid, and
    cubic splines carry them to every pixel. With ``local=False`` the whole strip is one cell.
    """
    height, width = strip.shape
    cells_down, cells_across = _CELLS if local else (1, 1)
    sum_rows, spline_rows = _cells_and_spline(height, cells_down, periodic=False)
    sum_columns, spline_columns = _cells_and_spline(width, cells_across, periodic=True)
    counted = (usable | ~usable.any()).astype(np.float64)  # if no pixel is usable, all count

    def cell_sums(values: Floats) -> Floats:
        return sum_rows @ values @ sum_columns.T

    def surface(heights: Floats) -> Floats:
        return spline_rows @ (heights @ spline_columns.T)

    detail = strip.astype(np.float64)
    seen = detail * counted
    counts = cell_sums(counted)
    sums = cell_sums(seen)
    pixels = counts.sum()
    mean = sums.sum() / pixels
    variance = max(np.vdot(seen, seen) / pixels - mean**2, 0)

    # One imaginary pixel like the whole strip's joins each cell, so that none is empty.
    # The strip is changed in place, since new arrays of its size cost more than the sums.
    counts += 1
    detail -= surface((sums + mean) / counts)
    squares = np.square(detail, out=seen)
    squares *= counted
    spreads = np.sqrt((cell_sums(squares) + variance) / counts)
    # A spline can undershoot to zero; the spline of a logarithm cannot.
    contrast = surface(np.log(spreads.clip(_LEAST_CONTRAST)))
    np.exp(contrast, out=contrast)
    detail /= contrast.clip(_LEAST_CONTRAST, out=contrast)
    detail *= MID_GREY / _STRETCH
    detail += MID_GREY
    return detail.clip(0, 255, out=detail)


def quantise(strip: Floats, qstep: int, rounding: Rounding = "down") -> Integers:
    """Reduce values from 0 to 255 to the levels 1 to ``qstep`` (the paper's Algorithm 1)."""
    if rounding == "down":
        return (strip / 255 * (qstep - 1)).astype(np.int32) + 1
    # A half to round by, and 1 since the levels count from there.
    return (strip * ((qstep - 1) / 255) + 1.5).astype(np.int32)


def noise_shares(usable: Mask) -> Floats:
    """The paper's α (eq. 2): the share of noisy pixels in each block, in the order of `corners`."""
    # Sum down each row of blocks first, and then along it.
    row_windows = sliding_window_view(~usable, BLOCK, axis=0)[::STRIDE]
    in_columns = row_windows.sum(axis=2, dtype=np.uint8)
    block_windows = sliding_window_view(in_columns, BLOCK, axis=1)[:, ::STRIDE]
    alpha: Floats = block_windows.sum(axis=2).ravel() / BLOCK**2
    return alpha


def block_weights(alpha: Floats, mu: float) -> Floats:
    """Eq. 1, which is 1 − tanh(μα / 2), and 0 for a block that is at least 95% noise."""
    decay = np.exp(-mu * alpha)
    return np.where(alpha < NOISY_BLOCK, 2 * decay / (1 + decay), 0)
