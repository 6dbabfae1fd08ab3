"""Find the one open eye in an image, or say why not.

A prediction for the whole frame gives candidates. Close-ups of a candidate give detections. Those
that raise no doubt are eyes, and there must be exactly one.
"""

import math
from operator import attrgetter

import PIL.Image

from irislib._support.arrays import Image
from irislib.errors import SegmentationError
from irislib.segmentation.auto.detections import MIN_RADIUS, NOTHING, Detection
from irislib.segmentation.auto.predictions import (
    Prediction,
    paint_mask,
    predict_close_up,
    predict_face,
    predict_frame,
)
from irislib.segmentation.eye import Eye
from irislib.segmentation.outlines import Ellipse

# The model card says which images `auto` was tuned on.

# Frames.
_FRAME_PIXELS = 160 * 120  # to which the image is reduced at a zoom of 1
_ZOOMS = (0.8, 1.0, 2.2, 0.55, 4.5)  # the usual scales first, then those for a tiny or a huge iris
_EASY_RADIUS = 8  # in a frame's pixels. A smaller iris can be missed.
_FINEST_STEP = MIN_RADIUS / (2 * _EASY_RADIUS)  # to zoom in further would only find tinier irises
_CANDIDATES = 3  # in a frame, at most
_CANDIDATE_CHANCE = 0.15  # a patch of the limbus's map that exceeds this is a candidate
_ROOM_FOR_TWO = 10  # in iris radii. A wider picture may be a portrait, with a faint second eye.
_SPECK = 0.3  # in iris radii. A smaller disc beside an eye is no second eye.

# Close-ups.
_CLOSE_UPS = 4  # of a candidate, at most
_SETTLED = 0.15  # in iris radii. A limbus that moves less between two close-ups has been found.
_CRISP = 0.09  # with a larger misfit, the search goes on for a better detection of the same eye
_VERY_CRISP = 0.04  # with a smaller one, the mirror image would add little
_SKEW_NOISE = 0.03  # the skew that a round outline may get by chance

_BY_MISFIT = attrgetter("misfit")


class NoEyeError(SegmentationError):
    """No eye was found, so another channel is worth a try. For two eyes it is not."""


def find_eye(grey: Image, predictions: list[Prediction]) -> Eye:
    """The eye in a one-channel image. Each pass of the network is added to `predictions`."""
    search = _Search(PIL.Image.fromarray(grey), predictions)
    for zoom in _ZOOMS:
        step = math.sqrt(grey.size / _FRAME_PIXELS) / zoom
        if zoom > 1 and step <= _FINEST_STEP:
            continue
        best = search.eye_after(predict_frame(search.picture, step))
        if best and best.misfit < _CRISP:
            break
    if best and max(grey.shape) > _ROOM_FOR_TWO * best.limbus.radius:
        best = search.eye_after(predict_face(search.picture, best.limbus))
    if not best:
        nearest = min(search.detections, key=_BY_MISFIT, default=None)
        reason = nearest.doubt if nearest else NOTHING
        raise NoEyeError(f"The image shows no open eye: {reason}")

    pupil = _steadied(best.pupil)
    limbus = _steadied(best.limbus)
    mask = paint_mask(best.close_up, pupil, limbus, grey)
    return Eye(pupil.circle, limbus.circle, mask, (pupil.squeeze, limbus.squeeze))


class _Search:
    """What has been seen of one picture so far."""

    def __init__(self, picture: PIL.Image.Image, predictions: list[Prediction]) -> None:
        self.picture = picture
        self.predictions = predictions
        self.detections: list[Detection] = []

    def eye_after(self, frame: Prediction) -> Detection | None:
        """Examine the candidates in one more frame, and return the eye if there is one by now."""
        self.predictions.append(frame)
        for candidate in frame.ellipses(frame.limbus, _CANDIDATE_CHANCE, _CANDIDATES):
            settled = [eye for eye in self._eyes() if eye.misfit < _CRISP]
            if _is_apart(candidate, settled):
                self._examine(candidate)
        eyes = self._eyes()
        if len(eyes) > 1:
            raise SegmentationError("The image shows two eyes or more. Crop it to one of them.")
        return eyes[0] if eyes else None

    def _eyes(self) -> list[Detection]:
        """The crispest believable detection of each eye."""
        eyes: list[Detection] = []
        for detection in sorted(self.detections, key=_BY_MISFIT):
            if not detection.doubt and _is_apart(detection.limbus, eyes):
                eyes.append(detection)
        return eyes

    def _examine(self, candidate: Ellipse) -> None:
        first = self._detect(candidate)
        if first and not _is_clear(first, _CRISP):
            # A dark iris can pass for a pupil, and a pupil for an iris. So try both again.
            self._detect(first.pupil)
            self._detect(first.limbus._replace(radius=2 * first.limbus.radius))

    def _detect(self, candidate: Ellipse) -> Detection | None:
        """Add the detection that a candidate leads to, if any, and return it."""
        close_up, limbus = self._close_in(candidate)
        if limbus is None:
            return None
        detection = _detection(close_up, [limbus])
        if not (detection and _is_clear(detection, _VERY_CRISP)):
            close_up = close_up.with_mirror_image()
            self.predictions[-1] = close_up
            detection = _detection(close_up, close_up.ellipses(close_up.limbus))
        if detection:
            self.detections.append(detection)
        return detection

    def _close_in(self, guess: Ellipse) -> tuple[Prediction, Ellipse | None]:
        """Take close-ups, each around the last one's limbus, until that stays where it is.

        Returns the last close-up and its limbus, which is None if it vanished or kept moving.
        """
        for _ in range(_CLOSE_UPS):
            close_up = predict_close_up(self.picture, guess)
            self.predictions.append(close_up)
            found = close_up.ellipses(close_up.limbus)
            if not found:
                break
            (limbus,) = found
            moved = max(abs(limbus.centre - guess.centre), abs(limbus.radius - guess.radius))
            if moved < _SETTLED * limbus.radius:
                return close_up, limbus
            guess = limbus
        return close_up, None


def _detection(close_up: Prediction, limbuses: list[Ellipse]) -> Detection | None:
    """None unless the close-up shows both a pupil and a limbus."""
    pupils = close_up.ellipses(close_up.pupil)
    if pupils and limbuses:
        return Detection(close_up, pupils[0], limbuses[0])
    return None


def _is_clear(detection: Detection, most_misfit: float) -> bool:
    return detection.misfit < most_misfit and not detection.doubt


def _is_apart(limbus: Ellipse, eyes: list[Detection]) -> bool:
    """Whether it may be another eye: it overlaps none of these, and is no speck beside one."""
    for eye in eyes:
        overlaps = abs(limbus.centre - eye.limbus.centre) <= limbus.radius + eye.limbus.radius
        if overlaps or limbus.radius <= _SPECK * eye.limbus.radius:
            return False
    return True


def _steadied(outline: Ellipse) -> Ellipse:
    """Round off an ellipse whose skew is within the noise, since that would shear the strip."""
    signal = abs(outline.skew) ** 2
    return outline._replace(skew=outline.skew * signal / (signal + _SKEW_NOISE**2))
