"""Bring deep pixels to 8 bits, by one gain for each camera.

A 16-bit file seldom says how many of its bits the sensor filled, so that is read from the pixels.
"""

from collections.abc import Collection, Iterable

import numpy as np

from irislib._support.arrays import Image
from irislib.images.formats import Pixels

_SENSOR_DEPTHS = (8, 10, 12, 14, 16, 20, 24, 32, 64)
_UNIT = 0
"""The depth of floating-point pixels that run from 0 to 1."""
_OTHER_CAMERA = 4
"""A file this many bits short of a camera's depth would keep only 16 levels at its gain."""


def depth_of(pixels: Pixels) -> int:
    """The smallest usual number of bits that holds the picture. Hot pixels do not count."""
    levels = _levels(pixels)
    if min(levels.shape[:2]) > 1:
        levels = np.minimum(levels[1:], levels[:-1])
        levels = np.minimum(levels[:, 1:], levels[:, :-1])
    brightest = float(levels.max())
    if pixels.dtype.kind == "f":
        if brightest <= 2:
            return _UNIT
        brightest /= 1.25  # filters overshoot
    return next((bits for bits in _SENSOR_DEPTHS if brightest < 2**bits), _SENSOR_DEPTHS[-1])


def camera_depths(depths: Iterable[int]) -> tuple[int, ...]:
    """The depth of each camera behind files of these depths: that of its brightest file."""
    cameras: list[int] = []
    for depth in sorted(set(depths), reverse=True):
        if not cameras or cameras[-1] - depth >= _OTHER_CAMERA:
            cameras.append(depth)
    return tuple(cameras)


def to_8_bits(pixels: Pixels, cameras: Collection[int] = ()) -> Image:
    """Scale by the depth of the camera that the picture fits, or else by its own."""
    if pixels.dtype == np.uint8:
        return pixels
    own = depth_of(pixels)
    depth = next((bits for bits in cameras if 0 <= bits - own < _OTHER_CAMERA), own)
    levels = _levels(pixels)
    scaled = np.rint(levels.clip(0, 1) * 255) if depth == _UNIT else levels // 2 ** (depth - 8)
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
