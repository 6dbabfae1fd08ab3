"""The `auto` profile: find a pupil inside a limbus from the pixels alone, or say why not."""

import numpy as np

from irislib._support.arrays import Image
from irislib.errors import SegmentationError
from irislib.segmentation.candidates import Pair, best_pair, fits_inside
from irislib.segmentation.daugman import Operator, arcs
from irislib.segmentation.eye import Circle
from irislib.segmentation.frames import picture_box
from irislib.segmentation.refine import fit_limbus, fit_pupil, pupil_merit, search_pupil
from irislib.segmentation.views import View, level_span, log_levels, view

MIN_RADIUS = 14
_CLEAR_PUPIL = 0.7
_BEYOND_DOUBT = 6.0
_SLOPE = Operator(arcs(20, 60, 10), sigma=0.7)


def locate(grey: Image) -> tuple[Circle, Circle]:
    """The pupil and the limbus in a one-channel image."""
    rough = _pair_within(grey, *picture_box(grey))
    x, y, radius = rough.limbus
    small = radius < 0.11 * np.sqrt(grey.size)
    if small:
        # A small eye had few pixels in that search, so search its surroundings again.
        across, down = 3.2 * radius, 2.4 * radius
        rough = _pair_within(grey, x - across, y - down, x + across, y + down)

    near = view(
        grey, rough.limbus.radius / 24, rough.limbus._replace(radius=1.4 * rough.limbus.radius)
    )
    span = level_span(near.pixels)
    pupil, pupil_score = fit_pupil(grey, rough.pupil, span)
    if pupil_score < _CLEAR_PUPIL:
        pupil, pupil_score = max(
            (pupil, pupil_score),
            search_pupil(grey, rough.limbus, span),
            key=lambda found: pupil_merit(found[1], found[0].radius / rough.limbus.radius),
        )
    limbus, limbus_score = fit_limbus(grey, rough.limbus, pupil, span)

    # The close fits are stricter than the rough search, so they have most of the say.
    edges = 6.5 * np.log(max(pupil_score, 0) + 0.1) + 5.9 * np.log(max(limbus_score, 0) + 0.1)
    if 9.7 + 0.4 * rough.odds + edges < 0 or limbus_score < 0.14:
        raise _no_eye("nothing in it has the two round edges of a pupil and an iris")
    # Any scene has small dark spots, so a small eye must show its pupil clearly.
    faintest = 0.45 if small else 0.2
    if pupil_score < faintest or not fits_inside(pupil, limbus):
        raise _no_eye("its dark disc has no pupil inside")
    # A blurred eye is soft too, but its limbus stays round.
    softest = 0.45 if limbus_score > 0.45 else 0.33
    if rough.odds < _BEYOND_DOUBT and _softness(near, pupil, limbus) > softest:
        raise _no_eye("its dark spot fades away without the edges of a pupil and an iris")
    if limbus.radius < MIN_RADIUS:
        raise _no_eye(f"what may be an iris is less than {2 * MIN_RADIUS} pixels wide")
    return pupil, limbus


def _pair_within(grey: Image, left: float, top: float, right: float, bottom: float) -> Pair:
    left, top = max(int(left), 0), max(int(top), 0)
    window = grey[top : max(int(bottom), 0), left : max(int(right), 0)]
    pair = best_pair(window) if min(window.shape) >= 8 else None
    if pair is None:
        raise _no_eye("nothing in it is dark and round")
    pupil, limbus = (Circle(c.x + left, c.y + top, c.radius) for c in (pair.pupil, pair.limbus))
    return Pair(pupil, limbus, pair.odds)


def _softness(near: View, pupil: Circle, limbus: Circle) -> float:
    """The slope beside the crisper strong edge, over that on it: 0 for a step, 1 for a ramp."""
    levels = log_levels(near.pixels)
    responses = (
        _SLOPE.response(levels, x, y, radius + np.arange(-3, 4))
        for x, y, radius in map(near.from_image, (pupil, limbus))
    )
    edges = [(r[2:5].max(), r[[0, -1]].clip(min=0).mean()) for r in responses]
    strongest = max(on for on, _ in edges)
    return min((float(beside / on) for on, beside in edges if on > strongest / 2), default=1.0)


def _no_eye(reason: str) -> SegmentationError:
    return SegmentationError(
        f"The image shows no open eye: {reason}. Use a sharp picture of one open eye, with the "
        "iris at least a tenth of the frame wide."
    )
