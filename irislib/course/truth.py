"""Circles that are known to be right: the synthetic eyes' own, and IRISSEG-CC's for Interval."""

import io
import zipfile
from collections.abc import Iterator
from pathlib import Path

import pandas as pd

from irislib import paths
from irislib.datasets import Dataset
from irislib.datasets.records import CIRCLE_COLUMNS
from irislib.datasets.synthetic import render


def true_circles(data: Dataset) -> pd.DataFrame:
    """The six circle columns for each sample that has ground truth, by position in the set.

    CASIA-Iris-Interval's were drawn at Halmstad University (Alonso-Fernandez and Bigun; Hofbauer
    et al.). Their ZIP must lie in ``casia-interval-circles`` in the data folder.
    """
    rows = {}
    if data.name == "synthetic":
        for position, label, shot, session in data.samples[
            ["label", "shot", "session"]
        ].to_records():
            eye = render(int(label), shot, session)[1]
            rows[position] = [*eye.pupil, *eye.limbus]
    elif data.known == "casia-interval":
        positions = {path.stem: position for position, path in enumerate(data.samples["path"])}
        rows = {positions[stem]: circles for stem, circles in _irisseg() if stem in positions}
    return pd.DataFrame(list(rows.values()), list(rows), list(CIRCLE_COLUMNS)).sort_index()


def _irisseg() -> Iterator[tuple[str, list[float]]]:
    import h5py

    for archive in (paths.data_folder() / "casia-interval-circles").glob("*Interval*.zip"):
        with zipfile.ZipFile(archive) as files:
            for name in files.namelist():
                if "manual_segmentation" in name and Path(name).match("S1*.mat"):
                    with h5py.File(io.BytesIO(files.read(name))) as file:
                        circles = []
                        for part in ("PUPIL", "SCLERA"):
                            y, x = file[f"CC_{part}"][()].ravel() - 1  # MATLAB counts from 1
                            circles += [x, y, file[f"RADIO_{part}"][0, 0]]
                    yield Path(name).stem, circles
