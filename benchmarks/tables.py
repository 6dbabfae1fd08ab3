"""The 30 cells of Tables III, V and VI: cold, warm, and on one core against two."""

from joblib import parallel_config
from PIL import Image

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

    def cells(jobs: int) -> None:
        with parallel_config(n_jobs=jobs):
            results = [r for name in sets for r in evaluate_many(sets[name], methods[name])]
        answers.add(tuple(result.crr for result in results))

    def cold(jobs: int) -> None:
        with empty_cache():
            cells(jobs)

    with empty_cache():
        cells(2)  # compiles the loops, and fills this cache for the warm runs
        contestants = decode, lambda: cold(2), lambda: cold(1), lambda: cells(2)
        decoding, two, one, warm = race(*contestants, rounds=1 if quick else 3)
    if len(answers) > 1:
        raise AssertionError("The tables depend on the cache or on the number of cores.")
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
    ]


def _used(data: Dataset, quick: bool) -> Dataset:
    used = data.subset(data.in_kfold)
    return used.subset(range(len(used) // 12)) if quick else used
