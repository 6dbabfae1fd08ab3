"""Find the images under a folder, and label them by a pattern."""

import os
import random
import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from itertools import takewhile
from pathlib import Path, PurePath

import numpy as np

from irislib._support import parallel
from irislib.cache import remembered
from irislib.datasets.dataset import Sample, digests_of, natural_key, some
from irislib.errors import DatasetError, ImageError, ParameterError
from irislib.images import SIGNATURE, SUFFIXES, read_image, red_channel, unread
from irislib.output import walk

PATTERN_EXAMPLE = r"(?P<person>\d+)_(?P<side>[LR])_(?P<shot>\d+)"

_NO_LABEL = ("session", "shot", "skip")  # a pattern's other groups make the label
_SMEAR = 24  # grey levels by which JPEG moves a mask's black and white
_GLANCED_AT = 24  # images that are decoded to see whether a folder holds masks
_UNREAD = frozenset({
    ".arw", ".cr2", ".cr3", ".dcm", ".dng", ".exr", ".iir", ".iso", ".jxl", ".nef", ".orf", ".pcx",
    ".raf", ".ras", ".raw", ".rw2", ".tga",
})  # fmt: skip
_OUR_DRAWING = SIGNATURE["Software"].encode()


def as_text(path: PurePath | str) -> str:
    """A path as the same text under every locale and file system, with forward slashes."""
    text = os.fsencode(PurePath(path).as_posix()).decode("utf-8", "backslashreplace")
    return unicodedata.normalize("NFC", text)


def names_below(folder: Path, paths: Iterable[Path]) -> tuple[str, ...]:
    """Each path from `folder` on, as text. A folder's ends in a slash."""
    return tuple(as_text(path.relative_to(folder)) + "/" * path.is_dir() for path in paths)


def find_images(folder: Path) -> tuple[list[Path], list[Path]]:
    """The image files under `folder`, and the other files and output folders, in natural order."""
    try:
        files = sorted(walk(folder), key=lambda path: natural_key(as_text(path)))
    except OSError as error:
        raise DatasetError(
            f"{error.filename} cannot be listed ({error.strerror}). Check its permissions."
        ) from None
    images = dict.fromkeys(filter(_is_image, files))
    return [*images], [path for path in files if path not in images]


def _is_image(path: Path) -> bool:
    return path.suffix.lower() in SUFFIXES and _OUR_DRAWING not in unread.head_of(path)


def _without_masks(images: Sequence[Path]) -> list[Path]:
    """The images, less any masks among them and IIT Delhi's unwrapped strips."""
    kept = [path for path in images if path.parent.name.casefold() != "normalized_images"]
    # To decode every image at each load would be slow, and masks seldom come alone.
    glance = random.Random(0).sample(kept, min(len(kept), _GLANCED_AT))
    glance += [path for path in kept if "mask" in path.name.casefold()][:_GLANCED_AT]
    if any(_masks(glance)):
        kept = [path for path, mask in zip(kept, _masks(kept), strict=True) if not mask]
    return kept or list(images)


def _masks(files: list[Path]) -> list[bool]:
    key = f"masks/{digests_of(files)}"
    return remembered(key, lambda: [*parallel.run(_is_mask, files, "Looking for masks")])


def _is_mask(path: Path) -> bool:
    """Whether it has two tones. JPEG smears them, so nearly black and nearly white count too."""
    try:
        counts = np.bincount(red_channel(read_image(path))[::2, ::2].ravel(), minlength=256)
    except ImageError:
        return False
    shares = counts / counts.sum()
    black = shares[:_SMEAR].sum()
    white = shares[-_SMEAR:].sum()
    return bool(
        np.count_nonzero(counts) == 2 or (black + white > 0.97 and min(black, white) > 0.01)
    )


def find_photographs(folder: Path) -> tuple[list[Path], list[Path]]:
    """`find_images`, with the masks among the other files. It stops if there is no image."""
    found, others = find_images(folder)
    if not found:
        only = f", only {some(names_below(folder, others))}" if others else ""
        usual = "Give a folder with files such as PNG, JPEG or TIFF; unpack archives first."
        remedy = next(filter(None, map(unread.explain, others)), usual)
        raise DatasetError(f"{folder} holds no images{only}. {remedy}")
    images = _without_masks(found)
    return images, [*others, *sorted(set(found) - set(images))]


def refuse_unread_formats(images: Sequence[Path], others: Sequence[Path]) -> None:
    """Stop at photographs that irislib cannot read, unless a readable version lies beside each."""
    readable = {path.with_suffix("") for path in images}
    lost = [p for p in others if p.suffix.lower() in _UNREAD and p.with_suffix("") not in readable]
    if lost:
        remedy = unread.explain(lost[0]) or "Export them as PNG or TIFF."
        raise DatasetError(
            f"These images are in a format that irislib does not read: {some(lost)}. "
            f"{remedy} Or list the other images in a CSV."
        )


def short_ids(paths: Sequence[Path]) -> list[str]:
    """Each path below the deepest folder that holds them all: enclosing folders do not count."""
    levels = zip(*(path.parent.parts for path in paths), strict=False)
    shared = len(list(takewhile(lambda names: len(set(names)) == 1, levels)))
    return [as_text(PurePath(*path.parts[shared:])) for path in paths]


def label_by_pattern(images: Sequence[Path], folder: Path, pattern: str) -> list[Sample]:
    """Take label, session and shot from the named groups of a regular expression.

    An image that the group ``skip`` matches gets no sample.
    """
    expression, label_groups = _compile(pattern)
    rows = {}
    unmatched = []
    for path in images:
        name = as_text(path.relative_to(folder) if "/" in pattern else path.name)
        match = expression.search(name)
        groups = match.groupdict("") if match else {}
        if groups.get("skip"):
            continue
        if label := "/".join(filter(None, map(groups.get, label_groups))):
            rows[path] = (f"{path}", groups | {"label": label})
        else:
            unmatched.append(name)
    if unmatched:
        raise DatasetError(
            f"The pattern {pattern} does not match {len(unmatched)} of the {len(images)} images "
            f"in {folder}: {some(unmatched)}. Change the pattern, or list the set in a CSV."
        )
    return read_samples(rows)


def read_samples(rows: Mapping[Path, tuple[str, Mapping[str, str]]]) -> list[Sample]:
    """Make samples of what a listing or a pattern says of each image.

    A row is its place, for messages, and the text of its label, session, shot and person.
    """
    samples = []
    sessions: dict[int, str] = {}
    owners: dict[str, str] = {}
    spellings: dict[str, str] = {}
    for sample_id, (path, (where, cells)) in zip(short_ids([*rows]), rows.items(), strict=True):
        label = cells["label"]
        if (first := spellings.setdefault(label.casefold(), label)) != label:
            raise DatasetError(
                f"{path} has the label {label}, and others have {first}. They may be one eye or "
                "two: spell them alike, or make them differ by more than case."
            )
        person = cells.get("person")
        if person and owners.setdefault(label, person) != person:
            raise DatasetError(
                f"{where}: the eye {label} belongs to {person} here, and to {owners[label]} "
                "above. Give each eye a label that no other person's eye has."
            )
        session = _session(cells.get("session") or "1", where, sessions)
        shot = _whole_number(text, f"{where}: the shot") if (text := cells.get("shot")) else -1
        samples.append(Sample(sample_id, label, session, shot, path))
    return number_shots(sample._replace(person=owners.get(sample.label, "")) for sample in samples)


def number_shots(samples: Iterable[Sample]) -> list[Sample]:
    """Give each sample whose shot is negative its place within its class and session."""
    seen: Counter[tuple[str, int]] = Counter()
    numbered = []
    for sample in sorted(samples, key=lambda sample: natural_key(sample.id)):
        seen[sample.label, sample.session] += 1
        place = seen[sample.label, sample.session]
        numbered.append(sample._replace(shot=place) if sample.shot < 0 else sample)
    return numbered


def _whole_number(text: str, what: str) -> int:
    """Read a session or shot written as ``2``, ``02``, ``2.0``, ``S2`` or ``day 2``."""
    # Three zeros are left out: 1.000 may be one or a thousand.
    match = re.fullmatch(r"(?:[^\W\d]+[ -]?)?(\d{1,9})(?:[.,]0{1,2})?(?:E\+00)?", text)
    if not match:
        raise DatasetError(f"{what} is {text!r}, not a whole number. Number them 1, 2, 3 …")
    return int(match[1])


def _session(text: str, where: str, names: dict[int, str]) -> int:
    """Read a session's number. `names` remembers the others, so that A1 and B1 never merge."""
    number = _whole_number(text, f"{where}: the session")
    if letters := _letters(text):
        first = names.setdefault(number, text)
        if _letters(first) != letters:
            raise DatasetError(
                f"{where}: the sessions {first} and {text} would both be session {number}. "
                "Number them 1, 2, 3 …"
            )
    return number


def _letters(text: str) -> str:
    return "".join(takewhile(str.isalpha, text)).casefold()


def _compile(pattern: str) -> tuple[re.Pattern[str], list[str]]:
    try:
        expression = re.compile(unicodedata.normalize("NFC", pattern), re.IGNORECASE)
    except re.error as error:
        raise ParameterError(
            f"The pattern {pattern} is not a regular expression ({error}). "
            f"An example: {PATTERN_EXAMPLE}"
        ) from None
    label_groups = [name for name in expression.groupindex if name not in _NO_LABEL]
    if not label_groups:
        raise ParameterError(
            f"The pattern {pattern} has no named group for the label. An example: {PATTERN_EXAMPLE}"
        )
    return expression, label_groups
