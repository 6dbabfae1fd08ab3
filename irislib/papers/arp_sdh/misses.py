"""Where ARP + SDH goes wrong: the confusion matrix, the missed eyes, and the sectors to blame."""

import math
from dataclasses import replace
from typing import NamedTuple

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from irislib._support.arrays import Floats
from irislib.datasets import Dataset
from irislib.display.datasets import read_or_none, spread
from irislib.display.explorer import Explorer, explorer, position_choice
from irislib.display.eyes import contact_sheet, show_eye
from irislib.display.style import BLUE, ORANGE, RED, plain, shorten
from irislib.errors import DatasetError
from irislib.evaluation import Result, split
from irislib.methods.arp_sdh import ArpSdh
from irislib.papers.arp_sdh.sectors import outline_sector, paint_sectors
from irislib.pipeline.stages import encode_all, segment_all

_OUTLINED = 8  # sectors
_CLOSEST_CALLS = 5  # probes


class Contest(NamedTuple):
    """A probe with its nearest wrong and nearest right image, as positions in the data set."""

    probe: int
    rival: int
    mate: int
    to_rival: float
    to_mate: float
    blame: Floats
    """(rings - 2, sectors): each sector's part of the gap to the mate, less that to the rival.

    Positive sectors favour the wrong eye. Euclidean gaps are squared, so that the parts add up.
    """


def contests(data: Dataset, method: ArpSdh, result: Result, most: int = 200) -> list[Contest]:
    """The k-fold's misses that have a right and a wrong match, or if none, its closest calls."""
    probes = result.probes.query("mate >= 0 and rival >= 0")
    probes = probes.assign(margin=probes["impostor"] - probes["genuine"])
    probes = probes.sort_values("margin", kind="stable")
    chosen = probes.query("rank > 1").head(most)
    if chosen.empty:
        chosen = probes.head(_CLOSEST_CALLS)

    (encoded,) = encode_all(data, [method])
    templates = np.fromiter(encoded.templates, object)
    labels = data.samples["label"].to_numpy()
    power = 2 if method.distance == "euclidean" else 1
    found = {}
    for fold in split(data):
        gallery = np.setdiff1d(fold.gallery, encoded.failures.index)
        # A vote moves the distances of the outvoted, so measure them again without it.
        model = replace(method, k=1).enrol([*templates[gallery]], [*labels[gallery]])
        for probe in np.intersect1d(chosen.index, fold.probes):
            (distances,) = model.distances([templates[probe]])
            distance_to = pd.Series(distances, gallery)
            is_mate = model.labels == labels[probe]
            is_rival = ~is_mate
            predicted = chosen.loc[probe, "predicted"]
            if predicted != labels[probe]:
                is_rival = model.labels == predicted
            rival = int(distance_to[is_rival].idxmin())
            mate = int(distance_to[is_mate].idxmin())
            own, *others = model.scale([*templates[[probe, rival, mate]]])
            to_rival, to_mate = abs(others - own) ** power
            blame = (to_mate - to_rival).reshape(method.rings - 2, method.sectors, -1).sum(axis=2)
            found[probe] = Contest(probe, rival, mate, distance_to[rival], distance_to[mate], blame)
    return [found[probe] for probe in chosen.index]


def miss_explorer(data: Dataset, method: ArpSdh, result: Result) -> Explorer:
    """Step through `contests`, worst first, with the sectors that most favoured the wrong eye."""
    found = contests(data, method, result)
    if not found:
        raise DatasetError(
            f"No probe of {data.name} has both a right and a wrong match to compare. "
            "Give at least two eyes two usable images each."
        )
    eyes = segment_all(data, method.profile(data))
    ids = data.samples["id"]
    # One scale serves all the probes, and a few extreme sectors do not stretch it.
    limit = np.quantile(np.abs([contest.blame for contest in found]), 0.99) or 1.0

    def draw(probe: int) -> Figure:
        contest = found[probe]
        blame = contest.blame.ravel()
        for_the_rival = pd.Series(blame).loc[blame > 0].nlargest(_OUTLINED).index
        titles = {
            contest.probe: "probe",
            contest.rival: f"wrong eye, at {contest.to_rival:.4g}",
            contest.mate: f"its own eye, at {contest.to_mate:.4g}",
        }
        figure, (*panels, chart) = plt.subplots(1, 4, figsize=(9, 3.1), layout="none")
        figure.subplots_adjust(0.01, 0.12, 0.99, 0.86, wspace=0.05)
        for ax, (position, title) in zip(panels, titles.items(), strict=True):
            eye = eyes[position]
            assert eye is not None  # it has a template
            name = shorten(ids[position], 28)
            show_eye(ax, data.image(position), eye, zoom=True, title=f"{title}\n{name}")
            for sector in for_the_rival:
                outline_sector(ax, eye, method, sector, ORANGE)
            if position == contest.probe:
                paint_sectors(chart, eye, method, contest.blame, "PuOr_r", (-limit, limit))
        chart.set_title("orange: for the wrong eye\npurple: for its own")
        figure.text(0.01, 0.03, "Outlined: the sectors that favoured the wrong eye most.")
        return figure

    names = [ids[contest.probe] for contest in found]
    return explorer(draw, probe=position_choice(names)).with_steps("probe")


def plot_missed(data: Dataset, method: ArpSdh, result: Result, most: int = 12) -> Figure:
    """The paper's Figure 10: missed probes, spread evenly over the list, with their circles."""
    missed = result.probes[~result.correct]
    missed = missed.iloc[spread(len(missed), most)]
    titles = []
    for sample_id, predicted in missed[["id", "predicted"]].to_numpy():
        answer = f"taken for {shorten(predicted, 20)}" if predicted else "no answer"
        titles.append(f"{shorten(sample_id, 24)}\n{answer}")
    images = [read_or_none(data, at) for at in missed.index]
    eyes = segment_all(data.subset(missed.index), method.profile(data))
    return contact_sheet(images, eyes, titles, width=7.5)


def plot_confusion(matrix: pd.DataFrame, title: str = "") -> Figure:
    """The paper's Figure 9, from `Result.confusion`. A square's area grows with its count."""
    classes = len(matrix)
    counts = matrix.to_numpy()[:, :classes]  # a further column holds the probes with no answer
    widest = max(220 / (classes + 1), 4)  # points: a cell of the matrix, if that can be seen
    areas = widest**2 * counts / max(counts.max(), 1)
    diagonal = np.eye(classes)
    figure, ax = plt.subplots(figsize=(4.8, 5))
    for part, colour, name in (
        (areas * diagonal, BLUE, "recognised"),
        (areas * (1 - diagonal), RED, "taken for another"),
    ):
        rows, columns = np.nonzero(part)
        ax.scatter(columns, rows, part[rows, columns], colour, marker="s", linewidths=0)
        ax.plot([], [], "s", color=colour, label=name)  # a key of ordinary size
    ticks = range(0, classes, math.ceil(classes / 10))
    names = [plain(shorten(name, 14)) for name in matrix.index[ticks]]
    ax.set_xticks(ticks, names, rotation=90)
    ax.set_yticks(ticks, names)
    ax.set(xlim=(-1, classes), ylim=(classes, -1), aspect="equal")
    ax.set(xlabel="predicted class", ylabel="actual class")
    figure.suptitle(plain(title))
    figure.legend(loc="outside lower center", ncols=2)
    return figure
