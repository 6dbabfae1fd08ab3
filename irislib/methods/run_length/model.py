"""Class templates of means and spreads (the run-length paper's eq. 11), matched by its eq. 12."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Literal, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray
from scipy.sparse import csr_array

from irislib._support.arrays import Floats, Integers, Mask
from irislib._support.jit import compiled
from irislib.methods.run_length.strip import NOISY_BLOCK, block_weights

Spread = Literal["probe", "class", "pooled"]
Weights = Literal["both", "probe", "none"]
Labels = NDArray[np.str_]

OUTLIER = 2.3
"""Values further than this many σ from their class's mean are left out of its template."""

FLOOR = 0.1
"""The least σ of a class, as a share of the feature's usual spread within a class."""

MU_CHOICES = (5.0, 10.0, 2.0, 20.0, 0.0)
"""The values of μ that enrolment tries. Among equals the earliest wins."""

_INNER_FOLDS = 5
# Enough to choose one number, and they keep enrolment linear in the gallery.
_TUNING_CLASSES, _TUNING_SHOTS = 128, 6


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

    @classmethod
    def fit(
        cls,
        templates: ArrayLike,
        labels: ArrayLike,
        features: tuple[int, ...],
        spread: Spread,
        weights: Weights,
        mu: float | None,
    ) -> Self:
        """Build the templates. With ``mu=None``, choose μ by cross-validation on these samples."""
        samples, names = np.asarray(templates, np.float32), np.asarray(labels, np.str_)
        classes, labels_seen = pd.factorize(names)
        if mu is None:
            shots = pd.Series(classes).groupby(classes).cumcount().to_numpy()
            few = (classes < _TUNING_CLASSES) & (shots < _TUNING_SHOTS)
            mu = _choose_mu(samples[few], names[few], features, spread, weights)
        values = samples.take(features, axis=1)
        alpha = samples[:, 0] * np.float32(weights != "none")
        members = csr_array((np.ones(len(classes)), (classes, np.arange(len(classes)))))
        means, squares, counts = _moments(values, alpha < NOISY_BLOCK, classes, members)
        own = spread == "probe"
        spreads = np.ones_like(means) if own else _spreads(values, squares, counts, spread)
        class_alpha = members @ alpha / np.bincount(classes)[:, None]
        names = np.asarray(labels_seen, np.str_)
        return cls(names, features, means, spreads, class_alpha, mu, spread, weights)

    def distances(self, templates: ArrayLike) -> Floats:
        """Eq. 12 as (probes, classes): the weighted mean of abs(feature − class mean) / σ.

        If the weights leave no block at all, every block counts alike.
        """
        return np.asarray(self._distances(templates, (self.mu,))[0])

    def _distances(self, templates: ArrayLike, mus: tuple[float, ...]) -> Floats:
        probes = np.asarray(templates, np.float32).reshape(-1, 17, self.alpha.shape[1])
        alpha = np.ascontiguousarray(probes[:, 0].T, np.float64) * (self.weights != "none")
        values = np.ascontiguousarray(probes[:, self.features].transpose(1, 2, 0))
        sigma = np.ones_like(values[:, 0])
        if self.spread == "probe":
            usable = alpha < NOISY_BLOCK
            sigma = values.std(axis=1, dtype=np.float64, where=usable | ~usable.any(axis=0))
        return _weighted_manhattan(
            values,
            np.array([block_weights(alpha, mu) for mu in mus]),
            np.where(sigma > 0, sigma, 1).astype(np.float32),
            self.means,
            self.spreads,
            np.array([block_weights(self.alpha * (self.weights == "both"), mu) for mu in mus]),
        )

    def only(self, features: tuple[int, ...]) -> Self:
        """The same templates, compared by some of their features."""
        rows = [self.features.index(feature) for feature in features]
        means, spreads = self.means.take(rows, axis=1), self.spreads.take(rows, axis=1)
        return replace(self, features=features, means=means, spreads=spreads)


def inner_folds(labels: Labels) -> Iterator[Mask]:
    """True on the probes of each fold: each class's k-th sample, if the class has another."""
    _, classes, sizes = np.unique(labels, return_inverse=True, return_counts=True)
    places = np.argsort(np.argsort(classes, kind="stable"))
    position, size = places - (np.cumsum(sizes) - sizes)[classes], sizes[classes]
    for fold in range(_INNER_FOLDS):
        probes = (position % _INNER_FOLDS == fold) & (size > 1)
        if probes.any():
            yield probes


def identified(distances: Floats, genuine: Mask) -> Mask:
    """True for each probe whose own class is strictly the nearest, so that a tie is a miss."""
    own = np.where(genuine, distances, np.inf).min(axis=1)
    return np.asarray(own < np.where(genuine, np.inf, distances).min(axis=1))


def _choose_mu(
    samples: Floats, labels: Labels, features: tuple[int, ...], spread: Spread, weights: Weights
) -> float:
    hits = np.zeros(len(MU_CHOICES), np.int64)
    for probes in inner_folds(labels):
        model = ClassTemplates.fit(
            samples[~probes], labels[~probes], features, spread, weights, 0.0
        )
        genuine = labels[probes, None] == model.labels
        for index, distances in enumerate(model._distances(samples[probes], MU_CHOICES)):
            hits[index] += identified(distances, genuine).sum()
    return MU_CHOICES[hits.argmax()]


def _moments(
    values: Floats, shown: Mask, classes: Integers, members: csr_array
) -> tuple[Floats, Floats, Floats]:
    """Each class's means, sums of squared deviations and counts, after the 2.3σ rule."""

    def totals(each: Floats | Mask) -> Floats:
        return np.asarray(members @ each.reshape(len(each), -1)).reshape(-1, *each.shape[1:])

    def moments(kept: Mask) -> tuple[Floats, Floats, Floats]:
        counts = totals(kept)
        means = totals(values * kept) / counts
        return means, totals((values - means[classes]) ** 2 * kept), counts

    seen = totals(shown)[:, None] > 0
    # A block that no sample shows has weight 0, but still needs a finite mean.
    kept = shown[:, None] | ~seen[classes]
    means, squares, counts = moments(kept)
    if np.bincount(classes).max() - 1 > OUTLIER**2:  # fewer cannot lie so far from their mean
        reach = OUTLIER * np.sqrt(squares / counts)
        means, squares, counts = moments(kept & (abs(values - means[classes]) <= reach[classes]))
    return means.astype(np.float32), squares * seen, np.broadcast_to(counts * seen, squares.shape)


def _spreads(values: Floats, squares: Floats, counts: Floats, spread: Spread) -> Floats:
    """σ for every class, feature and block: always positive, and never from a lone sample."""
    total, freedom = squares.sum(axis=0), np.maximum(counts - 1, 0).sum(axis=0)
    usual = total.sum(axis=1) / np.maximum(freedom.sum(axis=1), 1)
    # Where nothing varies within a class, the variation between classes sets the scale.
    if not usual.all():
        usual = np.where(usual > 0, usual, values.var(axis=0, dtype=np.float64).mean(axis=1))
    usual = np.where(usual > 0, usual, 1)[:, None]
    # The usual variance counts as one more observation, for the blocks that lids mostly hide.
    variance = np.broadcast_to((total + usual) / (freedom + 1), squares.shape)
    if spread == "class":
        variance = np.where(counts > 1, squares / np.maximum(counts, 1), variance)
    return np.ascontiguousarray(np.sqrt(np.maximum(variance, FLOOR**2 * usual)), np.float32)


@compiled
def _weighted_manhattan(
    probes: Floats,
    probe_weights: Floats,
    probe_spreads: Floats,
    means: Floats,
    spreads: Floats,
    class_weights: Floats,
) -> Floats:
    """(sets of weights, probes, classes). Probes lie along the last axis, so loops vectorise."""
    features, blocks, count = probes.shape
    sets = len(probe_weights)
    distances = np.empty((sets, count, len(means)))
    gains = np.float32(1) / probe_spreads
    terms = np.zeros(count, np.float32)
    for entry in range(len(means)):
        weighted, total, plain = np.zeros((sets, count)), np.zeros((sets, count)), np.zeros(count)
        for block in range(blocks):
            terms.fill(0)
            for feature in range(features):
                mean = means[entry, feature, block]
                scale = np.float32(1) / spreads[entry, feature, block]
                for probe in range(count):
                    gap = abs(probes[feature, block, probe] - mean)
                    terms[probe] += gap * scale * gains[feature, probe]
            for probe in range(count):
                plain[probe] += terms[probe]
            for which in range(sets):
                class_weight = class_weights[which, entry, block]
                for probe in range(count):
                    weight = probe_weights[which, block, probe] * class_weight
                    weighted[which, probe] += weight * terms[probe]
                    total[which, probe] += weight
        for which in range(sets):
            for probe in range(count):
                some = total[which, probe] > 0
                mean_term = (
                    weighted[which, probe] / total[which, probe] if some else plain[probe] / blocks
                )
                distances[which, probe, entry] = mean_term / features
    return distances
