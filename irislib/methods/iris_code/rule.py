"""The rule for a match: two pictures show one eye only if no single part of the iris carries it.

One eye agrees with itself all over. A lens or a reflection that lies over two eyes agrees only
where it lies. So the codes must still agree after the loss of each of four parts.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy import fft, ndimage

from irislib._support.arrays import Floats, Mask
from irislib.images import Picture, red_channel
from irislib.methods.base import Entries
from irislib.methods.iris_code import BANDS, DEPTHS, IrisCode, packed
from irislib.methods.iris_code.hamming import COLUMNS, Codes, agreement, at_each_turn, code_weights
from irislib.methods.iris_code.texture import Texture, log_gabor, ring_spectra, texture
from irislib.segmentation import Eye, checked

# Every number down to `_PART_MATCHES` was tuned on MMU, UBIRIS.v1 and CASIA V1, under half of the
# patterns in benchmarks/overlays.py.
PARTS = {
    "one third of the circle": 0.45,
    "the boldest texture": 0.418,
    "the outer rings": 0.46,
    "the inner rings": 0.44,
}
"""Each part, and the distance within which the rest of the iris must stay without it."""

_INNER_SHARE = 0.28
"""The least share of the whole's agreement that the inner rings must keep by themselves."""

_INNER_SHARE_UNDER_A_PRINT = 0.5
"""The same if all the bold texture lies outside them, since a bold print leaks a little inwards."""

_QUIET_SHARE = 0.6
"""Of the usable iris. Whatever lies over an iris adds contrast, so it falls in the bolder rest."""

_CLEAR_OF_A_LENS = 0.55
"""In iris radii. The inner rings end here, since a patterned lens leaves its middle clear."""

_FEWEST_INNER = 0.25
"""The share of the rings that count as inner however wide the pupil is."""

_PART_MATCHES = 0.411
"""A distance that some part of two strangers' codes reaches in about 2% of pairs."""

_THIRDS = (np.arange(COLUMNS) - np.arange(0, COLUMNS, 16)[:, None, None]) % COLUMNS < COLUMNS // 3
_EVEN_OVER = 3, 15  # rows and columns of the strip
_RINGS = 12
_RING_OF_BIT = (_RINGS * DEPTHS).astype(int)


@dataclass(frozen=True)
class RuledIrisCode(IrisCode):
    """The iris code under the rule. A pair `within` this distance that breaks it gets 0.5."""

    within: float = 0.0

    def encode(self, image: Picture, eye: Eye) -> Codes:
        """Six rows: the code's two, two of an `_evened` code, the quiet bits and the inner ones."""
        image, eye = checked(image, eye)
        return self.with_parts(texture(red_channel(image), eye), eye)

    def with_parts(self, iris: Texture, eye: Eye) -> Codes:
        """`encode`, for an iris that is unrolled already."""
        codes = self.code_of(iris), self.code_of(_evened(iris))
        dilation = eye.pupil.radius / eye.limbus.radius
        inner = max((_CLEAR_OF_A_LENS - dilation) / (1 - dilation), _FEWEST_INNER) > DEPTHS
        parts = np.broadcast_arrays(_quiet(iris)[_RING_OF_BIT], inner[:, None])
        return np.concatenate([*codes, packed(np.array(parts))])

    def enrol(self, templates: Sequence[Codes], labels: Sequence[str]) -> Entries:
        """Keep the codes."""
        codes = np.array(templates)
        plain = super().enrol([code[:2] for code in templates], labels)

        def distances(probes: Sequence[Codes]) -> Floats:
            found = plain.distances([probe[:2] for probe in probes])
            for probe, row in zip(probes, found, strict=True):
                if (near := np.flatnonzero(row <= self.within)).size:
                    broken = Rests.of(codes[near], probe, self.shifts, row[near]).broken
                    row[near[broken.any(axis=1)]] = 0.5
            return found

        return Entries(plain.labels, distances)


def _evened(iris: Texture) -> Texture:
    """With one contrast everywhere, so that a bold pattern does not spill into other rings."""
    power, cover = (
        ndimage.uniform_filter(each, _EVEN_OVER, mode=("nearest", "wrap"))
        for each in (iris.relief**2, iris.weights)
    )
    contrast = np.sqrt(power.clip(0) / (cover + 0.02))
    return iris._replace(relief=(iris.relief / (contrast + 1e-4)).clip(-1.5, 1.5))


def _quiet(iris: Texture) -> Mask:
    """(rings, COLUMNS): where the filters respond least."""
    spectrum = ring_spectra(iris.relief.astype(np.float64), _RINGS)
    responses = fft.ifft([spectrum * log_gabor(cycles) for cycles, _ in BANDS], COLUMNS)
    energy = np.sum(responses.real**2 + responses.imag**2, axis=0)
    boldness = ndimage.gaussian_filter(energy, (0.5, 2), mode=("nearest", "wrap"))
    usable = iris.weights[2::4, ::2] > 0  # the middle of each ring
    return np.asarray(boldness <= np.quantile(boldness[usable], _QUIET_SHARE))


class Rests(NamedTuple):
    """What is left of some pairs without each of the `PARTS`, at the turn that fits best.

    Attributes
    ----------
    differing : (pairs, COLUMNS)
    compared : (pairs, COLUMNS)
        Words of bits, as they lie on the first iris.
    kept : (pairs, parts, COLUMNS)
        The bits of each rest.
    distances, limits : (pairs, parts)
    """

    differing: Codes
    compared: Codes
    kept: Codes
    distances: Floats
    limits: Floats

    @classmethod
    def of(cls, firsts: Codes, second: Codes, shifts: int, wholes: Floats) -> "Rests":
        """Pair each of some `RuledIrisCode` templates with one more, at the distances `wholes`."""
        firsts, second = firsts[:, 2:], second[2:]
        _, turned, fit = at_each_turn(firsts, second, shifts)
        seconds = turned[fit.argmax(axis=1)]
        _, compared, quiet, inner = (firsts & seconds).swapaxes(0, 1)
        differing = (firsts ^ seconds)[:, 0] & compared
        without_best_third = compared * ~_best_third(differing, compared)
        kept = np.stack([without_best_third, quiet, inner, ~inner], axis=1) & compared[:, None]
        weights = code_weights(firsts) * code_weights(second[None])
        distances = 0.5 - agreement(differing[:, None], kept) * weights[:, None]
        limits = np.tile([*PARTS.values()], (len(firsts), 1))
        quiet_inside = (_quiet_share_of_inner(firsts) + _quiet_share_of_inner(second)) / 2
        share = np.maximum(_INNER_SHARE, _INNER_SHARE_UNDER_A_PRINT * quiet_inside**2)
        inner_limits = limits[:, [*PARTS].index("the outer rings")]
        np.minimum(inner_limits, 0.5 - share * (0.5 - wholes), out=inner_limits)
        return cls(differing, compared, kept, distances, limits)

    @property
    def broken(self) -> Mask:
        """(pairs, parts): whether the match is lost with that part."""
        return self.distances > self.limits

    @property
    def carrier(self) -> str | None:
        """Of the first pair: the part whose loss undoes the match most, if any does."""
        if not self.broken[0].any():
            return None
        return [*PARTS][int(np.argmax(self.distances[0] * self.broken[0]))]


def some_part_matches(first: Codes, second: Codes, shifts: int) -> bool:
    """Whether a third of the circle, or the quiet or the inner part, matches at any turn."""
    first, second = first[2:], second[2:]
    _, turned, _ = at_each_turn(first, second, shifts)
    _, compared, quiet, inner = (first & turned).swapaxes(0, 1)
    parts = np.array([*(compared * _THIRDS), compared & quiet, compared & inner])
    best = agreement(first[0] ^ turned[:, 0], parts).max()
    return bool(0.5 - best * code_weights(np.array([first, second])).prod() <= _PART_MATCHES)


def _quiet_share_of_inner(codes: Codes) -> Floats:
    _, trusted, quiet, inner = np.moveaxis(codes, -2, 0)
    part, whole = np.bitwise_count([trusted & inner & quiet, trusted & inner]).sum(axis=-1)
    return np.asarray(part / np.maximum(whole, 1))


def _best_third(differing: Codes, compared: Codes) -> Mask:
    """The run of columns in which most bits agree beyond those that differ."""
    surplus = np.bitwise_count(compared).astype(int) - 2 * np.bitwise_count(differing)
    sums = ndimage.correlate1d(surplus, np.ones(COLUMNS // 3), mode="wrap")
    starts = sums.argmax(axis=1, keepdims=True) - COLUMNS // 6
    return np.asarray((np.arange(COLUMNS) - starts) % COLUMNS < COLUMNS // 3)
