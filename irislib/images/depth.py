"""Bring deep pixels, those of more than 8 bits, to 8 bits by one gain for each camera.

A 16-bit file seldom says how many of its bits the sensor filled, so that is read from the pixels.
A picture's *range* is the level that stands for white in it: 4096 for 12 bits, 1 for fractions.
The limits here rest on judgement, and were tuned on no data set.
"""

from collections.abc import Collection, Iterable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from irislib._support.arrays import Image

Pixels = NDArray[Any]
"""(H, W) or (H, W, 3), of any numeric type."""

_USUAL_RANGES = tuple(2**bits for bits in (8, 10, 12, 14, 16, 20, 24, 32))
_WIDEST_RANGE = 2**64
_OTHER_CAMERA = 16  # a file with a range this many times less would keep only 16 levels
_BRIGHTEST_FRACTION = 2  # floats up to this are fractions of white
_OVERSHOOT = 1.25  # by which a filter may have pushed floats past white
_ENOUGH_LEVELS = 32  # fewer may be evenly spaced by chance
_CENTRED = 0.25  # a picture that goes this far below zero, for its height above, is centred on zero


def to_8_bits(pixels: Pixels, cameras: Collection[int] = ()) -> Image:
    """Scale by the range of the camera that the picture fits, or else by its own."""
    if pixels.dtype == np.uint8:
        return pixels
    own = range_of(pixels)
    white = next((camera for camera in cameras if own <= camera < _OTHER_CAMERA * own), own)
    levels = _from_zero(pixels)
    scaled = np.rint(levels * 255) if white == 1 else levels // (white // 256)
    image: Image = scaled.clip(0, 255).astype(np.uint8)
    return image


def range_of(pixels: Pixels) -> int:
    """The level that stands for white in one picture. Hot pixels do not count."""
    levels = _from_zero(pixels)
    height, width, *_ = levels.shape
    if height > 1 and width > 1:  # the darkest of each 2 × 2 pixels, which no hot pixel is
        levels = np.minimum(levels[1:], levels[:-1])
        levels = np.minimum(levels[:, 1:], levels[:, :-1])
    brightest = levels.max()
    if pixels.dtype.kind == "f":
        if brightest <= _BRIGHTEST_FRACTION:
            return 1
        brightest /= _OVERSHOOT
    else:
        # Evenly spaced levels were multiplied up from fewer bits. If from 8, all can be kept.
        used = np.unique(levels[::4, ::4]).astype(np.int64)
        white = 256 * int(np.gcd.reduce(used))
        if used.size >= _ENOUGH_LEVELS and brightest < white:
            return white
    return next((white for white in _USUAL_RANGES if brightest < white), _WIDEST_RANGE)


def camera_ranges(ranges: Iterable[int]) -> tuple[int, ...]:
    """The range of each camera behind files of these ranges: that of its brightest file."""
    cameras: list[int] = []
    for white in sorted(ranges, reverse=True):
        if not cameras or cameras[-1] >= _OTHER_CAMERA * white:
            cameras.append(white)
    return tuple(cameras)


def _from_zero(pixels: Pixels) -> Pixels:
    """The pixels from 0 up, in a wide type. Some programs centre them, on ±32768 or on ±1."""
    kind = pixels.dtype.kind
    if kind == "u":
        return pixels.astype(np.promote_types(pixels.dtype, np.uint32))
    levels: Pixels = np.nan_to_num(pixels.astype(np.float64), posinf=0, neginf=0)
    low, high = np.quantile(levels, [0.01, 0.99])
    if low < -_CENTRED * abs(high):
        if kind == "i":
            levels -= np.iinfo(pixels.dtype).min
        elif max(-low, high) <= 1:
            levels = (levels + 1) / 2
    return levels
