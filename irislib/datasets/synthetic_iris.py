"""The texture of a synthetic iris, painted on a strip from the pupil (first row) to the limbus."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import fft

from irislib._support.arrays import Floats

ROWS, COLUMNS = 64, 512

# RGB inside and outside the collarette: dark brown, brown, hazel, green and blue-grey eyes.
_PIGMENTS = np.array(
    [
        [(104, 58, 32), (112, 70, 44)],
        [(128, 72, 34), (138, 94, 52)],
        [(138, 88, 42), (128, 116, 76)],
        [(134, 110, 62), (110, 122, 98)],
        [(128, 126, 116), (108, 126, 142)],
    ],
    np.float32,
)
_DEPTH = np.linspace(0, 1, ROWS, dtype=np.float32)[:, None]


def portably(function: Callable[[Any], Any], values: NDArray[Any]) -> Floats:
    """Apply a function in double precision, and round to single.

    NumPy's single-precision functions differ in their last bit between processors, which now and
    then changes a pixel.
    """
    return np.asarray(function(values.astype(np.result_type(values, np.float64))), np.float32)


def paint_iris(rng: np.random.Generator) -> Floats:
    """One person's iris as RGB of shape (3, ROWS, COLUMNS), on a scale of 0 to 255."""
    collarette = rng.uniform(0.28, 0.42) + 0.045 * _noise(rng, 200, 5)[0]
    outside = 0.5 + 0.5 * portably(np.tanh, (_DEPTH - collarette) / 0.09 + 0.5 * _noise(rng, 6, 6))
    inner, outer = _PIGMENTS[rng.integers(len(_PIGMENTS))] * rng.uniform(0.96, 1.04, 3)
    colour = inner[:, None, None] + (outer - inner)[:, None, None] * outside

    fibres = 0.085 * _noise(rng, 9, 1.0) + 0.075 * _noise(rng, 7, 2.6)
    patches = 0.06 * _noise(rng, 2.5, 3.5) + 0.03 * _noise(rng, 6, 12)
    ridge = 0.16 * portably(np.exp, -(((_DEPTH - collarette) / 0.05) ** 2))
    furrows = -0.07 * np.maximum(_noise(rng, 0.9, 26) - 0.8, 0) * (_DEPTH > 0.6)
    relief = rng.uniform(0.8, 1.2) * (fibres + patches + ridge + furrows + _crypts(rng))
    ruff = 1 - 0.5 * portably(np.exp, -_DEPTH / 0.035)
    limbal_ring = 1 - rng.uniform(0.2, 0.4) * portably(np.exp, -(((1 - _DEPTH) / 0.15) ** 2))
    return np.asarray(colour * portably(np.exp, relief) * ruff * limbal_ring, np.float32)


def _noise(rng: np.random.Generator, radial: float, angular: float) -> Floats:
    """Noise of unit variance, smoothed over this many rows and columns, with no seam."""
    white = rng.standard_normal((ROWS, COLUMNS), np.float32)
    frequency = (radial * fft.fftfreq(ROWS)[:, None]) ** 2 + (angular * fft.rfftfreq(COLUMNS)) ** 2
    smooth = fft.irfft2(fft.rfft2(white) * portably(np.exp, -2 * np.pi**2 * frequency))
    return np.asarray((smooth - smooth.mean()) / smooth.std())


def _crypts(rng: np.random.Generator) -> Floats:
    """Dark pits, stretched along the fibres, each with a pale rim."""
    relief = np.zeros((ROWS, COLUMNS), np.float32)
    across = np.arange(-16, 17)
    for _ in range(rng.integers(14, 34)):
        depth, length, width, darkness = rng.uniform((0.25, 0.04, 2, 0.25), (0.8, 0.13, 6, 0.6))
        spread = ((_DEPTH - depth) / length) ** 2 + (across / width) ** 2
        columns = (rng.integers(COLUMNS) + across) % COLUMNS
        relief[:, columns] += darkness * (
            0.3 * portably(np.exp, -spread / 3) - 1.3 * portably(np.exp, -(spread**2))
        )
    return relief
