"""One pass of the network over a window on the image, and its mask in the image's own pixels."""

import math
from dataclasses import dataclass, replace

import numpy as np
import PIL.Image
from scipy import ndimage

from irislib._support.arrays import Floats, Image, Mask
from irislib.segmentation.auto.network import SIDE_MULTIPLE, STRIDE, predict
from irislib.segmentation.eye import Eye
from irislib.segmentation.outlines import Ellipse, fit_ellipse
from irislib.segmentation.views import BILINEAR, View, window

CLOSE_UP_SIDE = 128
CLOSE_UP_RADIUS = 46  # of the iris, as in the network's training

# Below even odds, since published masks disagree on thin lashes and the network hedges there.
_USABLE = 0.39

_SIDE_BY_SIDE = ndimage.generate_binary_structure(2, 1)  # SciPy would build it at every call


@dataclass(frozen=True, eq=False)
class Look(View):
    """A window that the network was shown, and what it made of it.

    Attributes
    ----------
    name : "frame" or "close-up"
    pixels : uint8, (H, W)
        The window. It is black where it reaches past the image.
    pupil, limbus, usable : float, (H / 2, W / 2)
        The chance that each place is inside the pupil, inside the limbus, and on usable iris.
    """

    name: str
    pupil: Floats
    limbus: Floats
    usable: Floats

    @property
    def maps(self) -> View:
        """Where the maps lie on the image."""
        return View(self.usable, self.corner, STRIDE * self.step)

    def levels(self, where: Mask) -> Image:
        """The window's grey levels at some places of the maps, darkest first."""
        return np.sort(self.pixels[::STRIDE, ::STRIDE][where], kind="stable")  # a radix sort

    def discs(self, chances: Floats, least: float = 0.25, most: int = 1) -> list[Ellipse]:
        """The heaviest patches of a map that exceed `least`, as ellipses in the image's pixels."""
        patches, count = ndimage.label(chances > least, _SIDE_BY_SIDE)
        cover = ((chances - least) / (2 * least)).clip(0, 1)
        covers = [cover]
        if count > 1:
            weights = np.bincount(patches.ravel(), cover.ravel())[1:]
            heaviest = 1 + np.argsort(-weights, kind="stable")[:most]
            covers = [cover * (patches == patch) for patch in heaviest]
        return [self.maps.to_image(fit) for fit in map(fit_ellipse, covers) if fit]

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
    return _square("close-up", picture, limbus, CLOSE_UP_RADIUS, CLOSE_UP_SIDE)


def look_around(picture: PIL.Image.Image, limbus: Ellipse) -> Look:
    """A square that reaches as far from an iris as the face's other eye can be."""
    return _square("frame", picture, limbus, 16, 448)


def _square(name: str, picture: PIL.Image.Image, limbus: Ellipse, radius: int, side: int) -> Look:
    # Whole sixty-fourths keep the last bits of a fit from choosing other pixels.
    step = max(round(limbus.radius / radius * 64), 1) / 64
    corner = limbus.centre + (1 - step * side) * (0.5 + 0.5j)
    corner = complex(round(corner.real * 64), round(corner.imag * 64)) / 64
    return _look(name, picture, corner, step, side, side)


def _look(
    name: str, picture: PIL.Image.Image, corner: complex, step: float, width: int, height: int
) -> Look:
    pixels = window(picture, corner, step, (width, height), reducing_gap=1.3).pixels
    return Look(pixels, corner, step, name, *predict(pixels))


def learned_mask(grey: Image, eye: Eye) -> Mask:
    """The usable iris between boundaries that were found elsewhere."""
    pupil, limbus = eye.outlines
    look = look_closely(PIL.Image.fromarray(grey), limbus).with_mirror_image()
    return paint_mask(look, pupil, limbus, grey)


def paint_mask(look: Look, pupil: Ellipse, limbus: Ellipse, grey: Image) -> Mask:
    """True where the look saw usable iris, between the two outlines, less the highlights."""
    mask = np.zeros(grey.shape, np.bool_)
    scale = STRIDE * look.step
    side = len(look.usable)

    def extent(corner: float, centre: float, size: int) -> tuple[int, int]:
        first = max(corner, centre - limbus.long_radius, 0)
        end = min(corner + scale * side, centre + limbus.long_radius + 2, size)
        return math.ceil(first), math.floor(end)

    left, right = extent(look.corner.real, limbus.centre.real, grey.shape[1])
    top, bottom = extent(look.corner.imag, limbus.centre.imag, grey.shape[0])
    if left >= right or top >= bottom:
        return mask
    near, far = ((complex(*at) - look.corner) / scale for at in ((left, top), (right, bottom)))
    chances = PIL.Image.fromarray((look.usable * 255).astype(np.uint8))
    box = (near.real, near.imag, far.real, far.imag)
    usable = np.asarray(chances.resize((right - left, bottom - top), BILINEAR, box)) > 255 * _USABLE
    usable &= grey[top:bottom, left:right] < _highlight_level(look)
    window = range(top, bottom), range(left, right)
    mask[top:bottom, left:right] = usable & limbus.inside(*window) & ~pupil.inside(*window)
    return mask


def _highlight_level(look: Look) -> int:
    """Far above the iris's own levels. Small highlights slip between the maps' coarse pixels."""
    levels = look.levels(look.usable > 0.5)
    if not len(levels):
        return 256
    usual = int(levels[len(levels) // 2])
    bright = int(levels[len(levels) * 9 // 10])
    level = bright + max(3 * (bright - usual), 40)
    return min(level, 250) if bright < 225 else level
