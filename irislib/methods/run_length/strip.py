"""The run-length paper's strip: its enhancement, its grey levels, its blocks and their weights."""

from functools import cache
from typing import Literal

import numpy as np
import scipy

from irislib._support.arrays import Floats, Integers, Mask

Rounding = Literal["nearest", "down"]

BLOCK, STRIDE = 20, 18  # an overlap of 0.1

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
    knots = np.arange(cells + periodic)
    ends = "periodic" if periodic else "natural"
    spline = scipy.interpolate.CubicSpline(knots + 0.5, np.eye(cells)[knots % cells], bc_type=ends)
    return summing.astype(np.float64), spline(position)


def enhance(strip: Floats, usable: Mask, *, local: bool = True) -> Floats:
    """Stretch a strip over 0 to 255, so that the lighting no longer shows.

    The mean and contrast of the usable pixels are measured in each cell of a coarse grid, and
    cubic splines carry them to every pixel. With ``local=False`` the whole strip is one cell.
    """
    values = strip[usable] if usable.any() else strip
    detail = strip - values.mean(dtype=np.float64)
    contrast: Floats = np.asarray(values.std(dtype=np.float64))
    if local:
        sum_rows, spline_rows = _cells_and_spline(strip.shape[0], _CELLS[0], periodic=False)
        sum_columns, spline_columns = _cells_and_spline(strip.shape[1], _CELLS[1], periodic=True)
        counts = sum_rows @ usable @ sum_columns.T

        def cell_means(values: Floats, otherwise: float) -> Floats:
            # One imaginary pixel of the value `otherwise` joins each cell, so none is empty.
            return (sum_rows @ (values * usable) @ sum_columns.T + otherwise) / (counts + 1)

        detail = detail - spline_rows @ (cell_means(detail, 0) @ spline_columns.T)
        cells = np.sqrt(cell_means(detail**2, float(contrast) ** 2))
        # A spline can undershoot to zero; the spline of a logarithm cannot.
        logs = np.log(np.maximum(cells, _LEAST_CONTRAST))
        contrast = np.exp(spline_rows @ (logs @ spline_columns.T))
    stretched = detail / (_STRETCH * np.maximum(contrast, _LEAST_CONTRAST))
    return np.asarray(127.5 + 127.5 * np.clip(stretched, -1, 1))


def quantise(strip: Floats, qstep: int, rounding: Rounding = "down") -> Integers:
    """Reduce values from 0 to 255 to the levels 1 to ``qstep`` (the paper's Algorithm 1)."""
    if rounding == "down":
        return (strip / 255 * (qstep - 1)).astype(np.int32) + 1
    return (strip * ((qstep - 1) / 255) + 1.5).astype(np.int32)


def noise_shares(usable: Mask) -> Floats:
    """The paper's α (eq. 2): the share of noisy pixels in each block, in the order of `corners`."""
    blocks = np.lib.stride_tricks.sliding_window_view(~usable, (BLOCK, BLOCK))[::STRIDE, ::STRIDE]
    return np.asarray(blocks.sum(axis=(2, 3)).ravel() / BLOCK**2)


def block_weights(alpha: Floats, mu: float) -> Floats:
    """Eq. 1, which is 1 − tanh(μα / 2), and 0 for a block that is at least 95% noise."""
    decay = np.exp(-mu * alpha)
    return np.where(alpha < NOISY_BLOCK, 2 * decay / (1 + decay), 0)
