"""What a close-up says about an eye, and the reasons not to believe it."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from irislib._support.arrays import Floats, Mask
from irislib.segmentation.auto.looks import CLOSE_UP_SIDE, Look
from irislib.segmentation.auto.network import STRIDE
from irislib.segmentation.outlines import Ellipse

MIN_RADIUS = 14
NOTHING = (
    "nothing in it looks like a pupil inside an iris. Use a sharp picture of one open eye, with "
    "the iris at least a tenth of the frame wide."
)

# These were set on UBIRIS.v1's blinks, on UBIRIS.v2 and on pictures without an eye.
_MOST_OFFSET = 0.3  # of the pupil's centre from the limbus's, in iris radii
_MOST_REACH = 0.92  # of the pupil's edge from that centre
_MOST_MISFIT = 0.16
_MOST_SKEW = 0.33  # an ellipse half as wide as it is long
_RIM = 0.15  # the width of the band around the pupil, in iris radii
_LEAST_RIM = 0.33  # the share of that band that must show
_LEAST_RING = 0.2  # the same for the whole iris
_CRISP_PUPIL = 0.03  # the width of its edge, in iris radii
_LOST_PUPIL = 0.12
_MOSTLY_INK = 0.6  # the share of the pixels that have one of two levels

_PLACES = np.arange(CLOSE_UP_SIDE // STRIDE)
_POINTS = _PLACES + 1j * _PLACES[:, None]


@dataclass(frozen=True, eq=False)
class Detection:
    """A close-up, and the two outlines that its maps give, in the image's pixels."""

    look: Look
    pupil: Ellipse
    limbus: Ellipse

    @cached_property
    def misfit(self) -> float:
        """How far the limbus's map is from a crisp ellipse, as a share of its area."""
        return self._blur(self.look.limbus, self._depths[1]) / (np.pi * self._radius**2)

    @cached_property
    def doubt(self) -> str | None:
        """Why this is no usable eye, and the remedy; or None."""
        pupil, limbus = self.pupil, self.limbus
        offset = abs(pupil.centre - limbus.centre)
        centred = offset < _MOST_OFFSET * limbus.radius
        nested = offset + pupil.radius < _MOST_REACH * limbus.radius
        oval = self.misfit <= _MOST_MISFIT and abs(limbus.skew) <= _MOST_SKEW
        if not (centred and nested and oval) or self._is_two_toned():
            return NOTHING
        if limbus.radius < MIN_RADIUS:
            return (
                f"what may be an iris is less than {2 * MIN_RADIUS} pixels wide. Move closer, or "
                "use a higher resolution."
            )
        rim = self._open_share(_RIM)
        ring = self._open_share(1)
        blur = self._pupil_blur()
        # A drooping lid over a crisp pupil is usable. Half a blink leaves the pupil to guesswork.
        half_a_blink = rim < 0.5 and ring < 0.5 and blur > _CRISP_PUPIL
        if rim < _LEAST_RIM or ring < _LEAST_RING or half_a_blink:
            return (
                "lids, glare or the frame hide most of the iris or the pupil. Use a picture with "
                "the eye wide open."
            )
        if not self._is_darker_than_its_surroundings():
            return "what may be an iris has no paler sclera beside it. Show the whole eye."
        if blur > _LOST_PUPIL:
            return "its pupil cannot be told from its iris. Use more light, or infrared."
        return None

    @property
    def _radius(self) -> float:
        return self.look.maps.from_image(self.limbus).radius

    @cached_property
    def _depths(self) -> list[Floats]:
        """How far each place of the maps lies inside the pupil, and inside the limbus."""
        outlines = map(self.look.maps.from_image, (self.pupil, self.limbus))
        return [(1 - outline.reach(_POINTS)) * outline.radius for outline in outlines]

    @staticmethod
    def _blur(chances: Floats, depth: Floats) -> float:
        return float(np.abs(chances - (depth + 0.5).clip(0, 1)).sum())

    def _pupil_blur(self) -> float:
        """How wide a band the pupil's edge could lie in, in iris radii."""
        edge = 2 * np.pi * self.look.maps.from_image(self.pupil).radius
        return self._blur(self.look.pupil, self._depths[0]) / edge / self._radius

    def _open_share(self, width: float) -> float:
        """The usable share of the iris that lies within `width` iris radii of the pupil."""
        pupil, limbus = self._depths
        band = (pupil < 0) & (pupil > -width * self._radius) & (limbus > 0)
        return float((self.look.usable[band] > 0.5).sum() / max(band.sum(), 1))

    def _is_two_toned(self) -> bool:
        """Whether it is ink on paper, such as an "@". An iris has shades between the two."""
        levels = self.look.levels(self._depths[1] > -0.3 * self._radius)
        dark = int(levels[len(levels) // 10])
        pale = int(levels[-1])
        return bool(np.mean((levels <= dark + 1) | (levels >= pale - 1)) > _MOSTLY_INK)

    def _is_darker_than_its_surroundings(self) -> bool:
        depth = self._depths[1] / self._radius
        inside = (depth > 0.08) & (depth < 0.3) & (self.look.usable > 0.5)
        outside = (depth < -0.08) & (depth > -0.3)
        return self._level(outside, 0.85) > self._level(inside, 0.5) > 0

    def _level(self, where: Mask, quantile: float) -> int:
        levels = self.look.levels(where)
        levels = levels[levels > 0]
        return int(levels[int(quantile * len(levels))]) if len(levels) else 0
