"""Find stripes that lie over an iris, as a flickering lamp, a screen or blinds leave them.

Stripes are straight in the picture, where they make a sharp peak in the spectrum. The iris's own
texture follows its rings and spokes, so its power is spread over every direction.
"""

from collections.abc import Sequence

import numpy as np
from scipy import fft

from irislib._support.arrays import Floats
from irislib._support.jit import compiled
from irislib.segmentation import Eye
from irislib.segmentation.outlines import Ellipse, Points
from irislib.segmentation.strips import turns

_SIDE = 128  # of the picture into which a strip is rolled up again
_RADIUS = 40  # of the iris in that picture

_PLAINLY_THERE = 80
"""How far a peak must stand out: its height in medians of its ring, times the root of its % of the
power. Next to none of the real sets' clean pictures reaches this."""

_STILL_THERE = 37
"""The same for a further wave, in a picture that is known to be striped. Tuned on drawn grids."""

_FREQUENCIES = np.add.outer(fft.fftfreq(_SIDE) ** 2, fft.rfftfreq(_SIDE) ** 2)
_RINGS = np.argsort(_FREQUENCIES, axis=None, kind="stable")[: 80 * 64].reshape(80, 64)
_BETWEEN_BINS = np.linspace(-0.5, 0.5, 11)


def strongest_wave(relief: Floats, weights: Floats, eye: Eye, striped: bool) -> Floats | None:
    """Six strips, of which the wave is a weighted sum; None if no wave stands out.

    They are its cosine and its sine, and the same growing to the right and downwards.
    """
    inner, outer = _outlines(eye, eye.outlines[1], relief.shape[1])
    picture = _rolled_up(relief, inner, outer)
    spectrum = fft.rfft2(picture).take(_RINGS)
    power = spectrum.real**2 + spectrum.imag**2
    peaks = power.max(axis=1)
    usual = np.partition(power, 32, axis=1)[:, 32]
    shares = 200 * peaks / max(np.square(relief).sum() * weights.sum(), 1e-9)
    standing = peaks / np.maximum(usual, 1e-9) * np.sqrt(shares)
    ring = standing.argmax()
    if standing[ring] < (_STILL_THERE if striped else _PLAINLY_THERE):
        return None
    row, column = divmod(_RINGS[ring, power[ring].argmax()], _SIDE // 2 + 1)
    down, across = _sharpened(picture, row if row < _SIDE // 2 else row - _SIDE, column)
    points = inner + np.outer((np.arange(len(relief)) + 0.5) / len(relief), outer - inner)
    phase = 2 * np.pi / _SIDE * (across * points.real + down * points.imag)
    wave = np.array([np.cos(phase), np.sin(phase)])
    return np.concatenate([wave, wave * points.real / _RADIUS, wave * points.imag / _RADIUS])


def fixed_agreement(reliefs: Sequence[Floats], eyes: Sequence[Eye]) -> float:
    """The correlation of two irises where they lie in the frame. A watermark raises it."""
    first, second = (eye.outlines[1] for eye in eyes)
    middle = Ellipse((first.centre + second.centre) / 2, (first.radius + second.radius) / 2)
    a, b = (
        _rolled_up(relief, *_outlines(eye, middle, relief.shape[1])).astype(np.float64)
        for relief, eye in zip(reliefs, eyes, strict=True)
    )
    return round(float((a * b).sum() / np.sqrt((a * a).sum() * (b * b).sum() + 1e-18)), 4)


def _rolled_up(relief: Floats, inner: Points, outer: Points) -> Floats:
    picture = np.zeros((_SIDE, _SIDE), np.float32)
    _roll_up(relief, inner, outer, picture)
    return picture


def _outlines(eye: Eye, about: Ellipse, width: int) -> tuple[Points, Points]:
    scale = _RADIUS / about.long_radius
    inner, outer = (scale * (each.at(turns(width)) - about.centre) for each in eye.outlines)
    return inner, outer


def _sharpened(picture: Floats, row: int, column: int) -> tuple[float, float]:
    """A peak's place in the spectrum, to a tenth of a bin."""
    downs = row + _BETWEEN_BINS
    acrosses = column + _BETWEEN_BINS
    phases = -2j * np.pi / _SIDE * np.arange(_SIDE)
    # Unlike `@`, einsum leaves no BLAS thread spinning.
    rows = np.einsum("dy,yx->dx", np.exp(np.outer(downs, phases)), picture)
    heights = abs(np.einsum("dx,ax->da", rows, np.exp(np.outer(acrosses, phases))))
    down, across = divmod(heights.argmax(), len(acrosses))
    return downs[down], acrosses[across]


@compiled
def _roll_up(strip: Floats, inner: Points, outer: Points, picture: Floats) -> None:
    """Add each place of the strip to the four pixels that it came from."""
    for ring in range(strip.shape[0]):
        depth = (ring + 0.5) / strip.shape[0]
        for k in range(strip.shape[1]):
            x = _SIDE / 2 + inner[k].real + depth * (outer[k].real - inner[k].real)
            y = _SIDE / 2 + inner[k].imag + depth * (outer[k].imag - inner[k].imag)
            if strip[ring, k] and min(x, y) >= 0 and max(x, y) < _SIDE - 1:
                left, top = int(x), int(y)
                upper = strip[ring, k] * (top + 1 - y)
                lower = strip[ring, k] * (y - top)
                picture[top, left] += upper * (left + 1 - x)
                picture[top, left + 1] += upper * (x - left)
                picture[top + 1, left] += lower * (left + 1 - x)
                picture[top + 1, left + 1] += lower * (x - left)
