"""Charts of tables of rates, with a panel for each data set. None shows an eye."""

from itertools import cycle, islice

import matplotlib.pyplot as plt
import pandas as pd
from matplotlib.figure import Figure

from irislib.display.style import PUBLISHED, plain
from irislib.evaluation.robustness import DISTURBANCES

# seaborn gets each rate with the ends of its interval, and draws their median and their range.
_ENDS = ["low", "rank1", "high"]
_GIVEN_INTERVAL = {"estimator": "median", "errorbar": lambda ends: (ends.min(), ends.max())}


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

    names = {"dataset": "", "series": "measured", "setting": ""}
    table = table.assign(
        **names | {name: table[name].map(plain) for name in names if name in table}
    )
    panels, series = table.groupby("dataset", sort=False), list(table["series"].unique())
    count, lines = panels.ngroups, table["setting"].nunique() * (0.17 + 0.06 * len(series))
    shape = (count, 1) if stacked else (1, count)
    size = (7, 0.8 + 0.6 * count + lines) if stacked else (min(5.4 + 1.8 * count, 10), 1.6 + lines)
    figure, axes = plt.subplots(
        *shape, figsize=size, squeeze=False, sharex=not stacked, sharey=not stacked
    )
    look = {"hue": "series", "hue_order": series, "dodge": 0.25 * (len(series) - 1), "ms": 4.5}
    look |= {"markers": [*islice(cycle("os^Dv"), len(series))], "linestyle": "none", "lw": 1.4}
    for ax, (name, rows) in zip(axes.flat, panels, strict=True):
        order = pd.Index((rows if stacked else table)["setting"].unique())
        ends = rows.melt(["setting", "series"], _ENDS)
        sns.pointplot(ends, x="value", y="setting", order=order, ax=ax, **look, **_GIVEN_INTERVAL)
        if "published" in rows and rows["published"].notna().any():
            y = order.get_indexer(pd.Index(rows["setting"]))
            ax.plot(rows["published"], y, "x", color=PUBLISHED, label="published")
        ax.set(title=name, xlabel="", ylabel="", ylim=(len(order) - 0.5, -0.5))
        ax.grid(True)
        ax.legend().remove()
    figure.suptitle(plain(title))
    keys = {
        line.get_label(): line for ax in axes.flat for line in ax.get_legend_handles_labels()[0]
    }
    figure.legend(keys.values(), keys, loc="outside lower center", ncols=4, title=xlabel)
    return figure


def plot_robustness(curves: pd.DataFrame) -> Figure:
    """`robustness.curves` with a ``dataset`` column: a row of panels for each set."""
    import seaborn as sns

    ends = curves.melt(["dataset", "disturbance", "method", "level"], _ENDS)
    ends[["dataset", "method"]] = ends[["dataset", "method"]].map(plain)
    look = {"hue": "method", "style": "method", "markers": True, "err_kws": {"alpha": 0.12}}
    with plt.rc_context({"figure.constrained_layout.use": False}):  # seaborn has its own
        grid = sns.relplot(
            ends,
            x="level",
            y="value",
            row="dataset",
            col="disturbance",
            kind="line",
            height=1.8,
            facet_kws={"sharex": "col", "ylim": (-4, 104)},
            **look,
            **_GIVEN_INTERVAL,
        )
    for (dataset, name), ax in grid.axes_dict.items():
        unit = DISTURBANCES[name].unit if name in DISTURBANCES else "Level"
        title = plain(name).capitalize() * (dataset == grid.row_names[0])
        label = dataset.replace(" (", "\n(") + "\nRank-1 (%)"
        ax.set(title=title, xlabel=unit, ylabel=label)
    figure: Figure = grid.figure
    figure.set_layout_engine("constrained")
    sns.move_legend(grid, "outside lower center", ncols=4, title=None)
    figure.suptitle("Spoilt probes against a clean gallery")
    return figure
