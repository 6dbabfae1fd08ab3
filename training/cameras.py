"""The real images, what is known about each, and which of them training may see."""

import re
from functools import cache
from pathlib import Path

import pandas as pd

from irislib import Eye, load_dataset, paths, read_image
from irislib._support.arrays import Mask
from irislib.course.truth import mmu_mask, true_circles
from irislib.datasets.records import CIRCLE_COLUMNS, ELLIPSE_COLUMNS
from irislib.errors import DatasetError
from irislib.images import luminance

LABELS = Path(__file__).with_name("labels")
INTERVAL = "casia-interval"
MODEL_LABELLED = ("mmu", "ubiris-grey", "upol", "ubiris2")
TRAINED_ON = (INTERVAL, *MODEL_LABELLED)
"""CASIA V1 is absent: it shows Interval's people under other numbers, the even ones included."""
WITH_MASKS = (INTERVAL, "mmu")
CIRCLES = list(CIRCLE_COLUMNS)
SQUEEZES = list(ELLIPSE_COLUMNS)


@cache
def listing(camera: str) -> pd.DataFrame:
    """A row for each image: id, label (its eye), path, and whether it is held out of training."""
    if camera == "ubiris2":
        files = sorted((paths.data_folder() / camera).glob("C*.tif*"))
        eyes = [int(re.findall(r"\d+", file.stem)[0]) for file in files]
        rows = pd.DataFrame({"id": [file.stem for file in files], "label": eyes, "path": files})
        rows = rows[rows.label <= 10].reset_index(drop=True)  # the model card's, of a fuller copy
        people = (rows.label + 1) // 2  # a person's two eyes have consecutive numbers
    else:
        rows = load_dataset(camera).samples[["id", "label", "path"]]
        people = rows.id.str.split("/").str[0].astype(int)
    if rows.empty:
        raise DatasetError(f"{paths.data_folder() / camera} has no images: see docs/model-card.md.")
    split = camera in (INTERVAL, "mmu", "ubiris2")
    return rows.assign(held_out=(people % 2 == 0) if split else camera not in TRAINED_ON)


@cache
def outlines(camera: str) -> dict[str, Eye]:
    """Eyes without masks, by id: Interval's ground truth, or else our model-labelled ones."""
    if camera != INTERVAL:
        return read_outlines(LABELS / f"{camera}.csv")
    data = load_dataset(camera)
    circles = true_circles(data)
    if circles.empty:
        raise DatasetError(f"{paths.data_folder() / camera}-circles lacks IRISSEG-CC's ZIP file.")
    names = data.samples.id[circles.index]
    return {name: Eye(c[:3], c[3:]) for name, c in zip(names, circles.values, strict=True)}


def read_outlines(file: Path) -> dict[str, Eye]:
    """From a CSV of id and `CIRCLES`, and of `SQUEEZES` unless all are round."""
    table = pd.read_csv(file, index_col="id")
    squeezes = table.get(SQUEEZES, pd.DataFrame([[1, 0, 1, 0]] * len(table)))
    numbers = zip(table.index, table[CIRCLES].values, squeezes.values, strict=True)
    return {name: Eye(c[:3], c[3:], squeezes=s.reshape(2, 2)) for name, c, s in numbers}


def true_mask(camera: str, sample_id: str, path: Path) -> Mask:
    """The published mask of an image of one of `WITH_MASKS`."""
    if camera == "mmu":
        return mmu_mask(sample_id)
    file = paths.data_folder() / f"{INTERVAL}-masks" / f"{path.stem}.tiff"
    return luminance(read_image(file)) > 127
