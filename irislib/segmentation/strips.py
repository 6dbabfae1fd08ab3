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
        as_bytes = np.nan_to_num(image).clip(0, 255).astype(np.uint8)
        _, eye = checked(as_bytes, eye)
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
    inner, outer = (outline.at(directions(width)) for outline in eye.outlines)
    if block > 1:
        plane = np.array(PIL.Image.fromarray(plane).reduce(block))
    # Copies of one kind keep numba from compiling again for each layout.
    plane = np.require(plane, None, ["C", "W"])
    mask = np.require(eye.mask, None, ["C", "W"])
    _sample(plane, block, mask, inner, outer, strip, usable)
    return strip, usable


@cache
def directions(width: int) -> Points:
    """The direction of each of a strip's columns. The sign is minus, since y grows downwards."""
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
    """Fill `strip` and `usable`, along the lines from the points `inner` to the points `outer`.

    SciPy's ``map_coordinates`` gives the same levels, and is many times slower.

    Each row takes two passes, since the one that works out the positions can use vector
    instructions. They are unsigned, which skips numba's test for negative indices.
    """
    height, width = strip.shape
    mask_rows, mask_columns = mask.shape
    rows, columns = plane.shape
    last_row = rows - 1
    last_column = columns - 1
    levels = plane.ravel()
    clear = mask.ravel()
    start_x, start_y = inner.real.copy(), inner.imag.copy()
    reach_x, reach_y = outer.real - start_x, outer.imag - start_y

    # For each point of a row: its pixel in the mask, and the four around it in the plane.
    in_mask = np.empty(width, np.uint32)
    top_left = np.empty(width, np.uint32)
    to_right = np.empty(width, np.uint32)
    to_below = np.empty(width, np.uint32)
    across = np.empty(width)  # from the top left one, in pixels
    down = np.empty(width)
    for row in range(height):
        depth = (row + 0.5) / height
        for k in range(width):
            # From the corner of the image, and not from the centre of its first pixel.
            x = start_x[k] + depth * reach_x[k] + 0.5
            y = start_y[k] + depth * reach_y[k] + 0.5
            in_frame = (y >= 0) & (y < mask_rows) & (x >= 0) & (x < mask_columns)
            usable[row, k] = in_frame
            in_mask[k] = (np.int32(y) * mask_columns + np.int32(x)) * in_frame
            x = min(max(x / block - 0.5, 0.0), last_column)
            y = min(max(y / block - 0.5, 0.0), last_row)
            left, top = np.int32(x), np.int32(y)
            top_left[k] = top * columns + left
            to_right[k] = left < last_column
            to_below[k] = (top < last_row) * columns
            across[k] = x - left
            down[k] = y - top
        for k in range(width):
            usable[row, k] &= clear[in_mask[k]]
            above = top_left[k]
            below = above + to_below[k]
            right = to_right[k]
            dx, dy = across[k], down[k]
            upper = levels[above] * (1 - dx) + levels[above + right] * dx
            lower = levels[below] * (1 - dx) + levels[below + right] * dx
            strip[row, k] = upper * (1 - dy) + lower * dy
