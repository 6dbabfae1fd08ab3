"""An iris that was cut out on black has no sclera for the network to find, so one is painted in."""

from contextlib import suppress
from dataclasses import replace

import numpy as np
from scipy import ndimage

from irislib._support.arrays import Image, Mask
from irislib.errors import SegmentationError
from irislib.segmentation.auto.looks import Look
from irislib.segmentation.auto.search import find_eye
from irislib.segmentation.eye import Eye

_BLACK = 12  # allows for JPEG's ripples
_AROUND = np.exp(2j * np.pi * np.arange(36) / 36)


def find_eye_or_cutout(grey: Image, looks: list[Look] | None = None) -> Eye:
    """`find_eye`, with a second search if the iris seems to stand alone on black."""
    try:
        eye = find_eye(grey, looks)
        if (backdrop := _backdrop(grey) if _stands_alone(grey, eye) else None) is None:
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
    if np.mean(np.concatenate([grey[0], grey[-1], grey[:, 0], grey[:, -1]]) <= _BLACK) < 0.9:
        return None
    patches, _ = ndimage.label(np.pad(grey <= _BLACK, 1, constant_values=True))
    backdrop: Mask = ndimage.binary_dilation(patches == 1)[1:-1, 1:-1]
    lit = not backdrop.all() and np.median(grey[~backdrop]) > 2 * _BLACK
    return backdrop if lit and np.median(grey[backdrop]) <= _BLACK / 4 else None


def _stands_alone(grey: Image, eye: Eye) -> bool:
    """Whether black lies around most of the limbus, with no rim of sclera between the two."""
    x, y, radius = eye.limbus
    points = complex(x, y) + np.outer([0.85, 1.05, 1.15], radius * _AROUND)
    iris, rim, beyond = ndimage.map_coordinates(grey, [points.imag, points.real], order=0)
    return bool(np.mean(beyond <= _BLACK) > 0.6 and np.mean(rim > 1.15 * np.median(iris)) < 0.4)
