"""What a close-up says about an eye, and the reasons not to believe it."""

from functools import cached_property

import numpy as np

from irislib._support.arrays import Floats, Mask
from irislib.segmentation.auto.network import STRIDE
from irislib.segmentation.auto.predictions import CLOSE_UP_SIDE, Prediction
from irislib.segmentation.outlines import Ellipse
from irislib.segmentation.views import quantile

MIN_RADIUS = 14  # of an iris, in the image's pixels
NOTHING = (
    "nothing in it looks like a pupil inside an iris. Use a sharp picture of one open eye, with "
    "the iris at least a tenth of the frame wide."
)

# The rest were set on UBIRIS.v1's blinks, on UBIRIS.v2 and on pictures without an eye.
# Lengths are in iris radii.

# The shape of an eye.
_MOST_OFFSET = 0.3  # of the pupil's centre from the limbus's
_MOST_REACH = 0.92  # of the pupil's edge from that centre
_MOST_MISFIT = 0.16  # see `Detection.misfit`
_MOST_SKEW = 0.33  # an ellipse half as wide as it is long

# How much of it shows.
_RIM = 0.15  # the width of the band around the pupil
_LEAST_RIM = 0.33  # the share of that band that must show
_LEAST_RING = 0.2  # the same for the whole iris
_HALF_A_BLINK = 0.5  # with less of both, the pupil must be crisp
_CRISP_PUPIL = 0.03  # the width of such a pupil's edge
_LOST_PUPIL = 0.12  # with a wider edge, the pupil cannot be told from the iris

# Its grey levels, on either side of the limbus.
_NEAR_LIMBUS = 0.08  # nearer than this, a place may be iris or sclera
_FAR_FROM_LIMBUS = 0.3  # levels are read up to here
_SCLERA = 0.85  # the quantile of the levels outside that stands for sclera, and not for lids
_INK = 0.1  # the quantile that stands for ink, if the picture is of print
_MOSTLY_INK = 0.6  # the share of the pixels that are then ink or paper

_PLACES = np.arange(CLOSE_UP_SIDE // STRIDE)
_POINTS = _PLACES + 1j * _PLACES[:, None]  # every place of a close-up's maps, as x + iy


class Detection:
    """A close-up, and the two outlines that its maps give, in the image's pixels.

    Attributes
    ----------
    misfit
        How far the limbus's map is from a crisp ellipse, as a share of its area.
    """

    def __init__(self, close_up: Prediction, pupil: Ellipse, limbus: Ellipse) -> None:
        self.close_up = close_up
        self.pupil = pupil
        self.limbus = limbus
        # From here on, lengths are in the maps' pixels.
        self._pupil_radius, self._in_pupil = _depths(close_up, pupil)
        self._radius, self._in_limbus = _depths(close_up, limbus)
        self.misfit = _stray_area(close_up.limbus, self._in_limbus) / (np.pi * self._radius**2)

    @cached_property
    def doubt(self) -> str | None:
        """Why this is no usable eye, and the remedy; or None."""
        if not self._is_shaped_like_an_eye() or self._is_two_toned():
            return NOTHING
        if self.limbus.radius < MIN_RADIUS:
            return (
                f"what may be an iris is less than {2 * MIN_RADIUS} pixels wide. Move closer, or "
                "use a higher resolution."
            )
        rim = self._open_share(_RIM)
        ring = self._open_share(1)
        pupil_blur = self._pupil_blur()
        # A drooping lid over a crisp pupil is usable. Half a blink leaves the pupil to guesswork.
        half_a_blink = max(rim, ring) < _HALF_A_BLINK and pupil_blur > _CRISP_PUPIL
        if rim < _LEAST_RIM or ring < _LEAST_RING or half_a_blink:
            return (
                "lids, glare or the frame hide most of the iris or the pupil. Use a picture with "
                "the eye wide open."
            )
        if not self._is_darker_than_its_surroundings():
            return "what may be an iris has no paler sclera beside it. Show the whole eye."
        if pupil_blur > _LOST_PUPIL:
            return "its pupil cannot be told from its iris. Use more light, or infrared."
        return None

    def _is_shaped_like_an_eye(self) -> bool:
        offset = abs(self.pupil.centre - self.limbus.centre)
        centred = offset < _MOST_OFFSET * self.limbus.radius
        nested = offset + self.pupil.radius < _MOST_REACH * self.limbus.radius
        crisp = self.misfit <= _MOST_MISFIT
        round_enough = abs(self.limbus.skew) <= _MOST_SKEW
        return centred and nested and crisp and round_enough

    def _pupil_blur(self) -> float:
        """How wide a band the pupil's edge could lie in, in iris radii."""
        circumference = 2 * np.pi * self._pupil_radius
        return _stray_area(self.close_up.pupil, self._in_pupil) / circumference / self._radius

    def _open_share(self, width: float) -> float:
        """The usable share of the iris that lies within `width` iris radii of the pupil."""
        near_pupil = (self._in_pupil < 0) & (self._in_pupil > -width * self._radius)
        usable = self.close_up.usable[near_pupil & (self._in_limbus > 0)] > 0.5
        return float(usable.mean()) if usable.size else 0.0

    def _is_two_toned(self) -> bool:
        """Whether it is ink on paper, such as an "@". An iris has shades between the two."""
        levels = self.close_up.levels(self._in_limbus > -_FAR_FROM_LIMBUS * self._radius)
        ink = int(quantile(levels, _INK))
        paper = int(levels.max())
        ink_or_paper = (levels <= ink + 1) | (levels >= paper - 1)
        return bool(ink_or_paper.mean() > _MOSTLY_INK)

    def _is_darker_than_its_surroundings(self) -> bool:
        from_limbus = np.abs(self._in_limbus) / self._radius
        beside_limbus = (from_limbus > _NEAR_LIMBUS) & (from_limbus < _FAR_FROM_LIMBUS)
        inside = self._in_limbus > 0
        iris = self._level(beside_limbus & inside & (self.close_up.usable > 0.5), 0.5)
        sclera = self._level(beside_limbus & ~inside, _SCLERA)
        return sclera > iris > 0

    def _level(self, where: Mask, share: float) -> int:
        """A quantile of the levels at these places, or 0 if there are none."""
        levels = self.close_up.levels(where)
        levels = levels[levels > 0]  # black is what lies past the image
        return int(quantile(levels, share)) if levels.size else 0


def _depths(close_up: Prediction, outline: Ellipse) -> tuple[float, Floats]:
    """An outline's radius on the maps, and how far each place lies inside it. Outside is < 0."""
    on_maps = close_up.maps.from_image(outline)
    return on_maps.radius, (1 - on_maps.reach(_POINTS)) * on_maps.radius


def _stray_area(chances: Floats, depths: Floats) -> float:
    """The area by which a map differs from a crisp ellipse with these `_depths`."""
    crisp = (depths + 0.5).clip(0, 1)
    return float(np.abs(chances - crisp).sum())
