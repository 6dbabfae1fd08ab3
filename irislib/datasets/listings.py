"""Read a CSV that lists a set's images and their labels, and perhaps their circles and masks."""

import os
import unicodedata
import warnings
from collections import defaultdict
from dataclasses import replace
from pathlib import Path

import pandas as pd

from irislib.datasets.csv_files import MISSING, CsvFile, Row, open_csv
from irislib.datasets.dataset import Dataset, assemble, some
from irislib.datasets.folders import read_samples
from irislib.datasets.records import CIRCLE_COLUMNS, EYE_COLUMNS, NOT_FOUND, image_key, recorded_key
from irislib.errors import DatasetError
from irislib.files import digest_if_readable, files_below
from irislib.images import SUFFIXES
from irislib.output import is_litter

_OPTIONAL = ("session", "shot", "person", *EYE_COLUMNS, "mask")


def read_listing(listing: Path, name: str) -> Dataset:
    """The set in a CSV with the columns path and label, and any of the optional ones."""
    table = open_csv(listing, ("path", "label"), _OPTIONAL)
    rows = _rows_by_path(table)
    data = assemble(
        name, read_samples({path: _described(table, row) for path, row in rows.items()})
    )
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
    keys = [_bound_key(row) for row in ordered]
    changed = [
        f"{row.cells['path']} (line {row.line})"
        for row, key, digest in zip(ordered, keys, data.digests, strict=True)
        if key not in ("", image_key(digest))
    ]
    if changed:
        raise DatasetError(
            f"{listing} has the circles of other pictures than these files now hold: "
            f"{some(changed)}. Correct the paths, or measure the images again. If a picture was "
            "only saved again, with every pixel in its place, empty its cell under `image`."
        )
    return replace(data, samples=samples.assign(image=keys) if any(keys) else samples)


def _bound_key(row: Row) -> str:
    """Only a row that says where the iris is needs the very picture that it was made from."""
    has_circles = row.cells.get("pupil_x", "") not in MISSING
    is_placed = has_circles or row.cells.get("mask") or row.cells.get("found") == NOT_FOUND
    return recorded_key(row.cells) if is_placed else ""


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
        path = _locate(row.cells["path"], table.path)
        if not is_litter(path.name) and rows.setdefault(path, row) is not row:
            raise DatasetError(
                f"{table.where(row)}: {row.cells['path']} is already listed on line "
                f"{rows[path].line}. Delete one of the rows."
            )
    _follow_renames(rows, table.path)
    if missing := [f"{path} (line {row.line})" for path, row in rows.items() if _absent(path)]:
        raise DatasetError(
            f"{table.path} lists files that are not there: {some(missing)}. "
            "Give each path in full, or from the folder that holds the CSV. A measures.csv also "
            "finds its images if you put it beside their folder."
        )
    return rows


def _follow_renames(rows: dict[Path, Row], listing: Path) -> None:
    """Find lost images by their digests: in what is left of their folders, or beside the CSV."""
    lost = {path: key for path in filter(_absent, rows) if (key := recorded_key(rows[path].cells))}
    if not lost:
        return
    names = {path.name for path in lost}
    folders = {path.parent for path in lost}
    left = {next((p for p in path.parents if p.is_dir()), listing) for path in [*lost, listing]}
    # A home folder is too large to search, and only a file with a lost name or place is read.
    tops = (top for top in left if not Path.home().is_relative_to(top))
    near = {path for top in tops for path in files_below(top).values()} - rows.keys()
    unlisted = defaultdict(list)
    for path in sorted(near, reverse=True):
        if path.name in names or (path.parent in folders and path.suffix.lower() in SUFFIXES):
            unlisted[image_key(digest_if_readable(path))].append(path)
    moves = []
    for path, key in lost.items():
        if unlisted[key]:
            found = unlisted[key].pop()
            rows[found] = rows.pop(path)
            moves.append(f"{found} (line {rows[found].line})")
    if moves:
        warnings.warn(
            f"Images of {listing} have moved, and are used where they are now: {some(moves)}. "
            "To leave one out, delete its row.",
            stacklevel=1,
        )


def _described(table: CsvFile, row: Row) -> tuple[str, dict[str, str]]:
    names = {name: _as_shown(row.cells.get(name, "")) for name in ("label", "person")}
    return table.where(row), row.cells | names


def _mask(table: CsvFile, row: Row, images: dict[Path, Row]) -> Path | None:
    if not (cell := row.cells["mask"]):
        return None
    path = _locate(cell, table.path)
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


def _locate(cell: str, listing: Path) -> Path:
    # macOS and Linux may spell the same accent differently in a file name and in a cell.
    spellings = [cell, unicodedata.normalize("NFC", cell), unicodedata.normalize("NFD", cell)]
    names = [os.fsdecode(text.replace("\\", "/").encode()) for text in spellings]
    folders = listing.parent, listing.resolve().parent  # a link changes what ".." means
    paths = [Path(os.path.normpath(folder / name)) for folder in folders for name in names]
    return next((path for path in paths if os.path.lexists(path)), paths[0])
