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
from irislib.segmentation.strips import directions

_SIDE = 128  # of the picture into which a strip is rolled up again
_RADIUS = 40  # of the iris in that picture
_MIDDLE = _SIDE * (0.5 + 0.5j)

_PLAINLY_THERE = 80
"""How far a peak must stand out: its height in medians of its ring, times the root of its % of the
power. Next to none of the real sets' clean pictures reaches this."""

_STILL_THERE = 37
"""The same for a further wave, in a picture that is known to be striped. Tuned on drawn grids."""

# The lowest frequencies of the picture's spectrum, in rings that hold equally many bins.
_RING_COUNT = 80
_BINS_IN_RING = 64
_SQUARED_FREQUENCIES = np.add.outer(fft.fftfreq(_SIDE) ** 2, fft.rfftfreq(_SIDE) ** 2)
_LOWEST_FIRST = np.argsort(_SQUARED_FREQUENCIES, axis=None, kind="stable")
_RINGS = _LOWEST_FIRST[: _RING_COUNT * _BINS_IN_RING].reshape(_RING_COUNT, _BINS_IN_RING)
_MEDIAN = _BINS_IN_RING // 2

_BETWEEN_BINS = np.linspace(-0.5, 0.5, 11)
_RADIANS = 2 * np.pi / _SIDE  # from one pixel to the next, for a wave of one cycle in the picture
_TINY = 1e-9  # stands in for 0 under a division


def strongest_wave(relief: Floats, weights: Floats, eye: Eye, striped: bool) -> Floats | None:
    """Six strips, of which the wave is a weighted sum; None if no wave stands out.

    They are its cosine and its sine, and the same growing to the right and downwards.
    """
    height, width = relief.shape
    _, limbus = eye.outlines
    inner, outer = _outlines(eye, limbus, width)
    picture = _rolled_up(relief, inner, outer)

    # How far the peak of each ring of the spectrum stands out.
    spectrum = fft.rfft2(picture).take(_RINGS)
    power = spectrum.real**2 + spectrum.imag**2
    peaks = power.max(axis=1)
    medians = np.partition(power, _MEDIAN, axis=1)[:, _MEDIAN]
    whole_power = np.square(relief).sum() * weights.sum()
    per_cent = 200 * peaks / max(whole_power, _TINY)  # a wave has a second peak, opposite this
    standing = peaks / np.maximum(medians, _TINY) * np.sqrt(per_cent)
    ring = standing.argmax()
    least = _STILL_THERE if striped else _PLAINLY_THERE
    if standing[ring] < least:
        return None

    peak = _RINGS[ring, power[ring].argmax()]
    row, column = divmod(peak, _SQUARED_FREQUENCIES.shape[1])
    if row >= _SIDE // 2:  # the lower half of the spectrum holds the negative frequencies
        row -= _SIDE
    down, across = _sharpened(picture, row, column)

    # That wave, at the place in the picture of each pixel of the strip.
    depths = (np.arange(height) + 0.5) / height
    points = inner + np.outer(depths, outer - inner)
    x, y = points.real, points.imag
    phase = _RADIANS * (across * x + down * y)
    wave = np.array([np.cos(phase), np.sin(phase)])
    return np.concatenate([wave, wave * x / _RADIUS, wave * y / _RADIUS])


def fixed_agreement(reliefs: Sequence[Floats], eyes: Sequence[Eye]) -> float:
    """The correlation of two irises where they lie in the frame. A watermark raises it."""
    first, second = (eye.outlines[1] for eye in eyes)  # the limbus of each
    middle = Ellipse((first.centre + second.centre) / 2, (first.radius + second.radius) / 2)
    pictures = []
    for relief, eye in zip(reliefs, eyes, strict=True):
        inner, outer = _outlines(eye, middle, relief.shape[1])
        pictures.append(_rolled_up(relief, inner, outer).astype(np.float64))
    a, b = pictures
    correlation = (a * b).sum() / np.sqrt((a * a).sum() * (b * b).sum() + _TINY**2)
    return round(float(correlation), 4)


def _outlines(eye: Eye, about: Ellipse, width: int) -> tuple[Points, Points]:
    """Where each column of the strip starts and ends, from the middle of a picture of `about`."""
    scale = _RADIUS / about.long_radius
    inner, outer = (scale * (each.at(directions(width)) - about.centre) for each in eye.outlines)
    return inner, outer


def _sharpened(picture: Floats, row: int, column: int) -> tuple[float, float]:
    """A peak's place in the spectrum, to a tenth of a bin."""
    downs = row + _BETWEEN_BINS
    acrosses = column + _BETWEEN_BINS
    phases = -1j * _RADIANS * np.arange(_SIDE)
    down_waves, across_waves = np.exp(np.multiply.outer([downs, acrosses], phases))
    # The Fourier transform at just those places. Unlike `@`, einsum leaves no BLAS thread spinning.
    by_column = np.einsum("dy,yx->dx", down_waves, picture)
    heights = abs(np.einsum("dx,ax->da", by_column, across_waves))
    down, across = divmod(int(heights.argmax()), len(acrosses))
    return downs[down], acrosses[across]


def _rolled_up(strip: Floats, inner: Points, outer: Points) -> Floats:
    """The strip as a picture of the iris again."""
    picture = np.zeros((_SIDE, _SIDE), np.float32)
    _roll_up(strip, _MIDDLE + inner, outer - inner, picture)
    return picture


@compiled
def _roll_up(strip: Floats, starts: Points, spokes: Points, picture: Floats) -> None:
    """Add each place of the strip to the four pixels that it came from."""
    height, width = strip.shape
    for row in range(height):
        depth = (row + 0.5) / height
        for k in range(width):
            level = strip[row, k]
            point = starts[k] + depth * spokes[k]
            x, y = point.real, point.imag
            if level and min(x, y) >= 0 and max(x, y) < _SIDE - 1:
                left, top = int(x), int(y)
                right = left + 1
                bottom = top + 1
                upper = level * (bottom - y)
                lower = level * (y - top)
                to_left = right - x
                to_right = x - left
                picture[top, left] += upper * to_left
                picture[top, right] += upper * to_right
                picture[bottom, left] += lower * to_left
                picture[bottom, right] += lower * to_right
