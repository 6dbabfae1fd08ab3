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

Spectra = NDArray[np.complex64]
"""(..., rings, cycles): the Fourier transform along each ring."""

_HEIGHT = 48  # of the strip
_WIDTH = 2 * COLUMNS
_LARGE_IRIS = 128  # for each so many pixels of radius, the strip reads blocks one pixel wider
_CYCLES = np.arange(_WIDTH // 2 + 1)  # around the iris, for each place in a spectrum
_MOST_WAVES = 12  # enough for a grid and its overtones

# These were tuned on the real sets, which docs/segmentation.md lists.
_DARK = 10  # grey levels added before the logarithm, which would magnify the noise of a dark iris
_DETAIL_WIDTH = 15  # a pixel's detail is its distance from the mean of so many columns
_STRAY = 4.5  # times the median detail: a pixel with more is a lash or a glint
_LEAST_STRAY = 0.003  # added to that limit, for an iris that is all but flat
_SHADING = 3.5  # cycles around the iris, below which a change of level is lighting
_BOLDEST = 1.5  # standard deviations at which the relief is cut off
_BANDWIDTH = 0.55  # σ of a log-Gabor filter, in the logarithm of the frequency
_RING_BLUR = 8.4  # over the root of the number of rings, this is a ring's σ in rows of the strip

_FINENESS = 32  # entries of the table of logarithms for each grey level
_LEVELS = (np.arange(256 * _FINENESS) + 0.5) / _FINENESS
_LOGARITHMS = np.log(_DARK + _LEVELS).astype(np.float32)
_TINY = 1e-3  # stands in for 0, under a division or a logarithm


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
    block = int(eye.limbus.radius / _LARGE_IRIS) + 1
    strip, usable = rubber_sheet(grey, eye, _HEIGHT, _WIDTH, block)
    relief, weights, spread = _relief(strip, usable)
    waves = 0
    while waves < _MOST_WAVES:
        # Stripes lie everywhere. A lash or a shadow, however strong, must not pass for them.
        parts = strongest_wave(relief.clip(-spread, spread), weights, eye, striped=waves > 0)
        if parts is None:
            break
        strip = _without(parts, strip, weights)
        relief, weights, spread = _relief(strip, usable)
        waves += 1
    limit = _BOLDEST * spread
    return Texture(relief.clip(-limit, limit), weights, waves)


def _without(parts: Floats, strip: Floats, weights: Floats) -> Floats:
    """The strip less the sum of the parts that fits it best, by least squares."""
    # Every other row is plenty for a fit. Unlike `@`, einsum leaves no BLAS thread spinning.
    strips = np.array([strip, *parts], np.float32)
    unshaded = _unshaded(strips[:, ::2], weights[::2])
    products = np.einsum("aij,bij->ab", unshaded[1:], unshaded, dtype=np.float64)
    with_strip = products[:, 0]
    with_each_other = products[:, 1:]
    amounts, *_ = np.linalg.lstsq(with_each_other, with_strip)
    wave: Floats = np.einsum("a,aij->ij", amounts, parts)
    return (strip - wave).clip(0, 255).astype(np.float32)


def _relief(strip: Floats, usable: Mask) -> tuple[Floats, Floats, float]:
    """`Texture`'s two arrays, and the relief's standard deviation."""
    levels = _LOGARITHMS.take((strip * _FINENESS).astype(np.intp))

    # Stray lashes and glints that the mask missed stand far out from their neighbours.
    detail = np.abs(levels - ndimage.uniform_filter1d(levels, _DETAIL_WIDTH, mode="wrap"))
    sample = detail[:, ::5][usable[:, ::5]]  # every fifth column is plenty for a median
    median = 0.0
    if sample.size:
        middle = sample.size // 2
        median = float(np.partition(sample, middle)[middle])
    stray = detail >= _STRAY * median + _LEAST_STRAY
    weights = (usable & ~stray).astype(np.float32)

    (relief,) = _unshaded(levels[None], weights)
    spread = np.sqrt(np.square(relief).sum() / max(weights.sum(), 1))
    return relief, weights, spread


def _unshaded(strips: Floats, weights: Floats) -> Floats:
    """Each strip less its local mean along the rings. Only pixels with a weight join that mean."""
    spectra = fft.rfft(np.concatenate([strips * weights, [weights]]))
    blurred = fft.irfft(spectra * low_pass(_SHADING))
    sums = blurred[:-1]
    counts = blurred[-1]
    unshaded: Floats = (strips - sums / np.maximum(counts, _TINY)) * weights
    return unshaded


def ring_spectra(strip: Floats, rings: int) -> Spectra:
    """The spectrum along each of `rings` overlapping Gaussian averages across the iris."""
    averages = _ring_weights(rings) @ strip
    spectra: Spectra = fft.rfft(averages.astype(np.float32))
    return spectra


@cache
def low_pass(cycles: float) -> Floats:
    """The gain of a Gaussian blur at each of `_CYCLES`."""
    return _bell(_CYCLES / cycles)


@cache
def log_gabor(cycles: float) -> Floats:
    """The gain at each of `_CYCLES` of a log-Gabor filter that is centred on `cycles`."""
    log_ratios = np.log(np.maximum(_CYCLES, _TINY) / cycles)
    return _bell(log_ratios / _BANDWIDTH)


def _bell(deviations: Floats) -> Floats:
    """A Gaussian. Rounding also cuts off its tail, where subnormal floats would be slow."""
    heights: Floats = np.exp(-0.5 * deviations**2)
    return heights.round(6).astype(np.float32)


@cache
def _ring_weights(rings: int) -> Floats:
    """(rings, rows of the strip): how much each row counts in each ring."""
    centres = (np.arange(rings)[:, None] + 0.5) / rings * _HEIGHT - 0.5
    sigma = _RING_BLUR / np.sqrt(rings)
    weights = _bell((np.arange(_HEIGHT) - centres) / sigma).astype(np.float64)
    weights /= weights.sum(axis=1, keepdims=True)
    return weights
