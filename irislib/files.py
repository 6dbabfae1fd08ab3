"""Write files that are whole or absent, and tables that are safe to open in a spreadsheet."""

import hashlib
import os
import re
import uuid
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import pandas as pd

__all__ = ["read_csv"]

TEXT_COLUMNS = ("id", "label", "predicted", "person")

# A leading apostrophe is guarded too, so that removing the guard is never ambiguous.
_FORMULA = re.compile(r"'*(?:[\t\r\n]|\s*[=+\-@])")
_HIDDEN = re.compile(r"(^|/)(\.|__pycache__/)")


@contextmanager
def partial_beside(path: Path) -> Iterator[Path]:
    """A hidden name to write under, and then to rename to `path`. What is left there is deleted."""
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".{uuid.uuid4().hex}.partial")
    try:
        yield partial
    finally:
        partial.unlink(missing_ok=True)


def atomic_write(path: str | os.PathLike[str], content: bytes) -> None:
    """Write a file, and its folders, so that a reader sees the old content or all of the new."""
    with partial_beside(Path(path)) as partial:
        partial.write_bytes(content)
        partial.replace(path)


def files_below(folder: Path) -> dict[str, Path]:
    """Every file below a folder that is not hidden, by its relative name."""
    found = {}
    for path in sorted(folder.rglob("*")):
        name = path.relative_to(folder).as_posix()
        if path.is_file() and not _HIDDEN.search(name):
            found[name] = path
    return found


def file_digest(path: Path) -> str:
    """The SHA-256 of a file's bytes, in hexadecimal."""
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def digest_if_readable(path: Path) -> str:
    """The same, or "" for a file that cannot be read."""
    try:
        return file_digest(path)
    except OSError:
        return ""


def write_csv(frame: pd.DataFrame, path: str | os.PathLike[str]) -> None:
    """Write a table's `csv_bytes`, whole or not at all."""
    atomic_write(path, csv_bytes(frame))


def csv_bytes(frame: pd.DataFrame) -> bytes:
    """A table as a CSV, without its index and the same on every platform.

    Text that a spreadsheet would run as a formula gets a leading apostrophe, which `read_csv`
    removes.
    """
    guarded = frame.rename(columns=guard)
    for column in guarded.select_dtypes(exclude=["number", "bool"]):
        guarded[column] = guarded[column].astype(object).map(guard)
    text = guarded.to_csv(index=False, lineterminator="\n")
    if "\r" in text:  # csv quotes only the line ending in use, and a bare one would start a row
        text = guarded.to_csv(index=False, lineterminator="\r\n")
    return text_bytes(text)


def text_bytes(text: str) -> bytes:
    """Text in UTF-8 that a spreadsheet will recognise."""
    # Excel reads UTF-8 only after a byte-order mark, which other readers are better without.
    encoding = "utf-8" if text.isascii() or text.startswith("\ufeff") else "utf-8-sig"
    return text.encode(encoding, "backslashreplace")


def read_csv(path: str | os.PathLike[str], text: Iterable[str] = TEXT_COLUMNS) -> pd.DataFrame:
    """Read a table that `write_csv` wrote.

    The columns named in `text` stay text (``001``, ``NA``), and their empty cells are ``""``.
    Elsewhere only an empty cell is missing.
    """
    kinds = dict.fromkeys(text, str)
    frame = pd.read_csv(
        path, encoding="utf-8-sig", dtype=kinds, keep_default_na=False, na_values=[""]
    )
    for column in frame.select_dtypes(exclude=["number", "bool"]):
        cells = frame[column]
        if column in kinds:
            cells = cells.fillna("")
        frame[column] = cells.map(unguard)
    return frame.rename(columns=unguard)


def unguard(cell: Any) -> Any:
    """Remove the apostrophe that `write_csv` puts before text that looks like a formula."""
    if isinstance(cell, str) and _FORMULA.match(cell):
        return cell.removeprefix("'")
    return cell


def guard(cell: object) -> object:
    """Put an apostrophe before text that a spreadsheet would run as a formula."""
    text = os.fspath(cell) if isinstance(cell, Path) else cell
    return f"'{text}" if isinstance(text, str) and _FORMULA.match(text) else text
