"""How accuracy falls when probes are spoilt on purpose and the gallery is left clean."""

from collections.abc import Callable, Mapping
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
from irislib.evaluation.protocols import split
from irislib.methods.base import Method, Template, profile_of
from irislib.pipeline.keys import shared_encoding
from irislib.pipeline.stages import Eyes, encode_all, segment_all
from irislib.segmentation import Circle, Eye, Segmenter, segment


def blur(image: Image, eye: Eye, level: float) -> Image:
    """Defocus with a Gaussian whose σ is ``level`` per cent of the iris radius."""
    gaussian = ImageFilter.GaussianBlur(eye.limbus.radius * level / 100)
    return np.array(Pillow.fromarray(image).filter(gaussian))


def occlude(image: Image, eye: Eye, level: float) -> Image:
    """Lower a plain, curved lid over ``level`` per cent of the iris's height."""
    x, y, radius = eye.limbus
    rows, columns = np.ogrid[: image.shape[0], : image.shape[1]]
    apex = y + radius * (level / 50 - 1)  # at 0 the iris's top, and at 100 its bottom
    edge = apex + (columns - x) ** 2 / (6 * radius)
    skin = np.quantile(image[::4, ::4], 0.7, axis=(0, 1))  # skin is among the lighter pixels
    covered = image.copy()
    covered[rows < edge] = skin
    return covered


def brighten(image: Image, eye: Eye, level: float) -> Image:
    """Scale every grey level to ``level`` per cent of itself, clipping at white."""
    return np.array(Pillow.fromarray(image).point(lambda grey: min(grey * level / 100, 255)))


def rotate(image: Image, eye: Eye, level: float) -> Image:
    """Tilt the head by ``level`` degrees. The picture is mirrored into the empty corners."""
    height, width = image.shape[:2]
    margin = max(height, width) // 4
    around_channels = [(0, 0)] * (image.ndim - 2)
    padded = np.pad(image, [(margin, margin), (margin, margin), *around_channels], "symmetric")
    x = eye.pupil.x + 0.5  # Pillow counts from a pixel's corner
    y = eye.pupil.y + 0.5
    angle = np.radians(level)
    cos, sin = np.cos(angle), np.sin(angle)
    # Where in the padded picture each new pixel comes from, after a turn about the pupil.
    source_x = cos, -sin, margin + x - cos * x + sin * y
    source_y = sin, cos, margin + y - sin * x - cos * y
    # Unlike Pillow's rotate, this computes no pixel of the margin.
    turn = ImageTransform.AffineTransform((*source_x, *source_y))
    bilinear = Pillow.Resampling.BILINEAR
    return np.array(turn.transform((width, height), Pillow.fromarray(padded), resample=bilinear))


def misplace(eye: Eye, level: float, angle: float = 0) -> Eye:
    """Move the circles and the mask by ``level`` per cent of the iris radius."""
    distance = eye.limbus.radius * level / 100
    dx, dy = distance * np.cos(angle), distance * np.sin(angle)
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

Point = tuple[str, float]
"""A disturbance's name, and one of its levels."""

_Templates = list[Template | None]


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
    count = min(probes, fold.probes.size)
    chosen = fold.probes[np.linspace(0, fold.probes.size - 1, count).round().astype(int)]
    enrolled = encode_all(data.subset(fold.gallery), methods.values(), segmenter)
    bound = [(each.method, segmenter or profile_of(each.method, data)) for each in enrolled]
    probed = data.subset(chosen)
    eyes = {profile: segment_all(probed, profile) for profile in {profile for _, profile in bound}}
    work = partial(_encode_spoilt, probed, eyes, bound, disturbances)
    spoilt = list(parallel.run(work, range(count), "Spoiling probes"))

    points = [
        (name, level)
        for name, disturbance in disturbances.items()
        for level in sorted({disturbance.clean, *disturbance.levels})
    ]
    # One enrolment serves every point: each probe is listed again for each.
    listed = data.subset(np.append(fold.gallery, np.tile(chosen, len(points))))
    folds = [np.split(np.arange(len(listed)), [fold.gallery.size])]
    rows = []
    for number, (method, encoded) in enumerate(zip(methods, enrolled, strict=True)):
        templates = [each[point][number] if each else None for point in points for each in spoilt]
        result = evaluate_templates(listed, encoded.method, encoded.templates + templates, folds)
        correct = result.correct.reshape(-1, count)
        acquired = result.probes["acquired"].to_numpy().reshape(-1, count)
        for (name, level), right, usable in zip(points, correct, acquired, strict=True):
            clean = points.index((name, disturbances[name].clean))
            gained, lost, _ = mcnemar(right, correct[clean])
            low, high = wilson(right.sum(), count)
            row = {
                "disturbance": name,
                "level": level,
                "method": method,
                "probes": count,
                "rank1": 100 * right.mean(),
                "low": 100 * low,
                "high": 100 * high,
                "failure_to_acquire": 100 * (1 - usable.mean()),
                "gained": gained,
                "lost": lost,
            }
            rows.append(row)
    return pd.DataFrame(rows)


def _encode_spoilt(
    probed: Dataset,
    segmented: Mapping[Segmenter, Eyes],
    methods: list[tuple[Method, Segmenter]],
    disturbances: Mapping[str, Disturbance],
    position: int,
) -> dict[Point, _Templates]:
    """One probe's template for each method at each point; none if its clean image has no eye."""
    found = {profile: eyes[position] for profile, eyes in segmented.items()}
    # All methods see the same spoilt image, so one eye must say where the iris is.
    located = found.get("auto") or next(filter(None, found.values()), None)
    if located is None:
        return {}

    def encode(image: Image, eyes: dict[Segmenter, Eye | None]) -> _Templates:
        made = {}
        templates = []
        for method, profile in methods:
            # Methods that differ only in how they match share their templates.
            key = shared_encoding(method), profile
            if key not in made:
                made[key] = eyes[profile] and _unless_it_fails(method.encode, image, eyes[profile])
            templates.append(made[key])
        return templates

    original = probed.image(position)
    clean = encode(original, found)
    angle = _GOLDEN_ANGLE * position
    templates = {}
    for name, (_, clean_level, levels, spoil) in disturbances.items():
        templates[name, clean_level] = clean
        for level in levels:
            if spoil:
                image = spoil(original, located, level)
                eyes = {profile: _unless_it_fails(segment, image, profile) for profile in found}
            else:
                image = original
                eyes = {
                    profile: eye and misplace(eye, level, angle) for profile, eye in found.items()
                }
            templates[name, level] = encode(image, eyes)
    return templates


def _unless_it_fails(step: Callable[..., Template], image: Image, given: object) -> Template:
    """What a step makes of a copy of the image, or None."""
    try:
        return step(image.copy(), given)
    except SegmentationError:
        return None
