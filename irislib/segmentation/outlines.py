"""Circles and ellipses.

An outline is an `Ellipse`. Its `Circle` and its `Squeeze` are the numbers that people read.
A place in a picture is the complex number x + iy, so that one operation moves or scales both.
"""

import cmath
import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from irislib._support.arrays import Floats, Integers, Mask

Points = NDArray[np.complexfloating]
"""Places in a picture, as x + iy."""


class Circle(NamedTuple):
    """In an image's pixels: x grows to the right, y downwards, and (0, 0) is a pixel's centre."""

    x: float
    y: float
    radius: float

    def disc(self, shape: tuple[int, ...]) -> Mask:
        """True on the pixels inside the circle, in an image of this shape."""
        height, width, *_ = shape
        rows, columns = np.ogrid[:height, :width]
        inside: Mask = (columns - self.x) ** 2 + (rows - self.y) ** 2 <= self.radius**2
        return inside

    def scaled(self, factor: float) -> "Circle":
        """The circle with the same centre, and `factor` times the radius."""
        return Circle(self.x, self.y, factor * self.radius)

    def moved(self, scale: float, origin: complex) -> "Circle":
        """The same circle where each point x + iy has become origin + scale (x + iy)."""
        centre = origin + scale * complex(self.x, self.y)
        return Circle(centre.real, centre.imag, scale * self.radius)

    def gap(self, other: "Circle") -> float:
        """How far apart the two outlines are where they are farthest apart, in pixels."""
        between_centres = np.hypot(self.x - other.x, self.y - other.y)
        return float(between_centres + abs(self.radius - other.radius))


class Squeeze(NamedTuple):
    """What makes a circle an ellipse with the same centre and the same mean of its two radii.

    `ratio` is the short axis over the long one. `angle` is the short axis's direction, in degrees
    anticlockwise on screen from three o'clock: 0 for a sideways gaze, 90 for one up or down.
    """

    ratio: float = 1.0
    angle: float = 0.0


class Ellipse(NamedTuple):
    """The outline centre + radius (w + skew w̄), as w goes round the unit circle.

    With a skew of 0 it is a circle. Otherwise its two radii are radius (1 ± |skew|).
    """

    centre: complex
    radius: float
    skew: complex = 0j

    @classmethod
    def of(cls, circle: Circle, squeeze: Squeeze) -> "Ellipse":
        ratio, angle = squeeze
        skew = cmath.rect((ratio - 1) / (ratio + 1), -2 * math.radians(angle))
        return cls(complex(circle.x, circle.y), circle.radius, skew)

    @property
    def circle(self) -> Circle:
        """Rounded, so that the last bits of a processor's arithmetic cannot show."""
        return Circle(round(self.centre.real, 3), round(self.centre.imag, 3), round(self.radius, 3))

    @property
    def squeeze(self) -> Squeeze:
        size, turn = cmath.polar(-self.skew)
        angle = -math.degrees(turn) / 2 % 180 if size else 0.0
        ratio = (1 - size) / (1 + size)
        return Squeeze(round(ratio, 4), round(angle, 2))

    @property
    def long_radius(self) -> float:
        return self.radius * (1 + abs(self.skew))

    @property
    def fullness(self) -> float:
        """Its area, over that of its circle."""
        return 1 - abs(self.skew) ** 2

    def moved(self, scale: float, origin: complex) -> "Ellipse":
        """The same ellipse where each point z has become origin + scale z."""
        return Ellipse(origin + scale * self.centre, scale * self.radius, self.skew)

    def reach(self, points: Points) -> Floats:
        """How far out each point lies: 0 at the centre, and 1 on the outline."""
        offset = points - self.centre
        unskewed = offset - self.skew * offset.conj()
        reach: Floats = np.abs(unskewed) / (self.radius * self.fullness)
        return reach

    def at(self, directions: Points) -> Points:
        """The outline's point for each w."""
        points: Points = self.centre + self.radius * (directions + self.skew * directions.conj())
        return points

    def inside(self, rows: Integers, columns: Integers) -> Mask:
        """True within the outline, on some rows and columns of the image."""
        # Each row meets the ellipse in one chord, which has a middle and a half-length.
        squared_height = abs(1 - self.skew) ** 2  # from the centre to the top, in radii
        down = rows[:, None] - self.centre.imag
        middle = self.centre.real + 2 * self.skew.imag / squared_height * down
        half = np.sqrt(np.maximum(self.radius**2 * squared_height - down**2, 0))
        half *= self.fullness / squared_height
        # Small whole numbers are the quickest to compare.
        enters, leaves = np.ceil([middle - half, middle + half]).astype(np.int32)
        x = columns.astype(np.int32)
        inside: Mask = (x >= enters) & (x < leaves)
        return inside


def between(inner: Ellipse, outer: Ellipse, rows: Integers, columns: Integers) -> Mask:
    """True between two outlines, on some rows and columns of the image."""
    return outer.inside(rows, columns) & ~inner.inside(rows, columns)


def fit_ellipse(cover: Floats) -> Ellipse | None:
    """The ellipse with the area, the centre and the proportions of a map from 0 to 1.

    None if the map covers less than a pixel.
    """
    column_sums = cover.sum(axis=0)
    row_sums = cover.sum(axis=1)
    area = float(column_sums.sum())
    if area < 1:
        return None
    y, x = map(np.arange, cover.shape)
    centre = complex(column_sums @ x, row_sums @ y) / area
    dx, dy = x - centre.real, y - centre.imag

    # Second moments. A pixel is a square, which adds a twelfth to each variance.
    within_pixels = area / 12
    xx = column_sums @ dx**2 + within_pixels
    yy = row_sums @ dy**2 + within_pixels
    xy = dy @ cover @ dx
    skew = complex(xx - yy, 2 * xy) / float(xx + yy + 2 * math.sqrt(xx * yy - xy**2))
    radius = math.sqrt(area / math.pi / (1 - abs(skew) ** 2))
    return Ellipse(centre, radius, skew)
