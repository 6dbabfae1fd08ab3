"""Read image files as people save them, into the one form that every stage expects."""

import os
import sys
import warnings
from pathlib import Path
from typing import BinaryIO

import numpy as np
import PIL.Image
import PIL.ImageFile
import PIL.ImageOps
from PIL.TiffImagePlugin import BITSPERSAMPLE, PHOTOMETRIC_INTERPRETATION, TiffImageFile

from irislib._support.arrays import Floats, Image, Integers
from irislib.errors import ImageError

Picture = Image | PIL.Image.Image | str | os.PathLike[str]
"""What may stand for an image."""

FORMATS = ("BMP", "PNG", "JPEG", "TIFF")
SUFFIXES = frozenset({".bmp", ".png", ".jpg", ".jpeg", ".jpe", ".jfif", ".tif", ".tiff"})
MAX_PIXELS = 100_000_000

_WHITE_IS_ZERO = 0
_PLANES = ("R", "G", "B", "A")
_SENSOR_DEPTHS = (8, 10, 12, 14, 16)
_OTHER_BYTE_ORDER = {"B": "L", "L": "B", "N": "B" if sys.byteorder == "little" else "L"}

# Pillow warns from 89 megapixels on, and of damage; read_image has its own limit and errors.
warnings.filterwarnings("ignore", category=PIL.Image.DecompressionBombWarning)
warnings.filterwarnings("ignore", category=UserWarning, module="PIL.TiffImagePlugin")


def read_image(path: str | os.PathLike[str]) -> Image:
    """Read a BMP, PNG, JPEG or TIFF file, upright and with 8 bits a channel.

    EXIF rotation is applied and alpha is dropped. A 16-bit file is scaled by the smallest of 8,
    10, 12, 14 and 16 bits that holds its brightest pixel, so 12-bit sensor data is not dark.

    Returns
    -------
    ndarray of uint8
        (H, W) if the picture is grey, however it was stored, and otherwise (H, W, 3) RGB.

    Raises
    ------
    ImageError
        If the file is missing, damaged, of another format, or larger than 100 megapixels.
    """
    try:
        # Given a name, Pillow maps the file into memory and scrambles a rotated grey TIFF.
        with Path(os.path.expanduser(path)).open("rb") as file:  # noqa: PTH111 (may be "~eyes")
            pixels = _decode(file)
    except PIL.Image.DecompressionBombError:
        raise ImageError(
            f"{path} has more than {MAX_PIXELS // 10**6} megapixels. Crop it to the eye."
        ) from None
    except PIL.UnidentifiedImageError:
        raise ImageError(
            f"{path} is empty, damaged, or not a BMP, PNG, JPEG or TIFF image. "
            "Copy it again or convert it to PNG."
        ) from None
    except FileNotFoundError:
        raise ImageError(f"{path} does not exist. Check the path.") from None
    except (OSError, SyntaxError, ValueError, EOFError, TypeError) as error:
        cause = getattr(error, "strerror", None) or error
        raise ImageError(f"{path} cannot be read ({cause}). Copy or export it again.") from None
    # A sparse look settles most colour pictures without a pass over every pixel.
    if pixels.ndim == 3 and _is_grey(pixels[::16, ::16]) and _is_grey(pixels):
        return red_channel(pixels)
    return pixels


def as_image(picture: Picture) -> Image:
    """A file or a Pillow image as `read_image` would give it. An array is checked, not copied."""
    if isinstance(picture, str | os.PathLike):
        return read_image(picture)
    if isinstance(picture, PIL.Image.Image):
        pixels = _upright_pixels(picture.copy())
        return np.asarray(pixels, np.uint8) if pixels.dtype == np.uint8 else _to_8_bits(pixels)
    if not isinstance(picture, np.ndarray):
        raise ImageError(
            f"image is a {type(picture).__name__}: pass a path, or irislib.read_image(path)."
        )
    shaped = picture.ndim >= 2 and picture.shape[2:] in ((), (3,)) and picture.size
    if picture.dtype != np.uint8 or not shaped:
        raise ImageError(
            f"image is {picture.dtype} with shape {picture.shape}, not uint8 with shape (H, W) or "
            "(H, W, 3): convert it, or read the file with irislib.read_image."
        )
    if picture.shape[0] * picture.shape[1] > MAX_PIXELS:
        raise ImageError(f"image has more than {MAX_PIXELS // 10**6} megapixels: crop it.")
    return picture


def luminance(image: Image) -> Image:
    """The (H, W) brightness of an image, with the weights of ITU-R BT.601. Grey passes through."""
    return image if image.ndim == 2 else np.array(PIL.Image.fromarray(image).convert("L"))


def red_channel(image: Image) -> Image:
    """The (H, W) red channel, where dark irises show the most texture. Grey passes through."""
    return image if image.ndim == 2 else np.ascontiguousarray(image[..., 0])


def _is_grey(rgb: Image) -> bool:
    return np.array_equal(rgb[..., 0], rgb[..., 1]) and np.array_equal(rgb[..., 0], rgb[..., 2])


def _decode(file: BinaryIO) -> Image:
    with PIL.Image.open(file, formats=FORMATS) as picture:
        if picture.width * picture.height > MAX_PIXELS:
            raise PIL.Image.DecompressionBombError
        tags = picture.tag_v2 if isinstance(picture, TiffImageFile) else None
        # Pillow sets such a file right only if it has 8 bits.
        negative = tags and tags.get(PHOTOMETRIC_INTERPRETATION) == _WHITE_IS_ZERO
        if tags and 16 in tags.get(BITSPERSAMPLE, ()):
            picture.tile = [_as_16_bit_plane(tile, tags.prefix) for tile in picture.tile]
        low_byte_tiles = _low_byte_tiles(picture)
        pixels = _upright_pixels(picture)
    if low_byte_tiles:
        with PIL.Image.open(file, formats=FORMATS) as picture:
            picture.tile = low_byte_tiles
            return _to_8_bits(pixels.astype(np.uint16) << 8 | _upright_pixels(picture))
    if pixels.dtype == np.uint8:
        return np.asarray(pixels, np.uint8)
    return 255 - _to_8_bits(pixels) if negative else _to_8_bits(pixels)


def _upright_pixels(picture: PIL.Image.Image) -> Integers:
    PIL.ImageOps.exif_transpose(picture, in_place=True)
    if picture.mode in ("L", "RGB", "F") or picture.mode.startswith("I"):
        return np.array(picture)
    picture.info.pop("transparency", None)
    return np.array(picture.convert("RGB"))


def _as_16_bit_plane(tile: "PIL.ImageFile._Tile", prefix: bytes) -> "PIL.ImageFile._Tile":
    """Pillow takes the planes of a TIFF that is stored channel by channel for 8-bit ones."""
    if not (isinstance(tile.args, tuple) and tile.args[0] in _PLANES):
        return tile
    return tile._replace(
        args=(f"{tile.args[0]};16{'B' if prefix == b'MM' else 'L'}", *tile.args[1:])
    )


def _low_byte_tiles(picture: PIL.ImageFile.ImageFile) -> "list[PIL.ImageFile._Tile]":
    """How to decode the low bytes of a 16-bit colour file; empty for any other file.

    Pillow keeps only the high byte of such a file, which holds just four bits of 12-bit data.
    Told that the bytes come in the other order, it keeps the low one.
    """
    tiles = []
    for tile in picture.tile:
        layout, *rest = tile.args if isinstance(tile.args, tuple) else (tile.args,)
        channels, _, order = str(layout).partition(";16")
        if channels in ("RGB", "RGBA", "RGBX", *_PLANES) and order in _OTHER_BYTE_ORDER:
            swapped = f"{channels};16{_OTHER_BYTE_ORDER[order]}"
            tiles.append(tile._replace(args=(swapped, *rest) if rest else swapped))
    return tiles


def _to_8_bits(pixels: Integers | Floats) -> Image:
    levels = np.nan_to_num(pixels, posinf=0).clip(min=0)
    brightest = levels.max()
    if levels.dtype.kind == "f" and brightest <= 1:
        return np.asarray(np.rint(levels * 255), np.uint8)
    depth = next((bits for bits in _SENSOR_DEPTHS if brightest < 2**bits), None)
    step = 2 ** (depth - 8) if depth else int(brightest) // 256 + 1
    return np.asarray(levels // step, np.uint8)
