"""Score a run's circles against circles whose overlays were inspected (Table VIII).

The criterion and the tolerance are explained in docs/segmentation.md.
"""

import os
from collections.abc import Sequence
from pathlib import Path

import pandas as pd

from irislib import paths
from irislib.datasets import Dataset
from irislib.errors import DatasetError, ParameterError
from irislib.files import read_csv, write_csv
from irislib.segmentation import Circle, Eye

SAME_CIRCLE = 0.025
"""Two circles are the same if they are nowhere farther apart than this share of the iris radius."""

VERDICTS = ("right", "wrong")
_NUMBERS = [f"{circle}_{field}" for circle in ("pupil", "limbus") for field in Circle._fields]
COLUMNS = ["id", *_NUMBERS, "verdict"]

# Both editions of UBIRIS show the same photographs, so they share their verdicts.
_RECORDED: dict[str | None, str] = {"ubiris-grey": "ubiris", "ubiris-colour": "ubiris"}

FilePath = str | os.PathLike[str]


def own_file(data: Dataset) -> Path:
    """Where the verdicts that you give in notebook 02 are kept."""
    return paths.data_folder() / "reviews" / f"{data.name}.csv"


def recorded_file(data: Dataset) -> Path:
    """The model-labelled verdicts that ship with irislib. Only UBIRIS and UPOL have any."""
    return paths.DATA / "model-labelled" / f"{_RECORDED.get(data.known, data.known)}.csv"


def read_verdicts(path: FilePath) -> pd.DataFrame:
    """The rows of a verdict file, oldest first; none if it does not exist."""
    if not Path(path).exists():
        return pd.DataFrame(columns=COLUMNS)
    try:
        rows = read_csv(Path(path), text=("id", "verdict"))[COLUMNS]
        rows = rows.astype(dict.fromkeys(_NUMBERS, float))
    except (KeyError, ValueError) as error:
        raise DatasetError(
            f"{path} is not a verdict file ({error}). Save it as comma-separated UTF-8 with the "
            f"columns {', '.join(COLUMNS)}, or move it away."
        ) from None
    if unknown := set(rows["verdict"]) - set(VERDICTS):
        raise DatasetError(f"{path} has the verdict {min(unknown)!r}: use right or wrong.")
    return rows


def record(path: FilePath, sample_id: str, eye: Eye, verdict: str) -> None:
    """Add a verdict on these circles to a file, at once. It outranks earlier ones on them."""
    if verdict not in VERDICTS:
        raise ParameterError(f"verdict {verdict!r} is unknown: use right or wrong.")
    row = [sample_id, *(round(value, 2) for value in (*eye.pupil, *eye.limbus)), verdict]
    rows = [*read_verdicts(path).to_numpy().tolist(), row]
    write_csv(pd.DataFrame(rows, columns=COLUMNS), Path(path))


def score(
    data: Dataset, eyes: Sequence[Eye | None], files: Sequence[FilePath] | None = None
) -> pd.DataFrame:
    """A row (id, verdict) for each image that the k-fold uses.

    An eye takes the last verdict in `files` on the same two circles, and is "unreviewed" if there
    is none. An image that could not be segmented is "wrong". By default the files are the
    recorded verdicts and then your own.
    """
    files = (recorded_file(data), own_file(data)) if files is None else files
    reviewed: dict[str, list[tuple[Circle, Circle, str]]] = {}
    for path in files:
        for sample_id, *numbers, verdict in read_verdicts(path).itertuples(index=False):
            entry = Circle(*numbers[:3]), Circle(*numbers[3:]), verdict
            reviewed.setdefault(sample_id, []).append(entry)
    rows = [
        (sample_id, _verdict(eye, reviewed.get(sample_id, [])))
        for sample_id, eye, used in zip(data.samples["id"], eyes, data.in_kfold, strict=True)
        if used
    ]
    return pd.DataFrame(rows, columns=["id", "verdict"])


def _verdict(eye: Eye | None, reviewed: list[tuple[Circle, Circle, str]]) -> str:
    if eye is None:
        return "wrong"
    for pupil, limbus, verdict in reversed(reviewed):
        if max(eye.pupil.gap(pupil), eye.limbus.gap(limbus)) <= SAME_CIRCLE * limbus.radius:
            return verdict
    return "unreviewed"
