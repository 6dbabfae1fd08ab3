"""Search again where the first search may have been misled.

The red channel shows a brown iris best, but it hides a pupil that glows red from a flash.
An iris that was cut out on black has no sclera for the network to find, so one is painted in.
"""

from contextlib import suppress
from dataclasses import replace

import numpy as np
from scipy import ndimage

from irislib._support.arrays import Image, Mask
from irislib.errors import SegmentationError
from irislib.segmentation.auto.looks import Look
from irislib.segmentation.auto.search import NoEyeError, find_eye
from irislib.segmentation.eye import Eye

_BLACK = 12  # allows for JPEG's ripples
_AROUND_LIMBUS = np.exp(2j * np.pi * np.arange(36) / 36)


def find_eye_in_colour(image: Image, red: Image, looks: list[Look] | None = None) -> Eye:
    """Search the red channel, and the green one if that shows no eye."""
    try:
        return _find_eye_or_cutout(red, looks)
    except NoEyeError:
        if image.ndim == 3:
            with suppress(SegmentationError):
                return find_eye(np.ascontiguousarray(image[..., 1]), looks)
        raise


def _find_eye_or_cutout(grey: Image, looks: list[Look] | None = None) -> Eye:
    """`find_eye`, with a second search if the iris seems to stand alone on black."""
    border = np.concatenate([grey[0], grey[-1], grey[:, 0], grey[:, -1]])
    if np.count_nonzero(border <= _BLACK) < 0.9 * len(border):
        return find_eye(grey, looks)
    try:
        eye = find_eye(grey, looks)
        if not _stands_alone(grey, eye) or (backdrop := _backdrop(grey)) is None:
            return eye
    except SegmentationError:
        if (backdrop := _backdrop(grey)) is None:
            raise
    sclera = np.uint8(min(1.5 * np.median(grey[~backdrop]), 255))
    with suppress(SegmentationError):
        eye = find_eye(np.where(backdrop, sclera, grey), looks)
        if _stands_alone(grey, eye):
            return replace(eye, mask=eye.mask & ~backdrop)
    raise SegmentationError(
        "The image shows a patch on black, in which no open eye was found. If it is an iris that "
        "was cut out, use the whole photograph, or give its circles in a listing."
    )


def _backdrop(grey: Image) -> Mask | None:
    """The black that reaches the border; None if the picture is merely dark."""
    patches, _ = ndimage.label(np.pad(grey <= _BLACK, 1, constant_values=True))
    backdrop: Mask = ndimage.binary_dilation(patches == 1)[1:-1, 1:-1]
    lit = not backdrop.all() and np.median(grey[~backdrop]) > 2 * _BLACK
    return backdrop if lit and np.median(grey[backdrop]) <= _BLACK / 4 else None


def _stands_alone(grey: Image, eye: Eye) -> bool:
    """Whether black lies around most of the limbus, with no rim of sclera between the two."""
    x, y, radius = eye.limbus
    points = complex(x, y) + np.outer([0.85, 1.05, 1.15], radius * _AROUND_LIMBUS)
    iris, rim, beyond = ndimage.map_coordinates(grey, [points.imag, points.real], order=0)
    return bool(np.mean(beyond <= _BLACK) > 0.6 and np.mean(rim > 1.15 * np.median(iris)) < 0.4)
