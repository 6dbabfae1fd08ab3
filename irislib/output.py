"""The one way into a user's output folder. It loses none of their files, and shows git no eye.

A name always holds the newest result. A file of ours that the user edited is moved aside, and one
that we never wrote stops the command. Pictures of eyes lie in folders that git ignores whole.
"""

import itertools
import json
import os
import shutil
import warnings
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from threading import Lock
from typing import BinaryIO

import pandas as pd

from irislib.errors import ParameterError
from irislib.files import atomic_write, csv_bytes, file_digest, files_below, partial_beside
from irislib.images import SUFFIXES

MARKER = ".irislib-run"
"""Holds an output folder's records, and marks it so that its charts are not taken for eyes."""

EYE_PICTURES = "eye-pictures"
EYE_FOLDERS = (EYE_PICTURES, "masks", "strips", "strip-masks", "overlays")
"""The subfolders in which every file shows an eye."""

PLAIN_RECORD = ".irislib-files.jsonl"  # for a folder that must not be marked
_LITTER = frozenset({"thumbs.db", "desktop.ini", "__macosx", "@eadir", "$recycle.bin"})
_RECORD = f"{MARKER}/written.jsonl"
_ONE_WRITER = Lock()  # on Windows, threads that write to one file overwrite each other


class Output:
    """A folder, with a record of the files that irislib wrote there and of their digests.

    Attributes
    ----------
    digests : dict
        For each name, the digests of the versions that are ours. A removed file has none.
    """

    def __init__(self, folder: Path, record: str = _RECORD) -> None:
        self.folder = folder
        self._record = folder / record
        self.digests = self._read_record()

    @classmethod
    def at(cls, out: str | os.PathLike[str], record: str = _RECORD) -> "Output":
        """Make and mark `out`; or ``irislib-output`` in it, if the mark would hide its images."""
        folder = Path(os.path.expanduser(out))  # noqa: PTH111 (Path.expanduser raises on "~eyes")
        with _ONE_WRITER, _named(folder):
            while foreign_image(folder):
                folder /= "irislib-output"
            _ignore_whole(folder / MARKER)
        return cls(folder, record)

    def may_replace(self, name: str) -> bool:
        """Whether the file is absent, or is just as irislib left it."""
        path = self.folder / name
        if not path.is_file():
            return not os.path.lexists(path)
        return file_digest(path) in self.digests.get(name, ())

    def hides_users_files(self, folder: str = "") -> bool:
        """Whether to have git ignore a subfolder, or all of this one, would hide the user's own."""
        subfolder = self.folder / folder
        # A copy, since other threads may be adding to the record.
        ours = {self.folder / name for name, digests in self.digests.copy().items() if digests}
        are_ours = [path in ours for path in files_below(subfolder).values()]
        # What the user put among our pictures, such as a painted copy, may show an eye too.
        if all(are_ours) or (folder and any(are_ours)):
            return False
        # This is asked last, since another process may just have made and filled the folder.
        return not is_ignored(subfolder)

    def claim(self, names: Iterable[str], *, shows_eyes: bool = False) -> None:
        """Stop if something of the user's is in the way of these files. Call it before any work."""
        eye_folders = set()
        for name in names:
            path = self.folder / name
            if os.path.lexists(path) and not self._wrote(name):
                raise ParameterError(
                    f"{path} is there already, and this command did not write it. "
                    "Move it away, or choose another folder for the output."
                )
            first_folder = name.partition("/")[0] if "/" in name else ""
            if shows_eyes or first_folder in EYE_FOLDERS:
                eye_folders.add(first_folder)
        for folder in sorted(eye_folders):
            self.ignore(folder)

    def ignore(self, folder: str = "") -> None:
        """Have git ignore a subfolder, or all of this one. Stop if that hides the user's files."""
        subfolder = self.folder / folder
        with _ONE_WRITER, _named(subfolder):
            if is_ignored(subfolder):
                return
            if self.hides_users_files(folder):
                raise ParameterError(
                    f"{subfolder} holds files of yours, and git would have to ignore it for its "
                    "pictures of eyes. Move them away, or choose another folder for the output."
                )
            _ignore_whole(subfolder)

    def write(self, name: str, content: bytes | pd.DataFrame, *, shows_eyes: bool = False) -> Path:
        """Write bytes, or a table as a CSV, as `open` does. Return the file's path."""
        with self.open(name, shows_eyes=shows_eyes) as file:
            file.write(content if isinstance(content, bytes) else csv_bytes(content))
        return self.folder / name

    @contextmanager
    def open(self, name: str, *, shows_eyes: bool = False) -> Iterator[BinaryIO]:
        """Write a file, whole or not at all. An edited version becomes ``NAME.yours-1.EXT``.

        With `shows_eyes`, git ignores the first folder of the name, as it does any `EYE_FOLDERS`.
        """
        self.claim([name], shows_eyes=shows_eyes)
        path = self.folder / name
        with _named(path), partial_beside(path) as partial:
            with partial.open("wb") as file:
                yield file
            self._move_edit_aside(name)
            # Both versions are on record first, so that a kill leaves no file that looks foreign.
            versions = filter(Path.is_file, (path, partial))
            self._note(name, [*map(file_digest, versions)])
            partial.replace(path)

    def remove_all_but(self, kept: Collection[str]) -> None:
        """`remove` the other files on record."""
        self.remove(self.digests.keys() - kept)

    def remove(self, names: Iterable[str]) -> None:
        """Delete those of these files that are on record, and the folders that this empties."""
        for name in filter(self.digests.get, names):
            path = self.folder / name
            if path.is_file() and path.resolve().is_relative_to(self.folder.resolve()):
                with _named(path):
                    self._move_edit_aside(name)
                    path.unlink(missing_ok=True)
                self._remove_bare_folders(path)
            self._note(name, [])

    def discard(self) -> None:
        """`remove` every file on record, the record too, and then the folder if it is empty."""
        self.remove_all_but(())
        shutil.rmtree(self.folder / MARKER, ignore_errors=True)
        with suppress(OSError):
            os.removedirs(self.folder)

    def _remove_bare_folders(self, removed: Path) -> None:
        for parent in removed.parents:
            if parent == self.folder or parent.is_symlink() or not _is_bare(parent):
                break
            shutil.rmtree(parent)

    def _wrote(self, name: str) -> bool:
        if not self.digests.get(name):
            self.digests |= self._read_record()  # another process may just have written it
        return bool(self.digests.get(name))

    def _move_edit_aside(self, name: str) -> None:
        if not self.may_replace(name):
            self.digests |= self._read_record()  # another process may just have written it
        if not self.may_replace(name):
            path = self.folder / name
            others = (path.with_stem(f"{path.stem}.yours-{n}") for n in itertools.count(1))
            other = path.rename(next(each for each in others if not os.path.lexists(each)))
            warnings.warn(f"Your edited {name} is now {other}", stacklevel=1)

    def _read_record(self) -> dict[str, list[str]]:
        """The record has a line of JSON for each change. A later line outranks an earlier one."""
        digests: dict[str, list[str]] = {}
        for line in _lines(self._record):
            with suppress(ValueError, TypeError):  # a kill may have cut it short
                digests |= json.loads(line)
        return digests

    def _note(self, name: str, digests: list[str]) -> None:
        if set(self.digests.get(name, ())) != set(digests):
            self.digests[name] = digests
            self._record.parent.mkdir(exist_ok=True)
            with _ONE_WRITER, self._record.open("a") as file:
                file.write(f"\n{json.dumps({name: digests})}")


def walk(top: Path) -> Iterator[Path]:
    """The user's files below a folder, through links. An output folder comes as one entry."""
    for path in top.iterdir():
        if is_litter(path.name):
            continue
        if not path.is_dir() or os.path.lexists(path / MARKER):
            yield path
        elif not path.is_symlink() or not _leads_back(path):
            yield from walk(path)


def is_litter(name: str) -> bool:
    """Whether a file or folder is one that an operating system or editor leaves behind."""
    return name.startswith(".") or name.casefold() in _LITTER


def foreign_image(folder: Path) -> bool:
    """Whether marking `folder` as output would hide an image of the user's."""
    if not folder.is_dir() or (folder / MARKER).exists():
        return False
    with suppress(PermissionError):  # a subfolder that cannot be listed may hold some
        return any(path.suffix.lower() in SUFFIXES for path in walk(folder))
    return True


def _leads_back(link: Path) -> bool:
    """Whether following the link would go round in a circle."""
    return any(above.resolve().is_relative_to(link.resolve()) for above in link.parents)


def _lines(path: Path) -> list[bytes]:
    return path.read_bytes().splitlines() if path.is_file() else []


def in_repository(folder: Path) -> bool:
    """Whether git watches the folder."""
    folder = folder.resolve()
    return any((each / ".git").exists() for each in (folder, *folder.parents))


def is_ignored(folder: Path) -> bool:
    """Whether the folder tells git to ignore all of it."""
    return b"*" in _lines(folder / ".gitignore")


def _is_bare(folder: Path) -> bool:
    """Whether it holds nothing, or only our word to git."""
    return all(each.name == ".gitignore" and _lines(each) == [b"*"] for each in folder.iterdir())


def _ignore_whole(folder: Path) -> None:
    rules = folder / ".gitignore"
    lines = _lines(rules)
    if b"*" not in lines:
        atomic_write(rules, b"\n".join([*lines, b"*", b""]))


@contextmanager
def _named(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise ParameterError(
            f"Cannot write to {path} ({error.strerror}). If another program has it open, close "
            "that. Otherwise choose another folder for the output."
        ) from None
