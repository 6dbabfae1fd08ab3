"""Seeded synthetic eyes, whose circles and masks are known exactly.

A person fixes the iris, the skin and the shape of the lids. A shot moves and rolls the eye, dilates
the pupil, lowers the lid, and changes the focus and the light. Later sessions have another lamp.

The numbers here were chosen to look like an eye, and fitted to no data. To change one, or the order
of the random draws, changes the pictures and every figure that is measured on them.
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

_TILE = 256  # pixels, for either side of a person's grain
_GRAIN_PER_RADIUS = 55  # about one grain for each pixel, at the usual size
_CORNERS = 0.15  # how far the corners of the eye lie below the iris's centre, in iris radii
_SHUT = -0.45  # the height at which closed lids meet, likewise
_PIXEL_CENTRE = 0.5 + 0.5j

# The strip on which an iris is painted.
_ROWS = 64
_COLUMNS = 512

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
_DEPTH = np.linspace(0, 1, _ROWS, dtype=np.float32)[:, None]  # from the pupil to the limbus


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
        """The upper and the lower edge: two parabolas that meet in the corners."""
        arch = 1 - (across / self.half_width) ** 2
        corners = self.slant * across - _CORNERS
        top = corners + (self.upper + _CORNERS) * arch
        bottom = corners + (self.lower + _CORNERS) * arch
        return top, bottom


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
    shift = complex(*rng.uniform((-14, -4), (14, 12)))
    centre = complex(width / 2, height / 2) + scale * shift
    roll = np.radians(rng.uniform(-7, 7))
    pose = radius * complex(np.exp(1j * roll))
    pupil_radius = who.pupil_radius * rng.uniform(0.84, 1.16)
    upper = who.upper_lid + rng.uniform(-0.35, 0.1)
    lower = who.lower_lid + rng.uniform(-0.05, 0.05)
    if closed:
        upper = lower = _SHUT
    lids = _Lids(who.half_width, upper, lower, who.slant)

    # Each pixel's place, in iris radii with y upwards: from the iris's centre, and in the face.
    x = np.arange(width, dtype=np.float32)
    y = np.arange(height, dtype=np.float32)[:, None]
    turn = np.complex128(np.complex64(1 / pose))  # only some processors fuse a single product
    points = ((x + 1j * y - centre) * turn).conj().astype(np.complex64)
    gaze = complex(*glance)
    face = points + gaze

    top, bottom = lids.edges(face.real)
    above = face.imag - top
    below = bottom - face.imag
    grain = who.grain[_in_tile(points.imag), _in_tile(points.real)]
    # How much of each pixel, from 0 to 1, lies between the lids, in a glint, or under a lash.
    opening = np.clip(-np.maximum(above, below) * radius, 0, 1)
    glint = _glint(points, rng, session) * opening
    lashes = _lashes(who, lids, centre - pose * gaze.conjugate(), pose, size, closed)

    picture = _eyeball(who, points, face.real, pupil_radius, grain)
    picture *= 1 - 0.45 * _exp(-np.abs(above) / 0.13)  # the upper lid's shadow
    layers = [
        (_skin(who, face.real, above, below, grain), 1 - opening),
        (_rgb(330, 330, 330), glint),  # past white, so that it is still white when blurred
        (_rgb(34, 25, 22), lashes),
    ]
    for colour, cover in layers:
        picture += (colour - picture) * cover
    image = _photograph(picture, points, rng, session, scale)

    pupil_centre = centre + pose * who.pupil_offset.conjugate()
    pupil = Circle(pupil_centre.real, pupil_centre.imag, radius * pupil_radius)
    limbus = Circle(centre.real, centre.imag, radius)
    ring = limbus.disc(points.shape) & ~pupil.disc(points.shape)
    mask = ring & (opening > 0.5) & (glint < 0.2) & (lashes < 0.4)
    return image, Eye(pupil, limbus, mask)


@lru_cache(maxsize=32)
def _person(person: int, seed: int) -> _Person:
    rng = np.random.default_rng([seed, person])
    white = rng.standard_normal((_TILE, _TILE))
    grain = ndimage.gaussian_filter(white, (1.0, 2.2), mode="wrap")
    iris = _paint_iris(rng)
    skin = rng.choice(_SKINS) * rng.uniform(0.97, 1.03, 3)
    return _Person(
        iris=iris,
        skin=_rgb(*skin),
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
    """A colour that broadcasts over a (3, height, width) picture."""
    return np.array(colour, np.float32)[:, None, None]


def _in_tile(position: Floats) -> Integers:
    """Indices into the grain, which repeats."""
    return np.floor(position * _GRAIN_PER_RADIUS).astype(np.intp) % _TILE


def _eyeball(
    who: _Person, points: _Points, across: Floats, pupil_radius: float, grain: Floats
) -> Floats:
    """Sclera, iris and pupil, as (3, height, width). The iris stretches like a rubber sheet."""
    distance = portably(np.abs, points)
    corner = np.minimum((across / who.half_width) ** 2, 1)
    veins = _band(grain, 0, 0.18)
    redness = corner * (0.5 * veins + 1.3 * corner**2)
    picture: Floats = (_rgb(232, 228, 224) - _rgb(8, 62, 62) * redness) * (1 - 0.22 * corner)

    # Only the pixels in and just around the iris are looked up in its strip.
    near = distance < 1.05
    from_pupil = points[near] - who.pupil_offset
    past_pupil = portably(np.abs, from_pupil) - pupil_radius
    to_limbus = 1 - distance[near]
    depth = np.clip(past_pupil / (past_pupil + to_limbus), 0, 1)
    turn = portably(np.angle, from_pupil) / (2 * np.pi) % 1
    in_strip = np.array([depth * (_ROWS - 1), turn * _COLUMNS])
    in_pupil = np.clip(0.5 - past_pupil / 0.025, 0, 1)
    in_iris = np.clip(0.5 + to_limbus / 0.08, 0, 1)
    for plane, texture, black in zip(picture, who.iris, (15, 14, 17), strict=True):
        iris = ndimage.map_coordinates(texture, in_strip, order=1, mode="grid-wrap")
        with_pupil = iris + (black - iris) * in_pupil
        plane[near] += (with_pupil - plane[near]) * in_iris
    return picture


def _skin(who: _Person, across: Floats, above: Floats, below: Floats, grain: Floats) -> Floats:
    """The lids, from each pixel's distance above the upper edge and below the lower."""
    fade = np.clip((who.half_width + 0.15 - np.abs(across)) / 0.5, 0, 1)  # past the corners
    lash_line = 0.62 * fade * _band(above, 0.05, 0.075)
    crease = 0.16 * _band(above, 0.55, 0.045) + 0.15 * _band(above, 0.6, 0.3)
    pouch = 0.1 * _band(below, 0.16, 0.05) + 0.08 * _band(below, 0.6, 0.16)
    shade = (1 - lash_line) * (1 - fade * (crease + pouch) + 0.022 * grain)
    wet_rim = fade * _band(below, 0.03, 0.08)
    colour = who.skin + _rgb(4, -16, -4) * wet_rim
    skin: Floats = colour * shade
    return skin


def _band(position: Floats, middle: float, width: float) -> Floats:
    """A bell curve, cut off before its tail reaches the slow subnormal floats."""
    spread = ((position - middle) / width) ** 2
    return _exp(-np.minimum(spread, 16))


def _glint(points: _Points, rng: np.random.Generator, session: int) -> Floats:
    """The cover of the lamp's reflection, and in later sessions of a window's too."""
    lamp = complex(*rng.normal((0.12, 0.13), 0.05))
    cover: Floats = np.clip((0.085 - portably(np.abs, points - lamp)) / 0.03, 0, 1)
    if session > 1:
        offset = points - complex(*rng.normal((-0.5, 0.22), 0.06))
        outside = np.maximum(np.abs(offset.real) - 0.08, np.abs(offset.imag) - 0.11)
        window = 0.55 * np.clip(-outside / 0.03, 0, 1)
        cover = np.maximum(cover, window)
    return cover


def _lashes(
    who: _Person, lids: _Lids, centre: complex, pose: complex, size: tuple[int, int], closed: bool
) -> Floats:
    """How much of each pixel the lashes cover."""
    # A row for each lash, and a column for each of the points along it.
    root, length, lean = who.lashes.T[:, :, None]
    along = np.linspace(0, 1, 6)
    index = np.arange(len(root))[:, None]
    on_lower = index % 4 == 0
    drooping = (index % 10 == 1) | closed
    curled = along * (1.5 * along - 0.6)
    rise = np.select([on_lower, drooping], [-0.6 * along, -0.8 * along], curled)
    root_x = root * lids.half_width
    top, bottom = lids.edges(root_x)
    root_y = np.where(on_lower, bottom - 0.14, top + 0.05)
    x = root_x + length * (0.9 * root + lean) * along**1.4
    y = root_y + length * rise

    # Pillow draws hard edges, so draw larger and shrink. A large picture has no need.
    zoom = 3 if max(size) < 1000 else 1
    width, height = size
    canvas = Pillow.new("L", (width * zoom, height * zoom))
    pen = ImageDraw.Draw(canvas)
    curves = (centre + pose * (x - 1j * y) + _PIXEL_CENTRE) * zoom
    thickness = abs(pose) * zoom / 55
    thin = max(1, round(0.4 * thickness))
    thick = max(1, round(0.9 * thickness))
    for curve, is_faint in zip(curves.view(np.float64).tolist(), on_lower.flat, strict=True):
        ink = 150 if is_faint else 235
        pen.line(curve, ink, thin)  # its x and y, by turns
        pen.line(curve[:8], ink, thick)  # the four points nearest the root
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
    red, green, blue = np.clip(picture + 0.5, 0, 255).astype(np.uint8)
    return np.dstack([red, green, blue])


def portably(function: Callable[[Any], Any], values: NDArray[Any]) -> Floats:
    """Apply a function in double precision, and round to single.

    NumPy's single-precision functions differ in their last bit between processors, which now and
    then changes a pixel.
    """
    return np.asarray(function(values.astype(np.result_type(values, np.float64))), np.float32)


def _exp(values: NDArray[Any]) -> Floats:
    return portably(np.exp, values)


def _paint_iris(rng: np.random.Generator) -> Floats:
    """A strip from the pupil (first row) to the limbus: RGB from 0 to 255, (3, rows, columns)."""
    # The collarette is the wavy ridge that parts the two zones of colour.
    collarette = rng.uniform(0.28, 0.42) + 0.045 * _noise(rng, 200, 5)[0]
    past_collarette = _DEPTH - collarette
    outside = 0.5 + 0.5 * portably(np.tanh, past_collarette / 0.09 + 0.5 * _noise(rng, 6, 6))
    pigments = rng.choice(_PIGMENTS) * rng.uniform(0.96, 1.04, 3)
    inner, outer = pigments[..., None, None]
    colour = inner + (outer - inner) * outside

    fibres = 0.085 * _noise(rng, 9, 1.0) + 0.075 * _noise(rng, 7, 2.6)
    patches = 0.06 * _noise(rng, 2.5, 3.5) + 0.03 * _noise(rng, 6, 12)
    ridge = 0.16 * _exp(-((past_collarette / 0.05) ** 2))
    furrows = -0.07 * np.maximum(_noise(rng, 0.9, 26) - 0.8, 0) * (_DEPTH > 0.6)
    relief = rng.uniform(0.8, 1.2) * (fibres + patches + ridge + furrows + _crypts(rng))
    ruff = 1 - 0.5 * _exp(-_DEPTH / 0.035)  # the dark edge of the pupil
    near_limbus = _exp(-(((1 - _DEPTH) / 0.15) ** 2))
    limbal_ring = 1 - rng.uniform(0.2, 0.4) * near_limbus
    return np.asarray(colour * _exp(relief) * ruff * limbal_ring, np.float32)


def _noise(rng: np.random.Generator, radial: float, angular: float) -> Floats:
    """Noise of unit variance, smoothed over this many rows and columns, with no seam."""
    white = rng.standard_normal((_ROWS, _COLUMNS), np.float32)
    down = radial * fft.fftfreq(_ROWS)[:, None]
    across = angular * fft.rfftfreq(_COLUMNS)
    gaussian = _exp(-2 * np.pi**2 * (down**2 + across**2))
    smooth = fft.irfft2(fft.rfft2(white) * gaussian)
    noise: Floats = (smooth - smooth.mean()) / smooth.std()
    return noise


def _crypts(rng: np.random.Generator) -> Floats:
    """Dark pits, stretched along the fibres, each with a pale rim."""
    relief = np.zeros((_ROWS, _COLUMNS), np.float32)
    across = np.arange(-16, 17)
    for _ in range(rng.integers(14, 34)):
        depth, length, width, darkness = rng.uniform((0.25, 0.04, 2, 0.25), (0.8, 0.13, 6, 0.6))
        spread = ((_DEPTH - depth) / length) ** 2 + (across / width) ** 2
        rim = 0.3 * _exp(-spread / 3)
        pit = 1.3 * _exp(-(spread**2))
        columns = (rng.integers(_COLUMNS) + across) % _COLUMNS
        relief[:, columns] += darkness * (rim - pit)
    return relief
