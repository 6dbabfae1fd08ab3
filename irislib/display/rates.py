"""Charts of a table of rates."""

from itertools import cycle, islice

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from matplotlib.artist import Artist
from matplotlib.figure import Figure

from irislib.display.style import BLUE, GREY, ORANGE, PUBLISHED, plain

# seaborn draws only the intervals that it works out itself. So it is given each rate with the two
# ends of its interval, and asked for the median and the whole range of the three.
_GIVEN_INTERVAL = {"estimator": "median", "errorbar": ("pi", 100)}
_POINTS = {"linestyle": "none", "linewidth": 1.4, "markersize": 4.5}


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
    import seaborn as sns

    table = table.assign(
        dataset=table.get("dataset", ""),
        series=table.get("series", "measured"),
        published=table.get("published", np.nan),
    )
    names = ["setting", "series"]
    table[names] = table[names].map(plain)
    panels = table.groupby("dataset", sort=False)
    settings = table["setting"].unique()
    series = table["series"].unique()
    count = len(series)

    lines_height = len(settings) * (0.17 + 0.06 * count)  # inches
    if stacked:
        shape = (panels.ngroups, 1)
        size = (7.0, 0.8 + 0.6 * panels.ngroups + lines_height)
    else:
        shape = (1, panels.ngroups)
        size = (min(5.4 + 1.8 * panels.ngroups, 10), 1.6 + lines_height)
    shared = not stacked
    figure, axes = plt.subplots(
        *shape, figsize=size, layout="constrained", squeeze=False, sharex=shared, sharey=shared
    )

    markers = [*islice(cycle("os^Dv"), count)]
    look = {"hue_order": series, "markers": markers, "dodge": 0.25 * (count - 1), **_POINTS}
    keys: dict[str, Artist] = {}
    for ax, (name, rows) in zip(axes.flat, panels, strict=True):
        if stacked:
            settings = rows["setting"].unique()
        ends = rows.melt(names, ["low", "rank1", "high"])
        sns.pointplot(
            ends,
            x="value",
            y="setting",
            hue="series",
            order=settings,
            ax=ax,
            **look,
            **_GIVEN_INTERVAL,
        )
        if rows["published"].notna().any():
            ax.plot("published", "setting", "x", data=rows, color=PUBLISHED, label="published")
        ax.set(title=plain(name), xlabel="", ylabel="", ylim=(len(settings) - 0.5, -0.5))
        ax.grid(True)
        ax.legend().remove()  # one legend serves all the panels
        handles, labels = ax.get_legend_handles_labels()
        keys.update(zip(labels, handles, strict=True))
    figure.suptitle(plain(title))
    figure.legend(keys.values(), keys, loc="outside lower center", ncols=4, title=xlabel)
    return figure


def plot_readings(
    table: pd.DataFrame, choices: list[str], title: str, published: float | None = None
) -> Figure:
    """A specification curve: readings sorted by their rate, with their `choices` marked below.

    `table` is from ``experiments.cross``. The reading that the others are set against stands out.
    """
    rate, low, high = rate_columns(table)
    # Each reading's label becomes its place along the curve, and the rows keep their order.
    table = table.set_index(table[rate].rank(method="first", na_option="bottom") - 1)
    is_adopted = table["setting"] == table["against"]
    colours = is_adopted.map({True: ORANGE, False: BLUE})
    rates = table[rate]
    heights = [2.6, 0.19 * table[choices].nunique().sum()]  # inches
    size = (8, 1 + sum(heights))
    figure, (curve, grid) = plt.subplots(
        2, sharex=True, height_ratios=heights, figsize=size, layout="constrained"
    )

    curve.vlines(table.index, table[low], table[high], colours, alpha=0.35)
    curve.scatter(table.index, rates, 10, BLUE, label="a reading, with its 95% interval")
    curve.plot(rates[is_adopted], "o", color=ORANGE, label="the reading that we adopt")
    if published is not None:
        label = f"published, {published:g}"
        curve.hlines(published, -0.5, len(table) - 0.5, PUBLISHED, linewidth=1, label=label)
    quantity = "EER" if rate == "eer" else "Recognised"
    curve.set_ylabel(plain(f"{quantity} (%), {table['protocol'][0]}"))
    curve.legend(loc="best")

    labels: list[str] = []
    for choice in choices:
        if labels:
            grid.axhline(len(labels) - 0.5, color=GREY, linewidth=0.5)
        for value, used in colours.groupby(table[choice], sort=False):
            grid.scatter(used.index, np.full(used.shape, len(labels)), 36, used, marker="|")
            labels.append(plain(f"{choice}: {value}"))
    lines = len(labels)
    grid.set(yticks=range(lines), yticklabels=labels, ylim=(lines - 0.5, -0.5))
    grid.set(xticks=[], xlabel="Readings, from lowest to highest")
    grid.grid(False)
    figure.suptitle(plain(title))
    return figure


def rate_columns(table: pd.DataFrame) -> tuple[str, str, str]:
    """The names of the rate that ``experiments.cross`` measured, and of its interval's ends."""
    if "rank1" in table:
        return "rank1", "low", "high"
    return "eer", "eer_low", "eer_high"
