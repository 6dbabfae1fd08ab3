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
    strip = np.empty((height, width), np.float32)
    usable = np.empty((height, width), np.bool_)
    inner, outer = (outline.at(turns(width)) for outline in eye.outlines)
    if block > 1:
        plane = np.array(PIL.Image.fromarray(plane).reduce(block))
    # Copies of one kind keep numba from compiling again for each layout.
    plane = np.require(plane, None, ["C", "W"])
    mask = np.require(eye.mask, None, ["C", "W"])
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
    """SciPy's ``map_coordinates`` gives the same levels, and is many times slower.

    Each row takes two passes, since the one that works out the positions can use vector
    instructions. They are unsigned, which skips numba's test for negative indices.
    """
    height, width = strip.shape
    mask_rows, mask_columns = mask.shape
    rows, columns = plane.shape
    start_x, start_y = inner.real.copy(), inner.imag.copy()
    reach_x, reach_y = outer.real - start_x, outer.imag - start_y
    levels = plane.ravel()
    clear = mask.ravel()
    nearest = np.empty(width, np.uint32)  # in the mask
    corner = np.empty(width, np.uint32)  # the top left of the four pixels round the point
    to_right = np.empty(width, np.uint32)
    to_below = np.empty(width, np.uint32)
    across = np.empty(width)
    down = np.empty(width)
    for ring in range(height):
        depth = (ring + 0.5) / height
        for k in range(width):
            x, y = start_x[k] + depth * reach_x[k], start_y[k] + depth * reach_y[k]
            inside = (y >= -0.5) & (y < mask_rows - 0.5) & (x >= -0.5) & (x < mask_columns - 0.5)
            usable[ring, k] = inside
            nearest[k] = (np.int32(y + 0.5) * mask_columns + np.int32(x + 0.5)) * inside
            x = min(max((x + 0.5) / block - 0.5, 0.0), columns - 1)
            y = min(max((y + 0.5) / block - 0.5, 0.0), rows - 1)
            left, top = np.int32(x), np.int32(y)
            corner[k] = top * columns + left
            to_right[k] = left < columns - 1
            to_below[k] = (top < rows - 1) * columns
            across[k] = x - left
            down[k] = y - top
        for k in range(width):
            usable[ring, k] &= clear[nearest[k]]
            above = corner[k]
            below = above + to_below[k]
            upper = levels[above] * (1 - across[k]) + levels[above + to_right[k]] * across[k]
            lower = levels[below] * (1 - across[k]) + levels[below + to_right[k]] * across[k]
            strip[ring, k] = upper * (1 - down[k]) + lower * down[k]
