"""Find the one open eye in an image, or say why not."""

import math
from collections.abc import Iterator

import PIL.Image

from irislib._support.arrays import Image
from irislib.errors import SegmentationError
from irislib.segmentation.auto.detections import MIN_RADIUS, NOTHING, Detection
from irislib.segmentation.auto.looks import (
    Look,
    look_around,
    look_at_frame,
    look_closely,
    paint_mask,
)
from irislib.segmentation.eye import Eye
from irislib.segmentation.outlines import Ellipse

_FRAME_PIXELS = 160 * 120
_ZOOMS = (0.8, 1.0, 2.2, 0.55, 4.5)
_EASY_RADIUS = 8
"""In a frame's pixels. A smaller iris can be missed."""
_ROOM_FOR_TWO = 10
"""In iris radii. A wider picture may be a portrait, whose other eye may be faint."""
_CANDIDATES = 3  # in a frame
_CLOSE_UPS = 4  # of a candidate, at most
_SETTLED = 0.15
"""In iris radii. A limbus that moves less between two close-ups has been found."""
_CRISP = 0.09
"""With a larger misfit than this, the search goes on for a better reading of the same eye."""
_PLAIN = 0.04
"""With a smaller misfit than this, a look at the mirror image would add little."""
_SKEW_NOISE = 0.03


class NoEyeError(SegmentationError):
    """No eye was found, so another channel is worth a try. For two eyes it is not."""


def find_eye(grey: Image, looks: list[Look] | None = None) -> Eye:
    """The eye in a one-channel image. Each pass of the network is added to `looks`."""
    looks = [] if looks is None else looks
    picture = PIL.Image.fromarray(grey)
    detections: list[Detection] = []

    def search(frame: Look) -> list[Detection]:
        looks.append(frame)
        for rough in frame.discs(frame.limbus, 0.15, _CANDIDATES):
            if all(_may_be_another(rough, eye) for eye in _eyes(detections) if eye.misfit < _CRISP):
                detections.extend(_readings(picture, rough, looks))
        if len(eyes := _eyes(detections)) > 1:
            raise SegmentationError("The image shows two eyes or more. Crop it to one of them.")
        return eyes

    for step in _frame_steps(grey.size):
        if (eyes := search(look_at_frame(picture, step))) and eyes[0].misfit < _CRISP:
            break
    if eyes and max(picture.size) > _ROOM_FOR_TWO * eyes[0].limbus.radius:
        eyes = search(look_around(picture, eyes[0].limbus))
    if not eyes:
        reason = min(detections, key=lambda each: each.misfit).doubt if detections else NOTHING
        raise NoEyeError(f"The image shows no open eye: {reason}")
    pupil, limbus = _steadied(eyes[0].pupil), _steadied(eyes[0].limbus)
    mask = paint_mask(eyes[0].look, pupil, limbus, grey)
    return Eye(pupil.circle, limbus.circle, mask, (pupil.squeeze, limbus.squeeze))


def _frame_steps(pixels: int) -> Iterator[float]:
    """The usual scale first, then those for a tiny and for a huge iris."""
    for zoom in _ZOOMS:
        step = math.sqrt(pixels / _FRAME_PIXELS) / zoom
        if zoom <= 1 or step > MIN_RADIUS / (2 * _EASY_RADIUS):
            yield step


def _eyes(detections: list[Detection]) -> list[Detection]:
    """The crispest believable detection of each eye."""
    eyes: list[Detection] = []
    for detection in sorted(detections, key=lambda each: each.misfit):
        if not detection.doubt and all(_may_be_another(detection.limbus, eye) for eye in eyes):
            eyes.append(detection)
    return eyes


def _may_be_another(limbus: Ellipse, eye: Detection) -> bool:
    """Whether it lies apart from an eye, and is not a mere speck beside it."""
    apart = abs(limbus.centre - eye.limbus.centre) > limbus.radius + eye.limbus.radius
    return apart and limbus.radius > 0.3 * eye.limbus.radius


def _readings(picture: PIL.Image.Image, rough: Ellipse, looks: list[Look]) -> list[Detection]:
    """Detections near a candidate. A dark iris can pass for a pupil, and the other way round."""
    first = _close_in(picture, rough, looks)
    if first is None or (first.misfit < _CRISP and not first.doubt):
        return [first] if first else []
    others = first.pupil, first.limbus._replace(radius=2 * first.limbus.radius)
    return [first, *filter(None, (_close_in(picture, other, looks) for other in others))]


def _close_in(picture: PIL.Image.Image, rough: Ellipse, looks: list[Look]) -> Detection | None:
    """Take close-ups, each around the last one's limbus, until that stays where it is."""
    for _ in range(_CLOSE_UPS):
        look = look_closely(picture, rough)
        looks.append(look)
        if not (found := look.discs(look.limbus)):
            return None
        moved = max(abs(found[0].centre - rough.centre), abs(found[0].radius - rough.radius))
        rough = found[0]
        if moved < _SETTLED * rough.radius:
            pupil = look.discs(look.pupil)
            plain = Detection(look, pupil[0], rough) if pupil else None
            if plain and plain.misfit < _PLAIN and not plain.doubt:
                return plain
            looks[-1] = look = look.with_mirror_image()
            pupil = look.discs(look.pupil)
            limbus = look.discs(look.limbus)
            return Detection(look, pupil[0], limbus[0]) if pupil and limbus else None
    return None


def _steadied(outline: Ellipse) -> Ellipse:
    """Round off an ellipse whose skew is within the noise, since that would shear the strip."""
    signal = abs(outline.skew) ** 2
    return outline._replace(skew=outline.skew * signal / (signal + _SKEW_NOISE**2))
