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
