"""Stop at folders whose names could mean two things, and offer a pattern for each meaning."""

import re
from collections import Counter, defaultdict
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path, PurePosixPath
from typing import NoReturn

from irislib.datasets.dataset import some
from irislib.datasets.naming import Folder, person_and_side, role_of
from irislib.errors import DatasetError

EACH_FOLDER = "^(?P<label>.+)/"
"""The pattern that keeps each folder as a class."""

# The pieces of which the other patterns are made.
_ANY_FOLDER = "[^/]+/"
_SESSION_FOLDER = r"[^/\d]*(?P<session>\d+)/"
_SIDE_FOLDER = "(?P<side>(?:left|right|l|r)(?:[_ -]?eye)?)/"
_SIDE_IN_FILE_NAME = r"(?:.*/)?(?:[^/]*[^a-z/])?(?P<side>left|right|l|r)(?:[^a-z/][^/]*)$"


@dataclass(frozen=True)
class Tree:
    """The folders under `root` that would be a set's classes."""

    root: Path
    classes: dict[str, Folder]  # by label
    shared_levels: int  # the outer folders that hold all the images
    sides_in_names: bool  # whether every file's name has a side

    def refuse_ambiguous(self) -> None:
        self._refuse_nested()
        self._refuse_twins()
        self._refuse_crossed()

    def _refuse_nested(self) -> None:
        """Images in both 7 and 7/more."""
        for label in self.classes:
            for parent in PurePosixPath(label).parents:
                if above := self.classes.get(str(parent)):
                    _ask(
                        f"{self.root} has images both in {parent} and below it, in {label}",
                        {
                            "they show one eye": self._pattern(above),
                            "each folder is an eye": EACH_FOLDER,
                        },
                    )

    def _refuse_twins(self) -> None:
        """Names that differ only in case or in leading zeros, as train/7 and test/007 do."""
        spellings: dict[str, Folder] = {}
        for label, folder in self.classes.items():
            bare = re.sub(r"(?<!\d)0+(?=\d)", "", label.casefold())
            twin = spellings.setdefault(bare, folder)
            if twin.joined("split", "session") != folder.joined("split", "session"):
                raise DatasetError(
                    f"{self.root} has the folders {twin.path} and {folder.path}, which may be one "
                    "eye or two. Name them alike, or list the set in a CSV."
                )

    def _refuse_crossed(self) -> None:
        """Siblings whose names recur elsewhere, as in 7/1, 7/2 and 8/1, or repeat the parent's.

        Names that never recur, as in ward-a/7, ward-a/8 and ward-b/9, are plainly different eyes.
        """
        branches = self._branches()
        children = defaultdict(list)
        for branch in branches:
            children[branch.parent].append(branch)
        uses = Counter((len(branch.parts), branch.name) for branch in branches)

        for branch, (folder, outer, inner) in branches.items():
            parent = branch.parent
            siblings = children[parent]
            recurs = uses[len(branch.parts), branch.name] > 1
            repeats_parent = re.match(f"{re.escape(parent.name)}[_ -]", branch.name)
            if len(siblings) > 1 and (recurs or repeats_parent):
                meanings = {}
                if any(role_of(each.name) == "side" for each in siblings):  # beside Fingerprint
                    meanings["only left and right hold eyes"] = self._sides_only(inner)
                meanings |= {
                    "each folder is an eye": self._pattern(folder),
                    f"the outer one, {parent.name}, tells who it is": self._pattern(folder, inner),
                    f"the inner one, {branch.name}, tells who it is": self._pattern(folder, outer),
                }
                doubt = f"has the folders {some(siblings)}, which may be one eye or several"
                _ask(f"{self.root} {doubt}", meanings)

    def _branches(self) -> dict[PurePosixPath, tuple[Folder, int, int]]:
        """Each name below another, such as 7/1: a class that lies there, and the two levels."""
        branches = {}
        for folder in self.classes.values():
            levels = [level for level, role in enumerate(folder.roles) if role == "name"]
            for depth, (outer, inner) in enumerate(pairwise(levels), start=2):
                branch = PurePosixPath(*folder.names.parts[:depth])
                _, side = person_and_side(branch.name)
                if not side:  # 7/7_L and 7/7_R are two eyes beyond doubt
                    branches[branch] = folder, outer, inner
        return branches

    def _pattern(self, folder: Folder, without: int | None = None) -> str:
        """A pattern that labels by this folder's names and side, less the level `without`."""
        has_side_folder = "side" in folder.roles
        group = "person" if has_side_folder else "label"
        pattern = self._start()
        for level, (name, role) in enumerate(folder.levels):
            ends_in_one_digit = re.fullmatch(r"\D*0?\d", name)
            if role == "side":
                pattern += "(?P<side>[^/]+)/"
            elif role == "name" and level != without:
                pattern += f"(?P<{group}>[^/]+)/"
                group = f"part{level + 2}"  # no two groups may have one name
            elif ends_in_one_digit and _SESSION_FOLDER not in pattern:
                pattern += _SESSION_FOLDER
            else:
                pattern += _ANY_FOLDER
        if self.sides_in_names and not has_side_folder:
            pattern += _SIDE_IN_FILE_NAME
        return pattern

    def _sides_only(self, side_level: int) -> str:
        """A pattern that takes each person's left and right folders, and skips the others."""
        person = "/".join(["[^/]+"] * side_level)
        return f"{self._start()}(?P<person>{person})/{_SIDE_FOLDER}|(?P<skip>.)"

    def _start(self) -> str:
        return f"^{_ANY_FOLDER * self.shared_levels}"


def ask_whose_sides(root: Path, example: str) -> NoReturn:
    """Stop at the folders left and right, whose files may be many people's or one person's."""
    side = f"(?:^|/){_SIDE_FOLDER}"
    _ask(
        f"{root} has a folder for each side, with files such as {example}",
        {
            "the file names start with the person": f"{side}(?:.*/)?(?P<person>[^/]+)[_ -]",
            "all are one person's": side,
        },
    )


def _ask(doubt: str, patterns: dict[str, str]) -> NoReturn:
    choices = "".join(f'\n  if {case}: --pattern "{text}"' for case, text in patterns.items())
    raise DatasetError(f"{doubt}. Say which with a pattern (pattern= in Python):{choices}")
