"""Ellipses, and how to read one off a map of its inside."""

import cmath
import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from irislib._support.arrays import Floats
from irislib.segmentation.eye import Circle, Squeeze

Points = NDArray[np.complexfloating]
"""Places in a picture, as x + iy."""


class Ellipse(NamedTuple):
    """The outline centre + radius (w + skew w̄), for |w| = 1. Points are x + iy."""

    centre: complex
    radius: float
    skew: complex = 0j

    @classmethod
    def of(cls, circle: Circle, squeeze: Squeeze) -> "Ellipse":
        return cls(complex(circle.x, circle.y), circle.radius, squeeze.skew)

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

    def spans(self, rows: Floats) -> tuple[Floats, Floats]:
        """The x at which each row enters and leaves the ellipse; equal where it misses."""
        tall = abs(1 - self.skew) ** 2
        down = rows - self.centre.imag
        middle = self.centre.real + 2 * self.skew.imag / tall * down
        half = np.sqrt(np.maximum(self.radius**2 * tall - down**2, 0))
        half *= (1 - abs(self.skew) ** 2) / tall
        return middle - half, middle + half


def fit_ellipse(cover: Floats) -> Ellipse | None:
    """The ellipse with the area, the centre and the proportions of a map from 0 to 1."""
    across, down = cover.sum(axis=0), cover.sum(axis=1)
    area = float(across.sum())
    if area < 1:
        return None
    x, y = np.arange(len(across)), np.arange(len(down))
    centre = complex(across @ x, down @ y) / area
    dx, dy = x - centre.real, y - centre.imag
    xx, yy, xy = across @ dx**2 + area / 12, down @ dy**2 + area / 12, dy @ cover @ dx
    skew = complex(xx - yy, 2 * xy) / float(xx + yy + 2 * math.sqrt(xx * yy - xy**2))
    return Ellipse(centre, math.sqrt(area / math.pi / (1 - abs(skew) ** 2)), skew)
