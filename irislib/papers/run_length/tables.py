"""Measure the rates that the run-length paper's text gives."""

from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path
from typing import Any, cast

import numpy as np
import pandas as pd

from irislib._support import parallel
from irislib._support.arrays import Floats, Mask
from irislib.datasets import Dataset
from irislib.errors import DatasetError
from irislib.evaluation import Result, evaluate_many, review
from irislib.files import read_csv
from irislib.methods import Method
from irislib.methods.run_length import ALL_FEATURES, RunLength
from irislib.methods.run_length.model import Labels
from irislib.methods.run_length.search import SIZES, BestFeatures, best_subset, score_subsets
from irislib.papers.measurement import Measurement, proportion
from irislib.papers.published import Figure
from irislib.pipeline.stages import Encoded, encode_all, segment_all

Hits = dict[tuple[int, ...], int]

SUBSETS = {(5,): 45.68, (16,): 98.64, (8, 15): 99.09, (1, 10, 15): 99.09, (1, 4, 9, 10): 99.3}
"""The paper's worst feature and its best one, two, three and four, with their published rates."""

NUMBERINGS = {
    "0° first": (1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16),
    "90° first": (9, 10, 11, 12, 13, 14, 15, 16, 1, 2, 3, 4, 5, 6, 7, 8),
    "directions alternate": (1, 9, 2, 10, 3, 11, 4, 12, 5, 13, 6, 14, 7, 15, 8, 16),
    "Tang's order": (1, 2, 8, 7, 5, 4, 3, 6, 9, 10, 16, 15, 13, 12, 11, 14),
}
"""Orders that the authors may have used: our number for each of their features 1 to 16."""


def measure(data: Dataset, figures: list[Figure]) -> list[Measurement]:
    """Each figure, under the settings in its row of ``published.csv``."""
    csv = Path(__file__).with_name("published.csv")
    rows = read_csv(csv, ["features", "protocol", "search"]).set_index("measure")
    start, hits = search_on_all(data)
    verdicts = review.score(data, segment_all(data, "mmu"))["verdict"].tolist()
    found = {"segmentation": proportion(verdicts.count("right"), len(verdicts))}
    for protocol in ("kfold", "resubstitution"):
        own = rows[rows["protocol"] == protocol]
        methods = [_method(row, start, hits) for row in own.to_dict("records")]
        results = evaluate_many(data, methods, protocol)
        found.update(zip(own.index, map(Measurement.rank1, results), strict=True))
    return [found[figure.measure] for figure in figures]


def _method(row: dict[Any, Any], start: RunLength, hits: Hits) -> Method:
    search = row["search"]
    size = row["size"]
    if not search:
        return RunLength(map(int, row["features"].split()))
    if not row["like_for_like"]:
        return BestFeatures(size, resubstitution=row["protocol"] == "resubstitution")
    return replace(start, features=best_subset(hits, size, worst=search == "worst"))


def subset_hits(data: Dataset, methods: Iterable[RunLength]) -> list[Hits]:
    """For each method, how many probes of the k-fold each subset of up to four features names."""

    def search(encoded: Encoded) -> Hits:
        return score_subsets(cast(RunLength, encoded.method), *_samples(data, encoded))

    return list(parallel.run(search, encode_all(data.subset(data.in_kfold), methods), "Searching"))


def search_on_all(data: Dataset) -> tuple[RunLength, Hits]:
    """The paper's search, which sees every probe: the method with its one μ, and `subset_hits`."""
    method = RunLength(ALL_FEATURES)
    (encoded,) = encode_all(data.subset(data.in_kfold), [method])
    templates, labels = _samples(data, encoded)
    method = replace(method, mu=method.enrol(templates, labels).mu)
    return method, score_subsets(method, templates, labels)


def chosen_on_all(data: Dataset) -> list[RunLength]:
    """The best one, two, three and four features, chosen as the paper did: with every probe seen.

    Their k-fold rates are like for like with the paper's, and optimistic in the same way.
    """
    method, hits = search_on_all(data)
    return [replace(method, features=best_subset(hits, size)) for size in SIZES]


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
    probes = result.probes
    codes, classes = pd.factorize(probes["label"])
    sizes = np.bincount(codes)
    hits = np.bincount(codes, result.correct)
    # Entry (a, b) of each matrix is what remains without the classes a and b.
    left = result.n - np.add.outer(sizes, sizes)
    right = result.hits - np.add.outer(hits, hits)
    nearest = result.candidates.groupby("id")["candidate"].agg(list)
    for name, own, rank in probes.query("rank in [2, 3]")[["id", "label", "rank"]].to_numpy():
        rescued = ~_either_is(classes, own)
        for rival in nearest[name][: int(rank) - 1]:
            rescued &= _either_is(classes, rival)
        right += rescued
    pairs = np.triu(left > 0, 1)
    rates = pd.Series(right[pairs] / left[pairs])  # NaN if no two classes leave a probe
    return float(rates.min()), float(rates.max())


def _either_is(classes: pd.Index, label: str) -> Mask:
    """For each pair of classes, whether one of the two is this one."""
    is_it = classes == label
    either: Mask = np.logical_or.outer(is_it, is_it)
    return either
