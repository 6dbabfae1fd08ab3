"""Measure Tables III to IX of the ARP + SDH paper."""

from typing import cast

import pandas as pd

from irislib.datasets import Dataset
from irislib.evaluation import Result, evaluate_many, review
from irislib.methods.arp_sdh import ArpSdh
from irislib.methods.nearest import Distance
from irislib.papers.paper import Figure, Measurement, proportion
from irislib.pipeline import segment_all


def measure(data: Dataset, figures: list[Figure]) -> list[Measurement]:
    """Every figure that the paper gives for one data set, in one pass over it."""
    methods = {
        figure: ArpSdh(figure.rings, 18, figure.colour, cast(Distance, figure.distance))
        for figure in figures
        if figure.rings is not None
    }
    distinct = list(dict.fromkeys(methods.values()))
    results = dict(zip(distinct, evaluate_many(data, distinct), strict=True))
    return [
        _rate(results[methods[figure]], figure.measure)
        if figure in methods
        else proportion(int(count_verdicts(data)["right"].item()), int(data.in_kfold.sum()))
        for figure in figures
    ]


def evidence(rows: pd.DataFrame) -> str:
    """Our rates beside the paper's at the setting that it calls best, and the main caveat."""
    best = rows.query("rings == 12 and distance == 'manhattan'")
    ubiris, upol = (best[best["table"] == table].iloc[0] for table in ("III", "VI"))
    return (
        f"At its best setting it recognises {ubiris.published:.2f}% of UBIRIS in grey and "
        f"{upol.published:.2f}% of UPOL in colour. We recognise {ubiris.measured:.2f}% and "
        f"{upol.measured:.2f}%. The main caveat is that we scale each feature. The paper mentions "
        "no such step, and we chose it with the UBIRIS results in view."
    )


def count_verdicts(data: Dataset) -> pd.DataFrame:
    """For Table VIII: how many of the k-fold's circles are right, wrong and unreviewed."""
    used = data.subset(data.in_kfold)
    verdicts = review.score(used, segment_all(used, ArpSdh().profile(data)))["verdict"]
    kinds = (*review.VERDICTS, "unreviewed")
    return pd.DataFrame([{kind: (verdicts == kind).sum() for kind in kinds}])


def false_acceptance(result: Result) -> Measurement:
    """The paper's FAR (eqs. 9-12), with an interval.

    FAR is the share of probes given to a wrong class times a factor, 1 / (classes - 1) when
    classes are equal in size. The interval is that share's times the same factor.
    """
    labels, predicted = result.probes["label"], result.probes["predicted"]
    share = proportion(int((predicted.isin(labels) & (predicted != labels)).sum()), result.n)
    factor = result.far / share.measured if result.far else 1 / max(labels.nunique() - 1, 1)
    return Measurement(result.far, factor * share.low, factor * share.high, result.n)


def _rate(result: Result, measure: str) -> Measurement:
    if measure == "far":
        return false_acceptance(result)
    return proportion(result.n - result.hits if measure == "frr" else result.hits, result.n)
