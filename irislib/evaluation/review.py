"""Score a run's circles against circles whose overlays were inspected (Table VIII).

The criterion and the tolerance are explained in docs/segmentation.md.
"""

import os
import re
from collections.abc import Sequence
from pathlib import Path

import pandas as pd

from irislib import paths
from irislib.datasets import Dataset
from irislib.datasets.sheets import CIRCLE_COLUMNS, Row, Sheet, read_sheet
from irislib.errors import DatasetError, ParameterError
from irislib.segmentation import Circle, Eye

SAME_CIRCLE = 0.025
"""Two circles are the same if they are nowhere farther apart than this share of the iris radius."""

VERDICTS = ("right", "wrong")
COLUMNS = ["id", *CIRCLE_COLUMNS, "verdict"]

# What spreadsheets make of an id such as 1/2/3. No id has a leading zero, a year or a month's name.
_DATE = re.compile(
    r"(?![1-9]\d{0,2}(/[1-9]\d{0,2}){2}$)"
    r"(\d{5}|\d+([./-] ?\d+){2}\.?|"
    r"\d+[ -][^\W\d]{3,}[ -]\d+|[^\W\d]{3,} \d+, \d+)([ T][\d:]+( [AP]M)?)?"
)

# Both editions of UBIRIS show the same photographs, so they share their verdicts.
_RECORDED: dict[str | None, str] = {"ubiris-grey": "ubiris", "ubiris-colour": "ubiris"}

FilePath = str | os.PathLike[str]


def own_file(data: Dataset) -> Path:
    """Where the verdicts that you give in notebook 02 are kept."""
    return paths.data_folder() / "reviews" / f"{data.name}.csv"


def recorded_file(data: Dataset) -> Path:
    """The model-labelled verdicts that ship with irislib. Only UBIRIS and UPOL have any."""
    return paths.DATA / "model-labelled" / f"{_RECORDED.get(data.known, data.known)}.csv"


def read_verdicts(path: FilePath) -> pd.DataFrame:
    """The rows of a verdict file, oldest first; none if it does not exist."""
    sheet = _open(path)
    rows = [_read_row(sheet, row) for row in sheet.rows]
    return pd.DataFrame(rows, columns=COLUMNS).astype(dict.fromkeys(CIRCLE_COLUMNS, float))


def record(path: FilePath, sample_id: str, eye: Eye, verdict: str) -> None:
    """Add a verdict on these circles to a file, at once. It outranks earlier ones on them."""
    if verdict not in VERDICTS:
        raise ParameterError(f"verdict {verdict!r} is unknown: use right or wrong.")
    read_verdicts(path)  # a damaged file is named, and left as it is
    numbers = (round(float(value), 2) for value in (*eye.pupil, *eye.limbus))
    cells: list[str | float] = [sample_id, *numbers, verdict]
    _open(path).add(dict(zip(COLUMNS, cells, strict=True)))


def undo(path: FilePath) -> str | None:
    """Remove the last verdict from a file, and return its sample's id; None if there is none."""
    sheet = _open(path)
    if not sheet.rows:
        return None
    sheet.remove(sheet.rows[-1])
    return sheet.rows[-1].cells["id"]


def score(
    data: Dataset, eyes: Sequence[Eye | None], files: Sequence[FilePath] | None = None
) -> pd.DataFrame:
    """A row (id, verdict) for each image that the k-fold uses.

    An eye takes the last verdict in `files` on the same two circles, and is "unreviewed" if there
    is none. An image that could not be segmented is "wrong". By default the files are the
    recorded verdicts and then your own.
    """
    files = (recorded_file(data), own_file(data)) if files is None else files
    reviewed: dict[str, list[tuple[Circle, Circle, str]]] = {}
    for path in files:
        for sample_id, *numbers, verdict in read_verdicts(path).itertuples(index=False):
            entry = Circle(*numbers[:3]), Circle(*numbers[3:]), verdict
            reviewed.setdefault(sample_id, []).append(entry)
    rows = [
        (sample_id, _verdict(eye, reviewed.get(sample_id.strip(), [])))
        for sample_id, eye, used in zip(data.samples["id"], eyes, data.in_kfold, strict=True)
        if used
    ]
    return pd.DataFrame(rows, columns=["id", "verdict"])


def _open(path: FilePath) -> Sheet:
    file = Path(path)
    if file.exists() and file.stat().st_size:
        return read_sheet(file, COLUMNS)
    return Sheet(file, [",".join(COLUMNS) + "\n"], ",", COLUMNS, [])


def _read_row(sheet: Sheet, row: Row) -> tuple[str | float, ...]:
    sample_id, verdict = row.cells["id"], row.cells["verdict"].casefold()
    if _DATE.fullmatch(sample_id):
        raise DatasetError(
            f"{sheet.where(row)}: the id {sample_id} looks like a date, which a spreadsheet makes "
            "of an id such as 1/2/3. Restore the ids, and import that column as text."
        )
    if verdict not in VERDICTS:
        raise DatasetError(f"{sheet.where(row)}: the verdict is {verdict!r}. Use right or wrong.")
    if not sample_id or not (circles := sheet.circles(row)):
        raise DatasetError(
            f"{sheet.where(row)}: the id or the circles are empty. Restore them, or delete the row."
        )
    return sample_id, *circles, verdict


def _verdict(eye: Eye | None, reviewed: list[tuple[Circle, Circle, str]]) -> str:
    if eye is None:
        return "wrong"
    for pupil, limbus, verdict in reversed(reviewed):
        if max(eye.pupil.gap(pupil), eye.limbus.gap(limbus)) <= SAME_CIRCLE * limbus.radius:
            return verdict
    return "unreviewed"
