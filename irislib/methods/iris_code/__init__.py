"""A Daugman-style iris code: the phase of log-Gabor filters, compared by Hamming distance."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import ClassVar

import numpy as np
from scipy import fft

from irislib._support import checks
from irislib._support.arrays import Floats
from irislib.errors import SegmentationError
from irislib.images import Picture, red_channel
from irislib.methods.base import Entries
from irislib.methods.iris_code.hamming import COLUMNS, Codes, code_weights, hamming
from irislib.methods.iris_code.texture import Texture, log_gabor, low_pass, ring_spectra, texture
from irislib.segmentation import Eye, checked

BANDS = ((9, 8), (19, 12), (38, 12))
"""Each filter's cycles around the iris, and its rings. Two bits a ring fill a column's 64."""

_LEAST_TRUSTED = 0.03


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
        spectra = {rings: ring_spectra(strips, rings) for rings in {rings for _, rings in BANDS}}
        bits, trusted = [], []
        for cycles, rings in BANDS:
            spectrum, coverage = spectra[rings]
            # With no negative frequencies, the inverse transform is complex: it has a phase.
            response = fft.ifft(spectrum * log_gabor(cycles), COLUMNS)
            clear = fft.irfft(coverage * low_pass(0.6 * cycles))[:, ::2] > 0.6
            # The rotation search reads every fourth bit: let it see other rings of each part.
            for part, order in ((response.real, np.arange(rings) - 2), (response.imag, ...)):
                size = np.abs(part)
                least = self.fragile * (size * clear).sum() / max(clear.sum(), 1)
                bits.append((part > 0)[order])
                trusted.append((clear & (size > max(least, 1e-5)))[order])
        planes = np.stack([np.concatenate(bits).T, np.concatenate(trusted).T])
        if planes[1].mean() < _LEAST_TRUSTED:
            raise SegmentationError(
                "Too little texture shows for an iris code. Use a sharp picture of an open eye."
            )
        words = np.ascontiguousarray(np.packbits(planes, axis=2)).view(">u8")
        return words[..., 0].astype(np.uint64)

    def enrol(self, templates: Sequence[Codes], labels: Sequence[str]) -> Entries:
        """Keep the codes. Their distances are about 0.45 for different eyes, and less for one."""
        codes = _stack(templates)
        return Entries(list(labels), partial(_distances, codes, self.shifts, code_weights(codes)))


def coarseness(iris: Texture) -> float:
    """The energy in the coarsest filter over that in the finest: about 3 if sharp, 60 if blurred.

    Unlike ``quality``'s sharpness, it keeps rising with blur. Motion smears only two opposite
    sides of the iris along their rings, so the worst of four directions counts.
    """
    spectrum = ring_spectra(iris.relief.astype(np.float64), 12)
    energies = []
    for cycles in (BANDS[0][0], BANDS[-1][0]):
        energy = np.abs(fft.ifft(spectrum * log_gabor(cycles), COLUMNS)).astype(np.float64) ** 2
        energies.append(
            np.roll(energy.sum(axis=0), COLUMNS // 16).reshape(2, 4, -1).sum(axis=(0, 2))
        )
    coarse, fine = energies
    seen = fine > 0.02 * fine.max()  # a direction that the lids hide says nothing
    return round(float((coarse[seen] / fine[seen]).max()), 3)


def _distances(codes: Codes, shifts: int, weights: Floats, probes: Sequence[Codes]) -> Floats:
    return hamming(_stack(probes), codes, shifts, weights)


def _stack(codes: Sequence[Codes]) -> Codes:
    return np.array(codes, np.uint64).reshape(len(codes), 2, COLUMNS)
