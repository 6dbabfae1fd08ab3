"""Rescaled windows on an image, so that every later step works at the size that suits it."""

from dataclasses import dataclass

import numpy as np

from irislib._support.arrays import Floats, Image, Integers
from irislib._support.jit import compiled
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
    packed = grey if grey.flags.c_contiguous else grey.copy()
    pixels = _resample(packed, left, top, float(step), rows, columns)
    return View(pixels, left, top, step)


@compiled
def _resample(
    grey: Image | Floats, left: int, top: int, step: float, rows: int, columns: int
) -> Floats:
    """Bilinear resampling that averages when it shrinks, at a third of the cost of Pillow's."""
    first_row, row_taps = _triangles(top, step, rows, grey.shape[0])
    first_column, column_taps = _triangles(left, step, columns, grey.shape[1])
    start = first_column[0]
    line = np.empty(first_column[-1] + column_taps.shape[1] - start, np.float32)
    pixels = np.empty((rows, columns), np.float32)
    for y in range(rows):
        line.fill(0)
        for k in range(row_taps.shape[1]):
            source, tap = grey[first_row[y] + k, start:], row_taps[y, k]
            for x in range(len(line)):
                line[x] += tap * np.float32(source[x])
        for x in range(columns):
            total = np.float32(0)
            for k in range(column_taps.shape[1]):
                total += column_taps[x, k] * line[np.uintp(first_column[x] - start + k)]
            pixels[y, x] = total
    return pixels


@compiled
def _triangles(origin: int, step: float, count: int, size: int) -> tuple[Integers, Floats]:
    """For each new pixel along an axis, the first old pixel that it averages, and the weights."""
    reach = max(step, 1.0)
    taps = np.empty((count, min(int(np.ceil(2 * reach)), size)), np.float32)
    first = np.empty(count, np.int64)
    for n in range(count):
        centre = min(origin + (n + 0.5) * step - 0.5, size - 1.0)
        first[n] = min(max(int(np.floor(centre - reach)) + 1, 0), size - taps.shape[1])
        total = 0.0
        for k in range(taps.shape[1]):
            taps[n, k] = max(reach - abs(first[n] + k - centre), 0.0)
            total += taps[n, k]
        for k in range(taps.shape[1]):
            taps[n, k] /= total
    return first, taps


def level_span(pixels: Floats) -> tuple[float, float]:
    """The levels of black and of white, whatever a few stray pixels and highlights show."""
    sample = np.sort(pixels[::3, ::3], axis=None)
    return float(sample[int(0.002 * len(sample))]), float(sample[int(0.98 * len(sample))])


def log_levels(pixels: Floats, span: tuple[float, float] | None = None) -> Floats:
    """Stretch, then take logarithms: an edge then counts the same in shadow as in full light.

    `span` is black and white, by default this picture's own.
    """
    black, white = span or level_span(pixels)
    return np.log(_stretch(pixels, float(black), float(max(white - black, 16))))


@compiled
def _stretch(pixels: Floats, black: float, extent: float) -> Floats:
    lifted = np.maximum(pixels - np.float32(black), np.float32(0)) / np.float32(extent)
    return np.asarray(lifted + np.float32(0.15))
