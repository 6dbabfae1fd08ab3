"""Daugman's integro-differential operator (eq. 1 of the first paper), and the search over it."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from irislib._support.arrays import Floats, Integers
from irislib._support.jit import compiled
from irislib.segmentation.outlines import Circle

# The grid of centres, coarse to fine. These were tuned for speed on UBIRIS, UPOL and MMU.
_STRIDES_IN_RADIUS = 11  # the first grid's centres lie this fraction of the least radius apart
_REFINEMENT = 2.5  # each grid is so many times finer than the last
_FINEST_STRIDE = 0.4  # in pixels


def arcs(above: float, below: float, spacing: float = 6.0) -> Floats:
    """Angles in radians, clockwise on screen, of two arcs that mirror each other left and right.

    They reach `above` and `below` degrees from the horizontal; 90 and 90 make a whole circle.
    """
    right = np.radians(np.arange(-above + spacing / 2, below, spacing))
    return np.concatenate([right, np.pi - right])


@dataclass(frozen=True, eq=False)
class Operator:
    """The smoothed radial derivative of the mean level along arcs.

    It keeps the sign, since both boundaries get brighter outwards, and limits each point's
    derivative to ±`cap`, so that a short, strong edge such as a lash cannot outscore a circle.
    With a `threshold`, a centre's circle is the first peak above it, and not the highest.
    Eq. 1 as it is printed has no cap, and its search takes the `absolute` value.
    """

    angles: Floats
    sigma: float = 1.0
    cap: float = np.inf
    threshold: float = np.inf
    absolute: bool = False

    def response(self, pixels: Floats, x: float, y: float, radii: Floats) -> Floats:
        """The operator's value at each of `radii`, which are one pixel apart, about (x, y)."""
        directions, taps = self._tables
        xs, ys = np.array([[x], [y]], float)
        responses = _integrate(
            _paired(pixels), xs, ys, directions, float(radii[0]), len(radii), taps, float(self.cap)
        )
        return responses.ravel()

    def search(
        self, pixels: Floats, around: Circle, low: float, high: float
    ) -> tuple[Circle, float]:
        """The best circle and its response, coarse to fine.

        Its centre starts within `around`'s bounding square, and its radius is `low` to `high`.
        """
        limits = float(low), float(high), float(self.cap), float(self.threshold)
        x, y, radius, response = _search(
            _paired(pixels), np.array(around, float), *self._tables, *limits, self.absolute
        )
        return Circle(x, y, radius), response

    @cached_property
    def _tables(self) -> tuple[Floats, Floats]:
        """The direction of each point of the arcs, and the taps of the smoothing."""
        reach = int(np.ceil(2.5 * self.sigma))
        taps = np.exp(-0.5 * (np.arange(-reach, reach + 1) / self.sigma) ** 2)
        return np.stack([np.cos(self.angles), np.sin(self.angles)], axis=1), taps / taps.sum()


@compiled
def _paired(pixels: Floats) -> Floats:
    """Each pixel beside the step to the next on its right, ready to be interpolated."""
    pairs = np.zeros((*pixels.shape, 2))
    for y in range(pixels.shape[0]):
        for x in range(pixels.shape[1] - 1):
            pairs[y, x, 0] = pixels[y, x]
            pairs[y, x, 1] = pixels[y, x + 1] - pixels[y, x]
    return pairs


@compiled
def _search(
    pairs: Floats,
    around: Floats,
    directions: Floats,
    taps: Floats,
    low: float,
    high: float,
    cap: float,
    threshold: float,
    absolute: bool,
) -> tuple[float, float, float, float]:
    x = around[0]
    y = around[1]
    first = low
    last = high
    stride = max(min(low / _STRIDES_IN_RADIUS, around[2] / 2), 1.0)
    reach = int(around[2] / stride)
    while True:
        offsets = stride * np.arange(-reach, reach + 1)
        xs, ys = x + offsets, y + offsets
        count = int(np.ceil(last + 1 - first))
        responses = _integrate(pairs, xs, ys, directions, first, count, taps, cap)
        peaks = _choose_peaks(np.abs(responses) if absolute else responses, threshold)
        best = peaks[:, 1].argmax()
        x = xs[best // len(ys)]
        y = ys[best % len(ys)]
        radius = first + peaks[best, 0]
        if stride < _FINEST_STRIDE:
            return x, y, radius, peaks[best, 1]
        # Search again, more finely, around the best circle.
        first, last = max(low, np.rint(radius - stride - 2)), min(high, radius + stride + 2)
        stride = stride / _REFINEMENT
        reach = 2


@compiled
def _integrate(
    pairs: Floats,
    xs: Floats,
    ys: Floats,
    directions: Floats,
    first: float,
    count: int,
    taps: Floats,
    cap: float,
) -> Floats:
    """The responses about each centre of the grid `xs` by `ys`, as (centres, count)."""
    rows, columns, _ = pairs.shape
    # Levels are read half a pixel either side of each radius, with room for the smoothing.
    radii = np.maximum(first - len(taps) // 2 - 0.5 + np.arange(count + len(taps)), 0.0)
    slopes = np.zeros((len(xs), len(ys), len(radii) - 1))
    flat = pairs.reshape(-1, 2)
    row = np.uint32(columns)
    levels = np.empty(len(radii))
    for k in range(len(directions)):
        lefts, acrosses, x_ends = _rays(xs, radii * directions[k, 0], columns, 1)
        tops, downs, y_ends = _rays(ys, radii * directions[k, 1], rows, columns)
        for a in range(len(xs)):
            for b in range(len(ys)):
                inside = min(x_ends[a], y_ends[b])
                # Interpolate the levels along one ray. Unsigned indices skip numba's wrap-around.
                for n in range(inside):
                    at = np.uint32(tops[b, n] + lefts[a, n])
                    dx = acrosses[a, n]
                    upper = flat[at, 0] + flat[at, 1] * dx
                    lower = flat[at + row, 0] + flat[at + row, 1] * dx
                    levels[n] = upper + (lower - upper) * downs[b, n]
                for n in range(inside - 1):
                    slopes[a, b, n] += min(max(levels[n + 1] - levels[n], -cap), cap)
    # Smooth each centre's slopes along the radius, and take their mean over the directions.
    responses = np.zeros((len(xs) * len(ys), count))
    for c, slope in enumerate(slopes.reshape(len(responses), -1)):
        response = responses[c]
        for k in range(len(taps)):
            shifted = slope[k:]
            tap = taps[k]
            for n in range(count):
                response[n] += tap * shifted[n] / len(directions)
    return responses


@compiled
def _rays(
    centres: Floats, offsets: Floats, size: int, stride: int
) -> tuple[Integers, Floats, Integers]:
    """Along one axis: each step's pixel, its fraction of a pixel, and the steps within the frame.

    A row or a column of the grid shares these, so they are found once for all its centres.
    """
    whole = np.empty((len(centres), len(offsets)), np.uint32)
    fractions = np.empty(whole.shape)
    ends = np.zeros(len(centres), np.int64)
    for c in range(len(centres)):
        for n in range(len(offsets)):
            place = centres[c] + offsets[n]
            if not 0 <= place < size - 1:
                break
            whole[c, n] = int(place) * stride
            fractions[c, n] = place - int(place)
            ends[c] = n + 1
    return whole, fractions, ends


@compiled
def _choose_peaks(responses: Floats, threshold: float) -> Floats:
    """Each row's (position, height): of its first peak above the threshold, or else its highest."""
    peaks = np.empty((len(responses), 2))
    for c in range(len(responses)):
        row = responses[c]
        best = 0
        for n in range(1, len(row)):
            if row[n] > row[best]:
                best = n
            elif row[best] > threshold:
                break
        peaks[c, 0] = best
        peaks[c, 1] = row[best]
        if 0 < best < len(row) - 1:
            # The top of the parabola through the peak and its two neighbours.
            left, right = row[best] - row[best - 1], row[best] - row[best + 1]
            peaks[c, 0] += (left - right) / (2 * (left + right))
    return peaks
