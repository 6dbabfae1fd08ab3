"""The circle searches that the two papers describe, each for its own camera.

Radii are in pixels of a copy 200 pixels wide (320 for MMU), so each profile expects the framing
of its data set but not its resolution.
"""

import numpy as np
from scipy import ndimage

from irislib.arrays import Floats, Image
from irislib.errors import SegmentationError
from irislib.segmentation.daugman import Operator, arcs
from irislib.segmentation.eye import Circle
from irislib.segmentation.filters import blur, closing, opening
from irislib.segmentation.highlights import level_peaks
from irislib.segmentation.views import View, log_levels, view

_PUPIL = Operator(arcs(90, 90, 10), sigma=0.8, cap=0.08)
_UBIRIS_LIMBUS = Operator(arcs(25, 55, 5), sigma=1.2, cap=0.08)
_UPOL_LIMBUS = Operator(arcs(45, 45, 6), sigma=1.2, cap=0.12, threshold=0.06)
_MMU_LIMBUS = Operator(arcs(15, 45, 4), sigma=1.5, cap=0.04)


def ubiris(grey: Image) -> tuple[Circle, Circle]:
    """The limbus from side arcs, which lids and lashes seldom reach; then the pupil inside it."""
    small = view(grey, grey.shape[1] / 200)
    levels = log_levels(small.pixels)
    limbus = _limbus(_UBIRIS_LIMBUS, blur(levels, 1.0), _middle(small, 48), 34, 60)
    pupil = _pupil(levels, limbus, 0.17, 0.5)
    return small.to_image(pupil), small.to_image(limbus)


def upol(grey: Image) -> tuple[Circle, Circle]:
    """The limbus is the first strong response going outwards, before the black frame."""
    small = view(grey, grey.shape[1] / 200)
    levels = log_levels(small.pixels)
    limbus = _limbus(_UPOL_LIMBUS, blur(levels, 0.8), _middle(small, 20), 52, 82)
    pupil = _pupil(levels, limbus, 0.16, 0.48)
    return small.to_image(pupil), small.to_image(limbus)


def mmu(grey: Image) -> tuple[Circle, Circle]:
    """The pupil by stretch, threshold, morphology and seed fill; the limbus on a smoothed stretch."""
    small = view(grey, grey.shape[1] / 320)
    pupil = _darkest_blob(small.pixels)
    smooth = blur(closing(log_levels(small.pixels), 1), 1.5)
    around = pupil._replace(radius=5)
    limbus = _limbus(_MMU_LIMBUS, smooth, around, max(42, pupil.radius + 12), 70)
    return small.to_image(pupil), small.to_image(limbus)


def _middle(small: View, reach: float) -> Circle:
    rows, columns = small.pixels.shape
    return Circle(columns / 2, rows / 2, reach)


def _limbus(operator: Operator, levels: Floats, around: Circle, low: float, high: float) -> Circle:
    if low > high:
        raise SegmentationError("the dark region is too large for this profile's pupil")
    limbus, response = operator.search(levels, around, low, high)
    if response < 0.1 * operator.cap:
        raise SegmentationError("there is no edge where this profile expects the limbus")
    return limbus


def _pupil(levels: Floats, limbus: Circle, low: float, high: float) -> Circle:
    """`low` and `high` are shares of the limbus's radius."""
    # Filling only the middle of the iris leaves the rest of it bright against the pupil.
    middle = view(levels, 1, limbus._replace(radius=0.7 * limbus.radius))
    around = middle.from_image(limbus)._replace(radius=0.17 * limbus.radius)
    filled = blur(level_peaks(middle.pixels), 0.7)
    pupil, _ = _PUPIL.search(filled, around, low * limbus.radius, high * limbus.radius)
    return middle.to_image(pupil)


def _darkest_blob(pixels: Floats) -> Circle:
    """The circle with the centroid and the area of the dark region around the darkest spot."""
    smooth = blur(closing(pixels, 2), 3.0)
    seed = np.unravel_index(smooth.argmin(), smooth.shape)
    stretched = (pixels - smooth[seed]) / max(np.median(pixels) - smooth[seed], 1)
    dark = ndimage.binary_fill_holes(stretched < 0.12)
    regions, _ = ndimage.label(opening(dark.astype(np.float32), 4))
    rows, columns = np.nonzero(regions == regions[seed])
    if not regions[seed]:
        raise SegmentationError("there is no dark region that could be a pupil")
    return Circle(float(columns.mean()), float(rows.mean()), float(np.sqrt(len(rows) / np.pi)))
