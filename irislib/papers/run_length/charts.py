"""Charts of a run-length `Study`'s tables, with a panel for each data set. None shows an eye."""

from collections.abc import Iterator

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from irislib.display.style import MEASURED, ORANGE, PUBLISHED, plain
from irislib.papers import published
from irislib.papers.run_length.tables import PAPERS_DATA

_PROTOCOLS = {
    "resubstitution": ("resubstitution: probe inside its template", ORANGE, "s"),
    "kfold": ("kfold: probe held out", MEASURED, "o"),
}
_RATE = "recognised (%), 95% interval"


def plot_qsteps(table: pd.DataFrame) -> Figure:
    """The paper's Figure 3."""
    figure = _figure(table, "Figure 3: recognition against Qstep", 3.5)
    for ax, rows in _panels(figure, table):
        _points(ax, rows, joined=True)
        _mark_published(ax, rows, {"4": _published("1+4+9+10")})
        ax.set(xlabel="Qstep (grey levels)")
    return _with_legend(figure)


def plot_single_features(table: pd.DataFrame) -> Figure:
    """The paper's Figure 4."""
    figure = _figure(table, "Figure 4: each feature alone", 3.5)
    for ax, rows in _panels(figure, table):
        _points(ax, rows)
        _mark_published(ax, rows, {feature: _published(feature) for feature in ("5", "16")})
        ax.axvline(7.5, color=PUBLISHED, linewidth=0.6, linestyle=":")
        ax.tick_params(axis="x", labelsize=8)
        ax.set(xlabel="feature (1–8 at 0°, 9–16 at 90°)")
    return _with_legend(figure)


def plot_settings(table: pd.DataFrame, title: str) -> Figure:
    """A line for each setting, under both protocols."""
    if "method" in table:
        table = table.assign(setting=table["method"] + ", " + table["setting"])
    figure = _figure(table, title, 1.6 + 0.3 * table["setting"].nunique())
    for ax, rows in _panels(figure, table):
        _points(ax, rows, across=True)
    return _with_legend(figure)


def plot_readings(table: pd.DataFrame) -> Figure:
    """The range of the 16 single features under each reading, with feature 5 marked."""
    figure = _figure(table, "From the weakest single feature to the strongest", 4.2)
    for ax, rows in _panels(figure, table):
        for offset, (protocol, (label, colour, marker)) in zip(
            (-0.16, 0.16), _PROTOCOLS.items(), strict=True
        ):
            own = rows[rows["protocol"] == protocol]
            spans = own.groupby("reading", sort=False)["measured"].agg(["min", "max"])
            lines = np.arange(len(spans)) + offset
            ax.hlines(lines, spans["min"], spans["max"], color=colour)
            fifth = own.loc[own["setting"] == "5", "measured"]
            ax.plot(fifth, lines, marker, color=colour, ms=5, label=label)
        if rows["dataset"].iloc[0] in PAPERS_DATA:
            for feature in ("5", "16"):
                ax.axvline(_published(feature), color=PUBLISHED, ls=":", label="published")
        ax.set_yticks(range(len(spans)), spans.index.tolist())
        ax.set(ylim=(len(spans) - 0.5, -0.5), xlim=(-3, 103))
        ax.set(xlabel="recognised (%); the mark is feature 5")
    return _with_legend(figure)


def _published(features: str) -> float:
    figures = {figure.measure: figure.published for figure in published.figures("run-length")}
    return figures[f"kfold crr: features {features}"]


def _figure(table: pd.DataFrame, title: str, height: float) -> Figure:
    panels = table["dataset"].nunique()
    figure, _ = plt.subplots(
        1, panels, figsize=(5.5 + 2 * panels, height), sharey=True, layout="constrained"
    )
    figure.suptitle(f"Run-length method. {title}")
    return figure


def _panels(figure: Figure, table: pd.DataFrame) -> Iterator[tuple[Axes, pd.DataFrame]]:
    for ax, (name, rows) in zip(figure.axes, table.groupby("dataset", sort=False), strict=True):
        ax.set_title(plain(name))
        yield ax, rows
        ax.label_outer()


def _points(ax: Axes, rows: pd.DataFrame, *, joined: bool = False, across: bool = False) -> None:
    for offset, (protocol, (label, colour, marker)) in zip(
        (-0.12, 0.12), _PROTOCOLS.items(), strict=True
    ):
        own = rows[rows["protocol"] == protocol]
        places, rates = np.arange(len(own)) + offset * (not joined), own["measured"]
        points = (rates, places) if across else (places, rates)
        ax.plot(*points, marker + "-" * joined, color=colour, ms=4.5, label=label)
        (ax.hlines if across else ax.vlines)(places, own["low"], own["high"], color=colour)
    (ax.yaxis if across else ax.xaxis).set_ticks(range(len(own)), own["setting"].tolist())
    if across:
        ax.set(xlabel=_RATE, xlim=(-3, 103), ylim=(len(own) - 0.5, -0.5))
    else:
        ax.set(ylabel=_RATE, ylim=(-3, 103))


def _mark_published(ax: Axes, rows: pd.DataFrame, figures: dict[str, float]) -> None:
    if rows["dataset"].iloc[0] in PAPERS_DATA:
        places = [rows["setting"].tolist().index(setting) for setting in figures]
        ax.plot(places, list(figures.values()), "x", color=PUBLISHED, ms=8, label="published")


def _with_legend(figure: Figure) -> Figure:
    handles, labels = figure.axes[-1].get_legend_handles_labels()
    distinct = dict(zip(labels, handles, strict=True))
    figure.legend(distinct.values(), distinct, loc="outside lower center", ncols=3)
    return figure
