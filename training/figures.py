"""The figures that judge a segmenter, as percentages. A refused image always counts against it."""

from collections.abc import Callable
from contextlib import suppress
from typing import NamedTuple

import numpy as np
import pandas as pd
import PIL.Image

from irislib import Eye, IrisCode, SegmentationError, read_image, segment
from irislib._support.arrays import Floats, Image
from irislib.evaluation.metrics import eer
from irislib.evaluation.scores import Scores
from irislib.methods.iris_code.hamming import Codes
from training.cameras import INTERVAL, WITH_MASKS, outlines, true_mask

TOLERANCE = 0.1
"""How far a circle may be off, as a share of the iris's radius."""
GAZE, CUT = 40, 0.75
_METHOD = IrisCode()


class Reading(NamedTuple):
    eye: Eye
    code: Codes


def read_eye(image: Image) -> Reading | None:
    with suppress(SegmentationError):
        eye = segment(image)
        return Reading(eye, _METHOD.encode(image, eye))
    return None


def distances(probes: list[Reading | None], gallery: list[Reading | None]) -> Floats:
    """Infinite where either image was refused."""
    table = np.full((len(probes), len(gallery)), np.inf)
    rows, columns = ([at for at, one in enumerate(side) if one] for side in (probes, gallery))
    book = _METHOD.enrol([gallery[at].code for at in columns], columns)
    table[np.ix_(rows, columns)] = book.distances([probes[at].code for at in rows])
    return table


def recognition(rows: pd.DataFrame, readings: list[Reading | None]) -> dict[str, float]:
    """Rank-1 of each image against all the others, if its eye has another; EER over all pairs."""
    table, labels = distances(readings, readings), rows.label.to_numpy()
    np.fill_diagonal(table, np.inf)
    same, pairs = labels[:, None] == labels, np.triu(np.ones(table.shape, bool), 1)
    mated = same.sum(axis=1) > 1
    return {
        "refused": 100 * np.mean([reading is None for reading in readings]),
        "rank_1": _rank_1(table[mated], same[mated]),
        "eer": 100 * eer(Scores.of(table[pairs & same]), Scores.of(table[pairs & ~same])),
    }


def against_truth(
    camera: str, rows: pd.DataFrame, readings: list[Reading | None]
) -> dict[str, float]:
    """Agreement with the published circles and masks, where the camera has any."""
    errors, overlaps = [], []
    for row, reading in zip(rows.itertuples(), readings, strict=True):
        if camera == INTERVAL and (truth := outlines(camera).get(row.id)):
            errors.append(_errors(reading.eye, truth) if reading else (np.inf, np.inf))
        if camera in WITH_MASKS:
            mask = true_mask(camera, row.id, row.path)
            ours = reading.eye.mask if reading else False
            overlaps.append((mask & ours).sum() / (mask | ours).sum())
    circles, everywhere = (np.reshape(errors, (-1, 2)) <= TOLERANCE).T
    found = {"circles_right": circles, "outlines_right": everywhere, "mask_iou": overlaps}
    return {name: 100 * np.mean(values) for name, values in found.items() if len(values)}


def sideways_rank_1(rows: pd.DataFrame) -> float:
    """A hundred eyes: each one's first image is enrolled, and its second squeezed and searched."""
    pairs = [group.path.iloc[:2] for _, group in rows.groupby("label") if len(group) > 1][:100]
    gallery = [read_eye(read_image(first)) for first, _ in pairs]
    probes = [read_eye(_squeezed(read_image(second))) for _, second in pairs]
    return _rank_1(distances(probes, gallery), np.eye(len(pairs), dtype=bool))


def same_limbus_when_cut(rows: pd.DataFrame, readings: list[Reading | None]) -> float:
    """About fifty images, each with the frame through its iris on each side in turn."""
    found = [(path, one.eye.limbus) for path, one in zip(rows.path, readings, strict=True) if one]
    same = []
    for path, limbus in found[:: max(len(found) // 50, 1)]:
        image, (x, y, radius) = read_image(path), limbus
        left, top = (max(round(centre - CUT * radius), 0) for centre in (x, y))
        for part, expected in [
            (image[:, left:], limbus._replace(x=x - left)),
            (image[top:], limbus._replace(y=y - top)),
            (image[:, : round(x + CUT * radius)], limbus),
            (image[: round(y + CUT * radius)], limbus),
        ]:
            cut = read_eye(part)
            same.append(bool(cut) and cut.eye.limbus.gap(expected) <= TOLERANCE * radius)
    return 100 * np.mean(same)


def strangers_named(
    rows: pd.DataFrame, readings: list[Reading | None], threshold: Callable[[list[str]], float]
) -> float:
    """Enrol 40 eyes and search for every other one, 30 times. `threshold` is a gallery's own."""
    rng, labels, shares = np.random.default_rng(0), rows.label.to_numpy(), []
    table = distances(readings, readings)
    for _ in range(30):
        chosen = list(rng.choice(np.unique(labels), 40, replace=False))
        enrolled = np.isin(labels, chosen)
        shares.append(np.mean(table[~enrolled][:, enrolled].min(axis=1) <= threshold(chosen)))
    return 100 * np.mean(shares)


def _rank_1(table: Floats, same: np.ndarray) -> float:
    genuine, impostor = (np.where(kind, table, np.inf).min(axis=1) for kind in (same, ~same))
    return 100 * np.mean(genuine < impostor)


def _errors(eye: Eye, truth: Eye) -> Floats:
    """In iris radii: the worst centre or radius, and the widest gap between two outlines."""
    x, y, radius = np.subtract([eye.pupil, eye.limbus], [truth.pupil, truth.limbus]).T
    parts = np.array([np.hypot(x, y), np.abs(radius)]) / truth.limbus.radius
    return np.array([parts.max(), parts.sum(axis=0).max()])


def _squeezed(image: Image) -> Image:
    size = round(image.shape[1] * np.cos(np.radians(GAZE))), image.shape[0]
    return np.asarray(PIL.Image.fromarray(image).resize(size))
