"""The one scorer. Every EER, FNMR, DET curve and histogram comes from the pairs counted here."""

from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

import numpy as np
import pandas as pd

from irislib._support import parallel
from irislib._support.arrays import Integers, Mask
from irislib.datasets.dataset import Dataset
from irislib.datasets.pair_lists import PairList, read_pairs
from irislib.errors import DatasetError, ParameterError
from irislib.evaluation import metrics
from irislib.evaluation.checks.labels import confirm_labels
from irislib.evaluation.protocols import Fold, Protocol, members, people, plan
from irislib.evaluation.scores import EXACT_PAIRS, Scores
from irislib.evaluation.verification import pairs
from irislib.evaluation.verification.bootstrap import Thinned
from irislib.evaluation.verification.rates import Evidence, Verification
from irislib.methods.base import Method, fits
from irislib.pipeline import Encoded, encode_all
from irislib.pipeline.copies import copy_groups
from irislib.segmentation import Segmenter

_ENOUGH_TO_FIT = 8


class Trial(NamedTuple):
    """Some images, and which of their pairs to compare: those across `folds`, `listed`, or all."""

    name: str
    data: Dataset
    folds: list[Fold] | None = None
    listed: Integers | None = None

    @classmethod
    def of(cls, data: Dataset, protocol: Protocol, name: str, folds: Sequence[Fold]) -> "Trial":
        """The images and pairs of a protocol, given its `plan`."""
        used = members(folds)
        if isinstance(protocol, str) and protocol != "cross-session":
            return cls(name, data.subset(used))
        renumbered = [Fold(*(np.searchsorted(used, part) for part in fold)) for fold in folds]
        return cls(name, data.subset(used), renumbered)

    def score(self, encoded: Encoded) -> Verification:
        """Compare the pairs. `encoded` has a template for each image of `data`."""
        data, count = self.data, len(self.data)
        eyes, keys = pd.factorize(data.samples["label"])[0], copy_groups(data, encoded.digests)
        choice, used = self.folds and pairs.across(self.folds, count), np.arange(count)
        same, total = (
            int(np.bincount(eyes) @ (np.bincount(eyes) - 1)) // 2,
            count * (count - 1) // 2,
        )
        if self.listed is not None:
            choice, used = pairs.listed(self.listed), np.unique(self.listed)
            same, total = int(np.equal(*eyes[self.listed.T]).sum()), len(self.listed)
        tiles = [
            *pairs.tiles(encoded.method, encoded.templates, keys, self._first(), choice or None)
        ]
        failed = np.isin(np.arange(count), encoded.failures.index)
        genuine = impostor = _Kind(Scores.of([]), 0, [])
        mates, person = np.zeros(count, np.int64), np.full(count, -1)
        tally = partial(_tally, eyes, failed, (same, total - same))
        for *found, more in parallel.run(tally, tiles, "Comparing"):
            genuine, impostor = map(_add, (genuine, impostor), found)
            mates += more
        person[used] = people(data.subset(used))
        samples = Thinned.pool(genuine.samples), Thinned.pool(impostor.samples)
        return Verification(
            data.name,
            self.name,
            encoded.segmenter,
            genuine.scores,
            impostor.scores,
            metrics.eer(genuine.acquired, impostor.acquired),
            float(failed[used].mean()),
            encoded.failures[encoded.failures.index.isin(used)],
            Evidence(data, tiles, samples, person, mates),
        )

    def _first(self) -> Mask | None:
        """The images to fit on: the galleries if no fold probes them, or else the first session."""
        if self.folds:
            enrolled = np.isin(
                np.arange(len(self.data)), np.concatenate([f.gallery for f in self.folds])
            )
            if not any(enrolled[np.r_[fold.probes, fold.strangers]].any() for fold in self.folds):
                return enrolled
        sessions = self.data.samples["session"]
        first = self.data.in_kfold & (sessions == sessions.min()).to_numpy()
        return first if min(first.sum(), (~first).sum()) >= _ENOUGH_TO_FIT else None


def verify(
    data: Dataset,
    method: Method,
    pairs: PairList | None = None,
    segmenter: Segmenter | None = None,
    protocol: Protocol | None = None,
) -> Verification:
    """Compare every pair of images once. Two copies of one photograph make no pair.

    Parameters
    ----------
    pairs
        Only these: a list of (id, id), or a table or a CSV with the columns ``a`` and ``b``.
    segmenter
        As in ``evaluate``.
    protocol
        Only the pairs of a gallery's image and a probe, under "cross-session" or splits of your
        own. "kfold" is every pair of the k-fold's images.

    Examples
    --------
    >>> import irislib
    >>> check = irislib.verify(irislib.load_dataset("synthetic"), irislib.IrisCode())
    >>> len(check.scores) == 120 * 119 // 2
    True
    """
    confirm_labels(data)
    trial = Trial("all pairs", data)
    if protocol is not None and pairs is not None:
        raise ParameterError("pairs and protocol both choose the pairs. Give one of them.")
    if protocol is not None:
        trial = Trial.of(data, protocol, *plan(data, protocol))
    elif pairs is not None:
        listed = read_pairs(data, pairs)
        used = np.arange(len(data)) if fits(method) else np.unique(listed)
        trial = Trial("listed pairs", data.subset(used), listed=np.searchsorted(used, listed))
    labels = trial.data.samples["label"]
    if trial.listed is None and not 1 < labels.nunique() < len(labels):
        raise _needs_both(data)
    check = trial.score(encode_all(trial.data, [method], segmenter)[0])
    if not (len(check.genuine) and len(check.impostor)):
        raise _needs_both(data)
    return check


def _needs_both(data: Dataset) -> DatasetError:
    return DatasetError(
        f"{data.name} gives no pair of one eye, or none of two, copies aside, and verification "
        "needs both. Add images, or pairs."
    )


class _Kind(NamedTuple):
    """The genuine or the impostor pairs: the scores of acquired images, and how many failed."""

    acquired: Scores
    failed: int
    samples: list[Thinned]

    @property
    def scores(self) -> Scores:
        failed = [Scores(np.array([np.inf]), np.array([self.failed]))] if self.failed else []
        return Scores.pool([self.acquired, *failed])


def _tally(
    eyes: Integers, failed: Mask, totals: tuple[int, int], tile: pairs.Tile
) -> tuple[_Kind, _Kind, Integers]:
    """A tile's genuine and impostor pairs, and the number of the first that each image is in."""
    a, b, distances = tile.compare()
    same, exact = eyes.take(a) == eyes.take(b), sum(totals) <= EXACT_PAIRS
    lost = np.isinf(distances)
    lost[lost] = failed[a[lost]] | failed[b[lost]]

    def kind(own: Mask, total: int, genuine: bool) -> _Kind:
        scores = Scores.of(distances[own & ~lost], None if exact else "up" if genuine else "down")
        sample = Thinned.of(distances[own], a[own], b[own], total, genuine=genuine)
        return _Kind(scores, int(np.count_nonzero(own & lost)), [sample])

    mates = np.bincount(np.r_[a[same], b[same]], minlength=len(eyes))
    return kind(same, totals[0], True), kind(~same, totals[1], False), mates


def _add(so_far: _Kind, more: _Kind) -> _Kind:
    scores = Scores.pool([so_far.acquired, more.acquired])
    return _Kind(scores, so_far.failed + more.failed, so_far.samples + more.samples)
