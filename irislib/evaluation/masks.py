"""Compare our noise masks with those drawn by the authors of Masks-for-MMU-Iris-dataset."""

from collections.abc import Sequence

import pandas as pd

from irislib import paths
from irislib._support.arrays import Mask
from irislib.datasets import Dataset
from irislib.images import luminance, read_image
from irislib.segmentation import Eye


def reference_mask(sample_id: str) -> Mask:
    """The published mask of an MMU image, from `mmu-masks` in the data folder."""
    person, side, shot = sample_id.split("/")
    # The masks number people without MMU's gap at 4, and name the sides the other way round.
    folder = str(int(person) - (int(person) > 4))
    other_side = "left" if side == "right" else "right"
    path = paths.data_folder() / "mmu-masks" / folder / other_side / f"{shot}.bmp"
    return luminance(read_image(path)) > 127


def mmu_mask_overlap(data: Dataset, eyes: Sequence[Eye | None]) -> pd.DataFrame:
    """A row (id, person, iou) for each MMU image; none for other sets or without the masks.

    An image that could not be segmented scores 0.
    """
    rows = []
    if data.known == "mmu" and (paths.data_folder() / "mmu-masks").is_dir():
        for sample_id, eye in zip(data.samples["id"], eyes, strict=True):
            truth = reference_mask(sample_id)
            iou = (truth & eye.mask).sum() / (truth | eye.mask).sum() if eye else 0.0
            rows.append((sample_id, int(sample_id.split("/")[0]), float(iou)))
    return pd.DataFrame(rows, columns=["id", "person", "iou"])
