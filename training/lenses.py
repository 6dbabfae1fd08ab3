"""Photograph a shot with another camera: its light, focus, tone curve, noise and frame."""

import io

import numpy as np
import PIL.Image
from scipy import ndimage

from irislib._support.arrays import Floats, Image
from irislib.segmentation.outlines import Ellipse
from training.canvas import (
    COLUMNS,
    MIDDLE,
    POINTS,
    ROWS,
    SIDE,
    Random,
    Shot,
    clouds,
    direction,
    disc,
    log_uniform,
    ramp,
    scatter,
)
from training.scenes import scene


def surround(shot: Shot, rng: Random) -> None:
    """Let the frame cut the eye, and choose what lies beyond the source's own frame."""
    if shot.limbus.radius < 30 and rng.random() < 0.75:
        if rng.random() < 0.7:
            known = ndimage.uniform_filter(shot.in_frame, int(rng.integers(1, 14)))
            backdrop = shot.pixels.mean() + (scene(rng) - 128) * rng.uniform(0, 0.9)
            shot.paint((2 - 2 * known).clip(0, 1), backdrop)
        shot.in_frame = np.ones_like(shot.in_frame)
    centre, radius = shot.limbus.centre, shot.limbus.radius
    if rng.random() < 0.35:
        sides = [COLUMNS - centre.real, centre.real - COLUMNS, ROWS - centre.imag]
        sides.append(-sides[2])
        nearest = rng.integers(4)
        for number, outwards in enumerate(sides):
            if number == nearest:
                shot.in_frame *= outwards < radius * rng.uniform(0.5, 1.3)
            elif rng.random() < (0.5 if number // 2 == nearest // 2 else 0.15):
                shot.in_frame *= outwards < radius * log_uniform(rng, 0.75, max(1.5, 60 / radius))
    elif rng.random() < 0.05:
        hole = Ellipse(centre + scatter(rng, 0.05 * radius), radius * rng.uniform(1.12, 2))
        shot.in_frame *= disc(hole)
    shot.usable *= shot.in_frame


def photograph(pixels: Floats, in_frame: Floats | float, rng: Random) -> Image:
    """Light, blur and digitise a picture, and blacken what is not in the frame."""
    pixels = _focus(_light(pixels.clip(0, 330) / 255, rng), rng)
    tone = log_uniform(rng, 0.5, 2) if rng.random() < 0.7 else 1
    pixels = np.maximum(pixels, 1e-4) ** tone
    pixels *= log_uniform(rng, 0.6, 1.35) if rng.random() < 0.85 else log_uniform(rng, 0.2, 0.6)
    black = rng.uniform(-0.04, 0.25) if rng.random() < 0.4 else 0.01
    pixels = 255 * (black + (1 - black) * pixels)
    if rng.random() < 0.6:
        grain = clouds(rng, int(rng.integers(40, SIDE + 1)))
        pixels += grain * log_uniform(rng, 0.01, 0.12) * float(pixels.std())
    # Bars that an editor or a sensor leaves are seldom quite black, and sometimes grey or white.
    bars = rng.choice([0, rng.uniform(1, 20), rng.uniform(20, 255)], p=[0.8, 0.12, 0.08])
    image = (bars + (pixels.clip(0, 255) - bars) * in_frame + 0.5).astype(np.uint8)
    if rng.random() < 0.1:
        file = io.BytesIO()
        PIL.Image.fromarray(image).save(file, "JPEG", quality=int(rng.integers(25, 85)))
        return np.asarray(PIL.Image.open(file))
    return image


def _light(pixels: Floats, rng: Random) -> Floats:
    if rng.random() < 0.5:  # from one side
        slope = ((POINTS - MIDDLE) * direction(rng)).real * (rng.uniform(0, 0.75) / 64)
        pixels *= np.exp(slope - 0.3 * slope.max())
    if rng.random() < 0.4:
        pixels *= np.exp(clouds(rng, int(rng.integers(3, 8))) * rng.uniform(0.03, 0.25))
    if rng.random() < 0.15:  # vignetting
        reach = np.abs(POINTS - MIDDLE - scatter(rng, 20)) / rng.uniform(50, 110)
        pixels /= 1 + reach**4
    if rng.random() < 0.08:  # the nose's or the brow's shadow
        across = ((POINTS - MIDDLE - scatter(rng, 30)) * direction(rng)).real
        pixels *= 1 - rng.uniform(0.3, 0.7) * ramp(across / rng.uniform(4, 30))
    return pixels


def _focus(pixels: Floats, rng: Random) -> Floats:
    kind = rng.random()
    if kind < 0.3:
        return ndimage.gaussian_filter(pixels, log_uniform(rng, 0.5, 2.0), truncate=2.5)
    if kind < 0.37:  # movement
        return ndimage.uniform_filter1d(pixels, rng.choice([3, 5, 7]), axis=rng.integers(2))
    if kind < 0.52:  # a phone's sharpening
        smooth = ndimage.uniform_filter(pixels, rng.choice([3, 5, 9]))
        return pixels + rng.uniform(0.4, 1.6) * (pixels - smooth)
    return pixels
