"""What can lie over a picture of an eye. Each function gives the grey levels to add to it."""

from collections.abc import Callable
from functools import partial

import numpy as np
from matplotlib import font_manager
from PIL import Image, ImageDraw, ImageFont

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
    across, down = abs((x - iris.x) / iris.radius - 0.55), abs((y - iris.y) / iris.radius - 0.2)
    return levels * ((across > 0.03) & (across < 0.25) & (down > 0.03) & (down < 0.35))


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
}
