"""Read a CSV that lists a set's images and their labels, and perhaps their circles and masks."""

import os
import unicodedata
from dataclasses import replace
from pathlib import Path

import pandas as pd

from irislib.datasets.csv_files import CsvFile, Row, open_csv
from irislib.datasets.dataset import Dataset, Sample, assemble, some
from irislib.datasets.folders import (
    is_litter,
    number_shots,
    read_session,
    refuse_two_spellings,
    short_ids,
    whole_number,
)
from irislib.datasets.records import CIRCLE_COLUMNS, EYE_COLUMNS
from irislib.errors import DatasetError

_OPTIONAL = ("session", "shot", "person", *EYE_COLUMNS, "mask")


def read_listing(listing: Path, name: str) -> Dataset:
    """The set in a CSV with the columns path and label, and any of the optional ones."""
    table = open_csv(listing, ("path", "label"), _OPTIONAL)
    rows = _rows_by_path(table)
    data = assemble(name, _samples(table, rows))
    ordered = [rows[path] for path in data.samples.path]
    samples = data.samples
    if absent := [column for column in CIRCLE_COLUMNS if column not in table.header]:
        if len(absent) < len(CIRCLE_COLUMNS):
            raise DatasetError(
                f"{listing} has no column {absent[0]}. Give all of {', '.join(CIRCLE_COLUMNS)}, "
                "or none."
            )
    else:
        samples = samples.join(pd.DataFrame(map(table.record, ordered)))
    if "mask" in table.header:
        masks = [_mask(table, row, rows) for row in ordered]
        samples = samples.assign(mask=pd.Series(masks, dtype=object))
    return replace(data, samples=samples)


def _rows_by_path(table: CsvFile) -> dict[Path, Row]:
    if not table.rows:
        raise DatasetError(f"{table.path} lists no images. Add a row for each below the header.")
    used = [c for c in ("label", "session", "shot") if any(r.cells.get(c) for r in table.rows)]
    if "label" not in used:
        raise DatasetError(
            f"{table.path} has no labels. Fill in `label` in each row, with a name for the eye "
            "that the image shows."
        )
    rows: dict[Path, Row] = {}
    for row in table.rows:
        if empty := [column for column in ("path", *used) if not row.cells[column]]:
            raise DatasetError(
                f"{table.where(row)}: the {empty[0]} is empty. Fill it in or delete the row."
            )
        path = _locate(row.cells["path"], table.path.parent)
        if not is_litter(path.name) and rows.setdefault(path, row) is not row:
            raise DatasetError(
                f"{table.where(row)}: {row.cells['path']} is already listed on line "
                f"{rows[path].line}. Delete one of the rows."
            )
    if missing := [f"{path} (line {row.line})" for path, row in rows.items() if _absent(path)]:
        raise DatasetError(
            f"{table.path} lists files that are not there: {some(missing)}. "
            "Give each path in full, or from the folder that holds the CSV."
        )
    return rows


def _samples(table: CsvFile, rows: dict[Path, Row]) -> list[Sample]:
    samples = []
    sessions: dict[int, str] = {}
    owners: dict[str, str] = {}
    for sample_id, (path, row) in zip(short_ids(list(rows)), rows.items(), strict=True):
        where, cells = table.where(row), row.cells
        label, person = _as_shown(cells["label"]), _as_shown(cells.get("person", ""))
        if person and owners.setdefault(label, person) != person:
            raise DatasetError(
                f"{where}: the eye {label} belongs to {person} here, and to {owners[label]} "
                "above. Give each eye a label that no other person's eye has."
            )
        session = read_session(cells.get("session") or "1", where, sessions)
        shot = whole_number(cells["shot"], f"{where}: the shot") if cells.get("shot") else -1
        samples.append(Sample(sample_id, label, session, shot, path))
    refuse_two_spellings(samples)
    return number_shots(sample._replace(person=owners.get(sample.label, "")) for sample in samples)


def _mask(table: CsvFile, row: Row, images: dict[Path, Row]) -> Path | None:
    if not (cell := row.cells["mask"]):
        return None
    path = _locate(cell, table.path.parent)
    if _absent(path):
        raise DatasetError(
            f"{table.where(row)}: the mask {path} is not there. Give its path in full, or from "
            "the folder that holds the CSV, or leave the cell empty."
        )
    if path in images:
        raise DatasetError(
            f"{table.where(row)}: the mask {cell} is listed as an image on line "
            f"{images[path].line}. Delete that row, or correct the mask's path."
        )
    return path


def _as_shown(cell: str) -> str:
    """Names that look the same in a spreadsheet must be the same."""
    return unicodedata.normalize("NFC", " ".join(cell.split()))


def _absent(path: Path) -> bool:
    return not os.path.lexists(path) or path.is_dir()


def _locate(cell: str, folder: Path) -> Path:
    # macOS and Linux may spell the same accent differently in a file name and in a cell.
    spellings = [cell, unicodedata.normalize("NFC", cell), unicodedata.normalize("NFD", cell)]
    names = [os.fsdecode(text.replace("\\", "/").encode()) for text in spellings]
    paths = [Path(os.path.normpath(folder / name)) for name in names]
    return next((path for path in paths if os.path.lexists(path)), paths[0])
