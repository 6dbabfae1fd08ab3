"""Carry a close-up's map of usable iris back to the image's own pixels."""

import math

import numpy as np
import PIL.Image

from irislib._support.arrays import Image, Mask
from irislib.segmentation.auto.looks import Look, look_closely
from irislib.segmentation.auto.network import STRIDE
from irislib.segmentation.eye import Eye
from irislib.segmentation.outlines import Ellipse
from irislib.segmentation.views import BILINEAR

# Below even odds, since published masks disagree on thin lashes and the network hedges there.
_USABLE = 0.39


def learned_mask(grey: Image, eye: Eye) -> Mask:
    """The usable iris between boundaries that were found elsewhere."""
    pupil, limbus = eye.outlines
    look = look_closely(PIL.Image.fromarray(grey), limbus).with_mirror_image()
    return paint_mask(look, pupil, limbus, grey)


def paint_mask(look: Look, pupil: Ellipse, limbus: Ellipse, grey: Image) -> Mask:
    """True where the look saw usable iris, between the two outlines, less the highlights."""
    mask = np.zeros(grey.shape, np.bool_)
    scale, side = STRIDE * look.step, len(look.usable)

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
    levels = np.sort(look.pixels[::STRIDE, ::STRIDE][look.usable > 0.5])
    if not len(levels):
        return 256
    usual, bright = int(levels[len(levels) // 2]), int(levels[len(levels) * 9 // 10])
    level = bright + max(3 * (bright - usual), 40)
    return min(level, 250) if bright < 225 else level
