"""Tell a copy of a photograph, saved again or drawn on, from the next shot of the same eye."""

import io
from pathlib import Path
from typing import NamedTuple

import numpy as np
import PIL.Image
from numpy.typing import NDArray

from irislib._support.arrays import Floats, Image
from irislib.images import jpeg_table, luminance, read_image

SIDE = 32

NEAR = 3.0
"""Grey levels (RMS) by which the harshest JPEG moves a thumbnail. Real shots come this near too."""

_SAME = 0.85
"""The nearest real shots in the known sets are over 1.1 apart. Most copies are well under."""

_SAME_OF_CONTRAST = 0.025  # the same limit for a faint picture, as a share of its contrast
_SAME_DETAIL = 0.8  # the share of the detail's signs that agree in a copy. Two shots give 0.5.
_UNTOUCHED = 2  # grey levels by which JPEG moves a part of a thumbnail that was not drawn on
_RIPPLES = 16  # the same for a pixel
_INK = 50  # the usual change of a pixel that was drawn on. An eye that moves changes less.


class Likeness(NamedTuple):
    """A thumbnail, and a sample of the detail that is too fine for it. Both are (1024,)."""

    thumbnail: Image
    detail: NDArray[np.int8]

    @classmethod
    def of(cls, image: Image) -> "Likeness":
        """The likeness of an image, much the same at any size and in any format."""
        smooth = PIL.Image.Resampling.BILINEAR
        fine = PIL.Image.fromarray(luminance(image)).resize((3 * SIDE, 3 * SIDE), smooth)
        cells = np.asarray(fine, np.float32).reshape(SIDE, 3, SIDE, 3)
        detail = cells[:, 1, :, 1] - cells.mean(axis=(1, 3))
        thumbnail = np.asarray(fine.resize((SIDE, SIDE), smooth))
        return cls(thumbnail.ravel(), np.rint(8 * detail).clip(-127, 127).astype(np.int8).ravel())

    def gap(self, other: "Likeness") -> float:
        """How far apart the thumbnails are, in grey levels (RMS)."""
        return _rms(self.thumbnail, other.thumbnail)

    def is_same_in_most_places(self, other: "Likeness") -> bool:
        """`is_same`, on the half or more of the picture that no drawing has touched."""
        untouched = np.abs(self.thumbnail.astype(int) - other.thumbnail) <= _UNTOUCHED
        one, another = (
            Likeness(each.thumbnail[untouched], each.detail[untouched]) for each in (self, other)
        )
        return bool(untouched.mean() >= 0.5) and one.is_same(another)

    def is_same(self, other: "Likeness") -> bool:
        """Whether the two differ by less than an eye moves between shots."""
        if self.gap(other) > min(_SAME, _SAME_OF_CONTRAST * self.thumbnail.std()):
            return False
        # Two irises that were drawn or cropped to one frame differ only in their detail.
        # Signs alone, or the frame's edges would outweigh it.
        agreement = np.sign(self.detail) * np.sign(other.detail)
        return bool((agreement > 0).sum() >= _SAME_DETAIL * (agreement != 0).sum())


def is_recompressed(first: Path, second: Path, ranges: tuple[int, ...]) -> bool:
    """Whether one file is a JPEG of the other: compressing that in the same way then gives it.

    This settles the copies that are too lossy for `Likeness.is_same`.
    """
    tables = jpeg_table(first), jpeg_table(second)
    if tables[0] == tables[1]:  # saving again at the same quality changes next to nothing
        return False
    images = [luminance(read_image(path, ranges)) for path in (first, second)]
    if images[0].shape != images[1].shape:
        return False
    for table, copy, original in zip(tables, images, reversed(images), strict=True):
        if table:
            again = io.BytesIO()
            PIL.Image.fromarray(original).save(again, "JPEG", qtables=[table])
            if _rms(np.asarray(PIL.Image.open(again)), copy) < _rms(original, copy) / 2:
                return True
    return False


def is_drawn_on(first: Path, second: Path, ranges: tuple[int, ...]) -> bool:
    """Whether two pictures that are the same in most places differ by ink in the rest."""
    one, other = (np.atleast_3d(read_image(path, ranges)) for path in (first, second))
    if one.shape[:2] != other.shape[:2]:
        return False
    changes = np.abs(one.astype(np.int16) - other).max(axis=2)
    return bool(np.sum(changes > _INK) > np.sum(changes > _RIPPLES) / 2)


def _rms(a: Image | Floats, b: Image | Floats) -> float:
    return float(np.sqrt(np.square(np.subtract(a, b, dtype=np.float32)).mean()))
