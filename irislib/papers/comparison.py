"""Published figures beside measured ones, as tables and charts."""

from collections.abc import Iterable
from pathlib import Path

import numpy as np
import pandas as pd

from irislib.display import literal, plot_rates, plot_readings, say, show_chart, show_table
from irislib.evaluation.experiments import RECORDED

# To beat a published figure is to fail to reproduce it, so neither direction is praised.
_WORDS = {"matches": "agrees", "better": "differs: better", "worse": "differs: worse"}


def side_by_side(rows: pd.DataFrame) -> pd.DataFrame:
    """Rows of `Paper.shown` as text: what, published, ours, interval, n and how they compare."""
    table = []
    for row in rows.to_dict("records"):
        number = f"{{:.{2 if row['published'] >= 1 else 4}f}}".format
        ours = ["–"] * 3
        if row["verdict"] != "not run":
            interval = f"{number(row['low'])} to {number(row['high'])}"
            ours = [number(row["measured"]), interval, str(row["n"])]
        outcome = _WORDS.get(row["verdict"], row["verdict"])
        table.append((row["figure"], f"{row['published']:g}", *ours, outcome))
    headings = ["figure", "published (%)", "ours (%)", "95% interval", "n", "outcome"]
    return pd.DataFrame(table, columns=headings)


def show_verdicts(rows: pd.DataFrame, title: str, out: str | Path = "", name: str = "") -> None:
    """Show some rows as a table and as a chart. Each says whether it was measured now."""
    source = rows["recorded"].map({True: RECORDED.strip(" ()"), False: "measured now"})
    show_table(side_by_side(rows).assign(source=source.where(rows["measured"].notna()).to_numpy()))
    # Error rates differ in scale, so each kind gets a panel.
    panels = (rows["measure"].str.upper() + ", lower is better").where(rows["lower_is_better"], "")
    points = rows.assign(setting=rows["figure"], dataset=panels, rank1=rows["measured"])
    if len(points := points.assign(series="ours, " + source).dropna(subset="measured")):
        chart = plot_rates(points, title, "Per cent, with a 95% interval", stacked=True)
        show_chart(chart, out, name)


def show_readings(
    table: pd.DataFrame,
    choices: Iterable[str],
    title: str,
    published: float | None,
    out: str | Path = "",
    name: str = "",
) -> None:
    """Draw a table of ``experiments.cross`` as a specification curve, and say what it shows."""
    choices = [choice for choice in choices if table[choice].nunique() > 1]
    show_chart(plot_readings(table, choices, title, published), out, name)
    rates = table["rank1"]
    effects = pd.Series({c: np.ptp(rates.groupby(table[c]).mean()) for c in choices}).nlargest(2)
    text = f"The {len(table)} readings give from {rates.min():.1f}% to {rates.max():.1f}%."
    if published is not None:
        reach = rates >= published
        text += f" **{reach.sum()} of them ({reach.mean():.0%}) reach the published {published}%.**"
    moves = [f"**{literal(choice)}** ({points:.1f} points)" for choice, points in effects.items()]
    say(f"{text} On average, the choice that moves the rate most is {', and then '.join(moves)}.")
