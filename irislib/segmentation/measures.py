"""How good an image of an iris is."""

from typing import NamedTuple

import numpy as np
from scipy import ndimage

from irislib.images import Picture, red_channel
from irislib.segmentation.eye import Eye
from irislib.segmentation.profiles import checked, within_ring
from irislib.segmentation.views import blur, close_up

_RADIUS = 64

LIMITS = {
    "covered": ("usable_area", 0.5, np.inf),
    "blurred": ("sharpness", 0.25, np.inf),
    "wide pupil": ("dilation", 0, 0.7),
    "dark": ("exposure", 40, np.inf),
    "overexposed": ("exposure", 0, 230),
    "low contrast": ("contrast", 8, np.inf),
    "small": ("iris_size", 60, np.inf),
    "looks aside": ("gaze", 0, 25),
}
"""Each problem, the measure that shows it, and the range in which that is acceptable."""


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
    """

    usable_area: float
    sharpness: float
    dilation: float
    exposure: float
    contrast: float
    iris_size: float
    gaze: float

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
    grey, ring = red_channel(image), np.pi * (eye.limbus.radius**2 - eye.pupil.radius**2)
    pixels, near = close_up(grey, eye, _RADIUS, 1)
    # Keeping away from the mask's edge leaves out the boundaries, which are not texture.
    inside = ndimage.minimum_filter(near.mask, 7)
    fine, coarse = (np.abs(pixels - blur(pixels, sigma))[inside].sum() for sigma in (1, 3))
    levels = grey[eye.mask] if eye.mask.any() else np.zeros(1)
    return Quality(
        min(float(eye.mask.sum() / ring), 1.0),
        min(float(fine / coarse), 1.0) if coarse else 0.0,
        eye.pupil.radius / eye.limbus.radius,
        float(levels.mean()),
        float(levels.std()),
        2 * eye.limbus.radius,
        eye.gaze,
    )
