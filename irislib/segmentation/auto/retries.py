"""Search again where the first search may have been misled.

The red channel shows a brown iris best, but it hides a glowing pupil and a bloodshot sclera. An
iris that was cut out on black has no sclera for the network to find, so one is painted in.
"""

from contextlib import suppress
from dataclasses import replace

import numpy as np
from scipy import ndimage

from irislib._support.arrays import Floats, Image, Mask
from irislib.errors import SegmentationError
from irislib.segmentation.auto.looks import Look
from irislib.segmentation.auto.search import find_eye
from irislib.segmentation.eye import Eye

_AROUND = np.exp(2j * np.pi * np.arange(48) / 48)

_BLACK = 12  # allows for JPEG's ripples
_AROUND_LIMBUS = np.exp(2j * np.pi * np.arange(36) / 36)


def find_eye_in_colour(image: Image, red: Image, looks: list[Look] | None = None) -> Eye:
    """Search the red channel, and search again if the colours show that it misled."""
    try:
        eye = _find_eye_or_cutout(red, looks)
    except SegmentationError:
        if image.ndim == 3 and (glowing := _with_glowing_pupil(image, looks)):
            return glowing
        raise
    if image.ndim == 2:
        return eye
    if _glows(image, eye):
        return _with_glowing_pupil(image, looks) or eye
    ring_red, green, blue = _colour(image, eye, 0.5)
    # A brown iris is orange: it has far more green than blue. Blood has not.
    if ring_red - green > 40 and green - blue < 0.12 * (ring_red - blue):
        with suppress(SegmentationError):
            inner = find_eye(np.where(eye.pupil.disc(red.shape), red, np.uint8(ring_red)), looks)
            if inner.limbus.radius < 1.2 * eye.pupil.radius:
                return inner
        raise SegmentationError(
            "What may be the iris is as red as a bloodshot sclera. Give its circles in a listing."
        )
    return eye


def _with_glowing_pupil(image: Image, looks: list[Look] | None) -> Eye | None:
    with suppress(SegmentationError):
        eye = find_eye(np.ascontiguousarray(image[..., 1]), looks)
        if _glows(image, eye):
            return eye
    return None


def _glows(image: Image, eye: Eye) -> bool:
    red, green, _ = _colour(image, eye, -0.1)
    return bool(red > 2 * green + 10 and red > _colour(image, eye, 0.7)[0])


def _colour(image: Image, eye: Eye, depth: float) -> Floats:
    """The median along a ring. Its `depth` is 0 at the pupil's edge, and 1 at the limbus."""
    inner, outer = (outline.at(_AROUND) for outline in eye.outlines)
    points = inner + depth * (outer - inner)
    rows = points.imag.clip(0, image.shape[0] - 1).astype(int)
    columns = points.real.clip(0, image.shape[1] - 1).astype(int)
    return np.asarray(np.median(image[rows, columns], axis=0))


def _find_eye_or_cutout(grey: Image, looks: list[Look] | None = None) -> Eye:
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
    points = complex(x, y) + np.outer([0.85, 1.05, 1.15], radius * _AROUND_LIMBUS)
    iris, rim, beyond = ndimage.map_coordinates(grey, [points.imag, points.real], order=0)
    return bool(np.mean(beyond <= _BLACK) > 0.6 and np.mean(rim > 1.15 * np.median(iris)) < 0.4)
