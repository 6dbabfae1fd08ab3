"""Small compiled filters: scipy's general ones would be most of segmentation's run time."""

import numpy as np

from irislib._support.arrays import Floats
from irislib._support.jit import compiled


@compiled
def _pad(pixels: Floats, reach: int) -> Floats:
    rows, columns = pixels.shape
    padded = np.empty((rows + 2 * reach, columns + 2 * reach), np.float32)
    for y in range(rows + 2 * reach):
        source, target = pixels[min(max(y - reach, 0), rows - 1)], padded[y]
        inner = target[reach:]
        for x in range(columns):
            inner[x] = source[x]
        for x in range(reach):
            target[x], inner[columns + x] = source[0], source[columns - 1]
    return padded


@compiled
def erode(pixels: Floats, reach: int) -> Floats:
    """The minimum over a square of side 2 * reach + 1."""
    rows, columns = pixels.shape
    padded = _pad(pixels, reach)
    result = np.empty((rows, columns), np.float32)
    line = np.empty(columns + 2 * reach, np.float32)
    for y in range(rows):
        line.fill(np.inf)
        for k in range(2 * reach + 1):
            source = padded[y + k]
            for x in range(len(line)):
                line[x] = min(line[x], source[x])
        target = result[y]
        target.fill(np.inf)
        for k in range(2 * reach + 1):
            source = line[k:]
            for x in range(columns):
                target[x] = min(target[x], source[x])
    return result


@compiled
def opening(pixels: Floats, reach: int) -> Floats:
    """Remove bright details, such as highlights, narrower than 2 * reach + 1."""
    return -erode(-erode(pixels, reach), reach)


@compiled
def closing(pixels: Floats, reach: int) -> Floats:
    """Remove dark details, such as lashes, narrower than 2 * reach + 1."""
    return erode(-erode(-pixels, reach), reach)


@compiled
def blur(pixels: Floats, sigma: float) -> Floats:
    """Gaussian smoothing, cut off at 2.5 sigma, with the border repeated."""
    reach = int(2.5 * sigma + 0.5)
    taps = np.exp(-0.5 * (np.arange(-reach, reach + 1) / sigma) ** 2).astype(np.float32)
    taps /= taps.sum()
    rows, columns = pixels.shape
    padded = _pad(pixels, reach)
    result = np.zeros((rows, columns), np.float32)
    line = np.empty(columns + 2 * reach, np.float32)
    for y in range(rows):
        line.fill(0)
        for k in range(len(taps)):
            source, tap = padded[y + k], taps[k]
            for x in range(len(line)):
                line[x] += tap * source[x]
        target = result[y]
        for k in range(len(taps)):
            source, tap = line[k:], taps[k]
            for x in range(columns):
                target[x] += tap * source[x]
    return result


@compiled
def edge_field(pixels: Floats, knee: float) -> Floats:
    """(2, H, W) vectors towards the brighter side, of length near 1 on the crest of a clear edge.

    Each gradient is divided by the largest one around it, so a short, strong edge cannot outvote
    a whole faint one, and its flanks do not pass for edges. A crest whose slope is `knee` per
    pixel has a length of 0.71.
    """
    rows, columns = pixels.shape
    padded = _pad(pixels, 1)
    field = np.empty((2, rows, columns), np.float32)
    depth = np.empty((rows, columns), np.float32)
    for y in range(rows):
        above, below = padded[y, 1:], padded[y + 2, 1:]
        left, right = padded[y + 1], padded[y + 1, 2:]
        for x in range(columns):
            dx, dy = right[x] - left[x], below[x] - above[x]
            field[0, y, x], field[1, y, x], depth[y, x] = dx, dy, -(dx * dx + dy * dy)
    deepest = erode(depth, 1)
    floor = np.float32((2 * knee) ** 2)
    for y in range(rows):
        for x in range(columns):
            scale = np.float32(1) / np.sqrt(floor - deepest[y, x])
            field[0, y, x] *= scale
            field[1, y, x] *= scale
    return field


@compiled
def boundary_fields(pixels: Floats) -> tuple[Floats, Floats]:
    """Edge fields for finding the pupil, without highlights, and the limbus, without lashes."""
    pupil = edge_field(blur(opening(pixels, 2), 0.7), 0.04)
    return pupil, edge_field(blur(closing(pixels, 1), 0.9), 0.025)
