"""Bring deep pixels to 8 bits, by one gain for each camera.

A 16-bit file seldom says how many of its bits the sensor filled, so that is read from the pixels.
"""

from collections.abc import Collection, Iterable

import numpy as np

from irislib._support.arrays import Image
from irislib.images.formats import Pixels

_USUAL = tuple(2**bits for bits in (8, 10, 12, 14, 16, 20, 24, 32, 64))
_OTHER_CAMERA = 16
"""A file whose range is this many times less than a camera's keeps only 16 levels at its gain."""


def range_of(pixels: Pixels) -> int:
    """The level that stands for white: 4096 for 12-bit data, 1 for fractions.

    Hot pixels do not count.
    """
    levels = _levels(pixels)
    if min(levels.shape[:2]) > 1:
        levels = np.minimum(levels[1:], levels[:-1])
        levels = np.minimum(levels[:, 1:], levels[:, :-1])
    brightest = float(levels.max())
    if pixels.dtype.kind == "f":
        if brightest <= 2:
            return 1
        brightest /= 1.25  # filters overshoot
    elif len(used := np.unique(levels[::4, ::4])) >= 32:
        # Evenly spaced levels were multiplied up, and 256 or fewer can all be kept.
        step = int(np.gcd.reduce(used.astype(np.int64)))
        if brightest < 256 * step:
            return 256 * step
    return next((white for white in _USUAL if brightest < white), _USUAL[-1])


def camera_ranges(ranges: Iterable[int]) -> tuple[int, ...]:
    """The range of each camera behind files of these ranges: that of its brightest file."""
    cameras: list[int] = []
    for white in sorted(set(ranges), reverse=True):
        if not cameras or cameras[-1] >= _OTHER_CAMERA * white:
            cameras.append(white)
    return tuple(cameras)


def to_8_bits(pixels: Pixels, cameras: Collection[int] = ()) -> Image:
    """Scale by the range of the camera that the picture fits, or else by its own."""
    if pixels.dtype == np.uint8:
        return pixels
    own = range_of(pixels)
    white = next((each for each in cameras if own <= each < _OTHER_CAMERA * own), own)
    levels = _levels(pixels)
    scaled = np.rint(levels.clip(0, 1) * 255) if white == 1 else levels // (white // 256)
    return np.asarray(scaled.clip(0, 255), np.uint8)


def _levels(pixels: Pixels) -> Pixels:
    """The pixels from 0 up. Some programs centre them, on ±32768 or on ±1."""
    if pixels.dtype.kind == "u":
        return pixels.astype(np.promote_types(pixels.dtype, np.uint32))
    levels = np.nan_to_num(pixels.astype(np.float64), posinf=0, neginf=0)
    low, high = np.quantile(levels, [0.01, 0.99])
    if low < -abs(high) / 4:
        if pixels.dtype.kind == "i":
            return np.asarray(levels - np.iinfo(pixels.dtype).min)
        if max(-low, high) <= 1:
            return np.asarray((levels + 1) / 2)
    return levels
