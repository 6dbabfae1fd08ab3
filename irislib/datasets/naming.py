"""What the name of a file or a folder says: a side, a session, or an eye of a published set."""

import re
from collections.abc import Collection, Sequence
from pathlib import PurePosixPath
from typing import Literal, NamedTuple

Role = Literal["name", "side", "session", "split", "s-number"]
"""What a folder stands for. An s-number, such as ``S1``, may be a session or a subject."""

_SIDE = r"(?P<side>left|right|l|r)(?:[_ -]?eye)?"
_SESSION = r"(?:session|visit|day)[_ -]?\d+"
_DATE = r"(?:19|20)\d\d([_.-])[01]\d\1[0-3]\d"
_ROLES: dict[Role, str] = {
    "side": _SIDE,
    "session": f"{_SESSION}|{_DATE}",
    "split": r"train(?:ing)?|test(?:ing)?|val(?:id(?:ation)?)?|gallery|probes?",
    "s-number": r"s[_ -]?\d+",
}

# Each is matched at the start of a file's name, so that "S1001L01 (copy).png" counts too.
PUBLISHED = {
    "CASIA-Iris V3 or V4": r"(?P<subject>S\d{4})(?P<side>[LR])(?P<shot>\d\d)\b",
    "CASIA-Iris V1": r"(?P<subject>\d{3})_(?P<session>1(?=_[1-3])|2)_(?P<shot>[1-4])\.BMP",
    "UBIRIS.v1": r"IMG_(?P<subject>\d{1,3})_(?P<session>[12])_(?P<shot>\d)\b",
    "UBIRIS.v2": r"(?P<subject>C(?P<eye>\d+))_S(?P<session>\d)_I(?P<shot>\d{1,2})\b",
    "UTIRIS": r"IMG_(?P<subject>\d{3})_(?P<side>[LR])_(?P<shot>\d{1,2})\b",
    "MMU 2": r"(?P<subject>\d{2,3})(?P<side>0[12])(?P<shot>0\d)\b",
}


class Folder:
    """A folder below a set's own, and what the levels of its path say.

    For ``train/007/left/day2``, the label is ``007/left``, the person ``007``, the visit ``day2``.
    """

    def __init__(self, path: PurePosixPath, roles: Sequence[Role]) -> None:
        self.path = path
        self.roles = roles
        self.levels = list(zip(path.parts, roles, strict=True))
        self.label = self.joined("name", "side")
        self.visit = self.joined("session")
        self.names = PurePosixPath(self.joined("name"))
        self.person, _ = person_and_side(self.names.name)  # as in 007_L
        if "side" in roles:
            self.person = self.joined("name")

    def joined(self, *roles: Role) -> str:
        """The levels that have one of these roles, with slashes between them."""
        return "/".join(name for name, role in self.levels if role in roles)


def read_folders(paths: Collection[PurePosixPath]) -> dict[PurePosixPath, Folder]:
    """Give a role to each level of these relative paths."""
    every = {each for path in paths for each in (path, *path.parents) if each.name}
    # A folder has a role only if its siblings do: beside alice and bob, `test` and `r` are eyes.
    hold_names = {path.parent for path in every if role_of(path.name) == "name"}
    s_means_session = _are_sessions([path for path in every if role_of(path.name) == "s-number"])

    top = PurePosixPath()
    folders = {top: Folder(top, [])}
    for path in sorted(every):  # a parent sorts before its children
        above = folders[path.parent].roles
        role = role_of(path.name)
        if role == "s-number" and s_means_session and "name" in above:
            role = "session"
        if role == "s-number" or path.parent in hold_names:
            role = "name"
        folders[path] = Folder(path, [*above, role])
    return folders


def _are_sessions(s_numbers: Collection[PurePosixPath]) -> bool:
    """S1 and S2 are sessions if they recur below many subjects, and subjects below a few groups."""
    names = len({path.name for path in s_numbers})
    parents = len({path.parent for path in s_numbers})
    return len(s_numbers) > names and parents >= names


def role_of(name: str) -> Role:
    """What a folder's name stands for, taken by itself."""
    for role, expression in _ROLES.items():
        if re.fullmatch(expression, name, re.IGNORECASE):
            return role
    return "name"


class Named(NamedTuple):
    """What the name of a published set's file says."""

    label: str
    person: str
    session: int
    shot: int


def published_name(expression: str, name: str, folder: Folder) -> Named | None:
    """Read a file's name by one of the `PUBLISHED` expressions. None if it does not fit."""
    match = re.match(expression, name.upper())
    if not match:
        return None
    parts = match.groupdict()
    subject = parts["subject"]
    # Bare digits may be a date or a counter, so a folder's name must agree with them.
    if name.startswith(subject) and subject.isdecimal() and not _agrees(folder, subject):
        return None
    label = f"{subject}/{parts['side']}" if "side" in parts else subject
    person = subject
    if eye := parts.get("eye"):  # UBIRIS.v2 numbers each person's two eyes in turn
        person = f"P{(int(eye) + 1) // 2}"
    return Named(label, person, int(parts.get("session", 1)), int(parts["shot"]))


def _agrees(folder: Folder, number: str) -> bool:
    names = [name.lstrip("0") for name in folder.path.parts if role_of(name) == "name"]
    return not names or number.lstrip("0") in names


def person_and_side(name: str) -> tuple[str, str]:
    """The two in a name that starts with them, such as ``007_L_2`` or ``ann-right``; else empty."""
    person = r"(?P<person>\D*\d+(?=\D)|\D+?(?=[_ .-]))"
    no_letter = r"(?![^\W\d_])"
    match = re.match(f"{person}[_ .-]*{_SIDE}{no_letter}", name, re.IGNORECASE)
    if not match:
        return "", ""
    return match["person"], _initial(match)


def sides(stems: Sequence[str]) -> list[str]:
    """``L``, ``R`` or ``""`` for each of the file names in one person's folder."""
    letters = [re.sub(r"[\W\d_]", "", stem).casefold() for stem in stems]
    spellings = sorted(set(letters))
    # MMU runs name and side together, as in annl1 and annr1. Only a pair of names shows that.
    if re.fullmatch(r"(\w*)l \1r|(\w*)left \2right", " ".join(spellings)):
        left, _ = spellings
        return ["L" if text == left else "R" for text in letters]
    return [_side_in(stem) for stem in stems]


def _side_in(stem: str) -> str:
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])|[\d_]", " ", stem)  # myLeftEye2 has three words
    match = re.search(rf"\b{_SIDE}\b", spaced, re.IGNORECASE)
    return _initial(match) if match else ""


def _initial(match: re.Match[str]) -> str:
    return match["side"][0].upper()


def visit_in(stem: str) -> str:
    """The part of a file's name that numbers a session, such as ``day2``; else ``""``."""
    match = re.search(rf"(?<![a-z]){_SESSION}", stem, re.IGNORECASE)
    return match[0] if match else ""
