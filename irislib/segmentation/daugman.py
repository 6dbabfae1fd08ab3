"""Daugman's integro-differential operator (eq. 1 of the ARP + SDH paper), and its search.

The operator asks how sharply the mean grey level along a circle changes as the circle grows. The
pupil and the limbus are the circles at which it changes most.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from irislib._support.arrays import Floats, Integers
from irislib._support.jit import compiled
from irislib.segmentation.outlines import Circle

# The search tries a grid of centres, and then ever finer grids around the best.
# These were tuned for speed on UBIRIS, UPOL and MMU.
_STRIDES_IN_RADIUS = 11  # so many steps of the first grid make the least radius
_REFINEMENT = 2.5  # each grid is so many times finer than the last
_FINER_REACH = 2  # steps of a finer grid, to each side of the best centre
_RADIUS_SLACK = 2  # pixels by which the radius may still change, beyond one step of the grid
_FINEST_STRIDE = 0.4  # in pixels

_GAUSSIAN_REACH = 2.5  # in σ: the smoothing is cut off here


def arcs(above: float, below: float, spacing: float = 6.0) -> Floats:
    """Angles in radians, clockwise on screen, of two arcs that mirror each other left and right.

    They reach `above` and `below` degrees from the horizontal; 90 and 90 make a whole circle.
    """
    right = np.radians(np.arange(-above + spacing / 2, below, spacing))
    left = np.pi - right
    return np.concatenate([right, left])


@dataclass(frozen=True, eq=False)
class Operator:
    """The smoothed radial derivative of the mean level along arcs.

    Attributes
    ----------
    angles
        The points of the arcs, as `arcs` gives them.
    sigma
        The width of the smoothing along the radius, in pixels.
    cap
        Each point's derivative is limited to ±`cap`, so that a short, strong edge such as a lash
        cannot outscore a circle. Eq. 1 has no cap.
    threshold
        A centre's circle is the first peak above this, or else the highest peak.
    absolute
        Search on the absolute value, as eq. 1 does. Without it the sign counts, since both
        boundaries get brighter outwards.
    """

    angles: Floats
    sigma: float = 1.0
    cap: float = np.inf
    threshold: float = np.inf
    absolute: bool = False

    def response(self, pixels: Floats, x: float, y: float, radii: Floats) -> Floats:
        """The operator's value at each of `radii`, which are one pixel apart, about (x, y)."""
        xs, ys = np.array([[x], [y]], float)
        directions, taps = self._tables
        first = float(radii[0])
        cap = float(self.cap)
        picture = _with_steps(pixels)
        responses = _integrate(picture, xs, ys, directions, first, len(radii), taps, cap)
        return responses.ravel()

    def search(
        self, pixels: Floats, around: Circle, low: float, high: float
    ) -> tuple[Circle, float]:
        """The best circle and its response, coarse to fine.

        Its centre starts within `around`'s bounding square, and its radius is `low` to `high`.
        """
        directions, taps = self._tables
        # All are floats, or numba would compile the search again for each mix of types.
        numbers = np.array([*around, low, high, self.cap, self.threshold], float)
        picture = _with_steps(pixels)
        x, y, radius, response = _search(picture, directions, taps, self.absolute, *numbers)
        return Circle(x, y, radius), response

    @cached_property
    def _tables(self) -> tuple[Floats, Floats]:
        """The direction (dx, dy) of each point of the arcs, and the weights of the smoothing."""
        directions = np.column_stack([np.cos(self.angles), np.sin(self.angles)])
        reach = np.ceil(_GAUSSIAN_REACH * self.sigma)
        offsets = np.arange(-reach, reach + 1)
        taps = np.exp(-0.5 * (offsets / self.sigma) ** 2)
        return directions, taps / taps.sum()


@compiled
def _with_steps(pixels: Floats) -> Floats:
    """(H, W, 2): each level beside the step to the next on its right, ready to be interpolated."""
    rows, columns = pixels.shape
    picture = np.zeros((rows, columns, 2))
    for y in range(rows):
        for x in range(columns - 1):
            level = pixels[y, x]
            picture[y, x, 0] = level
            picture[y, x, 1] = pixels[y, x + 1] - level
    return picture


@compiled
def _search(
    picture: Floats,
    directions: Floats,
    taps: Floats,
    absolute: bool,
    x: float,
    y: float,
    half_side: float,
    low: float,
    high: float,
    cap: float,
    threshold: float,
) -> tuple[float, float, float, float]:
    """The best circle's x, y, radius and response. The first grid is a square about (x, y)."""
    stride = max(min(low / _STRIDES_IN_RADIUS, half_side / 2), 1.0)
    reach = int(half_side / stride)
    first = low
    last = high
    while True:
        offsets = stride * np.arange(-reach, reach + 1)
        xs = x + offsets
        ys = y + offsets
        count = int(np.ceil(last + 1 - first))
        responses = _integrate(picture, xs, ys, directions, first, count, taps, cap)
        if absolute:
            responses = np.abs(responses)
        best, place, response = _best_peak(responses, threshold)
        column, row = divmod(best, len(ys))
        x, y = xs[column], ys[row]
        radius = first + place
        if stride < _FINEST_STRIDE:
            return x, y, radius, response
        # Search again, more finely, around the best circle.
        first = max(low, np.rint(radius - stride - _RADIUS_SLACK))
        last = min(high, radius + stride + _RADIUS_SLACK)
        stride /= _REFINEMENT
        reach = _FINER_REACH


@compiled
def _integrate(
    picture: Floats,
    xs: Floats,
    ys: Floats,
    directions: Floats,
    first: float,
    count: int,
    taps: Floats,
    cap: float,
) -> Floats:
    """The responses about each centre of the grid `xs` by `ys`, at `count` radii from `first`.

    `picture` is from `_with_steps`. The result has the shape (centres, count).
    """
    rows, columns, _ = picture.shape
    flat = picture.reshape(-1, 2)
    one_row = np.uint32(columns)  # unsigned indices skip numba's test for negative ones

    # Levels are read half a pixel either side of each radius, with room for the smoothing.
    samples = count + len(taps)
    innermost = first - len(taps) // 2 - 0.5
    radii = np.maximum(innermost + np.arange(samples), 0.0)

    # Follow one ray from every centre, and add its slopes to that centre's sums.
    slopes = np.zeros((len(xs), len(ys), samples))
    levels = np.empty(samples)
    for k in range(len(directions)):
        lefts, acrosses, x_ends = _rays(xs, radii * directions[k, 0], columns, 1)
        tops, downs, y_ends = _rays(ys, radii * directions[k, 1], rows, columns)
        for i in range(len(xs)):
            for j in range(len(ys)):
                in_frame = min(x_ends[i], y_ends[j])
                for n in range(in_frame):
                    above = np.uint32(tops[j, n] + lefts[i, n])
                    below = above + one_row
                    across = acrosses[i, n]
                    upper = flat[above, 0] + flat[above, 1] * across
                    lower = flat[below, 0] + flat[below, 1] * across
                    levels[n] = upper + (lower - upper) * downs[j, n]
                for n in range(in_frame - 1):
                    slope = levels[n + 1] - levels[n]
                    slopes[i, j, n] += min(max(slope, -cap), cap)

    # Smooth each centre's sums along the radius, and take their mean over the rays.
    centres = slopes.reshape(-1, samples)
    responses = np.zeros((len(centres), count))
    for centre, sums in enumerate(centres):
        response = responses[centre]
        for offset, tap in enumerate(taps):
            shifted = sums[offset:]
            for n in range(count):
                response[n] += tap * shifted[n] / len(directions)
    return responses


@compiled
def _rays(
    centres: Floats, offsets: Floats, size: int, stride: int
) -> tuple[Integers, Floats, Integers]:
    """Along one axis: each step's pixel, its fraction of a pixel, and the steps within the frame.

    A row or a column of the grid shares these, so they are found once for all its centres.
    `stride` turns a pixel's number on this axis into its place in the flattened picture.
    """
    shape = len(centres), len(offsets)
    pixels = np.empty(shape, np.uint32)
    fractions = np.empty(shape)
    ends = np.zeros(len(centres), np.int64)
    for ray, centre in enumerate(centres):
        for n in range(len(offsets)):
            place = centre + offsets[n]
            if not 0 <= place < size - 1:
                break
            pixel = int(place)
            pixels[ray, n] = pixel * stride
            fractions[ray, n] = place - pixel
            ends[ray] = n + 1
    return pixels, fractions, ends


@compiled
def _best_peak(responses: Floats, threshold: float) -> tuple[int, float, float]:
    """The centre with the highest peak, that peak's place among the radii, and its height."""
    best = (0, 0, -np.inf)
    for centre, row in enumerate(responses):
        # A centre's peak is its first above the threshold, or else its highest.
        peak = 0
        height = -np.inf
        for n in range(len(row)):
            response = row[n]
            if response > height:
                peak = n
                height = response
            elif height > threshold:
                break
        if height > best[2]:
            best = (centre, peak, height)

    centre, peak, height = best
    between = 0.0
    if 0 < peak < responses.shape[1] - 1:
        # The top of the parabola through the peak and its two neighbours.
        rise = height - responses[centre, peak - 1]
        fall = height - responses[centre, peak + 1]
        between = (rise - fall) / (2 * (rise + fall))
    return centre, peak + between, height
