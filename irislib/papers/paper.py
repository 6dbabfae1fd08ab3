"""What a paper is: its published figures, and the rows of tables.csv that set ours beside them."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

import pandas as pd

from irislib.datasets import Dataset
from irislib.evaluation import experiments, wilson
from irislib.files import read_csv
from irislib.output import Output

VERDICTS = ("better", "matches", "worse", "not run")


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
_TYPES = {"table": "str", "rings": "Int64", "distance": "string", "n": "Int64"}
_TYPES |= dict.fromkeys(("published", "measured", "low", "high"), "float")


def proportion(count: int, n: int) -> Measurement:
    """``count`` out of ``n``, with its Wilson interval."""
    return Measurement(count / n, *wilson(count, n), n)


def _plain_names(figure: Figure) -> tuple[str, str]:
    return f"Table {figure.table}", f"{figure.dataset}, {figure.measure}"


@dataclass(frozen=True)
class Paper:
    """A paper whose figures irislib measures again.

    Attributes
    ----------
    folder
        Holds ``published.csv``, with the columns ``table``, ``dataset``, ``measure`` and
        ``published`` in per cent, and any others of `Figure`.
    measure
        Given a whole known set and the figures that were published on it, measures each.
    names
        The heading that a figure stands under, and its own name there.
    note
        What a reader of the verdicts should know, such as what was tuned on the data.
    error_rates
        The measures for which lower is better.
    """

    folder: Path
    title: str
    measure: Callable[[Dataset, list[Figure]], Iterable[Measurement]]
    names: Callable[[Figure], tuple[str, str]] = _plain_names
    note: str = ""
    error_rates: tuple[str, ...] = ()

    @cached_property
    def figures(self) -> list[Figure]:
        """Every figure that the paper's text gives."""
        table = read_csv(self.folder / "published.csv", text=["table"])
        table = table.assign(colour=table.get("colour", False)).reindex(columns=Figure._fields)
        cells = table.astype({"rings": "Int64"}).astype(object)
        return list(map(Figure._make, cells.where(table.notna(), None).to_numpy()))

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
        return pd.DataFrame(rows, columns=list(COLUMNS)).astype(_TYPES)

    def shown(self, tables: pd.DataFrame) -> pd.DataFrame:
        """The paper's rows of a tables.csv, with the reference run's in place of those not run.

        It adds the columns ``recorded``, ``section``, ``figure`` and ``lower_is_better``.
        """
        rows, before = map(self._own, (tables, experiments.recorded("tables.csv")))
        recorded = rows["measured"].isna() & before["measured"].notna()
        rows[recorded] = before[recorded]
        section, figure = zip(*map(self.names, self.figures), strict=True)
        lower = rows["measure"].isin(self.error_rates)
        return rows.assign(recorded=recorded, section=section, figure=figure, lower_is_better=lower)

    def _own(self, tables: pd.DataFrame) -> pd.DataFrame:
        keys = list(Figure._fields)
        known = tables.reindex(columns=COLUMNS).astype(_TYPES).drop_duplicates(keys)
        mine = self.rows({})
        if known.empty:
            return mine
        return mine[keys].merge(known, "left").fillna({"verdict": "not run"})

    def _judged(self, figure: Figure, measurement: Measurement | None) -> tuple[object, ...]:
        if measurement is None:
            return None, None, None, None, "not run"
        decimals = 2 if figure.published >= 1 else 4
        measured, low, high = (round(100 * float(value), decimals) for value in measurement[:3])
        worse = (low > figure.published) == (figure.measure in self.error_rates)
        verdict = "matches" if low <= figure.published <= high else "worse" if worse else "better"
        return measured, low, high, measurement.n, verdict
