"""Published figures beside measured ones. Everything here takes rows of `Paper.shown`."""

from pathlib import Path

import pandas as pd

from irislib.display import plot_rates, say, show_chart, show_table
from irislib.evaluation.experiments import RECORDED
from irislib.papers.paper import tally


def side_by_side(rows: pd.DataFrame) -> pd.DataFrame:
    """The rows as text for a reader: what, published, ours, interval, n and verdict."""
    table = []
    for row in rows.to_dict("records"):
        number = f"{{:.{2 if row['published'] >= 1 else 4}f}}".format
        ours = number(row["measured"]), f"{number(row['low'])} to {number(row['high'])}", row["n"]
        theirs = row["figure"] + RECORDED * row["recorded"], f"{row['published']:.2f}"
        table.append((*theirs, *("–––" if row["verdict"] == "not run" else ours), row["verdict"]))
    headings = ["figure", "published (%)", "ours (%)", "95% interval", "n", "verdict"]
    return pd.DataFrame(table, columns=headings)


def show_verdicts(rows: pd.DataFrame, title: str, out: str | Path = "", name: str = "") -> None:
    """Show some rows as a table and as a chart, which is saved if this run measured any."""
    counts = [f"{count} {verdict}" for verdict, count in tally(rows[rows["counted"]]).items()]
    say(f"**{title}: {', '.join(counts) or 'other comparisons, which the verdict leaves out'}.**")
    table = side_by_side(rows)
    show_table(table)
    # Error rates differ in scale, so each kind gets a panel.
    panels = (rows["measure"].str.upper() + ", lower is better").where(rows["lower_is_better"], "")
    points = rows.assign(setting=table["figure"].to_numpy(), dataset=panels, rank1=rows["measured"])
    if len(points := points.dropna(subset="measured").assign(series="ours")):
        chart = plot_rates(points, title, "Per cent, with a 95% interval", stacked=True)
        show_chart(chart, "" if points["recorded"].all() else out, name)
