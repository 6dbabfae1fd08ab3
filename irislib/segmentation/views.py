"""Rescaled windows on an image, so that each step works at the size that suits it."""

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
HALF_A_PIXEL = 0.5 + 0.5j  # from a pixel's corner to its centre
Outline = TypeVar("Outline", Circle, Ellipse)

_ROUNDING = 1e-6  # a window's pixel that sticks out by less still counts as within the image

# For `log_levels`. These were tuned on UBIRIS, UPOL and MMU.
_BLACK = 0.002  # the quantile that is taken for black, so that a few stray pixels do not set it
_WHITE = 0.98  # the same for white, which highlights must not set
_LEAST_RANGE = 16  # grey levels; stretching a flatter picture would show only its noise
_LOG_FLOOR = 0.15  # keeps the noise in a black pupil from becoming the strongest edge


@dataclass(frozen=True, eq=False)
class View:
    """A rescaled part of an image.

    Attributes
    ----------
    pixels
    corner
        Where its top left corner lies on the image, as x + iy.
    step
        How many of the image's pixels one of its own spans.
    """

    pixels: NDArray[Any]
    corner: complex
    step: float

    def to_image(self, outline: Outline) -> Outline:
        """An outline in the view's pixels, as it lies on the image."""
        origin = self.corner + (self.step - 1) * HALF_A_PIXEL
        return outline.moved(self.step, origin)

    def from_image(self, outline: Outline) -> Outline:
        """An outline in the image's pixels, as it lies on the view."""
        scale = 1 / self.step
        origin = (scale - 1) * HALF_A_PIXEL - scale * self.corner
        return outline.moved(scale, origin)


def window(
    picture: PIL.Image.Image,
    corner: complex,
    step: float,
    size: tuple[int, int],
    reducing_gap: float | None = None,
) -> NDArray[Any]:
    """The pixels of a `View` of this (width, height). They are black past the picture.

    `reducing_gap` is Pillow's: it trades a little accuracy for speed.
    """
    width, height = size
    first_x, count_x, left, right = _overlap(corner.real, step, width, picture.width)
    first_y, count_y, top, bottom = _overlap(corner.imag, step, height, picture.height)
    canvas = PIL.Image.new(picture.mode, size)
    if min(count_x, count_y) > 0:
        box = (left, top, right, bottom)
        part = picture.resize((count_x, count_y), BILINEAR, box, reducing_gap)
        canvas.paste(part, (first_x, first_y))
    return np.array(canvas)


def _overlap(start: float, step: float, count: int, size: int) -> tuple[int, int, float, float]:
    """Along one axis: the window's first pixel within the image, and how many are.

    Then where those begin and end on the image.
    """
    first = max(math.ceil(-start / step - _ROUNDING), 0)
    end = min(math.floor((size - start) / step + _ROUNDING), count)
    begins = max(start + first * step, 0)
    ends = min(start + end * step, size)
    return first, end - first, begins, ends


def view(plane: NDArray[Any], step: float, around: Circle | None = None, mode: str = "F") -> View:
    """Resample a plane, or its part in a circle's bounding square.

    `mode` is Pillow's name for the type of the result: "F" for float32, or "1" for bool.
    """
    height, width = plane.shape
    x, y, radius = around or (0, 0, math.inf)
    left, columns = _extent(x, radius, width, step)
    top, rows = _extent(y, radius, height, step)
    corner = complex(left, top)
    picture = PIL.Image.fromarray(plane).convert(mode)
    return View(window(picture, corner, step, (columns, rows)), corner, step)


def _extent(centre: float, radius: float, size: int, step: float) -> tuple[int, int]:
    """Along one axis: the image's pixel at which a view starts, and the view's length."""
    start = int(min(max(centre - radius, 0), size - 1))
    end = int(min(centre + radius + 2, size))
    return start, max(int((end - start) / step), 2)


def close_up(plane: NDArray[Any], eye: Eye, radius: float, reach: float) -> tuple[Floats, Eye]:
    """A plane out to `reach` iris radii, rescaled to give the iris this `radius`; and its eye."""
    step = eye.limbus.radius / radius
    around = eye.limbus.scaled(reach)
    near = view(plane, step, around)
    mask = view(eye.mask, step, around, "1").pixels
    pupil = near.from_image(eye.pupil)
    limbus = near.from_image(eye.limbus)
    return near.pixels, replace(eye, pupil=pupil, limbus=limbus, mask=mask)


def quantile(ordered: NDArray[Any], share: float) -> Any:
    """The value that lies this share of the way through a sorted array."""
    return ordered[int(share * len(ordered))]


def log_levels(pixels: Floats) -> Floats:
    """Stretch, then take logarithms: an edge then counts the same in shadow as in full light."""
    sample = np.sort(pixels[::3, ::3], axis=None)
    black = quantile(sample, _BLACK)
    white = quantile(sample, _WHITE)
    stretched = np.maximum(pixels - black, 0) / max(white - black, _LEAST_RANGE)
    levels: Floats = np.log(stretched + _LOG_FLOOR)
    return levels


def blur(pixels: Floats, sigma: float) -> Floats:
    """A Gaussian blur, with `sigma` in pixels."""
    blurred: Floats = ndimage.gaussian_filter(pixels, sigma, mode="nearest", truncate=2.5)
    return blurred
