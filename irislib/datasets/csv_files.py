"""Read a CSV that a person keeps, as a spreadsheet saves it: a listing, or a file of verdicts."""

import csv
import math
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd
from pandas.errors import ParserError

from irislib.datasets.records import CIRCLE_COLUMNS, OUTLINE_COLUMNS, eye_of
from irislib.errors import DatasetError, ParameterError, SegmentationError
from irislib.files import atomic_write, guard, text_bytes, unguard

csv.field_size_limit(2**24)  # a large photograph's mask is one cell

TITLE_ROWS = 20
"""A header must be within this many rows of the top."""
MISSING = ("", "NA", "NaN", "nan")
"""No number, as spreadsheets, R, MATLAB and NumPy write it."""
INVISIBLE = str.maketrans("", "", "\x00\u200b\u200e\u200f\u202a\u202c\ufeff")
"""For ``str.translate``: removes the invisible characters that come with pasted text."""

_DELIMITERS = ",;\t|"
_NUMBER = re.compile(r"[-+]?(\d+[.,]?\d*|[.,]\d+)([eE][-+]?\d+)?")
# Either reading of 1,234 could be a place in a large photograph. No image is 123,456 pixels wide.
_FRACTION_OR_THOUSANDS = re.compile(r"[-+]?(?:[1-9]|1\d)(?P<mark>[.,])\d{3}")


class Row(NamedTuple):
    """The wanted cells of a row, its first and last line in the file, and its number of cells."""

    cells: dict[str, str]
    line: int
    last_line: int
    width: int


@dataclass(frozen=True)
class CsvFile:
    """A CSV's rows that are not blank, with the `lines` as they are in the file."""

    path: Path
    lines: list[str]
    delimiter: str
    header: list[str]
    rows: list[Row]
    header_line: int = 1

    def where(self, row: Row) -> str:
        return f"{self.path}, line {row.line}"

    def number(self, row: Row, column: str) -> float:
        """A cell's number, with either decimal mark. NaN if it is empty."""
        text = row.cells[column].replace("−", "-")
        if text in MISSING:
            return math.nan
        # A decimal comma with no quotes splits a number, and pushes the later cells along.
        if self.delimiter == "," and row.width > self._usual_width:
            raise DatasetError(
                f"{self.where(row)}: more cells than the header has. Write decimals with a point."
            )
        problem = f"{self.where(row)}: {column} is {text!r}"
        if not _NUMBER.fullmatch(text):
            raise DatasetError(f"{problem}, not a number. Write it plainly, such as 1204.5")
        doubtful = _FRACTION_OR_THOUSANDS.fullmatch(text)
        if doubtful and self._decimal_marks != {doubtful["mark"]}:
            raise DatasetError(
                f"{problem}, which may be a fraction or thousands. "
                "Write the numbers with a decimal point and no thousands separator."
            )
        return float(text.replace(",", "."))

    def record(self, row: Row) -> dict[str, Any]:
        """The row's outlines and ``found``, as far as the file has them. An empty number is NaN."""
        empty = [column for column in CIRCLE_COLUMNS if row.cells[column] in MISSING]
        if 0 < len(empty) < len(CIRCLE_COLUMNS):
            raise DatasetError(
                f"{self.where(row)}: {empty[0]} is empty. Give all six numbers of the two circles."
            )
        record: dict[str, Any] = {
            column: self.number(row, column) for column in OUTLINE_COLUMNS if column in row.cells
        }
        if (found := row.cells.get("found")) is not None:
            record["found"] = "" if found in MISSING else found
        return record

    def require_eye(self, row: Row, record: Mapping[str, Any]) -> None:
        """Stop now, with the line's number, if the row's record would later make no `Eye`."""
        try:
            eye_of(record)
        except SegmentationError:
            pass  # the row says that no eye was found, which is no fault of the file
        except ParameterError as error:
            raise DatasetError(f"{self.where(row)}: {error}") from None

    def add(self, cells: Mapping[str, Any]) -> None:
        """Add a row, spelt as the others are, and any new columns. Nothing else changes."""
        new_columns = [name for name in cells if name not in self.header]
        *titles, old_header = self.lines[: self.header_line]
        names = old_header.rstrip("\r\n")
        ending = old_header.removeprefix(names) or "\n"
        header = self.delimiter.join([names, *new_columns])
        text = "".join([*titles, header, ending, *self.lines[self.header_line :]])
        if not text.endswith(("\n", "\r")):
            text += ending

        row = pd.DataFrame([cells], columns=[*self.header, *new_columns]).map(guard)
        mark = "," if self._decimal_marks == {","} else "."
        text += row.to_csv(
            header=False, index=False, sep=self.delimiter, decimal=mark, lineterminator=ending
        )
        atomic_write(self.path, text_bytes(text))

    def remove(self, row: Row) -> None:
        """Take a row out of the file. Nothing else in it changes."""
        above = self.lines[: row.line - 1]
        below = self.lines[row.last_line :]
        atomic_write(self.path, text_bytes("".join([*above, *below])))

    @cached_property
    def _decimal_marks(self) -> set[str]:
        """The marks that the outlines' numbers plainly use for decimals."""
        cells = (row.cells.get(column, "") for row in self.rows for column in OUTLINE_COLUMNS)
        plain = "".join(cell for cell in cells if not _FRACTION_OR_THOUSANDS.fullmatch(cell))
        marks = {".", ","}.intersection(plain)
        if not marks and self.delimiter == ",":
            return {"."}
        return marks

    @cached_property
    def _usual_width(self) -> int:
        """The header's, or more if every row ends in a delimiter."""
        return max(len(self.header), min(row.width for row in self.rows))


def open_csv(path: Path, required: Sequence[str], optional: Sequence[str] = ()) -> CsvFile:
    """Read some columns. The header may follow a title, and be in any case."""
    with reading(path), path.open(encoding="utf-8", newline="") as file:
        lines = file.readlines()
        visible = [line.translate(INVISIBLE) for line in lines]
        header_line, delimiter, header = _find_header(path, visible, required)
        wanted = [column for column in (*required, *optional) if column in header]
        for column in wanted:
            if header.count(column) > 1:
                raise DatasetError(f"{path} has two columns named {column}. Rename one.")
        rows = _read_rows(path, visible, header_line, delimiter, header, wanted)
    return CsvFile(path, lines, delimiter, header, rows, header_line)


@contextmanager
def reading(path: Path) -> Iterator[None]:
    """Turn whatever goes wrong with a text file into an error that names it."""
    try:
        yield
    except (UnicodeDecodeError, csv.Error, ParserError) as error:
        raise DatasetError(
            f"{path} is not a CSV in UTF-8 ({error}). In a spreadsheet, save it as 'CSV UTF-8'."
        ) from None
    except OSError as error:
        raise DatasetError(
            f"{path} cannot be read ({error.strerror}). Check its name and its permissions."
        ) from None


def _find_header(
    path: Path, lines: list[str], required: Sequence[str]
) -> tuple[int, str, list[str]]:
    """The header's line number, the delimiter that splits it, and its names."""
    for number, line in enumerate(lines[:TITLE_ROWS], start=1):
        for delimiter in _DELIMITERS:
            (cells,) = csv.reader([line], delimiter=delimiter, skipinitialspace=True)
            header = [column_name(cell) for cell in cells]
            if set(required).issubset(header):
                return number, delimiter, header
    start = "".join(lines[:1]).strip()
    raise DatasetError(
        f"{path} has no header with the columns that it needs; it starts with '{start:.60}'. "
        f"Add the line: {','.join(required)}"
    )


def _read_rows(
    path: Path,
    lines: list[str],
    header_line: int,
    delimiter: str,
    header: list[str],
    wanted: list[str],
) -> list[Row]:
    width = len(header)
    reader = csv.reader(lines[header_line:], delimiter=delimiter, skipinitialspace=True)
    rows = []
    last_line = header_line
    for cells in reader:
        line = last_line + 1
        last_line = header_line + reader.line_num
        if "".join(cells[width:]).strip():
            raise DatasetError(
                f"{path}, line {line}: more cells than the header has. "
                f"Put double quotes around a cell that contains {delimiter!r}."
            )
        texts = dict.fromkeys(wanted, "")  # a row may stop short
        for column, cell in zip(header, cells, strict=False):
            if column in wanted:
                texts[column] = unguard(cell.strip())
            # A note of the user's may have several lines, but an unclosed quote swallows rows.
            for continued in cell.splitlines()[1:]:
                if column in wanted or continued.count(delimiter) >= width - 1:
                    raise DatasetError(
                        f"{path}, line {line}: a cell runs over several lines. "
                        "Remove the line break, or close its double quote."
                    )
        repeats_header = all(column_name(text) == column for column, text in texts.items())
        if any(texts.values()) and not repeats_header:
            rows.append(Row(texts, line, last_line, len(cells)))
    return rows


def column_name(cell: str) -> str:
    """A column's name, so that ``Pupil X`` and ``pupilX`` are ``pupil_x``."""
    return re.sub(r"[\s_.-]+|(?<=[a-z])(?=[A-Z])", "_", cell.strip()).casefold()
