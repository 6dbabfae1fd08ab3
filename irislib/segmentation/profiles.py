"""`segment`: pick a circle search by name, add the noise mask, and refuse what is not an eye."""

from collections.abc import Callable

import numpy as np

from irislib.arrays import Image
from irislib.errors import ImageError, ParameterError, SegmentationError
from irislib.images import MAX_PIXELS, red_channel
from irislib.segmentation import papers
from irislib.segmentation.eye import Circle, Eye
from irislib.segmentation.locate import locate
from irislib.segmentation.masks import noise_mask

_SEARCHES: dict[str, Callable[[Image], tuple[Circle, Circle]]] = {
    "auto": locate,
    "ubiris": papers.ubiris,
    "upol": papers.upol,
    "mmu": papers.mmu,
}
PROFILES = tuple(_SEARCHES)
MIN_SIDE = 32
MAX_ASPECT = 8
_MIN_LEVELS = 8


def segment(image: Image, profile: str = "auto") -> Eye:
    """Find the pupil, the limbus and the usable iris.

    Parameters
    ----------
    image
        uint8, (H, W) or (H, W, 3) RGB, as `read_image` gives. Colour is reduced to its red
        channel, where a brown iris differs most from its pupil.
    profile
        "auto" for any camera, or a paper's search for its own data set: "ubiris", "upol", "mmu".

    Raises
    ------
    SegmentationError
        If the image shows no open eye. The papers' profiles assume that it shows one, and
        refuse only an image without edges.

    Examples
    --------
    >>> from irislib.datasets.synthetic import render
    >>> image, truth = render(person=1, shot=1)
    >>> segment(image).limbus.gap(truth.limbus) < 0.1 * truth.limbus.radius
    True
    """
    if profile not in PROFILES:
        raise ParameterError(f"profile {profile!r} is unknown: use one of {', '.join(PROFILES)}.")
    grey = _checked_grey(image)
    pupil, limbus = _SEARCHES[profile](grey)
    return Eye(pupil, limbus, noise_mask(grey, pupil, limbus))


def _checked_grey(image: Image) -> Image:
    if not isinstance(image, np.ndarray):
        raise ImageError(
            f"image is a {type(image).__name__}, not an array: pass irislib.read_image(path)."
        )
    if image.dtype != np.uint8 or image.ndim < 2 or image.shape[2:] not in ((), (3,)):
        raise ImageError(
            f"image is {image.dtype} with shape {image.shape}, not uint8 with shape (H, W) or "
            "(H, W, 3): convert it, or read the file with irislib.read_image."
        )
    height, width = image.shape[:2]
    if height * width > MAX_PIXELS:
        raise ImageError(f"image has more than {MAX_PIXELS // 10**6} megapixels: crop it.")
    if min(height, width) < max(MIN_SIDE, max(height, width) / MAX_ASPECT):
        raise SegmentationError(
            f"The image is {width}×{height}, too small or narrow to show an iris. Use one with "
            f"sides of at least {MIN_SIDE} pixels, within a factor of {MAX_ASPECT} of each other."
        )
    grey = red_channel(image)
    if np.ptp(grey) < _MIN_LEVELS:
        raise SegmentationError("The image is blank. Use a well-lit picture of an open eye.")
    return grey
