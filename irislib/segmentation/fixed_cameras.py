"""The circle searches that the two papers describe, each for its own camera.

Lengths are in pixels of a reduced copy of the image, so each profile expects the framing of its
data set but not its resolution. Every number here was tuned on the set that its name gives, and
those of the pupil on UBIRIS and UPOL.
"""

import math

import numpy as np
from scipy import ndimage

from irislib._support.arrays import Floats, Image
from irislib.errors import SegmentationError
from irislib.segmentation.daugman import Operator, arcs
from irislib.segmentation.highlights import level_peaks
from irislib.segmentation.outlines import Circle
from irislib.segmentation.views import blur, log_levels, view

_WIDTH = 200  # of the reduced copy, for UBIRIS and UPOL
_MMU_WIDTH = 320
_WEAKEST_EDGE = 0.004  # the operator's response in a picture with no eye

# The pupil, once the limbus is known. Lids seldom cover it, so the arcs make a whole circle.
_PUPIL = Operator(arcs(90, 90, 10), sigma=0.8, cap=0.08)
_PUPIL_BLUR = 0.7  # σ of the smoothing before the search
_PUPIL_REACH = 0.17  # how far its centre may lie from the limbus's, in iris radii
_PUPIL_WINDOW = 0.7  # the part of the iris whose highlights are filled, in iris radii

# UBIRIS. The arcs lie at the sides, which lids and lashes seldom reach.
_UBIRIS_LIMBUS = Operator(arcs(25, 55, 5), sigma=1.2, cap=0.12)
_UBIRIS_BLUR = 1.0
_UBIRIS_REACH = 48  # how far the limbus's centre may lie from the middle of the picture
_UBIRIS_RADII = (38, 56)  # the limbus's least and greatest
_UBIRIS_DILATIONS = (0.17, 0.5)  # the pupil's least and greatest radius, in iris radii

# UPOL. The threshold is above half the cap, so that one side of the eye cannot reach it alone.
_UPOL_LIMBUS = Operator(arcs(60, 60, 5), sigma=1.2, cap=0.15, threshold=0.1)
_UPOL_BLUR = 0.8
_UPOL_REACH = 20
_UPOL_RADII = (58, 82)
_UPOL_DILATIONS = (0.16, 0.48)
_UPOL_PUPIL_RADII = (14, 34)  # a smaller circle would settle on the bright ring inside the pupil

# Eq. 1 just as it is printed. The paper gives no angles or σ, so they are those above.
_PRINTED_PUPIL = Operator(_PUPIL.angles, _PUPIL.sigma, absolute=True)
_PRINTED_UBIRIS = Operator(_UBIRIS_LIMBUS.angles, _UBIRIS_LIMBUS.sigma, absolute=True)
_PRINTED_UPOL = Operator(_UPOL_LIMBUS.angles, _UPOL_LIMBUS.sigma, threshold=6.0, absolute=True)

# MMU.
_MMU_LIMBUS = Operator(arcs(15, 45, 4), sigma=1.5, cap=0.04)
_MMU_BLUR = 1.5
_MMU_REACH = 5  # how far the limbus's centre may lie from the pupil's
_MMU_RADII = (42, 70)
_MMU_NARROWEST_IRIS = 12  # from the pupil's edge to the limbus
_MMU_LASH = 3  # a dark line that is narrower is removed
_MMU_HIGHLIGHT = 9  # a bright spot that is narrower is removed, and so is a speck beside the pupil
_MMU_BLACK_BLUR = 3.0  # keeps a single dark pixel from setting the level of black
_MMU_PUPIL_DARKNESS = (
    0.12  # the pupil is darker than this share of the way from black to the median
)
_MMU_ROUNDNESS_POWER = 4  # how much a region's shape counts against its area


def _ubiris(pixels: Floats) -> tuple[Circle, Circle]:
    """The limbus from side arcs, and then the pupil inside it."""
    levels = log_levels(pixels)
    smooth = blur(levels, _UBIRIS_BLUR)
    around = _middle(pixels, _UBIRIS_REACH)
    limbus = _limbus(_UBIRIS_LIMBUS, smooth, around, *_UBIRIS_RADII)
    pupil = _pupil_after_filling(levels, limbus, _UBIRIS_DILATIONS)
    return pupil, limbus


def _upol(pixels: Floats) -> tuple[Circle, Circle]:
    """The limbus is the first strong response going outwards, before the black frame."""
    levels = log_levels(pixels)
    smooth = blur(levels, _UPOL_BLUR)
    around = _middle(pixels, _UPOL_REACH)
    limbus = _limbus(_UPOL_LIMBUS, smooth, around, *_UPOL_RADII)
    pupil = _pupil_after_filling(levels, limbus, _UPOL_DILATIONS)
    return pupil, limbus


def _ubiris_printed(pixels: Floats) -> tuple[Circle, Circle]:
    """Eq. 1 on side arcs of the plain grey levels, once the highlights are filled."""
    filled = level_peaks(pixels)
    around = _middle(pixels, _UBIRIS_REACH)
    limbus = _limbus(_PRINTED_UBIRIS, filled, around, *_UBIRIS_RADII)
    pupil = _pupil(_PRINTED_PUPIL, filled, limbus, _UBIRIS_DILATIONS)
    return pupil, limbus


def _upol_printed(pixels: Floats) -> tuple[Circle, Circle]:
    """Eq. 1 on the plain grey levels: the pupil, then the first strong peak outwards from it."""
    around = _middle(pixels, _UPOL_REACH)
    pupil, _ = _PRINTED_PUPIL.search(pixels, around, *_UPOL_PUPIL_RADII)
    limbus = _limbus(_PRINTED_UPOL, pixels, pupil._replace(radius=1), *_UPOL_RADII)
    return pupil, limbus


def _mmu(pixels: Floats) -> tuple[Circle, Circle]:
    """The pupil by stretch, threshold, morphology and seed fill; the limbus after smoothing."""
    pupil = _dark_blob(pixels)
    least, most = _MMU_RADII
    least_radius = max(least, pupil.radius + _MMU_NARROWEST_IRIS)
    if least_radius > most:
        raise _not_found("pupil")
    without_lashes = ndimage.grey_closing(log_levels(pixels), _MMU_LASH)
    smooth = blur(without_lashes, _MMU_BLUR)
    around = pupil._replace(radius=_MMU_REACH)
    limbus = _limbus(_MMU_LIMBUS, smooth, around, least_radius, most)
    return pupil, limbus


SEARCHES = {
    "ubiris": (_ubiris, _WIDTH),
    "upol": (_upol, _WIDTH),
    "mmu": (_mmu, _MMU_WIDTH),
    "ubiris-printed": (_ubiris_printed, _WIDTH),
    "upol-printed": (_upol_printed, _WIDTH),
}
"""Each profile's search, and the width of the copy that it works on."""


def find_circles(grey: Image, profile: str) -> tuple[Circle, Circle]:
    """The pupil and the limbus, in the image's pixels."""
    search, width = SEARCHES[profile]
    reduced = view(grey, grey.shape[1] / width)
    pupil, limbus = search(reduced.pixels)
    return reduced.to_image(pupil), reduced.to_image(limbus)


def _middle(pixels: Floats, reach: float) -> Circle:
    rows, columns = pixels.shape
    return Circle(columns / 2, rows / 2, reach)


def _limbus(operator: Operator, levels: Floats, around: Circle, low: float, high: float) -> Circle:
    limbus, response = operator.search(levels, around, low, high)
    if response < _WEAKEST_EDGE:
        raise _not_found("limbus")
    return limbus


def _pupil(
    operator: Operator, levels: Floats, limbus: Circle, dilations: tuple[float, float]
) -> Circle:
    """The best circle near the middle of the limbus."""
    low, high = np.multiply(dilations, limbus.radius)
    pupil, _ = operator.search(levels, limbus.scaled(_PUPIL_REACH), low, high)
    return pupil


def _pupil_after_filling(levels: Floats, limbus: Circle, dilations: tuple[float, float]) -> Circle:
    # Filling only the middle of the iris leaves the rest of it bright against the pupil.
    middle = view(levels, 1, limbus.scaled(_PUPIL_WINDOW))
    filled = blur(level_peaks(middle.pixels), _PUPIL_BLUR)
    pupil = _pupil(_PUPIL, filled, middle.from_image(limbus), dilations)
    return middle.to_image(pupil)


def _dark_blob(pixels: Floats) -> Circle:
    """The circle with the centroid and the area of the largest round, dark region."""
    without_lashes = ndimage.grey_closing(pixels, _MMU_LASH)
    clean = ndimage.grey_opening(without_lashes, _MMU_HIGHLIGHT)
    black = blur(clean, _MMU_BLACK_BLUR).min()
    stretched = (clean - black) / max(np.median(clean) - black, 1)

    # A highlight leaves a bright island in the pupil, which the fill removes.
    bright = (stretched >= _MMU_PUPIL_DARKNESS).astype(np.float32)
    dark = 1 - level_peaks(bright)
    regions, count = ndimage.label(ndimage.grey_opening(dark, _MMU_HIGHLIGHT))
    if not count:
        raise _not_found("pupil")

    # An eyebrow is dark and large too, but fills little of the square around it.
    areas = np.bincount(regions.ravel())[1:]
    sides = [max(regions[box].shape) for box in ndimage.find_objects(regions)]
    roundness = areas / np.square(sides)
    best = np.argmax(areas * roundness**_MMU_ROUNDNESS_POWER)
    y, x = np.argwhere(regions == best + 1).mean(axis=0).tolist()  # regions count from 1
    return Circle(x, y, math.sqrt(areas[best] / math.pi))


def _not_found(part: str) -> SegmentationError:
    return SegmentationError(
        f"The image has no {part} where this profile expects one. If it shows an open eye from "
        'another camera, use profile="auto".'
    )
