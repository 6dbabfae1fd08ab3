"""The outcome of one method under one protocol, and every metric that follows from it."""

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

CANDIDATES = 5  # the nearest classes that are kept for each probe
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

MISS = np.array((np.inf, np.inf, np.inf, -1, -1, False, 0, 0, np.inf), ANSWER)
"""The answer to a search that found nothing."""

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
        return Verification(
            self.dataset,
            self.protocol,
            self.segmenter,
            self._images,
            self._failures,
            self._evidence,
        )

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
        found = distance < np.inf
        table = self._images.loc[self._probes["position"], ["id", "label"]]
        return table.assign(
            predicted=np.where(found, self._images["label"].iloc[nearest], ""),
            distance=np.where(found, distance, np.nan),
            **{name: self._probes[name].copy() for name in _SHOWN},
        )

    @property
    def candidates(self) -> pd.DataFrame:
        """The five nearest classes of each probe: ``id``, ``rank``, ``candidate``, ``distance``."""
        distances = self._probes["distances"]
        row, place = np.nonzero(distances < np.inf)
        probe = self._probes["position"][row]
        candidate = self._probes["classes"][row, place]
        columns = {
            "id": self._images["id"].array[probe],
            "rank": place + 1,
            "candidate": self._images["label"].array[candidate],
            "distance": distances[row, place],
        }
        return pd.DataFrame(columns)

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
        first: Mask = self._probes["rank"] == 1
        return first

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
    def interval(self) -> metrics.Interval:
        """A 95% interval for ``crr``, which allows for several probes of one person."""
        images = self._images.iloc[self._probes["position"]]
        shares = images["label"].value_counts(normalize=True)
        one_eye = np.sum(shares**2)  # the share of the probes that one failing eye takes with it
        low, high = metrics.interval_by_people(~self.correct, images["person"], one_eye)
        return 1 - high, 1 - low

    @property
    def far(self) -> float:
        """The ARP + SDH paper's FAR (eqs. 9–12), which is not a false-match rate."""
        probes = self.probes
        return metrics.paper_far(probes["label"], probes["predicted"])

    @property
    def frr(self) -> float:
        """The ARP + SDH paper's FRR (eqs. 13–15), whose weights reduce it to 1 − CRR."""
        return (self.n - self.hits) / self.n

    def cmc(self, ranks: int = 20) -> pd.Series:
        """The share of probes whose class is among the nearest 1, 2, … ``ranks``."""
        checks.whole("ranks", ranks, 1)
        places = pd.RangeIndex(1, ranks + 1, name="rank")
        shares = Scores.of(self._probes["rank"]).share_within(places)
        return pd.Series(shares, places, name="cmc")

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
        return Scores.of(found_at), Scores.of(np.append(set_aside, self.strangers))

    def confusion(self) -> pd.DataFrame:
        """Counts of true class (rows) against prediction; a last column "" holds any failures."""
        labels = self.probes["label"]
        predicted = self.probes["predicted"]
        classes = list(dict.fromkeys([*labels, *predicted[predicted != ""]]))
        columns = classes if all(predicted) else [*classes, ""]
        return pd.crosstab(labels, predicted).reindex(index=classes, columns=columns, fill_value=0)

    def mcnemar(self, other: "Result") -> metrics.McNemar:
        """Test whether this method and another differ in rank-1 accuracy on the same probes."""
        if self.probes["id"].tolist() != other.probes["id"].tolist():
            raise ParameterError(
                "McNemar's test pairs probes: evaluate both methods on one data set and protocol."
            )
        return metrics.mcnemar(self.correct, other.correct)
