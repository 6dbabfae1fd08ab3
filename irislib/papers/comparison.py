"""Published figures beside measured ones. Everything here takes rows of tables.csv."""

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from irislib.display.style import MEASURED, PUBLISHED, plain
from irislib.papers.published import ERROR_RATES, VERDICTS


def describe(rows: pd.DataFrame) -> "pd.Series[str]":
    """Name each row by whatever sets it apart from the others."""
    measure = rows["measure"].str.replace(r"\b(crr|far|frr)\b", lambda m: m[0].upper(), regex=True)
    colour = rows["colour"].map({True: "colour", False: "grey"})
    source = rows["dataset"].str.replace(r"-(grey|colour)$", "", regex=True).str.upper()
    parts = {
        "source": source + " " + colour,
        "distance": rows["distance"].astype("string").str.capitalize(),
        "rings": rows["rings"].astype("Int64").astype("string") + "×18",
        "measure": measure,
    }
    telling = [part for part in parts.values() if part.nunique(dropna=False) > 1] or [measure]
    names = [", ".join(filter(pd.notna, row)) for row in zip(*telling, strict=True)]
    return pd.Series(names, rows.index, str)


def side_by_side(rows: pd.DataFrame) -> pd.DataFrame:
    """The rows as text for a reader: what, published, measured, interval, n and verdict."""

    def text(column: str) -> list[str]:
        return [
            "–" if pd.isna(value) else f"{value:.{2 if published >= 1 else 4}f}"
            for value, published in zip(rows[column], rows["published"], strict=True)
        ]

    intervals = map(" to ".join, zip(text("low"), text("high"), strict=True))
    return pd.DataFrame(
        {
            "figure": describe(rows),
            "published (%)": [f"{value:.2f}" for value in rows["published"]],
            "measured (%)": text("measured"),
            "95% interval": [interval.replace("– to –", "–") for interval in intervals],
            "n": rows["n"].astype("Int64").astype("string").fillna("–"),
            "verdict": rows["verdict"],
        }
    ).reset_index(drop=True)


def tally(rows: pd.DataFrame) -> str:
    """Count the verdicts, as in "7 better, 3 matches"."""
    counts = rows["verdict"].value_counts()
    return ", ".join(f"{counts[verdict]} {verdict}" for verdict in VERDICTS if verdict in counts)


def plot_comparison(rows: pd.DataFrame, title: str = "") -> Figure:
    """A line for each row: the published figure, and ours with its interval.

    FAR and FRR, whose scales differ, get a panel each.
    """
    panels = rows.groupby(rows["measure"].where(rows["measure"].isin(ERROR_RATES), ""))
    height = 0.8 + 0.5 * panels.ngroups + 0.24 * len(rows)
    figure, axes = plt.subplots(
        panels.ngroups, figsize=(7, height), squeeze=False, height_ratios=panels.size().tolist()
    )
    for ax, (rate, panel) in zip(axes[:, 0], panels, strict=True):
        _intervals(ax, panel, describe(panel))
        ax.plot(panel["published"], range(len(panel)), "x", color=PUBLISHED, label="published")
        ax.set_xlabel(f"{str(rate).upper()} (%), lower is better" if rate else "correct (%)")
    figure.suptitle(plain(title))
    figure.legend(*axes[0, 0].get_legend_handles_labels(), loc="outside lower center", ncols=2)
    return figure


def plot_open_points(rows: pd.DataFrame, title: str = "") -> Figure:
    """CRR for each reading of `open_points.measure`, a panel for each set."""
    panels = rows.groupby("dataset", sort=False)
    size = 2.6 + 2.5 * max(panels.ngroups, 1.7), 1.2 + 0.24 * panels.size().max()
    figure, axes = plt.subplots(1, panels.ngroups, figsize=size, squeeze=False, sharey=True)
    for ax, (name, panel) in zip(axes[0], panels, strict=True):
        _intervals(ax, panel, panel["reading"])
        ax.axvline(panel["measured"].iloc[0], color=PUBLISHED, linewidth=0.8, linestyle=":")
        ax.set(title=plain(name), xlabel="CRR (%), 95% interval")
    figure.suptitle(plain(title))
    return figure


def _intervals(ax: Axes, rows: pd.DataFrame, names: "pd.Series[str]") -> None:
    lines = np.arange(len(rows))
    ax.hlines(lines, rows["low"], rows["high"], color=MEASURED)
    ax.plot(rows["measured"], lines, "o", color=MEASURED, ms=5, label="measured, 95% interval")
    labels = names.where(rows["measured"].notna(), names + " (not run)")
    ax.set_yticks(lines, labels.map(plain).tolist(), fontsize=9)
    ax.set_ylim(len(rows) - 0.5, -0.5)
