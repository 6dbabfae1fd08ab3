"""How accuracy falls when probes are spoilt on purpose and the gallery is left clean."""

from collections.abc import Callable, Mapping
from contextlib import suppress
from functools import partial
from typing import NamedTuple

import numpy as np
import pandas as pd
from PIL import Image as Pillow
from PIL import ImageFilter, ImageTransform

from irislib._support import checks, parallel
from irislib._support.arrays import Image
from irislib.datasets import Dataset
from irislib.errors import SegmentationError
from irislib.evaluation.identification.engine import evaluate_templates
from irislib.evaluation.metrics import mcnemar, wilson
from irislib.evaluation.protocols import Fold, split
from irislib.methods.base import Method, Template, profile_of
from irislib.pipeline.keys import key_of
from irislib.pipeline.stages import encode_all, segment_all
from irislib.segmentation import Circle, Eye, Segmenter, segment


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
    return np.array(Pillow.fromarray(image).point(lambda grey: min(grey * level / 100, 255)))


def rotate(image: Image, eye: Eye, level: float) -> Image:
    """Tilt the head by ``level`` degrees. The picture is mirrored into the empty corners."""
    margin = max(image.shape[:2]) // 4
    padded = np.pad(image, [(margin, margin)] * 2 + [(0, 0)] * (image.ndim - 2), "symmetric")
    x, y = np.add(eye.pupil[:2], 0.5)  # Pillow counts from a pixel's corner
    cos, sin = np.cos(np.radians([level, level - 90]))
    back = cos, -sin, margin + x - cos * x + sin * y, sin, cos, margin + y - sin * x - cos * y
    # Unlike Pillow's rotate, this computes no pixel of the margin.
    turn = ImageTransform.AffineTransform(back)
    height, width = image.shape[:2]
    bilinear = Pillow.Resampling.BILINEAR
    return np.array(turn.transform((width, height), Pillow.fromarray(padded), resample=bilinear))


def misplace(eye: Eye, level: float, angle: float = 0) -> Eye:
    """Move the circles and the mask by ``level`` per cent of the iris radius."""
    dx, dy = eye.limbus.radius * level / 100 * np.array([np.cos(angle), np.sin(angle)])
    pupil, limbus = (Circle(x + dx, y + dy, radius) for x, y, radius in (eye.pupil, eye.limbus))
    mask = Pillow.fromarray(eye.mask.view(np.uint8)).rotate(0, translate=(dx, dy))
    return Eye(pupil, limbus, np.array(mask) > 0, eye.squeezes)


class Disturbance(NamedTuple):
    """A way to spoil a probe: ``spoil(image, eye, level)``, or None to misplace its circles."""

    unit: str
    clean: float
    levels: tuple[float, ...]
    spoil: Callable[[Image, Eye, float], Image] | None


DISTURBANCES = {
    "blur": Disturbance("σ, % of iris radius", 0, (0.25, 0.5, 1, 3), blur),
    "occlusion": Disturbance("% of iris height", 0, (20, 35, 50), occlude),
    "brightness": Disturbance("% of original", 100, (50, 75, 130), brighten),
    "rotation": Disturbance("degrees", 0, (5, 15, 30), rotate),
    "segmentation error": Disturbance("% of iris radius", 0, (2.5, 5, 10), None),
}
_GOLDEN_ANGLE = 2.4  # in radians; successive probes' circles then move evenly in all directions
_COLUMNS = (
    "disturbance", "level", "method", "probes", "rank1", "low", "high", "failure_to_acquire",
    "gained", "lost",
)  # fmt: skip


def curves(
    data: Dataset,
    methods: Mapping[str, Method],
    probes: int = 120,
    disturbances: Mapping[str, Disturbance] = DISTURBANCES,
    segmenter: Segmenter | None = None,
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
        ``low`` to ``high`` and ``failure_to_acquire``, in per cent. ``gained`` and ``lost``
        count the probes whose outcome differs from the clean one's.
    """
    checks.whole("probes", probes, 1)
    fold = split(data)[0]
    spread = np.linspace(0, len(fold.probes) - 1, min(probes, len(fold.probes)))
    fold = Fold(fold.gallery, fold.probes[spread.round().astype(int)])
    gallery = data.subset(fold.gallery)
    probed = data.subset(fold.probes)
    enrolled = encode_all(gallery, methods.values(), segmenter)
    bound = [(each.method, segmenter or profile_of(each.method, data)) for each in enrolled]
    eyes = {profile: segment_all(probed, profile) for profile in {profile for _, profile in bound}}
    found = [{profile: eyes[profile][at] for _, profile in bound} for at in range(len(probed))]
    tasks = [(at, probed.subset([at]), own) for at, own in enumerate(found)]
    spoilt = list(
        parallel.run(partial(_encode_spoilt, bound, disturbances), tasks, "Spoiling probes")
    )
    points = [(n, x) for n, d in disturbances.items() for x in sorted({d.clean, *d.levels})]
    # One enrolment serves every point: each probe is listed again for each.
    listed = data.subset(np.r_[fold.gallery, np.tile(fold.probes, len(points))])
    folds = [np.split(np.arange(len(listed)), [len(gallery)])]
    rows = []
    for number, (method, encoded) in enumerate(zip(methods, enrolled, strict=True)):
        templates = [each[point][number] if each else None for point in points for each in spoilt]
        result = evaluate_templates(listed, encoded.method, encoded.templates + templates, folds)
        correct = dict(zip(points, result.correct.reshape(len(points), -1), strict=True))
        acquired = result.probes["acquired"].to_numpy().reshape(len(points), -1)
        for (name, level), usable in zip(points, acquired, strict=True):
            right = correct[name, level]
            gained, lost, _ = mcnemar(right, correct[name, disturbances[name].clean])
            failed = 1 - usable.mean()
            rates = np.array([right.mean(), *wilson(right.sum(), len(right)), failed])
            rows.append((name, level, method, len(right), *100 * rates, gained, lost))
    return pd.DataFrame(rows, columns=_COLUMNS)


def _encode_spoilt(
    methods: list[tuple[Method, Segmenter]],
    disturbances: Mapping[str, Disturbance],
    probe: tuple[int, Dataset, dict[Segmenter, Eye | None]],
) -> dict[tuple[str, float], list[Template | None]]:
    """Each method's template at each disturbance and level; none if the clean image has no eye."""
    number, sample, found = probe
    located = found.get("auto") or next(filter(None, found.values()), None)
    if located is None:
        return {}

    # Methods that differ only in how they match share their templates.
    keys = [(key_of(method) or id(method), profile) for method, profile in methods]
    distinct = dict(zip(keys, methods, strict=True))

    def encode(image: Image, eyes: dict[Segmenter, Eye | None]) -> list[Template | None]:
        made = {key: _unless_it_fails(m.encode, image, eyes[p]) for key, (m, p) in distinct.items()}
        return [made[key] for key in keys]

    original = sample.image(0)
    clean = encode(original, found)
    templates = {(name, each.clean): clean for name, each in disturbances.items()}
    for name, disturbance in disturbances.items():
        for level in disturbance.levels:
            if disturbance.spoil is None:
                image = original
                angle = _GOLDEN_ANGLE * number
                eyes = {p: eye and misplace(eye, level, angle) for p, eye in found.items()}
            else:
                image = disturbance.spoil(original, located, level)
                eyes = {p: _unless_it_fails(segment, image, p) for p in found}
            templates[name, level] = encode(image, eyes)
    return templates


def _unless_it_fails(step: Callable[..., Template], image: Image, given: object) -> Template | None:
    with suppress(SegmentationError):
        return None if given is None else step(image.copy(), given)
    return None
