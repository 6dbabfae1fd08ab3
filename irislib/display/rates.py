"""Charts of tables of rates, with a panel for each data set. None shows an eye."""

import matplotlib.pyplot as plt
import pandas as pd
from matplotlib.figure import Figure

from irislib.display.scores import LINES
from irislib.display.style import PALETTE, PUBLISHED, plain
from irislib.evaluation.robustness import DISTURBANCES

_MARKERS = "os^Dv"


def plot_rates(
    table: pd.DataFrame,
    title: str,
    xlabel: str = "Recognised (%), 95% interval",
    *,
    stacked: bool = False,
) -> Figure:
    """A line for each ``setting``: its ``rank1``, with the interval from ``low`` to ``high``.

    Optional columns: ``dataset`` makes panels, which are side by side or `stacked` with scales of
    their own; ``series`` makes colours; ``published`` adds a cross.
    """
    table = table.assign(dataset=table.get("dataset", ""), series=table.get("series", "measured"))
    panels = table.groupby("dataset", sort=False)
    count, series = panels.ngroups, list(table["series"].unique())
    lines = table["setting"].nunique() * (0.17 + 0.06 * len(series))
    shape = (count, 1) if stacked else (1, count)
    size = (7, 0.8 + 0.6 * count + lines) if stacked else (min(5.4 + 1.8 * count, 12), 1.6 + lines)
    figure, axes = plt.subplots(
        *shape, figsize=size, squeeze=False, sharex=not stacked, sharey=not stacked
    )
    for ax, (name, rows) in zip(axes.flat, panels, strict=True):
        settings = pd.Index((rows if stacked else table)["setting"].unique())
        for number, label in enumerate(series):
            own = rows[rows["series"] == label]
            y = settings.get_indexer(own["setting"]) + 0.25 * (number - (len(series) - 1) / 2)
            colour, marker = PALETTE[number % len(PALETTE)], _MARKERS[number % len(_MARKERS)]
            ax.hlines(y, own["low"], own["high"], color=colour)
            ax.plot(own["rank1"], y, marker, color=colour, ms=4.5, label=plain(label))
        if "published" in rows and rows["published"].notna().any():
            y = settings.get_indexer(rows["setting"])
            ax.plot(rows["published"], y, "x", color=PUBLISHED, label="published")
        ax.set_yticks(range(len(settings)), [plain(each) for each in settings], fontsize=9)
        ax.set(title=plain(name), ylim=(len(settings) - 0.5, -0.5))
    figure.suptitle(plain(title))
    legend = {line.get_label(): line for ax in axes.flat for line in ax.lines}
    figure.legend(legend.values(), legend, loc="outside lower center", ncols=4, title=xlabel)
    return figure


def plot_robustness(curves: pd.DataFrame) -> Figure:
    """`robustness.curves` with a ``dataset`` column: a row of panels for each set."""
    sets, names = curves["dataset"].unique(), curves["disturbance"].unique()
    size = 10, 0.9 + 1.7 * len(sets)
    figure, grid = plt.subplots(
        len(sets), len(names), figsize=size, sharex="col", sharey=True, squeeze=False
    )
    for row, dataset in zip(grid, sets, strict=True):
        row[0].set(ylabel=f"{plain(dataset)}\nRank-1 (%)", ylim=(-4, 104))
        for ax, name in zip(row, names, strict=True):
            panel = curves[(curves["dataset"] == dataset) & (curves["disturbance"] == name)]
            for number, (method, curve) in enumerate(panel.groupby("method", sort=False)):
                style = _MARKERS[number % len(_MARKERS)] + LINES[number % len(LINES)]
                (line,) = ax.plot(curve["level"], curve["rank1"], style, ms=4, label=plain(method))
                band = curve["level"], curve["low"], curve["high"]
                ax.fill_between(*band, color=line.get_color(), alpha=0.12, linewidth=0)
    for top, bottom, name in zip(grid[0], grid[-1], names, strict=True):
        top.set_title(plain(name).capitalize())
        bottom.set_xlabel(DISTURBANCES[name].unit if name in DISTURBANCES else "Level")
    figure.suptitle("Spoilt probes against a clean gallery")
    figure.legend(*grid[0, 0].get_legend_handles_labels(), loc="outside lower center", ncols=4)
    return figure
