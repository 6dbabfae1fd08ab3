"""Read the CSV of a paper's published figures."""

import re
from pathlib import Path
from typing import NamedTuple

import pandas as pd

from irislib.datasets import KNOWN
from irislib.datasets.csv_files import CsvFile, Row, open_csv
from irislib.errors import DatasetError

_REQUIRED = ("dataset", "measure", "published")
_OPTIONAL = ("table", "colour", "rings", "distance", "better", "counted", "section", "figure")
# A measure's direction is known by its first word.
_HIGHER = ("crr", "rank", "accuracy", "segmentation", "tar", "gar", "auc")
_LOWER = ("eer", "far", "frr", "fmr", "fnmr", "fpir", "fnir", "error")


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
    """The fields of `Figure`, with ``lower_is_better``, ``counted``, ``section`` and ``figure``."""
    file = open_csv(path, _REQUIRED, _OPTIONAL)
    if not file.rows:
        raise DatasetError(f"{path} lists no figure. Add a row for each, below the header.")
    table = pd.DataFrame(_read_row(file, row) for row in file.rows).astype({"rings": "Int64"})
    if (twice := table.duplicated(list(Figure._fields))).any():
        where = file.where(file.rows[twice.argmax()])
        raise DatasetError(f"{where} repeats a figure. Give each a measure or table of its own.")
    return table


def _read_row(file: CsvFile, row: Row) -> dict[str, object]:
    cells, where = dict.fromkeys(_OPTIONAL, "") | row.cells, file.where(row)
    dataset, measure, table = cells["dataset"], cells["measure"], cells["table"]
    if empty := [name for name in _REQUIRED if not cells[name]]:
        raise DatasetError(f"{where}: {empty[0]} is empty. Fill it in.")
    if dataset not in KNOWN and (meant := re.sub(r"[\s_]", "-", dataset.casefold())) in KNOWN:
        raise DatasetError(f"{where}: no set is named {dataset}. Write {meant}.")
    row.cells["published"] = cells["published"].rstrip("%").strip()
    if not 0 <= (published := file.number(row, "published")) <= 100:
        raise DatasetError(f"{where}: published is {published}. Give a percentage from 0 to 100.")
    word = re.split(r"[^a-z]", measure.casefold())[0]
    known = "higher" if word in _HIGHER else "lower" if word in _LOWER else ""
    if (better := cells["better"].casefold() or known) not in ("higher", "lower"):
        raise DatasetError(
            f"{where}: is a higher or a lower {measure} better? Write higher or lower in a "
            "column named better."
        )
    rings = round(file.number(row, "rings")) if cells["rings"] else None
    colour = cells["colour"].casefold() in ("true", "yes", "1")
    figure = Figure(table, dataset, colour, rings, cells["distance"] or None, measure, published)
    return figure._asdict() | {
        "lower_is_better": better == "lower",
        "counted": cells["counted"].casefold() not in ("false", "no", "0"),
        "section": cells["section"] or (f"Table {table}" if table else "Its figures"),
        "figure": cells["figure"] or f"{measure} on {dataset}",
    }
