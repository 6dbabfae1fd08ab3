"""Read the CSV of a paper's published figures."""

import re
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd

from irislib.datasets import KNOWN
from irislib.datasets.csv_files import CsvFile, Row, open_csv
from irislib.errors import DatasetError

_REQUIRED = ("dataset", "measure", "published")
_OPTIONAL = (
    "table", "colour", "rings", "distance", "better", "counted", "comparable", "section", "figure",
    "claim", "where",
)  # fmt: skip
# A measure's direction is known by its first word, unless a later one turns it round.
_HIGHER = ("crr", "rank", "accuracy", "segmentation", "tar", "gar", "auc")
_LOWER = ("eer", "far", "frr", "fmr", "fnmr", "fpir", "fnir", "error")
_REVERSING = {"err", "error", "errors", "miss", "misses", "loss", "failure", "failures"}
_TRUE = ("true", "yes", "y", "1", "1.0")
_FALSE = ("false", "no", "n", "0", "0.0")
_FLAGS = {"colour": "false", "counted": "true", "comparable": "true"}  # with their defaults


class Figure(NamedTuple):
    """One published percentage. ``rings`` and ``distance`` are None where they do not apply."""

    table: str
    dataset: str
    colour: bool
    rings: int | None
    distance: str | None
    measure: str
    published: float


FIGURE_COLUMNS = list(Figure._fields)


def read_published(path: Path) -> pd.DataFrame:
    """The fields of `Figure`, ``lower_is_better``, and the optional columns with their defaults."""
    file = open_csv(path, _REQUIRED, _OPTIONAL)
    if not file.rows:
        raise DatasetError(f"{path} lists no figure. Add a row for each, below the header.")
    table = pd.DataFrame(_read_row(file, row) for row in file.rows).astype({"rings": "Int64"})
    twice = table.duplicated(FIGURE_COLUMNS)
    if twice.any():
        where = file.where(file.rows[twice.argmax()])
        raise DatasetError(f"{where} repeats a figure. Give each a measure or table of its own.")
    return table


def _read_row(file: CsvFile, row: Row) -> dict[str, object]:
    line = file.where(row)
    cells: dict[str, Any] = {name: text for name, text in row.cells.items() if text}
    for name in _REQUIRED:
        if name not in cells:
            raise DatasetError(f"{line}: {name} is empty. Fill it in.")

    dataset = cells["dataset"]
    meant = re.sub(r"[\s_]", "-", dataset.casefold())
    if meant != dataset and meant in KNOWN:
        raise DatasetError(f"{line}: no set is named {dataset}. Write {meant}.")

    measure = cells["measure"]
    lower_is_better = _lower_is_better(measure, cells.pop("better", ""), line)
    numbers = {"published": _percentage(file, row, lower_is_better), "rings": None}
    if "rings" in cells:
        numbers["rings"] = round(file.number(row, "rings"))
    flags = {name: _truth(cells.get(name, usual), name, line) for name, usual in _FLAGS.items()}

    where = f"Table {cells['table']}" if "table" in cells else ""
    figure = cells.get("figure", f"{measure} on {dataset}")
    defaults = {
        "table": "",
        "distance": None,
        "section": where or "Its figures",
        "figure": figure,
        "claim": figure,
        "where": where,
    }
    return {**defaults, **cells, **numbers, **flags, "lower_is_better": lower_is_better}


def _percentage(file: CsvFile, row: Row, lower_is_better: bool) -> float:
    typed = row.cells["published"]
    row.cells["published"] = typed.rstrip("%").strip()
    published = file.number(row, "published")
    problem = f"{file.where(row)}: published is {published:g}"
    if not 0 <= published <= 100:
        raise DatasetError(f"{problem}. Give a percentage from 0 to 100.")
    if published <= 1 and not lower_is_better and "%" not in typed:
        raise DatasetError(
            f"{problem}, which looks like a fraction. Write {100 * published:g}, or "
            f"{published:g}% if it is truly so low."
        )
    return published


def _lower_is_better(measure: str, better: str, line: str) -> bool:
    """What the column ``better`` says or, if it is empty, what the measure's name does."""
    better = better.casefold()
    if not better:
        first, *rest = re.split(r"[^a-z]", measure.casefold())
        if first in _LOWER:
            return True
        if first in _HIGHER and _REVERSING.isdisjoint(rest):
            return False
    if better not in ("higher", "lower"):
        raise DatasetError(
            f"{line}: is a higher or a lower {measure} better? Write higher or lower in a "
            "column named better."
        )
    return better == "lower"


def _truth(text: str, column: str, line: str) -> bool:
    word = text.casefold()
    if word not in (*_TRUE, *_FALSE):
        raise DatasetError(f"{line}: {column} is {text!r}. Write true or false.")
    return word in _TRUE
