"""Published figures beside measured ones, as tables and charts."""

import re
from collections.abc import Iterable
from pathlib import Path

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from irislib.display.rates import plot_rates, plot_readings, rate_columns
from irislib.display.style import show_chart
from irislib.display.tables import literal, p_text, say, show_table
from irislib.errors import ParameterError
from irislib.papers.claims import NO_FIGURE


def side_by_side(rows: pd.DataFrame) -> pd.DataFrame:
    """Rows of `Paper.shown` as text. A reader's variant adds ``yours`` and its paired test."""
    table = []
    for row in rows.to_dict("records"):
        published = row["published"]
        trials = row["n"]
        form = ".2f" if published >= 1 else ".4f"  # as many decimals as tables.csv has
        cells = {
            "figure": row["figure"],
            "verdict": row["verdict"],
            "published": f"{published:g}",
            "ours": _with_interval(row["measured"], row["low"], row["high"], form),
            "n": NO_FIGURE if pd.isna(trials) else str(trials),
        }
        yours = row.get("yours", np.nan)
        if pd.notna(yours):
            cells["yours"] = _with_interval(yours, row["yours_low"], row["yours_high"], form)
            counts = f"gains {row['gained']:.0f}, loses {row['lost']:.0f}"
            cells["yours against ours"] = f"{counts} ({p_text(row['p'])})"
        table.append(cells)
    return pd.DataFrame(table).fillna(NO_FIGURE)


def _with_interval(rate: float, low: float, high: float, form: str) -> str:
    if pd.isna(rate):
        return NO_FIGURE
    return f"{rate:{form}} ({low:{form}}–{high:{form}})"


def plot_verdicts(rows: pd.DataFrame, title: str) -> Figure:
    """Our rate and its interval beside the published one, for rows of `Paper.shown`."""
    # Error rates differ in scale, so each kind gets a panel. The other rates share one.
    error_names = rows["measure"].str.upper() + ", lower is better"
    points = rows.assign(
        dataset=error_names.where(rows["lower_is_better"], ""),
        setting=rows["figure"],
        series=rows["recorded"].map({True: "ours, recorded", False: "ours"}),
        rank1=rows["measured"],
    )
    if "yours" in rows:
        yours = points.assign(
            series="your variant",
            rank1=rows["yours"],
            low=rows["yours_low"],
            high=rows["yours_high"],
        )
        points = pd.concat([points, yours])
    points = points.dropna(subset="rank1")
    return plot_rates(points, title, "Per cent, with a 95% interval", stacked=True)


def show_verdicts(rows: pd.DataFrame, title: str, out: str | Path = "", name: str = "") -> None:
    """Show rows of `Paper.reproduce` as a table, and as a chart that is saved under `name`."""
    show_table(side_by_side(rows))
    if rows["measured"].notna().any():
        show_chart(plot_verdicts(rows, title), out, name or _file_name(title))


def effects(table: pd.DataFrame, choices: Iterable[str]) -> pd.Series:
    """How many points each choice moves the mean rate of crossed readings, largest first."""
    rate, _, _ = rate_columns(table)
    moved = {choice: np.ptp(table.groupby(choice)[rate].mean()) for choice in choices}
    return pd.Series(moved).sort_values(ascending=False)


def show_readings(
    table: pd.DataFrame,
    choices: Iterable[str],
    title: str,
    published: float | None = None,
    out: str | Path = "",
    name: str = "",
) -> None:
    """Draw a table of ``experiments.cross`` as a specification curve, and say what it shows.

    Parameters
    ----------
    choices
        The arguments that were crossed.
    published
        The paper's figure, in per cent.
    out, name
        Where the chart is saved, and as what.
    """
    choices = [choice for choice in choices if table[choice].nunique() > 1]
    if not choices:
        raise ParameterError("A specification curve needs a choice with at least two values.")
    show_chart(plot_readings(table, choices, title, published), out, name or _file_name(title))
    rate, _, _ = rate_columns(table)
    rates = table[rate]
    text = f"The {len(table)} readings give from {rates.min():.1f}% to {rates.max():.1f}%."
    if published is not None:
        reach = rates >= published
        if rate == "eer":
            reach = rates <= published
        text += f" **{reach.sum()} of them ({reach.mean():.0%}) reach the published {published}%.**"
    largest = effects(table, choices).head(2)
    moves = [f"**{literal(choice)}** ({points:.1f} points)" for choice, points in largest.items()]
    say(f"{text} On average, the choice that moves the rate most is {', and then '.join(moves)}.")


def _file_name(title: str) -> str:
    return re.sub(r"\W+", "-", title.lower())[:80].strip("-") or "chart"
