"""How good an image of an iris is."""

from typing import NamedTuple

import numpy as np

from irislib.images import Picture, red_channel
from irislib.segmentation.eye import Eye
from irislib.segmentation.filters import blur, erode
from irislib.segmentation.inputs import checked
from irislib.segmentation.views import view

_RADIUS = 64


class Quality(NamedTuple):
    """Three fractions from 0 to 1.

    `usable_area` is the share of the ring between the circles that the mask keeps. `sharpness` is
    the finest detail's share of the usable texture, with the iris rescaled to a radius of 64
    pixels: blur and too few pixels lower it, and sensor noise raises it. `dilation` is the pupil's
    radius over the limbus's.
    """

    usable_area: float
    sharpness: float
    dilation: float


def quality(image: Picture, eye: Eye) -> Quality:
    """Measure a segmented eye."""
    image, eye = checked(image, eye)
    ring = np.pi * (eye.limbus.radius**2 - eye.pupil.radius**2)
    step = eye.limbus.radius / _RADIUS
    pixels = view(red_channel(image), step, eye.limbus).pixels
    # Keeping away from the mask's edge leaves out the boundaries, which are not texture.
    inside = erode(view(eye.mask.astype(np.uint8), step, eye.limbus).pixels, 3) > 0.5
    fine = np.abs(pixels - blur(pixels, 1.0))[inside].sum()
    coarse = np.abs(pixels - blur(pixels, 3.0))[inside].sum()
    return Quality(
        min(float(eye.mask.sum() / ring), 1.0),
        min(float(fine / coarse), 1.0) if coarse else 0.0,
        eye.pupil.radius / eye.limbus.radius,
    )
