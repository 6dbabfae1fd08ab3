"""What can lie over a picture of an eye. Each function gives the grey levels to add to it."""

from collections.abc import Callable
from functools import cache, partial

import numpy as np
from matplotlib import font_manager
from PIL import Image, ImageDraw, ImageFont
from scipy import ndimage

from irislib import Circle

Overlay = Callable[[np.ndarray, Circle], np.ndarray]


def bands(
    image: np.ndarray, iris: Circle, levels: float, period: float, angle: float
) -> np.ndarray:
    """Waves of ± `levels`, every `period` pixels. At an `angle` of 0 they lie flat."""
    y, x = np.indices(image.shape)
    across = y * np.cos(np.radians(angle)) + x * np.sin(np.radians(angle))
    return levels * np.sin(2 * np.pi * across / period)


def flicker(image: np.ndarray, iris: Circle, share: float, period: float) -> np.ndarray:
    """Bands that scale the light, as a lamp does."""
    return image * bands(image, iris, share, period, 0)


def grid(image: np.ndarray, iris: Circle, levels: float, period: int) -> np.ndarray:
    """Dark lines both ways, a quarter of the period wide."""
    y, x = np.indices(image.shape)
    return -levels * ((x % period < period / 4) | (y % period < period / 4))


def blinds(image: np.ndarray, iris: Circle, levels: float, slats: float) -> np.ndarray:
    """A reflection that follows the eye, so that it lies alike on every iris."""
    across = (np.arange(image.shape[1]) - iris.x) / iris.radius
    return levels * ((np.sin(np.pi * slats * across) > 0) & iris.disc(image.shape))


def window(image: np.ndarray, iris: Circle, levels: float) -> np.ndarray:
    """The reflection of four panes, at the same place on every iris."""
    y, x = np.indices(image.shape)
    across = abs((x - iris.x) / iris.radius - 0.55)
    down = abs((y - iris.y) / iris.radius - 0.2)
    return levels * ((across > 0.03) & (across < 0.25) & (down > 0.03) & (down < 0.35))


def lens(image: np.ndarray, iris: Circle, levels: float, grain: float, clear: float) -> np.ndarray:
    """A contact lens with a mottled print on its rim, outside `clear` iris radii."""
    points = _points(image, iris)
    printed = (abs(points) > clear) & (abs(points) < 1)
    return _mottle(points, printed, grain) * levels


def room(image: np.ndarray, iris: Circle, levels: float, grain: float, at: complex) -> np.ndarray:
    """A bright, mottled reflection, half as wide as the iris."""
    points = _points(image, iris)
    patch = abs(points - at) < 0.5
    return levels * (1.25 * patch + _mottle(points, patch, grain))


def lamps(image: np.ndarray, iris: Circle, levels: float, count: int, at: float) -> np.ndarray:
    """The glints of a ring of lamps, `at` so many iris radii from the centre."""
    points = _points(image, iris)
    step = 2 * np.pi / count
    nearest_lamp = at * np.exp(1j * step * np.round(np.angle(points) / step))
    return levels * np.exp(-((abs(points - nearest_lamp) / 0.08) ** 2))


def ring_light(image: np.ndarray, iris: Circle, levels: float, at: float) -> np.ndarray:
    """One unbroken ring, which can pass for the edge of the iris."""
    return levels * np.exp(-(((abs(_points(image, iris)) - at) / 0.05) ** 2))


def _points(image: np.ndarray, iris: Circle) -> np.ndarray:
    """Each pixel as x + iy, in iris radii from the centre."""
    y, x = np.ogrid[: image.shape[0], : image.shape[1]]
    return (x - iris.x + 1j * (y - iris.y)) / iris.radius


def _mottle(points: np.ndarray, where: np.ndarray, grain: float) -> np.ndarray:
    """One fixed random texture, whose `grain` is in hundredths of the iris radius."""
    places = [128 + 100 * points[where].imag, 128 + 100 * points[where].real]
    mottle = np.zeros(points.shape)
    mottle[where] = ndimage.map_coordinates(_field(grain), places, order=1)
    return mottle


@cache
def _field(grain: float) -> np.ndarray:
    noise = np.random.default_rng(round(10 * grain)).normal(size=(256, 256))
    field = ndimage.gaussian_filter(noise, grain)
    return field / field.std()


def watermark(
    image: np.ndarray, iris: Circle, opacity: float, lines: int, angle: float
) -> np.ndarray:
    """White text across the middle of the frame."""
    height, width = image.shape
    font = ImageFont.truetype(font_manager.findfont("DejaVu Sans:bold"), height // (4 + 2 * lines))
    text = ["© SAMPLE 2026", "Eye Clinic Archive", "not for publication"][:lines]
    ink = Image.new("L", (width, height))
    ImageDraw.Draw(ink).text((width / 2, height / 2), "\n".join(text), 255, font, anchor="mm")
    return opacity * np.array(ink.rotate(angle, Image.Resampling.BILINEAR)) / 255 * (255 - image)


def lay_over(image: np.ndarray, iris: Circle, overlay: Overlay) -> np.ndarray:
    return (image + overlay(image, iris)).clip(0, 255).round().astype(np.uint8)


def _bands(*settings: tuple[float, float, float]) -> list[Overlay]:
    return [partial(bands, levels=v, period=p, angle=a) for v, p, a in settings]


OVERLAYS: dict[str, list[Overlay]] = {
    "mild bands": _bands((2, 11, 90), (3, 20, 0), (6, 4, 20), (6, 8, 0), (6, 14, 45), (6, 32, 70)),
    "strong bands": [
        *_bands((12, 14, 0), (12, 50, 0), (12, 9, 120)),
        partial(flicker, share=0.15, period=24),
    ],
    "grids": [partial(grid, levels=v, period=p) for v, p in [(10, 8), (20, 16)]],
    "blinds": [partial(blinds, levels=v, slats=n) for v, n in [(8, 12), (15, 4), (30, 7)]],
    "a window": [partial(window, levels=levels) for levels in (15, 40)],
    "a watermark": [
        partial(watermark, opacity=opacity, lines=lines, angle=angle)
        for opacity, lines, angle in [(0.08, 1, 0), (0.25, 1, 0), (0.12, 3, 0), (0.15, 2, 30)]
    ],
    "a patterned lens": [
        partial(lens, levels=levels, grain=grain, clear=clear)
        for levels, grain, clear in [(10, 3, 0.7), (15, 2, 0.75), (20, 2.5, 0.65), (8, 4, 0.65)]
    ],
    "a reflected room": [
        partial(room, levels=12, grain=4, at=0.45 + 0.3j),
        partial(room, levels=16, grain=3, at=-0.2 + 0.5j),
    ],
    "a ring of lamps": [
        partial(lamps, levels=levels, count=count, at=at)
        for levels, count, at in [(50, 12, 0.65), (40, 16, 0.75), (30, 8, 0.55), (80, 10, 0.6)]
    ],
    "a ring of light": [
        partial(ring_light, levels=levels, at=at) for levels, at in [(100, 0.6), (60, 0.65)]
    ],
}
"""The rule for a match was tuned on the first, third and fifth of each kind, and not the rest."""
