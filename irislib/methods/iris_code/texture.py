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

_HEIGHT, _WIDTH = 48, 2 * COLUMNS
_CYCLES = np.arange(_WIDTH // 2 + 1)
_MOST_WAVES = 12
_STEEPEST = 5
_STEPS_TO_A_RING = np.linspace(1.6, 0.8, _HEIGHT, dtype=np.float32)[:, None]
_FINENESS = 32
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
    """Unroll an iris, and take away the shading, the stripes and the edges that lie over it."""
    strip, usable = rubber_sheet(grey, eye, _HEIGHT, _WIDTH, int(eye.limbus.radius / 128) + 1)
    relief, weights = _relief(strip, usable)
    waves = 0
    while waves < _MOST_WAVES and (parts := strongest_wave(relief, weights, eye)) is not None:
        # Every other ring is plenty for a fit.
        fitted = _unshaded(np.array([strip[::2], *parts[:, ::2]], np.float32), weights[::2])
        fitted = fitted.reshape(len(fitted), -1).astype(np.float64)
        products = fitted[1:] @ fitted.T
        amounts = np.linalg.lstsq(products[:, 1:], products[:, 0])[0]
        strip = (strip - np.tensordot(amounts, parts, 1)).clip(0, 255).astype(np.float32)
        relief, weights = _relief(strip, usable)
        waves += 1
    limit = 1.5 * np.sqrt(np.square(relief).sum() / max(weights.sum(), 1))
    return Texture(np.clip(relief, -limit, limit), weights, waves)


def _relief(strip: Floats, usable: Mask) -> tuple[Floats, Floats]:
    levels = _LOGARITHMS.take((strip * _FINENESS).astype(np.intp))
    # Stray lashes and glints that the mask missed stand far out from their neighbours.
    detail = np.abs(levels - ndimage.uniform_filter1d(levels, 15, mode="wrap"))
    weights = (usable & (detail < 4.5 * _quantile(detail, usable, 1 / 2) + 0.003)).astype("f")
    # Reflections and lettering have sharper edges than an iris. Summing up each ring again
    # without its steepest steps levels them out.
    steps = levels - np.roll(levels, 1, axis=1)
    slopes = np.square(steps * _STEPS_TO_A_RING) + np.square(np.gradient(levels, axis=0))
    nearby = np.maximum(slopes, np.maximum(np.roll(slopes, 1, axis=1), np.roll(slopes, -1, axis=1)))
    kept = 1 / (1 + np.square(nearby / (_STEEPEST**2 * _quantile(slopes, usable, 1 / 3) + 1e-5)))
    steps *= kept
    levelled = np.cumsum(steps - steps.mean(axis=1, keepdims=True), axis=1)
    return _unshaded(levelled[None], weights)[0], weights


def _quantile(values: Floats, usable: Mask, share: float) -> float:
    seen = values[:, ::5][usable[:, ::5]]
    rank = int(share * len(seen))
    return float(np.partition(seen, rank)[rank]) if len(seen) else 0.0


def _unshaded(strips: Floats, weights: Floats) -> Floats:
    """Each strip less its local mean along the rings."""
    sums = fft.irfft(fft.rfft(np.concatenate([strips * weights, [weights]])) * low_pass(3.5))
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
