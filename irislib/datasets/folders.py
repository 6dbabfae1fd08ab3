"""Find the photographs under a folder, among masks and other files."""

import os
import random
import unicodedata
from collections.abc import Iterable, Sequence
from pathlib import Path, PurePath

import numpy as np

from irislib._support import parallel
from irislib.cache import remembered
from irislib.datasets.dataset import digests_of, natural_key, some
from irislib.errors import DatasetError, ImageError
from irislib.images import SIGNATURE, SUFFIXES, read_image, red_channel, unread
from irislib.output import walk

PATTERN_EXAMPLE = r"(?P<person>\d+)_(?P<side>[LR])_(?P<shot>\d+)"

# What makes an image a mask. These rest on judgement, and were tuned on no data set.
_SMEAR = 24  # grey levels by which JPEG moves a mask's black and white
_BOTH_TONES = 0.97  # the least share of the pixels that are black or white
_EACH_TONE = 0.01  # the least share of each, which a photograph that is merely dark lacks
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
    names = []
    for path in paths:
        name = as_text(path.relative_to(folder))
        names.append(f"{name}/" if path.is_dir() else name)
    return tuple(names)


def short_ids(paths: Sequence[Path]) -> dict[Path, str]:
    """Each path below the deepest folder that holds them all: outer folders do not count."""
    shared = 0
    for names in zip(*(path.parent.parts for path in paths), strict=False):
        if len(set(names)) > 1:
            break
        shared += 1
    return {path: as_text(PurePath(*path.parts[shared:])) for path in paths}


def find_images(folder: Path) -> tuple[list[Path], list[Path]]:
    """The image files under `folder`, and the other files and output folders, in natural order."""
    if not folder.is_dir():
        return [], []
    try:
        files = sorted(walk(folder), key=lambda path: natural_key(as_text(path)))
    except OSError as error:
        raise DatasetError(
            f"{error.filename} cannot be listed ({error.strerror}). Check its permissions."
        ) from None
    images = []
    others = []
    for path in files:
        if path.suffix.lower() in SUFFIXES and _OUR_DRAWING not in unread.head_of(path):
            images.append(path)
        else:
            others.append(path)
    return images, others


def find_photographs(folder: Path) -> tuple[list[Path], list[Path]]:
    """`find_images`, with the masks among the other files. It stops if there is no image."""
    images, others = find_images(folder)
    if not images:
        only = f", only {some(names_below(folder, others))}" if others else ""
        usual = "Give a folder with files such as PNG, JPEG or TIFF; unpack archives first."
        remedy = next(filter(None, map(unread.explain, others)), usual)
        raise DatasetError(f"{folder} holds no images{only}. {remedy}")
    # IIT Delhi ships its unwrapped strips in a folder of this name.
    photographs = [path for path in images if path.parent.name.casefold() != "normalized_images"]
    # Somebody who gives nothing but masks or strips means those.
    photographs = _without_masks(photographs) or images
    return photographs, [*others, *sorted(set(images).difference(photographs))]


def _without_masks(images: list[Path]) -> list[Path]:
    # To decode every image would be slow. Masks come in numbers, or else are named as masks.
    at_random = random.Random(0).sample(images, min(len(images), _GLANCED_AT))
    named_so = [path for path in images if "mask" in path.name.casefold()]
    if not any(_are_masks([*at_random, *named_so[:_GLANCED_AT]])):
        return images
    return [path for path, is_mask in zip(images, _are_masks(images), strict=True) if not is_mask]


def _are_masks(files: list[Path]) -> list[bool]:
    key = f"masks/{digests_of(files)}"
    return remembered(key, lambda: list(parallel.run(_is_mask, files, "Looking for masks")))


def _is_mask(path: Path) -> bool:
    """Whether it has two tones. JPEG smears them, so nearly black and nearly white count too."""
    try:
        levels = red_channel(read_image(path))[::2, ::2]
    except ImageError:
        return False
    shares = np.bincount(levels.ravel(), minlength=256) / levels.size
    black: float = shares[:_SMEAR].sum()
    white: float = shares[-_SMEAR:].sum()
    if np.count_nonzero(shares) == 2:
        return True
    return black + white > _BOTH_TONES and min(black, white) > _EACH_TONE


def refuse_unread_formats(images: Sequence[Path], others: Sequence[Path]) -> None:
    """Stop at photographs that irislib cannot read, unless a readable version lies beside each."""
    readable = {path.with_suffix("") for path in images}
    lost = [
        path
        for path in others
        if path.suffix.lower() in _UNREAD and path.with_suffix("") not in readable
    ]
    if lost:
        remedy = unread.explain(lost[0]) or "Export them as PNG or TIFF."
        raise DatasetError(
            f"These images are in a format that irislib does not read: {some(lost)}. "
            f"{remedy} Or list the other images in a CSV."
        )
