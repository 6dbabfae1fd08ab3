"""How good an image of an iris is."""

from typing import NamedTuple

import numpy as np
from scipy import ndimage

from irislib._support.arrays import Floats, Integers, Mask
from irislib.images import Picture, red_channel
from irislib.segmentation.eye import Eye
from irislib.segmentation.outlines import Circle
from irislib.segmentation.profiles import checked, within_ring
from irislib.segmentation.views import blur, close_up

_RADIUS = 64  # every iris is rescaled to this radius. The pixels below are those of that copy.
_EDGE_WINDOW = 7  # a pixel counts only if a square this wide around it is all usable
_FINE_BLUR = 1  # σ in pixels: what this blur removes is the finest detail,
_COARSE_BLUR = 3  # and what this removes is the whole texture
_DIRECTIONS = np.array([(0, 1), (1, 0), (1, 1), (1, -1)])  # steps (down, right), for `detail`
_GLINT = 9  # pixels. A bright spot or ring that is narrower is a reflection.
_PUPIL_MIDDLE = 0.8  # the part of the pupil's radius that is read, since its edge may be off

# Set on the real sets, where errors rise. The last was set on irises that we gave as pupils.
LIMITS = {
    "covered": ("usable_area", 0.4, np.inf),
    "blurred": ("sharpness", 0.25, np.inf),
    "noisy": ("sharpness", 0, 0.68),
    "smeared": ("detail", 0.365, np.inf),
    "wide pupil": ("dilation", 0, 0.7),
    "dark": ("exposure", 40, np.inf),
    "overexposed": ("exposure", 0, 230),
    "low contrast": ("contrast", 8, np.inf),
    "small": ("iris_size", 60, np.inf),
    "looks aside": ("gaze", 0, 35),
    "faint pupil": ("pupil_contrast", 40, np.inf),
    "pupil not plain": ("pupil_pattern", 0, 18),
}
"""Each problem, the measure that shows it, and the range in which that is acceptable.

This is the one policy on quality: `measure` reports these problems, and `compare` heeds them.
"""


class Quality(NamedTuple):
    """Measures of the usable iris, in the red channel.

    Attributes
    ----------
    usable_area
        The share of the ring between the circles that the mask keeps.
    sharpness
        The finest detail's share of the texture, with the iris rescaled to a radius of 64 pixels.
        Blur and too few pixels lower it, and sensor noise raises it.
    dilation
        The pupil's radius over the limbus's.
    exposure, contrast
        The mean and the standard deviation of the grey levels, which run from 0 to 255.
    iris_size
        The limbus's diameter, in pixels.
    gaze
        How far the eye looks away from the camera, in degrees; 0 if only circles are known.
    detail
        The change from one pixel to the next over the change across three, in the direction where
        that is least. Motion, defocus and heavy compression bring it down to a third.
    pupil_contrast
        How many grey levels darker the pupil is than the iris, times the iris's width in hundreds
        of pixels, since a faint edge is easier to find where it is long.
    pupil_pattern
        The range of grey levels inside the pupil, glints aside, times `dilation`. It is high if a
        whole iris was taken for the pupil, as in a bloodshot eye with a cataract.
    """

    usable_area: float
    sharpness: float
    dilation: float
    exposure: float
    contrast: float
    iris_size: float
    gaze: float
    detail: float
    pupil_contrast: float
    pupil_pattern: float

    @property
    def problem(self) -> str:
        """The `LIMITS` that it breaks, such as "covered, dark"; empty if there is none."""
        return ", ".join(
            problem
            for problem, (measure, least, most) in LIMITS.items()
            if not least <= getattr(self, measure) <= most
        )


def quality(image: Picture, eye: Eye) -> Quality:
    """Measure a segmented eye."""
    image, eye = checked(image, eye)
    eye = within_ring(eye)
    grey = red_channel(image)
    ring_area = np.pi * (eye.limbus.radius**2 - eye.pupil.radius**2)
    dilation = eye.pupil.radius / eye.limbus.radius
    iris_size = 2 * eye.limbus.radius
    levels = grey[eye.mask] if eye.mask.any() else np.zeros(1)
    exposure = float(levels.mean())

    pixels, rescaled = close_up(grey, eye, _RADIUS, 1)
    # Keeping away from the mask's edge leaves out the boundaries, which are not texture.
    inside = ndimage.minimum_filter(rescaled.mask, _EDGE_WINDOW)
    sharpness = _ratio(pixels, blur(pixels, _FINE_BLUR), blur(pixels, _COARSE_BLUR), inside)
    darkest, median, brightest = _pupil_levels(pixels, rescaled.pupil)
    return Quality(
        usable_area=min(float(eye.mask.sum() / ring_area), 1.0),
        sharpness=min(sharpness, 1.0),
        dilation=dilation,
        exposure=exposure,
        contrast=float(levels.std()),
        iris_size=iris_size,
        gaze=eye.gaze,
        detail=min(_detail(pixels, inside, step) for step in _DIRECTIONS),
        pupil_contrast=(exposure - median) * iris_size / 100,
        pupil_pattern=(brightest - darkest) * dilation,
    )


def _ratio(pixels: Floats, near: Floats, far: Floats, inside: Mask) -> float:
    """How much the pixels differ from one altered copy, over how much from another."""
    small, large = (np.abs(pixels - altered)[inside].sum() for altered in (near, far))
    return float(small / large) if large else 0.0


def _detail(pixels: Floats, inside: Mask, step: Integers) -> float:
    one_step = np.roll(pixels, step, axis=(0, 1))
    three_steps = np.roll(pixels, 3 * step, axis=(0, 1))
    return _ratio(pixels, one_step, three_steps, inside)


def _pupil_levels(pixels: Floats, pupil: Circle) -> list[float]:
    """Percentiles 5, 50 and 95 of the middle of the pupil, without its glints."""
    middle = pupil.scaled(_PUPIL_MIDDLE).disc(pixels.shape)
    levels = ndimage.minimum_filter(pixels, _GLINT)[middle]
    if not levels.size:
        return [0.0, 0.0, 0.0]
    percentiles: list[float] = np.percentile(levels, [5, 50, 95]).tolist()
    return percentiles
