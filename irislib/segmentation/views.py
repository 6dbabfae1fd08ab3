"""Rescaled windows on an image, so that each step works at the size that suits it; their levels."""

import math
from dataclasses import dataclass, replace
from typing import Any, TypeVar

import numpy as np
import PIL.Image
from numpy.typing import NDArray
from scipy import ndimage

from irislib._support.arrays import Floats
from irislib.segmentation.eye import Eye
from irislib.segmentation.outlines import Circle, Ellipse

BILINEAR = PIL.Image.Resampling.BILINEAR
Outline = TypeVar("Outline", Circle, Ellipse)

# Tuned on UBIRIS, UPOL and MMU.
_LEAST_RANGE = 16  # grey levels; stretching a flatter picture would show only its noise
_LOG_FLOOR = 0.15  # keeps the noise in a black pupil from becoming the strongest edge


@dataclass(frozen=True, eq=False)
class View:
    """`pixels` shows an image from the `corner` x + iy on, `step` of its pixels to a pixel."""

    pixels: NDArray[Any]
    corner: complex
    step: float

    def to_image(self, outline: Outline) -> Outline:
        """The outline in the image's pixels. A pixel's centre lies half a step from its corner."""
        return outline.moved(self.step, self.corner + (self.step - 1) * (0.5 + 0.5j))

    def from_image(self, outline: Outline) -> Outline:
        scale = 1 / self.step
        return outline.moved(scale, (scale - 1) * (0.5 + 0.5j) - scale * self.corner)


def window(
    picture: PIL.Image.Image, corner: complex, step: float, size: tuple[int, int], **how: Any
) -> View:
    """A view of this (width, height), which is black past the picture. `how` goes to Pillow."""
    canvas = PIL.Image.new(picture.mode, size)
    first_x, end_x, left, right = _overlap(corner.real, step, size[0], picture.width)
    first_y, end_y, top, bottom = _overlap(corner.imag, step, size[1], picture.height)
    if first_x < end_x and first_y < end_y:
        part = (end_x - first_x, end_y - first_y)
        box = (left, top, right, bottom)
        canvas.paste(picture.resize(part, BILINEAR, box, **how), (first_x, first_y))
    return View(np.array(canvas), corner, step)


def view(plane: NDArray[Any], step: float, around: Circle | None = None, mode: str = "F") -> View:
    """Resample a plane, or its part in a circle's bounding square, in one of Pillow's modes."""
    height, width = plane.shape
    left = 0
    top = 0
    right = width
    bottom = height
    if around is not None:
        left = int(min(max(around.x - around.radius, 0), width - 1))
        top = int(min(max(around.y - around.radius, 0), height - 1))
        right = int(min(around.x + around.radius + 2, width))
        bottom = int(min(around.y + around.radius + 2, height))
    size = max(int((right - left) / step), 2), max(int((bottom - top) / step), 2)
    return window(PIL.Image.fromarray(plane).convert(mode), complex(left, top), step, size)


def close_up(
    plane: NDArray[Any], eye: Eye, radius: float, reach: float, mode: str = "F"
) -> tuple[NDArray[Any], Eye]:
    """A plane out to `reach` iris radii, rescaled to give the iris this `radius`; and its eye."""
    step = eye.limbus.radius / radius
    around = eye.limbus._replace(radius=reach * eye.limbus.radius)
    near = view(plane, step, around, mode)
    mask = view(eye.mask, step, around, "1").pixels
    pupil, limbus = near.from_image(eye.pupil), near.from_image(eye.limbus)
    return near.pixels, replace(eye, pupil=pupil, limbus=limbus, mask=mask)


def _overlap(start: float, step: float, count: int, size: int) -> tuple[int, int, float, float]:
    """Along one axis: the window's pixels that lie within the image, and what they cover of it."""
    first = max(math.ceil(-start / step - 1e-6), 0)
    end = min(math.floor((size - start) / step + 1e-6), count)
    return first, end, max(start + first * step, 0), min(start + end * step, size)


def log_levels(pixels: Floats) -> Floats:
    """Stretch, then take logarithms: an edge then counts the same in shadow as in full light."""
    sample = np.sort(pixels[::3, ::3], axis=None)
    # A few stray pixels and highlights do not set black and white.
    black, white = sample[int(0.002 * len(sample))], sample[int(0.98 * len(sample))]
    stretched = np.maximum(pixels - black, 0) / max(white - black, _LEAST_RANGE)
    return np.asarray(np.log(stretched + _LOG_FLOOR))


def blur(pixels: Floats, sigma: float) -> Floats:
    return np.asarray(ndimage.gaussian_filter(pixels, sigma, mode="nearest", truncate=2.5))
