"""How accuracy falls when probes are spoilt on purpose and the gallery is left clean."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
from PIL import Image as Pillow
from PIL import ImageFilter

from irislib import segmentation
from irislib._support import parallel
from irislib._support.arrays import Image
from irislib.datasets import Dataset
from irislib.errors import ParameterError, SegmentationError
from irislib.evaluation.metrics import wilson
from irislib.evaluation.protocols import Fold, split
from irislib.evaluation.search import Index
from irislib.images import read_image
from irislib.methods.base import Method, Template, profile_of
from irislib.pipeline.stages import Encoded, encode_all, segment_all
from irislib.segmentation import Circle, Eye


def blur(image: Image, eye: Eye, level: float) -> Image:
    """Defocus with a Gaussian whose σ is ``level`` per cent of the iris radius."""
    gaussian = ImageFilter.GaussianBlur(eye.limbus.radius * level / 100)
    return np.array(Pillow.fromarray(image).filter(gaussian))


def occlude(image: Image, eye: Eye, level: float) -> Image:
    """Lower a plain, curved lid over ``level`` per cent of the iris's height."""
    x, y, radius = eye.limbus
    rows, columns = np.ogrid[: image.shape[0], : image.shape[1]]
    edge = y + radius * (level / 50 - 1) + (columns - x) ** 2 / (6 * radius)
    skin = np.quantile(image[::4, ::4], 0.7, axis=(0, 1))
    covered = image.copy()
    covered[rows < edge] = skin
    return covered


def brighten(image: Image, eye: Eye, level: float) -> Image:
    """Scale every grey level to ``level`` per cent of itself, clipping at white."""
    table = np.minimum(np.arange(256) * level / 100, 255).round().astype(np.uint8)
    return table[image]


def rotate(image: Image, eye: Eye, level: float) -> Image:
    """Tilt the head by ``level`` degrees. The picture is mirrored into the empty corners."""
    margin = max(image.shape[:2]) // 4
    padded = np.pad(image, [(margin, margin)] * 2 + [(0, 0)] * (image.ndim - 2), "symmetric")
    centre = eye.pupil.x + margin + 0.5, eye.pupil.y + margin + 0.5
    turned = Pillow.fromarray(padded).rotate(level, Pillow.Resampling.BILINEAR, center=centre)
    return np.array(turned)[margin:-margin, margin:-margin].copy()


def misplace(eye: Eye, level: float, angle: float = 0) -> Eye:
    """Move the circles and the mask by ``level`` per cent of the iris radius."""
    dx, dy = eye.limbus.radius * level / 100 * np.array([np.cos(angle), np.sin(angle)])
    pupil, limbus = (Circle(x + dx, y + dy, radius) for x, y, radius in (eye.pupil, eye.limbus))
    mask = Pillow.fromarray(eye.mask.view(np.uint8)).rotate(0, translate=(dx, dy))
    return Eye(pupil, limbus, np.array(mask) > 0)


class Disturbance(NamedTuple):
    """A way to spoil a probe: ``spoil(image, eye, level)``, or None to misplace its circles."""

    unit: str
    clean: float
    levels: tuple[float, ...]
    spoil: Callable[[Image, Eye, float], Image] | None


DISTURBANCES = {
    "blur": Disturbance("σ, % of iris radius", 0, (1, 2, 4), blur),
    "occlusion": Disturbance("% of iris height", 0, (20, 35, 50), occlude),
    "brightness": Disturbance("% of original", 100, (50, 75, 130), brighten),
    "rotation": Disturbance("degrees", 0, (5, 15, 30), rotate),
    "segmentation error": Disturbance("% of iris radius", 0, (2.5, 5, 10), None),
}


def curves(
    data: Dataset,
    methods: Mapping[str, Method],
    probes: int = 40,
    disturbances: Mapping[str, Disturbance] = DISTURBANCES,
) -> pd.DataFrame:
    """Rank-1 accuracy at each level of each disturbance.

    The gallery is that of the k-fold's first fold. A spoilt image is segmented afresh, so a curve
    describes the whole system, and a failure counts as a miss.

    Parameters
    ----------
    probes
        At most this many of the fold's probes are used, evenly spread over it.

    Returns
    -------
    DataFrame
        ``disturbance``, ``level``, ``method``, ``probes``, then ``rank1`` with its 95% interval
        ``low`` to ``high`` and ``failure_to_acquire``, in per cent.
    """
    if not isinstance(probes, int | np.integer) or probes < 1:
        raise ParameterError(f"probes is {probes!r}: give a whole number, from 1.")
    fold = split(data)[0]
    spread = np.linspace(0, len(fold.probes) - 1, min(probes, len(fold.probes)))
    fold = Fold(fold.gallery, fold.probes[spread.round().astype(int)])
    gallery, probed = data.subset(fold.gallery), data.subset(fold.probes)
    enrolled = encode_all(gallery, methods.values())
    bound = [(each.method, profile_of(each.method, data)) for each in enrolled]
    eyes = {profile: segment_all(probed, profile) for _, profile in bound}
    tasks = [
        _Probe(path, {profile: found[at] for profile, found in eyes.items()}, 2.4 * at)
        for at, path in enumerate(probed.samples["path"])
    ]
    work = partial(_encode_spoilt, bound, disturbances)
    spoilt = list(parallel.run(work, tasks, "Spoiling probes"))
    labels = probed.samples["label"].tolist()
    rows = []
    for number, (method, encoded) in enumerate(zip(methods, enrolled, strict=True)):
        index = _enrol(encoded, gallery)
        for name, disturbance in disturbances.items():
            for level in sorted({disturbance.clean, *disturbance.levels}):
                templates = [each[name, level][number] if each else None for each in spoilt]
                row = {"disturbance": name, "level": level, "method": method}
                rows.append(row | _accuracy(index, templates, labels))
    return pd.DataFrame(rows)


class _Probe(NamedTuple):
    path: Path
    eyes: dict[str, Eye | None]
    angle: float  # of its segmentation error; successive probes go round by the golden angle


def _encode_spoilt(
    methods: list[tuple[Method, str]], disturbances: Mapping[str, Disturbance], probe: _Probe
) -> dict[tuple[str, float], list[Template | None]]:
    """Each method's template at each disturbance and level; none if the clean image has no eye."""
    located = probe.eyes.get("auto") or next(filter(None, probe.eyes.values()), None)
    if located is None:
        return {}

    def encode(image: Image, eyes: dict[str, Eye | None]) -> list[Template | None]:
        return [_encode(method, image, eyes[profile]) for method, profile in methods]

    original = read_image(probe.path)
    clean = encode(original, probe.eyes)
    templates = {(name, each.clean): clean for name, each in disturbances.items()}
    for name, disturbance in disturbances.items():
        for level in disturbance.levels:
            if disturbance.spoil is None:
                image = original
                eyes = {p: e and misplace(e, level, probe.angle) for p, e in probe.eyes.items()}
            else:
                image = disturbance.spoil(original, located, level)
                eyes = {profile: _segment(image, profile) for profile in probe.eyes}
            templates[name, level] = encode(image, eyes)
    return templates


def _segment(image: Image, profile: str) -> Eye | None:
    try:
        return segmentation.segment(image, profile)
    except SegmentationError:
        return None


def _encode(method: Method, image: Image, eye: Eye | None) -> Template | None:
    try:
        return None if eye is None else method.encode(image.copy(), eye)
    except SegmentationError:
        return None


def _enrol(encoded: Encoded, gallery: Dataset) -> Index | None:
    labels = gallery.samples["label"].drop(index=encoded.failures.index)
    templates = [encoded.templates[position] for position in labels.index]
    return Index.enrol(encoded.method, templates, labels.tolist()) if templates else None


def _accuracy(
    index: Index | None, templates: Sequence[Template | None], labels: list[str]
) -> dict[str, float]:
    acquired = [at for at, template in enumerate(templates) if template is not None]
    hits, n = 0, len(labels)
    if index is not None:
        blocks = index.blocks([templates[at] for at in acquired], [labels[at] for at in acquired])
        hits = sum(int((index.rank(block, 1)[0] == 1).sum()) for block in blocks)
    low, high = wilson(hits, n)
    rates = {
        "rank1": hits / n,
        "low": low,
        "high": high,
        "failure_to_acquire": 1 - len(acquired) / n,
    }
    return {"probes": n} | {name: 100 * rate for name, rate in rates.items()}
