"""Rescaled windows on an image, so that every later step works at the size that suits it."""

from dataclasses import dataclass

import numpy as np
import PIL.Image

from irislib.arrays import Floats, Image
from irislib.segmentation.eye import Circle


@dataclass(frozen=True, eq=False)
class View:
    """`pixels` shows the image from the corner (left, top) on, `step` image pixels to a pixel."""

    pixels: Floats
    left: float
    top: float
    step: float

    def to_image(self, circle: Circle) -> Circle:
        return Circle(
            float(self.left + (circle.x + 0.5) * self.step - 0.5),
            float(self.top + (circle.y + 0.5) * self.step - 0.5),
            float(circle.radius * self.step),
        )

    def from_image(self, circle: Circle) -> Circle:
        return Circle(
            (circle.x + 0.5 - self.left) / self.step - 0.5,
            (circle.y + 0.5 - self.top) / self.step - 0.5,
            circle.radius / self.step,
        )


def view(grey: Image | Floats, step: float, around: Circle | None = None) -> View:
    """Resample a one-channel image, or the part of a circle's bounding square that is inside it."""
    height, width = grey.shape
    left, top, right, bottom = 0, 0, width, height
    if around is not None:
        left = int(min(max(around.x - around.radius, 0), width - 1))
        top = int(min(max(around.y - around.radius, 0), height - 1))
        right = int(max(min(around.x + around.radius + 2, width), left + 1))
        bottom = int(max(min(around.y + around.radius + 2, height), top + 1))
    columns, rows = max(int((right - left) / step), 2), max(int((bottom - top) / step), 2)
    box = (0, 0, min(columns * step, right - left), min(rows * step, bottom - top))
    picture = PIL.Image.fromarray(np.ascontiguousarray(grey[top:bottom, left:right]))
    resized = picture.resize((columns, rows), PIL.Image.Resampling.BILINEAR, box)
    return View(np.array(resized, np.float32), left, top, step)


def log_levels(pixels: Floats) -> Floats:
    """Stretch, then take logarithms: an edge then counts the same in shadow as in full light."""
    dark, bright = np.quantile(pixels[::3, ::3], (0.002, 0.98), method="nearest")
    stretched = np.maximum(pixels - dark, 0) / np.float32(max(bright - dark, 16))
    return np.asarray(np.log(stretched + np.float32(0.15)), np.float32)
