"""Angular radial partitioning (ARP), and the polar walk that visits its sectors.

ARP cuts the iris like a dartboard, into *rings* and *wedges*. A *sector* is the piece that lies in
one ring and one wedge.
"""

import math
from typing import NamedTuple

import numpy as np

from irislib._support.arrays import Floats, Image, Integers, Mask
from irislib._support.jit import compiled
from irislib.errors import ParameterError

Rings = int | Floats
"""A number of equally wide rings, or else the radii of their borders."""

DEGREES = 360
_HALF_A_TURN = 180
_ANGLES = np.radians(np.arange(DEGREES))
# Rounded, so that cos 60° is exactly a half and every platform picks the same pixel.
_COS = np.cos(_ANGLES).round(12)
_SIN = np.sin(_ANGLES).round(12)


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


def sector_map(shape: tuple[int, ...], annulus: Annulus, rings: Rings, wedges: int) -> Integers:
    """The sector in which each pixel of an image lies (the paper's eq. 2).

    The first and the last ring are dropped. The ``(rings - 2) * wedges`` sectors that remain are
    numbered ring by ring from the inside, anticlockwise on screen from three o'clock.

    Returns
    -------
    int, (H, W)
        The sector's number, or -1 outside the kept rings.
    """
    height, width, *_ = shape
    rows, columns = np.ogrid[:height, :width]
    right = columns - annulus.x
    up = annulus.y - rows
    kept_borders = annulus.radii(rings)[1:-1]
    ring = np.digitize(np.hypot(right, up), kept_borders) - 1
    turn = np.arctan2(up, right) / (2 * np.pi)
    wedge = np.floor(turn * wedges).astype(int) % wedges
    kept = (ring >= 0) & (ring < len(kept_borders) - 1)
    return np.where(kept, ring * wedges + wedge, -1)


class Walk(NamedTuple):
    """The stops of the polar walk: stop (i, j) lies at radius ``inner + i`` and angle j°.

    The walk does not depend on the numbers of rings and wedges, so one serves them all.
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

    def borders(self, rings: Rings, wedges: int) -> tuple[Integers, Integers]:
        """The first radius index of each kept ring and the first degree of each wedge.

        Each array ends with the index past the last, so that a sector is a rectangle of stops.
        """
        depths = self.annulus.radii(rings)[1:-1] - self.annulus.inner
        # Rounded, so that a border that falls on a stop does so however it was worked out.
        radii = np.ceil(depths.round(9).clip(0))
        degrees = np.ceil(np.arange(wedges + 1) * DEGREES / wedges)
        return radii.astype(np.int64), degrees.astype(np.int64)


def polar_walk(annulus: Annulus) -> Walk:
    """Walk the annulus from the inside out, in steps of one pixel and one degree."""
    if not (np.isfinite(annulus).all() and annulus.inner >= 0):
        raise ParameterError(f"{annulus} cannot be walked: give finite circles, with radii from 0.")
    x, y, inner, outer = map(float, annulus)
    circles = max(1, math.ceil(outer - inner))
    return Walk(annulus, *_walk(x, y, inner, circles))


@compiled
def _walk(
    x: float, y: float, inner: float, circles: int
) -> tuple[Integers, Integers, Integers, Mask]:
    """The arrays of a `Walk`."""
    rows, columns = np.empty((2, circles + 1, DEGREES), np.int32)
    for i in range(circles + 1):
        radius = inner + i
        for j in range(DEGREES):
            rows[i, j] = np.floor(y - radius * _SIN[j] + 0.5)
            columns[i, j] = np.floor(x + radius * _COS[j] + 0.5)

    # Number the pixels of a square that holds the whole walk.
    top = rows[-1].min()
    left = columns[-1].min()
    side = 2 * int(inner + circles) + 3
    seen = np.zeros(side * side, np.bool_)
    pixels = np.empty(2 * DEGREES, np.uint32)  # of one circle, twice round

    stride = np.ones((circles, DEGREES), np.uint8)
    first = np.empty((circles, DEGREES), np.bool_)
    for i in range(circles):
        for j in range(DEGREES):
            pixels[j] = pixels[j + DEGREES] = (rows[i, j] - top) * side + columns[i, j] - left
        for j in range(DEGREES):
            pixel = pixels[j]
            first[i, j] = not seen[pixel]
            seen[pixel] = True
            step = 1
            # At the very centre every angle is the same pixel, so the search stops at half a turn.
            while pixels[j + step] == pixel and step < _HALF_A_TURN:
                step += 1
                stride[i, j] = step
    return rows, columns, stride, first


@compiled
def _read(channel: Image, rows: Integers, columns: Integers, down: int, right: int) -> Image:
    height, width = channel.shape
    levels = np.empty(rows.shape, np.uint8)
    ys, xs = np.empty((2, DEGREES), np.uint32)  # unsigned skips numba's test for negative indices
    for i in range(len(rows)):
        # Two passes, since the one that works out the places can use vector instructions.
        for j in range(DEGREES):
            ys[j] = min(max(rows[i, j] + down, 0), height - 1)
            xs[j] = min(max(columns[i, j] + right, 0), width - 1)
        for j in range(DEGREES):
            levels[i, j] = channel[ys[j], xs[j]]
    return levels
