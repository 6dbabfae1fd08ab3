"""What the name of a file or a folder says: a side, a session, or an eye of a published set."""

import re
from collections.abc import Sequence
from pathlib import PurePosixPath
from typing import Literal, NamedTuple

Role = Literal["name", "side", "session", "split", "s-number"]

SIDE_PATTERN = r"(?:.*/)?(?:[^/]*[^a-z/])?(?P<side>left|right|l|r)(?:[^a-z/][^/]*)$"
"""The end of a user's pattern that takes the side from the file's name."""

_SIDE = r"(?:(?P<L>l|left)|(?P<R>r|right))(?:[_ -]?eye)?"
_SESSION = r"(?:session|visit|day)[_ -]?\d+"
_SPLIT = r"train(?:ing)?|test(?:ing)?|val(?:id(?:ation)?)?|gallery|probes?"
_ROLES: dict[Role, str] = {
    "side": _SIDE,
    "session": rf"{_SESSION}|(?:19|20)\d\d([_.-])[01]\d\1[0-3]\d",
    "split": _SPLIT,
    "s-number": r"s[_ -]?\d+",
}

# Each is matched at the start of a file's name, so that "S1001L01 (copy).png" counts too.
_PUBLISHED = {
    "CASIA-Iris V3 or V4": r"(?P<person>S\d{4})(?P<side>[LR])(?P<shot>\d\d)\b",
    "CASIA-Iris V1": r"(?P<person>\d{3})_(?P<session>1(?=_[1-3])|2)_(?P<shot>[1-4])\.bmp",
    "UBIRIS.v1": r"Img_(?P<person>\d{1,3})_(?P<session>[12])_(?P<shot>\d)\b",
    "UBIRIS.v2": r"(?P<eye>C\d+)_S(?P<session>\d)_I(?P<shot>\d{1,2})\b",
    "UTIRIS": r"IMG_(?P<person>\d{3})_(?P<side>[LR])_(?P<shot>\d{1,2})\b",
    "MMU 2": r"(?P<person>\d{2,3})(?P<side>0[12])(?P<shot>0\d)\b",
}


class Named(NamedTuple):
    label: str
    person: str
    session: int
    shot: int


def published_naming(ids: Sequence[str]) -> tuple[str, list[Named]] | None:
    """The published set whose way of naming all these files follow, and what each name says."""
    paths = [PurePosixPath(sample_id) for sample_id in ids]
    for title, expression in _PUBLISHED.items():
        named = []
        for path in paths:
            if not (match := re.match(expression, path.name, re.IGNORECASE)):
                break
            parts = {key: text.upper() for key, text in match.groupdict().items()}
            person = parts.get("person", "")
            # Bare digits may be a date or a counter, so the folders must agree with them.
            if path.name[0].isdecimal() and not _agrees(path.parent.parts, int(person)):
                break
            label = "/".join(parts[key] for key in ("person", "eye", "side") if key in parts)
            if "eye" in parts:  # UBIRIS.v2 numbers each person's two eyes in turn
                person = f"P{(int(parts['eye'][1:]) + 1) // 2}"
            named.append(Named(label, person, int(parts.get("session", 1)), int(parts["shot"])))
        else:
            return title, named
    return None


def role(folder: str) -> Role:
    """What a folder's name stands for. ``S1`` may be a session or a subject."""
    return next((r for r, text in _ROLES.items() if re.fullmatch(text, folder, re.I)), "name")


def owner(names: Sequence[str], sides: Sequence[str]) -> str:
    """The person behind folders that name a side, as 7/left and 7_L do; else ``""``."""
    if sides:
        return "/".join(names)
    eye = person_and_side(names[-1]) if names else None
    return eye[0] if eye else ""


def person_and_side(name: str) -> tuple[str, str] | None:
    """The two in a name that starts with them, such as ``007_L_2`` or ``ann-right``."""
    start = r"(?P<person>\D*\d+(?=\D)|\D+?(?=[_ .-]))[_ .-]*"
    match = re.match(rf"{start}{_SIDE}(?![^\W\d_])", name, re.IGNORECASE)
    return (match["person"], "L" if match["L"] else "R") if match else None


def sides(stems: Sequence[str]) -> list[str]:
    """``L``, ``R`` or ``""`` for each of the file names in one person's folder."""
    letters = [re.sub(r"[\W\d_]", "", stem).casefold() for stem in stems]
    if len(kinds := sorted(set(letters))) == 2:  # run together, as in MMU's annl1 and annr1
        for left, right in (("l", "r"), ("left", "right")):
            if kinds[0].endswith(left) and kinds[0].removesuffix(left) + right == kinds[1]:
                return ["L" if text == kinds[0] else "R" for text in letters]
    return [_mark(stem) for stem in stems]


def session_in(stem: str) -> str:
    """The part of a name that numbers a session, such as ``day2``; else ``""``."""
    match = re.search(rf"(?<![a-z]){_SESSION}", stem, re.IGNORECASE)
    return match[0] if match else ""


def _mark(stem: str) -> str:
    words = re.findall(r"[^\W\d_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", stem))
    found = (re.fullmatch(_SIDE, word, re.IGNORECASE) for word in words)
    return next(("L" if match["L"] else "R" for match in found if match), "")


def _agrees(folders: Sequence[str], person: int) -> bool:
    names = [name for name in folders if role(name) == "name"]
    return not names or any(name.isdecimal() and int(name) == person for name in names)
