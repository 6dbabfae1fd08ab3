"""The commands and calls that users wait for, each on a small and a large input."""

import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from itertools import cycle
from pathlib import Path

import matplotlib
import pandas as pd
from PIL import Image
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

import irislib
from benchmarks.timing import Row, duration, empty_cache, race
from irislib.datasets import Dataset, render
from irislib.estimators import Features, folds
from irislib.pipeline import encode_all, segment_all

SHOTS = 4


def commands(quick: bool) -> list[Row]:
    """Each is a new process with an empty cache, but with its loops compiled."""
    rounds, rows = 1 if quick else 3, []

    def add(work: str, limit: float, *arguments: object, status: int = 0) -> None:
        def command() -> None:
            line = [sys.executable, "-m", "irislib", *map(str, arguments)]
            with empty_cache(), tempfile.TemporaryDirectory() as here:
                run = subprocess.run(line, cwd=here, capture_output=True, check=False)
            assert run.returncode == status, run.stderr

        rows.append(_wait(work, command, limit, rounds))

    add("`irislib --help`", 0.3, "--help")
    add("A usage error", 0.3, "evaluate", status=2)
    for size in (320, 240), (4000, 3000):
        with _drawn(2, size) as data:
            work = "`irislib compare`, two JPEGs of {}×{}".format(*size)
            add(work, 3, "compare", *data.samples["path"][:2])
    for images in _sizes(quick):
        with _drawn(images) as data:
            folder, limit = data.samples["path"][0].parents[1], 5 + images / 20
            options = "--overlays", "--out", "out"
            add(
                f"`irislib measure --overlays`, {images} images", limit, "measure", folder, *options
            )
            add(f"`irislib evaluate`, {images} images", 2 * limit, "evaluate", folder)
    return rows


def calls(quick: bool) -> list[Row]:
    rows = []
    for images in _sizes(quick):
        with _drawn(images) as data, empty_cache():
            rows += _calls(data, 1 if quick else 3)
    return rows


def sliders(quick: bool) -> list[Row]:
    matplotlib.use("Agg")
    from irislib import course, display

    display.use_style()
    rows = []
    for size in (320, 240), (4000, 3000):
        with _drawn(2, size) as data, empty_cache():
            operator = course.operator_explorer(course.examples(data, "auto"))
            reviewer = course.Reviewer(data, segment_all(data))
            controls = {
                "Daugman's operator": operator.controls["right"],
                "the reviewer": reviewer.sliders["limbus_radius"],
            }
            for name, slider in controls.items():
                work = "A slider's redraw in {}, {}×{}".format(name, *size)
                move = partial(_move, slider, cycle([1, -1]))
                rows.append(_wait(work, move, 0.2, 1 if quick else 9))
    return rows


def grid_search(quick: bool) -> list[Row]:
    data = irislib.load_dataset("upol")
    data = data.subset(range(24)) if quick else data
    paths, labels, cv = data.samples["path"], data.samples["label"], folds(data)
    methods = [irislib.ArpSdh(rings=rings) for rings in (6, 12, 24)]
    svm, scores = make_pipeline(StandardScaler(), SVC()), set()

    def search() -> None:
        model = make_pipeline(Features(methods[0], data), svm)
        with empty_cache():
            found = GridSearchCV(model, {"features__method": methods}, cv=cv).fit(paths, labels)
        scores.add(found.best_score_)

    def parts() -> None:
        with empty_cache():
            vectors = [encode_all(data, [method])[0].templates for method in methods]
        found = [GridSearchCV(svm, {}, cv=cv, refit=False).fit(each, labels) for each in vectors]
        best = max(range(len(found)), key=lambda at: found[at].best_score_)
        svm.fit(vectors[best], labels)
        scores.add(found[best].best_score_)

    with empty_cache():
        encode_all(data.subset([0]), methods)  # loads the compiled loops
    ours, baseline = race(search, parts, rounds=1 if quick else 3)
    if len(scores) > 1:
        raise AssertionError("The grid search and its parts give different scores.")
    work = f"A grid search over three partitions and an SVM, {len(data)} images of UPOL"
    rival = f"the three encodings and the fits alone: {duration(baseline)}"
    return [Row(work, duration(ours), rival, ours / baseline, "× its time", at_most=1.3)]


def _calls(data: Dataset, rounds: int) -> list[Row]:
    paths, labels, images = data.samples["path"], data.samples["label"], len(data)
    features = Features(irislib.ArpSdh())
    grid = {"features__method": [irislib.ArpSdh(rings=rings) for rings in (6, 12, 24)]}
    search = GridSearchCV(make_pipeline(features, StandardScaler(), SVC()), grid, cv=folds(data))
    check = irislib.verify(data, irislib.IrisCode())
    quality = pd.Series(irislib.measure(data)["usable_area"].to_numpy(), data.samples["id"])

    def cold(work: Callable[..., object]) -> None:
        with empty_cache():
            work(paths, labels)

    jobs = {
        "`Features`, cold": (partial(cold, features.fit_transform), 1 + images / 50),
        "`Features`, warm": (partial(features.fit_transform, paths), 1),
        "A grid search over three partitions, cold": (partial(cold, search.fit), 2 + images / 10),
        "`error_vs_discard`": (partial(check.error_vs_discard, quality), 1),
    }
    return [_wait(f"{name}, {images} images", *job, rounds) for name, job in jobs.items()]


def _wait(work: str, job: Callable[[], object], limit: float, rounds: int) -> Row:
    job()  # compiles, and reads the files once
    (time,) = race(job, rounds=rounds)
    return Row(work, duration(time), "", time, " s", at_most=limit)


def _move(slider: object, steps: Iterator[int]) -> None:
    slider.value += next(steps)


def _sizes(quick: bool) -> tuple[int, int]:
    return (8, 16) if quick else (20, 600)


@contextmanager
def _drawn(images: int, size: tuple[int, int] = (640, 480)) -> Iterator[Dataset]:
    """A folder of synthetic JPEGs, of at least two eyes."""
    with tempfile.TemporaryDirectory() as folder:
        shots = min(SHOTS, images // 2)
        for at in range(images):
            path = Path(folder, str(at // shots + 1), f"{at % shots + 1}.jpg")
            path.parent.mkdir(exist_ok=True)
            image, _ = render(at // shots + 1, at % shots + 1)
            Image.fromarray(image).resize(size, Image.Resampling.BICUBIC).save(path, quality=90)
        yield irislib.load_dataset(folder)
