"""Photometric normalisation in front of any method: our addition, not the papers'."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal, Self, get_args

import numpy as np
from scipy import ndimage

from irislib._support import checks
from irislib._support.arrays import Floats, Image
from irislib.datasets import Dataset
from irislib.images import Picture
from irislib.methods.base import Method, Model, Template, bind, fits, profile_of
from irislib.segmentation import Eye, checked

Normalisation = Literal["brightness", "contrast", "local"]
NORMALISATIONS: tuple[Normalisation, ...] = get_args(Normalisation)

MEAN = 128
DEVIATION = 24
_WINDOW = 0.5  # of the iris radius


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
        return np.stack([normalise(plane, eye, how) for plane in np.moveaxis(image, 2, 0)], axis=2)
    levels: Floats = image.astype(np.float32)
    # The trace of weight elsewhere keeps a mean defined where no iris is in reach.
    weights = eye.mask + np.float32(1e-4)

    def mean(values: Floats) -> Floats:
        if how != "local":
            return np.asarray((values * weights).sum() / weights.sum())
        width = 2 * round(_WINDOW * eye.limbus.radius / 2) + 1
        total, weight = (
            ndimage.uniform_filter(each, width) for each in (values * weights, weights)
        )
        return np.asarray(total / weight)

    if how == "brightness":
        levels *= MEAN / np.maximum(mean(levels), 1)
    else:
        levels -= mean(levels)
        levels = MEAN + DEVIATION * levels / np.sqrt(np.maximum(mean(levels**2), 1))
    return np.asarray(levels.clip(0, 255).round(), np.uint8)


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
    return fits(matcher(method))


def ranks_only(method: Method) -> bool:
    """Whether its scores only put the classes in order, so that no threshold suits all probes."""
    return bool(getattr(matcher(method), "ranks_only", False))
