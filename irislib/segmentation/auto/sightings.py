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

_PLACES = np.arange(CLOSE_UP_SIDE // STRIDE)
_POINTS = _PLACES + 1j * _PLACES[:, None]


@dataclass(frozen=True, eq=False)
class Sighting:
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
        nested = offset < 0.3 * limbus.radius and offset + pupil.radius < 0.92 * limbus.radius
        if not nested or self.misfit > 0.16 or abs(limbus.skew) > 0.33 or self._is_two_toned():
            return NOTHING
        if limbus.radius < MIN_RADIUS:
            return (
                f"what may be an iris is less than {2 * MIN_RADIUS} pixels wide. Move closer, or "
                "use a higher resolution."
            )
        rim, ring, blur = self._open_share(0.15), self._open_share(1), self._pupil_blur()
        # A drooping lid over a crisp pupil is usable. Half a blink leaves the pupil to guesswork.
        if rim < 0.33 or ring < 0.2 or (rim < 0.5 and ring < 0.5 and blur > 0.03):
            return (
                "lids, glare or the frame hide most of the iris or the pupil. Use a picture with "
                "the eye wide open."
            )
        if not self._is_darker_than_its_surroundings():
            return "what may be an iris has no paler sclera beside it. Show the whole eye."
        if blur > 0.12:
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
        levels = np.sort(
            self.look.pixels[::STRIDE, ::STRIDE][self._depths[1] > -0.3 * self._radius]
        )
        dark, pale = int(levels[len(levels) // 10]), int(levels[-1])
        return bool(np.mean((levels <= dark + 1) | (levels >= pale - 1)) > 0.6)

    def _is_darker_than_its_surroundings(self) -> bool:
        depth = self._depths[1] / self._radius
        inside = (depth > 0.08) & (depth < 0.3) & (self.look.usable > 0.5)
        return self._level((depth < -0.08) & (depth > -0.3), 0.85) > self._level(inside, 0.5) > 0

    def _level(self, where: Mask, quantile: float) -> int:
        levels = self.look.pixels[::STRIDE, ::STRIDE][where]
        levels = np.sort(levels[levels > 0])
        return int(levels[int(quantile * len(levels))]) if len(levels) else 0
