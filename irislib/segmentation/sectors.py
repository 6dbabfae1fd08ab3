"""Angular radial partitioning (ARP), and the polar walk that visits its sectors."""

from typing import NamedTuple

import numpy as np

from irislib._support.arrays import Floats, Image, Integers, Mask
from irislib._support.jit import compiled
from irislib.errors import ParameterError

Rings = int | Floats
"""A number of equally wide rings, or else the radii of their borders."""

DEGREES = 360
_ANGLES = np.radians(np.arange(DEGREES))
# Rounded, so that cos 60° is exactly a half and every platform picks the same pixel.
_COS, _SIN = np.cos(_ANGLES).round(12), np.sin(_ANGLES).round(12)


class Annulus(NamedTuple):
    """The region that ARP divides: one centre and two radii, in pixels."""

    x: float
    y: float
    inner: float
    outer: float

    def radii(self, rings: Rings) -> Floats:
        """The borders of the rings, from the inside out. There is one more than there are rings."""
        if isinstance(rings, np.ndarray):
            return rings
        return np.linspace(self.inner, self.outer, rings + 1)


def sector_map(shape: tuple[int, ...], annulus: Annulus, rings: Rings, sectors: int) -> Integers:
    """The sector in which each pixel of an image lies (the paper's eq. 2).

    The first and the last ring are dropped. The ``(rings - 2) * sectors`` that remain are
    numbered ring by ring from the inside, anticlockwise on screen from three o'clock.

    Returns
    -------
    int, (H, W)
        The sector's number, or -1 outside the kept rings.
    """
    rows, columns = np.ogrid[: shape[0], : shape[1]]
    right = columns - annulus.x
    up = annulus.y - rows
    radii = annulus.radii(rings)
    ring = np.digitize(np.hypot(right, up), radii) - 1
    wedge = np.floor(np.arctan2(up, right) / (2 * np.pi) * sectors).astype(int) % sectors
    kept = (ring >= 1) & (ring < len(radii) - 2)
    return np.where(kept, (ring - 1) * sectors + wedge, -1)


class Walk(NamedTuple):
    """The stops of the polar walk: stop (i, j) lies at radius ``inner + i`` and angle j°.

    The walk does not depend on the numbers of rings and sectors, so one serves them all.
    """

    annulus: Annulus
    rows: Integers
    """(radii + 1, 360) pixel rows. The extra circle only supplies outer neighbours."""
    columns: Integers
    """(radii + 1, 360) pixel columns."""
    stride: Integers
    """(radii, 360) degrees from each stop to the next one that is another pixel."""
    first: Mask
    """(radii, 360), True where the walk meets a pixel for the first time."""

    def read(self, channel: Image, down: int = 0, right: int = 0) -> Image:
        """The grey level at every stop, or beside it. Past the frame, the nearest pixel's."""
        return _read(channel, self.rows, self.columns, down, right)

    def borders(self, rings: Rings, sectors: int) -> tuple[Integers, Integers]:
        """The first radius index of each kept ring and the first degree of each wedge.

        Each array ends with the index past the last, so that a sector is a rectangle of stops.
        """
        depths = self.annulus.radii(rings)[1:-1] - self.annulus.inner
        # Rounded, so that a border that falls on a stop does so however it was worked out.
        radii = np.ceil(depths.round(9).clip(0))
        degrees = np.ceil(np.arange(sectors + 1) * DEGREES / sectors)
        return radii.astype(np.int64), degrees.astype(np.int64)


def polar_walk(annulus: Annulus) -> Walk:
    """Walk the annulus from the inside out, in steps of one pixel and one degree."""
    if not (np.isfinite(annulus).all() and annulus.inner >= 0):
        raise ParameterError(f"{annulus} cannot be walked: give finite circles, with radii from 0.")
    radii = max(1, int(np.ceil(annulus.outer - annulus.inner)))
    x, y, inner, _ = map(float, annulus)
    return Walk(annulus, *_walk(x, y, inner, radii, _COS, _SIN))


@compiled
def _walk(
    x: float, y: float, inner: float, radii: int, cos: Floats, sin: Floats
) -> tuple[Integers, Integers, Integers, Mask]:
    rows = np.empty((radii + 1, DEGREES), np.int32)
    columns = np.empty((radii + 1, DEGREES), np.int32)
    for i in range(radii + 1):
        for j in range(DEGREES):
            rows[i, j] = np.floor(y - (inner + i) * sin[j] + 0.5)
            columns[i, j] = np.floor(x + (inner + i) * cos[j] + 0.5)

    top, left = rows[radii].min(), columns[radii].min()
    seen = np.zeros((rows[radii].max() - top + 1, columns[radii].max() - left + 1), np.bool_)
    stride = np.empty((radii, DEGREES), np.uint8)
    first = np.empty((radii, DEGREES), np.bool_)
    for i in range(radii):
        for j in range(DEGREES):
            row, column = rows[i, j], columns[i, j]
            first[i, j] = not seen[row - top, column - left]
            seen[row - top, column - left] = True
            step = 1
            while step < DEGREES // 2:  # at the very centre, every angle is the same pixel
                ahead = j + step if j + step < DEGREES else j + step - DEGREES
                if rows[i, ahead] != row or columns[i, ahead] != column:
                    break
                step += 1
            stride[i, j] = step
    return rows, columns, stride, first


@compiled
def _read(channel: Image, rows: Integers, columns: Integers, down: int, right: int) -> Image:
    height, width = channel.shape
    levels = np.empty(rows.shape, np.uint8)
    for i in range(rows.shape[0]):
        for j in range(DEGREES):
            row = min(max(rows[i, j] + down, 0), height - 1)
            column = min(max(columns[i, j] + right, 0), width - 1)
            levels[i, j] = channel[np.uint32(row), np.uint32(column)]
    return levels
