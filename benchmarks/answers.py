"""How often `compare` gives each answer on the real sets, with the images as they are and spoilt.

python -m benchmarks.answers
"""

from collections.abc import Callable
from contextlib import suppress
from functools import partial
from io import BytesIO

import numpy as np
import pandas as pd
from joblib import Parallel, delayed
from PIL import Image
from scipy import ndimage

from irislib import Dataset, IrisCode, SegmentationError, load_dataset, paths
from irislib.datasets.known import present
from irislib.evaluation.verification.one_to_one import Photograph, judge, threshold_for
from irislib.images import red_channel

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


def false_matches(data: Dataset, spoil: Callable[[np.ndarray], np.ndarray]) -> float:
    """In 10,000 pairs of different eyes that were both found."""
    found = photographs(data, spoil)
    shown, impostor = list(found.values()), pairs(data, found)[1]
    codes = [each.code for each in shown]
    distances = IrisCode().enrol(codes, []).distances(codes)
    near = impostor[distances[tuple(impostor.T)] < 0.4]
    wrong = sum(distances[a, b] <= threshold_for(shown[a], shown[b], FMR) for a, b in near)
    return 1e4 * wrong / max(len(impostor), 1)


def measure(name: str) -> dict[str, object]:
    data, rng = load_dataset(name), np.random.default_rng(0)
    found = photographs(data, np.asarray)
    shown, row = list(found.values()), {"set": name}
    for kind, every in zip(("genuine", "impostor"), pairs(data, found), strict=True):
        chosen = rng.permutation(every)[:PAIRS]
        verdicts = [judge(shown[a], shown[b], FMR).verdict for a, b in chosen]
        row |= {
            f"{kind} {v} %": 100 * verdicts.count(v) / len(chosen) for v in ("same", "different")
        }
    some = data.subset(np.sort(rng.permutation(len(data))[:IMAGES]))
    for kind, levels in SPOILS.items():
        row[f"{kind}, worst in 10,000"] = max(false_matches(some, spoil) for spoil in levels)
    mirrored = photographs(some, np.fliplr)
    answers = [
        judge(p, mirrored[at], FMR)
        for at, p in photographs(some, np.asarray).items()
        if at in mirrored
    ]
    row["mirrored, said so %"] = 100 * np.mean(["mirrored" in str(each) for each in answers])
    return row


if __name__ == "__main__":
    names = present() + ["ubiris2"] * (paths.data_folder() / "ubiris2").is_dir()
    table = pd.DataFrame(Parallel(-1)(map(delayed(measure), names))).set_index("set")
    print(table.T.to_string(float_format="{:.1f}".format))
