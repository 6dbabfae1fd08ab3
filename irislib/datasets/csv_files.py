"""Read a CSV that a person keeps, as a spreadsheet saves it: a listing, or a file of verdicts."""

import csv
import io
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import cached_property
from itertools import product
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd
from pandas.errors import ParserError

from irislib.datasets.records import CIRCLE_COLUMNS, ELLIPSE_COLUMNS, eye_of
from irislib.errors import DatasetError, ParameterError, SegmentationError
from irislib.files import atomic_write, guard, text_bytes, unguard

csv.field_size_limit(2**24)  # a large photograph's mask

_DELIMITERS = ",;\t|"
_NUMBERS = (*CIRCLE_COLUMNS, *ELLIPSE_COLUMNS)
TITLE_ROWS = 20
MISSING = ("", "NA", "NaN", "nan")  # as R, MATLAB and NumPy write a row with no circles
INVISIBLE = dict.fromkeys([0x0000, 0x200B, 0x200E, 0x200F, 0x202A, 0x202C, 0xFEFF])
# Either reading of 1,234 could be a place in a large photograph. No image is 123,456 pixels wide.
_FRACTION_OR_THOUSANDS = re.compile(r"[-+]?(?:[1-9]|1\d)[.,]\d{3}")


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

    def record(self, row: Row) -> dict[str, Any]:
        """The row's `EYE_COLUMNS`, as far as the file has them. An empty number is NaN."""
        empty = [column for column in CIRCLE_COLUMNS if row.cells[column] in MISSING]
        if 0 < len(empty) < len(CIRCLE_COLUMNS):
            raise DatasetError(
                f"{self.where(row)}: {empty[0]} is empty. Give all six numbers of the two circles."
            )
        record: dict[str, Any] = {c: self.number(row, c) for c in _NUMBERS if c in row.cells}
        if "found" in row.cells:
            record["found"] = "" if row.cells["found"] in MISSING else row.cells["found"]
        try:
            # A verdict may well be on circles that make no eye.
            if record.get("found") or "verdict" not in row.cells:
                with suppress(SegmentationError):
                    eye_of(record)
        except ParameterError as error:
            raise DatasetError(f"{self.where(row)}: {error}") from None
        return record

    def add(self, cells: Mapping[str, Any]) -> None:
        """Add a row, spelt as the others are, and any new columns. Nothing else changes."""
        new = [name for name in cells if name not in self.header]
        lines = [*self.lines]
        at = self.header_line - 1
        header = lines[at].rstrip("\r\n")
        ending = lines[at].removeprefix(header) or "\n"
        lines[at] = self.delimiter.join([header, *new]) + ending
        if not lines[-1].endswith(("\n", "\r")):
            lines.append(ending)
        row = pd.DataFrame([cells], columns=[*self.header, *new]).map(guard)
        mark = "," if self.decimal_marks == {","} else "."
        spelling: dict[str, Any] = {
            "sep": self.delimiter,
            "decimal": mark,
            "lineterminator": ending,
        }
        lines.append(row.to_csv(header=False, index=False, **spelling))
        atomic_write(self.path, text_bytes("".join(lines)))

    def remove(self, row: Row) -> None:
        """Take a row out of the file. Nothing else in it changes."""
        rest = self.lines[: row.line - 1] + self.lines[row.last_line :]
        atomic_write(self.path, text_bytes("".join(rest)))

    @cached_property
    def decimal_marks(self) -> set[str]:
        """The marks that the numbers plainly use for decimals."""
        cells = (row.cells.get(column, "") for row in self.rows for column in _NUMBERS)
        plain = (cell for cell in cells if not _FRACTION_OR_THOUSANDS.fullmatch(cell))
        marks = {mark for cell in plain for mark in re.findall(r"[.,]", cell)[-1:]}
        return marks or ({"."} if self.delimiter == "," else set())

    @cached_property
    def _width(self) -> int:
        return max(len(self.header), min(row.width for row in self.rows))

    def number(self, row: Row, column: str) -> float:
        """A cell's number, with either decimal mark. NaN if it is empty."""
        text = row.cells[column].replace("−", "-")
        if text in MISSING:
            return float("nan")
        if self.delimiter == "," and row.width > self._width:
            raise DatasetError(
                f"{self.where(row)}: more cells than the header has. Write decimals with a point."
            )
        problem = f"{self.where(row)}: {column} is {text!r}"
        if _FRACTION_OR_THOUSANDS.fullmatch(text) and self.decimal_marks != {text[-4]}:
            raise DatasetError(
                f"{problem}, which may be a fraction or thousands. "
                "Write the numbers with a decimal point and no thousands separator."
            )
        if not re.fullmatch(r"[-+]?(\d+[.,]?\d*|[.,]\d+)([eE][-+]?\d+)?", text):
            raise DatasetError(f"{problem}, not a number. Write it plainly, such as 1204.5")
        return float(text.replace(",", "."))


def open_csv(path: Path, required: Sequence[str], optional: Sequence[str] = ()) -> CsvFile:
    """Read some columns. The header may follow a title, in any case."""
    with reading(path):
        lines = io.StringIO(path.read_bytes().decode(), newline="").readlines()
        visible = [line.translate(INVISIBLE) for line in lines]
        start, delimiter, header = _find_header(visible, path, required)
        wanted = [column for column in (*required, *optional) if column in header]
        if twice := [column for column in wanted if header.count(column) > 1]:
            raise DatasetError(f"{path} has two columns named {twice[0]}. Rename one.")
        rows = list(_rows(path, visible, start, delimiter, header, wanted))
    return CsvFile(path, lines, delimiter, header, rows, start)


@contextmanager
def reading(path: Path) -> Iterator[None]:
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


def _rows(
    path: Path, lines: list[str], start: int, delimiter: str, header: list[str], wanted: list[str]
) -> Iterator[Row]:
    reader = csv.reader(lines[start:], delimiter=delimiter, skipinitialspace=True)
    last_line = start
    for cells in reader:
        line = last_line + 1
        last_line = start + reader.line_num
        if any(cell.strip() for cell in cells[len(header) :]):
            raise DatasetError(
                f"{path}, line {line}: more cells than the header has. "
                f"Put double quotes around a cell that contains {delimiter!r}."
            )
        named = dict(zip(header, cells, strict=False))
        row = {column: unguard(named.get(column, "").strip()) for column in wanted}
        # A note may have several lines, but an unclosed quote in one swallows whole rows.
        swallowed = (text for cell in cells for text in cell.splitlines()[1:])
        if any("\n" in cell or "\r" in cell for cell in row.values()) or any(
            text.count(delimiter) >= len(header) - 1 for text in swallowed
        ):
            raise DatasetError(
                f"{path}, line {line}: a cell runs over several lines. "
                "Remove the line break, or close its double quote."
            )
        repeats_header = all(column_name(cell) == column for column, cell in row.items())
        if any(row.values()) and not repeats_header:
            yield Row(row, line, last_line, len(cells))


def _find_header(
    lines: list[str], path: Path, required: Sequence[str]
) -> tuple[int, str, list[str]]:
    """The header's line number, the delimiter that splits it, and its names."""
    for (number, line), delimiter in product(enumerate(lines[:TITLE_ROWS], 1), _DELIMITERS):
        cells = next(csv.reader([line], delimiter=delimiter, skipinitialspace=True))
        header = [column_name(cell) for cell in cells]
        if set(required) <= set(header):
            return number, delimiter, header
    start = "".join(lines[:1]).strip()[:60]
    raise DatasetError(
        f"{path} has no header with the columns that it needs; it starts with {start!r}. "
        f"Add the line: {','.join(required)}"
    )


def column_name(cell: str) -> str:
    """A column's name, so that ``Pupil X`` and ``pupilX`` are ``pupil_x``."""
    words = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", cell.strip())
    return re.sub(r"[\s_.-]+", "_", words).casefold()
