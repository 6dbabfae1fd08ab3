"""How often `compare` gives each answer on the real sets, with the images as they are and spoilt.

python -m benchmarks.answers

It records its figures in answers.csv, and writes the tables of docs/comparing.md from them.
"""

from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from io import BytesIO
from pathlib import Path

import numpy as np
import pandas as pd
from joblib import Parallel, delayed
from PIL import Image
from scipy import ndimage

from benchmarks.overlays import OVERLAYS, Overlay, lay_over
from benchmarks.pages import DOCS, with_tables
from irislib import Dataset, SegmentationError, load_dataset, paths
from irislib.images import red_channel
from irislib.matching.one_to_one import THRESHOLDS, Photograph, decide
from irislib.methods.iris_code.rule import RuledIrisCode

RECORD = Path(__file__).with_name("answers.csv")
PAGE = DOCS / "comparing.md"

FMR = 1e-4
IMAGES = 300  # that are spoilt or overlaid
LARGE_IMAGES = 150  # of UPOL, which have six times the pixels
PAIRS = 1000  # of each kind, of clean pictures
OVERLAID_PAIRS = 300

SETS = {
    "ubiris-grey": "UBIRIS.v1",
    "mmu": "MMU",
    "casia1": "CASIA V1",
    "casia-interval": "Interval",
    "upol": "UPOL",
    "ubiris2": "UBIRIS.v2",
}
"""The rule was tuned on the first three. The last matches too seldom to be worth spoiling."""

Found = dict[int, Photograph]
"""The pictures in which an eye was found, by their position in the set."""

Row = dict[str, object]


def defocus(image: np.ndarray, sigma: float) -> np.ndarray:
    return ndimage.gaussian_filter(image, sigma, output=np.float32).round().astype(np.uint8)


def shrink(image: np.ndarray, times: int) -> np.ndarray:
    return np.array(Image.fromarray(image).reduce(times))


def jpeg(image: np.ndarray, quality: int) -> np.ndarray:
    Image.fromarray(image).save(file := BytesIO(), "JPEG", quality=quality)
    return np.array(Image.open(file))


def noise(image: np.ndarray, sigma: float) -> np.ndarray:
    grain = np.random.default_rng(int(image.sum())).normal(0, sigma, image.shape)
    return (image + grain).clip(0, 255).astype(np.uint8)


SPOILS: dict[str, list[Callable[[np.ndarray], np.ndarray]]] = {
    "defocus": [partial(defocus, sigma=sigma) for sigma in (1, 2, 3, 4, 6, 8)],
    "smear": [partial(ndimage.uniform_filter1d, size=size, axis=1) for size in (7, 15, 31)],
    "shrinking": [partial(shrink, times=times) for times in (2, 4)],
    "JPEG": [partial(jpeg, quality=quality) for quality in (5, 10, 20)],
    "darkness": [lambda image: image // 4, lambda image: image // 12],
    "noise": [partial(noise, sigma=sigma) for sigma in (10, 25)],
}


def stretch(image: np.ndarray, times: float) -> np.ndarray:
    size = round(image.shape[1] * times), image.shape[0]
    return np.array(Image.fromarray(image).resize(size, Image.Resampling.BICUBIC))


def enlarge(image: np.ndarray) -> np.ndarray:
    size = image.shape[1] * 5 // 4, image.shape[0] * 5 // 4
    return np.array(Image.fromarray(image).resize(size, Image.Resampling.BICUBIC))


REFRAMINGS = {
    "a watermark, and one picture then enlarged": enlarge,
    "a watermark, and one picture then cropped": lambda image: image[:-8, 6:].copy(),
}


def photographs(data: Dataset, spoil: Callable[[np.ndarray], np.ndarray]) -> Found:
    found = {}
    for position in range(len(data)):
        with suppress(SegmentationError):
            found[position] = Photograph.of(spoil(red_channel(data.image(position))), "", "auto")
    return found


def covered(found: Found, overlay: Overlay) -> Found:
    changed = {}
    for at, each in found.items():
        with suppress(SegmentationError):
            changed[at] = Photograph.of(lay_over(each.image, each.eye.limbus, overlay), "", "auto")
    return changed


def pairs(data: Dataset, found: Found) -> tuple[np.ndarray, np.ndarray]:
    """The genuine and the impostor pairs, as places among those found."""
    every = np.transpose(np.triu_indices(len(found), 1))
    same = np.equal(*data.samples["label"].to_numpy()[list(found)][every.T])
    return every[same], every[~same]


def false_matches(data: Dataset, found: Found, *, of_two_sizes: bool = False) -> float:
    """In 10,000 pairs of different eyes that were both found."""
    shown = list(found.values())
    _, impostor = pairs(data, found)
    if of_two_sizes:
        sizes = np.array([each.image.size for each in shown])
        impostor = impostor[np.not_equal(*sizes[impostor.T])]
    templates = [each.template for each in shown]
    # Only the pairs that are near, and that keep the rule, can be "same".
    distances = RuledIrisCode(within=THRESHOLDS[FMR]).enrol(templates, []).distances(templates)
    near = impostor[distances[impostor[:, 1], impostor[:, 0]] <= THRESHOLDS[FMR]]
    wrong = sum(decide(shown[a], shown[b], FMR).same for a, b in near)
    return 1e4 * wrong / max(len(impostor), 1)


def answers(first: Found, second: Found, among: np.ndarray, most: int) -> dict[str, float]:
    """The per cent of some pairs that are "same", and "different". A refused image is neither."""
    chosen = np.random.default_rng(0).permutation(among)[:most]
    given = [
        decide(first[a], second[b], FMR).verdict if b in second else "refused"
        for a, b in np.array(list(first))[chosen]
    ]
    return {each: 100 * given.count(each) / len(given) for each in ("same", "different")}


def clean(data: Dataset, times: float) -> Row:
    found = photographs(data, partial(stretch, times=times))
    genuine, impostor = (answers(found, found, among, PAIRS) for among in pairs(data, found))
    return genuine | {f"strangers {verdict}": share for verdict, share in impostor.items()}


def overlaid(data: Dataset, found: Found, overlay: Overlay) -> Row:
    """For one eye, the worse of a pattern on one picture and on both."""
    changed = covered(found, overlay)
    genuine, _ = pairs(data, found)
    on_one = answers(found, changed, genuine, OVERLAID_PAIRS)
    on_both = answers(changed, changed, pairs(data, changed)[0], OVERLAID_PAIRS)
    return {
        "false matches": false_matches(data, changed),
        "same": min(on_one["same"], on_both["same"]),
        "different": max(on_one["different"], on_both["different"]),
    }


def reframed(data: Dataset, found: Found, overlay: Overlay, change: Callable) -> Row:
    """Every second picture is changed after the pattern was laid on it."""
    mixed = covered(found, overlay)
    for at in list(mixed)[::2]:
        with suppress(SegmentationError):
            mixed[at] = Photograph.of(change(mixed[at].image), "", "auto")
    return {"false matches": false_matches(data, mixed, of_two_sizes=True)}


def trials(name: str) -> Iterator[tuple[str, int, Callable[[], Row]]]:
    """Each kind of picture, the number of its level or pattern, and how to measure it."""
    data = load_dataset(name)
    yield "clean", 0, partial(clean, data, 1)
    for level, times in enumerate([1.12, 0.88]):
        yield "stretched", level, partial(clean, data, times)
    if name == "ubiris2":
        return
    count = LARGE_IMAGES if name == "upol" else IMAGES
    some = data.subset(np.sort(np.random.default_rng(0).permutation(len(data))[:count]))
    for kind, spoils in SPOILS.items():
        for level, spoil in enumerate(spoils):
            yield kind, level, partial(_spoilt, some, spoil)
    some = _whole_classes(data, count)
    found = photographs(some, np.asarray)
    for kind, overlays in OVERLAYS.items():
        for level, overlay in enumerate(overlays):
            yield kind, level, partial(overlaid, some, found, overlay)
    for kind, change in REFRAMINGS.items():
        for level, overlay in enumerate(OVERLAYS["a watermark"]):
            yield kind, level, partial(reframed, some, found, overlay, change)


def _spoilt(data: Dataset, spoil: Callable[[np.ndarray], np.ndarray]) -> Row:
    return {"false matches": false_matches(data, photographs(data, spoil))}


def _whole_classes(data: Dataset, count: int) -> Dataset:
    labels = data.samples["label"]
    order = np.random.default_rng(0).permutation(labels.nunique())[pd.factorize(labels)[0]]
    return data.subset(np.sort(np.argsort(order, kind="stable")[:count]))


def _measure(name: str) -> list[Row]:
    return [
        {"set": name, "kind": kind, "level": level} | run() for kind, level, run in trials(name)
    ]


def tables(record: pd.DataFrame) -> dict[str, pd.DataFrame]:
    """The page's tables, by their first headings. A cell is the worst of its kind's levels."""

    def worst(rows: pd.DataFrame, column: str, how: str) -> pd.DataFrame:
        table = rows.pivot_table(column, "kind", "set", how, sort=False)
        table = table[[name for name in SETS if name in table]].rename(columns=SETS)
        return table.map(lambda value: f"{round(value, 1):g}")

    columns = {
        'one eye: "same"': ("same", "min"),
        'one eye: "different"': ("different", "max"),
        'two eyes: "different"': ("strangers different", "min"),
        'two eyes: "same"': ("strangers same", "max"),
    }
    plain = {
        f"{kind}, {title}": worst(record, *column).loc[kind]
        for kind in ("clean", "stretched")
        for title, column in columns.items()
    }
    tuned, held_out = (record[record["level"] % 2 == odd] for odd in (0, 1))
    wrong = worst(tuned, "false matches", "max") + " / " + worst(held_out, "false matches", "max")
    patterns = record[record["kind"].isin(OVERLAYS)]
    genuine = worst(patterns, "same", "min") + " / " + worst(patterns, "different", "max")
    return {
        "Answer, % of pairs": pd.DataFrame(plain).T,
        'Two eyes, spoilt: "same" in 10,000': wrong.loc[[*SPOILS]],
        'Two eyes under one pattern: "same" in 10,000': wrong.loc[[*OVERLAYS, *REFRAMINGS]],
        'One eye: "same" / "different", %': genuine,
    }


def page() -> str:
    """docs/comparing.md, with each table as the record has it."""
    return with_tables(PAGE, tables(pd.read_csv(RECORD)))


if __name__ == "__main__":
    if missing := [name for name in SETS if not (paths.data_folder() / name).is_dir()]:
        raise SystemExit(f"The tables need every real set. These are missing: {', '.join(missing)}")
    measured = Parallel(-1)(delayed(_measure)(name) for name in SETS)
    pd.DataFrame([row for rows in measured for row in rows]).round(2).to_csv(RECORD, index=False)
    PAGE.write_text(page(), encoding="utf-8")
    print(f"Written to {RECORD} and {PAGE}")
