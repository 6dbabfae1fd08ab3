"""Measure Tables III to IX of the ARP + SDH paper."""

from typing import cast

import pandas as pd

from irislib.datasets import Dataset
from irislib.evaluation import Result, evaluate_many, review
from irislib.methods.arp_sdh import ArpSdh
from irislib.methods.nearest import Distance
from irislib.papers.paper import Measurement, proportion
from irislib.papers.published import Figure
from irislib.pipeline import segment_all
from irislib.segmentation import Eye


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
        else _segmented(data, printed="printed" in figure.measure)
        for figure in figures
    ]


def count_verdicts(data: Dataset) -> pd.DataFrame:
    """How many of the k-fold's circles are right, wrong and unreviewed, as in Table VIII."""
    used = data.subset(data.in_kfold)
    verdicts = review.score(used, segment_all(used, ArpSdh().profile(data)))["verdict"]
    kinds = (*review.VERDICTS, "unreviewed")
    return pd.DataFrame([{kind: (verdicts == kind).sum() for kind in kinds}])


def _segmented(data: Dataset, *, printed: bool) -> Measurement:
    """Nobody inspected the circles of eq. 1. They count if they lie near ones judged right."""
    data = data.subset(data.in_kfold)
    tuned = segment_all(data, ArpSdh().profile(data))
    right = review.score(data, tuned)["verdict"].to_numpy() == "right"
    if printed:
        eyes = segment_all(data, ArpSdh(circles="printed").profile(data))
        right &= [*map(_within_tolerance, eyes, tuned)]
    return proportion(int(right.sum()), len(data))


def _within_tolerance(eye: Eye | None, truth: Eye | None) -> bool:
    if eye is None or truth is None:
        return False
    radius = truth.limbus.radius
    return eye.pupil.gap(truth.pupil) <= radius / 20 and eye.limbus.gap(truth.limbus) <= radius / 10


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
