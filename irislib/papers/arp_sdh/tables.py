"""Measure Tables III to IX of the ARP + SDH paper."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any

import pandas as pd

from irislib.datasets import Dataset
from irislib.evaluation import Result, evaluate_many, review
from irislib.methods.arp_sdh import ArpSdh
from irislib.papers.measurement import Measurement, how_made, proportion
from irislib.papers.paper import in_per_cent
from irislib.papers.published import Figure
from irislib.pipeline import segment_all
from irislib.segmentation import Eye

_VARIED = ("III", "IV", "V", "VI", "VII")  # the tables that have a cell for a reader's variant
# How far a right circle may lie from the true one, in iris radii: the criterion of notebook 02.
_PUPIL_TOLERANCE = 0.05
_LIMBUS_TOLERANCE = 0.1


def measure(data: Dataset, figures: list[Figure]) -> list[Measurement]:
    """Every figure that the paper gives for one data set, in one pass over it."""
    results = _results(data, [figure for figure in figures if figure.rings], ArpSdh())
    found = []
    for figure in figures:
        if figure.rings:
            found.append(_rate(results[figure], figure.measure))
        else:  # Table VIII
            found.append(_segmented(data, printed=figure.measure != "segmentation"))
    return found


def measure_variant(data: Dataset, figures: Iterable[Figure], variant: ArpSdh) -> pd.DataFrame:
    """A reader's variant in the cells of Tables III to VII, indexed by their place in `figures`.

    The columns are ``yours`` with its interval, and the probes that it ``gained`` and ``lost``
    against the built-in method, with McNemar's ``p``.
    """
    cells = {
        at: figure
        for at, figure in enumerate(figures)
        if figure.table in _VARIED and figure.dataset == data.known
    }
    ours = _results(data, cells.values(), ArpSdh())
    yours = _results(data, cells.values(), variant)
    rows = {}
    for at, figure in cells.items():
        result = yours[figure]
        rate, low, high, _ = in_per_cent(figure, _rate(result, figure.measure))
        gained, lost, p = result.mcnemar(ours[figure])
        rows[at] = (rate, low, high, gained, lost, p)
    columns = ["yours", "yours_low", "yours_high", "gained", "lost", "p"]
    return pd.DataFrame.from_dict(rows, orient="index", columns=columns)


def _results(data: Dataset, figures: Iterable[Figure], start: ArpSdh) -> dict[Figure, Result]:
    methods = {}
    for figure in figures:
        # A reader's own distance is the point of their variant, so no cell replaces it.
        distance: Any = start.distance if callable(start.distance) else figure.distance
        rings: Any = figure.rings
        methods[figure] = replace(start, rings=rings, colour=figure.colour, distance=distance)
    distinct = list(dict.fromkeys(methods.values()))  # Table VII repeats cells of the others
    results = dict(zip(distinct, evaluate_many(data, distinct), strict=True))
    return {figure: results[method] for figure, method in methods.items()}


def count_verdicts(data: Dataset) -> pd.DataFrame:
    """How many of the k-fold's circles are right, wrong and unreviewed, as in Table VIII."""
    verdicts = circle_verdicts(data)
    kinds = (*review.VERDICTS, "unreviewed")
    return pd.DataFrame([{kind: (verdicts == kind).sum() for kind in kinds}])


def circle_verdicts(data: Dataset) -> pd.Series:
    """Whether each k-fold image's circles are "right", "wrong" or "unreviewed", by its id."""
    used = data.subset(data.in_kfold)
    eyes = segment_all(used, ArpSdh().profile(data))
    return review.score(used, eyes).set_index("id")["verdict"]


def _segmented(data: Dataset, *, printed: bool) -> Measurement:
    """Nobody inspected the circles of eq. 1. They count if they lie near ones judged right."""
    data = data.subset(data.in_kfold)
    right = circle_verdicts(data).to_numpy() == "right"
    if printed:
        tuned = segment_all(data, ArpSdh().profile(data))
        eyes = segment_all(data, ArpSdh(circles="printed").profile(data))
        right &= [*map(_within_tolerance, eyes, tuned)]
    return proportion(int(right.sum()), len(data))


def _within_tolerance(eye: Eye | None, truth: Eye | None) -> bool:
    if eye is None or truth is None:
        return False
    radius = truth.limbus.radius
    pupil_is_near = eye.pupil.gap(truth.pupil) <= _PUPIL_TOLERANCE * radius
    limbus_is_near = eye.limbus.gap(truth.limbus) <= _LIMBUS_TOLERANCE * radius
    return pupil_is_near and limbus_is_near


def false_acceptance(result: Result) -> Measurement:
    """The paper's FAR (eqs. 9-12), with an interval.

    FAR is the share of probes given to a wrong class times a factor, 1 / (classes - 1) when
    classes are equal in size. The interval is that share's times the same factor.
    """
    labels = result.probes["label"]
    predicted = result.probes["predicted"]
    taken_for_another = predicted.isin(labels) & (predicted != labels)
    share = proportion(int(taken_for_another.sum()), result.n)
    factor = 1 / max(labels.nunique() - 1, 1)
    if result.far:
        factor = result.far / share.measured  # which also holds for classes of unequal size
    return Measurement(result.far, factor * share.low, factor * share.high, result.n)


def _rate(result: Result, measure: str) -> Measurement:
    if measure == "far":
        rate = false_acceptance(result)
    elif measure == "frr":
        rate = proportion(result.n - result.hits, result.n)
    else:
        rate = proportion(result.hits, result.n)
    return rate._replace(made=how_made(result))
