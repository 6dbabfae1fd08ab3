"""Propose pupils and limbuses at every scale, and pick the pair that looks most like an eye."""

import math
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from irislib._support.arrays import Floats, Image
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
_CERTAIN_ODDS, _CONVINCING_ODDS = 5.5, 4.0


class Pair(NamedTuple):
    """Two rough circles in an image's pixels, and the log odds that they are an eye."""

    pupil: Circle
    limbus: Circle
    odds: float


def best_pair(grey: Image) -> Pair | None:
    """The likeliest eye in a one-channel image, or None if nothing in it is round."""
    # Three tries, each dearer than the last. Often the roundest disc in a thumbnail is the pupil.
    glance = _Pyramid(grey, skip=2)
    best = glance.judge(glance.pairs(_distinct(glance.as_pupils(glance.small_discs()), 1, 0.0)))
    if best and best.odds > _CERTAIN_ODDS:
        return best

    # In visible light a disc is as likely the whole iris.
    pyramid = _Pyramid(grey, skip=0)
    discs = pyramid.small_discs()
    irises = [disc for disc in discs + pyramid.large_irises() if disc[2] > pyramid.least_limbus]
    pupils = pyramid.as_pupils(discs)
    for iris in irises:
        pupils += _distinct(pyramid.pupils(iris, 0.15, 0.6, 0.18), 2, 0.3)
    pairs = pyramid.pairs(_distinct(pupils, 8, 0.2))
    best = pyramid.judge(pairs)
    if best and best.odds > _CONVINCING_ODDS:
        return best

    # In a dark iris the pupil is too faint for the pyramid: look closely inside the best limbus.
    for limbus in _distinct(pyramid.as_limbuses(irises), 1, 0.0):
        circle = pyramid.base.to_image(Circle(*limbus[:3]))
        pupil, score = search_pupil(grey, circle, level_span(pyramid.base.pixels))
        if fits_inside(pupil, circle):
            pairs.append(((*pyramid.base.from_image(pupil), 0.85 * score), limbus))
    return pyramid.judge(pairs)


class _Pyramid:
    """Edge fields of an image, each level √2 times smaller than the last, less the first `skip`."""

    def __init__(self, grey: Image, skip: int) -> None:
        self.base = view(grey, np.sqrt(grey.size / _PIXELS * 2**skip))
        self.least_limbus = 0.04 * max(self.base.pixels.shape)
        self._largest_limbus = 0.7 * max(self.base.pixels.shape)
        self._disc_levels = range(max(1 - skip, 0), _LEVELS - skip)
        pixels = cover_frame(self.base.pixels)
        # A highlight is both enclosed and small; sclera is at most one of the two.
        small_gone = opening(pixels, round(6 / 2 ** (skip / 2)))
        levels = log_levels(np.maximum(level_peaks(pixels), small_gone))
        self._smooth = opening(levels, 1)
        images = [levels, view(levels, 2**0.5).pixels]
        while len(images) < _LEVELS:
            images.append(view(images[-2], 2).pixels)
        self._for_pupil, self._for_limbus = zip(*map(boundary_fields, images), strict=True)

    def small_discs(self) -> list[Scored]:
        """Dark discs of any size, each found where it is small: a pupil or a whole iris."""
        radii = np.array([6.0, 6.8, 7.6])
        found = (_peaks(self._for_pupil, k, _EITHER, radii, 2) for k in self._disc_levels)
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

    def as_pupils(self, discs: list[Scored]) -> list[Scored]:
        """The same discs, fitted and scored as pupils."""
        return [pupil for disc in discs for pupil in self.pupils(disc, 0.9, 1.1, 0.15)]

    def as_limbuses(self, discs: list[Scored]) -> list[Scored]:
        """The same discs, fitted and scored as limbuses."""
        return [
            limbus
            for x, y, radius, _ in discs
            for limbus in self._limbuses(x, y, (0.85 * radius, 1.18 * radius), 0.0)
        ]

    def pairs(self, pupils: list[Scored]) -> list[tuple[Scored, Scored]]:
        """Each pupil with the best limbus around it on each level."""
        pairs = []
        for pupil in pupils:
            x, y, radius, _ = pupil
            radii = max(1.24 * radius, self.least_limbus), min(7 * radius, self._largest_limbus)
            around = self._limbuses(x, y, radii, radius)
            pairs += [(pupil, limbus) for limbus in around if fits_inside(pupil, limbus)]
        return pairs

    def judge(self, pairs: list[tuple[Scored, Scored]]) -> Pair | None:
        """The pair that looks most like an eye."""
        if not pairs:
            return None
        circles = np.array(pairs)
        odds = eye_odds(self._smooth, circles)
        best = odds.argmax()
        # A pupil with a ring of lamps in it passes for a whole eye: prefer a likely eye around it.
        outer = circles[best, 1, :3]
        encloses = np.abs(circles[:, 0, :3] - outer).sum(axis=1) < 0.2 * outer[2]
        if (encloses & (odds > max(odds[best] - 6, -1))).any():
            best = np.where(encloses, odds, -np.inf).argmax()
        pupil, limbus = (self.base.to_image(Circle(*circle[:3])) for circle in pairs[best])
        return Pair(pupil, limbus, float(odds[best]))

    def _limbuses(
        self, x: float, y: float, radii: tuple[float, float], pupil_radius: float
    ) -> list[Scored]:
        found = circles_near(
            self._for_limbus, _LIMBUS, _LIMBUS_RADIUS, x, y, radii, (0.0, 0.17), pupil_radius
        )
        return list(found.tolist())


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
