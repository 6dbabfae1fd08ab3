"""Put a source's eye on the canvas: scaled, rolled, squeezed, dilated and with its lid lowered."""

import numba
import numpy as np

from irislib._support.arrays import Floats, Image
from irislib.segmentation.auto.predictions import CLOSE_UP_RADIUS
from irislib.segmentation.outlines import Ellipse, Points
from training.canvas import MIDDLE, POINTS, SIDE, Random, Shot, direction, log_uniform, scatter
from training.sources import Source

_LID_BEND = 0.22


def pose(source: Source, rng: Random) -> Shot:
    """A close-up as `auto` takes them, a whole frame, or a close-up of the wrong thing."""
    centre, radius = _framing(source, rng)
    roll = rng.uniform(-np.pi, np.pi) if rng.random() < 0.08 else rng.normal(0, 0.16)
    ratio = rng.uniform(0.62, 1) if rng.random() < 0.35 else rng.uniform(0.94, 1)
    short_axis = rng.normal(0, 0.25) if rng.random() < 0.5 else rng.uniform(0, np.pi)
    # The map is d -> p d + q conj(d), from offsets in the source to offsets on the canvas.
    p = complex(np.exp(1j * roll)) * radius / source.limbus.radius
    q = p * (ratio - 1) / (ratio + 1) * complex(np.exp(2j * short_axis))
    offsets = POINTS - centre
    points = (p.conjugate() * offsets - q * offsets.conj()) * (1 / (abs(p) ** 2 - abs(q) ** 2))
    points += source.limbus.centre

    pupil, drop, is_open = source.pupil, 0.0, source.is_open
    under_lid = source.upper > source.limbus.centre.imag - 0.93 * source.limbus.radius
    if is_open and under_lid and rng.random() < 0.25:
        is_open = rng.random() > 0.2
        lowest = pupil.centre.imag - 0.1 * pupil.radius if is_open else source.lower
        drop = max(lowest - source.upper, 0) * (rng.random() if is_open else rng.uniform(0.95, 1.1))
    elif is_open and rng.random() < 0.35:
        pupil, points = _dilate(source, points, rng)
    arch = was = (points.real - source.limbus.centre.real) ** 2 * (_LID_BEND / source.limbus.radius)
    if not is_open:
        arch = was * rng.uniform(-0.5, 0.3)  # shut lids meet in a line that sags
    above, below = source.upper + drop + arch - points.imag, points.imag - source.lower + arch
    if drop:
        lid = (above / (0.05 * source.limbus.radius) + 1).clip(0, 1)
        points -= 1j * lid * (drop + arch - was)

    depth = int(np.clip(np.log2(1 / abs(p)) + rng.uniform(0.2, 0.7), 0, len(source.pyramid) - 1))
    points = (points + (0.5 + 0.5j)) * 0.5**depth - (0.5 + 0.5j)
    red, brightness, usable, opening, in_frame = _sample(source.pyramid[depth], points)

    def placed(ellipse: Ellipse) -> Ellipse:
        offset = ellipse.centre - source.limbus.centre
        turn, bend = p + q * ellipse.skew.conjugate(), p * ellipse.skew + q
        middle = centre + p * offset + q * offset.conjugate()
        return Ellipse(middle, ellipse.radius * abs(turn), bend / turn.conjugate())

    return Shot(
        pixels=red if rng.random() < 0.7 else brightness,
        usable=usable * (is_open / 255),
        opening=opening * (is_open / 255),
        in_frame=in_frame,
        past_lids=np.maximum(above, below) / source.limbus.radius,
        pupil=placed(pupil),
        limbus=placed(source.limbus),
        is_open=is_open,
    )


def _framing(source: Source, rng: Random) -> tuple[complex, float]:
    """Where the iris's centre goes on the canvas, and its radius there."""
    kind = rng.random()
    if kind < 0.52:
        sloppy = 2.5 if rng.random() < 0.25 else 1.0
        radius = CLOSE_UP_RADIUS * float(np.exp(rng.normal(0, 0.07 * sloppy)))
        return MIDDLE + scatter(rng, 3 * sloppy), radius
    if kind < 0.92:
        radius = log_uniform(rng, 4.5, 80)
        reach = max(SIDE / 2 - 0.6 * radius, 20)
        return MIDDLE + complex(*rng.uniform(-reach, reach, 2)), radius
    if kind < 0.96:  # the pupil taken for the iris
        radius = CLOSE_UP_RADIUS * source.limbus.radius / source.pupil.radius
        return MIDDLE + scatter(rng, 6), min(radius, 130) * rng.uniform(0.7, 1.1)
    radius = log_uniform(rng, 40, 160)  # a brow, a corner or a nostril
    return MIDDLE + direction(rng) * (50 + radius * rng.uniform(0.9, 1.5)), radius


def _dilate(source: Source, points: Points, rng: Random) -> tuple[Ellipse, Points]:
    """A pupil of another size, and the points moved as by a rubber sheet."""
    old, limbus = source.pupil, source.limbus
    size = float(np.clip(old.radius / limbus.radius * log_uniform(rng, 0.5, 1.6), 0.12, 0.7))
    new = old._replace(radius=size * limbus.radius)
    from_pupil = np.maximum(new.reach(points), 1)
    past, short = (from_pupil - 1) * size, np.maximum(1 - limbus.reach(points), 0)
    pull = (short + 1e-6) / (past + short + 1e-6) / from_pupil * (old.radius / new.radius - 1)
    return new, points + (points - new.centre) * pull


@numba.njit(cache=True, fastmath=True)
def _sample(planes: Image, points: Points) -> Floats:
    """The four planes at the points, continued past the frame; and 1 where they are inside it."""
    rows, columns, _ = planes.shape
    result = np.empty((5, SIDE, SIDE), np.float32)
    for i in range(SIDE):
        for j in range(SIDE):
            x, y = points[i, j].real, points[i, j].imag
            inside = -0.5 < x < columns - 0.5 and -0.5 < y < rows - 0.5
            x, y = min(max(x, 0.0), columns - 1.001), min(max(y, 0.0), rows - 1.001)
            left, top = int(x), int(y)
            dx, dy = x - left, y - top
            for k in range(4):
                upper = planes[top, left, k] * (1 - dx) + planes[top, left + 1, k] * dx
                lower = planes[top + 1, left, k] * (1 - dx) + planes[top + 1, left + 1, k] * dx
                result[k, i, j] = (upper * (1 - dy) + lower * dy) * (k < 2 or inside)
            result[4, i, j] = inside
    return result
