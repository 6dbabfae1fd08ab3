"""Read a CSV that lists a set's images and their labels, and perhaps their circles and masks."""

import os
import unicodedata
import warnings
from collections import defaultdict
from dataclasses import replace
from pathlib import Path
from typing import Any

import pandas as pd

from irislib.datasets.csv_files import MISSING, CsvFile, Row, open_csv
from irislib.datasets.dataset import Dataset, assemble, some
from irislib.datasets.labelling import read_samples
from irislib.datasets.records import CIRCLE_COLUMNS, EYE_COLUMNS, NOT_FOUND, image_key, recorded_key
from irislib.errors import DatasetError
from irislib.files import digest_if_readable, files_below
from irislib.images import SUFFIXES
from irislib.output import is_litter

_REQUIRED = ("path", "label")
_OPTIONAL = ("session", "shot", "person", *EYE_COLUMNS, "mask")


def read_listing(listing: Path, name: str) -> Dataset:
    """The set in a CSV with the columns path and label, and any of the optional ones."""
    table = open_csv(listing, _REQUIRED, _OPTIONAL)
    absent = [column for column in CIRCLE_COLUMNS if column not in table.header]
    if 0 < len(absent) < len(CIRCLE_COLUMNS):
        raise DatasetError(
            f"{listing} has no column {absent[0]}. Give all of {', '.join(CIRCLE_COLUMNS)}, "
            "or none."
        )
    rows = _rows_by_path(table)
    described = {}
    for path, row in rows.items():
        cells = {column: _as_shown(cell) for column, cell in row.cells.items()}
        described[path] = table.where(row), cells
    data = assemble(name, read_samples(described))

    eyes = []
    changed = []
    for path, digest in zip(data.samples.path, data.digests, strict=True):
        row = rows[path]
        eyes.append(_eye_columns(table, row, rows))
        if _bound_key(row) not in ("", image_key(digest)):
            changed.append(f"{row.cells['path']} (line {row.line})")
    if changed:
        raise DatasetError(
            f"{listing} has the circles of other pictures than these files now hold: "
            f"{some(changed)}. Correct the paths, or measure the images again. If a picture was "
            "only saved again, with every pixel in its place, empty its cell under `image`."
        )
    return replace(data, samples=data.samples.join(pd.DataFrame(eyes)))


def _eye_columns(table: CsvFile, row: Row, images: dict[Path, Row]) -> dict[str, Any]:
    """What a row says of where the iris is, under the columns that the file has."""
    columns = {}
    if "pupil_x" in row.cells:
        columns = table.record(row)
        table.require_eye(row, columns)
    if "mask" in row.cells:
        columns["mask"] = _mask(table, row, images)
    if "image" in row.cells:
        columns["image"] = _bound_key(row)
    return columns


def _bound_key(row: Row) -> str:
    """Only a row that says where the iris is needs the very picture that it was made from."""
    has_circles = row.cells.get("pupil_x", "") not in MISSING
    if has_circles or row.cells.get("mask") or row.cells.get("found") == NOT_FOUND:
        return recorded_key(row.cells)
    return ""


def _rows_by_path(table: CsvFile) -> dict[Path, Row]:
    """Each row, by the file that it names. Every such file exists."""
    if not table.rows:
        raise DatasetError(f"{table.path} lists no images. Add a row for each below the header.")
    filled = {column for row in table.rows for column, cell in row.cells.items() if cell}
    if "label" not in filled:
        raise DatasetError(
            f"{table.path} has no labels. Fill in `label` in each row, with a name for the eye "
            "that the image shows."
        )
    # If one row has a session or a shot, an empty one is an oversight, and no default.
    needed = ["path", "label", *filled.intersection(["session", "shot"])]
    rows: dict[Path, Row] = {}
    for row in table.rows:
        for column in needed:
            if not row.cells[column]:
                raise DatasetError(
                    f"{table.where(row)}: the {column} is empty. Fill it in or delete the row."
                )
        cell = row.cells["path"]
        path = _locate(cell, table.path)
        if earlier := rows.get(path):
            raise DatasetError(
                f"{table.where(row)}: {cell} is already listed on line {earlier.line}. "
                "Delete one of the rows."
            )
        if not is_litter(path.name):
            rows[path] = row

    if lost := [path for path in rows if _is_absent(path)]:
        _follow_moves(rows, lost, table.path)
    return rows


def _follow_moves(rows: dict[Path, Row], lost: list[Path], listing: Path) -> None:
    """Give the rows of lost images to the files that now have their digests, or else stop."""
    findable = [path for path in lost if recorded_key(rows[path].cells)]
    by_key = defaultdict(list)
    for path in sorted(_candidates(findable, listing).difference(rows)):
        by_key[image_key(digest_if_readable(path))].append(path)

    moved = []
    missing = []
    for path in lost:
        row = rows.pop(path)
        key = recorded_key(row.cells)
        if key and (files := by_key[key]):
            found = files.pop(0)  # two rows of identical images get a file each
            rows[found] = row
            moved.append(f"{found} (line {row.line})")
        else:
            missing.append(f"{path} (line {row.line})")
    if missing:
        raise DatasetError(
            f"{listing} lists files that are not there: {some(missing)}. "
            "Give each path in full, or from the folder that holds the CSV. A measures.csv also "
            "finds its images if you put it beside their folder."
        )
    warnings.warn(
        f"Images of {listing} have moved, and are used where they are now: {some(moved)}. "
        "To leave one out, delete its row.",
        stacklevel=1,
    )


def _candidates(lost: list[Path], listing: Path) -> set[Path]:
    """The files that lost images may have become: in what is left of their folders, or by the CSV.

    To read every file would be slow, so one must have kept either its name or its folder.
    """
    names = {path.name for path in lost}
    folders = {path.parent for path in lost}
    nearest = {next(filter(Path.is_dir, path.parents), listing.parent) for path in lost}
    found = set()
    for top in {*nearest, listing.parent}:
        if not lost or Path.home().is_relative_to(top):  # a home folder is too large to search
            continue
        for path in files_below(top).values():
            if path.name in names or (path.parent in folders and path.suffix.lower() in SUFFIXES):
                found.add(path)
    return found


def _mask(table: CsvFile, row: Row, images: dict[Path, Row]) -> Path | None:
    cell = row.cells["mask"]
    if not cell:
        return None
    path = _locate(cell, table.path)
    if _is_absent(path):
        raise DatasetError(
            f"{table.where(row)}: the mask {path} is not there. Give its path in full, or from "
            "the folder that holds the CSV, or leave the cell empty."
        )
    if listed := images.get(path):
        raise DatasetError(
            f"{table.where(row)}: the mask {cell} is listed as an image on line {listed.line}. "
            "Delete that row, or correct the mask's path."
        )
    return path


def _as_shown(cell: str) -> str:
    """Text that looks the same in a spreadsheet must be the same."""
    return unicodedata.normalize("NFC", " ".join(cell.split()))


def _is_absent(path: Path) -> bool:
    return not os.path.lexists(path) or path.is_dir()


def _locate(cell: str, listing: Path) -> Path:
    """The file that a cell names; or its plainest reading, if there is no such file."""
    text = cell.replace("\\", "/")
    # macOS and Linux may spell the same accent differently in a file name and in a cell.
    spellings = [text, unicodedata.normalize("NFC", text), unicodedata.normalize("NFD", text)]
    names = [os.fsdecode(spelling.encode()) for spelling in spellings]
    folders = listing.parent, listing.resolve().parent  # a link changes what ".." means
    paths = [Path(os.path.normpath(folder / name)) for folder in folders for name in names]
    return next(filter(os.path.lexists, paths), paths[0])
