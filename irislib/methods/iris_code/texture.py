"""From an eye to the strip of texture that the filters read, and the filters themselves.

Single-precision logarithms and matrix products differ between processors, and would flip bits.
So the first come from a table, and the second are done in double precision.
"""

from functools import cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import fft, ndimage

from irislib._support.arrays import Floats, Image, Mask
from irislib.methods.iris_code.hamming import COLUMNS
from irislib.methods.iris_code.waves import strongest_wave
from irislib.segmentation import Eye
from irislib.segmentation.strips import rubber_sheet

_HEIGHT = 48
_WIDTH = 2 * COLUMNS
_CYCLES = np.arange(_WIDTH // 2 + 1)
_MOST_WAVES = 12  # enough for a grid and its overtones
_STRAY = 4.5  # times the median detail. This and the next two were tuned on the five real sets.
_SHADING = 3.5  # cycles around the iris, below which a change of level is lighting
_BOLDEST = 1.5  # standard deviations at which the relief is cut off
_FINENESS = 32  # entries of the table for each grey level
_LOGARITHMS = np.log(10 + (np.arange(256 * _FINENESS) + 0.5) / _FINENESS).astype(np.float32)


class Texture(NamedTuple):
    """A strip without its shading, and 1 where it counts. Both are 0 where it does not.

    Filling noise with 0, the local mean, keeps its outline from ringing through the filters.
    `waves` counts the kinds of stripes that were taken out.
    """

    relief: Floats
    weights: Floats
    waves: int

    def mirrored(self) -> "Texture":
        """That of the picture with left and right swapped."""
        columns = _WIDTH // 2 - np.arange(_WIDTH)
        return self._replace(relief=self.relief[:, columns], weights=self.weights[:, columns])


def texture(grey: Image, eye: Eye) -> Texture:
    """Unroll an iris, and take away the shading, and any stripes that plainly lie over it."""
    strip, usable = rubber_sheet(grey, eye, _HEIGHT, _WIDTH, int(eye.limbus.radius / 128) + 1)
    relief, weights, size = _relief(strip, usable)
    waves = 0
    while waves < _MOST_WAVES:
        # Stripes lie everywhere. A lash or a shadow, however strong, must not pass for them.
        parts = strongest_wave(relief.clip(-size, size), weights, eye, striped=waves > 0)
        if parts is None:
            break
        strip = _without(parts, strip, weights)
        relief, weights, size = _relief(strip, usable)
        waves += 1
    return Texture(relief.clip(-_BOLDEST * size, _BOLDEST * size), weights, waves)


def _without(parts: Floats, strip: Floats, weights: Floats) -> Floats:
    """The strip less the sum of the parts that fits it best."""
    # Every other ring is plenty for a fit. Unlike `@`, einsum leaves no BLAS thread spinning.
    fitted = _unshaded(np.array([strip, *parts], np.float32)[:, ::2], weights[::2])
    products = np.einsum("aij,bij->ab", fitted[1:], fitted, dtype=np.float64)
    amounts = np.linalg.lstsq(products[:, 1:], products[:, 0])[0]
    wave = np.einsum("a,aij->ij", amounts, parts)
    return np.asarray((strip - wave).clip(0, 255), np.float32)


def _relief(strip: Floats, usable: Mask) -> tuple[Floats, Floats, float]:
    """`Texture`'s two arrays, and the relief's standard deviation."""
    levels = _LOGARITHMS.take((strip * _FINENESS).astype(np.intp))
    # Stray lashes and glints that the mask missed stand far out from their neighbours.
    detail = np.abs(levels - ndimage.uniform_filter1d(levels, 15, mode="wrap"))
    seen = detail[:, ::5][usable[:, ::5]]
    middle = len(seen) // 2
    usual = float(np.partition(seen, middle)[middle]) if len(seen) else 0.0
    weights = (usable & (detail < _STRAY * usual + 0.003)).astype(np.float32)
    (relief,) = _unshaded(levels[None], weights)
    return relief, weights, np.sqrt(np.square(relief).sum() / max(weights.sum(), 1))


def _unshaded(strips: Floats, weights: Floats) -> Floats:
    """Each strip less its local mean along the rings."""
    spectra = fft.rfft(np.concatenate([strips * weights, [weights]]))
    sums = fft.irfft(spectra * low_pass(_SHADING))
    return np.asarray((strips - sums[:-1] / np.maximum(sums[-1], 1e-3)) * weights)


def ring_spectra(strip: Floats, rings: int) -> NDArray[np.complex64]:
    """The spectrum along each of `rings` overlapping Gaussian averages across the iris."""
    return np.asarray(fft.rfft((_ring_weights(rings) @ strip).astype(np.float32)))


@cache
def low_pass(cycles: float) -> Floats:
    return _gains(_CYCLES / cycles)


@cache
def log_gabor(cycles: float) -> Floats:
    return _gains(np.log(np.maximum(_CYCLES, 1e-3) / cycles) / 0.55)


def _gains(deviations: Floats) -> Floats:
    """A bell curve. Rounding also cuts off its tail, where subnormal floats would be slow."""
    return np.asarray(np.round(np.exp(-0.5 * deviations**2), 6), np.float32)


@cache
def _ring_weights(rings: int) -> Floats:
    centres = (np.arange(rings)[:, None] + 0.5) / rings * _HEIGHT - 0.5
    weights = _gains((np.arange(_HEIGHT) - centres) / (8.4 / np.sqrt(rings))).astype(np.float64)
    return np.asarray(weights / weights.sum(axis=1, keepdims=True))
