"""Take a user's image and eye, and put them into the form that every stage expects."""

from dataclasses import replace

import numpy as np

from irislib._support.arrays import Image
from irislib.errors import ParameterError
from irislib.images import Picture, as_image, red_channel
from irislib.segmentation.auto.masks import learned_mask
from irislib.segmentation.eye import Eye


def checked(picture: Picture, eye: Eye) -> tuple[Image, Eye]:
    """The picture as an array, and its eye with a mask: irislib's own, if it came without."""
    image = as_image(picture)
    if not isinstance(eye, Eye):
        raise ParameterError(
            f"eye is a {type(eye).__name__}: use irislib.segment(image), or "
            "irislib.Eye(pupil, limbus)."
        )
    height, width = image.shape[:2]
    x, y, radius = eye.limbus
    outside = np.hypot(x - np.clip(x, 0, width), y - np.clip(y, 0, height)) >= radius
    if outside or radius > height + width or (eye.mask.size and eye.mask.shape != (height, width)):
        mask = f" and a mask of {eye.mask.shape[1]}×{eye.mask.shape[0]}" if eye.mask.size else ""
        raise ParameterError(
            f"The eye, with the limbus ({x:.0f}, {y:.0f}, {radius:.0f}){mask}, does not fit an "
            f"image of {width}×{height}. Give the eye that was found in this image, in its pixels."
        )
    if not eye.mask.size:
        eye = replace(eye, mask=learned_mask(red_channel(image), eye))
    return image, eye


def within_ring(eye: Eye) -> Eye:
    """The eye without the part of its mask that lies outside its two outlines."""
    return replace(eye, mask=eye.mask & eye.ring(eye.mask.shape))
