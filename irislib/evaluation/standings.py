"""Several methods on one data set: the table for a paper, and which of them is best."""

from collections.abc import Iterable, Mapping
from typing import NamedTuple

import numpy as np
import pandas as pd

from irislib.datasets.dataset import Dataset, require_dataset, some
from irislib.datasets.pair_lists import PairList, read_pairs
from irislib.errors import ParameterError
from irislib.evaluation.identification.engine import evaluate_many
from irislib.evaluation.identification.result import Result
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
            return cls(
                {}, {n: verify(data, m, ids, segmenter, protocol) for n, m in methods.items()}
            )
        found = evaluate_many(
            data, methods.values(), "kfold" if protocol is None else protocol, segmenter
        )
        results = dict(zip(methods, found, strict=True))
        sessions = protocol is None and has_two_sessions(data)
        further = (cls.of(data, methods, segmenter, "cross-session"),) if sessions else ()
        return cls(results, {name: each.verification for name, each in results.items()}, further)

    def table(self, fmrs: Iterable[float] = (1e-3,)) -> pd.DataFrame:
        """A row for each protocol and method, in per cent, with an FNMR at each of `fmrs`.

        ``eer_gap`` and ``p_value`` set each method against its protocol's best, paired by people.
        ``failed`` names the first images that failed, and ``note`` is the `Verification`'s.
        """
        fmrs = np.atleast_1d(np.array(fmrs)).tolist()
        return pd.DataFrame([row for each in (self, *self.further) for row in each._rows(fmrs)])

    def failures(self) -> pd.DataFrame:
        """A row for each image that failed, once: ``id``, ``label``, ``reason`` and ``methods``."""
        checks = [pair for each in (self, *self.further) for pair in each.checks.items()]
        failed = pd.concat(check.failures.assign(methods=name) for name, check in checks)

        def named(names: "pd.Series[str]") -> str:
            return "all" if names.nunique() == len(self.checks) else "; ".join(names.unique())

        joined = {"label": "first", "reason": "first", "methods": named}
        return failed.groupby("id", sort=False).agg(joined).reset_index()  # type: ignore[arg-type]

    def _rows(self, fmrs: list[float]) -> Iterable[dict[str, object]]:
        hits = {name: result.hits for name, result in self.results.items()}
        eers = {name: np.nan_to_num(check.eer, nan=1) for name, check in self.checks.items()}
        best = min(eers, key=lambda name: (eers[name], -hits.get(name, 0)))
        for name, check in self.checks.items():
            row: dict[str, object] = {"dataset": check.dataset, "protocol": check.protocol}
            row |= {"method": name, "segmenter": check.segmenter}
            if result := self.results.get(name):
                row |= {"probes": result.n} | _per_cent("rank1", result.crr, result.interval)
            row |= _per_cent("eer", check.eer, check.eer_interval)
            for fmr in fmrs:
                at = f"at_fmr_{100 * fmr:g}"
                row |= _per_cent(f"fnmr_{at}", check.fnmr_at(fmr), check.fnmr_interval(fmr))
                row[f"fnmr_without_failures_{at}"] = 100 * check.fnmr_without_failures(fmr)
            row["eer_without_failures"] = 100 * check.eer_without_failures
            row["failure_to_acquire"] = 100 * check.failure_to_acquire
            gap = check.against(self.checks[best])
            row |= _per_cent("eer_gap", gap.difference, gap.interval) | {"p_value": gap.p_value}
            yield row | {"failed": some(check.failures["id"]), "note": check.note}


def _per_cent(name: str, rate: float, interval: tuple[float, float]) -> dict[str, object]:
    return {name: 100 * rate, f"{name}_low": 100 * interval[0], f"{name}_high": 100 * interval[1]}


def best_method(table: pd.DataFrame) -> str:
    """Which method of a `Standings.table` is best under each protocol, and how sure that is."""
    protocols = table.groupby("protocol", sort=False)
    heading = "Under {}: " if protocols.ngroups > 1 else ""
    said = [heading.format(name) + _best(rows) for name, rows in protocols]
    return " ".join(said + (method_notes(table) if "note" in table else []))


def method_notes(table: pd.DataFrame) -> list[str]:
    """A sentence for each `Verification.note` in a table, with the methods that it is about."""
    noted = table[table["note"].fillna("") != ""].groupby("note", sort=False)["method"].unique()
    # A method's name may hold a comma, so each is quoted.
    quoted = {note: " and ".join(f"“{name}”" for name in names) for note, names in noted.items()}
    return [f"This note is on {names}. {note}" for note, names in quoted.items()]


def _best(table: pd.DataFrame) -> str:
    ranked = table.assign(rank1=table.get("rank1", np.nan)).dropna(subset="eer")
    if ranked.empty:
        return "No method has an EER, which needs pairs of one eye and of two to be scored."
    ranked = ranked.sort_values(["eer", "rank1"], ascending=[True, False], ignore_index=True)
    best = ranked.iloc[0]
    rate = f"{best['eer']:.2f}% (95% interval {best['eer_low']:.2f} to {best['eer_high']:.2f})"
    if best["eer"] >= NEAR_CHANCE:
        verdict = "No method works on these images"
        if best["eer_low"] < _PROMISING:
            verdict = "Too few images to judge"
        elif not table["eer_without_failures"].min() >= NEAR_CHANCE:
            verdict = "Too many images failed for the methods to be judged"
        failed = f" No template came from {best['failed']}." if best["failure_to_acquire"] else ""
        return f"{verdict}. The lowest EER is {rate}, and guessing gives 50%.{failed}"
    tied = ranked.index[ranked["eer"] == best["eer"]]
    first = "" if pd.isna(best["rank1"]) else f", with {best['rank1']:.1f}% at rank 1"
    claim = f"{'Tied for best' if len(tied) > 1 else 'Best'}: {'; '.join(ranked['method'][tied])}. "
    claim += (
        f"The equal error rate is {rate}{first if ranked['rank1'][tied].nunique() == 1 else ''}."
    )
    rest = ranked.drop(tied)
    # Rows from separate standings were never paired.
    if rest.empty or not np.allclose(ranked["eer_gap"], ranked["eer"] - best["eer"], atol=1e-3):
        return claim
    if len(close := rest[~(rest["p_value"] < 0.05)]):
        return (
            f"{claim} Paired by people, these images cannot rule out: {'; '.join(close['method'])}."
        )
    second = rest.iloc[0]
    return (
        f"{claim} Paired by people, every other method is worse: the next, {second['method']}, by "
        f"{second['eer_gap']:.2f} points "
        f"({second['eer_gap_low']:.2f} to {second['eer_gap_high']:.2f})."
    )
