"""Where ARP + SDH goes wrong: the confusion matrix, the missed eyes, and the sectors to blame."""

import math
from dataclasses import replace
from typing import Any, NamedTuple

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from irislib._support.arrays import Floats
from irislib.datasets import Dataset
from irislib.display.datasets import read_or_none
from irislib.display.explorer import Explorer, choice, explorer
from irislib.display.eyes import contact_sheet, show_eye
from irislib.display.style import BLUE, ORANGE, RED, plain
from irislib.errors import DatasetError
from irislib.evaluation import Result, split
from irislib.methods.arp_sdh import ArpSdh
from irislib.methods.nearest import NearestNeighbour
from irislib.papers.arp_sdh.sectors import outline_sector, paint_sectors
from irislib.pipeline.stages import encode_all, segment_all

_OUTLINED = 8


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
    probes = probes.iloc[np.argsort(probes["impostor"] - probes["genuine"], kind="stable")]
    missed = probes[probes["rank"] > 1]
    chosen = missed.head(most) if len(missed) else probes.head(5)
    used = np.flatnonzero(data.in_kfold)
    (encoded,) = encode_all(data.subset(used), [method])
    templates = {at: t for at, t in zip(used, encoded.templates, strict=True) if t is not None}
    models: dict[int, tuple[NearestNeighbour, list[Any]]] = {}
    for fold in split(data):
        if len(shown := np.intersect1d(fold.probes, chosen.index)):
            gallery = [at for at in fold.gallery if at in templates]
            labels = data.samples["label"].iloc[gallery].tolist()
            model = method.enrol([templates[at] for at in gallery], labels)
            models |= dict.fromkeys(shown, (model, gallery))
    power = 2 if method.distance == "euclidean" else 1
    found = []
    for position, label, predicted in chosen[["label", "predicted"]].itertuples(name=None):
        model, gallery = models[position]
        # A vote moves the distances of the outvoted, so measure them again without it.
        (distances,) = replace(model, k=1).distances([templates[position]])
        own = model.labels == label
        won = model.labels == predicted
        rival = np.where(~own if (own & won).any() else won, distances, np.inf).argmin()
        mate = np.where(own, distances, np.inf).argmin()
        trio = position, gallery[rival], gallery[mate]
        scaled = model.scale([templates[at] for at in trio])
        to_rival, to_mate = abs(scaled[1:] - scaled[0]) ** power
        blame = (to_mate - to_rival).reshape(method.rings - 2, method.sectors, -1).sum(axis=2)
        found.append(Contest._make((*trio, distances[rival], distances[mate], blame)))
    return found


def miss_explorer(data: Dataset, method: ArpSdh, result: Result) -> Explorer:
    """Step through `contests`, worst first, with the sectors that most favoured the wrong eye."""
    found = contests(data, method, result)
    if not found:
        raise DatasetError(
            f"No probe of {data.name} has both a right and a wrong match to compare. "
            "Give at least two eyes two usable images each."
        )
    shown = sorted({position for contest in found for position in contest[:3]})
    eyes = dict(zip(shown, segment_all(data.subset(shown), method.profile(data)), strict=True))
    ids = data.samples["id"]
    limit = float(np.quantile([abs(contest.blame) for contest in found], 0.99)) or 1.0

    def draw(probe: int) -> Figure:
        contest = found[probe]
        titles = (
            "probe",
            f"wrong eye, at {contest.to_rival:.4g}",
            f"its own eye, at {contest.to_mate:.4g}",
        )
        figure, axes = plt.subplots(1, 4, figsize=(9, 3.1), layout="none")
        figure.subplots_adjust(0.01, 0.12, 0.99, 0.86, wspace=0.05)
        worst = np.argsort(contest.blame, axis=None)[::-1][:_OUTLINED]
        for ax, position, title in zip(axes, contest[:3], titles, strict=False):
            eye = eyes[position]
            assert eye is not None  # it has a template
            image = data.image(position)
            show_eye(ax, image, eye, zoom=True, title=f"{title}\n{ids.iloc[position][-28:]}")
            for sector in worst[contest.blame.flat[worst] > 0]:
                outline_sector(ax, eye, method, int(sector), ORANGE)
            if position == contest.probe:
                paint_sectors(axes[3], eye, method, contest.blame, "PuOr_r", (-limit, limit))
        axes[3].set_title("orange: for the wrong eye\npurple: for its own")
        figure.text(0.01, 0.03, "Outlined: the sectors that favoured the wrong eye most.")
        return figure

    options = [(ids.iloc[contest.probe], place) for place, contest in enumerate(found)]
    return explorer(draw, probe=choice(options)).with_steps("probe")


def plot_missed(data: Dataset, method: ArpSdh, result: Result, most: int = 12) -> Figure:
    """The paper's Figure 10: missed probes, spread evenly over the list, with their circles."""
    missed = result.probes[~result.correct]
    missed = missed.iloc[np.linspace(0, len(missed) - 1, min(most, len(missed)), dtype=int)]
    shown = data.subset(missed.index)
    titles = [
        f"{sample_id[-24:]}\n" + (f"taken for {predicted[-20:]}" if predicted else "no answer")
        for sample_id, predicted in zip(missed["id"], missed["predicted"], strict=True)
    ]
    images = [read_or_none(shown, at) for at in range(len(shown))]
    return contact_sheet(images, segment_all(shown, method.profile(data)), titles, width=7.5)


def plot_confusion(matrix: pd.DataFrame, title: str = "") -> Figure:
    """The paper's Figure 9, from `Result.confusion`. A square's area grows with its count."""
    counts = matrix.to_numpy()[:, : len(matrix)]
    rows, columns = np.nonzero(counts)
    figure, ax = plt.subplots(figsize=(4.8, 5))
    full = max(220 / (len(matrix) + 1), 4) ** 2
    for chosen, colour, name in (
        (rows == columns, BLUE, "recognised"),
        (rows != columns, RED, "taken for another"),
    ):
        sizes = full * counts[rows, columns][chosen] / max(counts.max(), 1)
        ax.scatter(columns[chosen], rows[chosen], sizes, colour, marker="s", linewidths=0)
        ax.plot([], [], "s", color=colour, label=name)
    ticks = range(0, len(matrix), math.ceil(len(matrix) / 10))
    names = [plain(matrix.index[tick][-14:]) for tick in ticks]
    ax.set_xticks(ticks, names, rotation=90)
    ax.set_yticks(ticks, names)
    ax.set(xlim=(-1, len(matrix)), ylim=(len(matrix), -1), aspect="equal")
    figure.suptitle(plain(title))
    ax.set(xlabel="predicted class", ylabel="actual class")
    figure.legend(loc="outside lower center", ncols=2)
    return figure
