"""The labelled eyes that training draws on, ready to be sampled at any scale."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import PIL.Image
import PIL.ImageDraw
from scipy.spatial import ConvexHull

from irislib import Eye, read_image
from irislib._support.arrays import Image, Mask
from irislib.datasets.synthetic import render
from irislib.images import luminance, red_channel
from irislib.segmentation.masks import noise_mask
from irislib.segmentation.outlines import Ellipse
from training.cameras import INTERVAL, WITH_MASKS, listing, outlines, true_mask

SYNTHETIC = "synthetic"
_SYNTHETIC_SEED = 1000  # other people than those of the data set and the tests
_SYNTHETIC_EYES, _BLINKS = 600, 60
# MMU's masks follow single lashes, which takes more learning than a lid does.
_MASK_TRUST = {INTERVAL: 1.0, "mmu": 2.0, SYNTHETIC: 0.7}
_CLASSICAL_MASK_TRUST = 0.25


@dataclass(frozen=True, eq=False)
class Source:
    """One eye. Lengths are in pixels of the first level of its pyramid.

    Each level is half the size of the one before, with four planes: the red channel, the
    brightness, the usable iris, and the part of the limbus's disc that lies between the lids.
    `upper` and `lower` are the rows of the lids above and below the iris's centre. A blink has
    outlines, but nothing between its lids.
    """

    pyramid: list[Image]
    pupil: Ellipse
    limbus: Ellipse
    upper: float
    lower: float
    mask_trust: float

    @property
    def is_open(self) -> bool:
        return self.lower > self.upper


def load_sources(camera: str) -> list[Source]:
    """Every eye of a camera that is labelled and not held out."""
    return list(_drawn() if camera == SYNTHETIC else _photographed(camera))


def _photographed(camera: str) -> Iterator[Source]:
    eyes = outlines(camera)
    for row in listing(camera).query("not held_out and id in @eyes").itertuples():
        image, eye = read_image(row.path), eyes[row.id]
        if camera in WITH_MASKS:
            yield source_of(image, eye, true_mask(camera, row.id, row.path), _MASK_TRUST[camera])
        else:
            mask = noise_mask(red_channel(image), eye.pupil, eye.limbus)
            rows, columns = np.indices(mask.shape, np.float32)
            mask &= eye.outlines[1].reach(columns + 1j * rows) < 1
            yield source_of(image, eye, mask, _CLASSICAL_MASK_TRUST)


def _drawn() -> Iterator[Source]:
    rng = np.random.default_rng(_SYNTHETIC_SEED)
    for person in range(_SYNTHETIC_EYES):
        glance = rng.uniform((-1.15, -0.3), (1.15, 0.35)) * (rng.random() < 0.6)
        image, eye = render(
            person,
            shot=1,
            session=1 + person % 2,
            seed=_SYNTHETIC_SEED,
            size=((340, 200), (240, 260))[person % 3 == 0],
            closed=person < _BLINKS,
            glance=tuple(glance),
        )
        yield source_of(image, eye, eye.mask, _MASK_TRUST[SYNTHETIC])


def source_of(image: Image, eye: Eye, mask: Mask, mask_trust: float) -> Source:
    """`mask_trust` weighs the mask in the loss, where the limbus weighs 1."""
    pupil, limbus = eye.outlines
    opening = _hull(mask)
    middle = np.flatnonzero(opening[:, int(np.clip(eye.limbus.x, 0, mask.shape[1] - 1))])
    upper, lower = (middle[0], middle[-1]) if len(middle) else (0, 0)
    planes = red_channel(image), luminance(image), mask * np.uint8(255), opening
    level = PIL.Image.merge("CMYK", [PIL.Image.fromarray(plane) for plane in planes])
    pyramid = [np.asarray(level)]
    while min(level.size) > 24:
        level = level.reduce(2)
        pyramid.append(np.asarray(level))
    return Source(pyramid, pupil, limbus, float(upper), float(lower), mask_trust)


def _hull(mask: Mask) -> Image:
    canvas = PIL.Image.new("L", mask.shape[::-1])
    if mask.sum() > 50:
        ends = np.argwhere(mask & ~(np.roll(mask, 1, 1) & np.roll(mask, -1, 1)))[:, ::-1]
        PIL.ImageDraw.Draw(canvas).polygon(ends[ConvexHull(ends).vertices].ravel().tolist(), 255)
    return np.asarray(canvas)
