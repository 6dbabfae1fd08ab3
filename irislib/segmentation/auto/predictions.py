"""One pass of the network over a window on the image, and its mask in the image's own pixels."""

import math
from dataclasses import dataclass, replace

import numpy as np
import PIL.Image
from scipy import ndimage

from irislib._support.arrays import Floats, Image, Mask
from irislib.segmentation.auto.network import SIDE_MULTIPLE, STRIDE, predict
from irislib.segmentation.eye import Eye
from irislib.segmentation.outlines import Ellipse, between, fit_ellipse
from irislib.segmentation.views import BILINEAR, HALF_A_PIXEL, View, quantile, window

# The windows, in their own pixels.
CLOSE_UP_SIDE = 128
CLOSE_UP_RADIUS = 46  # of the iris, as in the network's training
_FACE_SIDE = 448  # reaches as far from an iris as the face's other eye can be
_FACE_RADIUS = 16  # of the iris in that window
_REDUCING_GAP = 1.3  # Pillow first shrinks by a whole factor, to within this of the final size

# The mask. The model card says which images `auto` was tuned on.
_USABLE = 0.39  # below even odds, since the network hedges on thin lashes, as published masks do
_BRIGHT_TEXTURE = 0.9  # the quantile of the iris's levels that stands for its bright parts
_HIGHLIGHT_GAPS = 3  # a highlight lies so many times further above those than they above the median
_LEAST_HIGHLIGHT_GAP = 40  # and at least so many grey levels
_WHITE = 250  # a level that may have been clipped, and so is a highlight
_PALE_IRIS = 225  # unless the bright parts of the iris reach this

_FOUR_CONNECTED = ndimage.generate_binary_structure(2, 1)  # SciPy would build it at every call


@dataclass(frozen=True, eq=False)
class Prediction(View):
    """A window that the network was shown, and the three maps that it drew of it.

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
        levels = self.pixels[::STRIDE, ::STRIDE][where]
        return np.sort(levels, kind="stable")  # a radix sort, which is the quickest for bytes

    def ellipses(self, chances: Floats, least: float = 0.25, most: int = 1) -> list[Ellipse]:
        """The `most` heaviest patches of a map that exceed `least`, in the image's pixels."""
        patches, count = ndimage.label(chances > least, _FOUR_CONNECTED)
        # A place is not covered at the least chance, and wholly at three times that.
        cover = ((chances - least) / (2 * least)).clip(0, 1)
        covers = [cover]
        if count > 1:
            weights = np.bincount(patches.ravel(), cover.ravel())[1:]
            heaviest = 1 + np.argsort(-weights, kind="stable")[:most]  # patches count from 1
            covers = [cover * (patches == patch) for patch in heaviest]
        return [self.maps.to_image(fit) for fit in map(fit_ellipse, covers) if fit]

    def with_mirror_image(self) -> "Prediction":
        """Averaged with a prediction for the mirrored window, which makes other errors."""
        mirrored = predict(self.pixels[:, ::-1])[..., ::-1]
        pupil, limbus, usable = np.add([self.pupil, self.limbus, self.usable], mirrored) / 2
        return replace(self, pupil=pupil, limbus=limbus, usable=usable)


def predict_frame(picture: PIL.Image.Image, step: float) -> Prediction:
    """The whole picture, at `step` of its pixels to a pixel."""
    reduced = np.divide(picture.size, step)
    # The network takes only some sizes, so the picture lies in the middle of a black frame.
    # A sliver of a hundredth is cut off, and does not enlarge the frame.
    size = np.ceil(reduced / SIDE_MULTIPLE - 0.01).astype(int) * SIDE_MULTIPLE
    border = np.round((size - reduced) / 2)
    return _predict("frame", picture, -complex(*border) * step, step, size.tolist())


def predict_close_up(picture: PIL.Image.Image, limbus: Ellipse) -> Prediction:
    """A square around an iris, at the size that the network knows best."""
    return _predict_square("close-up", picture, limbus, CLOSE_UP_RADIUS, CLOSE_UP_SIDE)


def predict_face(picture: PIL.Image.Image, limbus: Ellipse) -> Prediction:
    """A square around an iris that would hold the face's other eye too."""
    return _predict_square("frame", picture, limbus, _FACE_RADIUS, _FACE_SIDE)


def _predict_square(
    name: str, picture: PIL.Image.Image, limbus: Ellipse, radius: int, side: int
) -> Prediction:
    # Whole sixty-fourths keep the last bits of a fit from choosing other pixels.
    step = max(round(limbus.radius / radius * 64), 1) / 64
    corner = limbus.centre + (1 - step * side) * HALF_A_PIXEL
    corner = complex(round(corner.real * 64), round(corner.imag * 64)) / 64
    return _predict(name, picture, corner, step, (side, side))


def _predict(
    name: str, picture: PIL.Image.Image, corner: complex, step: float, size: tuple[int, int]
) -> Prediction:
    pixels = window(picture, corner, step, size, _REDUCING_GAP)
    pupil, limbus, usable = predict(pixels)
    return Prediction(pixels, corner, step, name, pupil, limbus, usable)


def learned_mask(grey: Image, eye: Eye) -> Mask:
    """The usable iris between boundaries that were found elsewhere."""
    pupil, limbus = eye.outlines
    close_up = predict_close_up(PIL.Image.fromarray(grey), limbus).with_mirror_image()
    return paint_mask(close_up, pupil, limbus, grey)


def paint_mask(close_up: Prediction, pupil: Ellipse, limbus: Ellipse, grey: Image) -> Mask:
    """True where the close-up shows usable iris, between the two outlines, less the highlights."""
    mask = np.zeros(grey.shape, np.bool_)
    height, width = grey.shape
    corner = close_up.corner
    step = close_up.maps.step

    def extent(start: float, centre: float, size: int) -> tuple[int, int]:
        """Along one axis: the pixels that lie in the close-up, the limbus and the image."""
        first = max(start, centre - limbus.long_radius, 0)
        end = min(start + step * len(close_up.usable), centre + limbus.long_radius + 2, size)
        return math.ceil(first), math.floor(end)

    left, right = extent(corner.real, limbus.centre.real, width)
    top, bottom = extent(corner.imag, limbus.centre.imag, height)
    if left >= right or top >= bottom:
        return mask

    # Enlarge that part of the map to the image's pixels.
    top_left = (complex(left, top) - corner) / step
    bottom_right = (complex(right, bottom) - corner) / step
    box = (top_left.real, top_left.imag, bottom_right.real, bottom_right.imag)
    chances = PIL.Image.fromarray((close_up.usable * 255).astype(np.uint8))
    enlarged = chances.resize((right - left, bottom - top), BILINEAR, box)

    usable = np.asarray(enlarged) > 255 * _USABLE
    usable &= grey[top:bottom, left:right] < _highlight_level(close_up)
    usable &= between(pupil, limbus, np.arange(top, bottom), np.arange(left, right))
    mask[top:bottom, left:right] = usable
    return mask


def _highlight_level(close_up: Prediction) -> int:
    """Far above the iris's own levels. Small highlights slip between the maps' coarse pixels."""
    levels = close_up.levels(close_up.usable > 0.5)
    if not levels.size:
        return 256
    median = int(quantile(levels, 0.5))
    bright = int(quantile(levels, _BRIGHT_TEXTURE))
    level = bright + max(_HIGHLIGHT_GAPS * (bright - median), _LEAST_HIGHLIGHT_GAP)
    if bright >= _PALE_IRIS:
        return level
    return min(level, _WHITE)
