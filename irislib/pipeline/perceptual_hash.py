"""Tell a copy of a photograph, saved again or drawn on, from the next shot of the same eye."""

import io
from pathlib import Path
from typing import NamedTuple

import numpy as np
import PIL.Image
from numpy.typing import NDArray

from irislib._support.arrays import Floats, Image, Mask
from irislib.images import jpeg_table, luminance, read_image

SIDE = 32  # of a thumbnail
_CELL = 3  # a thumbnail's pixel spans so many of the finer picture's

# What tells a copy from the next shot in the known sets. Gaps are in grey levels.
NEAR = 3.0  # the gap that the harshest JPEG makes. Real shots come this near too.
_SAME = 0.85  # the nearest real shots are over 1.1 apart, and most copies are well under
_SAME_OF_CONTRAST = 0.025  # the same limit for a faint picture, as a share of its contrast
_SAME_DETAIL = 0.8  # the share of the detail's signs that agree in a copy. Two shots give 0.5.
_UNTOUCHED = 2  # how far JPEG moves a part of a thumbnail that was not drawn on
_RIPPLES = 16  # the same for a pixel
_INK = 50  # the usual change of a pixel that was drawn on. An eye that moves changes less.


class PerceptualHash(NamedTuple):
    """A thumbnail, and the signs of the detail that is too fine for it. Both are (1024,)."""

    thumbnail: Image
    detail: NDArray[np.int8]

    @classmethod
    def of(cls, image: Image) -> "PerceptualHash":
        """The hash of an image, which is much the same at any size and in any format."""
        smooth = PIL.Image.Resampling.BILINEAR
        fine_side = _CELL * SIDE
        fine = PIL.Image.fromarray(image).convert("L").resize((fine_side, fine_side), smooth)
        thumbnail = np.asarray(fine.resize((SIDE, SIDE), smooth))
        # The detail is each cell's middle pixel, less the cell's mean.
        cells = np.asarray(fine, np.float32).reshape(SIDE, _CELL, SIDE, _CELL)
        detail = cells[:, 1, :, 1] - cells.mean(axis=(1, 3))
        # Only its signs are kept, or the frame's edges would outweigh the rest.
        signs = np.sign(detail).astype(np.int8)
        return cls(thumbnail.ravel(), signs.ravel())

    def gap(self, other: "PerceptualHash") -> float:
        """How far apart the thumbnails are, in grey levels (RMS)."""
        return _rms(self.thumbnail, other.thumbnail)

    def is_same(self, other: "PerceptualHash") -> bool:
        """Whether the two differ by less than an eye moves between shots."""
        if self.gap(other) > min(_SAME, _SAME_OF_CONTRAST * self.thumbnail.std()):
            return False
        # Two irises that were drawn or cropped to one frame differ only in their detail.
        agreement = self.detail * other.detail
        return bool(np.sum(agreement > 0) >= _SAME_DETAIL * np.count_nonzero(agreement))

    def is_same_in_most_places(self, other: "PerceptualHash") -> bool:
        """`is_same`, on the half or more of the picture that no drawing has touched."""
        untouched = np.abs(self.thumbnail.astype(int) - other.thumbnail) <= _UNTOUCHED
        if untouched.mean() < 0.5:
            return False
        return self._part(untouched).is_same(other._part(untouched))

    def _part(self, where: Mask) -> "PerceptualHash":
        return PerceptualHash(self.thumbnail[where], self.detail[where])


def is_recompressed(first: Path, second: Path, ranges: tuple[int, ...]) -> bool:
    """Whether one file is a JPEG of the other: compressing that in the same way then gives it.

    This settles the copies that are too lossy for `PerceptualHash.is_same`.
    """
    first_table = jpeg_table(first)
    second_table = jpeg_table(second)
    if first_table == second_table:  # saving again at the same quality changes next to nothing
        return False
    one, other = (luminance(read_image(path, ranges)) for path in (first, second))
    if one.shape != other.shape:
        return False
    for table, copy, original in (first_table, one, other), (second_table, other, one):
        if table:
            saved = io.BytesIO()
            PIL.Image.fromarray(original).save(saved, "JPEG", qtables=[table])
            again = np.asarray(PIL.Image.open(saved))
            if _rms(again, copy) < _rms(original, copy) / 2:
                return True
    return False


def is_drawn_on(first: Path, second: Path, ranges: tuple[int, ...]) -> bool:
    """Whether two pictures that are the same in most places differ by ink in the rest."""
    one, other = (np.atleast_3d(read_image(path, ranges)) for path in (first, second))
    if one.shape[:2] != other.shape[:2]:
        return False
    changes = np.abs(one.astype(np.int16) - other).max(axis=2)
    inked = np.count_nonzero(changes > _INK)
    changed = np.count_nonzero(changes > _RIPPLES)
    return bool(inked > changed / 2)


def _rms(a: Image | Floats, b: Image | Floats) -> float:
    differences = np.subtract(a, b, dtype=np.float32)
    return float(np.sqrt(np.mean(differences**2)))
