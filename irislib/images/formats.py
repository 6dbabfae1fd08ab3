"""Decode a file's pixels, upright and at their own depth. Heavy codecs load on first use."""

import logging
import re
import warnings
from collections.abc import Callable
from contextlib import suppress
from typing import BinaryIO

import numpy as np
import PIL.Image
from PIL.ExifTags import Base

from irislib.images.depth import Pixels

SUFFIXES = frozenset({
    ".avif", ".bmp", ".gif", ".heic", ".heif", ".j2k", ".jfif", ".jp2", ".jpe", ".jpeg", ".jpg",
    ".pgm", ".png", ".pnm", ".ppm", ".tif", ".tiff", ".webp",
})  # fmt: skip
MAX_PIXELS = 100_000_000

_PILLOW_FORMATS = ("BMP", "PNG", "JPEG", "TIFF", "GIF", "PPM", "WEBP", "JPEG2000", "AVIF")
_PLAIN_MODES = ("L", "RGB", "F", "I", "I;16", "I;16L", "I;16B", "I;16N")  # Pillow's grey and RGB

# How the files start that Pillow alone cannot be trusted with.
_HEAD_BYTES = 1024
_TIFF = (b"II*\0", b"MM\0*", b"II+\0", b"MM\0+")
_16_BIT_PNG = re.compile(rb"\x89PNG.{20}\x10", re.DOTALL)
_JP2 = b"\0\0\0\x0cjP"
_BARE_JPEG_2000 = b"\xff\x4f\xff\x51"
_HEIC = re.compile(rb"(?!.{0,28}avif)....ftyp(hei[cxms]|hev[cx]|m[is]f1)", re.DOTALL)
_GAP = rb"(?:\s|#.*\n)+"  # between the numbers of a PGM's or PPM's header
_NETPBM = re.compile(rb"P[2356]%b\d+%b\d+%b(?P<white>\d+)\s" % (_GAP, _GAP, _GAP))
# JPEG 2000 names sRGB, grey and sYCC by number, or else has an ICC profile.
_GREY_OR_RGB = re.compile(rb"colr(\x01..\0\0\0[\x10-\x12]|[\x02\x03].{18}(RGB |GRAY))", re.DOTALL)

# These libraries warn of large or damaged files; read_image has its own limit and errors.
warnings.filterwarnings("ignore", category=PIL.Image.DecompressionBombWarning)
warnings.filterwarnings("ignore", category=UserWarning, module="PIL.TiffImagePlugin")
logging.getLogger("tifffile").addHandler(logging.NullHandler())


def decode(file: BinaryIO) -> Pixels:
    """The first picture in a file. Pillow reads all but HEIC and what it would cut to 8 bits."""
    if decoder := deep_decoder(file):
        return decoder(file)
    if _HEIC.match(_from_start(file, _HEAD_BYTES)):
        return _heic(file)
    return from_pillow(_pillow(file))


def deep_decoder(file: BinaryIO) -> Callable[[BinaryIO], Pixels] | None:
    """The function that decodes a file, if its header allows more than 8 bits a channel."""
    head = _from_start(file, _HEAD_BYTES)
    if _16_BIT_PNG.match(head):
        return _deep_png
    if head.startswith((_JP2, _BARE_JPEG_2000)):
        return _jpeg_2000
    if (netpbm := _NETPBM.match(head)) and int(netpbm["white"]) > 255:
        return _deep_netpbm
    if head.startswith(_TIFF):
        import tifffile

        with tifffile.TiffFile(file, offset=0) as tiff:
            if np.max(tiff.pages.first.bitspersample) > 8:
                return _deep_tiff
    return None


def from_pillow(picture: PIL.Image.Image) -> Pixels:
    """A Pillow image's pixels, with its palette and orientation applied and without alpha."""
    picture.load()  # this turns a TIFF upright, and removes its tag
    orientation = _orientation(picture)
    if picture.mode not in _PLAIN_MODES:
        picture.info.pop("transparency", None)
        picture = picture.convert("RGB")
    return _upright(np.array(picture), orientation)


def _pillow(file: BinaryIO) -> PIL.Image.Image:
    """Read the header alone, and refuse a picture that is too large."""
    picture = PIL.Image.open(file, formats=_PILLOW_FORMATS)
    _check_size(*picture.size)
    return picture


def _heic(file: BinaryIO) -> Pixels:
    import pillow_heif

    picture = pillow_heif.open_heif(_from_start(file))  # libheif turns it upright
    _check_size(*picture.size)
    return _without_alpha(np.array(picture))


def _deep_png(file: BinaryIO) -> Pixels:
    import imagecodecs

    picture = _pillow(file)
    pixels = imagecodecs.png_decode(_from_start(file))
    return _upright(_without_alpha(pixels), _orientation(picture))


def _jpeg_2000(file: BinaryIO) -> Pixels:
    import imagecodecs

    picture = _pillow(file)
    content = _from_start(file)
    pixels = imagecodecs.jpeg2k_decode(content)
    if picture.mode == "CMYK" and pixels.dtype == np.uint8:  # Pillow spoils deeper inks
        return from_pillow(picture)
    if content.startswith(_JP2):
        is_plain = _GREY_OR_RGB.match(content, content.find(b"colr")) is not None
    else:  # a bare codestream does not say whether a fourth channel is alpha or black ink
        is_plain = picture.mode != "RGBA" or pixels[..., 3].min() == pixels.max()
    if not is_plain:
        raise ValueError("its colours are not marked as grey, RGB or 8-bit CMYK")
    return _upright(_without_alpha(pixels), _orientation(picture))


def _deep_netpbm(file: BinaryIO) -> Pixels:
    picture = _pillow(file)
    content = _from_start(file)
    header = _NETPBM.match(content)
    if not header or content.startswith((b"P2", b"P3")):  # these hold their numbers as text
        return from_pillow(picture)
    channels = 3 if picture.mode == "RGB" else 1
    shape = picture.height, picture.width, channels
    return _without_alpha(np.ndarray(shape, ">u2", content, offset=header.end()))


def _deep_tiff(file: BinaryIO) -> Pixels:
    import tifffile

    with tifffile.TiffFile(file, offset=0) as tiff:
        page = tiff.pages.first
        _check_size(page.imagewidth, page.imagelength)
        pixels = page.asarray()
        kind = tifffile.PHOTOMETRIC(page.photometric).name
        orientation = page.tags.valueof(Base.Orientation)
    if kind not in ("MINISBLACK", "MINISWHITE", "RGB"):
        raise ValueError(f"its colours are {kind}, not grey or RGB")
    if page.axes == "SYX":  # stored channel by channel
        pixels = np.moveaxis(pixels, 0, -1)
    pixels = _without_alpha(pixels)
    if kind == "MINISWHITE":
        black = 1 if pixels.dtype.kind == "f" else 2**page.bitspersample - 1
        pixels = black - pixels
    return _upright(pixels, orientation)


def _without_alpha(pixels: Pixels) -> Pixels:
    """(H, W) for one or two channels, and (H, W, 3) for more."""
    if pixels.dtype.kind in "uif" and pixels.size:
        match pixels.shape:
            case (_, _):
                return pixels
            case (_, _, 1 | 2):
                return pixels[..., 0]
            case (_, _, _):
                return pixels[..., :3]
    raise ValueError(f"it holds {pixels.dtype} of shape {pixels.shape}, not a picture")


def _orientation(picture: PIL.Image.Image) -> object:
    with suppress(Exception):  # damaged EXIF raises all kinds, and the pixels are still good
        return picture.getexif().get(Base.Orientation)
    return None


def _upright(pixels: Pixels, orientation: object) -> Pixels:
    """Undo one of EXIF's eight orientations."""
    if orientation in (5, 6, 7, 8):
        pixels = pixels.swapaxes(0, 1)
    if orientation in (2, 3, 6, 7):
        pixels = np.fliplr(pixels)
    if orientation in (3, 4, 7, 8):
        pixels = np.flipud(pixels)
    return np.ascontiguousarray(pixels)


def _check_size(width: int, height: int) -> None:
    if width * height > MAX_PIXELS:
        raise PIL.Image.DecompressionBombError


def _from_start(file: BinaryIO, size: int = -1) -> bytes:
    file.seek(0)
    return file.read(size)
