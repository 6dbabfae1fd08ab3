"""How much a pair of circles looks like a pupil inside a limbus."""

import numpy as np

from irislib.arrays import Floats
from irislib.jit import compiled


@compiled
def _ring(pixels: Floats, circle: Floats, scale: float, angles: Floats) -> Floats:
    """The nearest pixels on a circle whose radius is scaled; past the frame, the border's."""
    rows, columns = pixels.shape
    values = np.empty(len(angles))
    for k in range(len(angles)):
        x = round(circle[0] + scale * circle[2] * angles[k, 0])
        y = round(circle[1] + scale * circle[2] * angles[k, 1])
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


def _directions(degrees):
    return np.stack([np.cos(np.radians(degrees)), np.sin(np.radians(degrees))], axis=1)

_ALL = _directions(np.arange(15, 360, 30))
_RIGHT = _directions(np.arange(-15, 46, 10))
_LEFT = _directions(180 - np.arange(-15, 46, 10))


@compiled
def cues(pixels: Floats, pairs: Floats) -> Floats:
    table = np.zeros((len(pairs), 22))
    for k in range(len(pairs)):
        pupil, limbus = pairs[k, 0], pairs[k, 1]
        ratio = pupil[2] / limbus[2]
        away = np.hypot(pupil[0] - limbus[0], pupil[1] - limbus[1]) / limbus[2]
        rim = _rank(_ring(pixels, pupil, 0.72, _ALL), 0.4)
        core = np.inf
        for scale in (0.15, 0.3, 0.45):
            core = min(core, _rank(_ring(pixels, pupil, scale, _ALL), 0.1))
        collar = _rank(_ring(pixels, pupil, 1.25, _ALL), 0.5)
        steps, levels, bumps, beyond = np.empty(2), np.empty(2), np.empty(2), np.empty(2)
        for side in range(2):
            angles = _LEFT if side else _RIGHT
            iris = np.empty(5)
            for n in range(5):
                t = 0.25 + 0.14 * n
                iris[n] = _rank(_ring(pixels, pupil + t * (limbus - pupil), 1.0, angles), 0.5)
            white = max(_rank(_ring(pixels, limbus, 1.08, angles), 0.5), _rank(_ring(pixels, limbus, 1.18, angles), 0.5))
            levels[side] = iris.mean()
            steps[side] = white - iris[2:].mean()
            bumps[side] = max(iris[3:].max() - iris[:2].min(), 0)
            far = -np.inf
            for scale in (1.4, 1.7, 2.1, 2.6):
                far = max(far, _rank(_ring(pixels, limbus, scale, angles), 0.5))
            beyond[side] = max(far - white, 0)
        step = max(collar - rim, 0)
        table[k] = np.array([
            np.log(max(pupil[3], 0) + 0.1),
            np.log(max(limbus[3], 0) + 0.1),
            np.log(step + 0.03),
            np.log(max(rim - core, 0) + 0.03),
            np.log(max(steps.min(), 0) + 0.03),
            np.log(max(steps.max(), 0) + 0.03),
            np.log(bumps.mean() + 0.1),
            np.log(beyond.min() + 0.1),
            np.log(abs(levels[0] - levels[1]) + 0.1),
            np.log(max(levels.min() - rim, 0) + 0.03),
            away**2 * 25,
            max(ratio - 0.55, 0) * 5,
            max(0.22 - ratio, 0) * 10,
            min(np.log(limbus[2] / np.sqrt(pixels.size) / 0.15), 0),
            rim, 1.0, pupil[3], limbus[3], 0, 0, 0, 0])
    return table[:, :18]
