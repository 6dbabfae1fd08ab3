"""Verification as the literature measures it: every pair once, and a failure is a rejection."""

import os
from collections.abc import Iterator
from contextlib import ExitStack
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import NamedTuple
from urllib.parse import quote

import numpy as np
import pandas as pd
import scipy

from irislib._support import parallel
from irislib._support.arrays import Floats, Integers, Mask
from irislib.datasets.dataset import Dataset
from irislib.datasets.pair_lists import REJECTED
from irislib.errors import ParameterError
from irislib.evaluation import metrics
from irislib.evaluation.scores import Scores
from irislib.evaluation.verification.bootstrap import Thinned, replicate
from irislib.evaluation.verification.pairs import Tile
from irislib.output import Output

MOST_ROWS = 20_000_000
"""`Verification.scores` refuses to hold more pairs than this in memory."""


class Gap(NamedTuple):
    """One method's error rate less another's, its 95% interval, and a two-sided p-value."""

    difference: float
    interval: tuple[float, float]
    p_value: float


class Evidence(NamedTuple):
    """What a `Verification` keeps, to list its pairs again and to draw its people again."""

    data: Dataset
    tiles: list[Tile]
    samples: tuple[Thinned, Thinned]
    person: Integers
    """For each image, a number from 0; or −1 if it is in no pair."""
    mates: Integers
    """For each image, how many genuine pairs it is in."""


@dataclass(frozen=True, eq=False, repr=False)
class Verification:
    """What ``verify`` returns. Rates are fractions, and intervals are 95%, by people.

    Attributes
    ----------
    dataset, protocol, segmenter : str
        The set's name, which pairs were compared, and what found the eyes.
    genuine, impostor : Scores
        The distances of all pairs of one eye, and of two. A pair with a failed image has inf.
    eer_without_failures : float
        The equal error rate of the pairs whose images both gave a template.
    failure_to_acquire : float
        The share of the images that gave none.
    failures : DataFrame
        ``id``, ``label`` and ``reason`` for each of them.
    """

    dataset: str
    protocol: str
    segmenter: str
    genuine: Scores
    impostor: Scores
    eer_without_failures: float
    failure_to_acquire: float
    failures: pd.DataFrame
    _evidence: Evidence

    def __repr__(self) -> str:
        return (
            f"Verification({self.dataset}, {self.protocol}, segmenter {self.segmenter}: "
            f"EER {self.eer:.2%}, {self.eer_without_failures:.2%} without failures; "
            f"{len(self.genuine):,} genuine and {len(self.impostor):,} impostor pairs)"
        )

    @cached_property
    def eer(self) -> float:
        """The equal error rate, with failures as rejections."""
        return metrics.eer(self.genuine, self.impostor)

    @property
    def eer_interval(self) -> tuple[float, float]:
        """The interval of `eer`."""
        return self._interval(None)

    @property
    def d_prime(self) -> float:
        """The separation of the finite genuine and impostor distances, in standard deviations."""
        return metrics.d_prime(self.genuine, self.impostor)

    def fnmr_at(self, fmr: float) -> float:
        """The false non-match rate within a false-match rate; NaN if the scores are too few."""
        return metrics.fnmr_at(self.genuine, self.impostor, fmr)

    def fnmr_interval(self, fmr: float) -> tuple[float, float]:
        """The interval of `fnmr_at`."""
        return self._interval(fmr)

    def against(self, other: "Verification", fmr: float | None = None) -> Gap:
        """This EER less the other's, or the same for the FNMR at an `fmr`, paired by people.

        Both are measured on each draw of the people, so what is hard for both cancels out.
        """
        if not isinstance(other, Verification) or self._who != other._who:
            raise ParameterError(
                "A paired test needs the same pairs: verify both methods on one data set, with "
                "one protocol or list of pairs."
            )
        (ours, our_draws), (theirs, their_draws) = self._rate(fmr), other._rate(fmr)
        difference = ours - theirs
        if np.isnan(difference) or self._people < 2:
            return Gap(difference, (np.nan, np.nan), np.nan)
        if all(map(Scores.same_as, (self.genuine, self.impostor), (other.genuine, other.impostor))):
            return Gap(0.0, (0.0, 0.0), 1.0)
        # Draws that never differ do not show that one bad image could not part the two.
        spread = max(float(np.nanstd(our_draws - their_draws)), self._slip / 2)
        chance = scipy.stats.t(self._people - 1, scale=spread)
        reach, p_value = float(chance.ppf(0.975)), float(2 * chance.sf(abs(difference)))
        return Gap(difference, (max(difference - reach, -1), min(difference + reach, 1)), p_value)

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
                f"{self.dataset} has over {MOST_ROWS:,} pairs, too many for a table in memory. "
                "Write them to files with export(folder), or verify a list of pairs."
            )
        a, b, genuine, distances = map(np.concatenate, zip(*self._pairs(), strict=True))
        ids, order = self._evidence.data.samples["id"].to_numpy(), np.lexsort((b, a))
        columns = {"a": ids[a], "b": ids[b], "genuine": genuine, "distance": distances}
        return pd.DataFrame(columns).iloc[order].reset_index(drop=True)

    def export(self, folder: str | os.PathLike[str]) -> Path:
        """Write every score with its ids, and return the folder.

        ``genuine.txt`` and ``impostor.txt`` are for pyeer, and ``bob.txt`` for bob.measure. Both
        take a higher score as a better match, so a score is minus the distance.
        """
        output = Output.at(folder)
        ids = np.array(
            [quote(name, errors="replace") for name in self._evidence.data.samples["id"]], object
        )
        with ExitStack() as stack:
            same, different, bob = (
                stack.enter_context(output.open(f"{name}.txt"))
                for name in ("genuine", "impostor", "bob")
            )
            for a, b, genuine, distances in self._pairs():
                names = ids[a] + " " + ids[b]
                scores = np.array([*map(repr, (-distances.clip(max=REJECTED)).tolist())], object)
                lines = names + " " + scores + "\n"
                same.write("".join(lines[genuine]).encode())
                different.write("".join(lines[~genuine]).encode())
                kinds = np.where(genuine, "1 ", "-1 ").astype(object)
                bob.write("".join(kinds + scores + " # " + names + "\n").encode())
        return output.folder

    def _pairs(self) -> Iterator[tuple[Integers, Integers, Mask, Floats]]:
        """The comparisons are made again, since keeping them would not scale."""
        eyes = pd.factorize(self._evidence.data.samples["label"])[0]
        for a, b, distances in parallel.run(Tile.compare, self._evidence.tiles, "Comparing"):
            yield a, b, eyes[a] == eyes[b], distances

    @cached_property
    def _replicates(self) -> tuple[Floats, Floats]:
        return replicate(*self._evidence.samples, self._evidence.person)

    def _rate(self, fmr: float | None) -> tuple[float, Floats]:
        """The EER, or an FNMR, and its value in each draw of the people."""
        fmrs, fnmrs = self._replicates
        if fmr is None:
            return self.eer, np.maximum(fmrs, fnmrs).min(axis=1)
        return self.fnmr_at(fmr), np.where(fmrs > fmr, 1, fnmrs + 0 * fmrs).min(axis=1)

    def _interval(self, fmr: float | None) -> tuple[float, float]:
        rate, draws = self._rate(fmr)
        variance = np.nan if np.isnan(rate) else float(np.nanvar(draws))
        return metrics.clustered_interval(rate, variance, self._people, self._slip)

    @property
    def _people(self) -> int:
        return int(self._evidence.person.max()) + 1

    @property
    def _slip(self) -> float:
        """The share of the genuine pairs that one bad image spoils."""
        mates = self._evidence.mates
        return float(2 * np.sum((mates / max(mates.sum(), 1)) ** 2))

    @property
    def _who(self) -> tuple[object, ...]:
        data, _, _, person, mates = self._evidence
        rows = data.samples[["id", "label"]].assign(person=person, mates=mates)[person >= 0]
        return rows.to_numpy().tolist(), len(self.impostor)
