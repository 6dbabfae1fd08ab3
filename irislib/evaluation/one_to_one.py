"""Say whether two pictures show the same eye."""

import os
from dataclasses import dataclass

from irislib._support import checks
from irislib.errors import SegmentationError
from irislib.images import Picture, as_image
from irislib.methods.iris_code import IrisCode
from irislib.segmentation import Segmenter, segment

THRESHOLDS = {1e-3: 0.41, 1e-4: 0.396, 1e-5: 0.389}
"""The iris code's threshold for each false-match rate: the strictest that a real set asks for.

Notebook 08 measures them, and a test holds them to the reference run.
"""


@dataclass(frozen=True)
class Comparison:
    """What ``compare`` returns. It is true if the pictures are taken for the same eye."""

    same: bool
    distance: float
    threshold: float
    fmr: float

    def __bool__(self) -> bool:
        return self.same

    def __str__(self) -> str:
        return (
            f"{'same eye' if self.same else 'no match'}: distance {self.distance:.3f}, against a "
            f"threshold of {self.threshold:.3f} for one false match in {1 / self.fmr:,.0f}"
        )


def compare(a: Picture, b: Picture, fmr: float = 1e-4, segmenter: Segmenter = "auto") -> Comparison:
    """Compare two images, or image files, by their iris codes.

    Parameters
    ----------
    fmr
        The share of pairs of different eyes that may be taken for the same: 1e-3, 1e-4 or 1e-5.

    Raises
    ------
    SegmentationError
        If either shows no usable eye. The message says which.

    Examples
    --------
    >>> from irislib.datasets.synthetic import render
    >>> first, again, other = (render(*which)[0] for which in [(1, 1), (1, 2), (2, 1)])
    >>> compare(first, again).same, compare(first, other).same
    (True, False)
    """
    checks.one_of("fmr", fmr, THRESHOLDS)
    method, codes = IrisCode(), []
    for picture, name in ((a, "The first image"), (b, "The second image")):
        image = as_image(picture)
        try:
            codes.append(method.encode(image, segment(image, segmenter)))
        except SegmentationError as error:
            which = picture if isinstance(picture, str | os.PathLike) else name
            raise SegmentationError(f"{which}: {error}") from None
    distance = float(method.enrol(codes[:1], ["a"]).distances(codes[1:])[0, 0])
    return Comparison(distance <= THRESHOLDS[fmr], distance, THRESHOLDS[fmr], fmr)
