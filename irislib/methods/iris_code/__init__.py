"""A Daugman-style iris code: the phase of log-Gabor filters, compared by Hamming distance."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy import fft, ndimage

from irislib._support import checks
from irislib._support.arrays import Floats, Image, Mask
from irislib.errors import SegmentationError
from irislib.images import Picture, red_channel
from irislib.methods.iris_code.hamming import Codes, hamming
from irislib.segmentation import Eye, checked, unwrap
from irislib.segmentation.views import view

COLUMNS = 192
BANDS = ((9, 8), (19, 12), (38, 12))
"""Each filter's cycles around the iris, and its rings. Two bits a ring fill a column's 64."""

_HEIGHT, _WIDTH = 48, 2 * COLUMNS
_CYCLES = np.arange(_WIDTH // 2 + 1, dtype=np.float32)
_LARGEST_RADIUS = 100
_LEAST_TRUSTED = 0.03


@dataclass(frozen=True, eq=False)
class CodeBook:
    """The codes of a gallery, one entry an image."""

    codes: Codes
    labels: Sequence[str]
    shifts: int

    def distances(self, probes: Sequence[Codes]) -> Floats:
        """Shape (probes, entries): about 0.45 for different eyes, and less for the same eye."""
        return hamming(_stack(probes), self.codes, self.shifts)


@dataclass(frozen=True)
class IrisCode:
    """The field's standard method, as a baseline for the two papers.

    Parameters
    ----------
    rotation
        The largest roll between two images that is searched for, in degrees (0 to 180).
    fragile
        A bit is ignored if its filter's response is below this share of the mean size (0 to 1),
        since noise would flip it.

    Examples
    --------
    >>> from irislib.datasets.synthetic import render
    >>> method = IrisCode()
    >>> first, again, other = (method.encode(*render(*eye)) for eye in [(1, 1), (1, 2), (2, 1)])
    >>> model = method.enrol([again, other], ["same eye", "other eye"])
    >>> model.labels[model.distances([first]).argmin()]
    'same eye'
    """

    rotation: float = 22.5
    fragile: float = 0.25

    def __post_init__(self) -> None:
        checks.number("rotation", self.rotation, 0, 180)
        checks.number("fragile", self.fragile, 0, 1)

    @property
    def shifts(self) -> int:
        """The rotation search's reach, in columns each way."""
        return round(self.rotation / 360 * COLUMNS)

    @property
    def encoding(self) -> tuple[float]:
        """What `encode` depends on."""
        return (float(self.fragile),)

    def encode(self, image: Picture, eye: Eye) -> Codes:
        """uint64 of shape (2, 192): the phase bits at each angle, and which of them to trust."""
        image, eye = checked(image, eye)
        texture, usable = _texture(*_strip(red_channel(image), eye))
        spectrum, coverage = fft.rfft(texture), fft.rfft(usable)
        bits, trusted = [], []
        for cycles, rings in BANDS:
            pooling = _ring_weights(rings)
            # With no negative frequencies, the inverse transform is complex: it has a phase.
            response = fft.ifft(pooling @ (spectrum * _log_gabor(cycles)), COLUMNS)
            clear = fft.irfft(pooling @ (coverage * _low_pass(0.6 * cycles)))[:, ::2] > 0.6
            for part in (response.real, response.imag):
                size = np.abs(part)
                least = self.fragile * (size * clear).sum() / max(clear.sum(), 1)
                bits.append(part > 0)
                trusted.append(clear & (size > max(least, 1e-5)))
        planes = np.stack([np.concatenate(bits).T, np.concatenate(trusted).T])
        if planes[1].mean() < _LEAST_TRUSTED:
            raise SegmentationError(
                "Too little texture shows for an iris code. Use a sharp picture of an open eye."
            )
        return np.ascontiguousarray(np.packbits(planes, axis=2)).view(np.uint64)[..., 0]

    def enrol(self, templates: Sequence[Codes], labels: Sequence[str]) -> CodeBook:
        """Keep the codes. Nothing is fitted."""
        return CodeBook(_stack(templates), list(labels), self.shifts)


def _stack(codes: Sequence[Codes]) -> Codes:
    return np.array(codes, np.uint64).reshape(len(codes), 2, COLUMNS)


def _strip(grey: Image, eye: Eye) -> tuple[Floats, Mask]:
    strip, usable = unwrap(grey, eye, _HEIGHT, _WIDTH)
    if eye.limbus.radius > _LARGEST_RADIUS:
        # The strip would skip pixels of a large iris, and alias them: average first.
        step = 1.25 * eye.limbus.radius / _LARGEST_RADIUS
        near = view(grey, step, eye.limbus._replace(radius=1.05 * eye.limbus.radius))
        circles = near.from_image(eye.pupil), near.from_image(eye.limbus)
        small = Eye(*circles, np.ones(near.pixels.shape, bool))
        strip, _ = unwrap(near.pixels, small, _HEIGHT, _WIDTH)
    return strip, usable


def _texture(strip: Floats, usable: Mask) -> tuple[Floats, Floats]:
    """The strip without its shading, and 1 where it counts. Both are 0 where it does not.

    Filling noise with 0, the local mean, keeps its outline from ringing through the filters.
    """
    levels = np.log(strip + 10)
    # Stray lashes and glints that the mask missed stand far out from their neighbours.
    detail = np.abs(levels - ndimage.uniform_filter1d(levels, 15, mode="wrap"))
    typical = np.median(detail[usable]) if usable.any() else 0
    weights = (usable & (detail < 4.5 * typical + 0.003)).astype(np.float32)
    total, count = fft.irfft(fft.rfft(np.stack([levels * weights, weights])) * _low_pass(3.5))
    texture = (levels - total / np.maximum(count, 1e-3)) * weights
    limit = 1.5 * np.sqrt(np.square(texture).sum() / max(weights.sum(), 1))
    return np.clip(texture, -limit, limit), weights


def _low_pass(cycles: float) -> Floats:
    return np.exp(-0.5 * (_CYCLES / cycles) ** 2)


def _log_gabor(cycles: float) -> Floats:
    return np.exp(-0.5 * (np.log(np.maximum(_CYCLES, 1e-3) / cycles) / 0.55) ** 2)


def _ring_weights(rings: int) -> Floats:
    """(rings, strip rows): overlapping Gaussian averages across the iris."""
    centres = (np.arange(rings)[:, None] + 0.5) / rings * _HEIGHT - 0.5
    weights = np.exp(-0.5 * ((np.arange(_HEIGHT) - centres) / (8.4 / np.sqrt(rings))) ** 2)
    return np.asarray(weights / weights.sum(axis=1, keepdims=True), np.float32)
