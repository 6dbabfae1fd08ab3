"""Nearest-neighbour matching of feature vectors, scaled as the gallery dictates."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Literal, get_args

import numpy as np
import scipy
from numpy.typing import ArrayLike, NDArray

from irislib._support import checks
from irislib._support.arrays import Floats
from irislib._support.jit import compiled
from irislib.errors import ParameterError
from irislib.methods import steps

Distance = Literal["manhattan", "euclidean", "cosine", "chi2"]
OwnDistance = Callable[[Floats, Floats], ArrayLike]
Scaling = Literal["min-max", "z-score", "none"]

# A tile of the gallery and the running sums of a batch of probes fit the fastest cache together.
_TILE = 128
_BATCH = 32
_UNROLL = 12


@dataclass(frozen=True, eq=False)
class NearestNeighbour:
    """A model with one entry for each enrolled vector. Make one with `NearestNeighbour.fit`."""

    labels: NDArray[np.str_]
    offset: Floats
    gain: Floats
    tiles: Floats
    """The scaled gallery, as (tiles, features, entries in a tile), padded with zeros."""
    distance: Distance | OwnDistance
    k: int

    @classmethod
    def fit(
        cls,
        vectors: Sequence[Floats] | Floats,
        labels: Sequence[str] | NDArray[np.str_],
        distance: Distance | OwnDistance = "manhattan",
        scaling: Scaling = "min-max",
        k: int = 1,
    ) -> "NearestNeighbour":
        """Learn each feature's scale from these vectors alone, and enrol them.

        Templates with more than one axis, such as strips, are flattened. The `distance` may be a
        function of one scaled probe and the scaled gallery, which returns one for each entry.
        """
        checks.one_of("distance", distance, get_args(Distance), or_function=True)
        checks.one_of("scaling", scaling, get_args(Scaling))
        gallery = _as_rows(vectors)
        if scaling == "min-max":
            offset = gallery.min(axis=0)
            spread = gallery.max(axis=0) - offset
        elif scaling == "z-score":
            offset = gallery.mean(axis=0, dtype=np.float64).astype(np.float32)
            spread = (gallery - offset).std(axis=0)
        else:
            offset = np.zeros_like(gallery[0])
            spread = np.ones_like(gallery[0])
        gain = 1 / np.where(spread > 0, spread, np.float32(1))
        spare = (0, -len(gallery) % _TILE), (0, -len(gain) % _UNROLL)
        padded = np.pad((gallery - offset) * gain, spare)
        tiles = padded.reshape(-1, _TILE, padded.shape[1]).transpose(0, 2, 1).copy()
        return cls(np.asarray(labels, np.str_), offset, gain, tiles, distance, k)

    def scale(self, vectors: Sequence[Floats] | Floats) -> Floats:
        """Put vectors on the gallery's scale. A probe may fall outside the gallery's range."""
        return (_as_rows(vectors, len(self.gain)) - self.offset) * self.gain

    def distances(self, probes: Sequence[Floats] | Floats) -> Floats:
        """Distances from each probe to each entry, (probes, entries); smaller is more alike.

        With ``k`` above 1, the k nearest entries vote. Entries of outvoted classes are moved just
        behind the winner's nearest, so the smallest distance always names the prediction.
        """
        distances = self._measure(self.scale(probes))
        return distances if self.k == 1 else self._vote(distances)

    def _measure(self, probes: Floats) -> Floats:
        entries = len(self.labels)
        features = len(self.gain)
        if self.distance in ("manhattan", "euclidean"):
            euclidean = self.distance == "euclidean"
            padded = np.pad(probes, ((0, 0), (0, -features % _UNROLL)))
            sums = _sum_gaps(padded, self.tiles, euclidean)[:, :entries]
            return np.sqrt(sums) if euclidean else sums
        gallery = np.concatenate(self.tiles.transpose(0, 2, 1))[:entries, :features].copy()
        if self.distance == "cosine":
            return _cosine(probes, gallery)
        measure = self.distance if callable(self.distance) else _chi2
        gallery.flags.writeable = False  # every probe must meet the same one
        rows = [steps.numbers("distance", measure, measure(p, gallery), (entries,)) for p in probes]
        return np.array(rows)

    def _vote(self, distances: Floats) -> Floats:
        names, classes = np.unique(self.labels, return_inverse=True)
        votes = np.zeros((len(distances), len(names)), int)
        rows = np.arange(len(distances))
        left = distances.clip(max=np.finfo(distances.dtype).max)
        for _ in range(min(self.k, len(classes))):  # far quicker than sorting every row
            nearest = left.argmin(axis=1)
            votes[rows, classes[nearest]] += 1
            left[rows, nearest] = np.inf
        elected = (votes == votes.max(axis=1, keepdims=True))[:, classes]
        best = distances.min(axis=1, keepdims=True, where=elected, initial=np.inf)
        return np.where(elected, distances, np.maximum(distances, np.nextafter(best, np.inf)))


def _as_rows(vectors: Sequence[Floats] | Floats, features: int = -1) -> Floats:
    try:
        return np.asarray(vectors, np.float32).reshape(len(vectors), features)
    except (ValueError, TypeError) as error:
        raise ParameterError(
            "NearestNeighbour needs templates that are arrays of numbers, all of one shape: "
            "make encode return the same number of features for every eye."
        ) from error


def _cosine(probes: Floats, entries: Floats) -> Floats:
    """A vector of zeros has no direction, and compares with nothing."""
    distances: Floats = scipy.spatial.distance.cdist(probes, entries, "cosine")
    return np.nan_to_num(distances, nan=np.inf)


def _chi2(probe: Floats, entries: Floats) -> Floats:
    """The sum of (a − b)² / (|a| + |b|), which suits histograms."""
    terms = (probe - entries) ** 2 / (abs(probe) + abs(entries)).clip(1e-30)
    return np.asarray(terms.sum(axis=1, dtype=np.float64))


@compiled
def _sum_gaps(probes: Floats, tiles: Floats, squared: bool) -> Floats:
    """Sum the absolute or squared gaps, several times faster than SciPy's ``cdist``.

    The vector lanes run across entries, not features. Every pair is therefore summed in the same
    order on every processor, and equal entries tie exactly.
    """
    sums = np.empty((len(probes), len(tiles) * _TILE), np.float32)
    for t in range(len(tiles)):
        for start in range(0, len(probes), _BATCH):
            batch = probes[start : start + _BATCH]
            running = np.zeros((len(batch), _TILE), np.float32)
            for f in range(0, tiles.shape[1], _UNROLL):
                entries = tiles[t, f : f + _UNROLL].reshape(-1)
                for p in range(len(batch)):
                    probe = batch[p, f : f + _UNROLL]
                    row = running[p]
                    for e in range(_TILE):
                        total = row[e]
                        for u in range(_UNROLL):
                            gap = entries[u * _TILE + e] - probe[u]
                            total += gap * gap if squared else abs(gap)
                        row[e] = total
            sums[start : start + _BATCH, t * _TILE : (t + 1) * _TILE] = running
    return sums
