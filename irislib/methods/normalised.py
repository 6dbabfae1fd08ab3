"""Photometric normalisation in front of any method: our addition, not the papers'."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Literal, Self, get_args

import numpy as np
from scipy import ndimage

from irislib._support import checks
from irislib._support.arrays import Floats, Image
from irislib.datasets import Dataset
from irislib.images import Picture
from irislib.methods.base import Method, Model, Template, bind, profile_of
from irislib.segmentation import Eye, checked

Normalisation = Literal["brightness", "contrast", "local"]
NORMALISATIONS: tuple[Normalisation, ...] = get_args(Normalisation)

MEAN = 128  # the grey level that the iris is brought to,
DEVIATION = 24  # and its standard deviation
_WINDOW = 0.5  # of the local normalisation, in iris radii
_TRACE = np.float32(1e-4)  # the weight of other pixels, for a window that holds no iris


def normalise(image: Image, eye: Eye, how: Normalisation = "contrast") -> Image:
    """Bring each channel's usable iris to a standard grey level, from this image alone.

    Parameters
    ----------
    how
        ``"brightness"`` scales the levels to a fixed mean. ``"contrast"`` fixes their standard
        deviation too. ``"local"`` fixes both in a sliding window half the iris radius wide, which
        also removes uneven light.
    """
    checks.one_of("how", how, NORMALISATIONS)
    if image.ndim == 3:
        channels = np.moveaxis(image, 2, 0)
        return np.dstack([normalise(channel, eye, how) for channel in channels])
    weights = eye.mask + _TRACE
    width = 2 * round(_WINDOW * eye.limbus.radius / 2) + 1  # odd, so that it has a middle
    pool: Callable[[Floats], Floats] = np.sum
    if how == "local":
        pool = partial(ndimage.uniform_filter, size=width)
    total_weight = pool(weights)

    levels: Floats = image.astype(np.float32)
    mean = pool(levels * weights) / total_weight
    if how == "brightness":
        levels *= MEAN / np.maximum(mean, 1)
    else:
        levels -= mean
        variance = pool(levels**2 * weights) / total_weight
        levels = MEAN + DEVIATION * levels / np.sqrt(np.maximum(variance, 1))
    return levels.clip(0, 255).round().astype(np.uint8)


@dataclass(frozen=True)
class Normalised:
    """A method that sees each image through `normalise`. Segmentation sees the original."""

    method: Method
    how: Normalisation = "contrast"

    def __post_init__(self) -> None:
        checks.one_of("how", self.how, NORMALISATIONS)

    def for_dataset(self, data: Dataset) -> Self:
        """A copy whose inner method is bound to this data set."""
        return replace(self, method=bind(self.method, data))

    def profile(self, data: Dataset) -> str:
        """The inner method's segmentation profile."""
        return profile_of(self.method, data)

    def encode(self, image: Picture, eye: Eye) -> Template:
        """The inner method's template of the normalised image."""
        image, eye = checked(image, eye)
        return self.method.encode(normalise(image, eye, self.how), eye)

    def enrol(self, templates: Sequence[Template], labels: Sequence[str]) -> Model:
        """The inner method's model."""
        return self.method.enrol(templates, labels)


def matcher(method: Method) -> Method:
    """The method that does the matching, inside any `Normalised`."""
    return matcher(method.method) if isinstance(method, Normalised) else method


def learns(method: Method) -> bool:
    """Whether a distance may depend on what else is enrolled."""
    # A subclass may have its own `enrol`, so it must say ``fits = False`` itself.
    own_attributes = vars(type(matcher(method)))
    return bool(own_attributes.get("fits", True))


def ranks_only(method: Method) -> bool:
    """Whether its scores only put the classes in order, so that no threshold suits all probes."""
    return bool(getattr(matcher(method), "ranks_only", False))
