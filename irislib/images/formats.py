"""Decode a file's pixels, upright, and bring deep ones to 8 bits by one gain for each camera.

A 16-bit file seldom says how many of its bits the sensor filled, so that is read from the pixels.
Heavy codecs load on first use.
"""

import logging
import re
import warnings
from collections.abc import Collection, Iterable
from contextlib import suppress
from typing import Any, BinaryIO

import numpy as np
import PIL.Image
from numpy.typing import NDArray
from PIL.ExifTags import Base

from irislib._support.arrays import Image

Pixels = NDArray[Any]
"""(H, W) or (H, W, 3), of any numeric type."""

SUFFIXES = frozenset({
    ".avif", ".bmp", ".gif", ".heic", ".heif", ".j2k", ".jfif", ".jp2", ".jpe", ".jpeg", ".jpg",
    ".pgm", ".png", ".pnm", ".ppm", ".tif", ".tiff", ".webp",
})  # fmt: skip
MAX_PIXELS = 100_000_000

_PILLOW_FORMATS = ("BMP", "PNG", "JPEG", "TIFF", "GIF", "PPM", "WEBP", "JPEG2000", "AVIF")
_PNG = b"\x89PNG"
_TIFF = (b"II*\0", b"MM\0*", b"II+\0", b"MM\0+")
_JPEG_2000 = (b"\0\0\0\x0cjP", b"\xff\x4f\xff\x51")
_HEIF = re.compile(rb"....ftyp(hei[cxms]|hev[cx]|m[is]f1)", re.DOTALL)
_NETPBM = re.compile(rb"P([2356])" + rb"(?:\s|#.*\n)+(\d+)" * 3 + rb"\s")
# JPEG 2000 names sRGB, grey and sYCC by number, or else has an ICC profile.
_GREY_OR_RGB = re.compile(rb"colr(\x01..\0\0\0[\x10-\x12]|[\x02\x03].{18}(RGB |GRAY))", re.DOTALL)
_HEAD_BYTES = 1024

# These libraries warn of large or damaged files; read_image has its own limit and errors.
warnings.filterwarnings("ignore", category=PIL.Image.DecompressionBombWarning)
warnings.filterwarnings("ignore", category=UserWarning, module="PIL.TiffImagePlugin")
logging.getLogger("tifffile").addHandler(logging.NullHandler())

_USUAL = tuple(2**bits for bits in (8, 10, 12, 14, 16, 20, 24, 32, 64))
_OTHER_CAMERA = 16
"""A file whose range is this many times less than a camera's keeps only 16 levels at its gain."""


def is_deep(file: BinaryIO) -> bool:
    """Whether the header allows more than 8 bits a channel."""
    head = _head(file)
    if head.startswith(_TIFF):
        import tifffile

        with tifffile.TiffFile(file) as tiff:
            return bool(np.max(tiff.pages.first.bitspersample) > 8)
    if netpbm := _NETPBM.match(head):
        return int(netpbm[4]) > 255
    return head.startswith(_JPEG_2000) or (head.startswith(_PNG) and head[24:25] == b"\x10")


def decode(file: BinaryIO) -> Pixels:
    """The first picture in a file. Pillow reads all but HEIC and what it would cut to 8 bits."""
    deep = is_deep(file)
    head = _head(file)
    if _HEIF.match(head) and b"avif" not in head[:32]:
        return _heif(file)
    if deep and head.startswith(_TIFF):
        return _deep_tiff(file)
    with PIL.Image.open(file, formats=_PILLOW_FORMATS) as picture:
        _check_size(*picture.size)
        if not deep or head.startswith((b"P2", b"P3")):
            return from_pillow(picture)
        file.seek(0)
        content = file.read()
        if netpbm := _NETPBM.match(head):
            shape = (picture.height, picture.width, len(picture.getbands()))
            return _colours(np.ndarray(shape, ">u2", content, netpbm.end()))
        import imagecodecs

        codec = imagecodecs.png_decode if head.startswith(_PNG) else imagecodecs.jpeg2k_decode
        pixels = codec(content)
        if picture.mode == "CMYK" and pixels.dtype == np.uint8:  # Pillow spoils deeper inks
            return from_pillow(picture)
        if head.startswith(_JPEG_2000):
            _check_colour_space(content, pixels)
        return _upright(_colours(pixels), _orientation(picture))


def from_pillow(picture: PIL.Image.Image) -> Pixels:
    """A Pillow image's pixels, with its palette and orientation applied and without alpha."""
    picture.load()  # this turns a TIFF upright, and removes its tag
    orientation = _orientation(picture)
    if picture.mode not in ("L", "RGB", "F") and not picture.mode.startswith("I"):
        picture.info.pop("transparency", None)
        picture = picture.convert("RGB")
    return _upright(np.array(picture), orientation)


def _heif(file: BinaryIO) -> Pixels:
    import pillow_heif

    picture = pillow_heif.open_heif(file)  # libheif turns it upright
    _check_size(*picture.size)
    return _colours(np.array(picture))


def _deep_tiff(file: BinaryIO) -> Pixels:
    import tifffile

    with tifffile.TiffFile(file) as tiff:
        page = tiff.pages.first
        _check_size(page.imagewidth, page.imagelength)
        pixels = page.asarray()
        kind = tifffile.PHOTOMETRIC(page.photometric).name
        orientation = page.tags.valueof(Base.Orientation)
    if kind not in ("MINISBLACK", "MINISWHITE", "RGB"):
        raise ValueError(f"its colours are {kind}, not grey or RGB")
    pixels = _colours(np.moveaxis(pixels, 0, -1) if page.axes == "SYX" else pixels)
    if kind == "MINISWHITE":
        pixels = (1 if pixels.dtype.kind == "f" else 2**page.bitspersample - 1) - pixels
    return _upright(pixels, orientation)


def _check_colour_space(jpeg_2000: bytes, pixels: Pixels) -> None:
    if jpeg_2000.startswith(_JPEG_2000[0]):
        plain = bool(_GREY_OR_RGB.match(jpeg_2000, jpeg_2000.find(b"colr")))
    else:  # a bare codestream does not say whether a fourth channel is alpha or black ink
        plain = pixels.shape[2:] != (4,) or pixels[..., 3].min() == pixels.max()
    if not plain:
        raise ValueError("its colours are not marked as grey, RGB or 8-bit CMYK")


def _colours(pixels: Pixels) -> Pixels:
    if pixels.ndim not in (2, 3) or not pixels.size or pixels.dtype.kind not in "uif":
        raise ValueError(f"it holds {pixels.dtype} of shape {pixels.shape}, not a picture")
    if pixels.ndim == 2:
        return pixels
    return pixels[..., :3] if pixels.shape[2] >= 3 else pixels[..., 0]


def _orientation(picture: PIL.Image.Image) -> object:
    with suppress(Exception):  # damaged EXIF raises all kinds, and the pixels are still good
        return picture.getexif().get(Base.Orientation)
    return None


def _upright(pixels: Pixels, orientation: object) -> Pixels:
    if orientation in (5, 6, 7, 8):
        pixels = pixels.swapaxes(0, 1)
    if orientation in (2, 3, 6, 7):
        pixels = pixels[:, ::-1]
    if orientation in (3, 4, 7, 8):
        pixels = pixels[::-1]
    return np.ascontiguousarray(pixels)


def _check_size(width: int, height: int) -> None:
    if width * height > MAX_PIXELS:
        raise PIL.Image.DecompressionBombError


def _head(file: BinaryIO) -> bytes:
    file.seek(0)
    head = file.read(_HEAD_BYTES)
    file.seek(0)
    return head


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
