"""Small pieces of a data set, for looking at and for quick experiments."""

from typing import NamedTuple

from irislib._support.arrays import Image
from irislib.datasets import Dataset
from irislib.errors import DatasetError
from irislib.images import read_image
from irislib.pipeline.stages import segment_all
from irislib.segmentation import Eye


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
        Example(sample_id, read_image(path), eye)
        for position, sample_id, path in chosen[["id", "path"]].itertuples(name=None)
        if (eye := eyes[position]) is not None
    ]
