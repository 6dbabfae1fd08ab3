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
from irislib.datasets.csv_files import CsvFile, open_csv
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
    reviews = paths.data_folder() / "reviews"
    named = reviews / f"{data.name}.csv"
    if _is_listing(named):  # release 0.2.0 saved listings of circles here too
        named = reviews / f"{data.name}-verdicts.csv"
    keys = set(map(image_key, data.digests))
    files = []
    for path in sorted(reviews.glob("*.csv"), key=lambda path: path.lstat().st_mtime_ns):
        with suppress(OSError):
            mentioned = IMAGE_KEY.findall(path.read_text("latin-1"))  # any bytes are Latin-1
            if keys.intersection(mentioned) and not _is_listing(path):
                files.append(path)
    return files if named in files else [named, *files]


def read_rows(path: FilePath) -> list[dict[str, Any]]:
    """The rows of a verdict file, oldest first; none if it does not exist.

    Each has the file's `COLUMNS`, the ``image`` key or "", and its ``file`` and ``line``.
    A row on circles that were moved has the ellipses and ``found`` too.
    """
    table = _open(path)
    last_key: dict[str, str] = {}
    rows = []
    for row in table.rows:
        sample_id = row.cells["id"]
        verdict = row.cells["verdict"].casefold()
        key = recorded_key(row.cells)
        where = table.where(row)
        if _DATE.fullmatch(sample_id) and not key:
            raise DatasetError(
                f"{where}: the id {sample_id} looks like a date, which a spreadsheet makes of an "
                "id such as 1/2/3. Restore the ids, and import that column as text."
            )
        if verdict not in VERDICTS:
            raise DatasetError(f"{where}: the verdict is {verdict!r}. Use right or wrong.")
        eye = table.record(row)
        if not sample_id or pd.isna(eye["pupil_x"]):
            raise DatasetError(
                f"{where}: the id or the circles are empty. Restore them, or delete the row."
            )
        if eye.get("found"):  # any other verdict may well be on circles that make no eye
            table.require_eye(row, eye)
        elif not key:  # version 2 named the image only in a correction
            key = last_key.get(sample_id, "")
        last_key[sample_id] = key
        said = {"id": sample_id, "verdict": verdict, "image": key}
        rows.append({**eye, **said, "file": table.path, "line": row.line})
    return rows


def history(data: Dataset, files: Sequence[FilePath]) -> list[tuple[int, dict[str, Any]]]:
    """The rows on a set's images, with their positions. Only a row with no digest goes by id."""
    positions = defaultdict(list)
    for at, (sample_id, digest) in enumerate(zip(data.samples.id, data.digests, strict=True)):
        for name in (sample_id.strip(), image_key(digest)):
            positions[name].append(at)
    return [(at, row) for row in _all_rows(files) for at in positions[row["image"] or row["id"]]]


def _all_rows(files: Sequence[FilePath]) -> list[dict[str, Any]]:
    return [row for path in files for row in read_rows(path)]


def record(path: FilePath, sample_id: str, eye: Eye, verdict: str, **more: str | float) -> None:
    """Add a verdict on these circles to a file, at once. It outranks earlier ones on them.

    `more` has the `image_key` and, for a correction, the record of the eye before it was moved.
    """
    if verdict not in VERDICTS:
        raise ParameterError(f"verdict {verdict!r} is unknown: use right or wrong.")
    read_rows(path)  # a damaged file is named, and left as it is
    numbers = (round(value, 2) for value in (*eye.pupil, *eye.limbus))
    cells = dict(zip(COLUMNS, [sample_id, *numbers, verdict], strict=True))
    _open(path).add({**more, **cells})


def undo(path: FilePath, line: int) -> None:
    """Remove the verdict on a line of a file."""
    table = _open(path)
    table.remove(next(row for row in table.rows if row.line == line))


def corrections(data: Dataset, path: FilePath | None = None) -> dict[int, dict[str, Any]]:
    """The row of each accepted correction that still stands, by position in the set."""
    standing: dict[int, dict[str, Any]] = {}
    for at, row in history(data, _files(data, path)):
        if _is_correction(row):
            standing[at] = row
        elif at in standing and _withdraws(row, standing[at]):
            del standing[at]
    return standing


def _files(data: Dataset, path: FilePath | None) -> Sequence[FilePath]:
    return [path] if path else own_files(data)


def _is_correction(row: Mapping[str, Any]) -> bool:
    """Whether circles were moved and then accepted."""
    return bool(row.get("found") and row["verdict"] == "right")


def _withdraws(row: Mapping[str, Any], correction: Mapping[str, Any]) -> bool:
    """Whether a later verdict rejects moved circles, or accepts others than the correction's."""
    if not row["image"]:  # it may be on another picture that had this id
        return False
    if row.get("found"):
        return True
    same_circles = gap(Eye(*circles_of(correction)), circles_of(row)) < UNMOVED
    if row["verdict"] == "wrong":
        return same_circles
    return not same_circles


def corrected(data: Dataset, path: FilePath | None = None) -> Dataset:
    """The set with its `corrections` in place of any search, marked in the column ``corrected``."""
    if path:
        path = Path(path).expanduser()
        if not path.is_file():
            raise DatasetError(
                f"{path} does not exist. Give a file of verdicts, or True for your own."
            )
    _warn_of_lapsed(data, _files(data, path))
    standing = corrections(data, path)
    if not standing:
        warnings.warn(f"No correction is for the images of {data.name} as they are.", stacklevel=3)
        return data
    listed = data.samples.reindex(columns=EYE_COLUMNS).to_dict("index")
    eyes = pd.DataFrame((listed | standing).values(), columns=EYE_COLUMNS)
    is_corrected = data.samples.index.isin(standing)
    samples = data.samples.assign(**eyes, corrected=is_corrected)
    if "mask" in samples:  # a listed mask was made for the old circles
        samples.loc[is_corrected, "mask"] = None
    return replace(data, samples=samples)


def _warn_of_lapsed(data: Dataset, files: Sequence[FilePath]) -> None:
    """Name the corrections that were last accepted for pictures which the set lacks."""
    usable = {"", *map(image_key, data.digests)}  # a row with no digest goes by its id
    last = {row["id"]: row for row in _all_rows(files)}
    lapsed = [
        f"{sample_id} ({row['file']}, line {row['line']})"
        for sample_id, row in last.items()
        if _is_correction(row) and row["image"] not in usable
    ]
    if lapsed:
        warnings.warn(
            "These corrections are not used, since their images have changed or are gone: "
            f"{some(lapsed, 10)}. If a picture was only saved again, with every pixel in its "
            "place, empty its cell under `image`. Otherwise delete its row.",
            stacklevel=4,
        )


def circles_of(row: Mapping[str, Any]) -> tuple[Circle, Circle]:
    """The pupil and the limbus of a row."""
    numbers = [row[name] for name in CIRCLE_COLUMNS]
    return Circle(*numbers[:3]), Circle(*numbers[3:])


def gap(eye: Eye, circles: tuple[Circle, Circle]) -> float:
    """How far an eye's circles are from these, in pixels, where they are farthest."""
    pupil, limbus = circles
    return max(eye.pupil.gap(pupil), eye.limbus.gap(limbus))


def _is_listing(path: Path) -> bool:
    with suppress(DatasetError):
        open_csv(path, ("path", "label"))
        return True
    return False


def _open(path: FilePath) -> CsvFile:
    """A file of verdicts. One that is absent or empty reads as a bare header."""
    file = Path(path)
    if file.exists() and file.stat().st_size:
        return open_csv(file, COLUMNS, _OPTIONAL)
    return CsvFile(file, lines=[",".join(COLUMNS)], delimiter=",", header=COLUMNS, rows=[])
