"""The method of Ali and George: run-length features of weighted blocks of the unwrapped iris."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Literal, get_args

import numpy as np
from numpy.typing import ArrayLike

from irislib._support import checks
from irislib._support.arrays import Floats, Image, Mask
from irislib.datasets import Dataset
from irislib.errors import ParameterError
from irislib.images import Picture, luminance
from irislib.methods import steps
from irislib.methods.base import parameters_except
from irislib.methods.run_length import texture
from irislib.methods.run_length.model import ClassTemplates, Labels, OwnWeights, Spread, Weights
from irislib.methods.run_length.strip import (
    BLOCK,
    Rounding,
    corners,
    enhance,
    noise_shares,
    quantise,
    strip_shape,
)
from irislib.segmentation import Eye, checked
from irislib.segmentation.strips import rubber_sheet

Enhancement = Literal["local", "global", "none"]
ALL_FEATURES = tuple(range(1, 17))

_CHOICES: dict[str, tuple[object, ...]] = {
    "spread": get_args(Spread),
    "enhancement": get_args(Enhancement),
    "rounding": get_args(Rounding),
    "weights": get_args(Weights),
    "statistics": (None,),
    "block_weights": (None,),
}
_STEPS = ("enhancement", "statistics", "block_weights")  # each may be a function
_NOT_IN_TEMPLATES = ("features", "spread", "mu", "weights", "block_weights")  # for `enrol`


@dataclass(frozen=True)
class RunLength:
    """Run-length features of overlapping blocks, matched against one template for each class.

    The defaults follow the paper wherever its text speaks; the other values are other readings.
    ``RunLength(features=range(1, 17), spread="pooled")`` is our variant, which was chosen on MMU.

    Three steps can be NumPy functions of your own: `enhancement`, `statistics` and
    `block_weights`. Notebook 07 writes them out.

    Parameters
    ----------
    features
        Which of the features 1 to 16 to compare; see `feature_names`.
    spread
        The σ of eq. 12. "probe", as the paper says: each feature's spread over the test image's
        usable blocks. Or the σ of the "class" from eq. 11, or one "pooled" over all classes.
    qstep
        The number of grey levels, from 2 to 256.
    mu
        How fast a block's weight falls as its noise grows, from 0 (not at all) to 100. The paper
        gives no value, so None chooses one by cross-validation inside the gallery.
    enhancement
        The strip's contrast is stretched by "local" or "global" statistics, or "none" at all. Or
        ``enhancement(strip, usable)`` returns a strip of the same shape, from 0 to 255.
    rounding
        Algorithm 1's quotient is rounded "down", or to the "nearest" level, also called "half-up".
    blocks
        The strip's size, in rows and columns of blocks: from 1 to 60 of each. The paper gives
        none. This default and `rounding`'s were chosen on MMU, with the published rates in view.
    weights
        A block's weight comes from its noise in "both" the probe and the class, or in the "probe"
        alone. With "none", matching ignores the noise.
    statistics
        ``statistics(p)`` takes each block's run-length matrix in one direction, (blocks, qstep,
        20). It returns a dict, with a name and a value for each block. Without it, they are the
        eight of eqs. 3–10. A ninth gives the features 17 and 18, which `features` must then list.
    block_weights
        ``block_weights(alpha, mu)`` takes an array of blocks' shares of noise, and returns a weight
        for each. Without it, they follow eq. 1.

    Examples
    --------
    >>> from irislib.datasets.synthetic import render
    >>> method = RunLength()
    >>> templates = [method.encode(*render(person, shot)) for person in (1, 2) for shot in (1, 2)]
    >>> model = method.enrol(templates, ["a", "a", "b", "b"])
    >>> str(model.labels[model.distances([method.encode(*render(2, 3))]).argmin()])
    'b'
    """

    features: Iterable[int] = (1, 4, 9, 10)
    spread: Spread = "probe"
    qstep: int = 4
    mu: float | None = None
    enhancement: Enhancement | Callable[[Floats, Mask], ArrayLike] = "local"
    rounding: Rounding = "down"
    blocks: tuple[int, int] = (5, 40)
    weights: Weights = "both"
    statistics: texture.OwnStatistics | None = None
    block_weights: OwnWeights | None = None

    def __post_init__(self) -> None:
        if str(self.rounding) == "half-up":  # `ArpSdh`'s word, so that one value suits both
            self._tidy("rounding", "nearest")
        for name, choices in _CHOICES.items():
            checks.one_of(name, getattr(self, name), choices, or_function=name in _STEPS)
        if np.shape(self.blocks) != (2,):
            raise ParameterError(f"blocks={self.blocks!r} is not allowed: give (rows, columns).")
        if self.mu is not None:
            checks.number("mu", self.mu, 0, 100)
        self._tidy("qstep", checks.whole("qstep", self.qstep, 2, 256))
        self._tidy("blocks", tuple(checks.whole("blocks", count, 1, 60) for count in self.blocks))

        given = self.features if isinstance(self.features, Iterable) else ()
        most = len(self.feature_names)
        features = sorted(checks.whole("features", feature, 1, most) for feature in given)
        if not features or len(set(features)) < len(features):
            raise ParameterError(
                f"features={self.features!r} is not allowed: list different ones, such as (8, 15)."
            )
        self._tidy("features", tuple(features))

    def _tidy(self, name: str, value: object) -> None:
        """Set a frozen field, so that equal methods compare, hash and print alike."""
        object.__setattr__(self, name, value)

    def profile(self, data: Dataset) -> str:
        """The paper's segmentation on the paper's data set, and "auto" elsewhere."""
        return "mmu" if data.known == "mmu" else "auto"

    @property
    def encoding(self) -> tuple[object, ...]:
        """The parameters that a template depends on: equal encodings give equal templates."""
        return parameters_except(self, _NOT_IN_TEMPLATES)

    @property
    def feature_names(self) -> tuple[str, ...]:
        """Feature k is ``feature_names[k - 1]``."""
        if self.statistics is None:
            return texture.FEATURE_NAMES
        # Only a call tells the names, so the function gets flat matrices.
        matrices = np.ones((len(corners(self.blocks)), self.qstep, BLOCK))
        return texture.feature_names([*steps.named(self.statistics, matrices)])

    def strip(self, image: Picture, eye: Eye) -> tuple[Floats, Mask]:
        """The enhanced strip, from 0 to 255, and which of its pixels are usable iris."""
        image, eye = checked(image, eye)
        strip, usable = rubber_sheet(luminance(image), eye, *strip_shape(self.blocks))
        if callable(self.enhancement):
            returned = self.enhancement(strip.astype(np.float64), usable.copy())
            strip = steps.numbers("enhancement", self.enhancement, returned, strip.shape, (0, 255))
        elif self.enhancement != "none":
            strip = enhance(strip, usable, local=self.enhancement == "local")
        return strip, usable

    def encode(self, image: Picture, eye: Eye) -> Floats:
        """float32, a column for each block: its share of noise in row 0, and feature k in row k."""
        return self.encode_strip(*self.strip(image, eye))

    @staticmethod
    def encode_together(methods: Sequence["RunLength"], image: Image, eye: Eye) -> list[Floats]:
        """`encode` for several variants, with one strip for all that differ only in levels."""
        strips = {}
        templates = []
        for method in methods:
            kind = method.enhancement, method.blocks
            if kind not in strips:
                strips[kind] = method.strip(image, eye)
            templates.append(method.encode_strip(*strips[kind]))
        return templates

    def encode_strip(self, strip: Floats, usable: Mask) -> Floats:
        """The template of a strip. As in the paper, noise lowers a weight but breaks no run."""
        shape = strip_shape(self.blocks)
        if not strip.shape == usable.shape == shape:
            raise ParameterError(
                f"RunLength: the strip is {strip.shape} and its mask {usable.shape}. "
                f"Unwrap both to {shape}."
            )
        levels = quantise(strip, self.qstep, self.rounding)
        if levels.min() < 1 or levels.max() > self.qstep:
            raise ParameterError("RunLength: the strip must run from 0 to 255. Rescale or clip it.")
        features = texture.block_features(levels, corners(self.blocks), self.qstep, self.statistics)
        return np.vstack([noise_shares(usable), features], dtype=np.float32)

    def enrol(
        self, templates: Sequence[Floats] | Floats, labels: Sequence[str] | Labels
    ) -> ClassTemplates:
        """Reduce each class to its means and spreads, and choose μ if none was given."""
        return ClassTemplates.fit(
            templates,
            labels,
            features=tuple(self.features),
            spread=self.spread,
            weights=self.weights,
            mu=self.mu,
            block_weights=self.block_weights,
        )
