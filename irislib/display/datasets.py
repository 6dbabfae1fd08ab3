"""Pictures of what a data set holds, for notebooks 01 and 09."""

from collections.abc import Sequence

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from irislib._support.arrays import Image
from irislib.datasets import Dataset
from irislib.display.explorer import Explorer, choice, explorer
from irislib.display.eyes import contact_sheet
from irislib.display.style import shorten
from irislib.errors import ImageError
from irislib.segmentation import Eye

_SHOTS_SHOWN = 4
_QUALITY_AXES = {
    "usable_area": "Usable share",
    "sharpness": "Sharpness",
    "dilation": "Pupil / iris",
    "exposure": "Exposure (grey level)",
    "contrast": "Contrast (grey levels)",
    "iris_size": "Iris size (pixels)",
    "gaze": "Gaze (degrees)",
}


def read_or_none(data: Dataset, position: int) -> Image | None:
    """A sample's image, or None if its file is unreadable."""
    try:
        return data.image(position)
    except ImageError:
        return None


def spread(count: int, most: int) -> list[int]:
    """Up to `most` positions, evenly spread over `count`."""
    positions: list[int] = np.linspace(0, count - 1, min(count, most), dtype=int).tolist()
    return positions


def sheet(
    data: Dataset, positions: Sequence[int], eyes: Sequence[Eye | None] | None = None
) -> Figure:
    """The images at some positions, titled with their ids, and with overlays if `eyes` is given."""
    images = [read_or_none(data, at) for at in positions]
    titles = [shorten(data.samples.id[at], 24) for at in positions]
    overlays = None
    if eyes is not None:
        overlays = [eyes[at] for at in positions]
    return contact_sheet(images, overlays, titles, mask=True, width=7)


def class_positions(data: Dataset, label: str) -> list[int]:
    """Up to four images of a class, from its first to its last."""
    members = np.flatnonzero(data.samples.label == label)
    shown: list[int] = members[spread(len(members), _SHOTS_SHOWN)].tolist()
    return shown


def class_explorer(data: Dataset, eyes: Sequence[Eye | None] | None = None) -> Explorer:
    """Choose a class and see its images, with their overlays if `eyes` is given."""
    return explorer(
        lambda label: sheet(data, class_positions(data, label), eyes),
        label=choice(data.samples.label.unique()),
    ).with_steps("label")


def plot_quality(measures: pd.DataFrame) -> Figure:
    """A histogram of each quality measure in a table of ``irislib.measure``."""
    import seaborn as sns

    figure, axes = plt.subplots(2, 4, figsize=(8, 3.8))
    for ax, (column, label) in zip(axes.flat, _QUALITY_AXES.items(), strict=False):
        sns.histplot(measures, x=column, bins=20, ax=ax)
        ax.set(xlabel=label, ylabel="")
        ax.locator_params("x", nbins=3)
    axes[-1, -1].remove()  # seven measures leave the eighth panel empty
    figure.supylabel("Images", fontsize="medium")
    return figure
