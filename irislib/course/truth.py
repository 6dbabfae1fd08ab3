"""Circles and masks that are known to be right: the synthetic eyes' own, and published ones."""

import io
import warnings
import zipfile
from collections.abc import Iterator
from importlib.util import find_spec
from pathlib import Path

import numpy as np
import pandas as pd

from irislib import paths
from irislib._support.arrays import Mask
from irislib.datasets import Dataset
from irislib.datasets.records import CIRCLE_COLUMNS
from irislib.datasets.synthetic import render
from irislib.images import luminance, read_image
from irislib.segmentation import Eye


def true_circles(data: Dataset) -> pd.DataFrame:
    """The six circle columns for each sample that has ground truth, by position in the set.

    CASIA-Iris-Interval's were drawn at Halmstad University (Alonso-Fernandez and Bigun; Hofbauer
    et al.). Their ZIP must lie in ``casia-interval-circles`` in the data folder, and reading it
    needs the extra ``irisseg``.
    """
    rows = {position: [*eye.pupil, *eye.limbus] for position, eye in _rendered(data)}
    if data.known == "casia-interval":
        positions = {path.stem: position for position, path in enumerate(data.samples["path"])}
        rows = {positions[stem]: circles for stem, circles in _irisseg() if stem in positions}
    return pd.DataFrame.from_dict(rows, "index", columns=[*CIRCLE_COLUMNS]).sort_index()


def true_masks(data: Dataset) -> dict[int, Mask]:
    """The mask of each sample that has ground truth, by position in the set.

    MMU's were drawn by the authors of Masks-for-MMU-Iris-dataset, and must lie in ``mmu-masks`` in
    the data folder.
    """
    if data.known == "mmu" and (paths.data_folder() / "mmu-masks").is_dir():
        return dict(enumerate(map(mmu_mask, data.samples["id"])))
    return {position: eye.mask for position, eye in _rendered(data)}


def mmu_mask(sample_id: str) -> Mask:
    """The published mask of one MMU image."""
    person, side, shot = sample_id.split("/")
    # The masks number people without MMU's gap at 4, and name the sides the other way round.
    number = int(person)
    folder = number - 1 if number > 4 else number
    other_side = "left" if side == "right" else "right"
    path = paths.data_folder() / f"mmu-masks/{folder}/{other_side}/{shot}.bmp"
    return luminance(read_image(path)) > 127  # white is iris


def _rendered(data: Dataset) -> Iterator[tuple[int, Eye]]:
    if data.name == "synthetic":
        for at, label, shot, session in data.samples[["label", "shot", "session"]].to_records():
            _, eye = render(int(label), shot, session)
            yield at, eye


def _irisseg() -> Iterator[tuple[str, list[float]]]:
    """The name of each image in Halmstad's archive, and its six numbers."""
    for archive in (paths.data_folder() / "casia-interval-circles").glob("*Interval*.zip"):
        if not find_spec("h5py"):
            remedy = "Reading it needs h5py: install irislib with its extra irisseg."
            warnings.warn(f"{archive.name} is left unread. {remedy}", stacklevel=1)
            return
        with zipfile.ZipFile(archive) as files:
            for name in files.namelist():
                path = Path(name)
                if "manual_segmentation" in name and path.match("S1*.mat"):
                    yield path.stem, _circles_in(files.read(name))


def _circles_in(mat_file: bytes) -> list[float]:
    import h5py

    circles = []
    with h5py.File(io.BytesIO(mat_file)) as file:
        for part in ("PUPIL", "SCLERA"):
            y, x = np.ravel(file[f"CC_{part}"]) - 1  # MATLAB counts from 1
            radius = file[f"RADIO_{part}"][0, 0]
            circles += [x, y, radius]
    return circles
