"""Verification as the literature measures it: every pair once, and a failure is a rejection."""

import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from numbers import Real
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
import scipy

from irislib._support import parallel
from irislib._support.arrays import Floats, Mask
from irislib.datasets.dataset import some
from irislib.datasets.pair_lists import pair_key
from irislib.errors import ParameterError
from irislib.evaluation import metrics
from irislib.evaluation.metrics import Interval
from irislib.evaluation.scores import Pairs, Scores
from irislib.evaluation.verification.bootstrap import replicate
from irislib.evaluation.verification.export import write_scores
from irislib.evaluation.verification.pairs import Tile
from irislib.output import Output

MOST_ROWS = 20_000_000
"""A `Verification` keeps the distance of each pair, up to this many."""

_NO_POSITIONS = np.empty(0, np.int32)
NO_PAIRS = Pairs(_NO_POSITIONS, _NO_POSITIONS, np.empty(0), _NO_POSITIONS)


class Gap(NamedTuple):
    """One method's error rate less another's, its 95% interval, and a two-sided p-value."""

    difference: float
    interval: Interval
    p_value: float


class Rate(NamedTuple):
    """An error rate, its 95% interval by people, and how many pairs it was measured on."""

    rate: float
    interval: Interval
    pairs: int


class Evidence(NamedTuple):
    """What comparing the pairs gave. It shares nothing with the data set or a user's method.

    Attributes
    ----------
    genuine, impostor
        The pairs behind every rate. The impostor pairs of a large set are thinned.
    rows
        Every pair, tile by tile. Beyond `MOST_ROWS` they are all left empty.
    tiles
        In that case, the tiles to compare again for an export, if the method is repeatable.
    checksum
        Of which images, labels and people were paired.
    """

    genuine: Pairs = NO_PAIRS
    impostor: Pairs = NO_PAIRS
    rows: Sequence[Pairs] = ()
    tiles: Sequence[Tile] = ()
    checksum: int = 0
    note: str = ""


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
    _images: pd.DataFrame  # id, label, and numbers for its eye and person (−1 if in no pair)
    _failures: pd.DataFrame
    _scored: Evidence | Callable[[], Evidence]  # a function, to score only when it is needed

    def __getstate__(self) -> dict[str, object]:
        # A pickle gets the scores, and not the templates that they would come from.
        evidence = self._evidence._replace(tiles=())
        return vars(replace(self, _scored=evidence))

    def __repr__(self) -> str:
        said = self.note
        if self.has_scores:
            said = (
                f"EER {self.eer:.2%}, {self.eer_without_failures:.2%} without failures; "
                f"{len(self.genuine):,} genuine and {len(self.impostor):,} impostor pairs. {said}"
            )
        about = f"{self.dataset}, {self.protocol}, segmenter {self.segmenter}"
        return f"Verification({about}: {said.rstrip('. ')})"

    @cached_property
    def genuine(self) -> Scores:
        """The distances of all pairs of one eye. A pair with a failed image has inf."""
        return self._evidence.genuine.scores

    @cached_property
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
        paired = self._images[self._images["person"] >= 0]
        return len(self._failures) / len(paired)

    @property
    def note(self) -> str:
        """How a method that learns was fitted, or why it has no EER. Then its rates are NaN."""
        return self._evidence.note

    @property
    def has_scores(self) -> bool:
        """False for a method that gives no distance between two images. `note` says why."""
        return bool(self.genuine or self.impostor)

    @cached_property
    def eer(self) -> float:
        """The equal error rate, with failures as rejections."""
        return metrics.eer(self.genuine, self.impostor)

    @cached_property
    def eer_without_failures(self) -> float:
        """The equal error rate of the pairs whose images both gave a template."""
        return metrics.eer(*self._without_failures)

    @property
    def eer_interval(self) -> Interval:
        """The interval of `eer`."""
        return self._interval(None)

    @property
    def d_prime(self) -> float:
        """Decidability: how many standard deviations part the two kinds of finite distance."""
        return metrics.d_prime(self.genuine, self.impostor)

    def fnmr_at(self, fmr: float) -> float:
        """The FNMR within an FMR, with failures as rejections; NaN if the scores are too few."""
        return metrics.fnmr_at(self.genuine, self.impostor, fmr)

    def fnmr_without_failures(self, fmr: float) -> float:
        """The same for the pairs whose images both gave a template, as ISO/IEC 19795-1 has it."""
        return metrics.fnmr_at(*self._without_failures, fmr)

    def fnmr_interval(self, fmr: float) -> Interval:
        """The interval of `fnmr_at`."""
        return self._interval(fmr)

    def fnmr_beyond(self, threshold: float, among: pd.DataFrame | None = None) -> Rate:
        """The share of genuine pairs further apart than a threshold, failures included.

        Parameters
        ----------
        threshold
            A distance. For scores from elsewhere, in which higher is better, it is minus the score.
        among
            Only these pairs: some rows of `scores`. Its impostor pairs are passed over.

        Returns
        -------
        Rate
            NaN if there is no such pair, or if the threshold is NaN.
        """
        self._require_scores()
        pairs = self._evidence.genuine
        self._check_threshold(threshold)
        if among is not None:
            pairs = pairs.take(self._listed(pairs, among))
        count = len(pairs.distances)
        if not count or np.isnan(threshold):
            return Rate(np.nan, (np.nan, np.nan), count)
        rejected = (pairs.distances > threshold) | np.isinf(pairs.distances)
        persons = self._images["person"].iloc[pairs.first]
        interval = metrics.interval_by_people(rejected, persons, pairs.share_of_one_image)
        return Rate(float(rejected.mean()), interval, count)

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
        self._require_scores()
        pairs = self._evidence.genuine
        threshold = self.threshold_at(fmr)
        if not isinstance(quality, pd.Series) or not pd.api.types.is_numeric_dtype(quality):
            raise ParameterError("quality must be a Series of numbers, with the ids as its index.")
        paired = self._images["id"].iloc[np.union1d(pairs.first, pairs.second)]
        unclear = paired[paired.map(quality.index.value_counts()) != 1]
        if unclear.size:
            raise ParameterError(
                f"quality has no value, or several, for {some(unclear)}. Give one for each id, "
                'as in measure(data).set_index("id")["sharpness"].'
            )
        by_id = quality.loc[paired].astype(float)
        known = self._images["id"].map(by_id).fillna(-np.inf).to_numpy()
        worse = np.minimum(known[pairs.first], known[pairs.second])

        # In order of quality, each level keeps the pairs from its first one on.
        order = worse.argsort()
        _, dropped = np.unique(worse[order], return_index=True)
        kept = len(worse) - dropped
        rejected = pairs.distances[order] > threshold
        errors = rejected[::-1].cumsum()[kept - 1]
        fnmr = np.nan if np.isnan(threshold) else errors / kept
        return pd.DataFrame({"discarded": 1 - kept / len(worse), "fnmr": fnmr})

    def against(self, other: "Verification", fmr: float | None = None) -> Gap:
        """This EER less the other's, or the same for the FNMR at an `fmr`, paired by people.

        Both are measured on each draw of the people, so what is hard for both cancels out.
        """
        if not isinstance(other, Verification):
            raise ParameterError(f"other is a {type(other).__name__}: pass what verify returns.")
        scored = self.has_scores and other.has_scores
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
        spread = np.nanstd(self._draws(fmr) - other._draws(fmr))
        # Draws that never differ do not show that one bad image could not part the two.
        least_spread = self._evidence.genuine.share_of_one_image / 2
        chance = scipy.stats.t(self._people - 1, scale=max(spread, least_spread))
        reach = float(chance.ppf(0.975))
        interval = max(difference - reach, -1), min(difference + reach, 1)
        p_value = float(2 * chance.sf(abs(difference)))
        return Gap(difference, interval, p_value)

    def threshold_at(self, fmr: float) -> float:
        """The largest distance to accept within a false-match rate; NaN if scores are too few."""
        return metrics.threshold_at(self.impostor, fmr)

    def det(self) -> pd.DataFrame:
        """The detection error trade-off: ``threshold``, ``fmr``, ``fnmr``."""
        return metrics.det(self.genuine, self.impostor)

    @property
    def scores(self) -> pd.DataFrame:
        """A row for each pair: the ids ``a`` and ``b``, ``genuine`` and ``distance``."""
        pairs = Pairs.joined(self._rows())
        a, b, distances, _ = pairs.take(np.lexsort((pairs.second, pairs.first)))
        ids = self._images["id"].to_numpy()
        eyes = self._images["eye"].to_numpy()
        columns = {"a": ids[a], "b": ids[b], "genuine": eyes[a] == eyes[b], "distance": distances}
        return pd.DataFrame(columns)

    def export(self, folder: str | os.PathLike[str]) -> Path:
        """Write every score with its ids, and return the folder.

        ``genuine.txt`` and ``impostor.txt`` are for pyeer, and ``bob.txt`` for bob.measure. Both
        take a higher score as a better match, so a score is minus the distance.
        """
        tiles = self._evidence.tiles
        parts = parallel.run(Tile.compare, tiles, "Exporting") if tiles else self._rows()
        output = Output.at(folder)
        write_scores(output, self._images, parts)
        return output.folder

    def _rows(self) -> Sequence[Pairs]:
        self._require_scores()
        if not any(part.distances.size for part in self._evidence.rows):
            raise ParameterError(
                f"{self.dataset} has over {MOST_ROWS:,} pairs, too many to keep one by one. "
                "Verify and export them in parts, with pairs=."
            )
        return self._evidence.rows

    def _require_scores(self) -> None:
        if not self.has_scores:
            raise ParameterError(f"There are no scores. {self.note}")

    def _check_threshold(self, threshold: object) -> None:
        if not isinstance(threshold, Real):
            raise ParameterError(
                f"threshold is {threshold!r}: give a distance, as threshold_at does."
            )
        given = float(threshold)
        values = np.append(self.genuine.values, self.impostor.values)
        farthest = values.max(initial=-np.inf, where=values < np.inf)
        if values.min() <= -given <= farthest < given:
            raise ParameterError(
                f"threshold={given:g} lies beyond every distance, and looks like a score. "
                f"irislib holds minus each score as its distance, so give {-given:g}."
            )

    def _listed(self, pairs: Pairs, among: pd.DataFrame) -> Mask:
        """Which of the pairs a table names, in either order."""
        if not isinstance(among, pd.DataFrame) or not {"a", "b"} <= set(among):
            raise ParameterError("among must be some rows of scores, with the columns a and b.")
        ids = pd.Index(self._images["id"])
        unknown = pd.Index([*among["a"], *among["b"]]).difference(ids, sort=False)
        if unknown.size:
            raise ParameterError(
                f"among names {some(unknown)}, which {self.dataset} lacks. "
                "Give some rows of scores, whose a and b are ids."
            )
        listed = pair_key(ids.get_indexer_for(among["a"]), ids.get_indexer_for(among["b"]))
        return np.isin(pair_key(pairs.first, pairs.second), listed)

    @cached_property
    def _without_failures(self) -> tuple[Scores, Scores]:
        """The genuine and the impostor scores of the pairs whose images both gave a template."""
        acquired = ~self._images.index.isin(self._failures.index)

        def scores_of(pairs: Pairs) -> Scores:
            return pairs.take(acquired[pairs.first] & acquired[pairs.second]).scores

        return scores_of(self._evidence.genuine), scores_of(self._evidence.impostor)

    @cached_property
    def _evidence(self) -> Evidence:
        return self._scored() if callable(self._scored) else self._scored

    @cached_property
    def _replicates(self) -> tuple[Floats, Floats]:
        person = self._images["person"].to_numpy()
        return replicate(self._evidence.genuine, self._evidence.impostor, person)

    def _rate(self, fmr: float | None) -> float:
        """The FNMR at an `fmr`. Here and below, None stands for the EER."""
        return self.eer if fmr is None else self.fnmr_at(fmr)

    def _draws(self, fmr: float | None) -> Floats:
        """The EER, or an FNMR, in each draw of the people."""
        fmrs, fnmrs = self._replicates
        if fmr is None:
            rates = np.maximum(fmrs, fnmrs)  # which is least where the two cross
        else:
            rates = np.where(fmrs > fmr, 1, fnmrs)  # so that too loose a threshold is never best
            rates[np.isnan(fmrs)] = np.nan  # a draw with no impostors has no threshold
        best: Floats = rates.min(axis=1)
        return best

    def _interval(self, fmr: float | None) -> Interval:
        rate = self._rate(fmr)
        if np.isnan(rate):
            return np.nan, np.nan
        variance = float(np.nanvar(self._draws(fmr)))
        clump = self._evidence.genuine.share_of_one_image
        return metrics.clustered_interval(rate, variance, len(self.genuine), self._people, clump)

    @property
    def _people(self) -> int:
        return int(self._images["person"].max()) + 1
