"""The file of verdicts on circles. A verdict on circles that were moved is a correction."""

import os
import re
import warnings
from collections import defaultdict
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

import pandas as pd

from irislib import paths
from irislib.datasets.csv_files import CsvFile, Row, open_csv
from irislib.datasets.dataset import Dataset, some
from irislib.datasets.records import CIRCLE_COLUMNS, EYE_COLUMNS, IMAGE_KEY, image_key, recorded_key
from irislib.errors import DatasetError, ParameterError
from irislib.segmentation import Circle, Eye

UNMOVED = 0.05
"""A `gap` below this is only the file's rounding."""

VERDICTS = ("right", "wrong")
COLUMNS = ["id", *CIRCLE_COLUMNS, "verdict"]
_OPTIONAL = [name for name in EYE_COLUMNS if name not in COLUMNS]

# What spreadsheets make of an id such as 1/2/3. No id has a leading zero, a year or a month's name.
_DATE = re.compile(
    r"(?![1-9]\d{0,2}(/[1-9]\d{0,2}){2}$)"
    r"(\d{5}|\d+([./-] ?\d+){2}\.?|"
    r"\d+[ -][^\W\d]{3,}[ -]\d+|[^\W\d]{3,} \d+, \d+)([ T][\d:]+( [AP]M)?)?"
)

FilePath = str | os.PathLike[str]


def own_files(data: Dataset) -> list[Path]:
    """The files with your verdicts on a set's images, the one in use last.

    They are known by their images' digests, so a set that is renamed keeps its file.
    """
    named = paths.data_folder() / "reviews" / f"{data.name}.csv"
    if _is_listing(named):
        named = named.with_stem(f"{data.name}-verdicts")
    keys = set(map(image_key, data.digests))
    files = []
    for path in sorted(named.parent.glob("*.csv"), key=lambda path: path.lstat().st_mtime_ns):
        with suppress(OSError):
            mentioned = IMAGE_KEY.findall(path.read_text("latin-1"))
            if keys.intersection(mentioned) and not _is_listing(path):
                files.append(path)
    return files if named in files else [named, *files]


def read_rows(path: FilePath) -> list[dict[str, Any]]:
    """The rows of a verdict file, oldest first; none if it does not exist."""
    table = _open(path)
    keys: dict[str, str] = {}
    rows = [_read_row(table, row) for row in table.rows]
    for row in rows:
        if not row.get("found"):  # version 2 named the image only in a correction
            row["image"] = row["image"] or keys.get(row["id"], "")
        keys[row["id"]] = row["image"]
    return rows


def history(data: Dataset, files: Sequence[FilePath]) -> list[tuple[int, dict[str, Any]]]:
    """The rows on a set's images, with their positions. Only a row with no digest goes by id."""
    positions = defaultdict(list)
    for at, (sample_id, digest) in enumerate(zip(data.samples["id"], data.digests, strict=True)):
        positions[sample_id.strip()].append(at)
        positions[image_key(digest)].append(at)
    rows = (row for path in files for row in read_rows(path))
    return [(at, row) for row in rows for at in positions[row["image"] or row["id"]]]


def record(path: FilePath, sample_id: str, eye: Eye, verdict: str, **more: str | float) -> None:
    """Add a verdict on these circles to a file, at once. It outranks earlier ones on them.

    `more` has the `image_key` and, for a correction, the record of the eye before it was moved.
    """
    if verdict not in VERDICTS:
        raise ParameterError(f"verdict {verdict!r} is unknown: use right or wrong.")
    read_rows(path)  # a damaged file is named, and left as it is
    numbers = (round(value, 2) for value in (*eye.pupil, *eye.limbus))
    _open(path).add(more | dict(zip(COLUMNS, [sample_id, *numbers, verdict], strict=True)))


def undo(path: FilePath, line: int) -> None:
    """Remove the verdict on a line of a file."""
    table = _open(path)
    table.remove(next(row for row in table.rows if row.line == line))


def corrections(data: Dataset, path: FilePath | None = None) -> dict[int, dict[str, Any]]:
    """The row of each accepted correction that still stands, by position in the set."""
    standing: dict[int, dict[str, Any]] = {}
    for at, row in history(data, [path] if path else own_files(data)):
        right = row["verdict"] == "right"
        if row.get("found") and right:
            standing[at] = row
        elif row["image"] and at in standing:
            unmoved = gap(Eye(*circles_of(standing[at])), circles_of(row)) < UNMOVED
            if row.get("found") or unmoved != right:  # it was rejected, or others were accepted
                del standing[at]
    return standing


def corrected(data: Dataset, path: FilePath | None = None) -> Dataset:
    """The set with its `corrections` in place of any search, marked in the column ``corrected``."""
    file = Path(path).expanduser() if path else None
    if file and not file.is_file():
        raise DatasetError(f"{file} does not exist. Give a file of verdicts, or True for your own.")
    if lapsed := _lapsed(data, [file] if file else own_files(data)):
        warnings.warn(
            f"These corrections are not used, since their images have changed or are gone: "
            f"{some(lapsed, 10)}. If a picture was only saved again, with every pixel in its "
            "place, empty its cell under `image`. Otherwise delete its row.",
            stacklevel=3,
        )
    if not (found := corrections(data, file)):
        warnings.warn(f"No correction is for the images of {data.name} as they are.", stacklevel=3)
        return data
    records = data.samples.reindex(columns=EYE_COLUMNS).to_dict("index") | found
    samples = data.samples.assign(**pd.DataFrame([*records.values()], columns=EYE_COLUMNS))
    if "mask" in samples:
        samples.loc[list(found), "mask"] = None
    return replace(data, samples=samples.assign(corrected=samples.index.isin(found)))


def _lapsed(data: Dataset, files: Sequence[FilePath]) -> list[str]:
    """Where the corrections are that were last accepted for pictures which the set lacks."""
    usable = {"", *map(image_key, data.digests)}  # a row with no digest goes by its id
    last = {row["id"]: row for path in files for row in read_rows(path)}
    return [
        f"{row['id']} ({row['file']}, line {row['line']})"
        for row in last.values()
        if row.get("found") and row["verdict"] == "right" and row["image"] not in usable
    ]


def circles_of(row: Mapping[str, Any]) -> tuple[Circle, Circle]:
    numbers = [row[name] for name in CIRCLE_COLUMNS]
    return Circle(*numbers[:3]), Circle(*numbers[3:])


def gap(eye: Eye, circles: tuple[Circle, Circle]) -> float:
    """How far an eye's circles are from these, in pixels, where they are farthest."""
    return max(eye.pupil.gap(circles[0]), eye.limbus.gap(circles[1]))


def _is_listing(path: Path) -> bool:
    with suppress(DatasetError):
        return bool(open_csv(path, ("path", "label")))
    return False


def _open(path: FilePath) -> CsvFile:
    file = Path(path)
    if file.exists() and file.stat().st_size:
        return open_csv(file, COLUMNS, _OPTIONAL)
    return CsvFile(file, [",".join(COLUMNS) + "\n"], ",", COLUMNS, [])


def _read_row(table: CsvFile, row: Row) -> dict[str, Any]:
    sample_id = row.cells["id"]
    verdict = row.cells["verdict"].casefold()
    if _DATE.fullmatch(sample_id) and not recorded_key(row.cells):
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
    said = {"id": sample_id, "verdict": verdict, "image": recorded_key(row.cells)}
    return eye | said | {"file": table.path, "line": row.line}
