"""Class templates of means and spreads (the run-length paper's eq. 11), matched by its eq. 12."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Literal, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from irislib._support.arrays import Floats, Integers, Mask
from irislib._support.jit import compiled
from irislib.methods.run_length.strip import CORNERS, NOISY_BLOCK, block_weights

Spread = Literal["class", "pooled"]
Labels = NDArray[np.str_]

TEMPLATE_SHAPE = (17, len(CORNERS))
"""Row 0 holds each block's share of noisy pixels, and row k its feature k."""

OUTLIER = 2.3
"""Values further than this many σ from their class's mean are left out of its template."""

FLOOR = 0.1
"""The least σ, as a share of the feature's usual spread within a class."""

MU_CHOICES = (5.0, 10.0, 2.0, 20.0, 0.0)
"""The values of μ that enrolment tries. Among equals the earliest wins."""

_INNER_FOLDS = 5
_TUNING_CLASSES = 128  # enough to choose one number, and it keeps enrolment linear in the gallery


@dataclass(frozen=True, eq=False)
class ClassTemplates:
    """One entry for each class. Every method takes templates as `RunLength.encode` makes them.

    Attributes
    ----------
    labels : (classes,)
    features
        The rows of a template that are compared.
    means, spreads : float32, (classes, features, blocks)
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

    @classmethod
    def fit(
        cls,
        templates: ArrayLike,
        labels: ArrayLike,
        features: tuple[int, ...],
        spread: Spread,
        mu: float | None,
        floor: float = FLOOR,
    ) -> Self:
        """Build the templates. With ``mu=None``, choose μ by cross-validation on these samples."""
        samples, names = np.asarray(templates, np.float32), np.asarray(labels, np.str_)
        classes, labels_seen = pd.factorize(names)
        if mu is None:
            few = classes < _TUNING_CLASSES
            mu = _choose_mu(samples[few], names[few], features, spread, floor)
        alpha, values = samples[:, 0], samples.take(features, axis=1)
        means, squares, counts = _moments(values, alpha < NOISY_BLOCK, classes)
        spreads = _spreads(values, squares, counts, spread, floor)
        class_alpha = np.zeros((len(labels_seen), alpha.shape[1]))
        np.add.at(class_alpha, classes, alpha)
        class_alpha /= np.bincount(classes)[:, None]
        return cls(np.asarray(labels_seen, np.str_), features, means, spreads, class_alpha, mu)

    def distances(self, templates: ArrayLike) -> Floats:
        """Eq. 12 as (probes, classes): the weighted mean of abs(feature − class mean) / σ.

        A block's weight is the product of its weights in the probe and in the class. If that leaves
        no block at all, every block counts alike.
        """
        probes = np.asarray(templates, np.float32).reshape(-1, *TEMPLATE_SHAPE).transpose(1, 2, 0)
        return _weighted_manhattan(
            np.ascontiguousarray(probes[list(self.features)]),
            block_weights(np.ascontiguousarray(probes[0], np.float64), self.mu),
            self.means,
            self.spreads,
            block_weights(self.alpha, self.mu),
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
    samples: Floats, labels: Labels, features: tuple[int, ...], spread: Spread, floor: float
) -> float:
    hits = np.zeros(len(MU_CHOICES), np.int64)
    for probes in inner_folds(labels):
        model = ClassTemplates.fit(samples[~probes], labels[~probes], features, spread, 0.0, floor)
        genuine = labels[probes, None] == model.labels
        for index, mu in enumerate(MU_CHOICES):
            hits[index] += identified(
                replace(model, mu=mu).distances(samples[probes]), genuine
            ).sum()
    return MU_CHOICES[hits.argmax()]


@compiled
def _moments(values: Floats, shown: Mask, classes: Integers) -> tuple[Floats, Floats, Floats]:
    """Each class's means, sums of squared deviations and counts, after the 2.3σ rule."""
    shape = (classes.max() + 1, values.shape[1], values.shape[2])
    means, squares = np.zeros(shape, np.float32), np.zeros(shape, np.float32)
    counts = np.zeros(shape, np.float32)
    for index in range(shape[0]):
        members = np.flatnonzero(classes == index)
        for block in range(shape[2]):
            showing = members[shown[members, block]]
            # A block that no sample shows has weight 0, but still needs a finite mean.
            rows = showing if len(showing) else members
            for feature in range(shape[1]):
                column = values[:, feature, block]
                mean, square, count = _within(column, rows, 0.0, np.inf)
                if count - 1 > OUTLIER**2:  # fewer values cannot lie so far from their mean
                    reach = OUTLIER * np.sqrt(square / count)
                    mean, square, count = _within(column, rows, mean, reach)
                means[index, feature, block] = mean
                if len(showing):
                    squares[index, feature, block], counts[index, feature, block] = square, count
    return means, squares, counts


@compiled
def _within(
    column: Floats, rows: Integers, centre: float, reach: float
) -> tuple[float, float, int]:
    """Welford's mean, sum of squares and count, over the values within reach of the centre."""
    mean, square, count = 0.0, 0.0, 0
    for row in rows:
        if abs(column[row] - centre) <= reach:
            count += 1
            step = column[row] - mean
            mean += step / count
            square += step * (column[row] - mean)
    return mean, square, count


def _spreads(
    values: Floats, squares: Floats, counts: Floats, spread: Spread, floor: float
) -> Floats:
    """σ for every class, feature and block: always positive, and never from a lone sample."""
    total, freedom = squares.sum(axis=0), np.maximum(counts - 1, 0).sum(axis=0)
    usual = total.sum(axis=1) / np.maximum(freedom.sum(axis=1), 1)
    # Where nothing varies within a class, the variation between classes sets the scale.
    usual = np.where(usual > 0, usual, values.var(axis=0, dtype=np.float64).mean(axis=1))
    usual = np.where(usual > 0, usual, 1)[:, None]
    # The usual variance counts as one more observation, for the blocks that lids mostly hide.
    variance = np.broadcast_to((total + usual) / (freedom + 1), squares.shape)
    if spread == "class":
        variance = np.where(counts > 1, squares / np.maximum(counts, 1), variance)
    return np.ascontiguousarray(np.sqrt(np.maximum(variance, floor**2 * usual)), np.float32)


@compiled
def _weighted_manhattan(
    probes: Floats, probe_weights: Floats, means: Floats, spreads: Floats, class_weights: Floats
) -> Floats:
    # Probes lie along the last axis, so that every inner loop vectorises.
    features, blocks, count = probes.shape
    distances = np.empty((count, len(means)))
    for entry in range(len(means)):
        weighted, total, plain = np.zeros(count), np.zeros(count), np.zeros(count)
        terms = np.zeros(count, np.float32)
        for block in range(blocks):
            for feature in range(features):
                mean = means[entry, feature, block]
                scale = np.float32(1) / spreads[entry, feature, block]
                for probe in range(count):
                    terms[probe] += abs(probes[feature, block, probe] - mean) * scale
            class_weight = class_weights[entry, block]
            for probe in range(count):
                weight = probe_weights[block, probe] * class_weight
                weighted[probe] += weight * terms[probe]
                total[probe] += weight
                plain[probe] += terms[probe]
                terms[probe] = 0
        distances[:, entry] = np.where(total > 0, weighted / total, plain / blocks) / features
    return distances
