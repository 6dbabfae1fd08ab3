"""How often `compare` gives each answer on the real sets, with the images as they are and spoilt.

python -m benchmarks.answers [clean] [spoilt] [overlaid] [reframed]
"""

import sys
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from io import BytesIO

import numpy as np
import pandas as pd
from joblib import Parallel, delayed
from PIL import Image
from scipy import ndimage

from benchmarks.overlays import OVERLAYS, Overlay, lay_over
from irislib import Dataset, IrisCode, SegmentationError, load_dataset, paths
from irislib.datasets.known import present
from irislib.images import red_channel
from irislib.matching.one_to_one import Photograph, judge

FMR, IMAGES, PAIRS = 1e-4, 300, 1000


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


def photographs(data: Dataset, spoil: Callable[[np.ndarray], np.ndarray]) -> dict[int, Photograph]:
    found = {}
    for position in range(len(data)):
        with suppress(SegmentationError):
            found[position] = Photograph.of(spoil(red_channel(data.image(position))), "", "auto")
    return found


def pairs(data: Dataset, found: dict[int, Photograph]) -> tuple[np.ndarray, np.ndarray]:
    """The genuine and the impostor pairs, as places among those found."""
    every = np.transpose(np.triu_indices(len(found), 1))
    same = np.equal(*data.samples["label"].to_numpy()[list(found)][every.T])
    return every[same], every[~same]


def false_matches(data: Dataset, found: dict[int, Photograph], resized: bool = False) -> float:
    """In 10,000 pairs of different eyes that were both found; if `resized`, of two sizes."""
    shown, impostor = list(found.values()), pairs(data, found)[1]
    if resized:
        sizes = np.array([each.image.size for each in shown])
        impostor = impostor[np.not_equal(*sizes[impostor.T])]
    codes = [each.code for each in shown]
    distances = IrisCode().enrol(codes, []).distances(codes)
    near = impostor[distances[tuple(impostor.T)] < 0.4]
    given = (judge(shown[a], shown[b], FMR) for a, b in near)
    wrong = sum(answer.distance <= answer.threshold for answer in given)
    return 1e4 * wrong / max(len(impostor), 1)


def answers(
    data: Dataset, first: dict[int, Photograph], second: dict[int, Photograph], genuine: bool
) -> dict[str, float]:
    """The per cent of some pairs that are "same", and "different". A refused image is neither."""
    chosen = np.random.default_rng(0).permutation(pairs(data, first)[not genuine])[:PAIRS]
    given = [
        judge(first[a], second[b], FMR).verdict if b in second else "refused"
        for a, b in np.array(list(first))[chosen]
    ]
    return {each: 100 * given.count(each) / max(len(given), 1) for each in ("same", "different")}


def stretch(image: np.ndarray, times: float) -> np.ndarray:
    size = round(image.shape[1] * times), image.shape[0]
    return np.array(Image.fromarray(image).resize(size, Image.Resampling.BICUBIC))


def clean(data: Dataset) -> dict[str, float]:
    row = {}
    for name, times in {"as it is": 1, "wider": 1.12, "narrower": 0.88}.items():
        found = photographs(data, partial(stretch, times=times))
        for eyes, genuine in (("one eye", True), ("two eyes", False)):
            shares = answers(data, found, found, genuine)
            row |= {f"{name}, {eyes}: {verdict} %": share for verdict, share in shares.items()}
    return row


def spoilt(data: Dataset) -> dict[str, float]:
    some = data.subset(np.sort(np.random.default_rng(0).permutation(len(data))[:IMAGES]))
    row = {
        f"{kind}, worst in 10,000": max(false_matches(some, photographs(some, s)) for s in levels)
        for kind, levels in SPOILS.items()
    }
    found, mirrored = photographs(some, np.asarray), photographs(some, np.fliplr)
    given = [judge(found[at], mirrored[at], FMR) for at in found if at in mirrored]
    return row | {"mirrored, said so %": 100 * np.mean(["mirrored" in str(g) for g in given])}


def overlaid(data: Dataset) -> dict[str, float]:
    """The worst of each kind's patterns, on whole classes."""
    some = _whole_classes(data)
    found, row = photographs(some, np.asarray), {}
    for kind, overlays in OVERLAYS.items():
        wrong, genuine = [], []
        for overlay in overlays:
            covered = _covered(found, overlay)
            wrong.append(false_matches(some, covered))
            genuine += [answers(some, other, covered, True) for other in (found, covered)]
        row[f"{kind}, two eyes: same in 10,000"] = max(wrong)
        row[f"{kind}, one eye: different %"] = max(each["different"] for each in genuine)
        row[f"{kind}, one eye: same %"] = min(each["same"] for each in genuine)
    return row


def enlarge(image: np.ndarray) -> np.ndarray:
    size = image.shape[1] * 5 // 4, image.shape[0] * 5 // 4
    return np.array(Image.fromarray(image).resize(size, Image.Resampling.BICUBIC))


def reframed(data: Dataset) -> dict[str, float]:
    """The worst watermark, when one picture of a pair is then enlarged or cropped."""
    changes = {"enlarged": enlarge, "cropped": lambda image: image[:-8, 6:].copy()}
    some, row = _whole_classes(data), dict.fromkeys(changes, 0.0)
    found = photographs(some, np.asarray)
    for overlay in OVERLAYS["a watermark"]:
        covered = _covered(found, overlay)
        for name, change in changes.items():
            mixed = dict(covered)
            for at in list(covered)[::2]:
                with suppress(SegmentationError):
                    mixed[at] = Photograph.of(change(covered[at].image), "", "auto")
            row[name] = max(row[name], false_matches(some, mixed, resized=True))
    return {f"a watermark, one {name}: same in 10,000": rate for name, rate in row.items()}


def _whole_classes(data: Dataset) -> Dataset:
    labels = data.samples["label"]
    order = np.random.default_rng(0).permutation(labels.nunique())[pd.factorize(labels)[0]]
    return data.subset(np.sort(np.argsort(order, kind="stable")[:IMAGES]))


def _covered(found: dict[int, Photograph], overlay: Overlay) -> dict[int, Photograph]:
    covered = {}
    for at, each in found.items():
        with suppress(SegmentationError):
            covered[at] = Photograph.of(lay_over(each.image, each.eye.limbus, overlay), "", "auto")
    return covered


PARTS = {"clean": clean, "spoilt": spoilt, "overlaid": overlaid, "reframed": reframed}


def _measure(name: str, part: str) -> dict[str, float]:
    return PARTS[part](load_dataset(name))


if __name__ == "__main__":
    names = present() + ["ubiris2"] * (paths.data_folder() / "ubiris2").is_dir()
    for part in sys.argv[1:] or PARTS:
        table = pd.DataFrame(Parallel(-1)(delayed(_measure)(name, part) for name in names), names)
        print(table.T.to_string(float_format="{:.1f}".format), flush=True)
