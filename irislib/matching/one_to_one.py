"""Say whether two pictures show the same eye, or why that cannot be told."""

import os
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal

import numpy as np

from irislib._support import checks
from irislib._support.arrays import Image
from irislib.errors import SegmentationError
from irislib.images import Picture, as_image, red_channel
from irislib.methods.iris_code.hamming import COLUMNS, Codes, at_each_turn, hamming
from irislib.methods.iris_code.rule import Rests, RuledIrisCode, some_part_matches
from irislib.methods.iris_code.texture import Texture, texture
from irislib.methods.iris_code.waves import fixed_agreement
from irislib.segmentation import Eye, Segmenter, quality, segment

THRESHOLDS = {1e-3: 0.402, 1e-4: 0.387, 1e-5: 0.375}
"""The iris code's threshold for each false-match rate: as strict as any real set asks for.

Notebook 08b measures them, and a test holds them to the reference run.
"""

APART = 0.42
"""Iris codes this far apart are no nearer than strangers' are."""

Verdict = Literal["same", "different", "unsure"]

_METHOD = RuledIrisCode()
_ALL_ROUND = COLUMNS // 2  # shifts, either way
_SAME_SHAPE = 0.01  # two frames are in proportion if their sides' ratios agree so closely

# These were tuned on MMU, UBIRIS.v1 and CASIA V1, spoilt as in benchmarks/answers.py.
_CAUTION = 1.25  # times further from chance, for a match of a picture that has a flaw
_FAR_BETTER = 0.05  # by which a turned or mirrored picture must come nearer
_MANY_WAVES = 2  # one wave can be taken out cleanly, and more leave traces
_SHARED_MARKS = 0.16  # a correlation in the frame that 1 in 200 pairs of strangers reach
_SMALLER_IRIS = 0.75  # beside another, as a share of the frame
_WIDER_PUPIL = 1.2  # beside another, as a share of the iris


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
        The largest distance at which these two pictures would be "same". It is lower if
        either is poor or striped, or both carry the same marks. Within it, no single part of the
        iris may carry the match.
    rotation
        Degrees by which the second eye is turned anticlockwise from the first, where they fit best.
    """

    verdict: Verdict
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
        caveat = "That rate holds for bare irises. A print that covers both wholly can defeat it."
        remarks = (caveat,) if self.same else self.reasons
        return "\n  ".join([answer, *remarks])


@dataclass(frozen=True, eq=False)
class Photograph:
    """A picture's red channel, with what `compare` finds in it."""

    name: str
    image: Image
    eye: Eye
    texture: Texture
    template: Codes  # as `RuledIrisCode` makes it

    @classmethod
    def of(cls, picture: Picture, name: str, segmenter: Segmenter) -> "Photograph":
        """Segment and encode a picture. Messages call it by its path, or else by `name`."""
        if isinstance(picture, str | os.PathLike):
            name = os.fspath(picture)
        whole = as_image(picture)
        image = red_channel(whole)
        try:
            eye = segment(whole, segmenter)
            iris = texture(image, eye)
            return cls(name, image, eye, iris, _METHOD.with_parts(iris, eye))
        except SegmentationError as error:
            raise SegmentationError(f"{name}: {error}") from None

    @property
    def code(self) -> Codes:
        """The iris code and its mask, without the rows that only the rule needs."""
        return self.template[:2]

    @cached_property
    def mirrored_code(self) -> Codes:
        with suppress(SegmentationError):
            return _METHOD.code_of(self.texture.mirrored())
        return np.zeros_like(self.code)  # which matches nothing

    @cached_property
    def flaws(self) -> list[str]:
        """Whatever could keep this picture from matching, or make it match a stranger's."""
        flaws = []
        if problem := quality(self.image, self.eye).problem:
            flaws.append(f"{self.name} is poor: {problem}. Use a better picture.")
        if self.texture.waves >= _MANY_WAVES:
            flaws.append(f"{self.name} has stripes or a grid over the iris. Use one without.")
        return flaws


def compare(a: Picture, b: Picture, fmr: float = 1e-4, segmenter: Segmenter = "auto") -> Comparison:
    """Compare two images, or image files, by their iris codes.

    The verdict is "same" only if no single part of the iris carries the match, and "different"
    only if both pictures are good enough to have matched.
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
    first, second = encode_both(a, b, fmr, segmenter)
    return decide(first, second, fmr)


def encode_both(a: Picture, b: Picture, fmr: float, segmenter: Segmenter) -> list[Photograph]:
    """Check the arguments of `compare`, and encode both pictures."""
    checks.one_of("fmr", fmr, THRESHOLDS)
    named = {"The first image": a, "The second image": b}
    return [Photograph.of(picture, name, segmenter) for name, picture in named.items()]


def decide(first: Photograph, second: Photograph, fmr: float) -> Comparison:
    """`compare`, for pictures that are segmented and encoded already."""
    distance = _distance(first.code, second.code)
    flaws = first.flaws + second.flaws
    if not flaws and _shared_marks(first, second) > _SHARED_MARKS:
        flaws.append(
            "Both pictures may carry the same marks over the iris, such as a watermark. Use "
            "pictures without them."
        )
    caution = _CAUTION if flaws else 1
    threshold = _threshold(fmr, caution)

    # An iris can be much like its own mirror image, so even a match may have a far better one.
    far_better = min(_threshold(1e-5, caution), distance - _FAR_BETTER)
    reasons = list(_other_ways_up(first, second, far_better))
    if distance > threshold:
        reasons += flaws or _doubts(first, second, distance)
    elif carrier := rests_of(first, second, distance).carrier:
        reasons.append(
            f"The match rests on {carrier} alone. A patterned lens or a reflection may lie over "
            "both eyes, or the rest may show too little texture. Try other pictures."
        )

    verdict: Verdict = "same" if distance <= threshold else "different"
    if reasons:
        verdict = "unsure"
    rotation = _rotation(first.code, second.code)
    return Comparison(verdict, tuple(reasons), distance, threshold, fmr, rotation)


def _threshold(fmr: float, caution: float) -> float:
    """The threshold for a rate, moved `caution` times as far from chance, which is 0.5."""
    margin = 0.5 - THRESHOLDS[fmr]
    return round(0.5 - margin * caution, 6)


def rests_of(first: Photograph, second: Photograph, distance: float) -> Rests:
    """The rule's findings for one pair."""
    return Rests.of(first.template[None], second.template, _METHOD.shifts, np.array([distance]))


def _distance(first: Codes, second: Codes, shifts: int = _METHOD.shifts) -> float:
    return float(hamming(first[None], second[None], shifts)[0, 0])


def _rotation(first: Codes, second: Codes, shifts: int = _METHOD.shifts) -> float:
    turns, _, fit = at_each_turn(first, second, shifts)
    return float(turns[fit.argmax()] * 360 / COLUMNS)


def _shared_marks(first: Photograph, second: Photograph) -> float:
    """How alike two irises are where they lie in the frame, as under one watermark."""
    down, across = np.divide(first.image.shape, second.image.shape)
    if abs(down / across - 1) > _SAME_SHAPE:  # one was cropped, and nothing tells where
        return 0
    # The second eye, as it would lie if its picture had the first one's size.
    shift = (across - 1) * (0.5 + 0.5j)  # x + yj; resizing keeps pixels' corners, not their centres
    pupil = second.eye.pupil.moved(across, shift)
    limbus = second.eye.limbus.moved(across, shift)
    eyes = first.eye, replace(second.eye, pupil=pupil, limbus=limbus)
    return fixed_agreement([first.texture.relief, second.texture.relief], eyes)


def _other_ways_up(first: Photograph, second: Photograph, within: float) -> Iterator[str]:
    """A reason for doubt if the second picture comes `within` a distance when turned or flipped."""
    if _distance(first.code, second.code, _ALL_ROUND) <= within:
        turn = _rotation(first.code, second.code, _ALL_ROUND)
        direction = "anticlockwise" if turn < 0 else "clockwise"
        by = f"{abs(turn):.0f}° {direction}"
        yield f"{second.name} matches when turned {by}. Turn it, and compare again."
    if _distance(first.code, second.mirrored_code, _ALL_ROUND) <= within:
        yield (
            f"{second.name} matches when mirrored, as a front camera may save it. Flip "
            "whichever is the mirror image, and compare again."
        )


def _doubts(first: Photograph, second: Photograph, distance: float) -> list[str]:
    """The likeliest reason why two good pictures that do not match may yet show one eye."""
    for one, other in (first, second), (second, first):
        if _may_end_at_a_ring(one.eye, other.eye):
            return [
                f"{one.name} shows a much smaller iris around its pupil. A ring of light may have "
                "been taken for its edge. Check its circles, or try another picture."
            ]
    if some_part_matches(first.template, second.template, _METHOD.shifts):
        return [
            "A part of the iris matches, and the whole does not. An outline may be off, or "
            "something may lie over the iris. Try another picture."
        ]
    if not APART <= distance < np.inf:
        return [
            f"{first.name} neither matches the other clearly, nor differs clearly from it. "
            "Try another picture."
        ]
    return []


def _may_end_at_a_ring(eye: Eye, other: Eye) -> bool:
    size, usual_size = (each.limbus.radius / min(each.mask.shape) for each in (eye, other))
    dilation, usual_dilation = (each.pupil.radius / each.limbus.radius for each in (eye, other))
    return size < _SMALLER_IRIS * usual_size and dilation > _WIDER_PUPIL * usual_dilation
