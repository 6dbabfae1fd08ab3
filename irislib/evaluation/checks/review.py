"""Score a run's circles against circles whose overlays were inspected (Table VIII).

The criterion and the tolerance are explained in docs/quality.md.
"""

from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import pandas as pd

from irislib import paths
from irislib.datasets import Dataset
from irislib.datasets.records import found_eye, record_of
from irislib.datasets.verdicts import (
    VERDICTS,
    FilePath,
    corrections,
    own_file,
    read_rows,
    read_verdicts,
    record,
    same_circles,
    undo,
)
from irislib.segmentation import Eye

__all__ = [
    "VERDICTS", "corrections", "own_file", "read_verdicts", "record", "recorded_file", "score",
    "undo",
]  # fmt: skip

# Both editions of UBIRIS show the same photographs, so they share their verdicts.
_RECORDED: dict[str | None, str] = {"ubiris-grey": "ubiris", "ubiris-colour": "ubiris"}


def recorded_file(data: Dataset) -> Path:
    """The model-labelled verdicts that ship with irislib. Only UBIRIS and UPOL have any."""
    return paths.DATA / "model-labelled" / f"{_RECORDED.get(data.known, data.known)}.csv"


def score(
    data: Dataset, eyes: Sequence[Eye | None], files: Sequence[FilePath] | None = None
) -> pd.DataFrame:
    """A row (id, verdict) for each image that the k-fold uses.

    An eye takes the last verdict in `files` on the same two circles, and is "unreviewed" if there
    is none. Circles that had to be moved are "wrong", as is an image that could not be segmented.
    By default the files are the recorded verdicts and then your own.
    """
    files = (recorded_file(data), own_file(data)) if files is None else files
    reviewed = defaultdict(list)
    for row in (row for path in files for row in read_rows(path)):
        if found := found_eye(row):
            reviewed[row["id"]].append(record_of(found) | {"verdict": "wrong"})
        reviewed[row["id"]].append(row)
    rows = [
        (sample_id, _verdict(eye, reviewed[sample_id.strip()]))
        for sample_id, eye, used in zip(data.samples["id"], eyes, data.in_kfold, strict=True)
        if used
    ]
    return pd.DataFrame(rows, columns=["id", "verdict"])


def _verdict(eye: Eye | None, reviewed: list[dict[str, Any]]) -> str:
    if eye is None:
        return "wrong"
    return next((r["verdict"] for r in reversed(reviewed) if same_circles(eye, r)), "unreviewed")
