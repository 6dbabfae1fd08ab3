"""Score a run's circles against circles whose overlays were inspected (Table VIII).

The criterion and the tolerance are explained in docs/quality.md.
"""

from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import pandas as pd

from irislib import paths
from irislib.datasets import Dataset, verdicts
from irislib.datasets.records import found_eye
from irislib.datasets.verdicts import VERDICTS as VERDICTS
from irislib.datasets.verdicts import corrections, record
from irislib.datasets.verdicts import undo as undo
from irislib.segmentation import Eye

__all__ = ["corrections", "record", "score"]

SAME_CIRCLE = 0.025
"""Two circles are the same if they are nowhere farther apart than this share of the iris radius."""

# Both editions of UBIRIS show the same photographs, so they share their verdicts.
_RECORDED: dict[str | None, str] = {"ubiris-grey": "ubiris", "ubiris-colour": "ubiris"}


def recorded_file(data: Dataset) -> Path:
    """The model-labelled verdicts that ship with irislib. UBIRIS, UPOL and MMU have some."""
    return paths.DATA / "model-labelled" / f"{_RECORDED.get(data.known, data.known)}.csv"


def score(
    data: Dataset, eyes: Sequence[Eye | None], files: Sequence[verdicts.FilePath] | None = None
) -> pd.DataFrame:
    """A row (id, verdict) for each image that the k-fold uses.

    An eye takes the last verdict in `files` on the same two circles, and is "unreviewed" if there
    is none. Circles that had to be moved are "wrong", as is an image that could not be segmented.
    By default the files are the recorded verdicts and then your own.
    """
    if files is None:
        files = [recorded_file(data), *verdicts.own_files(data)]
    reviewed = defaultdict(list)
    for at, row in verdicts.history(data, files):
        reviewed[at].append(row)
    given = [_verdict(eye, reviewed[at]) for at, eye in enumerate(eyes)]
    table = data.samples[["id"]].assign(verdict=given)
    return table[data.in_kfold].reset_index(drop=True)


def _verdict(eye: Eye | None, reviewed: list[dict[str, Any]]) -> str:
    if eye is None:
        return "wrong"
    for row in reversed(reviewed):
        judged = [(verdicts.circles_of(row), str(row["verdict"]))]
        if found := found_eye(row):
            judged.append(((found.pupil, found.limbus), "wrong"))
        # After a small correction both count as the same circles, so the nearer decide.
        circles, verdict = min(judged, key=lambda each: verdicts.gap(eye, each[0]))
        if verdicts.gap(eye, circles) <= SAME_CIRCLE * circles[1].radius:
            return verdict
    return "unreviewed"
