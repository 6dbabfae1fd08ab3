"""An outline is an `Ellipse`. Its `Circle` and its `Squeeze` are the numbers that people read."""

import cmath
import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from irislib._support.arrays import Floats, Mask

Points = NDArray[np.complexfloating]
"""Places in a picture, as x + iy."""


class Circle(NamedTuple):
    """In an image's pixels: x grows to the right, y downwards, and (0, 0) is a pixel's centre."""

    x: float
    y: float
    radius: float

    def disc(self, shape: tuple[int, ...]) -> Mask:
        """True on the pixels inside the circle, in an image of this shape."""
        rows, columns = np.ogrid[: shape[0], : shape[1]]
        return np.asarray((columns - self.x) ** 2 + (rows - self.y) ** 2 <= self.radius**2)

    def moved(self, scale: float, origin: complex) -> "Circle":
        """The same circle where each point x + iy has become origin + scale (x + iy)."""
        centre = origin + scale * complex(self.x, self.y)
        return Circle(centre.real, centre.imag, scale * self.radius)

    def gap(self, other: "Circle") -> float:
        """How far apart the two outlines are where they are farthest apart, in pixels."""
        return float(np.hypot(self.x - other.x, self.y - other.y) + abs(self.radius - other.radius))


class Squeeze(NamedTuple):
    """What makes a circle an ellipse with the same centre and the same mean of its two radii.

    `ratio` is the short axis over the long one. `angle` is the short axis's direction, in degrees
    anticlockwise on screen from three o'clock: 0 for a sideways gaze, 90 for one up or down.
    """

    ratio: float = 1.0
    angle: float = 0.0


class Ellipse(NamedTuple):
    """The outline centre + radius (w + skew w̄), for |w| = 1. Points are x + iy."""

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
        return Circle(*(round(v, 3) for v in (self.centre.real, self.centre.imag, self.radius)))

    @property
    def squeeze(self) -> Squeeze:
        size, turn = cmath.polar(-self.skew)
        angle = -math.degrees(turn) / 2 % 180 if size else 0.0
        return Squeeze(round((1 - size) / (1 + size), 4), round(angle, 2))

    @property
    def long_radius(self) -> float:
        return self.radius * (1 + abs(self.skew))

    def moved(self, scale: float, origin: complex) -> "Ellipse":
        """The same ellipse where each point z has become origin + scale z."""
        return Ellipse(origin + scale * self.centre, scale * self.radius, self.skew)

    def reach(self, points: Points) -> Floats:
        """How far out each point lies: 0 at the centre, and 1 on the outline."""
        offset = points - self.centre
        shrink = self.radius * (1 - abs(self.skew) ** 2)
        return np.asarray(np.abs(offset - self.skew * offset.conj()) / shrink)

    def at(self, turn: Points) -> Points:
        """The outline's point for each w."""
        return np.asarray(self.centre + self.radius * (turn + self.skew * turn.conj()))

    def inside(self, rows: range, columns: range) -> Mask:
        """True within the outline, on some rows and columns of the image."""
        # Each row meets the ellipse in one chord, which has a middle and a half-length.
        tall = abs(1 - self.skew) ** 2
        down = np.arange(rows.start, rows.stop)[:, None] - self.centre.imag
        middle = self.centre.real + 2 * self.skew.imag / tall * down
        half = np.sqrt(np.maximum(self.radius**2 * tall - down**2, 0))
        half *= (1 - abs(self.skew) ** 2) / tall
        enters, leaves = np.ceil([middle - half, middle + half]).astype(np.int32)
        x = np.arange(columns.start, columns.stop, dtype=np.int32)
        return np.asarray((x >= enters) & (x < leaves))


def fit_ellipse(cover: Floats) -> Ellipse | None:
    """The ellipse with the area, the centre and the proportions of a map from 0 to 1."""
    across, down = cover.sum(axis=0), cover.sum(axis=1)
    area = float(across.sum())
    if area < 1:
        return None
    x, y = np.arange(len(across)), np.arange(len(down))
    centre = complex(across @ x, down @ y) / area
    dx, dy = x - centre.real, y - centre.imag
    # Second moments. A pixel is a square, which adds a twelfth to each variance.
    xx = across @ dx**2 + area / 12
    yy = down @ dy**2 + area / 12
    xy = dy @ cover @ dx
    skew = complex(xx - yy, 2 * xy) / float(xx + yy + 2 * math.sqrt(xx * yy - xy**2))
    return Ellipse(centre, math.sqrt(area / math.pi / (1 - abs(skew) ** 2)), skew)
