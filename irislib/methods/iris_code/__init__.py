"""A Daugman-style iris code: the phase of log-Gabor filters, compared by Hamming distance."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import ClassVar

import numpy as np
from scipy import fft

from irislib._support import checks
from irislib._support.arrays import Floats, Mask
from irislib.errors import SegmentationError
from irislib.images import Picture, red_channel
from irislib.methods.base import Entries
from irislib.methods.iris_code.hamming import BITS, COLUMNS, Codes, code_weights, hamming
from irislib.methods.iris_code.texture import (
    Spectra,
    Texture,
    log_gabor,
    low_pass,
    ring_spectra,
    texture,
)
from irislib.segmentation import Eye, checked

BANDS = ((9, 8), (19, 12), (38, 12))
"""Each filter's cycles around the iris, and its rings. Two bits a ring fill a column's 64."""

# These and `BANDS` were tuned on UBIRIS.v1, UPOL, MMU and CASIA V1.
_FILTER_REACH = 0.6  # a filter reads about as far around the iris as a blur of this × its cycles
_LEAST_CLEAR = 0.6  # the share of that reach that must lie on usable iris
_LEAST_TRUSTED = 0.03  # the share of a code's bits

_FLAT = 1e-3  # a relief this low is rounding, since one grey level makes more
_NO_RESPONSE = 1e-5  # the same for a filter's response

_ORDER = np.r_[6:8, 0:6, 8:16, 26:28, 16:26, 28:40, 50:52, 40:50, 52:64]
"""Of a column's bits: each filter's real parts, moved on by two rings, then its imaginary ones.

The rotation search reads every fourth bit, and so sees other rings in the two parts.
"""

_RING_DEPTHS = [np.tile((np.arange(rings) + 0.5) / rings, 2) for _, rings in BANDS]
DEPTHS = np.concatenate(_RING_DEPTHS)[_ORDER]
"""Where each of a column's 64 bits lies, from 0 at the pupil to 1 at the limbus."""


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
    fits: ClassVar[bool] = False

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
        return self.code_of(texture(red_channel(image), eye))

    def code_of(self, iris: Texture) -> Codes:
        """`encode`, for an iris that is unrolled already."""
        strips = np.array([iris.relief, iris.weights], np.float64)
        ring_counts = {rings for _, rings in BANDS}  # two of the filters share their rings
        spectra = {rings: ring_spectra(strips, rings) for rings in ring_counts}
        bands = [self._bits(cycles, *spectra[rings]) for cycles, rings in BANDS]
        planes = np.concatenate(bands, axis=1)[:, _ORDER]
        _, trusted = planes
        if np.count_nonzero(trusted) < _LEAST_TRUSTED * BITS or iris.relief.max() < _FLAT:
            raise SegmentationError(
                "Too little texture shows for an iris code. Use a sharp picture of an open eye."
            )
        return packed(planes)

    def _bits(self, cycles: int, of_relief: Spectra, of_weights: Spectra) -> Mask:
        """One filter's phase bits, and which of them to trust: (2, 2 × rings, COLUMNS)."""
        # With no negative frequencies, the inverse transform is complex: it has a phase.
        response = fft.ifft(of_relief * log_gabor(cycles), COLUMNS)
        parts = np.array([response.real, response.imag])
        phase = parts > 0

        usable_share = fft.irfft(of_weights * low_pass(_FILTER_REACH * cycles))
        clear = usable_share[:, ::2] > _LEAST_CLEAR  # the strip is twice as wide as the code
        sizes = np.abs(parts) * clear
        mean_size = sizes.sum(axis=(1, 2), keepdims=True) / max(np.count_nonzero(clear), 1)
        trusted = sizes > np.maximum(self.fragile * mean_size, _NO_RESPONSE)
        return np.reshape([phase, trusted], (2, -1, COLUMNS))

    def enrol(self, templates: Sequence[Codes], labels: Sequence[str]) -> Entries:
        """Keep the codes. Their distances are about 0.45 for different eyes, and less for one."""
        codes = _stack(templates)
        return Entries(list(labels), partial(_distances, codes, self.shifts, code_weights(codes)))


def packed(planes: Mask) -> Codes:
    """A word for each column, from bits of shape (planes, 64, COLUMNS)."""
    by_column = np.ascontiguousarray(planes.swapaxes(1, 2))
    octets = np.packbits(by_column, axis=2)
    words = octets.view(">u8")  # the first bit is the highest, on any processor
    return words[..., 0].astype(np.uint64)


def _distances(codes: Codes, shifts: int, weights: Floats, probes: Sequence[Codes]) -> Floats:
    return hamming(_stack(probes), codes, shifts, weights)


def _stack(codes: Sequence[Codes]) -> Codes:
    return np.array(codes, np.uint64).reshape(-1, 2, COLUMNS)
