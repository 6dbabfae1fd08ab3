"""Verification as the literature measures it: every pair once, and a failure is a rejection."""

import os
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path
from typing import NamedTuple
from urllib.parse import quote

import numpy as np
import pandas as pd
import scipy

from irislib._support import parallel
from irislib._support.arrays import Floats, Integers, Mask
from irislib.datasets.dataset import some
from irislib.datasets.pair_lists import REJECTED
from irislib.errors import ParameterError
from irislib.evaluation import metrics
from irislib.evaluation.scores import Scores
from irislib.evaluation.verification.bootstrap import Tally, replicate
from irislib.evaluation.verification.pairs import Compared, Tile
from irislib.output import Output

MOST_ROWS = 20_000_000
"""A `Verification` keeps the distance of each pair, up to this many."""


class Gap(NamedTuple):
    """One method's error rate less another's, its 95% interval, and a two-sided p-value."""

    difference: float
    interval: tuple[float, float]
    p_value: float


class Rate(NamedTuple):
    """An error rate, its 95% interval by people, and how many pairs it was measured on."""

    rate: float
    interval: tuple[float, float]
    pairs: int


class Evidence(NamedTuple):
    """What comparing the pairs gave. It shares nothing with the data set or a user's method."""

    genuine: Tally
    impostor: Tally
    eer: float
    checksum: int  # of which images, labels and people were paired
    compared: list[Compared]
    tiles: list[Tile]  # in place of too many pairs, if the method is one that cannot change
    note: str


@dataclass(frozen=True, eq=False, repr=False)
class Verification:
    """What ``verify`` returns. Rates are fractions, and intervals are 95%, by people.

    Attributes
    ----------
    dataset, protocol, segmenter : str
        The set's name, which pairs were compared, and what found the eyes.
    """

    dataset: str
    protocol: str
    segmenter: str
    _images: pd.DataFrame  # id, label, and a person from 0, who is −1 for an image in no pair
    _failures: pd.DataFrame
    _scored: Evidence | Callable[[], Evidence]

    def __getstate__(self) -> dict[str, object]:
        # A pickle gets the scores, and not the templates that they would come from.
        return vars(self) | {"_scored": self._evidence}

    def __repr__(self) -> str:
        said = self.note
        if self._pair_count:
            said = (
                f"EER {self.eer:.2%}, {self.eer_without_failures:.2%} without failures; "
                f"{len(self.genuine):,} genuine and {len(self.impostor):,} impostor pairs. {said}"
            )
        about = f"{self.dataset}, {self.protocol}, segmenter {self.segmenter}"
        return f"Verification({about}: {said.rstrip('. ')})"

    @property
    def genuine(self) -> Scores:
        """The distances of all pairs of one eye. A pair with a failed image has inf."""
        return self._evidence.genuine.scores

    @property
    def impostor(self) -> Scores:
        """The distances of all pairs of two eyes."""
        return self._evidence.impostor.scores

    @property
    def failures(self) -> pd.DataFrame:
        """``id``, ``label`` and ``reason`` for each image that gave no template."""
        return self._failures.copy()

    @property
    def failure_to_acquire(self) -> float:
        """Their share of the images."""
        return len(self._failures) / int((self._images["person"] >= 0).sum())

    @property
    def note(self) -> str:
        """How a method that learns was fitted, or why it has no EER. Then its rates are NaN."""
        return self._evidence.note

    @property
    def eer(self) -> float:
        """The equal error rate, with failures as rejections."""
        return self._evidence.eer

    @cached_property
    def eer_without_failures(self) -> float:
        """The equal error rate of the pairs whose images both gave a template."""
        return metrics.eer(self._evidence.genuine.acquired, self._evidence.impostor.acquired)

    @property
    def eer_interval(self) -> tuple[float, float]:
        """The interval of `eer`."""
        return self._interval(None)

    @property
    def d_prime(self) -> float:
        """The separation of the finite genuine and impostor distances, in standard deviations."""
        return metrics.d_prime(self.genuine, self.impostor)

    def fnmr_at(self, fmr: float) -> float:
        """The FNMR within an FMR, with failures as rejections; NaN if the scores are too few."""
        return metrics.fnmr_at(self.genuine, self.impostor, fmr)

    def fnmr_without_failures(self, fmr: float) -> float:
        """The same for the pairs whose images both gave a template, as ISO/IEC 19795-1 has it."""
        evidence = self._evidence
        return metrics.fnmr_at(evidence.genuine.acquired, evidence.impostor.acquired, fmr)

    def fnmr_interval(self, fmr: float) -> tuple[float, float]:
        """The interval of `fnmr_at`."""
        return self._interval(fmr)

    def fnmr_beyond(self, threshold: float, among: pd.DataFrame | None = None) -> Rate:
        """The share of genuine pairs further apart than a threshold, failures included.

        Parameters
        ----------
        among
            Only these pairs: some rows of `scores`. Its impostor pairs are passed over.

        Returns
        -------
        Rate
            NaN if there is no such pair, or if the threshold is NaN.
        """
        pairs = self._genuine_pairs
        if among is not None:
            if not isinstance(among, pd.DataFrame) or not {"a", "b"} <= set(among):
                raise ParameterError("among must be some rows of scores, with the columns a and b.")
            listed = [pd.MultiIndex.from_frame(among[[*ends]]) for ends in ("ab", "ba")]
            pairs = pairs[
                pd.MultiIndex.from_frame(pairs[["a", "b"]]).isin(listed[0].append(listed[1]))
            ]
        if pairs.empty or np.isnan(threshold):
            return Rate(np.nan, (np.nan, np.nan), len(pairs))
        rejected = ((pairs["distance"] > threshold) | np.isinf(pairs["distance"])).to_numpy()
        slip = 2 * np.sum(pd.concat([pairs["a"], pairs["b"]]).value_counts(normalize=True) ** 2)
        interval = metrics.interval_by_people(rejected, pairs["person"], slip)
        return Rate(float(rejected.mean()), interval, len(pairs))

    def error_vs_discard(self, quality: "pd.Series[float]", fmr: float = 1e-3) -> pd.DataFrame:
        """The FNMR as the genuine pairs of lowest quality are dropped.

        The threshold stays at ``threshold_at(fmr)``, as measured on all pairs. A pair is as good
        as its worse image, and pairs that are equally good are dropped together.

        Parameters
        ----------
        quality
            A number for each image, by id. Higher is better, and NaN is the worst.

        Returns
        -------
        DataFrame
            ``discarded``, the share of the genuine pairs that are dropped, from 0 upwards, and the
            ``fnmr`` of the rest. It is NaN if the impostor pairs are too few to show `fmr`.
        """
        pairs, threshold = self._genuine_pairs, self.threshold_at(fmr)
        if not isinstance(quality, pd.Series) or not pd.api.types.is_numeric_dtype(quality):
            raise ParameterError("quality must be a Series of numbers, with the ids as its index.")
        ends = pairs[["first", "second"]].to_numpy()
        ids = pd.Index(self._images["id"].iloc[used := np.unique(ends)])
        if len(unclear := ids[quality.index.value_counts().reindex(ids).fillna(0) != 1]):
            raise ParameterError(
                f"quality has no value, or several, for {some(unclear)}. Give one for each id, "
                'as in measure(data).set_index("id")["sharpness"].'
            )
        known = quality.loc[ids].astype(float).fillna(-np.inf).to_numpy()
        worse = known[np.searchsorted(used, ends)].min(axis=1)
        levels = (pairs["distance"] > threshold).groupby(worse).agg(["size", "sum"])
        kept, errors = levels.to_numpy()[::-1].cumsum(axis=0)[::-1].T
        fnmr = np.nan if np.isnan(threshold) else errors / kept
        return pd.DataFrame({"discarded": 1 - kept / len(pairs), "fnmr": fnmr})

    def against(self, other: "Verification", fmr: float | None = None) -> Gap:
        """This EER less the other's, or the same for the FNMR at an `fmr`, paired by people.

        Both are measured on each draw of the people, so what is hard for both cancels out.
        """
        if not isinstance(other, Verification):
            raise ParameterError(f"other is a {type(other).__name__}: pass what verify returns.")
        scored = self._pair_count and other._pair_count
        if scored and self._evidence.checksum != other._evidence.checksum:
            raise ParameterError(
                "A paired test needs the same pairs: verify both methods on one data set, with "
                "one protocol or list of pairs."
            )
        difference = self._rate(fmr) - other._rate(fmr)
        if np.isnan(difference) or self._people < 2:
            return Gap(difference, (np.nan, np.nan), np.nan)
        if self.det().equals(other.det()):
            return Gap(0.0, (0.0, 0.0), 1.0)
        # Draws that never differ do not show that one bad image could not part the two.
        spread = float(np.nanstd(self._draws(fmr) - other._draws(fmr)))
        chance = scipy.stats.t(self._people - 1, scale=max(spread, self._evidence.genuine.slip / 2))
        reach, p_value = float(chance.ppf(0.975)), float(2 * chance.sf(abs(difference)))
        return Gap(difference, (max(difference - reach, -1), min(difference + reach, 1)), p_value)

    def threshold_at(self, fmr: float) -> float:
        """The largest distance to accept within a false-match rate; NaN if scores are too few."""
        return metrics.threshold_at(self.impostor, fmr)

    def det(self) -> pd.DataFrame:
        """The detection error trade-off: ``threshold``, ``fmr``, ``fnmr``."""
        return metrics.det(self.genuine, self.impostor)

    @property
    def scores(self) -> pd.DataFrame:
        """A row for each pair: the ids ``a`` and ``b``, ``genuine`` and ``distance``."""
        if self._pair_count > MOST_ROWS:
            raise ParameterError(
                f"{self.dataset} has over {MOST_ROWS:,} pairs, too many for a table in memory. "
                "Write them to files with export(folder), or verify a list of pairs."
            )
        a, b, genuine, distances = map(np.concatenate, zip(*self._pairs(), strict=True))
        ids, order = self._images["id"].to_numpy(), np.lexsort((b, a))
        columns = {"a": ids[a], "b": ids[b], "genuine": genuine, "distance": distances}
        return pd.DataFrame(columns).iloc[order].reset_index(drop=True)

    def export(self, folder: str | os.PathLike[str]) -> Path:
        """Write every score with its ids, and return the folder.

        ``genuine.txt`` and ``impostor.txt`` are for pyeer, and ``bob.txt`` for bob.measure. Both
        take a higher score as a better match, so a score is minus the distance.
        """
        pairs, output = self._pairs(), Output.at(folder)
        ids = self._images["id"].map(partial(quote, errors="replace")).to_numpy(object)
        with (
            output.open("genuine.txt") as same,
            output.open("impostor.txt") as different,
            output.open("bob.txt") as bob,
        ):
            for a, b, genuine, distances in pairs:
                names = ids[a] + " " + ids[b]
                scores = np.array([*map(repr, (-distances.clip(max=REJECTED)).tolist())], object)
                lines = names + " " + scores + "\n"
                same.write("".join(lines[genuine]).encode())
                different.write("".join(lines[~genuine]).encode())
                kinds = np.where(genuine, "1 ", "-1 ").astype(object)
                bob.write("".join(kinds + scores + " # " + names + "\n").encode())
        return output.folder

    @cached_property
    def _genuine_pairs(self) -> pd.DataFrame:
        parts = [(a[same], b[same], each[same]) for a, b, same, each in self._pairs()]
        a, b, distances = map(np.concatenate, zip(*parts, strict=True))
        ids, person = self._images["id"].to_numpy(), self._images["person"].to_numpy()
        columns = {"a": ids[a], "b": ids[b], "first": a, "second": b, "person": person[a]}
        return pd.DataFrame(columns | {"distance": distances.astype(np.float64)})

    def _pairs(self) -> Iterator[tuple[Integers, Integers, Mask, Floats]]:
        kept, tiles = self._evidence.compared, self._evidence.tiles
        if not self._pair_count:
            raise ParameterError(f"There are no scores. {self.note}")
        if not (kept or tiles):
            raise ParameterError(
                f"{self.dataset} has over {MOST_ROWS:,} pairs, too many to keep, and your method "
                "may have changed since. Verify and export them in parts, with pairs=."
            )
        eyes = pd.factorize(self._images["label"])[0]
        compared = kept or parallel.run(Tile.compare, tiles, "Comparing")
        return ((a, b, eyes[a] == eyes[b], distances) for a, b, distances in compared)

    @cached_property
    def _evidence(self) -> Evidence:
        return self._scored() if callable(self._scored) else self._scored

    @cached_property
    def _replicates(self) -> tuple[Floats, Floats]:
        person = self._images["person"].to_numpy()
        return replicate(self._evidence.genuine, self._evidence.impostor, person)

    def _rate(self, fmr: float | None) -> float:
        return self.eer if fmr is None else self.fnmr_at(fmr)

    def _draws(self, fmr: float | None) -> Floats:
        """The EER, or an FNMR, in each draw of the people."""
        fmrs, fnmrs = self._replicates
        if fmr is None:
            return np.asarray(np.maximum(fmrs, fnmrs).min(axis=1))
        return np.asarray(np.where(fmrs > fmr, 1, fnmrs + 0 * fmrs).min(axis=1))

    def _interval(self, fmr: float | None) -> tuple[float, float]:
        if np.isnan(rate := self._rate(fmr)):
            return np.nan, np.nan
        variance, slip = float(np.nanvar(self._draws(fmr))), self._evidence.genuine.slip
        return metrics.clustered_interval(rate, variance, len(self.genuine), self._people, slip)

    @property
    def _pair_count(self) -> int:
        return len(self.genuine) + len(self.impostor)

    @property
    def _people(self) -> int:
        return int(self._images["person"].max()) + 1
