"""Daugman's rubber sheet: the ring between the pupil and the limbus, unrolled into a rectangle."""

from functools import lru_cache
from typing import cast

import numpy as np
from numpy.typing import NDArray

from irislib._support import checks
from irislib._support.arrays import Floats, Image, Mask
from irislib._support.jit import compiled
from irislib.images import Picture, red_channel
from irislib.segmentation.eye import Eye
from irislib.segmentation.inputs import checked


def unwrap(image: Picture | Floats, eye: Eye, height: int, width: int) -> tuple[Floats, Mask]:
    """Sample an image between the pupil (first row) and the limbus (last row).

    Column j lies at the angle 2πj / width, anticlockwise on screen from three o'clock. Where the
    eye's boundaries are ellipses, the strip is that of the same eye seen from the front.

    Parameters
    ----------
    image
        What `segment` takes, of which colour gives its red channel; or (H, W) floats.

    Returns
    -------
    strip : float32, (height, width)
        Bilinear samples. Past the frame, the nearest pixel stands in.
    usable : bool, (height, width)
        ``eye.mask`` at the same points, and False past the frame.
    """
    checks.whole("height", height, 1)
    checks.whole("width", width, 1)
    grey, eye = _plane(image, eye)
    turn = _directions(width)
    inner, outer = (turn + squeeze.skew * turn.conj() for squeeze in eye.squeezes)
    rays = np.array([inner.real, inner.imag, outer.real, outer.imag])
    strip, usable = np.empty((height, width), np.float32), np.zeros((height, width), np.bool_)
    _sample(grey, eye.mask, np.array([eye.pupil, eye.limbus]), rays, strip, usable)
    return strip, usable


def _plane(image: Picture | Floats, eye: Eye) -> tuple[Image | Floats, Eye]:
    if isinstance(image, np.ndarray) and image.ndim == 2 and image.dtype.kind == "f":
        _, eye = checked(np.nan_to_num(image).clip(0, 255).astype(np.uint8), eye)
        return image.astype(np.float32, copy=False), eye
    pixels, eye = checked(cast(Picture, image), eye)
    return red_channel(pixels), eye


@lru_cache(maxsize=8)
def _directions(width: int) -> NDArray[np.complex128]:
    angles = np.arange(width) * (2 * np.pi / width)
    return np.asarray(np.cos(angles) - 1j * np.sin(angles), np.complex128)


@compiled
def _sample(
    grey: Image | Floats, mask: Mask, circles: Floats, rays: Floats, strip: Floats, usable: Mask
) -> None:
    """Scalars only, and no allocation: every new install waits for this to compile."""
    rows, columns = grey.shape
    for i in range(strip.shape[0]):
        depth = (i + 0.5) / strip.shape[0]
        x0 = circles[0, 0] + depth * (circles[1, 0] - circles[0, 0])
        y0 = circles[0, 1] + depth * (circles[1, 1] - circles[0, 1])
        radius = circles[0, 2] + depth * (circles[1, 2] - circles[0, 2])
        outer = depth * circles[1, 2]
        for j in range(strip.shape[1]):
            x = x0 + radius * rays[0, j] + outer * (rays[2, j] - rays[0, j])
            y = y0 + radius * rays[1, j] + outer * (rays[3, j] - rays[1, j])
            if -0.5 < x < columns - 0.5 and -0.5 < y < rows - 0.5:
                usable[i, j] = mask[int(y + 0.5), int(x + 0.5)]
            x, y = min(max(x, 0.0), columns - 1.001), min(max(y, 0.0), rows - 1.001)
            left, top = int(x), int(y)
            dx, dy = x - left, y - top
            upper = grey[top, left] * (1 - dx) + grey[top, left + 1] * dx
            lower = grey[top + 1, left] * (1 - dx) + grey[top + 1, left + 1] * dx
            strip[i, j] = upper * (1 - dy) + lower * dy
