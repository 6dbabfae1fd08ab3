"""What segmentation finds."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from irislib.arrays import Mask


class Circle(NamedTuple):
    """In an image's pixels: x grows to the right, y downwards, and (0, 0) is a pixel's centre."""

    x: float
    y: float
    radius: float

    def disc(self, shape: tuple[int, ...]) -> Mask:
        """True on the pixels inside the circle, in an image of this shape."""
        rows, columns = np.ogrid[: shape[0], : shape[1]]
        return np.asarray((columns - self.x) ** 2 + (rows - self.y) ** 2 <= self.radius**2)

    def gap(self, other: "Circle") -> float:
        """How far apart the two outlines are where they are farthest apart, in pixels."""
        return float(np.hypot(self.x - other.x, self.y - other.y) + abs(self.radius - other.radius))


@dataclass(frozen=True, eq=False)
class Eye:
    """The two boundaries of an iris, and a mask of shape (H, W) that is True on usable iris."""

    pupil: Circle
    limbus: Circle
    mask: Mask
