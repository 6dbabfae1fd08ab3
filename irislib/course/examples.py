"""What a notebook takes in and hands back: its sets, small pieces of them, and its tables."""

import os
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

import pandas as pd

from irislib._support.arrays import Image
from irislib.datasets import Dataset, load_dataset
from irislib.errors import DatasetError, ParameterError
from irislib.output import Output
from irislib.pipeline.stages import segment_all
from irislib.segmentation import Eye


def load_all(datasets: str | os.PathLike[str] | Iterable[str]) -> list[Dataset]:
    """Load a notebook's ``datasets``. A single name or path, without brackets, is one set."""
    if isinstance(datasets, str | os.PathLike):
        return [load_dataset(datasets)]
    sets = [load_dataset(name) for name in datasets]
    if not sets:
        raise ParameterError('datasets is empty. Name at least one, such as ["synthetic"].')
    return sets


def live(table: pd.DataFrame) -> pd.DataFrame:
    """The rows of ``experiments.gather`` that this run measured."""
    return table[~table["recorded"]]


def mark_recorded(table: pd.DataFrame) -> pd.DataFrame:
    """Rows of ``experiments.gather`` for showing, with names such as "mmu (recorded)".

    The mark takes the place of the column ``recorded``, so it reaches every title and table.
    """
    marks = table["recorded"].map({True: " (recorded)", False: ""})
    return table.assign(dataset=table["dataset"] + marks).drop(columns="recorded")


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
    largest = groups.size().nlargest(classes).index
    first = groups.head(shots)
    return data.subset(first.index[first["label"].isin(largest)])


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
        for position, sample_id in zip(chosen.index, chosen["id"], strict=True)
        if (eye := eyes[position]) is not None
    ]
