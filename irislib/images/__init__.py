"""Read image files as people save them, into the one form that every stage expects."""

import os
import warnings
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

import numpy as np
import PIL.Image

from irislib._support.arrays import Image
from irislib.errors import ImageError
from irislib.images import depth, formats, unread
from irislib.images.formats import MAX_PIXELS
from irislib.images.formats import SUFFIXES as SUFFIXES

__all__ = ["luminance", "read_image"]

Picture = Image | PIL.Image.Image | str | os.PathLike[str]
"""What may stand for an image."""

SIGNATURE = {"Software": "irislib drew this"}
"""Goes into a PNG that may land among the user's images, so that it is never taken for one."""

_TOO_LARGE = f"has more than {MAX_PIXELS // 10**6} megapixels. Crop it to the eye."


def read_image(path: str | os.PathLike[str], ranges: Collection[int] = ()) -> Image:
    """Read an image file, upright and with 8 bits a channel.

    The formats are BMP, PNG, JPEG, TIFF, WebP, PGM, PPM, JPEG 2000, HEIC, AVIF and GIF. EXIF
    rotation is applied and alpha is dropped. A deep file is scaled by the smallest of 8, 10, 12,
    14 and 16 bits that holds it, so 12-bit sensor data is not dark.

    Parameters
    ----------
    ranges
        A data set's ``ranges``, so that a dim file gets the gain of the rest from its camera.
        ``data.image(position)`` passes them.

    Returns
    -------
    ndarray of uint8
        (H, W) if the picture is grey, however it was stored, and otherwise (H, W, 3) RGB.

    Raises
    ------
    ImageError
        If the file is missing, damaged, of another format, or larger than 100 megapixels.
    """
    with _opened(path) as file:
        return _as_8_bits(formats.decode(file), ranges)


def file_range(path: Path) -> int | None:
    """The level that stands for white in a deep file. None for an 8-bit or unreadable file."""
    with suppress(ImageError), _opened(path) as file:
        if decoder := formats.deep_decoder(file):
            pixels = decoder(file)
            if pixels.dtype != np.uint8:  # JPEG 2000 may turn out to have 8 bits
                return depth.range_of(pixels)
    return None


def warn_of_frames(files: Sequence[Path]) -> None:
    """Say that these files, if there are any, hold more frames than the one that is read."""
    if files:
        warnings.warn(
            f"Only the first frame is read of each file that holds several, such as {files[0]} "
            f"({len(files)} in all). Save the frames that you want as files of their own, for "
            "example with ImageMagick: magick FILE frame-%03d.png",
            stacklevel=1,
        )


def jpeg_table(path: Path) -> list[int] | None:
    """The steps to which a JPEG file's brightness was rounded. None for any other file."""
    with (
        suppress(ImageError),
        _opened(path) as file,
        PIL.Image.open(file, formats=["JPEG"]) as jpeg,
    ):
        return list(getattr(jpeg, "quantization", {})[0])
    return None


def as_image(picture: Picture, ranges: Collection[int] = ()) -> Image:
    """A file or a Pillow image as `read_image` would give it. An array is checked, not copied."""
    if isinstance(picture, str | os.PathLike):
        path = Path(picture)
        if unread.has_frames(path):
            warn_of_frames([path])
        return read_image(picture, ranges)
    if isinstance(picture, PIL.Image.Image):
        with _named(getattr(picture, "filename", "") or "image"):
            return _as_8_bits(formats.from_pillow(picture.copy()), ranges)
    if not isinstance(picture, np.ndarray):
        raise ImageError(
            f"image is a {type(picture).__name__}: pass a path, or irislib.read_image(path)."
        )
    match picture.shape:
        case (height, width) | (height, width, 3) if picture.dtype == np.uint8 and picture.size:
            if height * width > MAX_PIXELS:
                raise ImageError(f"image {_TOO_LARGE}")
            return picture
    raise ImageError(
        f"image is {picture.dtype} with shape {picture.shape}, not uint8 with shape (H, W) or "
        "(H, W, 3): convert it, or read the file with irislib.read_image."
    )


def luminance(image: Image) -> Image:
    """The (H, W) brightness of an image, with the weights of ITU-R BT.601. Grey passes through."""
    return image if image.ndim == 2 else np.array(PIL.Image.fromarray(image).convert("L"))


def red_channel(image: Image) -> Image:
    """The (H, W) red channel, where dark irises show the most texture. Grey passes through."""
    return image if image.ndim == 2 else np.ascontiguousarray(image[..., 0])


def _as_8_bits(pixels: depth.Pixels, ranges: Collection[int]) -> Image:
    """With one channel, if its three are equal."""
    image = depth.to_8_bits(pixels, ranges)
    # A sparse look settles most colour pictures without a pass over every pixel.
    if image.ndim == 3 and _is_grey(image[::16, ::16]) and _is_grey(image):
        return red_channel(image)
    return image


def _is_grey(rgb: Image) -> bool:
    red, green, blue = rgb.transpose(2, 0, 1)
    return np.array_equal(red, green) and np.array_equal(red, blue)


@contextmanager
def _opened(path: str | os.PathLike[str]) -> Iterator[BinaryIO]:
    # Given a name, Pillow maps the file into memory and scrambles a rotated grey TIFF.
    with _named(path), Path(os.path.expanduser(path)).open("rb") as file:  # noqa: PTH111 ("~eyes")
        yield file


@contextmanager
def _named(path: str | os.PathLike[str]) -> Iterator[None]:
    """Turn whatever goes wrong with a file into an error that names it."""
    try:
        yield
    except PIL.Image.DecompressionBombError:
        raise ImageError(f"{path} {_TOO_LARGE}") from None
    except PIL.UnidentifiedImageError:
        raise ImageError(
            unread.explain(Path(path))
            or f"{path} is empty, damaged, or in a format that irislib does not read. "
            "Copy it again or convert it to PNG."
        ) from None
    except FileNotFoundError:
        raise ImageError(f"{path} does not exist. Check the path.") from None
    except Exception as error:  # each codec has errors of its own for a damaged file
        cause = str(getattr(error, "strerror", None) or error).strip()
        raise ImageError(f"{path} cannot be read ({cause}). Copy or export it again.") from error
