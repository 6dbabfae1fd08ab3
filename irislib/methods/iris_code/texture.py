"""From an eye to the strip of texture that the filters read, and the filters themselves.

Single-precision logarithms and matrix products differ between processors, and would flip bits.
So the first come from a table, and the second are done in double precision.
"""

from dataclasses import replace
from functools import cache

import numpy as np
import PIL.Image
from numpy.typing import NDArray
from scipy import fft, ndimage

from irislib._support.arrays import Floats, Image, Mask
from irislib.methods.iris_code.hamming import COLUMNS
from irislib.segmentation import Circle, Eye, unwrap

_HEIGHT, _WIDTH = 48, 2 * COLUMNS
_CYCLES = np.arange(_WIDTH // 2 + 1)
_LARGEST_RADIUS = 100
_FINENESS = 32
_LOGARITHMS = np.log(10 + (np.arange(256 * _FINENESS) + 0.5) / _FINENESS).astype(np.float32)


def texture(grey: Image, eye: Eye) -> tuple[Floats, Floats]:
    """The strip without its shading, and 1 where it counts. Both are 0 where it does not.

    Filling noise with 0, the local mean, keeps its outline from ringing through the filters.
    """
    strip, usable = _strip(grey, eye)
    levels = _LOGARITHMS.take((strip * _FINENESS).astype(np.intp))
    # Stray lashes and glints that the mask missed stand far out from their neighbours.
    detail = np.abs(levels - ndimage.uniform_filter1d(levels, 15, mode="wrap"))
    seen = detail[usable]
    typical = np.partition(seen, len(seen) // 2)[len(seen) // 2] if len(seen) else 0
    weights = (usable & (detail < 4.5 * typical + 0.003)).astype(np.float32)
    total, count = fft.irfft(fft.rfft(np.stack([levels * weights, weights])) * low_pass(3.5))
    relief = (levels - total / np.maximum(count, 1e-3)) * weights
    limit = 1.5 * np.sqrt(np.square(relief).sum() / max(weights.sum(), 1))
    return np.clip(relief, -limit, limit), weights


def _strip(grey: Image, eye: Eye) -> tuple[Floats, Mask]:
    x, y, radius = eye.limbus
    if radius <= _LARGEST_RADIUS:
        return unwrap(grey, eye, _HEIGHT, _WIDTH)
    # The strip would skip pixels of a large iris, and alias them: average first.
    step, reach = 1.25 * radius / _LARGEST_RADIUS, radius * (1.05 + abs(eye.squeezes[1].skew))
    left, top = max(int(x - reach), 0), max(int(y - reach), 0)
    right, bottom = min(x + reach, grey.shape[1]), min(y + reach, grey.shape[0])
    size = int((right - left) / step), int((bottom - top) / step)
    if min(size) < 2:
        return unwrap(grey, eye, _HEIGHT, _WIDTH)
    box = (left, top, min(left + size[0] * step, right), min(top + size[1] * step, bottom))
    pixels = PIL.Image.fromarray(grey).resize(size, PIL.Image.Resampling.BILINEAR, box)
    mask = PIL.Image.fromarray(eye.mask.view(np.uint8))
    pupil, limbus = (
        Circle((c.x + 0.5 - left) / step - 0.5, (c.y + 0.5 - top) / step - 0.5, c.radius / step)
        for c in (eye.pupil, eye.limbus)
    )
    small = np.asarray(mask.resize(size, PIL.Image.Resampling.NEAREST, box))
    eye = replace(eye, pupil=pupil, limbus=limbus, mask=small)
    return unwrap(np.array(pixels), eye, _HEIGHT, _WIDTH)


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
