"""Measure the segmenter, and write training/results/.

python -m training.measure                        # the shipped weights
python -m training.measure --leave-out CAMERA...  # short runs, each without one camera
"""

import argparse
from pathlib import Path
from unittest.mock import patch

import pandas as pd
from threadpoolctl import threadpool_limits

from irislib import Gallery, IrisCode, load_dataset, paths, read_image
from irislib.segmentation.auto import network
from training import figures
from training.cameras import INTERVAL, TRAINED_ON, listing

RESULTS = Path(__file__).with_name("results")
SHORT_STEPS = 2400


def measure(camera: str, *, stress: bool) -> dict[str, object]:
    """A row of figures: on the camera's held-out people if it has any, and else on everybody."""
    rows = listing(camera)
    people = "even" if 0 < rows.held_out.mean() < 1 else "all"
    rows = rows[rows.held_out] if people == "even" else rows
    readings = [figures.read_eye(read_image(path)) for path in rows.path]
    row = {"camera": camera, "people": people, "images": len(rows)}
    row |= figures.recognition(rows, readings) | figures.against_truth(camera, rows, readings)
    if stress:
        row["cut_same_limbus"] = figures.same_limbus_when_cut(rows, readings)
        row["sideways_rank_1"] = figures.sideways_rank_1(rows)
    if stress and camera == INTERVAL:
        row["strangers_named"] = figures.strangers_named(rows, readings, _gallery_threshold)
    print(row, flush=True)
    return row


def measure_left_out(camera: str, folder: Path) -> dict[str, object]:
    """Measure on a camera after a short run without it. The folder keeps that run's weights."""
    weights = folder / f"without-{camera}.onnx"
    if not weights.exists():
        from training.train import build

        folder.mkdir(parents=True, exist_ok=True)
        build(weights, SHORT_STEPS, leave_out=camera)
    with patch.object(network, "WEIGHTS", weights):
        return measure(camera, stress=False)


def _gallery_threshold(labels: list[str]) -> float:
    data = load_dataset(INTERVAL)
    return Gallery(data.subset(data.samples.label.isin(labels)), IrisCode(), fpir=0.01).threshold


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--leave-out", nargs="+", choices=TRAINED_ON)
    parser.add_argument("--keep", type=Path, default=paths.cache_folder() / "left-out")
    options = parser.parse_args()
    cameras = options.leave_out
    with threadpool_limits(1):
        if cameras:
            rows = [measure_left_out(camera, options.keep) for camera in cameras]
        else:
            rows = [measure(camera, stress=True) for camera in (*TRAINED_ON, "casia1")]
    RESULTS.mkdir(exist_ok=True)
    file = RESULTS / ("left-out.csv" if cameras else "development.csv")
    pd.DataFrame(rows).to_csv(file, index=False, float_format="%.2f", lineterminator="\n")


if __name__ == "__main__":
    main()
