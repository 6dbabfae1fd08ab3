"""Give an eye the looks that our few cameras lack: other pupils, pigments, lamps and make-up."""

import numpy as np
import PIL.Image
import PIL.ImageDraw

from irislib._support.arrays import Floats
from irislib.segmentation.outlines import Ellipse
from training.canvas import (
    POINTS,
    SIDE,
    Random,
    Shot,
    clouds,
    direction,
    disc,
    log_uniform,
    ramp,
    scatter,
)
from training.scenes import scene


def restyle(shot: Shot, rng: Random) -> None:
    """Apply some of the changes, from the eye's depths outwards."""
    if shot.is_open:
        for chance, change in [
            (0.28, _new_pupil),
            (0.4, _new_pigment),
            (0.15, _paler_pupil),
            (0.22, _reflected_room),
            (0.5, _lamps),
        ]:
            if rng.random() < chance:
                change(shot, rng)
    for chance, change in [(0.25, _eyeliner), (0.15, _lashes), (0.15, _hair_and_glasses)]:
        if rng.random() < chance:
            change(shot, rng)


def _new_pupil(shot: Shot, rng: Random) -> None:
    """A plain pupil over the old one: often wide, and with a shape of its own."""
    old, limbus = shot.pupil, shot.limbus
    least = 1.12 * old.radius + 0.5
    widest = max(0.8 * limbus.radius - abs(old.centre - limbus.centre), least)
    radius = least + (widest - least) * rng.random() ** 1.3
    room = min(radius - least + 0.05 * old.radius, 0.08 * limbus.radius)
    centre = old.centre + direction(rng) * rng.uniform(0, 0.6) * room
    shot.pupil = Ellipse(centre, radius, old.skew + scatter(rng, 0.015))
    level = min(shot.level(disc(old)), 0.8 * shot.level(shot.usable)) * rng.uniform(0.2, 1.1)
    shot.hide(disc(shot.pupil, rng.uniform(1, 2.5)) * shot.opening, level)


def _new_pigment(shot: Shot, rng: Random) -> None:
    """An iris nearly as pale as the sclera, as in infrared; or nearly as dark as the pupil."""
    pupil = disc(shot.pupil)
    reach = shot.limbus.reach(POINTS)
    inside = ramp((1 - reach) / rng.uniform(0.05, 0.22)) * shot.opening
    level = shot.level(shot.usable)
    if rng.random() < 0.6:
        sclera = shot.level((reach > 1.08) & (reach < 1.4) & (shot.past_lids < -0.1))
        gap = max(sclera - level, 0)
        between_lids = np.maximum(ramp(-shot.past_lids / 0.15) * (reach > 0.9), shot.opening)
        # Dimming the sclera and lifting the iris leave different seams, so use either.
        if rng.random() < 0.5:
            white = ramp((shot.pixels - level) / (gap + 1) - 0.5) * between_lids * (reach > 0.85)
            shot.pixels -= white * gap * rng.uniform(0.4, 0.9)
        else:
            shot.pixels += inside * (1 - pupil) * gap * rng.uniform(0.3, 0.85)
    else:
        black = min(shot.level(pupil), level)
        dimmed = black + (shot.pixels - black) * log_uniform(rng, 0.12, 0.7)
        shot.paint(inside * (shot.pixels < 235), dimmed)


def _paler_pupil(shot: Shot, rng: Random) -> None:
    """As with a cataract, or a flash thrown back by the retina."""
    pupil = disc(shot.pupil, 1.5) * shot.opening
    gap = shot.level(shot.usable) - shot.level(pupil)
    lift = rng.uniform(0.2, 0.8) if rng.random() < 0.88 else rng.uniform(1.4, 2.2)
    shot.pixels += pupil * max(gap, 0) * lift


def _reflected_room(shot: Shot, rng: Random) -> None:
    """A window, a screen or the sky, mirrored in the cornea."""
    radius = shot.limbus.radius
    offsets = (POINTS - shot.limbus.centre - scatter(rng, 0.35 * radius)) * direction(rng) ** 0.2
    half_width, half_height = (log_uniform(rng, 0.1, 0.7) * radius for _ in range(2))
    inside = np.minimum(half_width - np.abs(offsets.real), half_height - np.abs(offsets.imag))
    patch = ramp(inside / rng.uniform(1, 4)) * shot.opening
    opaque = half_width * half_height < 0.08 * radius**2
    glow = patch * (scene(rng) / 255 if rng.random() < 0.7 else 1)
    glow *= log_uniform(rng, 15, 255 if opaque else 90)
    shot.pixels += glow
    shot.usable *= ramp((80 - glow) / 30)


def _lamps(shot: Shot, rng: Random) -> None:
    """Highlights: scattered, or in a ring."""
    radius = shot.limbus.radius
    middle = shot.pupil.centre + scatter(rng, rng.choice([0.08, 0.3]) * radius)
    if rng.random() < 0.3:
        count = rng.choice([2, 4, 6, 8, 12, 30])
        turns = direction(rng) * np.exp(2j * np.pi * np.arange(count) / count)
        places, size = middle + rng.uniform(0.1, 0.45) * radius * turns, rng.uniform(0.02, 0.06)
    else:
        places = [middle + scatter(rng, 0.22 * radius) for _ in range(rng.integers(1, 4))]
        size = log_uniform(rng, 0.03, 0.17)
    canvas = PIL.Image.new("L", (2 * SIDE, 2 * SIDE))
    pen = PIL.ImageDraw.Draw(canvas)
    for place in places:
        pen.circle((2 * place.real, 2 * place.imag), 2 * size * radius, 255)
    shot.hide(_cover(canvas) * shot.opening, rng.uniform(215, 330))


def _eyeliner(shot: Shot, rng: Random) -> None:
    """A dark band along the lids, or the shadow that they cast."""
    width = log_uniform(rng, 0.08, 0.6)
    band = ramp((width - np.abs(shot.past_lids - 0.7 * width)) / (width * rng.uniform(0.2, 1)))
    if rng.random() < 0.5:
        band *= POINTS.imag < shot.limbus.centre.imag + 0.3 * shot.limbus.radius
    spared = shot.opening * (1 if rng.random() < 0.7 else 0.4)
    shot.pixels *= 1 - rng.uniform(0.4, 0.93) * band * (1 - spared)


def _lashes(shot: Shot, rng: Random) -> None:
    """Thick lashes with mascara, rooted on the lids' edges."""
    radius = shot.limbus.radius
    roots = POINTS[np.abs(shot.past_lids - 0.08) < 0.05]
    if not len(roots):
        return
    canvas = PIL.Image.new("L", (2 * SIDE, 2 * SIDE))
    pen = PIL.ImageDraw.Draw(canvas)
    along, drooping = np.linspace(0, 1, 4), rng.uniform(0, 0.7)
    for root in rng.choice(roots, rng.integers(8, 45)):
        offset = (root - shot.limbus.centre) / radius
        down = 1 if offset.imag > 0 or rng.random() < drooping else -1
        tip = complex(0.4 * offset.real + rng.normal(0, 0.3), down) * rng.uniform(0.15, 0.55)
        curve = 2 * (root + radius * (tip * along + scatter(rng, 0.07) * along**2))
        width = round(radius * rng.uniform(0.02, 0.07))
        pen.line(curve.view(np.float64).tolist(), 235 if width else 120, max(width, 1))
    shot.hide(_cover(canvas), rng.uniform(0, 0.5) * float(shot.pixels.mean()))


def _hair_and_glasses(shot: Shot, rng: Random) -> None:
    """Strands across the eye, a rim around it, glare on a lens, or dark spots on the skin."""
    centre, radius = shot.limbus.centre, shot.limbus.radius
    kind, dark = rng.integers(4), rng.uniform(0, 0.5) * float(shot.pixels.mean())
    if kind == 0:
        for _ in range(rng.integers(1, 5)):
            bend = radius * rng.uniform(3, 10)
            middle = centre + direction(rng) * bend + scatter(rng, radius)
            width = radius * rng.uniform(0.01, 0.035)
            shot.hide(ramp(width - np.abs(np.abs(POINTS - middle) - bend)), dark)
    elif kind == 1:
        rim = Ellipse(centre + scatter(rng, 0.6 * radius), radius * rng.uniform(2, 4), 0.2)
        inner = rim._replace(radius=rim.radius - radius * rng.uniform(0.08, 0.5))
        shot.hide(disc(rim) - disc(inner), dark if rng.random() < 0.8 else 240)
    elif kind == 2:
        place = centre + direction(rng) * radius * rng.uniform(0.7, 2)
        glare = Ellipse(place, radius * rng.uniform(0.15, 0.55), scatter(rng, 0.12))
        shot.hide(disc(glare, rng.uniform(1, 1 + 0.2 * radius)), 280 + 20 * clouds(rng, 12))
    else:
        place = centre + direction(rng) * radius * rng.uniform(2.5, 7)
        spot = Ellipse(place, radius * rng.uniform(0.3, 1.3), scatter(rng, 0.12))
        shot.hide(disc(spot, rng.uniform(1, 1 + 0.5 * radius)), dark)


def _cover(canvas: PIL.Image.Image) -> Floats:
    return np.asarray(canvas.reduce(2), np.float32) / 255
