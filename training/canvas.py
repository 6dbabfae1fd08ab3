"""The square on which a training picture is made, and the small tools that draw on it."""

from dataclasses import dataclass

import numpy as np
import PIL.Image

from irislib._support.arrays import Floats
from irislib.segmentation.outlines import Ellipse

SIDE = 128
ROWS, COLUMNS = np.indices((SIDE, SIDE), np.float32)
POINTS = COLUMNS + 1j * ROWS
MIDDLE = complex(SIDE - 1, SIDE - 1) / 2
Random = np.random.Generator


@dataclass
class Shot:
    """A picture on its way to training, with its labels. Arrays are (SIDE, SIDE) floats.

    `pixels` run from 0 to 255. The covers run from 0 to 1: `usable` iris, the `opening` between the
    lids within the limbus, and what lies `in_frame`. `past_lids` is the distance from the lids'
    edges in iris radii, roughly, and positive on the skin.
    """

    pixels: Floats
    usable: Floats
    opening: Floats
    in_frame: Floats
    past_lids: Floats
    pupil: Ellipse
    limbus: Ellipse
    is_open: bool

    def paint(self, cover: Floats, level: float | Floats) -> None:
        self.pixels += cover * (level - self.pixels)

    def hide(self, cover: Floats, level: float | Floats) -> None:
        """Paint something opaque, under which no iris is usable."""
        self.paint(cover, level)
        self.usable *= 1 - cover

    def level(self, cover: Floats) -> float:
        """The typical level under a cover, whatever highlights it holds."""
        values = self.pixels[::2, ::2][cover[::2, ::2] > 0.5]
        return float(np.sort(values)[len(values) * 2 // 5]) if len(values) else 100.0


def log_uniform(rng: Random, low: float, high: float) -> float:
    return float(low * (high / low) ** rng.random())


def scatter(rng: Random, spread: float) -> complex:
    """A normal step in the plane."""
    return complex(*rng.normal(0, spread, 2))


def direction(rng: Random) -> complex:
    return complex(np.exp(2j * np.pi * rng.random()))


def disc(ellipse: Ellipse, softness: float = 1.0) -> Floats:
    """1 inside and 0 outside, with a ramp about `softness` pixels wide."""
    return ramp((1 - ellipse.reach(POINTS)) * (ellipse.radius / softness))


def ramp(distance: Floats) -> Floats:
    return (distance + 0.5).clip(0, 1)


def clouds(rng: Random, cells: int) -> Floats:
    """Smooth noise of about unit size, with this many cells to a side."""
    coarse = PIL.Image.fromarray(rng.standard_normal((cells, cells), np.float32))
    return np.asarray(coarse.resize((SIDE, SIDE), PIL.Image.Resampling.BICUBIC))
