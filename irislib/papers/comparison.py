"""Published figures beside measured ones. Everything here takes rows of `Paper.shown`."""

from pathlib import Path

import pandas as pd

from irislib.display import plot_rates, say, show_chart, show_table
from irislib.evaluation.experiments import RECORDED
from irislib.papers.paper import VERDICTS


def tally(rows: pd.DataFrame) -> dict[str, int]:
    """How many figures have each verdict."""
    counts = rows["verdict"].value_counts()
    return {verdict: int(counts[verdict]) for verdict in VERDICTS if verdict in counts}


def tally_text(rows: pd.DataFrame) -> str:
    """The same as "7 better, 3 matches", and how many of those are recorded."""
    text = ", ".join(f"{count} {verdict}" for verdict, count in tally(rows).items())
    recorded = sum(rows.get("recorded", []))
    if recorded == rows["measured"].count() > 0:
        return text + RECORDED
    return f"{text} ({recorded} of them recorded)" if recorded else text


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
            "figure": rows["figure"].mask(rows["recorded"], rows["figure"] + RECORDED),
            "published (%)": [f"{value:.2f}" for value in rows["published"]],
            "measured (%)": text("measured"),
            "95% interval": [interval.replace("– to –", "–") for interval in intervals],
            "n": rows["n"].astype("string").fillna("–"),
            "verdict": rows["verdict"],
        }
    ).reset_index(drop=True)


def show_verdicts(rows: pd.DataFrame, title: str, out: str | Path = "", name: str = "") -> None:
    """Show some rows as a table and as a chart, which is saved if this run measured any."""
    say(f"**{title}: {tally_text(rows)}.**")
    table = side_by_side(rows)
    show_table(table)
    # Error rates differ in scale, so each kind gets a panel.
    panels = (rows["measure"].str.upper() + ", lower is better").where(rows["lower_is_better"], "")
    points = rows.assign(setting=table["figure"].to_numpy(), dataset=panels, rank1=rows["measured"])
    if len(points := points.dropna(subset="measured")):
        chart = plot_rates(points, title, "Per cent, with a 95% interval", stacked=True)
        show_chart(chart, "" if points["recorded"].all() else out, name)
