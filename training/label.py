"""Keep those of a segmenter's outlines that the iris code confirms, as labels for training.

    python -m training.label CAMERA [--proposals CSV] [--sheets FOLDER]

Proposals come from `auto` unless a CSV brings them. Outlines are confirmed if their code matches
another image of the same eye, and their dilation is like that eye's usual one. A consistent
mistake passes both tests, so look at the contact sheets, and list what is wrong in
labels/rejected.csv.
"""

import argparse
from contextlib import suppress
from pathlib import Path

import numpy as np
import pandas as pd

from irislib import Eye, IrisCode, SegmentationError, read_image, segment
from training.cameras import CIRCLES, LABELS, MODEL_LABELLED, SQUEEZES, listing, read_outlines
from training.sheets import write_sheets

_STRANGERS_PASSING = 0.002
_DILATION_FACTOR = 1.5


def confirmed(rows: pd.DataFrame, eyes: dict[str, Eye]) -> list[str]:
    """The ids of the eyes that pass both tests. `rows` has id, label and path."""
    method, codes = IrisCode(), {}
    for row in rows[rows.id.isin(eyes)].itertuples():
        with suppress(SegmentationError):
            codes[row.id] = method.encode(row.path, eyes[row.id])
    rows = rows[rows.id.isin(codes)]
    templates, labels = list(codes.values()), rows.label.to_numpy()
    distances = method.enrol(templates, list(codes)).distances(templates)
    np.fill_diagonal(distances, np.inf)
    same = labels[:, None] == labels
    threshold = np.quantile(distances[~same], _STRANGERS_PASSING)
    matches = (same & (distances < threshold)).any(axis=1)
    dilation = pd.Series([eyes[name].pupil.radius / eyes[name].limbus.radius for name in codes])
    unusual = np.abs(np.log(dilation / dilation.groupby(labels).transform("median"))).to_numpy()
    return list(rows.id[matches & (unusual < np.log(_DILATION_FACTOR))])


def _segmented(rows: pd.DataFrame) -> dict[str, Eye]:
    eyes = {}
    for row in rows.itertuples():
        with suppress(SegmentationError):
            eyes[row.id] = segment(row.path)
    return eyes


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("camera", choices=MODEL_LABELLED)
    parser.add_argument("--proposals", type=Path, help="a CSV of id and the six circle columns")
    parser.add_argument("--sheets", type=Path, help="a folder for contact sheets, outside git")
    options = parser.parse_args()
    rejected = pd.read_csv(LABELS / "rejected.csv").query("camera == @options.camera").id
    rows = listing(options.camera).query("not held_out")
    eyes = read_outlines(options.proposals) if options.proposals else _segmented(rows)
    # UBIRIS.v2's dark, distant irises seldom match even with right outlines.
    passed = list(eyes) if options.camera == "ubiris2" else confirmed(rows, eyes)
    kept = [name for name in passed if name in set(rows.id) - set(rejected)]
    numbers = [[*eyes[k].pupil, *eyes[k].limbus, *np.ravel(eyes[k].squeezes)] for k in kept]
    table = pd.DataFrame(numbers, pd.Index(kept, name="id"), CIRCLES + SQUEEZES)
    table.to_csv(LABELS / f"{options.camera}.csv", float_format="%.4g", lineterminator="\n")
    print(f"{options.camera}: kept {len(kept)} of {len(rows)}")
    if options.sheets:
        files = dict(zip(rows.id, rows.path, strict=True))
        tiles = ((name, read_image(files[name]), eyes[name]) for name in kept)
        write_sheets(tiles, options.sheets / options.camera)


if __name__ == "__main__":
    main()
