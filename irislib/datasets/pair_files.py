"""Read the cells of a file of pairs or scores, as the field publishes them.

Unlike a listing, such a file may have no header, and millions of rows. So pandas reads it.
"""

import csv
import os
import re
from collections.abc import Iterable
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from irislib._support.arrays import Floats
from irislib.datasets.csv_files import INVISIBLE, MISSING, TITLE_ROWS, column_name, reading
from irislib.errors import DatasetError, ParameterError

DISTANCE_HEADINGS = {
    "distance", "dist", "hamming", "hamming_distance", "hamming_dist", "hd", "dissimilarity",
}  # fmt: skip
SCORE_HEADINGS = {"score", "match_score", "similarity_score", "similarity"}
VALUE_HEADINGS = DISTANCE_HEADINGS | SCORE_HEADINGS

_LINES_LOOKED_AT = 100  # to find the delimiter; titles must not outvote the rows
_WHOLE = re.compile(r"[-+]?[1-9]\d*")
_THOUSANDS = re.compile(r"[-+]?[1-9]\d?\d?[.,]\d\d\d")


def read_table(source: object) -> pd.DataFrame:
    """A DataFrame, a list of rows, a file, or a folder that ``export`` wrote, with plain headings.

    A file's cells are text. If it has no header, its columns are numbered.
    """
    if isinstance(source, str | os.PathLike):
        return _read_path(Path(source).expanduser())
    if not isinstance(source, Iterable):
        raise ParameterError(f"{source!r} holds no pairs: pass a table or a path.")
    table = source if isinstance(source, pd.DataFrame) else pd.DataFrame(list(source), dtype=object)
    return table.rename(columns=lambda name: column_name(str(name)))


def _read_path(path: Path) -> pd.DataFrame:
    # Only the two layouts that ``export`` writes are understood without a header.
    if not path.is_dir():
        table = _read_file(path)
        if list(table) == [0, 1, 2, 3, 4] and set(table[2]) == {"#"}:  # bob.txt
            table.columns = ["", "score", "", "a", "b"]
        return table
    genuine = _read_file(path / "genuine.txt")
    impostor = _read_file(path / "impostor.txt")
    if not genuine.columns.equals(impostor.columns):
        raise DatasetError(f"The two files of {path} differ in their columns. Give them the same.")
    table = pd.concat([genuine, impostor])
    if list(table) == [0, 1, 2]:
        table.columns = ["a", "b", "score"]
    return table


def _read_file(path: Path) -> pd.DataFrame:
    """The rows below the header. A header is known by a value's heading, or by a and b."""
    cells = _read_cells(path)
    for number, row in enumerate(cells.head(TITLE_ROWS).to_numpy()):
        header = [column_name(cell.translate(INVISIBLE)) for cell in row]
        is_title = not any(header[1:])
        if not is_title and (VALUE_HEADINGS.intersection(header) or {"a", "b"}.issubset(header)):
            below = cells[number:]
            table = below[below.ne(row).any(axis=1)]  # files that were joined repeat the header
            if not header[-1] and any(table.iloc[:, -1]):
                raise DatasetError(
                    f"{path} has more cells in a row than in its header. Name every column, and "
                    "write decimals with a point."
                )
            return table.set_axis(header, axis=1)
    return cells


def _read_cells(path: Path) -> pd.DataFrame:
    """Every row and column that is not blank."""
    with reading(path), path.open(encoding="utf-8-sig") as file:
        head = list(islice(filter(str.strip, file), _LINES_LOOKED_AT))
        delimiter = _delimiter(head)
        rows = csv.reader(head, delimiter=delimiter, skipinitialspace=True)
        width = max(map(len, rows), default=0) + 1  # a later row may end in a delimiter
        file.seek(0)
        cells = pd.read_csv(
            file,
            sep=delimiter,
            names=range(width),
            dtype=object,
            na_filter=False,
            skipinitialspace=True,
        )
    filled = cells != ""
    return cells.loc[filled.any(axis=1), filled.any()]


def _delimiter(lines: list[str]) -> str:
    """The one that most lines have. The comma comes last, since it may mark decimals."""
    for delimiter in "\t;|,":
        if sum(delimiter in line.strip() for line in lines) > len(lines) / 2:
            return delimiter
    return " "


def read_numbers(cells: "pd.Series[Any]") -> Floats:
    """A column's numbers, with either decimal mark. An empty cell is NaN."""
    if pd.api.types.is_numeric_dtype(cells):
        return cells.to_numpy(float, na_value=np.nan)
    texts = [f"{cell}".strip().replace("−", "-") for cell in cells.to_numpy(na_value="")]
    # 1,234 beside 987 is no fraction, unless another value shows that the mark is decimal.
    if any(map(_WHOLE.fullmatch, texts)):
        for mark in ".,":
            marked = [text for text in texts if mark in text]
            if marked and all(map(_THOUSANDS.fullmatch, marked)):
                raise DatasetError(
                    f"Each {mark!r} among the {cells.name}s may mark a fraction or thousands. "
                    "Write them with no thousands separator, and with four decimals."
                )
    try:
        numbers = [np.nan if text in MISSING else text.replace(",", ".") for text in texts]
        return np.array(numbers, float)
    except ValueError as error:
        raise ParameterError(
            f"A {cells.name} is no number ({error}). Give numbers, under a header such as "
            "a,b,distance. A pair that failed has the distance inf, or the score -inf."
        ) from None
