"""Pictures without an eye: things to refuse, backdrops, and what a cornea reflects."""

from functools import cache
from pathlib import Path

import numpy as np
import PIL.Image
import skimage.data

from irislib._support.arrays import Floats
from irislib.segmentation.outlines import Ellipse
from training.canvas import MIDDLE, SIDE, Random, clouds, direction, disc, log_uniform, scatter

# scikit-image's other pictures are left for the tests.
_PHOTOGRAPHS = (
    "cell.png", "chessboard_GRAY.png", "clock_motion.png", "color.png", "grass.png", "gravel.png",
    "horse.png", "hubble_deep_field.jpg", "ihc.png", "microaneurysms.png", "motorcycle_left.png",
    "motorcycle_right.png", "phantom.png", "retina.jpg", "text.png",
)  # fmt: skip


def scene(rng: Random) -> Floats:
    """A photograph's detail or noise, with levels from 0 to 255."""
    if rng.random() < 0.3:
        noise = clouds(rng, int(log_uniform(rng, 3, SIDE)))
        steep = rng.uniform(5, 60) if rng.random() < 0.8 else 1000
        return (rng.uniform(60, 200) + steep * noise).clip(rng.uniform(0, 60), 255)
    photograph = _photograph(_PHOTOGRAPHS[rng.integers(len(_PHOTOGRAPHS))])
    side = log_uniform(rng, 30, min(photograph.size))
    left, top = rng.uniform(0, np.array(photograph.size) - side)
    box = (left, top, left + side, top + side)
    detail = photograph.resize((SIDE, SIDE), PIL.Image.Resampling.BILINEAR, box, reducing_gap=1)
    pixels = np.rot90(np.asarray(detail, np.float32), rng.integers(4)).copy()
    return 255 - pixels if rng.random() < 0.3 else pixels


def round_things(rng: Random) -> Floats:
    """Spots, buttons and cups on a scene: round, and often one inside another."""
    pixels = scene(rng) * rng.random() ** 2
    pixels += rng.uniform(0, 255 - pixels.max() + 1)
    for number in range(rng.integers(1, 4)):
        close = number == 0 and rng.random() < 0.6
        centre = MIDDLE + scatter(rng, 4 if close else 35)
        radius = rng.uniform(35, 55) if close else log_uniform(rng, 4, 50)
        skew = direction(rng) * rng.uniform(0, 0.12)
        levels = [rng.uniform(0, 0.8) * pixels.mean(), *rng.uniform(0, 255, 2)]
        for level in levels[: rng.choice([1, 1, 2, 3])]:
            filling = level + (scene(rng) - 128) * 0.4 if rng.random() < 0.3 else level
            softness = log_uniform(rng, 1, 3 if rng.random() < 0.7 else radius + 1)
            pixels += disc(Ellipse(centre, radius, skew), softness) * (filling - pixels)
            centre, radius = centre + scatter(rng, 0.08 * radius), radius * rng.uniform(0.4, 0.92)
    return pixels.clip(0, 255)


@cache
def _photograph(name: str) -> PIL.Image.Image:
    return PIL.Image.open(Path(skimage.data.__file__).with_name(name)).convert("L")
