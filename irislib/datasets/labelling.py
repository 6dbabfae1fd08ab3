"""Make samples of what the user says of each image, with a pattern or in a listing."""

import re
import unicodedata
from collections.abc import Mapping, Sequence
from pathlib import Path

from irislib.datasets.dataset import Sample, some
from irislib.datasets.folders import PATTERN_EXAMPLE, as_text, short_ids
from irislib.errors import DatasetError, ParameterError

_NO_LABEL = ("session", "shot", "skip")  # a pattern's other groups make the label
# Such as 2, 02, 2.0, S2 or day 2. Three zeros are left out: 1.000 may be one or a thousand.
_WHOLE_NUMBER = re.compile(r"(?:([^\W\d]+?)[ _-]?)?(\d{1,9})(?:[.,]0{1,2})?(?:E\+00)?")

Description = tuple[str, Mapping[str, str]]
"""An image's file or line, for messages; and the text of its label, person, session and shot."""


def label_by_pattern(images: Sequence[Path], folder: Path, pattern: str) -> list[Sample]:
    """Take label, session and shot from the named groups of a regular expression.

    An image that the group ``skip`` matches gets no sample.
    """
    expression = _compile(pattern)
    label_groups = [name for name in expression.groupindex if name not in _NO_LABEL]
    if not label_groups:
        raise ParameterError(
            f"The pattern {pattern} has no named group for the label. An example: {PATTERN_EXAMPLE}"
        )
    described = {}
    unmatched = []
    for path in images:
        name = as_text(path.relative_to(folder) if "/" in pattern else path.name)
        match = expression.search(name)
        groups = match.groupdict("") if match else {}
        if groups.get("skip"):
            continue
        if label := "/".join(filter(None, map(groups.get, label_groups))):
            described[path] = str(path), groups | {"label": label}
        else:
            unmatched.append(name)
    if unmatched:
        raise DatasetError(
            f"The pattern {pattern} does not match {len(unmatched)} of the {len(images)} images "
            f"in {folder}: {some(unmatched)}. Change the pattern, or list the set in a CSV."
        )
    return read_samples(described)


def _compile(pattern: str) -> re.Pattern[str]:
    try:
        return re.compile(unicodedata.normalize("NFC", pattern), re.IGNORECASE)
    except re.error as error:
        raise ParameterError(
            f"The pattern {pattern} is not a regular expression ({error}). "
            f"An example: {PATTERN_EXAMPLE}"
        ) from None


def read_samples(described: Mapping[Path, Description]) -> list[Sample]:
    """A sample for each image. It stops where two descriptions may or may not mean the same."""
    ids = short_ids([*described])
    spellings: dict[str, str] = {}
    session_words: dict[int, tuple[str, str]] = {}
    owners: dict[str, str] = {}
    samples = []
    for path, (where, cells) in described.items():
        label = cells["label"]
        spelling = spellings.setdefault(label.casefold(), label)
        if spelling != label:
            raise DatasetError(
                f"{path} has the label {label}, and others have {spelling}. They may be one eye or "
                "two: spell them alike, or make them differ by more than case."
            )

        person = cells.get("person")
        if person and owners.setdefault(label, person) != person:
            raise DatasetError(
                f"{where}: the eye {label} belongs to {person} here, and to {owners[label]} "
                "above. Give each eye a label that no other person's eye has."
            )

        session = 1
        if text := cells.get("session"):
            word, session = _numbered(text, f"{where}: the session")
            if word:
                first_word, first_text = session_words.setdefault(session, (word, text))
                if first_word != word:
                    raise DatasetError(
                        f"{where}: the sessions {first_text} and {text} would both be session "
                        f"{session}. Number them 1, 2, 3 …"
                    )

        shot = None
        if text := cells.get("shot"):
            _, shot = _numbered(text, f"{where}: the shot")
        samples.append(Sample(ids[path], label, session, shot, path))
    # One row's person holds for all the images of that eye.
    return [sample._replace(person=owners.get(sample.label, "")) for sample in samples]


def _numbered(text: str, what: str) -> tuple[str, int]:
    """The word, in lower case, and the number of a session or shot: ``Day 2`` is ("day", 2)."""
    match = _WHOLE_NUMBER.fullmatch(text)
    if not match:
        raise DatasetError(f"{what} is {text!r}, not a whole number. Number them 1, 2, 3 …")
    word, digits = match.groups("")
    return word.casefold(), int(digits)
