"""Seeded synthetic eyes, whose circles and masks are known exactly.

A person fixes the iris, the skin and the shape of the lids. A shot moves and rolls the eye, dilates
the pupil, lowers the lid, and changes the focus and the light. Later sessions have another lamp.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image as Pillow
from PIL import ImageDraw
from scipy import fft, ndimage

from irislib._support import checks
from irislib._support.arrays import Floats, Image, Integers
from irislib.errors import ParameterError
from irislib.segmentation import Circle, Eye

SAMPLES = tuple(
    (person, session, shot)
    for person in range(1, 21)
    for session, shots in ((1, 4), (2, 2))
    for shot in range(1, shots + 1)
)
"""The (person, session, shot) of every image in the data set named ``synthetic``."""

_Points = NDArray[np.complexfloating]
_SMALLEST = 32  # pixels, for either side of an image
_LARGEST = 4096
_SKINS = np.array([(232, 182, 160), (216, 164, 132), (188, 136, 102), (158, 110, 82)], np.float32)

_ROWS, _COLUMNS = 64, 512  # of the strip on which an iris is painted

# RGB inside and outside the collarette: dark brown, brown, hazel, green and blue-grey eyes.
_PIGMENTS = np.array(
    [
        [(104, 58, 32), (112, 70, 44)],
        [(128, 72, 34), (138, 94, 52)],
        [(138, 88, 42), (128, 116, 76)],
        [(134, 110, 62), (110, 122, 98)],
        [(128, 126, 116), (108, 126, 142)],
    ],
    np.float32,
)
_DEPTH = np.linspace(0, 1, _ROWS, dtype=np.float32)[:, None]


@dataclass(frozen=True, eq=False)
class _Person:
    """What stays the same from shot to shot. Lengths are in iris radii."""

    iris: Floats
    skin: Floats
    grain: Floats  # a tile of noise, for pores and veins
    lashes: Floats  # a row for each: root along the lid, length, lean
    pupil_radius: float
    pupil_offset: complex
    half_width: float
    upper_lid: float
    lower_lid: float
    slant: float


@dataclass(frozen=True)
class _Lids:
    """The lids' edges, as heights above the iris's centre, in iris radii."""

    half_width: float
    upper: float
    lower: float
    slant: float

    def edges(self, across: Floats) -> tuple[Floats, Floats]:
        arch = 1 - (across / self.half_width) ** 2
        corners = self.slant * across - 0.15
        return corners + (self.upper + 0.15) * arch, corners + (self.lower + 0.15) * arch


def render(
    person: int,
    shot: int,
    session: int = 1,
    seed: int = 0,
    *,
    size: tuple[int, int] = (240, 180),
    closed: bool = False,
    glance: tuple[float, float] = (0.0, 0.0),
) -> tuple[Image, Eye]:
    """Draw one photograph of one person's eye. The same arguments give the same picture.

    Parameters
    ----------
    person, shot, session, seed
        Whole numbers from 0. Another seed gives other people.
    size
        Width and height in pixels, from 32 to 4096. The scene is scaled to fit.
    closed
        Shut the lids, as in a blink. The mask is then empty.
    glance
        How far the iris sits to the right of and above its usual place between the lids, in iris
        radii. It stays round.

    Returns
    -------
    image : uint8, (height, width, 3)
    eye : Eye
        The true circles, and the iris that no lid, lash or highlight covers.

    Examples
    --------
    >>> image, eye = render(person=1, shot=1)
    >>> image.shape
    (180, 240, 3)
    """
    for name, number in {"person": person, "shot": shot, "session": session, "seed": seed}.items():
        checks.whole(name, number, 0)
    if np.shape(size) != (2,):
        raise ParameterError(f"size={size!r} is not allowed: give (width, height) in pixels.")
    width, height = (checks.whole("size", side, _SMALLEST, _LARGEST) for side in size)
    who = _person(person, seed)
    rng = np.random.default_rng([seed, person, 1, session, shot])
    scale = min(width / 240, height / 180)

    # Points are complex numbers, so that one product scales and rolls them.
    radius = scale * rng.uniform(52, 58)
    centre = complex(width / 2, height / 2) + scale * complex(*rng.uniform((-14, -4), (14, 12)))
    pose = radius * complex(np.exp(1j * np.radians(rng.uniform(-7, 7))))
    pupil_radius = who.pupil_radius * rng.uniform(0.84, 1.16)
    upper = who.upper_lid + rng.uniform(-0.35, 0.1)
    lower = who.lower_lid + rng.uniform(-0.05, 0.05)
    if closed:
        upper = lower = -0.45
    lids = _Lids(who.half_width, upper, lower, who.slant)

    pixels = np.arange(width, dtype=np.float32) + 1j * np.arange(height, dtype=np.float32)[:, None]
    # Iris radii from the centre, y upwards. Only some processors fuse a single-precision product.
    turn = np.complex128(np.complex64(1 / pose))
    points = ((pixels - centre) * turn).conj().astype(np.complex64)
    grain = who.grain[_wrap(points.imag * 55), _wrap(points.real * 55)]
    face = points + complex(*glance)
    top, bottom = lids.edges(face.real)
    above = face.imag - top
    below = bottom - face.imag
    opening = np.clip(-np.maximum(above, below) * radius, 0, 1)
    glint = _glint(points, rng, session) * opening
    lashes = _lashes(who, lids, centre - pose * complex(*glance).conjugate(), pose, size, closed)

    picture = _eyeball(who, points, face.real, pupil_radius, grain)
    picture *= 1 - 0.45 * portably(np.exp, -np.abs(above) / 0.13)  # the upper lid's shadow
    picture += (_skin(who, face.real, above, below, grain) - picture) * (1 - opening)
    picture += (330 - picture) * glint
    picture += (_rgb(34, 25, 22) - picture) * lashes

    inner = centre + pose * who.pupil_offset.conjugate()
    pupil = Circle(inner.real, inner.imag, radius * pupil_radius)
    limbus = Circle(centre.real, centre.imag, radius)
    ring = limbus.disc(points.shape) & ~pupil.disc(points.shape)
    mask = ring & (opening > 0.5) & (glint < 0.2) & (lashes < 0.4)
    return _photograph(picture, points, rng, session, scale), Eye(pupil, limbus, mask)


@lru_cache(maxsize=32)
def _person(person: int, seed: int) -> _Person:
    rng = np.random.default_rng([seed, person])
    grain = ndimage.gaussian_filter(rng.standard_normal((256, 256)), (1.0, 2.2), mode="wrap")
    return _Person(
        iris=_paint_iris(rng),
        skin=(_SKINS[rng.integers(len(_SKINS))] * rng.uniform(0.97, 1.03, 3)).astype(np.float32),
        grain=(grain / grain.std()).astype(np.float32),
        lashes=rng.uniform((-0.95, 0.18, -0.3), (0.95, 0.5, 0.3), (150, 3)),
        pupil_radius=rng.uniform(0.3, 0.4),
        pupil_offset=complex(*rng.uniform(-0.04, 0.04, 2)),
        half_width=rng.uniform(1.95, 2.25),
        upper_lid=rng.uniform(0.8, 1.05),
        lower_lid=rng.uniform(-1.12, -0.92),
        slant=rng.uniform(-0.07, 0.07),
    )


def _rgb(*colour: float) -> Floats:
    return np.array(colour, np.float32)[:, None, None]


def _wrap(position: Floats) -> Integers:
    """Indices into a tile of 256 × 256."""
    return np.floor(position).astype(np.intp) & 255


def _eyeball(
    who: _Person, points: _Points, across: Floats, pupil_radius: float, grain: Floats
) -> Floats:
    """Sclera, iris and pupil, as (3, height, width). The iris stretches like a rubber sheet."""
    distance = portably(np.abs, points)
    corner = np.minimum((across / who.half_width) ** 2, 1)
    redness = corner * (0.5 * _band(grain, 0, 0.18) + 1.3 * corner**2)
    picture = (_rgb(232, 228, 224) - _rgb(8, 62, 62) * redness) * (1 - 0.22 * corner)

    near = distance < 1.05
    from_pupil = points[near] - who.pupil_offset
    past_pupil = portably(np.abs, from_pupil) - pupil_radius
    to_limbus = 1 - distance[near]
    depth = np.clip(past_pupil / (past_pupil + to_limbus), 0, 1)
    turn = portably(np.angle, from_pupil) / (2 * np.pi) % 1
    at = np.array([depth * (_ROWS - 1), turn * _COLUMNS])
    in_pupil = np.clip(0.5 - past_pupil / 0.025, 0, 1)
    in_iris = np.clip(0.5 + to_limbus / 0.08, 0, 1)
    for plane, texture, black in zip(picture, who.iris, (15, 14, 17), strict=True):
        iris = ndimage.map_coordinates(texture, at, order=1, mode="grid-wrap")
        plane[near] += (iris + (black - iris) * in_pupil - plane[near]) * in_iris
    return np.asarray(picture)


def _skin(who: _Person, across: Floats, above: Floats, below: Floats, grain: Floats) -> Floats:
    """The lids, from each pixel's distance above the upper edge and below the lower."""
    fade = np.clip((who.half_width + 0.15 - np.abs(across)) / 0.5, 0, 1)  # past the corners
    lash_line = 0.62 * fade * _band(above, 0.05, 0.075)
    crease = 0.16 * _band(above, 0.55, 0.045) + 0.15 * _band(above, 0.6, 0.3)
    pouch = 0.1 * _band(below, 0.16, 0.05) + 0.08 * _band(below, 0.6, 0.16)
    shade = (1 - lash_line) * (1 - fade * (crease + pouch) + 0.022 * grain)
    wet_rim = fade * _band(below, 0.03, 0.08)
    return np.asarray((who.skin[:, None, None] + _rgb(4, -16, -4) * wet_rim) * shade)


def _band(position: Floats, middle: float, width: float) -> Floats:
    """A bell curve, cut off before its tail reaches the slow subnormal floats."""
    return portably(np.exp, -np.minimum(((position - middle) / width) ** 2, 16))


def _glint(points: _Points, rng: np.random.Generator, session: int) -> Floats:
    """The cover of the lamp's reflection, and in later sessions of a window's too."""
    lamp = complex(*rng.normal((0.12, 0.13), 0.05))
    cover = np.clip((0.085 - portably(np.abs, points - lamp)) / 0.03, 0, 1)
    if session > 1:
        offset = points - complex(*rng.normal((-0.5, 0.22), 0.06))
        outside = np.maximum(np.abs(offset.real) - 0.08, np.abs(offset.imag) - 0.11)
        cover = np.maximum(cover, 0.55 * np.clip(-outside / 0.03, 0, 1))
    return np.asarray(cover)


def _lashes(
    who: _Person, lids: _Lids, centre: complex, pose: complex, size: tuple[int, int], closed: bool
) -> Floats:
    """How much of each pixel the lashes cover."""
    root, length, lean = who.lashes.T[:, :, None]
    index = np.arange(len(root))[:, None]
    on_lower = index % 4 == 0
    drooping = (index % 10 == 1) | closed
    top, bottom = lids.edges(root * lids.half_width)
    along = np.linspace(0, 1, 6)
    rise = np.where(
        on_lower, -0.6 * along, np.where(drooping, -0.8 * along, along * (1.5 * along - 0.6))
    )
    x = root * lids.half_width + length * (0.9 * root + lean) * along**1.4
    y = np.where(on_lower, bottom - 0.14, top + 0.05) + length * rise
    # Pillow draws hard edges, so draw larger and shrink.
    zoom = 3 if max(size) < 1000 else 1
    curves = (centre + pose * (x - 1j * y) + (0.5 + 0.5j)) * zoom
    canvas = Pillow.new("L", (size[0] * zoom, size[1] * zoom))
    pen = ImageDraw.Draw(canvas)
    thickness = abs(pose) * zoom / 55
    for curve, faint in zip(curves.view(np.float64).tolist(), on_lower.flat, strict=True):
        pen.line(curve, 150 if faint else 235, max(1, round(0.4 * thickness)))
        pen.line(curve[:8], 150 if faint else 235, max(1, round(0.9 * thickness)))
    return np.asarray(canvas.reduce(zoom), np.float32) / 255


def _photograph(
    picture: Floats, points: _Points, rng: np.random.Generator, session: int, scale: float
) -> Image:
    """Add uneven light, defocus and the sensor's noise."""
    lamp = _rgb(1, 1, 1) if session <= 1 else _rgb(0.76, 0.79, 0.87)
    slope_x, slope_y = rng.normal(0, 0.05, 2).tolist()
    light = rng.uniform(0.85, 1.1) * (1 + slope_x * points.real + slope_y * points.imag)
    blur = scale * rng.uniform(0.45, 1.05)
    picture = ndimage.gaussian_filter(picture * lamp * light, blur, truncate=2.5, axes=(1, 2))
    picture += rng.uniform(2, 4.2) * rng.standard_normal(points.shape, np.float32)
    return np.stack(list(np.clip(picture + 0.5, 0, 255).astype(np.uint8)), axis=-1)


def portably(function: Callable[[Any], Any], values: NDArray[Any]) -> Floats:
    """Apply a function in double precision, and round to single.

    NumPy's single-precision functions differ in their last bit between processors, which now and
    then changes a pixel.
    """
    return np.asarray(function(values.astype(np.result_type(values, np.float64))), np.float32)


def _paint_iris(rng: np.random.Generator) -> Floats:
    """A strip from the pupil (first row) to the limbus: RGB from 0 to 255, (3, rows, columns)."""
    collarette = rng.uniform(0.28, 0.42) + 0.045 * _noise(rng, 200, 5)[0]
    outside = 0.5 + 0.5 * portably(np.tanh, (_DEPTH - collarette) / 0.09 + 0.5 * _noise(rng, 6, 6))
    inner, outer = _PIGMENTS[rng.integers(len(_PIGMENTS))] * rng.uniform(0.96, 1.04, 3)
    colour = inner[:, None, None] + (outer - inner)[:, None, None] * outside

    fibres = 0.085 * _noise(rng, 9, 1.0) + 0.075 * _noise(rng, 7, 2.6)
    patches = 0.06 * _noise(rng, 2.5, 3.5) + 0.03 * _noise(rng, 6, 12)
    ridge = 0.16 * portably(np.exp, -(((_DEPTH - collarette) / 0.05) ** 2))
    furrows = -0.07 * np.maximum(_noise(rng, 0.9, 26) - 0.8, 0) * (_DEPTH > 0.6)
    relief = rng.uniform(0.8, 1.2) * (fibres + patches + ridge + furrows + _crypts(rng))
    ruff = 1 - 0.5 * portably(np.exp, -_DEPTH / 0.035)
    limbal_ring = 1 - rng.uniform(0.2, 0.4) * portably(np.exp, -(((1 - _DEPTH) / 0.15) ** 2))
    return np.asarray(colour * portably(np.exp, relief) * ruff * limbal_ring, np.float32)


def _noise(rng: np.random.Generator, radial: float, angular: float) -> Floats:
    """Noise of unit variance, smoothed over this many rows and columns, with no seam."""
    white = rng.standard_normal((_ROWS, _COLUMNS), np.float32)
    frequency = (radial * fft.fftfreq(_ROWS)[:, None]) ** 2 + (
        angular * fft.rfftfreq(_COLUMNS)
    ) ** 2
    smooth = fft.irfft2(fft.rfft2(white) * portably(np.exp, -2 * np.pi**2 * frequency))
    return np.asarray((smooth - smooth.mean()) / smooth.std())


def _crypts(rng: np.random.Generator) -> Floats:
    """Dark pits, stretched along the fibres, each with a pale rim."""
    relief = np.zeros((_ROWS, _COLUMNS), np.float32)
    across = np.arange(-16, 17)
    for _ in range(rng.integers(14, 34)):
        depth, length, width, darkness = rng.uniform((0.25, 0.04, 2, 0.25), (0.8, 0.13, 6, 0.6))
        spread = ((_DEPTH - depth) / length) ** 2 + (across / width) ** 2
        columns = (rng.integers(_COLUMNS) + across) % _COLUMNS
        relief[:, columns] += darkness * (
            0.3 * portably(np.exp, -spread / 3) - 1.3 * portably(np.exp, -(spread**2))
        )
    return relief
