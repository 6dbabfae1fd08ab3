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
from irislib.segmentation.auto.predictions import Prediction
from irislib.segmentation.auto.search import NoEyeError, find_eye
from irislib.segmentation.eye import Eye

# What tells a cut-out iris on a black backdrop from a dark photograph.
_BLACK = 12  # grey levels, which allow for JPEG's ripples
_BLACK_BORDER = 0.9  # the share of the picture's border that is black
_BRIGHTEST_BACKDROP = 3  # its median level
_DARKEST_CUTOUT = 24  # the median level of all the rest
_PAINTED_SCLERA = 1.5  # times that median

# Three circles, in iris radii: on the iris, where a rim of sclera would be, and beyond that.
_CIRCLES = (0.85, 1.05, 1.15)
_DIRECTIONS = np.exp(2j * np.pi * np.arange(36) / 36)
_BLACK_BEYOND = 0.6  # around a cut-out, more than this share of the outer circle is black,
_SCLERA_ON_RIM = 0.4  # and less than this share of the rim is sclera
_PALER = 1.15  # sclera is so many times brighter than the iris, at least


def find_eye_in_colour(image: Image, red: Image, predictions: list[Prediction]) -> Eye:
    """Search the red channel, and the green one if that shows no eye."""
    try:
        return _find_eye_or_cutout(red, predictions)
    except NoEyeError:
        if image.ndim == 3:
            green = np.ascontiguousarray(image[..., 1])
            with suppress(SegmentationError):
                return find_eye(green, predictions)
        raise


def _find_eye_or_cutout(grey: Image, predictions: list[Prediction]) -> Eye:
    """`find_eye`, with a second search if the iris seems to stand alone on black."""
    border = np.concatenate([grey[0], grey[-1], grey[:, 0], grey[:, -1]])
    if np.mean(border <= _BLACK) < _BLACK_BORDER:
        return find_eye(grey, predictions)

    # A whole eye may lie in a black frame too, as in UPOL. The backdrop is slow to find, so it is
    # sought only if the plain search fails, or finds an iris without sclera.
    try:
        eye = find_eye(grey, predictions)
        if not _stands_alone(grey, eye):
            return eye
        backdrop = _backdrop(grey)
        if backdrop is None:
            return eye
    except SegmentationError:
        backdrop = _backdrop(grey)
        if backdrop is None:
            raise

    sclera = np.uint8(min(_PAINTED_SCLERA * np.median(grey[~backdrop]), 255))
    with suppress(SegmentationError):
        eye = find_eye(np.where(backdrop, sclera, grey), predictions)
        if _stands_alone(grey, eye):
            return replace(eye, mask=eye.mask & ~backdrop)
    raise SegmentationError(
        "The image shows a patch on black, in which no open eye was found. If it is an iris that "
        "was cut out, use the whole photograph, or give its circles in a listing."
    )


def _backdrop(grey: Image) -> Mask | None:
    """The black that reaches the border; None if the picture is merely dark."""
    # A black frame joins all of it into one patch, which is the first to be numbered.
    framed = np.pad(grey <= _BLACK, 1, constant_values=True)
    patches, _ = ndimage.label(framed)
    backdrop: Mask = ndimage.binary_dilation(patches == 1)[1:-1, 1:-1]
    lit = not backdrop.all() and np.median(grey[~backdrop]) > _DARKEST_CUTOUT
    if lit and np.median(grey[backdrop]) <= _BRIGHTEST_BACKDROP:
        return backdrop
    return None


def _stands_alone(grey: Image, eye: Eye) -> bool:
    """Whether black lies around most of the limbus, with no rim of sclera between the two."""
    x, y, radius = eye.limbus
    points = complex(x, y) + np.outer(_CIRCLES, radius * _DIRECTIONS)
    iris, rim, beyond = ndimage.map_coordinates(grey, [points.imag, points.real], order=0)
    black_share: float = np.mean(beyond <= _BLACK)
    sclera_share: float = np.mean(rim > _PALER * np.median(iris))
    return black_share > _BLACK_BEYOND and sclera_share < _SCLERA_ON_RIM
