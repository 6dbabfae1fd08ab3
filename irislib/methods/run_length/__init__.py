"""The method of Ali and George: run-length features of weighted blocks of the unwrapped iris."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from numbers import Integral, Real
from typing import TYPE_CHECKING, Literal, get_args

import numpy as np

from irislib._support.arrays import Floats, Image, Mask
from irislib.errors import ParameterError
from irislib.images import luminance
from irislib.methods.run_length.model import ClassTemplates, Labels, Spread
from irislib.methods.run_length.strip import (
    BLOCK,
    CORNERS,
    HEIGHT,
    WIDTH,
    enhance,
    noise_shares,
    quantise,
)
from irislib.methods.run_length.texture import block_features
from irislib.segmentation import Eye, unwrap

if TYPE_CHECKING:
    from irislib.datasets import Dataset

Enhancement = Literal["local", "global", "none"]
ALL_FEATURES = tuple(range(1, 17))


@dataclass(frozen=True)
class RunLength:
    """Run-length features of overlapping blocks, matched against one template for each class.

    The defaults are the method as published. ``RunLength(features=range(1, 17), spread="pooled")``
    is our variant, which does far better on images that it has not enrolled.

    Parameters
    ----------
    features
        Which of the features 1 to 16 to compare; see `run_length_texture.FEATURE_NAMES`.
    spread
        Differences are divided by the σ of the "class", or by a σ "pooled" over all classes.
    qstep
        The number of grey levels, from 2 to 256.
    mu
        How fast a block's weight falls as its noise grows, from 0 (not at all) to 100. The paper
        gives no value, so None chooses one by cross-validation inside the gallery.
    enhancement
        The strip's contrast is stretched by "local" or "global" statistics, or "none" at all.

    Examples
    --------
    >>> from irislib.datasets.synthetic import render
    >>> method = RunLength(spread="pooled")
    >>> templates = [method.encode(*render(person, shot)) for person in (1, 2) for shot in (1, 2)]
    >>> model = method.enrol(templates, ["a", "a", "b", "b"])
    >>> str(model.labels[model.distances([method.encode(*render(2, 3))]).argmin()])
    'b'
    """

    features: Iterable[int] = (1, 4, 9, 10)
    spread: Spread = "class"
    qstep: int = 4
    mu: float | None = None
    enhancement: Enhancement = "local"

    def __post_init__(self) -> None:
        features = tuple(self.features) if isinstance(self.features, Iterable) else ()
        valid = all(_whole(feature, 1, 16) for feature in features)
        if not (features and valid and len(set(features)) == len(features)):
            raise self._refusal("features", "different whole numbers from 1 to 16, such as (8, 15)")
        if self.spread not in get_args(Spread):
            raise self._refusal("spread", "'class' or 'pooled'")
        if not _whole(self.qstep, 2, 256):
            raise self._refusal("qstep", "a whole number from 2 to 256")
        if not (self.mu is None or (isinstance(self.mu, Real) and 0 <= self.mu <= 100)):
            raise self._refusal("mu", "a number from 0 to 100, or None to have it chosen")
        if self.enhancement not in get_args(Enhancement):
            raise self._refusal("enhancement", "'local', 'global' or 'none'")
        # Equal methods must compare, hash and print alike, however they were spelled.
        object.__setattr__(self, "features", tuple(sorted(map(int, features))))
        object.__setattr__(self, "qstep", int(self.qstep))

    def _refusal(self, name: str, remedy: str) -> ParameterError:
        return ParameterError(
            f"RunLength: {name}={getattr(self, name)!r} is not allowed. Use {remedy}."
        )

    def profile(self, data: "Dataset") -> str:
        """The paper's segmentation on the paper's data set, and "auto" elsewhere."""
        return "mmu" if data.known == "mmu" else "auto"

    @property
    def encoding(self) -> "RunLength":
        """This method without its matching parameters: equal encodings give equal templates."""
        return RunLength(qstep=self.qstep, enhancement=self.enhancement)

    def strip(self, image: Image, eye: Eye) -> tuple[Floats, Mask]:
        """The enhanced strip, from 0 to 255, and which of its pixels are usable iris."""
        strip, usable = unwrap(luminance(image), eye, HEIGHT, WIDTH)
        if self.enhancement != "none":
            strip = enhance(strip, usable, local=self.enhancement == "local")
        return strip, usable

    def encode(self, image: Image, eye: Eye) -> Floats:
        """float32, (17, 60): for each block, its share of noise in row 0 and feature k in row k."""
        return self.describe(*self.strip(image, eye))

    @staticmethod
    def encode_together(methods: Sequence["RunLength"], image: Image, eye: Eye) -> list[Floats]:
        """`encode` for several variants, with one strip for all that differ only in ``qstep``."""
        kinds = {method.enhancement: method for method in methods}
        strips = {kind: method.strip(image, eye) for kind, method in kinds.items()}
        return [method.describe(*strips[method.enhancement]) for method in methods]

    def describe(self, strip: Floats, usable: Mask) -> Floats:
        """The template of a strip. As in the paper, noise lowers a weight but breaks no run."""
        if not strip.shape == usable.shape == (HEIGHT, WIDTH):
            raise ParameterError(
                f"RunLength: the strip is {strip.shape} and its mask {usable.shape}. "
                f"Unwrap both to {(HEIGHT, WIDTH)}."
            )
        features = block_features(quantise(strip, self.qstep), CORNERS, BLOCK, BLOCK)
        return np.vstack([noise_shares(usable), features.T], dtype=np.float32)

    def enrol(
        self, templates: Sequence[Floats] | Floats, labels: Sequence[str] | Labels
    ) -> ClassTemplates:
        """Reduce each class to its means and spreads, and choose μ if none was given."""
        return ClassTemplates.fit(templates, labels, tuple(self.features), self.spread, self.mu)


def _whole(value: object, least: int, most: int) -> bool:
    return (
        isinstance(value, Integral) and not isinstance(value, bool) and least <= int(value) <= most
    )
