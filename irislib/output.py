"""The one way into a user's output folder. It loses none of their files, and shows git no eye."""

import itertools
import json
import os
import re
import warnings
from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

import pandas as pd

from irislib.errors import ParameterError
from irislib.files import csv_bytes, file_digest, partial_beside
from irislib.images import SUFFIXES

MARKER = ".irislib-run"
"""Holds an output folder's records, and marks it so that its charts are not taken for eyes."""

_ALL_IGNORED = "# irislib made this folder. Git ignores the files that it wrote, and no others."
_ITSELF = "/.gitignore"
_BY_PRODUCTS = (".*.partial", ".ipynb_checkpoints/")


class Output:
    """A folder, with a record of what irislib wrote there. Any other file is the user's.

    A file that has changed since irislib wrote it is the user's too.
    """

    def __init__(self, folder: Path, record: str = f"{MARKER}/written.json") -> None:
        self.folder, self._journal = folder, (folder / record).with_suffix(".jsonl")
        self.digests: dict[str, list[str]] = {}
        # A line is added for each file, so that threads and processes need no lock.
        for entry in ("".join(_lines(folder / record)), *_lines(self._journal)):
            with suppress(ValueError, TypeError):
                self.digests |= json.loads(entry)
        self._ignored = {folder: set(_lines(folder / ".gitignore"))}

    @classmethod
    def at(cls, out: str | os.PathLike[str], record: str = f"{MARKER}/written.json") -> "Output":
        """Make and mark `out`; or ``irislib-output`` in it, if the mark would hide its images."""
        folder = Path(os.path.expanduser(out))  # noqa: PTH111 (Path.expanduser raises on "~eyes")
        with _named(folder):
            while foreign_image(folder):
                folder /= "irislib-output"
            folder.mkdir(parents=True, exist_ok=True)
            if not any(folder.iterdir()):
                _append(folder / ".gitignore", [_ALL_IGNORED, _ITSELF])
            if not (folder / MARKER / ".gitignore").exists():
                _append(folder / MARKER / ".gitignore", ["*"])
        return cls(folder, record)

    def may_replace(self, name: str) -> bool:
        """Whether the file is absent, or is just as irislib left it."""
        path = self.folder / name
        if not path.is_file():
            return not os.path.lexists(path)
        return file_digest(path) in self.digests.get(name, ())

    def write(self, name: str, content: bytes | pd.DataFrame, **how: str | bool) -> Path:
        """Write bytes, or a table as a CSV, as `open` does. Return where it went."""
        with self.open(name, **how) as file:  # type: ignore[arg-type]
            file.write(content if isinstance(content, bytes) else csv_bytes(content))
        return self.folder / next(filter(self.may_replace, _alternatives(name)))

    @contextmanager
    def open(self, name: str, *, shows_eyes: bool = False, aside: str = "") -> Iterator[BinaryIO]:
        """Write a file, whole or not at all. If the user's has its name, it is ``NAME.new-1.EXT``.

        Parameters
        ----------
        shows_eyes
            Have git ignore it, even in a folder that irislib did not make.
        aside
            Rename an edited version to ``NAME.<aside>-1.EXT`` instead, and take its place.
        """
        path = self.folder / name
        with _named(path), partial_beside(path) as partial:
            self._ignore(name, shows_eyes)
            with partial.open("wb") as file:
                yield file
            digest = file_digest(partial)
            if not (self.may_replace(name) or (path.is_file() and file_digest(path) == digest)):
                name = self._give_way(name, aside, shows_eyes)
            partial.replace(self.folder / name)
            self._record(name, [digest])

    def remove_all_but(self, kept: Collection[Path]) -> None:
        """Delete the other files on record, and the folders that this empties."""
        for name in [name for name in self.digests if self.folder / name not in kept]:
            path = self.folder / name
            inside = path.resolve().is_relative_to(self.folder.resolve())
            if inside and path.is_file() and self.may_replace(name):
                path.unlink()
                for parent in path.parents:
                    if parent == self.folder or parent.is_symlink() or any(parent.iterdir()):
                        break
                    parent.rmdir()
            self._record(name, [])

    def _give_way(self, name: str, aside: str, shows_eyes: bool) -> str:
        """Keep the user's file, and return the name for ours."""
        if aside and self.digests.get(name):
            other = next(n for n in _numbered(name, aside) if not os.path.lexists(self.folder / n))
            self._ignore(other, shows_eyes)
            (self.folder / name).rename(self.folder / other)
            warnings.warn(f"Your edited {name} is now {self.folder / other}", stacklevel=1)
            return name
        other = next(filter(self.may_replace, _alternatives(name)))
        self._ignore(other, shows_eyes)
        warnings.warn(
            f"Your {name} is kept as it was, and the new one is {self.folder / other}", stacklevel=1
        )
        return other

    def _ignore(self, name: str, shows_eyes: bool) -> None:
        home = self.folder
        if _ALL_IGNORED not in self._ignored[home]:
            if not shows_eyes:
                return
            if "/" in name:  # which spares the user's own .gitignore
                top, name = name.split("/", 1)
                home /= top
        if home not in self._ignored:
            self._ignored[home] = set(_lines(home / ".gitignore"))
        literal = re.sub(r"[\r\n]", "?", re.sub(r"[\\*?\[]", r"\\\g<0>", name))
        wanted = [*_BY_PRODUCTS, f"/{literal}"] + [_ITSELF] * (not self._ignored[home])
        if new := [line for line in wanted if line not in self._ignored[home]]:
            _append(home / ".gitignore", new)
            self._ignored[home].update(new)

    def _record(self, name: str, digests: list[str]) -> None:
        if self.digests.get(name) != digests:
            self.digests[name] = digests
            _append(self._journal, [json.dumps({name: digests})])


def foreign_image(folder: Path) -> Path | None:
    """An image of the user's that marking `folder` as output would hide, if there is one."""
    seen = set()
    for here, folders, names in os.walk(folder, followlinks=True):
        parent = Path(here)
        if MARKER in folders or parent.resolve() in seen:
            folders.clear()
            continue
        seen.add(parent.resolve())
        folders[:] = [name for name in folders if not name.startswith(".")]
        for name in names:
            if Path(name).suffix.lower() in SUFFIXES and not name.startswith("."):
                return parent / name
    return None


def _numbered(name: str, word: str) -> Iterator[str]:
    stem, suffix = os.path.splitext(name)  # noqa: PTH122 (a name has forward slashes everywhere)
    return (f"{stem}.{word}-{number}{suffix}" for number in itertools.count(1))


def _alternatives(name: str) -> Iterator[str]:
    return itertools.chain([name], _numbered(name, "new"))


def _lines(path: Path) -> list[str]:
    return [*map(os.fsdecode, path.read_bytes().splitlines())] if path.is_file() else []


def _append(path: Path, lines: list[str]) -> None:
    path.parent.mkdir(exist_ok=True)
    with path.open("a+b") as file:
        file.seek(max(file.tell() - 1, 0))
        unfinished = file.read(1) not in b"\n"
        file.write(os.fsencode("\n" * unfinished + "\n".join(lines) + "\n"))


@contextmanager
def _named(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise ParameterError(
            f"Cannot write to {path} ({error.strerror}). Choose another folder for the output."
        ) from None
