"""IrisCode on 2,000 and 20,000 synthetic images: time for each image, and peak memory."""

import sys
import tempfile
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from multiprocessing import get_context
from pathlib import Path
from typing import NamedTuple

from PIL import Image

from benchmarks.timing import Row, duration, empty_cache, seconds
from irislib import IrisCode, evaluate, load_dataset
from irislib._support import parallel
from irislib.datasets.synthetic import render
from irislib.pipeline.stages import encode_all

SHOTS = 4


class Run(NamedTuple):
    images: int
    encoding: float
    comparing: float
    summary: str
    verifying: float
    peak_bytes: int


def scale(quick: bool) -> list[Row]:
    runs = []
    with tempfile.TemporaryDirectory() as folder:
        drawn = 0
        for images in (40, 400) if quick else (2_000, 20_000):
            people = range(drawn + 1, images // SHOTS + 1)
            list(parallel.run(partial(_draw, Path(folder)), people, "Drawing eyes"))
            drawn = images // SHOTS
            # A process of its own, so that the peak is this run's.
            with ProcessPoolExecutor(1, get_context("spawn")) as pool:
                runs.append(pool.submit(_measure, folder).result())
    small, large = runs
    growth = (large.encoding / large.images) / (small.encoding / small.images)
    ours, baseline = (
        f"{duration(run.encoding)}, {duration(run.encoding / run.images)} an image"
        for run in (large, small)
    )
    work = f"Encoding {large.images:,} images, all cores"
    rows = [
        Row(
            work,
            ours,
            f"{small.images:,} images: {baseline}",
            growth,
            "× the time an image",
            at_most=1.2,
        )
    ]
    for run in runs:
        work = f"Peak memory, encoding, k-fold and `verify` on {run.images:,} images"
        ours = f"k-fold: {run.summary} in {duration(run.comparing)}. "
        ours += f"`verify`: {duration(run.verifying)}, "
        ours += f"so about {run.verifying * (65_000 / run.images) ** 2 / 60:.0f} min for 65,000"
        rows.append(Row(work, ours, "", run.peak_bytes / 1e9, " GB", at_most=2))
    return rows


def _draw(folder: Path, person: int) -> None:
    (folder / str(person)).mkdir()
    for shot in range(1, SHOTS + 1):
        image, _ = render(person, shot)
        Image.fromarray(image).save(folder / str(person) / f"{shot}.png", compress_level=1)


def _measure(folder: str) -> Run:
    data, method = load_dataset(folder), IrisCode()
    with empty_cache():
        evaluate(data.subset(range(2 * SHOTS)), method)  # loads the compiled loops
    with empty_cache():
        encoding = seconds(lambda: encode_all(data, [method]))
        results = []
        comparing = seconds(lambda: results.append(evaluate(data, method)))
        (result,) = results
        verifying = seconds(lambda: result.verification.eer_interval)
    pairs = len(result.genuine) + len(result.impostor)
    summary = f"rank-1 {result.crr:.2%}, EER {result.eer:.2%}, {pairs:,} pairs"
    return Run(len(data), encoding, comparing, summary, verifying, _peak_bytes())


def _peak_bytes() -> int:
    if sys.platform == "win32":
        import psutil

        return psutil.Process().memory_info().peak_wset
    import resource

    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (
        1 if sys.platform == "darwin" else 1024
    )
