"""The outcome of one method under one protocol, and every metric that follows from it."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from irislib._support import checks
from irislib._support.arrays import Floats, Mask
from irislib.errors import ParameterError
from irislib.evaluation import metrics
from irislib.evaluation.scores import Scores
from irislib.evaluation.verification.rates import Verification

CANDIDATES = 5
ANSWER = np.dtype(
    [
        ("rank", float),
        ("genuine", float),
        ("impostor", float),
        ("mate", np.intp),
        ("rival", np.intp),
        ("acquired", bool),
        ("position", np.intp),
        ("classes", np.int32, CANDIDATES),  # each as the position of one of its images
        ("distances", float, CANDIDATES),
    ]
)
"""What one search found: the last columns of `Result.probes`, and the nearest classes."""

_SHOWN = "rank", "genuine", "impostor", "mate", "rival", "acquired"


@dataclass(frozen=True, eq=False, repr=False)
class Result(Verification):
    """What ``evaluate`` returns. Rates are fractions from 0 to 1.

    It also has all that `Verification` has, such as ``eer`` and ``failures``, for the pairs of
    its protocol.
    """

    _probes: np.ndarray  # of ANSWER
    _strangers: np.ndarray
    _ranks_only: bool

    def __repr__(self) -> str:
        return (
            f"Result({self.dataset}, {self.protocol}, segmenter {self.segmenter}: CRR "
            f"{self.crr:.2%} of {self.n} probes, failure to acquire {self.failure_to_acquire:.2%})"
        )

    @cached_property
    def verification(self) -> Verification:
        """What ``verify`` gives under this protocol."""
        about = self.dataset, self.protocol, self.segmenter
        return Verification(*about, self._images, self._failures, self._evidence)

    @property
    def probes(self) -> pd.DataFrame:
        """A row for each probe, indexed by its position in the data set.

        - ``id``, ``label``
        - ``predicted``, ``distance``: the nearest class, or "" and NaN if there is none
        - ``rank``: the place of its own class, last among ties; inf if it has none
        - ``genuine``, ``impostor``: the distance to its own class, and to the nearest other
        - ``mate``, ``rival``: the positions of those two images; -1 if there is no such image,
          as when the model's entries are classes
        - ``acquired``: whether the image gave a template
        """
        nearest = self._probes["classes"][:, 0]
        distance = self._probes["distances"][:, 0]
        return self._images.loc[self._probes["position"], ["id", "label"]].assign(
            predicted=np.where(distance < np.inf, self._images["label"].iloc[nearest], ""),
            distance=np.where(distance < np.inf, distance, np.nan),
            **{name: self._probes[name].copy() for name in _SHOWN},
        )

    @property
    def candidates(self) -> pd.DataFrame:
        """The five nearest classes of each probe: ``id``, ``rank``, ``candidate``, ``distance``."""
        row, place = np.nonzero(self._probes["distances"] < np.inf)
        return pd.DataFrame({"id": self._images["id"].array[self._probes["position"][row]]}).assign(
            rank=place + 1,
            candidate=self._images["label"].array[self._probes["classes"][row, place]],
            distance=self._probes["distances"][row, place],
        )

    @property
    def strangers(self) -> Floats:
        """The distance from each acquired stranger to the nearest entry."""
        return np.sort(self._strangers["impostor"][self._strangers["acquired"]])

    @property
    def predictions(self) -> pd.DataFrame:
        """A row for each probe: ``id``, ``label``, ``predicted``, ``distance``."""
        return self.probes[["id", "label", "predicted", "distance"]].reset_index(drop=True)

    @property
    def correct(self) -> Mask:
        """For each probe, whether its own class came strictly first."""
        return np.asarray(self._probes["rank"] == 1)

    @property
    def n(self) -> int:
        """The number of probes, failures included."""
        return len(self._probes)

    @property
    def hits(self) -> int:
        """The number of probes recognised."""
        return int(self.correct.sum())

    @property
    def crr(self) -> float:
        """Correct recognition rate, or rank-1 accuracy. A failure counts as a miss."""
        return self.hits / self.n

    @property
    def interval(self) -> tuple[float, float]:
        """A 95% interval for ``crr``, which allows for several probes of one person."""
        images = self._images.iloc[self._probes["position"]]
        eye = np.sum(images["label"].value_counts(normalize=True) ** 2)
        low, high = metrics.interval_by_people(~self.correct, images["person"], eye)
        return 1 - high, 1 - low

    @property
    def far(self) -> float:
        """The ARP + SDH paper's FAR (eqs. 9–12), which is not a false-match rate."""
        return metrics.paper_far(self.probes["label"], self.probes["predicted"])

    @property
    def frr(self) -> float:
        """The ARP + SDH paper's FRR (eqs. 13–15), whose weights reduce it to 1 − CRR."""
        return (self.n - self.hits) / self.n

    def cmc(self, ranks: int = 20) -> pd.Series:
        """The share of probes whose class is among the nearest 1, 2, … ``ranks``."""
        checks.whole("ranks", ranks, 1)
        places = pd.RangeIndex(1, ranks + 1, name="rank")
        return pd.Series(Scores.of(self._probes["rank"]).share_within(places), places, name="cmc")

    def open_set(self) -> pd.DataFrame:
        """Open-set identification: ``threshold``, ``fpir``, ``fnir``.

        The searches that should find nobody are the protocol's strangers, and each acquired probe
        with its own class set aside. FNIR counts failures to acquire as misses.
        """
        curve = metrics.det(*self._open_set_scores())
        return curve.rename(columns={"fmr": "fpir", "fnmr": "fnir"})

    def fnir_at(self, fpir: float) -> float:
        """The share of probes missed when at most ``fpir`` of strangers may be identified.

        NaN if the searches are too few to show that rate, or for a classifier, as `note` says.
        """
        checks.rate("fpir", fpir)
        return metrics.fnmr_at(*self._open_set_scores(), fpir)

    def _open_set_scores(self) -> tuple[Scores, Scores]:
        if self._ranks_only:
            return Scores.of([]), Scores.of([])
        found_at = np.where(self.correct, self._probes["genuine"], np.inf)
        set_aside = self._probes["impostor"][self._probes["acquired"]]
        return Scores.of(found_at), Scores.of(np.r_[set_aside, self.strangers])

    def confusion(self) -> pd.DataFrame:
        """Counts of true class (rows) against prediction; a last column "" holds any failures."""
        labels = self.probes["label"]
        predicted = self.probes["predicted"]
        classes = list(dict.fromkeys([*labels, *predicted[predicted != ""]]))
        columns = classes + [""] * bool((predicted == "").any())
        return pd.crosstab(labels, predicted).reindex(index=classes, columns=columns, fill_value=0)

    def mcnemar(self, other: "Result") -> metrics.McNemar:
        """Test whether this method and another differ in rank-1 accuracy on the same probes."""
        if self.probes["id"].tolist() != other.probes["id"].tolist():
            raise ParameterError(
                "McNemar's test pairs probes: evaluate both methods on one data set and protocol."
            )
        return metrics.mcnemar(self.correct, other.correct)


def summarise(results: Mapping[str, Result]) -> pd.DataFrame:
    """The headline metrics of named results, a row for each. Rates are in per cent."""
    if not isinstance(results, Mapping):
        raise ParameterError(f"results is a {type(results).__name__}: pass {{name: result}}.")
    rows = {
        name: {
            "probes": result.n,
            "rank1": 100 * result.crr,
            "low": 100 * result.interval[0],
            "high": 100 * result.interval[1],
            "eer": 100 * result.eer,
            "failure_to_acquire": 100 * result.failure_to_acquire,
            "fnmr_at_fmr_1": 100 * result.fnmr_at(0.01),
            "fnmr_at_fmr_0.1": 100 * result.fnmr_at(0.001),
            "fnir_at_fpir_1": 100 * result.fnir_at(0.01),
            "d_prime": result.d_prime,
            "note": result.note,
        }
        for name, result in results.items()
    }
    return pd.DataFrame.from_dict(rows, orient="index").rename_axis("method")
