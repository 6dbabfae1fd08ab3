"""The run-length paper's strip: its enhancement, its grey levels, its blocks and their weights."""

from functools import cache
from typing import Literal

import numpy as np
import scipy
from numpy.lib.stride_tricks import sliding_window_view

from irislib._support.arrays import Floats, Integers, Mask

Rounding = Literal["nearest", "down"]

BLOCK = 20
STRIDE = 18  # an overlap of 0.1
MID_GREY = 127.5

NOISY_BLOCK = 0.95
"""A block with this share of noisy pixels, or more, is neglected."""

_CELLS = (4, 20)  # the coarse grid of the local stretch
# Standard deviations from mid-grey to black or white. With 1, four levels that are rounded to the
# nearest each take a quarter of normally distributed pixels.
_STRETCH = 1.0
_LEAST_CONTRAST = 0.5  # grey levels; a flat patch stays flat


def strip_shape(blocks: tuple[int, int]) -> tuple[int, int]:
    """The height and width that so many rows and columns of blocks tile exactly."""
    return BLOCK + STRIDE * (blocks[0] - 1), BLOCK + STRIDE * (blocks[1] - 1)


def corners(blocks: tuple[int, int]) -> Integers:
    """The (top, left) of every block, row by row from the pupil outwards."""
    return STRIDE * np.argwhere(np.ones(blocks))


@cache
def _cells_and_spline(pixels: int, cells: int, periodic: bool) -> tuple[Floats, Floats]:
    """Matrices that sum one axis into cells, and that interpolate from the cells back to pixels."""
    position = (np.arange(pixels) + 0.5) * cells / pixels
    summing = position.astype(int) == np.arange(cells)[:, None]
    if cells == 1:
        return np.ones((1, pixels)), np.ones((pixels, 1))
    knots = np.arange(cells + periodic)
    ends = "periodic" if periodic else "natural"
    spline = scipy.interpolate.CubicSpline(knots + 0.5, np.eye(cells)[knots % cells], bc_type=ends)
    return summing.astype(np.float64), spline(position)


def enhance(strip: Floats, usable: Mask, *, local: bool = True) -> Floats:
    """Stretch a strip over 0 to 255, so that the lighting no longer shows.

    The mean and contrast of the usable pixels are measured in each cell of a coarse grid, and
    cubic splines carry them to every pixel. With ``local=False`` the whole strip is one cell.
    """
    cells = _CELLS if local else (1, 1)
    sum_rows, spline_rows = _cells_and_spline(strip.shape[0], cells[0], periodic=False)
    sum_columns, spline_columns = _cells_and_spline(strip.shape[1], cells[1], periodic=True)
    counted = (usable | ~usable.any()).astype(np.float64)  # if no pixel is usable, all count

    def cell_sums(values: Floats) -> Floats:
        return sum_rows @ values @ sum_columns.T

    def surface(heights: Floats) -> Floats:
        return spline_rows @ (heights @ spline_columns.T)

    detail = strip.astype(np.float64)
    seen = detail * counted
    counts = cell_sums(counted)
    sums = cell_sums(seen)
    mean = sums.sum() / counts.sum()
    variance = max(np.vdot(seen, seen) / counts.sum() - mean**2, 0)

    # One imaginary pixel like the whole strip's joins each cell, so that none is empty.
    detail -= surface((sums + mean) / (counts + 1))
    squares = np.square(detail, out=seen)  # in place: new arrays of this size cost more than sums
    squares *= counted
    spreads = np.sqrt((cell_sums(squares) + variance) / (counts + 1))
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
    return (strip * ((qstep - 1) / 255) + 1.5).astype(np.int32)


def noise_shares(usable: Mask) -> Floats:
    """The paper's α (eq. 2): the share of noisy pixels in each block, in the order of `corners`."""
    bands = sliding_window_view(~usable, BLOCK, axis=0)[::STRIDE].sum(axis=2, dtype=np.uint8)
    blocks = sliding_window_view(bands, BLOCK, axis=1)[:, ::STRIDE].sum(axis=2)
    return np.asarray(blocks.ravel() / BLOCK**2)


def block_weights(alpha: Floats, mu: float) -> Floats:
    """Eq. 1, which is 1 − tanh(μα / 2), and 0 for a block that is at least 95% noise."""
    decay = np.exp(-mu * alpha)
    return np.asarray(2 * decay / (1 + decay) * (alpha < NOISY_BLOCK))
