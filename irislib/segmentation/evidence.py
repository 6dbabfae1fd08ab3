"""How much a pair of circles looks like a pupil inside a limbus."""

import numpy as np

from irislib._support.arrays import Floats
from irislib._support.jit import compiled


def _directions(first: int, last: int, spacing: int) -> Floats:
    angles = np.radians(np.arange(first, last + 1, spacing))
    return np.stack([np.cos(angles), np.sin(angles)], axis=1)


_AROUND = _directions(15, 345, 30)
_SIDES = np.stack([_directions(-15, 45, 10), _directions(135, 195, 10)])


@compiled
def _ring(pixels: Floats, circle: Floats, scale: float, directions: Floats) -> Floats:
    """The nearest pixels on a circle whose radius is scaled; past the frame, the border's."""
    rows, columns = pixels.shape
    values = np.empty(len(directions))
    for k in range(len(directions)):
        x = round(circle[0] + scale * circle[2] * directions[k, 0])
        y = round(circle[1] + scale * circle[2] * directions[k, 1])
        values[k] = pixels[min(max(y, 0), rows - 1), min(max(x, 0), columns - 1)]
    return values


@compiled
def _rank(values: Floats, share: float) -> float:
    """A quantile by insertion sort, which is the quickest for a dozen values."""
    for k in range(1, len(values)):
        while k and values[k - 1] > values[k]:
            values[k - 1], values[k] = values[k], values[k - 1]
            k -= 1
    return float(values[int(share * len(values))])


@compiled
def _log(value: float, floor: float) -> float:
    return float(np.log(max(value, 0.0) + floor))


@compiled
def eye_odds(levels: Floats, pairs: Floats) -> Floats:
    """The log odds that each pair is an eye: positive for nearly all eyes, negative for the rest.

    `pairs[k]` has the rows (x, y, radius, edge score) of a pupil and of a limbus, in the log image
    `levels`. The weights are rounded from a logistic fit, described in docs/segmentation.md.
    """
    odds = np.empty(len(pairs))
    iris, sclera, beyond = np.empty((2, 5)), np.empty(2), np.empty(2)
    for k in range(len(pairs)):
        pupil, limbus = pairs[k, 0], pairs[k, 1]
        for side in range(2):
            towards = _SIDES[side]
            for band in range(5):
                between = pupil + (0.25 + 0.14 * band) * (limbus - pupil)
                iris[side, band] = _rank(_ring(levels, between, 1.0, towards), 0.5)
            sclera[side] = _brightest(levels, limbus, (1.08, 1.18), towards)
            beyond[side] = _brightest(levels, limbus, (1.4, 1.7, 2.1, 2.6), towards) - sclera[side]
        rim = _rank(_ring(levels, pupil, 0.72, _AROUND), 0.4)
        core = min([_rank(_ring(levels, pupil, r, _AROUND), 0.1) for r in (0.15, 0.3, 0.45)])
        collar = _rank(_ring(levels, pupil, 1.25, _AROUND), 0.5)
        darkest_iris = (iris[0].min() + iris[1].min()) / 2
        limbus_step = min(sclera[0] - iris[0, 2:].mean(), sclera[1] - iris[1, 2:].mean())
        ramp = sum([max(bands[3:].max() - bands[:2].min(), 0.0) for bands in iris]) / 2
        dilation = pupil[2] / limbus[2]
        offset = np.hypot(pupil[0] - limbus[0], pupil[1] - limbus[1]) / limbus[2]
        odds[k] = (
            5.6
            # Both circles lie on edges, and each edge is a step up.
            + 7.8 * _log(pupil[3], 0.1)
            + 7.4 * _log(limbus[3], 0.1)
            + 0.6 * _log(min(collar - rim, 0.15), 0.01)
            + 0.8 * _log(limbus_step, 0.03)
            # Nothing inside the pupil is darker, nor anything in the iris as dark.
            - 1.8 * _log(rim - core, 0.03)
            + 0.8 * _log(darkest_iris - rim, 0.03)
            # There is no further step up, inside the limbus or beyond it.
            - 0.7 * _log(ramp, 0.1)
            - 3.8 * ramp / (max(sclera.mean() - rim, 0.0) + 0.1)
            - 1.3 * _log(beyond.min(), 0.1)
            # The circles are nearly concentric, and of likely sizes.
            - 155 * offset**2
            - 1.3 * np.log(dilation)
            - 16 * max(dilation - 0.58, 0.0)
            - 44 * max(0.22 - dilation, 0.0)
            + 4.2 * min(np.log(limbus[2] / np.sqrt(levels.size) / 0.15), 0.0)
        )
    return odds


@compiled
def _brightest(
    levels: Floats, circle: Floats, scales: tuple[float, ...], directions: Floats
) -> float:
    return max([_rank(_ring(levels, circle, scale, directions), 0.5) for scale in scales])
