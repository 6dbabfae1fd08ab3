"""Measure the rates that the run-length paper's text gives."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from irislib.datasets import Dataset
from irislib.errors import DatasetError
from irislib.evaluation import Result, evaluate, review
from irislib.files import read_csv
from irislib.methods import Method
from irislib.methods.run_length import ALL_FEATURES, RunLength
from irislib.methods.run_length.search import BestFeatures, best_subsets
from irislib.papers.paper import Measurement, proportion
from irislib.papers.published import Figure
from irislib.pipeline import encode_all, segment_all

SUBSETS = {(5,): 45.68, (16,): 98.64, (8, 15): 99.09, (1, 10, 15): 99.09, (1, 4, 9, 10): 99.3}
"""The paper's worst feature and its best one, two, three and four, with their published rates."""

NUMBERINGS = {
    "0° first": ALL_FEATURES,
    "90° first": (*range(9, 17), *range(1, 9)),
    "directions alternate": tuple(first + turn for first in range(1, 9) for turn in (0, 8)),
}
"""Orders that the authors may have used: our number for each of their features 1 to 16."""


def measure(data: Dataset, figures: list[Figure]) -> Iterator[Measurement]:
    """Each figure, under the settings in its row of ``published.csv``."""
    csv = Path(__file__).with_name("published.csv")
    rows = read_csv(csv, ["features", "protocol"]).set_index("measure")
    winners = chosen_on_all(data)
    for row in rows.loc[[figure.measure for figure in figures]].to_dict("records"):
        if not row["protocol"]:
            verdicts = review.score(data, segment_all(data, "mmu"))["verdict"]
            yield proportion(int((verdicts == "right").sum()), len(verdicts))
            continue
        method: Method
        if row["features"]:
            method = RunLength(map(int, row["features"].split()))
        elif row["like_for_like"]:
            method = winners[row["best"] - 1]
        else:
            method = BestFeatures(row["best"], row["protocol"] == "resubstitution")
        result = evaluate(data, method, row["protocol"])
        yield proportion(result.hits, result.n)


def chosen_on_all(data: Dataset) -> list[RunLength]:
    """The best one, two, three and four features, chosen as the paper did: with every probe seen.

    Their k-fold rates are like for like with the paper's, and optimistic in the same way.
    """
    data, method = data.subset(data.in_kfold), RunLength(ALL_FEATURES)
    (encoded,) = encode_all(data, [method])
    labels = data.samples["label"].drop(index=encoded.failures.index)
    if labels.empty:
        raise DatasetError(f"No eye was found in {data.name}. Notebook 02 lists the reasons.")
    enrolled = np.array([encoded.templates[at] for at in labels.index]), labels.to_numpy(np.str_)
    method = replace(method, mu=method.enrol(*enrolled).mu)
    return [replace(method, features=subset) for subset in best_subsets(method, *enrolled)]


def without_two_classes(result: Result) -> tuple[float, float]:
    """The least and the greatest rate that leaving out any two classes could give.

    The paper reports 88 of MMU's 90. A class that goes takes its probes along, and rescues those
    that only it had drawn away. Nothing is fitted again.
    """
    codes, classes = pd.factorize(result.probes["label"])
    sizes, hits = np.bincount(codes), np.bincount(codes, result.correct)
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
