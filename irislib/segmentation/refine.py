"""Fit a rough circle closely, on a window where it always has the same size.

Each function takes the `span` of the eye's levels, and returns a circle with its edge score.
"""

import numpy as np

from irislib._support.arrays import Floats, Image
from irislib.segmentation.eye import Circle
from irislib.segmentation.filters import blur, closing, edge_field
from irislib.segmentation.frames import cover_frame
from irislib.segmentation.highlights import level_peaks
from irislib.segmentation.views import View, log_levels, view
from irislib.segmentation.voting import FREE, circles_near, climb, outward_normals

Span = tuple[float, float]

_ROUGH_PUPIL, _PUPIL = outward_normals(24, 0.6, 1.0), outward_normals(64, 0.6, 1.0)
_LIMBUS = outward_normals(96, 0.1, 0.4)


def fit_pupil(grey: Image, rough: Circle, span: Span) -> tuple[Circle, float]:
    """The pupil's edge next to a rough circle."""
    near = view(grey, rough.radius / 14, rough._replace(radius=1.7 * rough.radius))
    start = np.array(near.from_image(rough))
    x, y, radius, score = climb(_pupil_field(near, span, 0.02), _PUPIL, start, 1.0, 8, FREE)
    return near.to_image(Circle(x, y, radius)), float(score)


def fit_limbus(grey: Image, rough: Circle, pupil: Circle, span: Span) -> tuple[Circle, float]:
    """The limbus's edge next to a rough circle.

    Where lids leave its centre uncertain, which is mostly up and down, it leans to the pupil's.
    """
    size = 36
    near = view(grey, rough.radius / size, rough._replace(radius=1.3 * rough.radius))
    field = edge_field(blur(closing(log_levels(cover_frame(near.pixels), span), 1), 1.2), 0.02)
    anchor = (*near.from_image(pupil)[:2], 4 / size**2, 18 / size**2)
    x, y, radius, score = climb(field, _LIMBUS, np.array(near.from_image(rough)), 1.0, 12, anchor)
    return near.to_image(Circle(x, y, radius)), float(score)


def search_pupil(grey: Image, limbus: Circle, span: Span) -> tuple[Circle, float]:
    """The best pupil near the middle of a limbus, however faint."""
    near = view(grey, limbus.radius / 56, limbus._replace(radius=0.68 * limbus.radius))
    field = _pupil_field(near, span, 0.01)
    x, y, size = near.from_image(limbus)
    reach = 0.16 * size
    anchor = (x, y, 0.12 / reach**2, 0.12 / reach**2)
    found = []
    for least in (0.15 * size, 0.212 * size, 0.3 * size, 0.42 * size):
        rough = circles_near(
            (field,), _ROUGH_PUPIL, least, x, y, (least, 0.55 * size), (reach, 0.0), -np.inf
        )
        found.append(climb(field, _PUPIL, rough[0, :3], 0.5, 3, anchor))
    best = max(found, key=lambda circle: pupil_merit(circle[3], circle[2] / size))
    return fit_pupil(grey, near.to_image(Circle(*best[:3])), span)


def pupil_merit(score: float, dilation: float) -> float:
    """An edge score that favours the inner of two edges, since the outer is the collarette."""
    return float(score - 0.18 * np.log(max(dilation, 0.22)))


def _pupil_field(near: View, span: Span, knee: float) -> Floats:
    return edge_field(blur(level_peaks(log_levels(near.pixels, span)), 1.0), knee)
