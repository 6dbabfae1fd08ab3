"""Verification as the literature measures it: every pair once, and a failure is a rejection."""

import os
from collections.abc import Iterator
from contextlib import ExitStack
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path
from typing import NamedTuple
from urllib.parse import quote

import numpy as np
import pandas as pd

from irislib._support import parallel
from irislib._support.arrays import Floats, Integers, Mask
from irislib.datasets.dataset import Dataset
from irislib.errors import DatasetError, ParameterError
from irislib.evaluation import metrics
from irislib.evaluation.bootstrap import Sample, replicate
from irislib.evaluation.labels import confirm_labels
from irislib.evaluation.pairs import PairList, Tile, read_pairs, tiles
from irislib.evaluation.protocols import people
from irislib.evaluation.scores import EXACT_PAIRS, Scores
from irislib.methods.base import Method
from irislib.output import Output
from irislib.pipeline import encode_all
from irislib.pipeline.copies import copy_groups
from irislib.segmentation import Segmenter

MOST_ROWS = 20_000_000
"""`Verification.scores` refuses to hold more pairs than this in memory."""

_REJECTED = 1e30  # stands for inf in files, since other tools average neighbouring scores


class _Kind(NamedTuple):
    """The genuine or the impostor pairs: the scores of acquired images, and how many failed."""

    acquired: Scores
    failed: int
    samples: list[Sample]

    @property
    def scores(self) -> Scores:
        failed = [Scores(np.array([np.inf]), np.array([self.failed]))] if self.failed else []
        return Scores.pool([self.acquired, *failed])


@dataclass(frozen=True, eq=False, repr=False)
class Verification:
    """What ``verify`` returns. Rates are fractions, and intervals are 95%, by people.

    Attributes
    ----------
    genuine, impostor : Scores
        The distances of all pairs of one eye, and of two. A pair with a failed image has inf.
    eer_without_failures : float
        The equal error rate of the pairs whose images both gave a template.
    failure_to_acquire : float
        The share of the images that gave none.
    failures : DataFrame
        ``id``, ``label`` and ``reason`` for each of them.
    """

    genuine: Scores
    impostor: Scores
    eer_without_failures: float
    failure_to_acquire: float
    failures: pd.DataFrame
    _data: Dataset
    _tiles: list[Tile]
    _samples: tuple[Sample, Sample]

    def __repr__(self) -> str:
        return (
            f"Verification(EER {self.eer:.2%}, {self.eer_without_failures:.2%} without failures; "
            f"{len(self.genuine):,} genuine and {len(self.impostor):,} impostor pairs)"
        )

    @cached_property
    def eer(self) -> float:
        """The equal error rate, with failures as rejections."""
        return metrics.eer(self.genuine, self.impostor)

    @property
    def eer_interval(self) -> tuple[float, float]:
        """The interval of `eer`."""
        return self._interval(self.eer, np.maximum(*self._replicates).min(axis=1))

    def fnmr_at(self, fmr: float) -> float:
        """The false non-match rate within a false-match rate; NaN if the scores are too few."""
        return metrics.fnmr_at(self.genuine, self.impostor, fmr)

    def fnmr_interval(self, fmr: float) -> tuple[float, float]:
        """The interval of `fnmr_at`."""
        estimate, (fmrs, fnmrs) = self.fnmr_at(fmr), self._replicates
        return self._interval(estimate, fnmrs.min(axis=1, where=fmrs <= fmr, initial=1))

    def threshold_at(self, fmr: float) -> float:
        """The largest distance to accept within a false-match rate; NaN if scores are too few."""
        if np.isnan(self.fnmr_at(fmr)):
            return np.nan
        values = self.impostor.values
        return float(np.nextafter(values[self.impostor.share_within(values) > fmr][0], -np.inf))

    def det(self) -> pd.DataFrame:
        """The detection error trade-off: ``threshold``, ``fmr``, ``fnmr``."""
        return metrics.det(self.genuine, self.impostor)

    @cached_property
    def scores(self) -> pd.DataFrame:
        """A row for each pair: the ids ``a`` and ``b``, ``genuine`` and ``distance``."""
        if len(self.genuine) + len(self.impostor) > MOST_ROWS:
            raise ParameterError(
                f"{self._data.name} has over {MOST_ROWS:,} pairs, too many for a table in memory. "
                "Write them to files with export(folder), or verify a list of pairs."
            )
        a, b, genuine, distances = map(np.concatenate, zip(*self._pairs(), strict=True))
        ids, order = self._data.samples["id"].to_numpy(), np.lexsort((b, a))
        columns = {"a": ids[a], "b": ids[b], "genuine": genuine, "distance": distances}
        return pd.DataFrame(columns).iloc[order].reset_index(drop=True)

    def export(self, folder: str | os.PathLike[str]) -> Path:
        """Write every score with its ids, and return the folder.

        ``genuine.txt`` and ``impostor.txt`` are for pyeer, and ``bob.txt`` for bob.measure. Both
        take a higher score as a better match, so a score is minus the distance.
        """
        output = Output.at(folder)
        ids = np.array([quote(name, errors="replace") for name in self._data.samples["id"]], object)
        with ExitStack() as stack:
            same, different, bob = (
                stack.enter_context(output.open(f"{name}.txt"))
                for name in ("genuine", "impostor", "bob")
            )
            for a, b, genuine, distances in self._pairs():
                names = ids[a] + " " + ids[b]
                scores = np.array([*map(repr, (-distances.clip(max=_REJECTED)).tolist())], object)
                lines = names + " " + scores + "\n"
                same.write("".join(lines[genuine]).encode())
                different.write("".join(lines[~genuine]).encode())
                kinds = np.where(genuine, "1 ", "-1 ").astype(object)
                bob.write("".join(kinds + scores + " # " + names + "\n").encode())
        return output.folder

    def _pairs(self) -> Iterator[tuple[Integers, Integers, Mask, Floats]]:
        """The comparisons are made again, since keeping them would not scale."""
        eyes = pd.factorize(self._data.samples["label"])[0]
        for a, b, distances in parallel.run(Tile.compare, self._tiles, "Comparing"):
            yield a, b, eyes[a] == eyes[b], distances

    @cached_property
    def _replicates(self) -> tuple[Floats, Floats]:
        return replicate(*self._samples, int(people(self._data).max()) + 1)

    def _interval(self, estimate: float, replicates: Floats) -> tuple[float, float]:
        if np.isnan(estimate):
            return np.nan, np.nan
        low, high = np.quantile(replicates, [0.025, 0.975])
        # No resampling of pairs without an error can show how many a larger test would find.
        unseen = metrics.wilson(0, len(self.genuine))[1]
        return float(min(low, estimate)), float(max(high, estimate, unseen))


def verify(
    data: Dataset,
    method: Method,
    pairs: PairList | None = None,
    segmenter: Segmenter | None = None,
) -> Verification:
    """Compare every pair of images once. Two copies of one photograph make no pair.

    Parameters
    ----------
    pairs
        Only these: a list of (id, id), or a table or a CSV with the columns ``a`` and ``b``.
    segmenter
        As in ``evaluate``.

    Examples
    --------
    >>> import irislib
    >>> check = irislib.verify(irislib.load_dataset("synthetic"), irislib.IrisCode())
    >>> len(check.scores) == 120 * 119 // 2
    True
    """
    confirm_labels(data)
    listed = None if pairs is None else read_pairs(data, pairs)
    if listed is not None:
        needed, listed = np.unique(listed, return_inverse=True)
        data, listed = data.subset(needed), listed.reshape(-1, 2)
    eyes = pd.factorize(data.samples["label"])[0]
    if listed is None:
        sizes = np.bincount(eyes)
        same, total = int(sizes @ (sizes - 1)) // 2, len(data) * (len(data) - 1) // 2
    else:
        same, total = int(np.equal(*eyes[listed.T]).sum()), len(listed)
    _require_both(data, same, total - same)
    (encoded,) = encode_all(data, [method], segmenter)
    work = list(
        tiles(encoded.method, encoded.templates, copy_groups(data, encoded.digests), listed)
    )
    failed = np.isin(np.arange(len(data)), encoded.failures.index)
    tally = partial(_tally, eyes, people(data), failed, (same, total - same))
    genuine = impostor = _Kind(Scores.of([]), 0, [])
    for found in parallel.run(tally, work, "Comparing"):
        genuine, impostor = map(_add, (genuine, impostor), found)
    _require_both(data, len(genuine.scores), len(impostor.scores))
    return Verification(
        genuine.scores,
        impostor.scores,
        metrics.eer(genuine.acquired, impostor.acquired),
        float(failed.mean()),
        encoded.failures,
        data,
        work,
        (Sample.pool(genuine.samples), Sample.pool(impostor.samples)),
    )


def _require_both(data: Dataset, genuine: int, impostor: int) -> None:
    if not (genuine and impostor):
        raise DatasetError(
            f"{data.name} gives {genuine} pairs of one eye and {impostor} of two, copies aside, "
            "and verification needs both. Add images, or pairs."
        )


def _tally(
    eyes: Integers, person: Integers, failed: Mask, totals: tuple[int, int], tile: Tile
) -> list[_Kind]:
    a, b, distances = tile.compare()
    lost, same, exact = failed[a] | failed[b], eyes[a] == eyes[b], sum(totals) <= EXACT_PAIRS
    kinds = []
    for genuine, total in zip((True, False), totals, strict=True):
        own = same == genuine
        scores = Scores.of(distances[own & ~lost], None if exact else "up" if genuine else "down")
        sample = Sample.of(distances[own], person[a[own]], person[b[own]], total, genuine=genuine)
        kinds.append(_Kind(scores, int((own & lost).sum()), [sample]))
    return kinds


def _add(so_far: _Kind, more: _Kind) -> _Kind:
    scores = Scores.pool([so_far.acquired, more.acquired])
    return _Kind(scores, so_far.failed + more.failed, so_far.samples + more.samples)
