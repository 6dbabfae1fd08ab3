"""Class templates of means and spreads (the run-length paper's eq. 11), matched by its eq. 12."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Literal, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray
from scipy.sparse import csr_array

from irislib._support.arrays import Floats, Integers, Mask
from irislib._support.jit import compiled
from irislib.methods import steps
from irislib.methods.run_length import strip
from irislib.methods.run_length.strip import NOISY_BLOCK

Spread = Literal["probe", "class", "pooled"]
Weights = Literal["both", "probe", "none"]
Labels = NDArray[np.str_]
OwnWeights = Callable[[Floats, float], ArrayLike]

OUTLIER = 2.3
"""Values further than this many σ from their class's mean are left out of its template."""

FLOOR = 0.1
"""The least σ of a class, as a share of the feature's usual spread within a class."""

MU_CHOICES = (5.0, 10.0, 2.0, 20.0, 0.0)
"""The values of μ that enrolment tries. Among equals the earliest wins."""

_INNER_FOLDS = 5  # of the cross-validation inside the gallery
# μ is chosen on so many classes, and so many images of each. That is enough to choose one number,
# and keeps enrolment linear in the gallery.
_TUNING_CLASSES = 128
_TUNING_SHOTS = 6
_BATCH = 16  # probes that meet a class while it is in the processor's cache


@dataclass(frozen=True, eq=False)
class ClassTemplates:
    """One entry for each class. Every method takes templates as `RunLength.encode` makes them.

    Attributes
    ----------
    labels : (classes,)
    features
        The rows of a template that are compared.
    means, spreads : float32, (classes, features, blocks)
        Under ``spread="probe"`` the spreads are 1, and each probe brings its own.
    alpha : (classes, blocks)
        The mean share of noisy pixels in the class's samples.
    mu
        The steepness of the block weights.
    """

    labels: Labels
    features: tuple[int, ...]
    means: Floats
    spreads: Floats
    alpha: Floats
    mu: float
    spread: Spread
    weights: Weights
    block_weights: OwnWeights | None

    @classmethod
    def fit(
        cls,
        templates: ArrayLike,
        labels: ArrayLike,
        features: tuple[int, ...],
        spread: Spread,
        weights: Weights,
        mu: float | None,
        block_weights: OwnWeights | None = None,
    ) -> "ClassTemplates":
        """Build the templates. With ``mu=None``, choose μ by cross-validation on these samples."""
        # Only these rows are read. To copy all of them for each fold would take most of the time.
        alpha, values = _read(templates, features, weights)
        names = np.asarray(labels, np.str_)

        def enrolled(chosen: Mask | slice, mu: float) -> "ClassTemplates":
            classes, class_names = pd.factorize(names[chosen])
            means, spreads, class_alpha = _summarise(values[chosen], alpha[chosen], classes, spread)
            return cls(
                labels=np.asarray(class_names, np.str_),
                features=features,
                means=means,
                spreads=spreads,
                alpha=class_alpha,
                mu=mu,
                spread=spread,
                weights=weights,
                block_weights=block_weights,
            )

        if mu is None:
            hits = np.zeros(len(MU_CHOICES), np.int64)
            for gallery, probes in inner_folds(names, few=True):
                model = enrolled(gallery, 0.0)
                genuine = names[probes, None] == model.labels
                distances = model._distances(alpha[probes], values[probes], MU_CHOICES)
                hits += identified(distances, genuine).sum(axis=1)
            mu = MU_CHOICES[hits.argmax()]
        return enrolled(slice(None), mu)

    def distances(self, templates: ArrayLike) -> Floats:
        """Eq. 12 as (probes, classes): the weighted mean of abs(feature − class mean) / σ.

        If the weights leave no block at all, every block counts alike.
        """
        alpha, values = _read(templates, self.features, self.weights)
        distances: Floats = self._distances(alpha, values, [self.mu])[0]
        return distances

    def distances_by_feature(self, templates: ArrayLike) -> Floats:
        """`distances` under each feature alone, as (probes, classes, features)."""
        alone = [self.only((feature,)).distances(templates) for feature in self.features]
        return np.dstack(alone)

    def _distances(self, alpha: Floats, values: Floats, mus: Sequence[float]) -> Floats:
        """A matrix (probes, classes) for each μ, from what `_read` gives of the probes."""
        sigma = np.ones(values.shape[:2])
        if self.spread == "probe":
            usable = alpha < NOISY_BLOCK
            usable |= ~usable.any(axis=1, keepdims=True)  # if no block is usable, all count
            sigma = values.std(axis=2, dtype=np.float64, where=usable[:, None])
        probe_gains = 1 / np.where(sigma > 0, sigma, 1).astype(np.float32)
        class_gains = 1 / self.spreads

        class_alpha = self.alpha if self.weights == "both" else np.zeros_like(self.alpha)
        probe_weights = self._weights(alpha, mus)
        class_weights = self._weights(class_alpha, mus)
        return _weighted_manhattan(
            probe_weights, class_weights, values, probe_gains, self.means, class_gains
        )

    def _weights(self, alpha: Floats, mus: Sequence[float]) -> Floats:
        """The blocks' weights under each value of μ."""
        weigh = self.block_weights or strip.block_weights
        weights = [weigh(alpha.copy(), mu) for mu in mus]
        if self.block_weights:
            for each in weights:
                steps.numbers("block_weights", weigh, each, alpha.shape, (0, np.inf))
        return np.array(weights, np.float32)

    def only(self, features: tuple[int, ...]) -> Self:
        """The same templates, compared by some of their features."""
        rows = [self.features.index(feature) for feature in features]
        means = self.means.take(rows, axis=1)
        spreads = self.spreads.take(rows, axis=1)
        return replace(self, features=features, means=means, spreads=spreads)


def inner_folds(labels: Labels, *, few: bool = False) -> Iterator[tuple[Mask, Mask]]:
    """The gallery and the probes of each fold. Fold k probes each class's k-th sample.

    A class's only sample is never a probe. With `few`, there are just enough to choose μ.
    """
    classes, _ = pd.factorize(labels)
    shots = pd.Series(classes).groupby(classes).cumcount().to_numpy()
    used = (classes < _TUNING_CLASSES) & (shots < _TUNING_SHOTS)
    used |= not few
    has_mate = np.bincount(classes)[classes] > 1
    for fold in range(_INNER_FOLDS):
        probes = used & has_mate & (shots % _INNER_FOLDS == fold)
        if probes.any():
            yield used & ~probes, probes


def identified(distances: Floats, genuine: Mask) -> Mask:
    """True for each probe whose own class is strictly the nearest, so that a tie is a miss."""
    own = np.where(genuine, distances, np.inf).min(axis=-1)
    nearest_rival = np.where(genuine, np.inf, distances).min(axis=-1)
    hits: Mask = own < nearest_rival
    return hits


def _read(
    templates: ArrayLike, features: tuple[int, ...], weights: Weights
) -> tuple[Floats, Floats]:
    """The noise α, (templates, blocks); and some features, (templates, features, blocks)."""
    rows = np.asarray(templates, np.float32)
    alpha = rows[:, 0].copy()
    if weights == "none":
        alpha.fill(0)
    return alpha, rows.take(features, axis=1)


def _summarise(
    values: Floats, alpha: Floats, classes: Integers, spread: Spread
) -> tuple[Floats, Floats, Floats]:
    """Each class's means, spreads and mean α, after the 2.3σ rule."""
    sizes = np.bincount(classes)
    shape = sizes.size, *values.shape[1:]
    # A product with this matrix sums over the samples of each class.
    members = csr_array((np.ones(classes.size), (classes, np.arange(classes.size))))
    class_alpha = members @ alpha / sizes[:, None]

    shown = alpha < NOISY_BLOCK
    shown_in_class = members @ shown > 0
    # A block that no sample shows has weight 0, but still needs a finite mean.
    kept = shown | ~shown_in_class[classes]
    no_limit = np.full(shape, np.inf)
    means, squares, counts = _moments(values, kept, classes, np.zeros(shape), no_limit)
    if sizes.max() - 1 > OUTLIER**2:  # fewer cannot lie so far from their mean
        reach = OUTLIER * np.sqrt(squares / counts)
        means, squares, counts = _moments(values, kept, classes, means, reach)

    spreads: Floats = np.ones(shape, np.float32)
    if spread != "probe":
        measured = shown_in_class[:, None]
        spreads = _spreads(values, squares * measured, counts * measured, spread)
    return means.astype(np.float32), spreads, class_alpha.astype(np.float32)


@compiled
def _moments(
    values: Floats, kept: Mask, classes: Integers, centres: Floats, reach: Floats
) -> tuple[Floats, Floats, Floats]:
    """Each class's means, sums of squared deviations and counts.

    They are those of the values in `kept` blocks that lie within `reach` of the class's `centres`.
    """
    means = np.zeros(centres.shape)
    squares = np.zeros(centres.shape)
    counts = np.zeros(centres.shape)
    _, features, blocks = values.shape
    for sample, entry in enumerate(classes):
        for feature in range(features):
            for block in range(blocks):
                at = entry, feature, block
                value = values[sample, feature, block]
                counted = kept[sample, block] & (abs(value - centres[at]) <= reach[at])
                # Welford's update, which needs one pass and loses no precision.
                deviation = (value - means[at]) * counted
                counts[at] += counted
                means[at] += deviation / max(counts[at], 1.0)
                squares[at] += deviation * (value - means[at])
    return means, squares, counts


def _spreads(values: Floats, squares: Floats, counts: Floats, spread: Spread) -> Floats:
    """σ for every class, feature and block: always positive, and never from a lone sample."""
    # Pool the classes, for each feature and block; and then the blocks, for the usual variance.
    total = squares.sum(axis=0)
    freedom = np.maximum(counts - 1, 0).sum(axis=0)
    usual = total.sum(axis=1) / np.maximum(freedom.sum(axis=1), 1)
    # Where nothing varies within a class, the variation between classes sets the scale.
    if not usual.all():
        usual = np.where(usual > 0, usual, values.var(axis=0, dtype=np.float64).mean(axis=1))
    usual = np.where(usual > 0, usual, 1)[:, None]
    # The usual variance counts as one more observation, for the blocks that lids mostly hide.
    variance = np.broadcast_to((total + usual) / (freedom + 1), squares.shape)
    if spread == "class":
        variance = np.where(counts > 1, squares / np.maximum(counts, 1), variance)
    variance = np.maximum(variance, FLOOR**2 * usual)
    return np.ascontiguousarray(np.sqrt(variance), np.float32)


@partial(compiled, reorder=True)
def _weighted_manhattan(
    probe_weights: Floats,
    class_weights: Floats,
    probes: Floats,
    probe_gains: Floats,
    means: Floats,
    class_gains: Floats,
) -> Floats:
    """Eq. 12, as (sets of weights, probes, classes). A gain is one over a σ."""
    classes, features, blocks = means.shape
    weightings, probe_count, _ = probe_weights.shape
    distances = np.empty((weightings, probe_count, classes))
    terms = np.empty(blocks, np.float32)
    for first in range(0, probe_count, _BATCH):
        for entry in range(classes):
            for probe in range(first, min(first + _BATCH, probe_count)):
                # Each block's sum of abs(feature − mean) / σ.
                terms[:] = 0
                for feature in range(features):
                    gain = probe_gains[probe, feature]
                    for block in range(blocks):
                        gap = abs(probes[probe, feature, block] - means[entry, feature, block])
                        terms[block] += gap * class_gains[entry, feature, block] * gain
                # Their mean, under each set of weights.
                for k in range(weightings):
                    weighted = total = np.float32(0)
                    for block in range(blocks):
                        weight = probe_weights[k, probe, block] * class_weights[k, entry, block]
                        weighted += weight * terms[block]
                        total += weight
                    mean_term = weighted / total if total > 0 else terms.mean()
                    distances[k, probe, entry] = mean_term / features
    return distances
