"""Measure Tables III to IX of the ARP + SDH paper."""

from collections.abc import Iterable
from typing import cast

import pandas as pd

from irislib.datasets import Dataset
from irislib.evaluation import review
from irislib.evaluation.engine import evaluate_many
from irislib.evaluation.result import Result
from irislib.methods.arp_sdh import ArpSdh
from irislib.methods.nearest import Distance
from irislib.papers import published
from irislib.papers.published import Figure, Measurement, proportion
from irislib.pipeline.stages import segment_all

_VERDICTS = (*review.VERDICTS, "unreviewed")


def comparable(datasets: Iterable[Dataset]) -> list[Dataset]:
    """Those that are one of the paper's sets, and whole. No other fills a row."""
    theirs = {figure.dataset for figure in published.figures("arp-sdh")}
    return [data for data in datasets if data.whole and data.known in theirs]


def measure_tables(datasets: Iterable[Dataset]) -> pd.DataFrame:
    """The paper's rows of tables.csv. A row whose data set is absent reads "not run"."""
    datasets = comparable(datasets)
    measured: dict[Figure, Measurement] = {}
    for data in datasets:
        measured |= measure_recognition(data)
    segmented = {
        name: proportion(right, right + wrong + unreviewed)
        for name, right, wrong, unreviewed in count_verdicts(datasets).itertuples(index=False)
    }
    measured |= {f: segmented[f.dataset] for f in _segmentation_figures() if f.dataset in segmented}
    return published.compare("arp-sdh", measured.get)


def measure_recognition(data: Dataset) -> dict[Figure, Measurement]:
    """Every CRR, FAR and FRR that the paper gives for this data set, in one pass over it."""
    methods = {
        figure: ArpSdh(figure.rings, 18, figure.colour, cast(Distance, figure.distance))
        for figure in published.figures("arp-sdh")
        if figure.dataset == data.known and figure.rings is not None
    }
    distinct = list(dict.fromkeys(methods.values()))
    results = dict(zip(distinct, evaluate_many(data, distinct), strict=True))
    return {figure: _rate(results[method], figure.measure) for figure, method in methods.items()}


def count_verdicts(datasets: Iterable[Dataset]) -> pd.DataFrame:
    """For each set of Table VIII: ``dataset``, and its numbers right, wrong and unreviewed."""
    judged = {figure.dataset for figure in _segmentation_figures()}
    rows = []
    for data in comparable(datasets):
        if data.known in judged:
            used = data.subset(data.in_kfold)
            verdicts = review.score(used, segment_all(used, ArpSdh().profile(data)))["verdict"]
            rows.append((data.known, *((verdicts == verdict).sum() for verdict in _VERDICTS)))
    return pd.DataFrame(rows, columns=["dataset", *_VERDICTS])


def false_acceptance(result: Result) -> Measurement:
    """The paper's FAR (eqs. 9-12), with an interval.

    FAR is the share of probes given to a wrong class times a factor, 1 / (classes - 1) when
    classes are equal in size. The interval is that share's times the same factor.
    """
    labels, predicted = result.probes["label"], result.probes["predicted"]
    share = proportion(int((predicted.isin(labels) & (predicted != labels)).sum()), result.n)
    factor = result.far / share.measured if result.far else 1 / max(labels.nunique() - 1, 1)
    return Measurement(result.far, factor * share.low, factor * share.high, result.n)


def _segmentation_figures() -> list[Figure]:
    return [figure for figure in published.figures("arp-sdh") if figure.table == "VIII"]


def _rate(result: Result, measure: str) -> Measurement:
    if measure == "far":
        return false_acceptance(result)
    return proportion(result.n - result.hits if measure == "frr" else result.hits, result.n)
