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
_TILE = 128  # entries
_BATCH = 32  # probes
_UNROLL = 12  # features that are added to a running sum while it is in a register


@dataclass(frozen=True, eq=False)
class NearestNeighbour:
    """A model with one entry for each enrolled vector. Make one with `NearestNeighbour.fit`.

    Attributes
    ----------
    labels : (entries,)
    offset, gain : (features,)
        A vector is scaled to ``(vector - offset) * gain``.
    tiles : (tiles, features, entries in a tile)
        The scaled gallery, padded with zeros.
    """

    labels: NDArray[np.str_]
    offset: Floats
    gain: Floats
    tiles: Floats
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
        entries, features = gallery.shape
        if scaling == "min-max":
            offset = gallery.min(axis=0)
            spread = gallery.max(axis=0) - offset
        elif scaling == "z-score":
            offset = gallery.mean(axis=0, dtype=np.float64).astype(np.float32)
            spread = (gallery - offset).std(axis=0)
        else:
            offset = np.zeros(features, np.float32)
            spread = np.ones(features, np.float32)
        spread[~(spread > 0)] = 1  # a feature that never varies is left as it is
        gain = 1 / spread

        to_whole_tiles = (0, -entries % _TILE), (0, -features % _UNROLL)
        padded = np.pad((gallery - offset) * gain, to_whole_tiles)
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
        padded = np.concatenate(self.tiles.transpose(0, 2, 1))
        gallery = padded[:entries, :features].copy()
        if self.distance == "cosine":
            return _cosine(probes, gallery)
        measure = self.distance if callable(self.distance) else _chi2
        gallery.flags.writeable = False  # every probe must meet the same one
        rows = (measure(probe, gallery) for probe in probes)
        return np.array([steps.numbers("distance", measure, row, (entries,)) for row in rows])

    def _vote(self, distances: Floats) -> Floats:
        names, classes = np.unique(self.labels, return_inverse=True)
        votes = np.zeros((len(distances), len(names)), int)
        rows = np.arange(len(distances))
        # Infinity marks the entries that have voted, so no other may be infinite.
        waiting = distances.clip(max=np.finfo(distances.dtype).max)
        for _ in range(min(self.k, len(classes))):  # far quicker than sorting every row
            nearest = waiting.argmin(axis=1)
            votes[rows, classes[nearest]] += 1
            waiting[rows, nearest] = np.inf

        winning_classes = votes == votes.max(axis=1, keepdims=True)
        elected = winning_classes[:, classes]
        best = distances.min(axis=1, keepdims=True, where=elected, initial=np.inf)
        just_behind = np.nextafter(best, np.inf)
        return np.where(elected, distances, np.maximum(distances, just_behind))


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
    sizes = (abs(probe) + abs(entries)).clip(1e-30)  # two empty bins add nothing
    terms = (probe - entries) ** 2 / sizes
    distances: Floats = terms.sum(axis=1, dtype=np.float64)
    return distances


@compiled
def _sum_gaps(probes: Floats, tiles: Floats, squared: bool) -> Floats:
    """Sum the absolute or squared gaps, several times faster than SciPy's ``cdist``.

    The vector lanes run across entries, not features. Every pair is therefore summed in the same
    order on every processor, and equal entries tie exactly.
    """
    sums = np.empty((len(probes), len(tiles) * _TILE), np.float32)
    for t in range(len(tiles)):
        for start in range(0, len(probes), _BATCH):
            stop = start + _BATCH
            batch = probes[start:stop]
            running = np.zeros((len(batch), _TILE), np.float32)
            for first in range(0, tiles.shape[1], _UNROLL):
                end = first + _UNROLL
                entries = tiles[t, first:end].reshape(-1)
                for p in range(len(batch)):
                    probe = batch[p, first:end]
                    totals = running[p]
                    for entry in range(_TILE):
                        total = totals[entry]
                        for feature in range(_UNROLL):
                            gap = entries[feature * _TILE + entry] - probe[feature]
                            total += gap * gap if squared else abs(gap)
                        totals[entry] = total
            sums[start:stop, t * _TILE : (t + 1) * _TILE] = running
    return sums
