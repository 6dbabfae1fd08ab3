"""Daugman's rubber sheet: the ring between the pupil and the limbus, unrolled into a rectangle."""

from typing import cast

import numpy as np
from scipy import ndimage

from irislib._support import checks
from irislib._support.arrays import Floats, Image, Mask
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
    if isinstance(image, np.ndarray) and image.ndim == 2 and image.dtype.kind == "f":
        _, eye = checked(np.nan_to_num(image).clip(0, 255).astype(np.uint8), eye)
        return rubber_sheet(image.astype(np.float32), eye, height, width)
    pixels, eye = checked(cast(Picture, image), eye)
    return rubber_sheet(red_channel(pixels), eye, height, width)


def rubber_sheet(plane: Image | Floats, eye: Eye, height: int, width: int) -> tuple[Floats, Mask]:
    """`unwrap`, for one channel and an eye that is `checked` already."""
    turn = np.exp(-2j * np.pi * np.arange(width) / width)
    inner, outer = (np.stack([p.imag, p.real]) for p in (each.at(turn) for each in eye.outlines))
    depth = (np.arange(height)[:, None] + 0.5) / height
    points = inner[:, None] + depth * (outer - inner)[:, None]
    strip = ndimage.map_coordinates(plane, points, np.float32, order=1, mode="nearest")
    rows, columns = np.floor(points + 0.5).astype(np.intp)
    inside = (rows >= 0) & (rows < plane.shape[0]) & (columns >= 0) & (columns < plane.shape[1])
    return strip, inside & eye.mask.take(rows * plane.shape[1] + columns, mode="clip")
