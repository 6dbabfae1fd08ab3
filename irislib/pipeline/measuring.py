"""Circles and quality for a folder of images, which need no labels."""

import os
import warnings
from collections.abc import Collection, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any, NoReturn

import numpy as np
import pandas as pd
import PIL.Image
import PIL.ImageDraw

from irislib._support import checks, parallel
from irislib._support.arrays import Image
from irislib.datasets.dataset import Dataset, Sample, assemble, some
from irislib.datasets.folders import as_text, find_photographs
from irislib.datasets.loading import NAMES, load_dataset, locate
from irislib.datasets.records import NOT_FOUND, OUTLINE_COLUMNS, eye_of, image_key, record_of
from irislib.errors import DatasetError, ParameterError
from irislib.images import SUFFIXES, unread
from irislib.output import Output
from irislib.pipeline.stages import Encoded, encode_all
from irislib.segmentation import Eye, Quality, Segmenter, quality, unwrap

PICTURES = ("masks", "strips", "overlays")
STRIP_SHAPE = (64, 512)

# The overlays.
_PUPIL_COLOUR = "#F0E442"
_LIMBUS_COLOUR = "#56B4E9"
_HALF_TINT = (102, 60, 83)  # added to half of each hidden pixel
_RADIUS_PER_LINE_WIDTH = 100  # a circle's line is one pixel wider for each so many of its radius

_Place = str | os.PathLike[str]


@dataclass(frozen=True)
class _Measures:
    """A method whose template is a row of the table, so that rows are cached as templates are."""

    def encode(self, image: Image, eye: Eye) -> dict[str, object]:
        measures = quality(image, eye)
        return record_of(eye) | measures._asdict() | {"problem": measures.problem}

    def enrol(self, templates: object, labels: object) -> NoReturn:
        raise TypeError("Measures recognise nobody.")


def measure(
    folder: Dataset | _Place | Sequence[_Place],
    out: str | os.PathLike[str] | None = None,
    pictures: Collection[str] = (),
    segmenter: Segmenter = "auto",
) -> pd.DataFrame:
    """Segment and measure every image in a folder, flat or nested, or in a data set.

    Parameters
    ----------
    folder
        A folder, an image, a list of those, or a data set.
    out
        A folder for ``measures.csv``, which loads as a data set once its labels are filled in.
    pictures
        Any of "masks", "strips" and "overlays", to be written there too.

    Returns
    -------
    DataFrame
        ``path``, the two circles and their ellipses, the measures of `Quality`, and ``problem``:
        why the image failed or is doubtful, and empty for a good one. A failed image has no
        numbers. Measure a data set, and ``id`` joins to the ``a`` and ``b`` of its scores. With
        `out`, ``attrs["file"]`` is the path of the CSV.
    """
    kinds = [pictures] if isinstance(pictures, str) else list(pictures)
    for kind in kinds:
        checks.one_of("pictures", kind, PICTURES)
    if kinds and not out:
        raise ParameterError("pictures need a folder to go to: give out.")
    data = folder if isinstance(folder, Dataset) else _load(folder)
    ids = data.samples["id"]
    folders = [*kinds, "strip-masks"] if "strips" in kinds else kinds
    target = Output.at(out) if out else None
    if target:
        target.claim(["measures.csv"])
        target.claim(_picture_names(folders, ids))

    (encoded,) = encode_all(data, [_Measures()], segmenter)
    table = _table(data, encoded, segmenter)
    shown = data.samples[["path"]].join([table.drop(columns="found"), ids])
    if target:
        table["image"] = [*map(image_key, encoded.digests)]
        shown.attrs["file"] = _write_table(data, table, target)
    if target and folders:
        painted = _painted_masks(target, ids) if "masks" in folders else set()
        draw = partial(_write_pictures, data, encoded.templates, folders, target, painted)
        list(parallel.run(draw, range(len(data)), "Writing pictures"))
        # An earlier picture under a failed image's name would pass for this run's.
        outdated = set(_picture_names(folders, encoded.failures["id"]))
        target.remove(outdated - painted)
    return shown


def _table(data: Dataset, encoded: Encoded, segmenter: Segmenter) -> pd.DataFrame:
    """A row for each image. That of a failure has the reason as its problem, and no numbers."""
    rows = [*encoded.templates]
    listed_as_failed = data.samples.reindex(columns=["found"])["found"] == NOT_FOUND
    for at, reason in zip(encoded.failures.index, encoded.failures["reason"], strict=True):
        # A failure of `auto` happens again by itself. Another segmenter's must be on record.
        on_record = segmenter != "auto" or listed_as_failed[at]
        rows[at] = {"problem": reason, "found": NOT_FOUND if on_record else ""}
    return pd.DataFrame(rows, columns=[*OUTLINE_COLUMNS, *Quality._fields, "problem", "found"])


def _load(source: _Place | Sequence[_Place]) -> Dataset:
    """The data set that one name or listing gives, or else the images at these places."""
    places = [source] if isinstance(source, str | os.PathLike) else list(source)
    if not places:
        raise ParameterError("There is nothing to measure. Give a folder or an image.")
    first, *others = places
    if not others and (first in NAMES or not _holds_pixels(locate(first))):
        return load_dataset(first)

    paths = [*map(locate, places)]
    images: set[Path] = set()
    for path in paths:
        images.update(_photographs(path))
    try:
        root = os.path.commonpath([path if path.is_dir() else path.parent for path in paths])
        ids = {path: as_text(path.relative_to(root)) for path in images}
    except ValueError:  # they are on different drives, whose letters become folders
        ids = {path: as_text(path).replace(":", "").lstrip("/") for path in images}
    # The images have no label, and all count as the first shot of the first session.
    return assemble("images", (Sample(name, "", 1, 1, path) for path, name in ids.items()))


def _photographs(path: Path) -> list[Path]:
    """An image itself, or those in a folder."""
    if not _holds_pixels(path):
        raise DatasetError(unread.explain(path) or f"{path} is no image. Unpack any archives.")
    if not path.is_dir():
        return [path]
    found, others = find_photographs(path)
    left_out = [*filter(Path.is_file, others)]
    if left_out:
        message = f"These are masks, or no images, and are left out: {some(left_out)}"
        warnings.warn(message, stacklevel=4)
    return found


def _holds_pixels(path: Path) -> bool:
    return path.is_dir() or path.suffix.lower() in SUFFIXES


def _write_table(data: Dataset, table: pd.DataFrame, out: Output) -> Path:
    labelled = data.samples["label"].ne("").any()
    about = ["label", "session", "shot", "person"] if labelled else ["label"]
    paths = [_portable(data, path, out.folder.absolute()) for path in data.samples["path"]]
    rounded = table.round(dict.fromkeys(Quality._fields, 2))
    whole = pd.DataFrame({"path": paths}).join([data.samples[about], rounded])
    return out.write("measures.csv", whole)


def _portable(data: Dataset, image: Path, folder: Path) -> str:
    """The path from the CSV, if the two lie in a folder that could be moved as one."""
    with suppress(ValueError):  # they are on different drives
        shared = os.path.commonpath([image, folder])
        relative = os.path.relpath(image, folder)
        ours = data.known or data.name == "synthetic"
        leads_there = (folder / relative).resolve() == image.resolve()  # not from behind a link
        movable = not Path.home().is_relative_to(shared)  # nobody moves their whole home folder
        if leads_there and movable and not ours:
            return Path(relative).as_posix()
    return str(image)


def _picture_names(folders: list[str], ids: Collection[str]) -> list[str]:
    # The old extension stays in the name, or a.jpg and a.bmp would share a picture.
    return [os.fsdecode(f"{folder}/{name}.png".encode()) for folder in folders for name in ids]


def _painted_masks(out: Output, ids: Collection[str]) -> set[str]:
    """The masks that the user edited. A listing may name them, so they keep their names."""
    painted = {name for name in _picture_names(["masks"], ids) if not out.may_replace(name)}
    if painted:
        warnings.warn(
            f"The masks that you painted are kept: {some(sorted(painted))}. Delete one to get "
            "irislib's own back.",
            stacklevel=3,
        )
    return painted


def _write_pictures(
    data: Dataset,
    rows: list[Any],
    folders: list[str],
    out: Output,
    kept: set[str],
    position: int,
) -> None:
    """Write one image's picture into each folder, but for the names that are `kept`."""
    row = rows[position]
    eye = row and eye_of(row)
    if not eye:
        return
    image = data.image(position)
    names = _picture_names(folders, [data.samples["id"][position]])
    pictures = {"masks": eye.mask * np.uint8(255)}
    if "strips" in folders:
        strip, usable = unwrap(image, eye, *STRIP_SHAPE)
        pictures["strips"] = strip.round().astype(np.uint8)
        pictures["strip-masks"] = usable * np.uint8(255)
    if "overlays" in folders:
        pictures["overlays"] = np.asarray(_overlay(image, eye))
    for folder, name in zip(folders, names, strict=True):
        if name in kept:
            continue
        with out.open(name) as file:
            PIL.Image.fromarray(pictures[folder]).save(file, "PNG", compress_level=1)


def _overlay(image: Image, eye: Eye) -> PIL.Image.Image:
    pixels = np.array(PIL.Image.fromarray(image).convert("RGB"))
    hidden = eye.ring(image.shape) & ~eye.mask
    pixels[hidden] = pixels[hidden] // 2 + _HALF_TINT
    picture = PIL.Image.fromarray(pixels)
    pen = PIL.ImageDraw.Draw(picture)
    width = 1 + int(eye.limbus.radius / _RADIUS_PER_LINE_WIDTH)
    for (x, y, radius), colour in ((eye.pupil, _PUPIL_COLOUR), (eye.limbus, _LIMBUS_COLOUR)):
        pen.circle((x, y), radius, outline=colour, width=width)
    return picture
