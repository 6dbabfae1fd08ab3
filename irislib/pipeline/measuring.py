"""Circles and quality for a folder of images, which need no labels."""

import itertools
import os
from collections.abc import Collection
from dataclasses import dataclass
from functools import partial
from io import BytesIO
from pathlib import Path
from typing import NoReturn

import numpy as np
import pandas as pd
import PIL.Image
import PIL.ImageDraw

from irislib._support import checks, parallel
from irislib._support.arrays import Image
from irislib.datasets.dataset import Dataset, Sample, assemble
from irislib.datasets.folders import as_text, find_images
from irislib.datasets.loading import NAMES, load_dataset, locate
from irislib.datasets.sheets import CIRCLE_COLUMNS
from irislib.errors import DatasetError, ParameterError
from irislib.files import atomic_write, output_folder, write_csv
from irislib.images import red_channel
from irislib.pipeline.stages import Eyes, encode_all, segment_all
from irislib.segmentation import Eye, Quality, Segmenter, quality, unwrap

PICTURES = ("masks", "strips", "overlays")
STRIP_SHAPE = (64, 512)


@dataclass(frozen=True)
class _Measures:
    """A method whose template is a row of the table, so that rows are cached as templates are."""

    def encode(self, image: Image, eye: Eye) -> tuple[object, ...]:
        measures = quality(image, eye)
        return (*eye.pupil, *eye.limbus, *measures, measures.problem)

    def enrol(self, templates: object, labels: object) -> NoReturn:
        raise TypeError("Measures recognise nobody.")


def measure(
    folder: Dataset | str | os.PathLike[str],
    out: str | os.PathLike[str] | None = None,
    pictures: Collection[str] = (),
    segmenter: Segmenter = "auto",
) -> pd.DataFrame:
    """Segment and measure every image in a folder, flat or nested, or in a data set.

    Parameters
    ----------
    out
        A folder for ``measures.csv``, which loads as a data set once its labels are filled in.
    pictures
        Any of "masks", "strips" and "overlays", to be written there too.

    Returns
    -------
    DataFrame
        ``path``, the two circles, the measures of `Quality`, and ``problem``: why the image failed
        or is doubtful, and empty for a good one. A failed image has no numbers.
    """
    kinds = [pictures] if isinstance(pictures, str) else list(pictures)
    for kind in kinds:
        checks.one_of("pictures", kind, PICTURES)
    if kinds and not out:
        raise ParameterError("pictures need a folder to go to: give out.")
    data = folder if isinstance(folder, Dataset) else _load(folder)
    target = output_folder(out) if out else None
    (encoded,) = encode_all(data, [_Measures()], segmenter)
    numbers = [*CIRCLE_COLUMNS, *Quality._fields]
    rows = [row or [np.nan] * (len(numbers) + 1) for row in encoded.templates]
    table = pd.DataFrame(rows, columns=[*numbers, "problem"])
    table["problem"] = [encoded.failures["reason"].get(at, row[-1]) for at, row in enumerate(rows)]
    table.insert(0, "path", data.samples["path"])
    if target:
        _write_table(data, table, target / "measures.csv")
        if kinds:
            draw = partial(_write_pictures, data, segment_all(data, segmenter), kinds, target)
            list(parallel.run(draw, range(len(data)), "Writing pictures"))
    return table


def _load(source: str | os.PathLike[str]) -> Dataset:
    if source in NAMES or not (folder := locate(source)).is_dir():
        return load_dataset(source)
    if not (images := find_images(folder)[0]):
        raise DatasetError(f"{folder} holds no images. Unpack any archives first.")
    samples = (Sample(as_text(path.relative_to(folder)), "", 1, 1, path) for path in images)
    return assemble(folder.name, samples)


def _write_table(data: Dataset, table: pd.DataFrame, path: Path) -> None:
    labelled = data.samples["label"].ne("").any()
    known = data.samples[["path", "label", *(["session", "shot", "person"] if labelled else [])]]
    kept = None
    if path.exists():
        # The user may have spent hours on its labels and circles.
        names = (path.with_stem(f"measures.earlier-{number}") for number in itertools.count(1))
        kept = path.rename(next(name for name in names if not name.exists()))
    write_csv(known.join(table.drop(columns="path").round(2)), path)
    if kept and kept.read_bytes() == path.read_bytes():
        kept.unlink()


def _write_pictures(data: Dataset, eyes: Eyes, kinds: list[str], out: Path, position: int) -> None:
    if (eye := eyes[position]) is None:
        return
    image, name = data.image(position), data.samples["id"][position]
    pictures = {}
    if "masks" in kinds:
        pictures["masks"] = PIL.Image.fromarray(eye.mask).convert("L")
    if "strips" in kinds:
        strip, usable = unwrap(red_channel(image), eye, *STRIP_SHAPE)
        pictures["strips"] = PIL.Image.fromarray(strip.round().astype(np.uint8))
        pictures["strip-masks"] = PIL.Image.fromarray(usable).convert("L")
    if "overlays" in kinds:
        pictures["overlays"] = _overlay(image, eye)
    for kind, picture in pictures.items():
        png = BytesIO()
        picture.save(png, "PNG", compress_level=3)
        # The old extension stays in the name, or a.jpg and a.bmp would share a picture.
        atomic_write(out / kind / os.fsdecode(f"{name}.png".encode()), png.getvalue())


def _overlay(image: Image, eye: Eye) -> PIL.Image.Image:
    pixels = np.array(PIL.Image.fromarray(image).convert("RGB"))
    hidden = eye.limbus.disc(image.shape) & ~eye.pupil.disc(image.shape) & ~eye.mask
    pixels[hidden] = pixels[hidden] // 2 + (102, 60, 83)
    picture = PIL.Image.fromarray(pixels)
    pen, width = PIL.ImageDraw.Draw(picture), 1 + int(eye.limbus.radius / 100)
    for (x, y, radius), colour in ((eye.pupil, "#F0E442"), (eye.limbus, "#56B4E9")):
        pen.circle((x, y), radius, outline=colour, width=width)
    return picture
