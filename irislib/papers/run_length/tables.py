"""Measure the rates that the run-length paper's text gives."""

import operator
from collections.abc import Iterable
from dataclasses import replace
from functools import partial
from itertools import combinations
from pathlib import Path
from typing import Any, cast

import numpy as np
import pandas as pd

from irislib._support import parallel
from irislib._support.arrays import Floats
from irislib.datasets import Dataset
from irislib.errors import DatasetError
from irislib.evaluation import Result, evaluate_many, review
from irislib.files import read_csv
from irislib.methods import Method
from irislib.methods.run_length import ALL_FEATURES, RunLength
from irislib.methods.run_length.model import Labels
from irislib.methods.run_length.search import SIZES, BestFeatures, score_subsets
from irislib.papers.measurement import Measurement, proportion
from irislib.papers.published import Figure
from irislib.pipeline.stages import Encoded, encode_all, segment_all

Hits = dict[tuple[int, ...], int]

SUBSETS = {(5,): 45.68, (16,): 98.64, (8, 15): 99.09, (1, 10, 15): 99.09, (1, 4, 9, 10): 99.3}
"""The paper's worst feature and its best one, two, three and four, with their published rates."""

NUMBERINGS = {
    "0° first": ALL_FEATURES,
    "90° first": (*range(9, 17), *range(1, 9)),
    "directions alternate": tuple(first + turn for first in range(1, 9) for turn in (0, 8)),
    "Tang's order": tuple(first + turn for turn in (0, 8) for first in (1, 2, 8, 7, 5, 4, 3, 6)),
}
"""Orders that the authors may have used: our number for each of their features 1 to 16."""


def measure(data: Dataset, figures: list[Figure]) -> list[Measurement]:
    """Each figure, under the settings in its row of ``published.csv``."""
    csv = Path(__file__).with_name("published.csv")
    rows = read_csv(csv, ["features", "protocol", "search"]).set_index("measure")
    start, hits = search_on_all(data)
    circles = review.score(data, segment_all(data, "mmu"))["verdict"]
    found = {"segmentation": proportion(int((circles == "right").sum()), len(circles))}
    for protocol in ("kfold", "resubstitution"):
        own = rows[rows["protocol"] == protocol]
        methods = [_method(row, start, hits) for row in own.to_dict("records")]
        results = evaluate_many(data, methods, protocol)
        found.update(zip(own.index, map(Measurement.rank1, results), strict=True))
    return [found[figure.measure] for figure in figures]


def _method(row: dict[Any, Any], start: RunLength, hits: Hits) -> Method:
    if not row["search"]:
        return RunLength(map(int, row["features"].split()))
    if not row["like_for_like"]:
        return BestFeatures(row["size"], row["protocol"] == "resubstitution")
    pick = max if row["search"] == "best" else min
    return replace(
        start, features=pick(combinations(ALL_FEATURES, row["size"]), key=hits.__getitem__)
    )


def subset_hits(data: Dataset, methods: Iterable[RunLength]) -> list[Hits]:
    """For each method, how many probes of the k-fold each subset of up to four features names."""
    encoded = encode_all(data.subset(data.in_kfold), methods)
    searches = [
        partial(score_subsets, cast(RunLength, e.method), *_samples(data, e)) for e in encoded
    ]
    return list(parallel.run(operator.call, searches, "Searching"))


def search_on_all(data: Dataset) -> tuple[RunLength, Hits]:
    """The paper's search, which sees every probe: the method with its one μ, and `subset_hits`."""
    method = RunLength(ALL_FEATURES)
    (encoded,) = encode_all(data.subset(data.in_kfold), [method])
    samples = _samples(data, encoded)
    method = replace(method, mu=method.enrol(*samples).mu)
    return method, score_subsets(method, *samples)


def chosen_on_all(data: Dataset) -> list[RunLength]:
    """The best one, two, three and four features, chosen as the paper did: with every probe seen.

    Their k-fold rates are like for like with the paper's, and optimistic in the same way.
    """
    method, hits = search_on_all(data)
    subsets = [max(combinations(ALL_FEATURES, size), key=hits.__getitem__) for size in SIZES]
    return [replace(method, features=subset) for subset in subsets]


def _samples(data: Dataset, encoded: Encoded) -> tuple[Floats, Labels]:
    """The templates of the k-fold's images that have one, and their labels."""
    labels = data.samples["label"][data.in_kfold].reset_index(drop=True)
    labels = labels.drop(index=encoded.failures.index)
    if labels.empty:
        raise DatasetError(f"No eye was found in {data.name}. Notebook 02 lists the reasons.")
    return np.array([encoded.templates[at] for at in labels.index]), labels.to_numpy(np.str_)


def without_two_classes(result: Result) -> tuple[float, float]:
    """The least and the greatest rate that leaving out any two classes could give.

    The paper reports 88 of MMU's 90. A class that goes takes its probes along, and rescues those
    that only it had drawn away. Nothing is fitted again.
    """
    codes, classes = pd.factorize(result.probes["label"])
    sizes = np.bincount(codes)
    hits = np.bincount(codes, result.correct)
    left = result.n - np.add.outer(sizes, sizes)
    right = result.hits - np.add.outer(hits, hits)
    ranked = result.candidates.groupby("id", sort=False)["candidate"].agg(list)
    for own, name, rank in zip(codes, result.probes["id"], result.probes["rank"], strict=True):
        if rank in (2, 3):
            rivals = classes.get_indexer(pd.Index(ranked[name][: int(rank) - 1]))
            dropped = np.arange(len(classes))
            rescued = np.outer(dropped != own, dropped != own)
            for rival in rivals:
                rescued &= np.logical_or.outer(dropped == rival, dropped == rival)
            right += rescued
    pairs = np.triu(left > 0, 1)
    rates = right[pairs] / left[pairs] if pairs.any() else np.array([np.nan])
    return float(rates.min()), float(rates.max())
