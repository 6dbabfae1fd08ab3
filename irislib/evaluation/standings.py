"""Several methods on one data set: the table for a paper, and which of them is best."""

from collections.abc import Mapping
from typing import NamedTuple

import pandas as pd

from irislib.datasets.dataset import Dataset, require_dataset
from irislib.evaluation.engine import evaluate_many
from irislib.evaluation.result import Result
from irislib.evaluation.verification import Verification, verify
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


class Standings(NamedTuple):
    """Each method's k-fold and its verification, on the same images."""

    results: dict[str, Result]
    checks: dict[str, Verification]

    @classmethod
    def of(
        cls,
        data: Dataset,
        methods: Mapping[str, Method] = METHODS,
        segmenter: Segmenter | None = None,
    ) -> "Standings":
        """Run ``evaluate`` and ``verify`` on the images of the set's k-fold."""
        require_dataset(data)
        data = data.subset(data.in_kfold)
        results = evaluate_many(data, methods.values(), segmenter=segmenter)
        checks = {name: verify(data, each, segmenter=segmenter) for name, each in methods.items()}
        return cls(dict(zip(methods, results, strict=True)), checks)

    def table(self) -> pd.DataFrame:
        """A row for each method. Rates are in per cent, and FNMR is at an FMR of 0.1%."""
        rows = []
        for name, result in self.results.items():
            check = self.checks[name]
            rates = {
                "rank1": (result.crr, *result.interval),
                "eer": (check.eer, *check.eer_interval),
                "fnmr": (check.fnmr_at(1e-3), *check.fnmr_interval(1e-3)),
                "eer_without_failures": (check.eer_without_failures,),
                "failure_to_acquire": (check.failure_to_acquire,),
            }
            row = {
                rate + end: 100 * value
                for rate, values in rates.items()
                for end, value in zip(("", "_low", "_high"), values, strict=False)
            }
            rows.append({"method": name, "probes": result.n} | row)
        return pd.DataFrame(rows)

    def failures(self) -> pd.DataFrame:
        """A row for each image that failed, once: ``id``, ``label``, ``reason`` and ``methods``."""
        failed = pd.concat(c.failures.assign(methods=name) for name, c in self.checks.items())

        def named(names: "pd.Series[str]") -> str:
            return "all" if len(names) == len(self.checks) else "; ".join(names)

        joined = {"id": "first", "label": "first", "reason": "first", "methods": named}
        return failed.groupby(level=0).agg(joined)  # type: ignore[arg-type]


def best_method(table: pd.DataFrame) -> str:
    """Which method of a `Standings.table` is best, and how sure that is."""
    ranked = table.sort_values(["eer", "rank1"], ascending=[True, False]).round(2)
    best = ranked.iloc[0]
    if best["failure_to_acquire"] == 100:
        return "No image gave a template, so no method can be judged."
    tied = ranked[(ranked["eer"] == best["eer"]) & (ranked["rank1"] == best["rank1"])]
    close = ranked.drop(tied.index).query(f"eer_low <= {best['eer_high']}")
    claim = (
        f"{'Tied for best' if len(tied) > 1 else 'Best'}: {'; '.join(tied['method'])}. The equal "
        f"error rate is {best['eer']:.2f}% (95% interval {best['eer_low']:.2f} to "
        f"{best['eer_high']:.2f}), with {best['rank1']:.1f}% at rank 1."
    )
    if len(close):
        return f"{claim} These images are too few to rule out: {'; '.join(close['method'])}."
    return claim + " No other method's interval reaches that one." * (len(tied) < len(table))
