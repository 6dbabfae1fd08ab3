"""Propose pupils and limbuses at every scale, and pick the pair that looks most like an eye."""

import math
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from irislib.arrays import Floats, Image
from irislib.segmentation.evidence import eye_odds
from irislib.segmentation.eye import Circle
from irislib.segmentation.filters import boundary_fields, opening
from irislib.segmentation.frames import cover_frame
from irislib.segmentation.highlights import level_peaks
from irislib.segmentation.refine import search_pupil
from irislib.segmentation.views import level_span, log_levels, view
from irislib.segmentation.voting import circles_near, outward_normals, peaks

Scored = Sequence[float]
"""(x, y, radius, edge score), in pixels of the pyramid's first level."""

_PIXELS = 224 * 168
_LEVELS = 9
_PUPIL_RADIUS, _LIMBUS_RADIUS = 6.0, 13.0  # the least, on the level that searches for it
_PUPIL, _LIMBUS = outward_normals(24, 0.6, 1.0), outward_normals(32, 0.05, 0.35)
_EITHER = outward_normals(20, 0.3, 0.7)
_CERTAIN_ODDS, _CONVINCING_ODDS = 6.5, 4.0


class Pair(NamedTuple):
    """Two rough circles in an image's pixels, and the log odds that they are an eye."""

    pupil: Circle
    limbus: Circle
    odds: float


class _Pyramid:
    """Edge fields of an image, each level √2 times smaller than the last."""

    def __init__(self, levels: Floats) -> None:
        images = [levels, view(levels, 2**0.5).pixels]
        while len(images) < _LEVELS:
            images.append(view(images[-2], 2).pixels)
        self._for_pupil, self._for_limbus = zip(*map(boundary_fields, images), strict=True)

    def small_discs(self) -> list[Scored]:
        """Dark discs of any size, each found where it is small: a pupil or a whole iris."""
        radii = np.array([6.0, 6.8, 7.6])
        found = (_peaks(self._for_pupil, k, _EITHER, radii, 2) for k in range(1, _LEVELS))
        return _distinct((disc for discs in found for disc in discs), 5, 0.5)

    def large_irises(self) -> list[Scored]:
        """Irises that fill the frame, whose thin rim of sclera is gone where they are small."""
        radii = np.arange(_LIMBUS_RADIUS, 18.4, 0.8)
        return [_peaks(self._for_limbus, k, _LIMBUS, radii, 1)[0] for k in (5, 6)]

    def pupils(self, near: Scored, low: float, high: float, reach: float) -> list[Scored]:
        """One for each level. The radii and the centre's reach are shares of `near`'s radius."""
        x, y, radius, _ = near
        radii, reaches = (low * radius, high * radius), (reach * radius, 0.0)
        found = circles_near(self._for_pupil, _PUPIL, _PUPIL_RADIUS, x, y, radii, reaches, -np.inf)
        return list(found.tolist())

    def limbuses(self, near: Scored, low: float, high: float, pupil: float) -> list[Scored]:
        """One for each level, with radii from `low` to `high` pixels, around a pupil's radius."""
        x, y, radii = near[0], near[1], (low, high)
        found = circles_near(
            self._for_limbus, _LIMBUS, _LIMBUS_RADIUS, x, y, radii, (0.0, 0.17), pupil
        )
        return list(found.tolist())


def best_pair(grey: Image) -> Pair | None:
    """The likeliest eye in a one-channel image, or None if nothing in it is round."""
    base = view(grey, np.sqrt(grey.size / _PIXELS))
    pixels = cover_frame(base.pixels)
    # A highlight is both enclosed and small; sclera is at most one of the two.
    levels = log_levels(np.maximum(level_peaks(pixels), opening(pixels, 6)))
    pyramid, smooth, side = _Pyramid(levels), opening(levels, 1), max(levels.shape)

    def around(pupils: list[Scored]) -> list[tuple[Scored, Scored]]:
        return [
            (pupil, limbus)
            for pupil in pupils
            for limbus in pyramid.limbuses(
                pupil, max(1.24 * pupil[2], 0.04 * side), min(7 * pupil[2], 0.7 * side), pupil[2]
            )
            if fits_inside(pupil, limbus)
        ]

    def judge(pairs: list[tuple[Scored, Scored]]) -> Pair | None:
        if not pairs:
            return None
        circles = np.array(pairs)
        odds = eye_odds(smooth, circles)
        best = odds.argmax()
        # A pupil with a ring of lamps in it passes for a whole eye: prefer a likely eye around it.
        outer = circles[best, 1, :3]
        encloses = np.abs(circles[:, 0, :3] - outer).sum(axis=1) < 0.2 * outer[2]
        if (encloses & (odds > max(odds[best] - 6, -1))).any():
            best = np.where(encloses, odds, -np.inf).argmax()
        pupil, limbus = (base.to_image(Circle(*circle[:3])) for circle in pairs[best])
        return Pair(pupil, limbus, float(odds[best]))

    # Three tries, each dearer than the last. In near infrared the roundest disc is the pupil.
    discs = pyramid.small_discs()
    pupils = [found for disc in discs for found in pyramid.pupils(disc, 0.9, 1.1, 0.15)]
    best = judge(around(_distinct(pupils, 1, 0.0)))
    if best and best.odds > _CERTAIN_ODDS:
        return best

    # In visible light a disc is as likely the whole iris.
    irises = [disc for disc in discs + pyramid.large_irises() if disc[2] > 0.04 * side]
    for iris in irises:
        pupils += _distinct(pyramid.pupils(iris, 0.15, 0.6, 0.18), 2, 0.3)
    pairs = around(_distinct(pupils, 8, 0.2))
    best = judge(pairs)
    if best and best.odds > _CONVINCING_ODDS:
        return best

    # In a dark iris the pupil is too faint for the pyramid: look closely inside the best limbus.
    limbuses = [
        found for i in irises for found in pyramid.limbuses(i, 0.85 * i[2], 1.18 * i[2], 0.0)
    ]
    for limbus in _distinct(limbuses, 1, 0.0):
        circle = base.to_image(Circle(*limbus[:3]))
        pupil, score = search_pupil(grey, circle, level_span(base.pixels))
        if fits_inside(pupil, circle):
            best = judge([*pairs, ((*base.from_image(pupil), 0.85 * score), limbus)])
    return best


def fits_inside(pupil: Sequence[float], limbus: Sequence[float]) -> bool:
    """Whether there is iris all the way round between two circles (x, y, radius, ...)."""
    return math.dist(pupil[:2], limbus[:2]) + pupil[2] < 0.88 * limbus[2]


def _peaks(
    fields: tuple[Floats, ...], level: int, normals: Floats, radii: Floats, count: int
) -> list[Scored]:
    step = 2 ** (level / 2)
    return [
        ((x + 0.5) * step - 0.5, (y + 0.5) * step - 0.5, radius * step, score)
        for x, y, radius, score in peaks(fields[level], normals, radii, count).tolist()
    ]


def _distinct(circles: Iterable[Scored], count: int, apart: float) -> list[Scored]:
    """The best circles that differ by more than `apart` times their radius."""
    kept: list[Scored] = []
    for circle in sorted(circles, key=lambda circle: -circle[3]):
        x, y, radius, _ = circle
        if all(abs(x - k[0]) + abs(y - k[1]) + abs(radius - k[2]) > apart * k[2] for k in kept):
            kept.append(circle)
            if len(kept) == count:
                break
    return kept
