"""Write files that are whole or absent, and tables that are safe to open in a spreadsheet."""

import hashlib
import os
import re
import uuid
from collections.abc import Iterable
from pathlib import Path

import pandas as pd

from irislib.errors import ParameterError
from irislib.images import SUFFIXES

TEXT_COLUMNS = ("id", "label", "predicted", "person")

RUN_MARKER = ".irislib-run"
"""Marks a folder of output, so that its charts are not taken for a class of eyes."""

# A leading apostrophe is guarded too, so that removing the guard is never ambiguous.
_FORMULA = re.compile(r"'*(?:[\t\r\n]|\s*[=+\-@])")


def atomic_write(path: str | os.PathLike[str], content: bytes) -> None:
    """Write a file, and its folders, so that a reader sees the old content or all of the new."""
    path = Path(path)
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".{uuid.uuid4().hex}.partial")
    try:
        partial.write_bytes(content)
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def output_folder(out: str | os.PathLike[str]) -> Path:
    """Make `out` ready for results, and return the folder to write them in.

    The folder is marked, so that loading a data set passes it over. A new one also gets a
    ``.gitignore``, since results may show people's eyes. If `out` holds images of the user's, it
    is left unmarked, and the folder returned is ``irislib-output`` inside it.
    """
    folder = Path(os.path.expanduser(out))  # noqa: PTH111 (Path.expanduser raises on "~eyes")
    try:
        while foreign_image(folder):
            folder /= "irislib-output"
        folder.mkdir(parents=True, exist_ok=True)
        if not any(folder.iterdir()):
            atomic_write(folder / ".gitignore", b"*\n")
        # With a file in it, the mark survives copying by tools that drop empty folders.
        (folder / RUN_MARKER).mkdir(exist_ok=True)
        (folder / RUN_MARKER / "output").touch()
    except OSError as error:
        raise ParameterError(
            f"Cannot write to {folder} ({error.strerror}). Choose another folder for the output."
        ) from None
    return folder


def foreign_image(folder: Path) -> Path | None:
    """An image of the user's that marking `folder` as output would hide, if there is one."""
    seen = set()
    for here, folders, names in os.walk(folder, followlinks=True):
        parent = Path(here)
        if RUN_MARKER in folders or parent.resolve() in seen:
            folders.clear()
            continue
        seen.add(parent.resolve())
        folders[:] = [name for name in folders if not name.startswith(".")]
        ours = {".png"} if parent == folder / "charts" else set()  # release 0.1.0 left no mark
        for name in names:
            if Path(name).suffix.lower() in SUFFIXES - ours and not name.startswith("."):
                return parent / name
    return None


def file_digest(path: Path) -> str:
    """The SHA-256 of a file's bytes, in hexadecimal."""
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def write_csv(frame: pd.DataFrame, path: str | os.PathLike[str]) -> None:
    """Write a table, without its index, atomically and the same on every platform.

    Text that a spreadsheet would run as a formula gets a leading apostrophe, which `read_csv`
    removes.
    """
    guarded = frame.rename(columns=guard)
    for column in guarded.select_dtypes(exclude=["number", "bool"]):
        guarded[column] = guarded[column].astype(object).map(guard)
    text = guarded.to_csv(index=False, lineterminator="\n")
    if "\r" in text:  # csv quotes only the line ending in use, and a bare one would start a row
        text = guarded.to_csv(index=False, lineterminator="\r\n")
    write_text(path, text)


def write_text(path: str | os.PathLike[str], text: str) -> None:
    """Write text atomically, in UTF-8 that a spreadsheet will recognise."""
    # Excel reads UTF-8 only after a byte-order mark, which other readers are better without.
    encoding = "utf-8" if text.isascii() or text.startswith("\ufeff") else "utf-8-sig"
    atomic_write(path, text.encode(encoding, "backslashreplace"))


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
        cells = frame[column].fillna("") if column in kinds else frame[column]
        frame[column] = cells.map(lambda cell: unguard(cell) if isinstance(cell, str) else cell)
    return frame.rename(columns=unguard)


def unguard(cell: str) -> str:
    """Remove the apostrophe that `write_csv` puts before text that looks like a formula."""
    return cell[1:] if cell.startswith("'") and _FORMULA.match(cell) else cell


def guard(cell: object) -> object:
    """Put an apostrophe before text that a spreadsheet would run as a formula."""
    text = os.fspath(cell) if isinstance(cell, Path) else cell
    return f"'{text}" if isinstance(text, str) and _FORMULA.match(text) else text
