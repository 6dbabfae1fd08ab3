"""Remember which files in a user's folder are ours, so that no other is ever lost."""

import itertools
import json
from collections.abc import Mapping
from pathlib import Path

from irislib.files import atomic_write, file_digest


class Ledger:
    """The files that irislib wrote below `folder`, each with the digests that it has had.

    A file that the user has changed since is no longer ours.
    """

    def __init__(self, folder: Path, record: Path) -> None:
        self.folder, self._record = folder, record
        try:
            self.digests: dict[str, list[str]] = dict(json.loads(record.read_bytes()))
        except (OSError, ValueError, TypeError):
            self.digests = {}

    def may_replace(self, name: str) -> bool:
        """Whether the file is absent, or is just as irislib left it."""
        path = self.folder / name
        if not path.resolve().is_relative_to(self.folder.resolve()):
            return not path.exists()
        return not path.exists() or (
            path.is_file() and file_digest(path) in self.digests.get(name, ())
        )

    def place(self, files: Mapping[str, Path]) -> list[Path]:
        """Copy files in, in order, and return the new names of the user's that were in the way."""
        new = {name: file_digest(source) for name, source in files.items()}
        # Both versions are on record while the files change, in case this process is killed.
        self._save({name: [*self.digests.get(name, ()), digest] for name, digest in new.items()})
        kept = []
        for name, source in files.items():
            if not self.may_replace(name):
                kept.append(_move_aside(self.folder / name))
            atomic_write(self.folder / name, source.read_bytes())
        self._save({name: [digest] for name, digest in new.items()})
        return kept

    def remove_all_but(self, names: Mapping[str, object]) -> None:
        """Delete our other files, and the folders that this empties."""
        for name in [name for name in self.digests if name not in names]:
            path = self.folder / name
            if path.is_file() and self.may_replace(name):
                path.unlink()
                for parent in path.parents:
                    if parent == self.folder or parent.is_symlink() or any(parent.iterdir()):
                        break
                    parent.rmdir()
            del self.digests[name]
        self._save({})

    def _save(self, changes: dict[str, list[str]]) -> None:
        self.digests |= changes
        atomic_write(self._record, json.dumps(self.digests, indent=1).encode())


def files_below(folder: Path) -> dict[str, Path]:
    """Every file below a folder that is not hidden, by its relative name."""
    found = {path.relative_to(folder): path for path in sorted(folder.rglob("*")) if path.is_file()}
    return {
        name.as_posix(): path
        for name, path in found.items()
        if not any(part.startswith(".") or part == "__pycache__" for part in name.parts)
    }


def _move_aside(path: Path) -> Path:
    names = (path.with_stem(f"{path.stem}.yours-{number}") for number in itertools.count(1))
    return path.rename(next(name for name in names if not name.exists()))
