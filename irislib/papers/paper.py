"""What a paper is: its published figures, and the rows of tables.csv that set ours beside them."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd

from irislib.datasets import Dataset
from irislib.evaluation import experiments, wilson
from irislib.files import read_csv
from irislib.output import Output

VERDICTS = {
    "better": "beat",
    "matches": "match",
    "worse": "fall short of",
    "not run": "did not run",
}
"""How one of our figures can stand to the published one, and the verb that says so."""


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


class Verdict(NamedTuple):
    """Whether a paper reproduces, why we say so, and a note if any of the figures are recorded."""

    answer: str
    evidence: str
    source: str

    def __str__(self) -> str:
        return " ".join(self).strip()

    def _repr_markdown_(self) -> str:
        return f"**{self.answer}** {self.evidence}\n\n{self.source}"


COLUMNS = (*Figure._fields, *Measurement._fields, "verdict", "counted")
_TYPES = {"table": "str", "rings": "Int64", "distance": "string", "n": "Int64"}
_TYPES |= dict.fromkeys(("published", "measured", "low", "high"), "float")


def proportion(count: int, n: int) -> Measurement:
    """``count`` out of ``n``, with its Wilson interval."""
    return Measurement(count / n, *wilson(count, n), n)


def tally(rows: pd.DataFrame) -> dict[str, int]:
    """How many of the rows have each verdict."""
    return {name: count for name in VERDICTS if (count := sum(rows["verdict"] == name))}


@dataclass(frozen=True)
class Paper:
    """A paper whose figures irislib measures again.

    Attributes
    ----------
    folder
        Holds ``published.csv``, with the columns ``table``, ``dataset``, ``measure`` and
        ``published`` in per cent, and any others of `Figure`. ``section`` and ``figure`` may name
        a row. ``counted`` is False for a second reading of a figure, or another paper's figure.
    measure
        Given a whole known set and the figures that were published on it, measures each.
    evidence
        Given the rows of `shown`, sets our figure beside the paper's and names the main caveat.
    note
        What a reader of the tables should know.
    error_rates
        The measures for which lower is better.
    """

    folder: Path
    title: str
    measure: Callable[[Dataset, list[Figure]], Iterable[Measurement]]
    evidence: Callable[[pd.DataFrame], str] = lambda rows: ""
    note: str = ""
    error_rates: tuple[str, ...] = ()

    @cached_property
    def published(self) -> pd.DataFrame:
        """The folder's ``published.csv``, with defaults for the columns that it leaves out."""
        table = read_csv(self.folder / "published.csv", text=["table"])
        defaults: dict[str, Any] = {"colour": False, "rings": None, "distance": None}
        defaults |= {"section": "Table " + table["table"], "figure": table["measure"]}
        return pd.DataFrame(defaults | {"counted": True} | dict(table)).astype({"rings": "Int64"})

    @cached_property
    def figures(self) -> list[Figure]:
        """Every figure that the paper's text gives, once for each reading of it."""
        table = self.published[list(Figure._fields)]
        return list(map(Figure._make, table.astype(object).where(table.notna(), None).to_numpy()))

    @property
    def file(self) -> str:
        """Where a notebook leaves the paper's rows, within its output folder."""
        return f"published/{self.folder.name.replace('_', '-')}.csv"

    def fits(self, data: Dataset) -> bool:
        """Whether this is one of the paper's sets, whole and uncorrected. No other fills a row."""
        untouched = data.whole and "pupil_x" not in data.samples
        return untouched and any(figure.dataset == data.known for figure in self.figures)

    def reproduce(self, datasets: Iterable[Dataset], out: str | Path = "") -> pd.DataFrame:
        """Measure what these sets allow, write that into `out`, and return it as `shown`."""
        measured: dict[Figure, Measurement] = {}
        for data in filter(self.fits, datasets):
            own = [figure for figure in self.figures if figure.dataset == data.known]
            measured |= zip(own, self.measure(data, own), strict=True)
        rows = self.rows(measured)
        if out:
            Output.at(out).write(self.file, rows)
        return self.shown(rows)

    def rows(self, measured: Mapping[Figure, Measurement]) -> pd.DataFrame:
        """The paper's rows of tables.csv, in per cent. What was not measured is "not run"."""
        rows = [(*figure, *self._judged(figure, measured.get(figure))) for figure in self.figures]
        table = pd.DataFrame(rows, columns=COLUMNS[:-1]).astype(_TYPES)
        return table.assign(counted=self.published["counted"])

    def shown(self, tables: pd.DataFrame | None = None) -> pd.DataFrame:
        """The paper's rows of a tables.csv, with the reference run's in place of those not run.

        It adds the columns ``recorded``, ``section``, ``figure`` and ``lower_is_better``.
        """
        rows, before = map(self._own, (tables, experiments.recorded("tables.csv")))
        recorded = rows["measured"].isna() & before["measured"].notna()
        rows[recorded] = before[recorded]
        rows = rows.join(self.published[["counted", "section", "figure"]])
        return rows.assign(recorded=recorded, lower_is_better=rows.measure.isin(self.error_rates))

    def verdict(self, rows: pd.DataFrame | None = None) -> Verdict:
        """The verdict on the rows of `shown`, by default the reference run's.

        A paper reproduces if none of our counted figures is worse than its own. It largely
        reproduces if fewer than half are, and its highest figure is not among them.
        """
        rows = self.shown() if rows is None else rows
        counted = rows[rows["counted"]]
        judged = counted.dropna(subset="measured")
        if judged.empty:
            return Verdict(f"{self.title} is not judged.", "None of its sets was whole.", "")
        worse = judged["verdict"] == "worse"
        answer = "largely reproduces" if worse.any() else "reproduces"
        if worse.mean() >= 0.5 or worse[judged["published"] == judged["published"].max()].any():
            answer = "does not reproduce"
        *most, last = (f"{VERDICTS[name]} {count}" for name, count in tally(counted).items())
        counts = f"Of its {len(counted)} figures, we {', '.join(most)}{' and ' * bool(most)}{last}."
        recorded = "All" if judged["recorded"].all() else judged["recorded"].sum()
        source = f"{recorded} of our figures are recorded from an earlier run on the real images."
        evidence = f"{self.evidence(rows)} {counts}".strip()
        return Verdict(f"{self.title} {answer}.", evidence, source if recorded else "")

    def _own(self, tables: pd.DataFrame | None) -> pd.DataFrame:
        keys, mine = list(Figure._fields), self.rows({}).drop(columns="counted")
        if tables is None or tables.empty:
            return mine
        known = tables[mine.columns].astype(_TYPES).drop_duplicates(keys)
        return mine[keys].merge(known, "left").fillna({"verdict": "not run"})

    def _judged(self, figure: Figure, measurement: Measurement | None) -> tuple[object, ...]:
        if measurement is None:
            return None, None, None, None, "not run"
        decimals = 2 if figure.published >= 1 else 4
        measured, low, high = (round(100 * float(value), decimals) for value in measurement[:3])
        worse = (low > figure.published) == (figure.measure in self.error_rates)
        verdict = "matches" if low <= figure.published <= high else "worse" if worse else "better"
        return measured, low, high, measurement.n, verdict
