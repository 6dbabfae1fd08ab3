"""Several methods on one data set: the table for a paper, and which of them is best."""

from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from irislib.datasets.dataset import Dataset, require_dataset, some
from irislib.datasets.pair_lists import PairList, read_pairs
from irislib.errors import ParameterError
from irislib.evaluation.identification.engine import evaluate_many
from irislib.evaluation.identification.result import Result
from irislib.evaluation.metrics import SIGNIFICANCE, Interval
from irislib.evaluation.protocols import Protocol, has_two_sessions
from irislib.evaluation.verification.rates import Verification
from irislib.evaluation.verification.scoring import verify
from irislib.methods.arp_sdh import ArpSdh
from irislib.methods.base import Method
from irislib.methods.iris_code import IrisCode
from irislib.methods.run_length import ALL_FEATURES, RunLength
from irislib.segmentation import Segmenter

METHODS: Mapping[str, Method] = {
    "ARP + SDH": ArpSdh(),
    "Run length": RunLength(),
    "Run length, our variant": RunLength(ALL_FEATURES, "pooled"),
    "Iris code": IrisCode(),
}
"""irislib's own methods, by the names that its tables use."""

NEAR_CHANCE = 30
"""An EER of so many per cent or more is no recognition. Guessing gives 50."""

_PROMISING = 20  # an interval that reaches below this EER leaves the question open

Row = dict[str, object]


class Standings(NamedTuple):
    """Each method's identification and verification, on the same images.

    Attributes
    ----------
    results, checks
        By method, under the first protocol. A list of pairs gives no `results`.
    further
        The standings under any other protocol.
    """

    results: dict[str, Result]
    checks: dict[str, Verification]
    further: tuple["Standings", ...] = ()

    @classmethod
    def of(
        cls,
        data: Dataset,
        methods: Mapping[str, Method] = METHODS,
        segmenter: Segmenter | None = None,
        protocol: Protocol | None = None,
        pairs: PairList | None = None,
    ) -> "Standings":
        """Run the methods under a protocol, or verify some pairs.

        The default is "kfold", and then "cross-session" if the set has two sessions.
        """
        require_dataset(data)
        if not isinstance(methods, Mapping) or not methods:
            raise ParameterError("methods must give each a name: pass {name: method}.")
        if pairs is not None:
            ids = data.samples["id"].to_numpy()[read_pairs(data, pairs)]
            checks = {
                name: verify(data, method, ids, segmenter, protocol)
                for name, method in methods.items()
            }
            return cls({}, checks)
        first = "kfold" if protocol is None else protocol
        found = evaluate_many(data, methods.values(), first, segmenter)
        results = dict(zip(methods, found, strict=True))
        checks = {name: result.verification for name, result in results.items()}
        if protocol is None and has_two_sessions(data):
            later = cls.of(data, methods, segmenter, "cross-session")
            return cls(results, checks, (later,))
        return cls(results, checks)

    def table(self, fmrs: Iterable[float] = (1e-3,)) -> pd.DataFrame:
        """A row for each protocol and method, in per cent, with an FNMR at each of `fmrs`.

        ``eer_gap`` and ``p_value`` set each method against its protocol's best, paired by people.
        ``failed`` names the first images that failed, and ``note`` is the `Verification`'s.
        """
        fmrs = np.atleast_1d(np.array(fmrs)).tolist()  # a single rate will do too
        return pd.DataFrame([row for each in (self, *self.further) for row in each._rows(fmrs)])

    def failures(self) -> pd.DataFrame:
        """A row for each image that failed, once: ``id``, ``label``, ``reason`` and ``methods``."""
        checks = [pair for each in (self, *self.further) for pair in each.checks.items()]
        failed = pd.concat(check.failures.assign(methods=name) for name, check in checks)

        def named(names: "pd.Series[str]") -> str:
            return "all" if names.nunique() == len(self.checks) else "; ".join(names.unique())

        joined = {"label": "first", "reason": "first", "methods": named}
        return failed.groupby("id", sort=False).agg(joined).reset_index()  # type: ignore[arg-type]

    def _rows(self, fmrs: list[float]) -> Iterable[Row]:
        best = self.checks[min(self.checks, key=self._place)]
        for name, check in self.checks.items():
            gap = check.against(best)
            yield {
                "dataset": check.dataset,
                "protocol": check.protocol,
                "method": name,
                "segmenter": check.segmenter,
                **_rates(self.results.get(name), check, fmrs),
                **_per_cent("eer_gap", gap.difference, gap.interval),
                "p_value": gap.p_value,
                "failed": some(check.failures["id"]),
                "note": check.note,
            }

    def _place(self, name: str) -> tuple[float, float]:
        """Methods go by their EER, with none last, and then by their rank-1."""
        result = self.results.get(name)
        eer = np.nan_to_num(self.checks[name].eer, nan=1)
        return eer, -result.crr if result else 0


def summarise(results: Mapping[str, Result]) -> pd.DataFrame:
    """The headline metrics of named results, a row for each. Rates are in per cent."""
    if not isinstance(results, Mapping):
        raise ParameterError(f"results is a {type(results).__name__}: pass {{name: result}}.")
    # It leaves out the intervals of the EER and the FNMR, since the bootstrap takes time.
    rows = [
        {
            "probes": result.n,
            **rank1_columns(result),
            "eer": 100 * result.eer,
            "failure_to_acquire": 100 * result.failure_to_acquire,
            "fnmr_at_fmr_1": 100 * result.fnmr_at(0.01),
            "fnmr_at_fmr_0.1": 100 * result.fnmr_at(0.001),
            "fnir_at_fpir_1": 100 * result.fnir_at(0.01),
            "d_prime": result.d_prime,
            "note": result.note,
        }
        for result in results.values()
    ]
    table = pd.DataFrame(rows, pd.Index(results, name="method"))
    return table.rename(columns={"rank1_low": "low", "rank1_high": "high"})


def _rates(result: Result | None, check: Verification, fmrs: list[float]) -> Row:
    """The columns of `Standings.table` that concern one method alone."""
    row: Row = {}
    if result:
        row = {"probes": result.n, **rank1_columns(result)}
    row |= eer_columns(check)
    for fmr in fmrs:
        at = f"at_fmr_{100 * fmr:g}"
        row |= _per_cent(f"fnmr_{at}", check.fnmr_at(fmr), check.fnmr_interval(fmr))
        row[f"fnmr_without_failures_{at}"] = 100 * check.fnmr_without_failures(fmr)
    return {
        **row,
        "eer_without_failures": 100 * check.eer_without_failures,
        "failure_to_acquire": 100 * check.failure_to_acquire,
    }


def rank1_columns(result: Result) -> Row:
    """``rank1``, ``rank1_low`` and ``rank1_high``, in per cent."""
    return _per_cent("rank1", result.crr, result.interval)


def eer_columns(check: Verification) -> Row:
    """``eer``, ``eer_low`` and ``eer_high``, in per cent."""
    return _per_cent("eer", check.eer, check.eer_interval)


def _per_cent(name: str, rate: float, interval: Interval) -> Row:
    low, high = interval
    return {name: 100 * rate, f"{name}_low": 100 * low, f"{name}_high": 100 * high}


def best_method(table: pd.DataFrame) -> str:
    """Which method of a `Standings.table` is best under each protocol, and how sure that is."""
    protocols = table.groupby("protocol", sort=False)
    heading = "Under {}: " if protocols.ngroups > 1 else ""
    said = [heading.format(name) + _best(rows) for name, rows in protocols]
    if "note" in table:
        said += method_notes(table)
    return " ".join(said)


def method_notes(table: pd.DataFrame) -> list[str]:
    """A sentence for each `Verification.note` in a table, with the methods that it is about."""
    noted = table[table["note"].fillna("") != ""]
    sentences = []
    for note, methods in noted.groupby("note", sort=False)["method"]:
        # A method's name may hold a comma, so each is quoted.
        names = " and ".join(f"“{name}”" for name in methods.unique())
        sentences.append(f"This note is on {names}. {note}")
    return sentences


def _best(table: pd.DataFrame) -> str:
    """The sentences of `best_method` for one protocol."""
    table = table.assign(rank1=table.get("rank1", np.nan))  # a list of pairs has no rank-1
    ranked = table.dropna(subset="eer").sort_values(["eer", "rank1"], ascending=[True, False])
    if ranked.empty:
        return "No method has an EER, which needs pairs of one eye and of two to be scored."
    best: Any = next(ranked.itertuples())
    rate = f"{best.eer:.2f}% (95% interval {best.eer_low:.2f} to {best.eer_high:.2f})"
    if best.eer >= NEAR_CHANCE:
        if best.eer_low < _PROMISING:
            verdict = "Too few images to judge"
        elif ranked["eer_without_failures"].min() >= NEAR_CHANCE:
            verdict = "No method works on these images"
        else:
            verdict = "Too many images failed for the methods to be judged"
        failed = f" No template came from {best.failed}." if best.failure_to_acquire else ""
        return f"{verdict}. The lowest EER is {rate}, and guessing gives 50%.{failed}"

    gaps = ranked["eer"] - best.eer
    winners = ranked[gaps == 0]
    rest = ranked[gaps > 0]
    title = "Tied for best" if len(winners) > 1 else "Best"
    if winners["rank1"].nunique() == 1:
        rate += f", with {best.rank1:.1f}% at rank 1"
    claim = f"{title}: {'; '.join(winners['method'])}. The equal error rate is {rate}."
    # Rows from separate standings were never paired.
    if rest.empty or not np.allclose(ranked["eer_gap"], gaps, atol=1e-3):
        return claim
    clearly_worse = rest["p_value"] < SIGNIFICANCE
    if not clearly_worse.all():
        close = "; ".join(rest["method"][~clearly_worse])
        return f"{claim} Paired by people, these images cannot rule out: {close}."
    second = next(rest.itertuples())
    return (
        f"{claim} Paired by people, every other method is worse: the next, {second.method}, by "
        f"{second.eer_gap:.2f} points ({second.eer_gap_low:.2f} to {second.eer_gap_high:.2f})."
    )
