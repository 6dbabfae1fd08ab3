"""One pass of the network over a window on the image."""

import math
from dataclasses import dataclass, replace

import numpy as np
import PIL.Image
from scipy import ndimage

from irislib._support.arrays import Floats, Image
from irislib.segmentation.auto.ellipses import Ellipse, fit_ellipse
from irislib.segmentation.auto.network import SIDE_MULTIPLE, STRIDE, predict

CLOSE_UP_SIDE, CLOSE_UP_RADIUS = 128, 46
BILINEAR = PIL.Image.Resampling.BILINEAR


@dataclass(frozen=True, eq=False)
class Look:
    """What the network was shown, and what it made of it.

    Attributes
    ----------
    name : "frame" or "close-up"
    pixels : uint8, (H, W)
        The window. It is black where it reaches past the image.
    pupil, limbus, usable : float, (H / 2, W / 2)
        The chance that each place is inside the pupil, inside the limbus, and on usable iris.
    corner, step
        The window's top left corner as x + iy from the image's, and image pixels to a pixel.
    """

    name: str
    pixels: Image
    pupil: Floats
    limbus: Floats
    usable: Floats
    corner: complex
    step: float

    def to_image(self, ellipse: Ellipse) -> Ellipse:
        """From the pixels of the maps to those of the image."""
        scale = STRIDE * self.step
        return ellipse.moved(scale, self.corner + (scale - 1) * (0.5 + 0.5j))

    def to_maps(self, ellipse: Ellipse) -> Ellipse:
        scale = 1 / (STRIDE * self.step)
        return ellipse.moved(scale, (scale - 1) * (0.5 + 0.5j) - scale * self.corner)

    def discs(self, chances: Floats, least: float = 0.25, most: int = 1) -> list[Ellipse]:
        """The heaviest patches of a map that exceed `least`, as ellipses in the image's pixels."""
        patches, _ = ndimage.label(chances > least)
        cover = ((chances - least) / (2 * least)).clip(0, 1)
        weights = np.bincount(patches.ravel(), cover.ravel())[1:]
        heaviest = 1 + np.argsort(-weights, kind="stable")[:most]
        fits = (fit_ellipse(cover * (patches == patch)) for patch in heaviest)
        return [self.to_image(fit) for fit in fits if fit]

    def with_mirror_image(self) -> "Look":
        """Averaged with a look at the mirrored window, which makes other errors."""
        pupil, limbus, usable = predict(self.pixels[:, ::-1])[..., ::-1]
        return replace(
            self,
            pupil=(self.pupil + pupil) / 2,
            limbus=(self.limbus + limbus) / 2,
            usable=(self.usable + usable) / 2,
        )


def look_at_frame(picture: PIL.Image.Image, step: float) -> Look:
    """The whole picture, at `step` of its pixels to a pixel."""
    width, height = (
        math.ceil(s / step / SIDE_MULTIPLE - 0.01) * SIDE_MULTIPLE for s in picture.size
    )
    spare = np.round((np.array([width, height]) - np.array(picture.size) / step) / 2)
    return _look("frame", picture, -complex(*spare) * step, step, width, height)


def look_closely(picture: PIL.Image.Image, limbus: Ellipse) -> Look:
    """A square around an iris, at the size that the network knows best."""
    # Whole sixty-fourths keep the last bits of a fit from choosing other pixels.
    step = max(round(limbus.radius / CLOSE_UP_RADIUS * 64), 1) / 64
    corner = limbus.centre + (1 - step * CLOSE_UP_SIDE) * (0.5 + 0.5j)
    corner = complex(round(corner.real * 64), round(corner.imag * 64)) / 64
    return _look("close-up", picture, corner, step, CLOSE_UP_SIDE, CLOSE_UP_SIDE)


def _look(
    name: str, picture: PIL.Image.Image, corner: complex, step: float, width: int, height: int
) -> Look:
    pixels = np.zeros((height, width), np.uint8)
    first_x, end_x, left, right = _overlap(corner.real, step, width, picture.width)
    first_y, end_y, top, bottom = _overlap(corner.imag, step, height, picture.height)
    if first_x < end_x and first_y < end_y:
        size, box = (end_x - first_x, end_y - first_y), (left, top, right, bottom)
        part = picture.resize(size, BILINEAR, box, reducing_gap=1.3)
        pixels[first_y:end_y, first_x:end_x] = np.asarray(part)
    pupil, limbus, usable = predict(pixels)
    return Look(name, pixels, pupil, limbus, usable, corner, step)


def _overlap(start: float, step: float, count: int, size: int) -> tuple[int, int, float, float]:
    """Along one axis: the window's pixels that lie within the image, and what they cover of it."""
    first = max(math.ceil(-start / step - 1e-6), 0)
    end = min(math.floor((size - start) / step + 1e-6), count)
    return first, end, max(start + first * step, 0), min(start + end * step, size)
