"""The file of verdicts on circles. A verdict on circles that were moved is a correction."""

import os
import re
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

import pandas as pd

from irislib import paths
from irislib.datasets.csv_files import CsvFile, Row, open_csv
from irislib.datasets.dataset import Dataset
from irislib.datasets.records import CIRCLE_COLUMNS, EYE_COLUMNS
from irislib.errors import DatasetError, ParameterError
from irislib.segmentation import Circle, Eye

SAME_CIRCLE = 0.025
"""Two circles are the same if they are nowhere farther apart than this share of the iris radius."""

VERDICTS = ("right", "wrong")
COLUMNS = ["id", *CIRCLE_COLUMNS, "verdict"]
_OF_A_CORRECTION = [name for name in (*EYE_COLUMNS, "image") if name not in COLUMNS]

# What spreadsheets make of an id such as 1/2/3. No id has a leading zero, a year or a month's name.
_DATE = re.compile(
    r"(?![1-9]\d{0,2}(/[1-9]\d{0,2}){2}$)"
    r"(\d{5}|\d+([./-] ?\d+){2}\.?|"
    r"\d+[ -][^\W\d]{3,}[ -]\d+|[^\W\d]{3,} \d+, \d+)([ T][\d:]+( [AP]M)?)?"
)

FilePath = str | os.PathLike[str]


def own_file(data: Dataset) -> Path:
    """Where the verdicts that you give in notebook 02 are kept."""
    path = paths.data_folder() / "reviews" / f"{data.name}.csv"
    with suppress(DatasetError):
        open_csv(path, ("path", "label"))  # the set's own listing may lie there
        return path.with_stem(f"{data.name}-verdicts")
    return path


def read_rows(path: FilePath) -> list[dict[str, Any]]:
    """The rows of a verdict file, oldest first; none if it does not exist."""
    table = _open(path)
    return [_read_row(table, row) for row in table.rows]


def read_verdicts(path: FilePath) -> pd.DataFrame:
    """The same as a table of ids, circles and verdicts."""
    return pd.DataFrame(read_rows(path), columns=COLUMNS).astype(
        dict.fromkeys(CIRCLE_COLUMNS, float)
    )


def record(
    path: FilePath, sample_id: str, eye: Eye, verdict: str, **correction: str | float
) -> None:
    """Add a verdict on these circles to a file, at once. It outranks earlier ones on them.

    A correction also gives the record of the eye before it was moved, and its `image_key`.
    """
    if verdict not in VERDICTS:
        raise ParameterError(f"verdict {verdict!r} is unknown: use right or wrong.")
    read_rows(path)  # a damaged file is named, and left as it is
    numbers = (round(float(value), 2) for value in (*eye.pupil, *eye.limbus))
    cells: list[str | float] = [sample_id, *numbers, verdict]
    row = correction | dict(zip(COLUMNS, cells, strict=True))
    _open(path).with_columns(row).add(row)


def undo(path: FilePath) -> str | None:
    """Remove the last verdict from a file, and return its sample's id; None if there is none."""
    table = _open(path)
    if not table.rows:
        return None
    table.remove(table.rows[-1])
    return table.rows[-1].cells["id"]


def image_key(data: Dataset, position: int) -> str:
    """Ties a correction to its photograph, since two folders may share a name and ids."""
    return f"sha256:{data.digests[position][:16]}"


def corrections(data: Dataset, path: FilePath | None = None) -> dict[int, dict[str, Any]]:
    """The record of each accepted correction that still stands, by position in the set."""
    positions = {sample_id.strip(): at for at, sample_id in enumerate(data.samples["id"])}
    standing: dict[int, dict[str, Any]] = {}
    for row in read_rows(path or own_file(data)):
        at, right = positions.get(row["id"]), row["verdict"] == "right"
        if at is None or row["image"] not in ("", image_key(data, at)):
            continue
        if row["image"] and right:
            standing[at] = row
        elif at in standing and (
            row["image"] or same_circles(circles_of(standing[at]), row) != right
        ):
            del standing[at]
    return {
        at: {name: row[name] for name in EYE_COLUMNS if name in row} for at, row in standing.items()
    }


def corrected(data: Dataset, path: FilePath | None = None) -> Dataset:
    """The set with its `corrections` in place of any search."""
    file = Path(path or own_file(data)).expanduser()
    if path and not file.is_file():
        raise DatasetError(f"{file} does not exist. Give a file of verdicts, or True for your own.")
    if not (found := corrections(data, file)):
        return data
    records = data.samples.reindex(columns=EYE_COLUMNS).to_dict("index") | found
    samples = data.samples.assign(**pd.DataFrame.from_dict(records, orient="index"))
    if "mask" in samples:
        samples.loc[list(found), "mask"] = None
    return replace(data, samples=samples)


def circles_of(row: dict[str, Any]) -> Eye:
    """A row's two circles."""
    numbers = [row[name] for name in CIRCLE_COLUMNS]
    return Eye(numbers[:3], numbers[3:])


def same_circles(eye: Eye, row: dict[str, Any]) -> bool:
    """Whether a row's verdict is on this eye's circles."""
    numbers = [row[name] for name in CIRCLE_COLUMNS]
    pupil, limbus = Circle(*numbers[:3]), Circle(*numbers[3:])
    return max(eye.pupil.gap(pupil), eye.limbus.gap(limbus)) <= SAME_CIRCLE * limbus.radius


def _open(path: FilePath) -> CsvFile:
    file = Path(path)
    if file.exists() and file.stat().st_size:
        return open_csv(file, COLUMNS, _OF_A_CORRECTION)
    return CsvFile(file, [",".join(COLUMNS) + "\n"], ",", COLUMNS, [])


def _read_row(table: CsvFile, row: Row) -> dict[str, Any]:
    sample_id, verdict = row.cells["id"], row.cells["verdict"].casefold()
    if _DATE.fullmatch(sample_id):
        raise DatasetError(
            f"{table.where(row)}: the id {sample_id} looks like a date, which a spreadsheet makes "
            "of an id such as 1/2/3. Restore the ids, and import that column as text."
        )
    if verdict not in VERDICTS:
        raise DatasetError(f"{table.where(row)}: the verdict is {verdict!r}. Use right or wrong.")
    eye = table.record(row)
    if not sample_id or pd.isna(eye["pupil_x"]):
        raise DatasetError(
            f"{table.where(row)}: the id or the circles are empty. Restore them, or delete the row."
        )
    image = row.cells.get("image", "") if eye.get("found") else ""
    return eye | {"id": sample_id, "verdict": verdict, "image": image}
