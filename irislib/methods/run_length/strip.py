"""The run-length paper's strip: its enhancement, its grey levels, its blocks and their weights."""

import numpy as np
from scipy.interpolate import CubicSpline

from irislib._support.arrays import Floats, Integers, Mask

HEIGHT, WIDTH = 56, 362
BLOCK, STRIDE = 20, 18  # an overlap of 0.1, which tiles the strip exactly
GRID = ((HEIGHT - BLOCK) // STRIDE + 1, (WIDTH - BLOCK) // STRIDE + 1)
CORNERS = STRIDE * np.argwhere(np.ones(GRID))
"""The (top, left) of every block, row by row from the pupil outwards."""

NOISY_BLOCK = 0.95
"""A block with this share of noisy pixels, or more, is neglected."""

_CELLS = (4, 20)  # the coarse grid of the local stretch
# Standard deviations from mid-grey to black or white. With 1, the paper's four levels each take a
# quarter of normally distributed pixels.
_STRETCH = 1.0
_LEAST_CONTRAST = 0.5  # grey levels; a flat patch stays flat


def _cells_and_spline(pixels: int, cells: int, periodic: bool) -> tuple[Floats, Floats]:
    """Matrices that sum one axis into cells, and that interpolate from the cells back to pixels."""
    position = (np.arange(pixels) + 0.5) * cells / pixels
    summing = position.astype(int) == np.arange(cells)[:, None]
    knots = np.arange(cells + periodic)
    ends = "periodic" if periodic else "natural"
    spline = CubicSpline(knots + 0.5, np.eye(cells)[knots % cells], bc_type=ends)
    return summing.astype(np.float64), spline(position)


_SUM_ROWS, _SPLINE_ROWS = _cells_and_spline(HEIGHT, _CELLS[0], periodic=False)
_SUM_COLUMNS, _SPLINE_COLUMNS = _cells_and_spline(WIDTH, _CELLS[1], periodic=True)


def enhance(strip: Floats, usable: Mask, *, local: bool = True) -> Floats:
    """Stretch a (HEIGHT, WIDTH) strip over 0 to 255, so that the lighting no longer shows.

    The mean and contrast of the usable pixels are measured in each cell of a coarse grid, and
    cubic splines carry them to every pixel. With ``local=False`` the whole strip is one cell.
    """
    values = strip[usable] if usable.any() else strip
    detail = strip - values.mean(dtype=np.float64)
    contrast: Floats = np.asarray(values.std(dtype=np.float64))
    if local:
        detail = detail - _smooth(_cell_means(detail, usable, 0))
        cells = np.sqrt(_cell_means(detail**2, usable, float(contrast) ** 2))
        # A spline can undershoot to zero; the spline of a logarithm cannot.
        contrast = np.exp(_smooth(np.log(np.maximum(cells, _LEAST_CONTRAST))))
    stretched = detail / (_STRETCH * np.maximum(contrast, _LEAST_CONTRAST))
    return np.asarray(127.5 + 127.5 * np.clip(stretched, -1, 1))


def _cell_means(values: Floats, usable: Mask, otherwise: float) -> Floats:
    """One imaginary pixel of the value ``otherwise`` joins each cell, so none is empty."""
    totals = _SUM_ROWS @ (values * usable) @ _SUM_COLUMNS.T
    return (totals + otherwise) / (_SUM_ROWS @ usable @ _SUM_COLUMNS.T + 1)


def _smooth(cells: Floats) -> Floats:
    return _SPLINE_ROWS @ (cells @ _SPLINE_COLUMNS.T)


def quantise(strip: Floats, qstep: int) -> Integers:
    """Round values from 0 to 255 to the levels 1 to ``qstep`` (the paper's Algorithm 1)."""
    return (strip * ((qstep - 1) / 255) + 1.5).astype(np.int32)


def noise_shares(usable: Mask) -> Floats:
    """The paper's α (eq. 2): the share of noisy pixels in each block, in the order of `CORNERS`."""
    blocks = np.lib.stride_tricks.sliding_window_view(~usable, (BLOCK, BLOCK))[::STRIDE, ::STRIDE]
    return np.asarray(blocks.sum(axis=(2, 3)).ravel() / BLOCK**2)


def block_weights(alpha: Floats, mu: float) -> Floats:
    """Eq. 1, which is 1 − tanh(μα / 2), and 0 for a block that is at least 95% noise."""
    decay = np.exp(-mu * alpha)
    return np.where(alpha < NOISY_BLOCK, 2 * decay / (1 + decay), 0)
