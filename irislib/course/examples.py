"""What a notebook takes in and hands back: its sets, small pieces of them, and its tables."""

import os
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

import pandas as pd

from irislib._support.arrays import Image
from irislib.datasets import Dataset, load_dataset
from irislib.errors import DatasetError, ParameterError
from irislib.evaluation.experiments import RECORDED
from irislib.output import Output
from irislib.pipeline.stages import segment_all
from irislib.segmentation import Eye


def load_all(datasets: str | os.PathLike[str] | Iterable[str]) -> list[Dataset]:
    """Load a notebook's ``datasets``. A single name or path, without brackets, is one set."""
    names = [datasets] if isinstance(datasets, str | os.PathLike) else list(datasets)
    if not names:
        raise ParameterError('datasets is empty. Name at least one, such as ["synthetic"].')
    return [load_dataset(name) for name in names]


def live(table: pd.DataFrame) -> pd.DataFrame:
    """The rows of a gathered table that this run measured."""
    return table[~table["dataset"].astype(str).str.endswith(RECORDED)]


def save_table(table: pd.DataFrame, out: str | Path, name: str) -> None:
    """Write ``<out>/<name>.csv``; an empty ``out`` writes nothing."""
    if out:
        Output.at(out).write(f"{name}.csv", table.round(4))


class Example(NamedTuple):
    """A segmented image."""

    id: str
    image: Image
    eye: Eye


def few_classes(data: Dataset, classes: int = 40, shots: int = 7) -> Dataset:
    """The first k-fold images of the largest classes."""
    groups = data.samples[data.in_kfold].groupby("label", sort=False)
    first = groups.head(shots)
    return data.subset(first.index[first["label"].isin(groups.size().nlargest(classes).index)])


def examples(data: Dataset, profile: str, count: int = 6) -> list[Example]:
    """The first image that can be segmented from each of the first ``count`` classes."""
    eyes = segment_all(data, profile)
    chosen = data.samples.drop(eyes.failures.index).drop_duplicates("label").head(count)
    if chosen.empty:
        raise DatasetError(
            f"No eye was found in {data.name}. The first image failed because: "
            f"{eyes.failures['reason'].iloc[0]} Check that these are close-ups of open eyes."
        )
    return [
        Example(sample_id, data.image(position), eye)
        for position, sample_id in chosen[["id"]].itertuples(name=None)
        if (eye := eyes[position]) is not None
    ]
