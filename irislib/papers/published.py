"""Read the CSV of a paper's published figures."""

import re
from pathlib import Path
from typing import NamedTuple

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
_TRUTHS = dict.fromkeys(["true", "yes", "y", "1", "1.0"], True)
_TRUTHS |= dict.fromkeys(["false", "no", "n", "0", "0.0"], False)


class Figure(NamedTuple):
    """One published percentage. ``rings`` and ``distance`` are None where they do not apply."""

    table: str
    dataset: str
    colour: bool
    rings: int | None
    distance: str | None
    measure: str
    published: float


def read_published(path: Path) -> pd.DataFrame:
    """The fields of `Figure`, ``lower_is_better``, and the optional columns with their defaults."""
    file = open_csv(path, _REQUIRED, _OPTIONAL)
    if not file.rows:
        raise DatasetError(f"{path} lists no figure. Add a row for each, below the header.")
    table = pd.DataFrame(_read_row(file, row) for row in file.rows).astype({"rings": "Int64"})
    if (twice := table.duplicated(list(Figure._fields))).any():
        where = file.where(file.rows[twice.argmax()])
        raise DatasetError(f"{where} repeats a figure. Give each a measure or table of its own.")
    return table


def _read_row(file: CsvFile, row: Row) -> dict[str, object]:
    cells = dict.fromkeys(_OPTIONAL, "") | row.cells
    line = file.where(row)
    if empty := [name for name in _REQUIRED if not cells[name]]:
        raise DatasetError(f"{line}: {empty[0]} is empty. Fill it in.")
    dataset = cells["dataset"]
    if dataset not in KNOWN and (meant := re.sub(r"[\s_]", "-", dataset.casefold())) in KNOWN:
        raise DatasetError(f"{line}: no set is named {dataset}. Write {meant}.")
    lower_is_better = _lower_is_better(cells, line)
    row.cells["published"] = cells["published"].rstrip("%").strip()
    published = file.number(row, "published")
    if not 0 <= published <= 100:
        raise DatasetError(f"{line}: published is {published}. Give a percentage from 0 to 100.")
    if published <= 1 and not lower_is_better and "%" not in cells["published"]:
        raise DatasetError(
            f"{line}: published is {published:g}, which looks like a fraction. Write "
            f"{100 * published:g}, or {published:g}% if it is truly so low."
        )
    table = cells["table"]
    name = cells["figure"] or f"{cells['measure']} on {dataset}"
    return {
        "table": table,
        "dataset": dataset,
        "colour": _truth(cells, "colour", line, default=False),
        "rings": round(file.number(row, "rings")) if cells["rings"] else None,
        "distance": cells["distance"] or None,
        "measure": cells["measure"],
        "published": published,
        "lower_is_better": lower_is_better,
        "counted": _truth(cells, "counted", line, default=True),
        "comparable": _truth(cells, "comparable", line, default=True),
        "section": cells["section"] or (f"Table {table}" if table else "Its figures"),
        "figure": name,
        "claim": cells["claim"] or name,
        "where": cells["where"] or (table and f"Table {table}"),
    }


def _lower_is_better(cells: dict[str, str], line: str) -> bool:
    first, *rest = re.split(r"[^a-z]", cells["measure"].casefold())
    known = ""
    if first in _LOWER:
        known = "lower"
    elif first in _HIGHER and _REVERSING.isdisjoint(rest):
        known = "higher"
    better = cells["better"].casefold() or known
    if better not in ("higher", "lower"):
        raise DatasetError(
            f"{line}: is a higher or a lower {cells['measure']} better? Write higher or lower in a "
            "column named better."
        )
    return better == "lower"


def _truth(cells: dict[str, str], column: str, line: str, *, default: bool) -> bool:
    word = cells[column].casefold()
    if word and word not in _TRUTHS:
        raise DatasetError(f"{line}: {column} is {cells[column]!r}. Write true or false.")
    return _TRUTHS.get(word, default)
