"""Daugman's rubber sheet: the ring between the pupil and the limbus, unrolled into a rectangle."""

from functools import cache
from typing import cast

import numpy as np
import PIL.Image

from irislib._support import checks
from irislib._support.arrays import Floats, Image, Mask
from irislib._support.jit import compiled
from irislib.images import Picture, red_channel
from irislib.segmentation.eye import Eye
from irislib.segmentation.outlines import Points
from irislib.segmentation.profiles import checked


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
    if isinstance(image, np.ndarray) and image.ndim == 2 and image.dtype.kind == "f":
        _, eye = checked(np.nan_to_num(image).clip(0, 255).astype(np.uint8), eye)
        return rubber_sheet(image.astype(np.float32), eye, height, width)
    pixels, eye = checked(cast(Picture, image), eye)
    return rubber_sheet(red_channel(pixels), eye, height, width)


def rubber_sheet(
    plane: Image | Floats, eye: Eye, height: int, width: int, block: int = 1
) -> tuple[Floats, Mask]:
    """`unwrap`, for one channel and an eye that is `checked` already.

    It reads the means of squares of `block` pixels, since to skip pixels would alias them.
    """
    strip, usable = np.empty((height, width), np.float32), np.empty((height, width), np.bool_)
    inner, outer = (outline.at(turns(width)) for outline in eye.outlines)
    if block > 1:
        plane = np.array(PIL.Image.fromarray(plane).reduce(block))
    # Copies of one kind keep numba from compiling again for each layout.
    plane, mask = np.require(plane, None, ["C", "W"]), np.require(eye.mask, None, ["C", "W"])
    _sample(plane, block, mask, inner, outer, strip, usable)
    return strip, usable


@cache
def turns(width: int) -> Points:
    """The direction of each of a strip's columns."""
    return np.exp(-2j * np.pi * np.arange(width) / width)


@compiled
def _sample(
    plane: Image | Floats,
    block: int,
    mask: Mask,
    inner: Points,
    outer: Points,
    strip: Floats,
    usable: Mask,
) -> None:
    """SciPy's ``map_coordinates`` gives the same levels, and takes five times as long."""
    last_row, last_column = plane.shape[0] - 1, plane.shape[1] - 1
    for ring in range(strip.shape[0]):
        depth = (ring + 0.5) / strip.shape[0]
        for k in range(strip.shape[1]):
            x = inner[k].real + depth * (outer[k].real - inner[k].real)
            y = inner[k].imag + depth * (outer[k].imag - inner[k].imag)
            inside = -0.5 <= y < mask.shape[0] - 0.5 and -0.5 <= x < mask.shape[1] - 0.5
            usable[ring, k] = inside and mask[int(y + 0.5), int(x + 0.5)]
            x = min(max((x + 0.5) / block - 0.5, 0.0), last_column)
            y = min(max((y + 0.5) / block - 0.5, 0.0), last_row)
            left, top = int(x), int(y)
            right, bottom = min(left + 1, last_column), min(top + 1, last_row)
            upper = plane[top, left] * (left + 1 - x) + plane[top, right] * (x - left)
            lower = plane[bottom, left] * (left + 1 - x) + plane[bottom, right] * (x - left)
            strip[ring, k] = upper * (top + 1 - y) + lower * (y - top)
