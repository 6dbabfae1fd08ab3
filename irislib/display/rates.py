"""The chart of a table of rates, with a panel for each data set."""

from itertools import cycle, islice

import matplotlib.pyplot as plt
import pandas as pd
from matplotlib.artist import Artist
from matplotlib.figure import Figure

from irislib.display.style import PUBLISHED, plain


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
    panels, series = table.groupby("dataset", sort=False), list(table["series"].unique())
    count, lines = panels.ngroups, table["setting"].nunique() * (0.17 + 0.06 * len(series))
    shape = (count, 1) if stacked else (1, count)
    size = (7, 0.8 + 0.6 * count + lines) if stacked else (min(5.4 + 1.8 * count, 10), 1.6 + lines)
    figure, axes = plt.subplots(
        *shape, figsize=size, squeeze=False, sharex=not stacked, sharey=not stacked
    )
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
