"""What segmentation finds."""

import math
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from irislib._support.arrays import Mask
from irislib.errors import ParameterError
from irislib.segmentation.outlines import Circle, Ellipse, Squeeze, between

ROUND = (Squeeze(), Squeeze())


@dataclass(frozen=True, eq=False, init=False)
class Eye:
    """The two boundaries of an iris, and a mask of shape (H, W) that is True on usable iris.

    A circle may be given as any three numbers. Without a mask, the eye's is empty, and irislib
    supplies its own wherever the eye meets its image. `squeezes` bends the pupil and the limbus
    into the ellipses that `unwrap` follows; by default they stay round.
    """

    pupil: Circle
    limbus: Circle
    mask: Mask
    squeezes: tuple[Squeeze, Squeeze] = ROUND

    def __init__(
        self,
        pupil: Iterable[float],
        limbus: Iterable[float],
        mask: ArrayLike | None = None,
        squeezes: Iterable[Iterable[float]] = ROUND,
    ) -> None:
        inner = _circle("pupil", pupil)
        outer = _circle("limbus", limbus)
        offset = math.hypot(inner.x - outer.x, inner.y - outer.y)
        if max(inner.radius, offset) >= outer.radius:
            raise ParameterError(
                f"The pupil {tuple(inner)} is not inside the limbus {tuple(outer)}. "
                "Give the pupil first, and each as (x, y, radius)."
            )
        usable = np.asarray(np.empty((0, 0)) if mask is None else mask, np.bool_)
        if usable.ndim != 2:
            raise ParameterError(f"mask has shape {usable.shape}: give the image's (H, W).")
        # The class is frozen, so its fields cannot be assigned.
        vars(self).update(pupil=inner, limbus=outer, mask=usable, squeezes=_squeezes(squeezes))

    @property
    def outlines(self) -> tuple[Ellipse, Ellipse]:
        """The pupil's ellipse and the limbus's."""
        of_pupil, of_limbus = self.squeezes
        return Ellipse.of(self.pupil, of_pupil), Ellipse.of(self.limbus, of_limbus)

    def ring(self, shape: tuple[int, ...]) -> Mask:
        """True between the two outlines, in an image of this shape."""
        rows, columns, *_ = map(np.arange, shape)
        return between(*self.outlines, rows, columns)

    @property
    def gaze(self) -> float:
        """Degrees between the eye's axis and the camera, from the limbus's ellipse; 0 if round."""
        _, of_limbus = self.squeezes
        return math.degrees(math.acos(of_limbus.ratio))


def _circle(name: str, numbers: Iterable[float]) -> Circle:
    with suppress(TypeError, ValueError):
        circle = Circle(*map(float, numbers))
        if all(map(math.isfinite, circle)) and circle.radius > 0:
            return circle
    raise ParameterError(f"{name} is {numbers!r}: give (x, y, radius), with a radius above 0.")


def _squeezes(pairs: Iterable[Iterable[float]]) -> tuple[Squeeze, Squeeze]:
    with suppress(TypeError, ValueError):
        inner, outer = (Squeeze(*map(float, pair)) for pair in pairs)
        if all(0 < ratio <= 1 and math.isfinite(angle) for ratio, angle in (inner, outer)):
            return inner, outer
    raise ParameterError(
        f"squeezes is {pairs!r}: give (ratio, angle) for the pupil and for the limbus, with ratios "
        "above 0 and up to 1."
    )
