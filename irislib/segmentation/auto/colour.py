"""The red channel shows a brown iris best, but it hides a glowing pupil and a bloodshot sclera."""

from contextlib import suppress

import numpy as np

from irislib._support.arrays import Floats, Image
from irislib.errors import SegmentationError
from irislib.segmentation.auto.cutouts import find_eye_or_cutout
from irislib.segmentation.auto.looks import Look
from irislib.segmentation.auto.search import find_eye
from irislib.segmentation.eye import Eye

_AROUND = np.exp(2j * np.pi * np.arange(48) / 48)


def find_eye_in_colour(image: Image, red: Image, looks: list[Look] | None = None) -> Eye:
    """Search the red channel, and search again if the colours show that it misled."""
    try:
        eye = find_eye_or_cutout(red, looks)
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
