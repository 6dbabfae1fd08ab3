"""A whole set's unwrapped irises as arrays, for those who train a model."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from irislib._support import checks
from irislib._support.arrays import Floats, Image, Mask
from irislib.datasets.dataset import Dataset
from irislib.pipeline.stages import encode_all
from irislib.segmentation import Eye, Segmenter, unwrap

_LONGEST_SIDE = 4096  # far more than an iris has pixels, so more is a mistake that fills the memory


class Strips(NamedTuple):
    """What `strips` returns. Each array has a row for each of ``data.samples``."""

    strips: Floats
    """float32, (images, height, width): grey levels from 0 to 255."""
    masks: Mask
    """(images, height, width): True on usable iris."""
    found: Mask
    """(images,): False where no iris was found. That strip is 0, and its mask False."""


def strips(
    data: Dataset, height: int = 64, width: int = 512, segmenter: Segmenter = "auto"
) -> Strips:
    """Find and unwrap every iris by Daugman's rubber sheet, on all cores and through the cache.

    Parameters
    ----------
    height, width
        Rows run from the pupil to the limbus, and columns anticlockwise from three o'clock. A
        colour image gives its red channel.
    segmenter
        As in ``evaluate``.

    Returns
    -------
    Strips
        The arrays ``strips``, ``masks`` and ``found``. An image that fails keeps its row.

    Examples
    --------
    >>> import irislib
    >>> strips, masks, found = irislib.strips(irislib.load_dataset("synthetic"), 8, 64)
    >>> strips.shape
    (120, 8, 64)
    """
    height = checks.whole("height", height, 1, _LONGEST_SIDE)
    width = checks.whole("width", width, 1, _LONGEST_SIDE)
    (encoded,) = encode_all(data, [_Unwrapping(height, width)], segmenter)  # type: ignore[list-item]
    found = np.array([template is not None for template in encoded.templates], np.bool_)
    levels = np.zeros((len(data), height, width), np.float32)
    masks = np.zeros(levels.shape, np.bool_)
    for row, template in enumerate(encoded.templates):
        if template is not None:
            levels[row], masks[row] = template
    return Strips(levels, masks, found)


@dataclass(frozen=True)
class _Unwrapping:
    """The first half of a method, which gives a strip its place in the cache."""

    height: int
    width: int
    enrol = None

    def encode(self, image: Image, eye: Eye) -> tuple[Floats, Mask]:
        return unwrap(image, eye, self.height, self.width)
