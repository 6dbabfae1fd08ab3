"""Say whether two pictures show the same eye, or why that cannot be told."""

import os
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Literal, NamedTuple

import numpy as np

from irislib._support import checks
from irislib._support.arrays import Image
from irislib.errors import SegmentationError
from irislib.images import Picture, as_image, red_channel
from irislib.methods.iris_code import IrisCode, coarseness
from irislib.methods.iris_code.hamming import COLUMNS, Codes, Turns, code_weights, hamming
from irislib.methods.iris_code.texture import Texture, texture
from irislib.methods.iris_code.waves import fixed_agreement
from irislib.segmentation import Eye, Segmenter, quality, segment

THRESHOLDS = {1e-3: 0.403, 1e-4: 0.387, 1e-5: 0.376}
"""The iris code's threshold for each false-match rate: as strict as any real set asks for.

Notebook 08b measures them, and a test holds them to the reference run.
"""

APART = 0.42
"""Iris codes this far apart are no nearer than strangers' are."""

_METHOD = IrisCode()
_SHARP_COARSENESS, _USUAL_TRUSTED, _NOISY_WEIGHT = 5.5, 0.45, 1.03
_MANY_WAVES = 2
_CHANCE_MARKS, _SHARED_MARKS = 0.1, 0.16
_THIRDS = (np.arange(0, COLUMNS, 16)[:, None] + np.arange(COLUMNS // 3)) % COLUMNS
_PART_MATCHES = 0.411


@dataclass(frozen=True)
class Comparison:
    """What ``compare`` returns. It is true only if the verdict is "same".

    Attributes
    ----------
    verdict
        "same", "different" or "unsure".
    reasons
        Why it is unsure, a sentence each; empty otherwise.
    threshold
        The largest distance at which these two pictures would be "same". Blur, noise,
        stripes and marks that both pictures share lower it.
    rotation
        Degrees by which the second eye is turned anticlockwise from the first, where they fit best.
    """

    verdict: Literal["same", "different", "unsure"]
    reasons: tuple[str, ...]
    distance: float
    threshold: float
    fmr: float
    rotation: float

    @property
    def same(self) -> bool:
        """Whether the verdict is "same"."""
        return self.verdict == "same"

    def __bool__(self) -> bool:
        return self.same

    def __str__(self) -> str:
        words = {"same": "same eye", "different": "different eyes"}.get(self.verdict, self.verdict)
        answer = (
            f"{words}: distance {self.distance:.3f} at a rotation of {self.rotation:z.0f}°, "
            f"against a threshold of {self.threshold:.3f} "
            f"for one false match in {1 / self.fmr:,.0f}"
        )
        return "\n  ".join([answer, *self.reasons])


class Photograph(NamedTuple):
    """A picture's red channel, with what `compare` finds in it."""

    name: str
    image: Image
    eye: Eye
    texture: Texture
    code: Codes
    coarseness: float

    @classmethod
    def of(cls, picture: Picture, name: str, segmenter: Segmenter) -> "Photograph":
        name = os.fspath(picture) if isinstance(picture, str | os.PathLike) else name
        image = red_channel(whole := as_image(picture))
        try:
            eye = segment(whole, segmenter)
            iris = texture(image, eye)
            return cls(name, image, eye, iris, _METHOD.code_of(iris), coarseness(iris))
        except SegmentationError as error:
            raise SegmentationError(f"{name}: {error}") from None

    @property
    def caution(self) -> float:
        """How many times further from chance a match must lie. Smooth patches agree too easily."""
        trusted = np.bitwise_count(self.code[1]).sum() / (64 * COLUMNS)
        excesses = self.coarseness / _SHARP_COARSENESS, _USUAL_TRUSTED / trusted
        # Noise makes a code's bits look independent, which earns it a weight above 1.
        grain = max(code_weights(self.code[None])[0] / _NOISY_WEIGHT, 1)
        stripes = 1.1 if self.texture.waves >= _MANY_WAVES else 1
        return float(grain * stripes * np.maximum(excesses, 1).prod() ** 0.25)

    def flaws(self) -> list[str]:
        """Whatever could keep this picture from matching another of the same eye."""
        found = quality(self.image, self.eye)
        pupil = self.eye.pupil._replace(radius=0.8 * self.eye.pupil.radius).disc(self.image.shape)
        step = found.exposure - (np.median(self.image[pupil]) if pupil.any() else 0)
        soft = found.sharpness < (0.33 if self.coarseness > _SHARP_COARSENESS else 0.25)
        flaws = {
            "is blurred or heavily compressed": soft or self.coarseness > 14,
            "is noisy": found.sharpness > 0.68,
            "is dark": found.exposure < 40,
            "is overexposed": found.exposure > 230,
            "shows an iris under 60 pixels wide": found.iris_size < 60,
            "shows too little of the iris": found.usable_area < 0.4,
            "shows a very wide pupil": found.dilation > 0.7,
            "looks aside": found.gaze > 40,
            "has stripes or a grid over the iris": self.texture.waves >= _MANY_WAVES,
            "shows an iris almost as dark as its pupil": step < 30 and found.iris_size < 300,
        }
        return [flaw for flaw, holds in flaws.items() if holds]


def compare(a: Picture, b: Picture, fmr: float = 1e-4, segmenter: Segmenter = "auto") -> Comparison:
    """Compare two images, or image files, by their iris codes.

    The verdict is "different" only if both pictures are good enough to have matched.
    ``irislib.display.explain_comparison`` shows why.

    Parameters
    ----------
    fmr
        The share of pairs of different eyes that may be taken for the same: 1e-3, 1e-4 or 1e-5.

    Returns
    -------
    Comparison
        The verdict, with the distance, the threshold and the reasons for any doubt.

    Raises
    ------
    SegmentationError
        If either shows no usable eye. The message says which.

    Examples
    --------
    >>> from irislib.datasets.synthetic import render
    >>> first, again, other = (render(*which)[0] for which in [(1, 1), (1, 2), (2, 1)])
    >>> compare(first, again).verdict, compare(first, other).verdict
    ('same', 'different')
    """
    first, second = photographs(a, b, fmr, segmenter)
    return judge(first, second, fmr)


def photographs(a: Picture, b: Picture, fmr: float, segmenter: Segmenter) -> list[Photograph]:
    """Check the arguments of `compare`, and encode both pictures."""
    checks.one_of("fmr", fmr, THRESHOLDS)
    named = {"The first image": a, "The second image": b}
    return [Photograph.of(picture, name, segmenter) for name, picture in named.items()]


def judge(first: Photograph, second: Photograph, fmr: float) -> Comparison:
    """`compare`, for pictures that are segmented and encoded already."""
    distance, marks = _distance(first.code, second.code), _shared_marks(first, second)
    caution = first.caution * second.caution * np.clip(1 + 1.6 * (marks - _CHANCE_MARKS), 1, 1.7)
    threshold, strict = (
        round(max(float(0.5 - (0.5 - THRESHOLDS[rate]) * caution), 0.0), 6) for rate in (fmr, 1e-5)
    )
    turns = Turns.of(first.code, second.code, _METHOD.shifts)
    numbers = distance, threshold, fmr, float(turns.degrees[turns.best])
    # An iris can be much like its own mirror image, so even a match may have a far better one.
    reasons = tuple(_other_ways_up(first, second, min(strict, distance - 0.05)))
    if distance > threshold:
        reasons += tuple(_doubts(first, second, distance, turns, marks))
    if reasons:
        return Comparison("unsure", reasons, *numbers)
    return Comparison("same" if distance <= threshold else "different", (), *numbers)


def _distance(first: Codes, second: Codes, shifts: int = _METHOD.shifts) -> float:
    return float(hamming(first[None], second[None], shifts)[0, 0])


def _shared_marks(first: Photograph, second: Photograph) -> float:
    """How alike two irises are where they lie in the frame, as under one watermark."""
    down, across = np.divide(first.image.shape, second.image.shape)
    if abs(down / across - 1) > 0.01:  # one was cropped, and nothing tells where
        return 0
    circles = second.eye.pupil, second.eye.limbus
    pupil, limbus = (circle.moved(across, (across - 1) * (0.5 + 0.5j)) for circle in circles)
    eyes = first.eye, replace(second.eye, pupil=pupil, limbus=limbus)
    return fixed_agreement([first.texture.relief, second.texture.relief], eyes)


def _other_ways_up(first: Photograph, second: Photograph, strict: float) -> Iterator[str]:
    all_round = COLUMNS // 2
    if _distance(first.code, second.code, all_round) <= strict:
        turns = Turns.of(first.code, second.code, all_round)
        turn = float(turns.degrees[turns.best])
        by = f"{abs(turn):.0f}° {'anticlockwise' if turn < 0 else 'clockwise'}"
        yield f"{second.name} matches when turned {by}. Turn it, and compare again."
    with suppress(SegmentationError):
        if _distance(first.code, _METHOD.code_of(second.texture.mirrored()), all_round) <= strict:
            yield (
                f"{second.name} matches when mirrored, as a front camera may save it. Flip "
                "whichever is the mirror image, and compare again."
            )


def _doubts(
    first: Photograph, second: Photograph, distance: float, turns: Turns, marks: float
) -> list[str]:
    doubts = [
        f"{each.name} {', and '.join(flaws)}. Use a better picture."
        for each in (first, second)
        if (flaws := each.flaws())
    ]
    if not doubts and marks > _SHARED_MARKS:
        doubts.append(
            "Both pictures may carry the same marks over the iris, such as a watermark. Use "
            "pictures without them."
        )
    if not doubts and turns.distances(_THIRDS).min() <= _PART_MATCHES:
        doubts.append(
            "A part of the iris matches, and the whole does not. An outline may be off, or "
            "something may lie over the iris. Try another picture."
        )
    if not doubts and not APART <= distance < np.inf:
        doubts.append(
            f"{first.name} neither matches the other clearly, nor differs clearly from it. "
            "Try another picture."
        )
    return doubts
