"""Charts of a table of rates."""

from collections.abc import Sequence
from itertools import cycle, islice

import matplotlib.pyplot as plt
import pandas as pd
from matplotlib.artist import Artist
from matplotlib.figure import Figure

from irislib.display.style import BLUE, GREY, ORANGE, PUBLISHED, plain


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

    table = table.assign(dataset=table.get("dataset", ""), series=table.get("series", "measured"))
    table[["setting", "series"]] = table[["setting", "series"]].map(plain)
    panels = table.groupby("dataset", sort=False)
    series = list(table["series"].unique())
    count = panels.ngroups
    lines = table["setting"].nunique() * (0.17 + 0.06 * len(series))
    shape = (count, 1) if stacked else (1, count)
    size = (7, 0.8 + 0.6 * count + lines) if stacked else (min(5.4 + 1.8 * count, 10), 1.6 + lines)
    figure = plt.figure(figsize=size, layout="constrained")
    axes = figure.subplots(*shape, squeeze=False, sharex=not stacked, sharey=not stacked)
    look = {"hue": "series", "hue_order": series, "dodge": 0.25 * (len(series) - 1), "ms": 4.5}
    look |= {"markers": [*islice(cycle("os^Dv"), len(series))], "linestyle": "none", "lw": 1.4}
    # Each rate is given with the ends of its interval: the median and the range of the three.
    look |= {"estimator": "median", "errorbar": ("pi", 100)}
    keys: dict[str, Artist] = {}
    for ax, (name, rows) in zip(axes.flat, panels, strict=True):
        order = pd.Index((rows if stacked else table)["setting"].unique())
        ends = rows.melt(["setting", "series"], ["low", "rank1", "high"])
        sns.pointplot(ends, x="value", y="setting", order=order, ax=ax, **look)
        if "published" in rows and rows["published"].notna().any():
            y = order.get_indexer(pd.Index(rows["setting"]))
            ax.plot(rows["published"], y, "x", color=PUBLISHED, label="published")
        ax.set(title=plain(name), xlabel="", ylabel="", ylim=(len(order) - 0.5, -0.5))
        ax.grid(True)
        ax.legend().remove()
        keys |= {str(line.get_label()): line for line in ax.get_legend_handles_labels()[0]}
    figure.suptitle(plain(title))
    figure.legend(keys.values(), keys, loc="outside lower center", ncols=4, title=xlabel)
    return figure


def plot_readings(
    table: pd.DataFrame, choices: Sequence[str], title: str, published: float | None = None
) -> Figure:
    """A specification curve: readings sorted by their rate, with their `choices` marked below.

    `table` is from ``experiments.cross``. The reading that the others are set against stands out.
    """
    rate, low, high = rate_columns(table)
    marks = [(choice, value) for choice in choices for value in table[choice].dropna().unique()]
    table = table.sort_values(rate, kind="stable", ignore_index=True)
    adopted = table["setting"] == table["against"]
    colours = adopted.map({True: ORANGE, False: BLUE})
    heights = [2.6, 0.19 * len(marks)]
    figure = plt.figure(figsize=(8, 1 + sum(heights)), layout="constrained")
    curve, grid = figure.subplots(2, sharex=True, height_ratios=heights)

    curve.vlines(table.index, table[low], table[high], list(colours), alpha=0.35)
    curve.scatter(table.index, table[rate], 10, BLUE, label="a reading, with its 95% interval")
    curve.plot(table.loc[adopted, rate], "o", color=ORANGE, label="the reading that we adopt")
    if published is not None:
        label = f"published, {published:g}"
        curve.hlines(published, -0.5, len(table) - 0.5, PUBLISHED, linewidth=1, label=label)
    quantity = "EER" if rate == "eer" else "Recognised"
    curve.set_ylabel(f"{quantity} (%), {plain(table['protocol'].iloc[0])}")
    curve.legend(loc="best")

    for row, (choice, value) in enumerate(marks):
        used = table.index[table[choice] == value]
        grid.scatter(used, [row] * len(used), 36, list(colours[used]), marker="|")
        if row and choice != marks[row - 1][0]:
            grid.axhline(row - 0.5, color=GREY, linewidth=0.5)
    grid.set_yticks(range(len(marks)), [plain(f"{choice}: {value}") for choice, value in marks])
    grid.set(ylim=(len(marks) - 0.5, -0.5), xticks=[], xlabel="Readings, from lowest to highest")
    grid.grid(False)
    figure.suptitle(plain(title))
    return figure


def rate_columns(table: pd.DataFrame) -> tuple[str, str, str]:
    """The names of the rate that ``experiments.cross`` measured, and of its interval's ends."""
    return ("rank1", "low", "high") if "rank1" in table else ("eer", "eer_low", "eer_high")
