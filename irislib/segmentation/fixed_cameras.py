"""The circle searches that the two papers describe, each for its own camera.

Radii are in pixels of a copy 200 pixels wide (320 for MMU), so each profile expects the framing
of its data set but not its resolution. Every number here was tuned on that set.
"""

import numpy as np
from scipy import ndimage

from irislib._support.arrays import Floats, Image
from irislib.errors import SegmentationError
from irislib.segmentation.daugman import Operator, arcs
from irislib.segmentation.highlights import level_peaks
from irislib.segmentation.outlines import Circle
from irislib.segmentation.views import blur, log_levels, view

_PUPIL = Operator(arcs(90, 90, 10), sigma=0.8, cap=0.08)
_UBIRIS_LIMBUS = Operator(arcs(25, 55, 5), sigma=1.2, cap=0.12)
# The threshold is above half the cap, so that one side of the eye cannot reach it alone.
_UPOL_LIMBUS = Operator(arcs(60, 60, 5), sigma=1.2, cap=0.15, threshold=0.1)
_MMU_LIMBUS = Operator(arcs(15, 45, 4), sigma=1.5, cap=0.04)
# Eq. 1 just as it is printed. The paper gives no angles or σ, so they are those above.
_PRINTED_PUPIL = Operator(_PUPIL.angles, _PUPIL.sigma, absolute=True)
_PRINTED_UBIRIS = Operator(_UBIRIS_LIMBUS.angles, _UBIRIS_LIMBUS.sigma, absolute=True)
_PRINTED_UPOL = Operator(_UPOL_LIMBUS.angles, _UPOL_LIMBUS.sigma, threshold=6.0, absolute=True)

_WIDTH = 200
_MMU_WIDTH = 320
# The least and the greatest radius of each circle.
_UBIRIS_RADII = (38, 56)
_UPOL_RADII = (58, 82)
_MMU_RADII = (42, 70)
_UPOL_PUPIL_RADII = (14, 34)
_UBIRIS_PUPIL_SHARES = (0.17, 0.5)  # of the limbus's radius
_UPOL_PUPIL_SHARES = (0.16, 0.48)
# How far a centre may lie from where it is expected.
_UBIRIS_REACH = 48
_UPOL_REACH = 20
_MMU_REACH = 5
_PUPIL_REACH = 0.17  # of the limbus's radius

_NARROWEST_IRIS = 12  # from the pupil's edge to the limbus
_WEAKEST_EDGE = 0.004  # the operator's response in a picture with no eye
_PUPIL_DARKNESS = 0.12  # of the way from the darkest level to the median


def _ubiris(pixels: Floats) -> tuple[Circle, Circle]:
    """The limbus from side arcs, which lids and lashes seldom reach; then the pupil inside it."""
    levels = log_levels(pixels)
    limbus = _limbus(
        _UBIRIS_LIMBUS, blur(levels, 1.0), _middle(pixels, _UBIRIS_REACH), *_UBIRIS_RADII
    )
    return _pupil(levels, limbus, *_UBIRIS_PUPIL_SHARES), limbus


def _upol(pixels: Floats) -> tuple[Circle, Circle]:
    """The limbus is the first strong response going outwards, before the black frame."""
    levels = log_levels(pixels)
    limbus = _limbus(_UPOL_LIMBUS, blur(levels, 0.8), _middle(pixels, _UPOL_REACH), *_UPOL_RADII)
    return _pupil(levels, limbus, *_UPOL_PUPIL_SHARES), limbus


def _ubiris_printed(pixels: Floats) -> tuple[Circle, Circle]:
    """Eq. 1 on side arcs of the plain grey levels, once the highlights are filled."""
    levels = level_peaks(pixels)
    limbus = _limbus(_PRINTED_UBIRIS, levels, _middle(pixels, _UBIRIS_REACH), *_UBIRIS_RADII)
    around = limbus._replace(radius=_PUPIL_REACH * limbus.radius)
    low, high = _UBIRIS_PUPIL_SHARES
    pupil, _ = _PRINTED_PUPIL.search(levels, around, low * limbus.radius, high * limbus.radius)
    return pupil, limbus


def _upol_printed(pixels: Floats) -> tuple[Circle, Circle]:
    """Eq. 1 on the plain grey levels: the pupil, then the first strong peak outwards from it."""
    # A smaller circle would settle on the bright ring inside the pupil.
    pupil, _ = _PRINTED_PUPIL.search(pixels, _middle(pixels, _UPOL_REACH), *_UPOL_PUPIL_RADII)
    return pupil, _limbus(_PRINTED_UPOL, pixels, pupil._replace(radius=1), *_UPOL_RADII)


def _mmu(pixels: Floats) -> tuple[Circle, Circle]:
    """The pupil by stretch, threshold, morphology and seed fill; the limbus after smoothing."""
    pupil = _dark_blob(pixels)
    smooth = blur(ndimage.grey_closing(log_levels(pixels), 3), 1.5)
    around = pupil._replace(radius=_MMU_REACH)
    least, high = _MMU_RADII
    low = max(least, pupil.radius + _NARROWEST_IRIS)
    return pupil, _limbus(_MMU_LIMBUS, smooth, around, low, high)


SEARCHES = {
    "ubiris": _ubiris,
    "upol": _upol,
    "mmu": _mmu,
    "ubiris-printed": _ubiris_printed,
    "upol-printed": _upol_printed,
}


def find_circles(grey: Image, profile: str) -> tuple[Circle, Circle]:
    width = _MMU_WIDTH if profile == "mmu" else _WIDTH
    small = view(grey, grey.shape[1] / width)
    pupil, limbus = SEARCHES[profile](small.pixels)
    return small.to_image(pupil), small.to_image(limbus)


def _middle(pixels: Floats, reach: float) -> Circle:
    rows, columns = pixels.shape
    return Circle(columns / 2, rows / 2, reach)


def _limbus(operator: Operator, levels: Floats, around: Circle, low: float, high: float) -> Circle:
    if low > high:
        raise _not_found("pupil")
    limbus, response = operator.search(levels, around, low, high)
    if response < _WEAKEST_EDGE:
        raise _not_found("limbus")
    return limbus


def _pupil(levels: Floats, limbus: Circle, low: float, high: float) -> Circle:
    """`low` and `high` are shares of the limbus's radius."""
    # Filling only the middle of the iris leaves the rest of it bright against the pupil.
    middle = view(levels, 1, limbus._replace(radius=0.7 * limbus.radius))
    around = middle.from_image(limbus)._replace(radius=_PUPIL_REACH * limbus.radius)
    filled = blur(level_peaks(middle.pixels), 0.7)
    pupil, _ = _PUPIL.search(filled, around, low * limbus.radius, high * limbus.radius)
    return middle.to_image(pupil)


def _dark_blob(pixels: Floats) -> Circle:
    """The circle with the centroid and the area of the largest round, dark region."""
    # Closing removes lashes, and opening removes highlights.
    pixels = ndimage.grey_opening(ndimage.grey_closing(pixels, 3), 9)
    black = blur(pixels, 3.0).min()
    dark = (pixels - black) / max(np.median(pixels) - black, 1) < _PUPIL_DARKNESS
    filled = 1 - level_peaks((~dark).astype(np.float32))
    regions, count = ndimage.label(ndimage.grey_opening(filled, 9))
    if not count:
        raise _not_found("pupil")
    areas = np.bincount(regions.ravel())[1:]
    sides = np.array([max(regions[box].shape) for box in ndimage.find_objects(regions)])
    roundness = areas / sides**2  # an eyebrow is dark and large too, but fills little of its square
    best = 1 + np.argmax(areas * roundness**4)
    rows, columns = np.nonzero(regions == best)
    return Circle(float(columns.mean()), float(rows.mean()), float(np.sqrt(len(rows) / np.pi)))


def _not_found(part: str) -> SegmentationError:
    return SegmentationError(
        f"The image has no {part} where this profile expects one. If it shows an open eye from "
        'another camera, use profile="auto".'
    )
