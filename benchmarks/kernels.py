"""The inner loops, each on one core and on real images, against the usual way to do it."""

import io
import os
import platform
from concurrent.futures import ProcessPoolExecutor
from contextlib import suppress
from multiprocessing import get_context
from unittest import mock

import numpy as np
import PIL.Image
from numpy._core._multiarray_umath import __cpu_dispatch__
from scipy import ndimage
from skimage.feature import canny, graycomatrix, graycoprops
from skimage.transform import hough_circle

from benchmarks.timing import Row, duration, race, spread
from irislib import ArpSdh, IrisCode, RunLength, load_dataset, read_image, segment
from irislib._support.arrays import Image
from irislib.errors import SegmentationError
from irislib.images import luminance
from irislib.methods.run_length.strip import BLOCK, corners, quantise
from irislib.methods.run_length.texture import block_features
from irislib.methods.sdh import STATISTICS
from irislib.segmentation import Eye
from irislib.segmentation.sectors import sector_map

NYXUS_NAMES = ("SRE", "LRE", "LRLGLE", "SRHGLE", "SRLGLE", "LRHGLE", "HGLRE", "LGLRE")
_AVX2 = {
    "NUMBA_CPU_NAME": "haswell",
    "NUMBA_CPU_FEATURES": "+avx2,+bmi2,+fma,+popcnt",
    "NPY_DISABLE_CPU_FEATURES": " ".join(
        name for name in __cpu_dispatch__ if name.startswith(("AVX512", "X86_V4"))
    ),
}


def segmentation(quick: bool) -> list[Row]:
    images = [image for image, _ in _eyes("mmu", 2 if quick else 20)]

    def hough() -> None:
        for image in images:
            edges = canny(luminance(image))
            for radii in (np.arange(11, 39), np.arange(42, 68)):
                hough_circle(edges, radii).argmax()

    times = race(lambda: [segment(image) for image in images], hough, rounds=_rounds(quick))
    work = "`segment`, auto, with mask, an MMU image"
    return [_row(work, "`canny` and two `hough_circle`", times, len(images), 40)]


def jpeg_to_code(quick: bool) -> list[Row]:
    files = []
    for image, _ in _eyes("mmu", 2 if quick else 40):
        files.append(io.BytesIO())
        PIL.Image.fromarray(luminance(image)).resize((640, 480)).save(files[-1], "JPEG", quality=90)
    method = IrisCode()

    def decode() -> list[Image]:
        return [np.array(PIL.Image.open(file)) for file in files]

    def ours() -> list:
        return [method.encode(image, segment(image)) for image in decode()]

    ours()
    whole, decoding = (time / len(files) for time in race(ours, decode, rounds=_rounds(quick)))
    work, baseline = "A 640×480 JPEG to an iris code", f"decoding it: {duration(decoding)}"
    return [Row(work, duration(whole), baseline, whole / decoding, "× as long", at_most=15)]


def sdh_features(quick: bool) -> list[Row]:
    return [_sdh_features(name, quick) for name in ("ubiris-grey", "upol")]


def _sdh_features(name: str, quick: bool) -> Row:
    method = ArpSdh(rings=12, sectors=18)
    eyes = [(luminance(image), eye) for image, eye in _eyes(name, 1 if quick else 6)]
    # The baseline is handed its sectors ready cut; ours has to walk them.
    patches = [
        grey[box]
        for grey, eye in eyes
        for box in ndimage.find_objects(sector_map(grey.shape, method.annulus(eye), 12, 18) + 1)
        if box
    ]

    def ours() -> None:
        for grey, eye in eyes:
            method.encode(grey, eye)

    def cooccurrence() -> None:
        for patch in patches:
            matrix = graycomatrix(patch, [1], [0], normed=True)
            for statistic in STATISTICS:
                graycoprops(matrix, statistic)

    ours()
    times = race(ours, cooccurrence, rounds=_rounds(quick))
    work = f"ARP + SDH features, 12×18, a sector of {name}"
    return _row(work, "`graycomatrix` and `graycoprops`", times, len(patches), 300)


def run_length_features(quick: bool) -> list[Row]:
    from nyxus import Nyxus  # not built for every Python, so only this benchmark needs it

    method = RunLength()
    eyes = _eyes("mmu", 1 if quick else 20)
    strips = [quantise(method.strip(image, eye)[0], method.qstep) for image, eye in eyes]
    blocks = [
        strip[top : top + BLOCK, left : left + BLOCK].astype(np.uint32)
        for strip in strips
        for top, left in corners(method.blocks)
    ]
    oracle = Nyxus([f"GLRLM_{name}" for name in NYXUS_NAMES], ibsi=True, n_feature_calc_threads=1)
    whole = np.ones((BLOCK, BLOCK), np.uint32)

    def ours() -> list:
        return [block_features(strip, corners(method.blocks), method.qstep) for strip in strips]

    def nyxus() -> list:
        return [oracle.featurize(block, whole) for block in blocks]

    columns = [f"GLRLM_{name}_{angle}" for angle in (0, 90) for name in NYXUS_NAMES]
    np.testing.assert_allclose(ours()[0][:, 0], oracle.featurize(blocks[0], whole)[columns].iloc[0])
    times = race(ours, nyxus, rounds=_rounds(quick))
    return [_row("Run-length features, a block of MMU", "nyxus", times, len(blocks), 100)]


def iris_code_comparison(quick: bool) -> list[Row]:
    rows = [_comparison(quick, "with rotation search", 500)]
    if platform.machine() in ("x86_64", "AMD64"):
        # Both libraries choose their instructions on import, so this needs a new process.
        with (
            mock.patch.dict(os.environ, _AVX2),
            ProcessPoolExecutor(1, get_context("spawn")) as pool,
        ):
            rows.append(pool.submit(_comparison, quick, "without AVX-512", 1000).result())
    return rows


def _comparison(quick: bool, how: str, target: float) -> Row:
    method = IrisCode()
    codes = [method.encode(image, eye) for image, eye in _eyes("mmu", 20 if quick else 450)]
    model = method.enrol(codes, [str(number) for number in range(len(codes))])
    # The baseline is so slow that it gets a corner of the same matrix; times are for one pair.
    few = [np.unpackbits(code[..., None].view(np.uint8), axis=-1) > 0 for code in codes[:30]]

    def loop() -> np.ndarray:
        distances = np.full((len(few), len(few)), np.inf)
        for i, (probe, probe_mask) in enumerate(few):
            for j, (entry, entry_mask) in enumerate(few):
                for shift in range(-method.shifts, method.shifts + 1):
                    both = np.roll(probe_mask, shift, axis=0) & entry_mask
                    differing = (np.roll(probe, shift, axis=0) ^ entry) & both
                    if compared := both.sum():
                        distances[i, j] = min(distances[i, j], differing.sum() / compared)
        return distances

    model.distances(codes[:1])
    ours, baseline = race(lambda: model.distances(codes), loop, rounds=_rounds(quick))
    times = [ours / len(codes) ** 2, baseline / len(few) ** 2]
    work = f"Iris-code comparison {how}, a pair of MMU"
    return _row(work, "NumPy loop on boolean codes", times, 1, target)


def _eyes(name: str, count: int) -> list[tuple[Image, Eye]]:
    """Some of a set's images with their eyes. Finding them also compiles the loops."""
    eyes = []
    for path in spread(load_dataset(name), count).samples["path"]:
        image = read_image(path)
        with suppress(SegmentationError):
            eyes.append((image, segment(image)))
    return eyes


def _rounds(quick: bool) -> int:
    return 1 if quick else 3


def _row(work: str, rival: str, times: list[float], items: int, target: float) -> Row:
    ours, baseline = (time / items for time in times)
    return Row(
        work, duration(ours), f"{rival}: {duration(baseline)}", baseline / ours, at_least=target
    )
