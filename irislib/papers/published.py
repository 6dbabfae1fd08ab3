"""The papers' figures, and the rows of tables.csv that set ours beside them."""

from collections.abc import Callable
from typing import Literal, NamedTuple

import pandas as pd

from irislib import paths
from irislib.evaluation.metrics import wilson

Paper = Literal["arp-sdh", "run-length"]
Verdict = Literal["better", "matches", "worse", "not run"]
VERDICTS: tuple[Verdict, ...] = ("better", "matches", "worse", "not run")

TITLES = {
    "III": "UBIRIS in grey",
    "IV": "UBIRIS in colour",
    "V": "UPOL in grey",
    "VI": "UPOL in colour",
    "VII": "FAR and FRR",
    "VIII": "segmentation",
    "IX": "against earlier systems",
}
"""What each table of the ARP + SDH paper is about."""

ERROR_RATES = ("far", "frr")
"""The measures for which lower is better."""


class Figure(NamedTuple):
    """One published percentage. ``rings`` and ``distance`` are None where they do not apply."""

    table: str
    dataset: str
    colour: bool
    rings: int | None
    distance: str | None
    measure: str
    published: float


class Measurement(NamedTuple):
    """A fraction from 0 to 1, its 95% interval, and the number of trials behind it."""

    measured: float
    low: float
    high: float
    n: int


COLUMNS = (*Figure._fields, *Measurement._fields, "verdict")
_TYPES = {"rings": "Int64", "n": "Int64", "measured": "float", "low": "float", "high": "float"}


def proportion(count: int, n: int) -> Measurement:
    """``count`` out of ``n``, with its Wilson interval."""
    return Measurement(count / n, *wilson(count, n), n)


def paper_of(table: str) -> Paper:
    """The paper that a value of the ``table`` column belongs to."""
    return "run-length" if table.startswith("RLM") else "arp-sdh"


def figures(paper: Paper) -> list[Figure]:
    """Every figure that the paper's text gives, from data/published.csv."""
    frame = pd.read_csv(paths.DATA / "published.csv", dtype={"rings": "Int64"})
    rows = frame.astype(object).where(frame.notna(), None).to_numpy()
    return [figure for figure in map(Figure._make, rows) if paper_of(figure.table) == paper]


def verdict(figure: Figure, low: float, high: float) -> Verdict:
    """How our interval, in percent, stands to the published figure."""
    if low <= figure.published <= high:
        return "matches"
    above = low > figure.published
    return "worse" if above == (figure.measure in ERROR_RATES) else "better"


def compare(paper: Paper, measure: Callable[[Figure], Measurement | None]) -> pd.DataFrame:
    """The paper's rows of tables.csv, in percent.

    Parameters
    ----------
    measure
        Gives our measurement of a figure, or None for "not run". It must give None unless the
        figure's own data set is at hand and whole.
    """
    return pd.DataFrame(
        [_row(figure, measure(figure)) for figure in figures(paper)], columns=list(COLUMNS)
    ).astype(_TYPES)


def recorded(paper: Paper) -> pd.DataFrame:
    """The paper's rows from the recorded reference run; all "not run" if there is none."""
    path = paths.REFERENCE / "tables.csv"
    if not path.is_file():
        return compare(paper, lambda figure: None)
    rows = pd.read_csv(path).astype(_TYPES)
    return rows[rows["table"].map(paper_of) == paper].reset_index(drop=True)


def _row(figure: Figure, measurement: Measurement | None) -> tuple[object, ...]:
    if measurement is None:
        return (*figure, None, None, None, None, "not run")
    decimals = 2 if figure.published >= 1 else 4  # FAR is a few hundredths of a percent
    measured, low, high = (round(100 * float(value), decimals) for value in measurement[:3])
    return (*figure, measured, low, high, measurement.n, verdict(figure, low, high))
