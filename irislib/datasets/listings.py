"""Read a CSV that lists a set's images and their labels, as a spreadsheet saves it."""

import csv
import io
import os
import unicodedata
from pathlib import Path

from irislib.datasets.dataset import Sample, some
from irislib.datasets.folders import is_litter, number_shots, read_session, short_ids, whole_number
from irislib.errors import DatasetError
from irislib.files import unguard

_COLUMNS = ("path", "label", "session", "shot")
_DELIMITERS = ",;\t|"
_TITLE_ROWS = 20
_INVISIBLE = dict.fromkeys([0x0000, 0x200B, 0x200E, 0x200F, 0x202A, 0x202C, 0xFEFF])


def read_listing(listing: Path) -> list[Sample]:
    """The samples in a CSV with the columns path and label, and optionally session and shot."""
    samples = []
    first_line: dict[Path, int] = {}
    sessions: dict[int, str] = {}
    for line, row in _rows(listing):
        where = f"{listing}, line {line}"
        if empty := [column for column, cell in row.items() if not cell]:
            raise DatasetError(f"{where}: the {empty[0]} is empty. Fill it in or delete the row.")
        path = _locate(row["path"], listing.parent)
        if is_litter(path.name):
            continue
        if first_line.setdefault(path, line) != line:
            raise DatasetError(
                f"{where}: {row['path']} is already listed on line {first_line[path]}. "
                "Delete one of the rows."
            )
        # Labels that look the same in a spreadsheet must be the same class.
        label = unicodedata.normalize("NFC", " ".join(row["label"].split()))
        session = read_session(row.get("session", "1"), where, sessions)
        shot = whole_number(row["shot"], f"{where}: the shot") if "shot" in row else -1
        samples.append(Sample("", label, session, shot, path))
    if not samples:
        raise DatasetError(f"{listing} lists no images. Add a row for each below the header.")
    missing = [
        f"{path} (line {line})"
        for path, line in first_line.items()
        if not os.path.lexists(path) or path.is_dir()
    ]
    if missing:
        raise DatasetError(
            f"{listing} lists files that are not there: {some(missing)}. "
            "Give each path in full, or from the folder that holds the CSV."
        )
    ids = short_ids(list(first_line))
    return number_shots(s._replace(id=name) for s, name in zip(samples, ids, strict=True))


def _rows(listing: Path) -> list[tuple[int, dict[str, str]]]:
    """Each row that is not blank, with its line number."""
    try:
        lines = io.StringIO(listing.read_text(encoding="utf-8").translate(_INVISIBLE)).readlines()
        start, delimiter, header = _find_header(lines, listing)
        reader = csv.reader(lines[start:], delimiter=delimiter, skipinitialspace=True)
        table = [(start + reader.line_num, [unguard(c.strip()) for c in row]) for row in reader]
    except (UnicodeDecodeError, csv.Error):
        raise DatasetError(
            f"{listing} is not a CSV in UTF-8. In a spreadsheet, save it as 'CSV UTF-8'."
        ) from None
    except OSError as error:
        raise DatasetError(
            f"{listing} cannot be read ({error.strerror}). Check its permissions."
        ) from None
    positions = {column: header.index(column) for column in _COLUMNS if column in header}
    rows = []
    for line, cells in table:
        if any(cells[len(header) :]):
            raise DatasetError(
                f"{listing}, line {line}: more cells than the header has. "
                f"Put double quotes around a cell that contains {delimiter!r}."
            )
        cells += [""] * len(header)
        row = {column: cells[position] for column, position in positions.items()}
        if any("\n" in cell for cell in row.values()):
            raise DatasetError(
                f"{listing}, line {line}: a cell runs over several lines. "
                "Remove the line break, or close the double quote above."
            )
        repeats_header = all(cell.casefold() == column for column, cell in row.items())
        if any(row.values()) and not repeats_header:
            rows.append((line, row))
    unused = [c for c in ("session", "shot") if not any(row.get(c) for _, row in rows)]
    return [(line, {c: cell for c, cell in row.items() if c not in unused}) for line, row in rows]


def _find_header(lines: list[str], listing: Path) -> tuple[int, str, list[str]]:
    """The header's line number, the delimiter that splits it, and its names."""
    for number, line in enumerate(lines[:_TITLE_ROWS], start=1):
        for delimiter in _DELIMITERS:
            cells = next(csv.reader([line], delimiter=delimiter, skipinitialspace=True))
            header = [cell.strip().casefold() for cell in cells]
            if "path" in header and "label" in header:
                if twice := [column for column in _COLUMNS if header.count(column) > 1]:
                    raise DatasetError(f"{listing} has two columns named {twice[0]}. Rename one.")
                return number, delimiter, header
    start = "".join(lines[:1]).strip()[:60]
    raise DatasetError(
        f"{listing} has no header with the columns path and label; it starts with {start!r}. "
        "Add the line: path,label"
    )


def _locate(cell: str, folder: Path) -> Path:
    # macOS and Linux may spell the same accent differently in a file name and in a cell.
    spellings = [cell, unicodedata.normalize("NFC", cell), unicodedata.normalize("NFD", cell)]
    names = [os.fsdecode(text.replace("\\", "/").encode()) for text in spellings]
    paths = [Path(os.path.normpath(folder / name)) for name in names]
    return next((path for path in paths if os.path.lexists(path)), paths[0])
