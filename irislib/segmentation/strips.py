"""Daugman's rubber sheet: the ring between two circles, unrolled into a rectangle."""

import numpy as np

from irislib._support.arrays import Floats, Image, Mask
from irislib._support.jit import compiled
from irislib.segmentation.eye import Eye


def unwrap(grey: Image | Floats, eye: Eye, height: int, width: int) -> tuple[Floats, Mask]:
    """Sample a one-channel image between the pupil (first row) and the limbus (last row).

    Column j lies at the angle 2πj / width, anticlockwise on screen from three o'clock.

    Returns
    -------
    strip : float32, (height, width)
        Bilinear samples. Past the frame, the nearest pixel stands in.
    usable : bool, (height, width)
        ``eye.mask`` at the same points, and False past the frame.
    """
    angles = np.arange(width) * (2 * np.pi / width)
    circles = np.array([eye.pupil, eye.limbus], np.float64)
    return _sample(grey, eye.mask, circles, np.cos(angles), -np.sin(angles), height)


@compiled
def _sample(
    grey: Image | Floats, mask: Mask, circles: Floats, cos: Floats, sin: Floats, height: int
) -> tuple[Floats, Mask]:
    strip = np.empty((height, len(cos)), np.float32)
    usable = np.zeros((height, len(cos)), np.bool_)
    rows, columns = grey.shape
    for i in range(height):
        x0, y0, radius = circles[0] + (i + 0.5) / height * (circles[1] - circles[0])
        for j in range(len(cos)):
            x, y = x0 + radius * cos[j], y0 + radius * sin[j]
            if -0.5 < x < columns - 0.5 and -0.5 < y < rows - 0.5:
                usable[i, j] = mask[int(y + 0.5), int(x + 0.5)]
            x, y = min(max(x, 0.0), columns - 1.001), min(max(y, 0.0), rows - 1.001)
            left, top = int(x), int(y)
            dx, dy = x - left, y - top
            upper = grey[top, left] * (1 - dx) + grey[top, left + 1] * dx
            lower = grey[top + 1, left] * (1 - dx) + grey[top + 1, left + 1] * dx
            strip[i, j] = upper * (1 - dy) + lower * dy
    return strip, usable
