"""The 30 cells of Tables III, V and VI: cold, warm, on one core, and with Table I in NumPy."""

from dataclasses import replace

from joblib import parallel_config
from PIL import Image

from benchmarks.student import notebooks_statistics
from benchmarks.timing import Row, duration, empty_cache, race
from irislib import evaluate_many, load_dataset
from irislib.datasets import Dataset
from irislib.methods.arp_sdh import ArpSdh
from irislib.papers.arp_sdh import PAPER

TABLES = ("III", "V", "VI")


def tables(quick: bool) -> list[Row]:
    figures = [figure for figure in PAPER.figures if figure.table in TABLES]
    sets = {name: _used(load_dataset(name), quick) for name in {f.dataset for f in figures}}
    methods = {
        name: [ArpSdh(f.rings, 18, f.colour, f.distance) for f in figures if f.dataset == name]
        for name in sets
    }
    paths = [path for data in sets.values() for path in data.samples["path"]]
    answers = set()

    def decode() -> None:
        for path in paths:
            with Image.open(path) as image:
                image.load()

    def cells(jobs: int, statistics: object = None) -> None:
        results = []
        with parallel_config(n_jobs=jobs):
            for name, data in sets.items():
                chosen = [replace(method, statistics=statistics) for method in methods[name]]
                results += evaluate_many(data, chosen)
        answers.add(tuple(result.crr for result in results))

    def cold(jobs: int, statistics: object = None) -> None:
        with empty_cache():
            cells(jobs, statistics)

    with empty_cache():
        cells(2)  # compiles the loops, and fills this cache for the warm runs
        decoding, two, one, warm, in_numpy = race(
            decode,
            lambda: cold(2),
            lambda: cold(1),
            lambda: cells(2),
            lambda: cold(2, notebooks_statistics()),
            rounds=1 if quick else 3,
        )
    if len(answers) > 1:
        raise AssertionError("The tables depend on the cache, the cores or the form of Table I.")
    title = f"{len(figures)} cells of Tables III, V and VI"
    baseline = f"decoding the {len(paths)} images on one core: {duration(decoding)}"
    return [
        Row(
            f"{title}, cold, two cores",
            duration(two),
            baseline,
            two / decoding,
            "× its time",
            at_most=3,
        ),
        Row(f"{title}, warm", duration(warm), f"cold: {duration(two)}", two / warm, at_least=5),
        Row(
            f"{title}, cold, two cores",
            duration(two),
            f"one core: {duration(one)}",
            one / two,
            at_least=1.7,
        ),
        Row(
            f"{title}, cold, with Table I in NumPy",
            duration(in_numpy),
            f"built in: {duration(two)}",
            in_numpy / two,
            "× its time",
            at_most=3,
        ),
    ]


def _used(data: Dataset, quick: bool) -> Dataset:
    used = data.subset(data.in_kfold)
    return used.subset(range(len(used) // 12)) if quick else used
