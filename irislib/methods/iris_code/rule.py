"""The rule for a match: two pictures show one eye only if no single part of the iris carries it.

One eye agrees with itself all over. A lens or a reflection that lies over two eyes agrees only
where it lies. So the codes must still agree after the loss of each of four parts.

A template here has six rows of words. The first two are the plain iris code. The rule reads the
other four: the phase and the trust of a code with its contrast evened out, the bits that lie on
quiet texture, and the bits of the inner rings.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy import fft, ndimage

from irislib._support.arrays import Floats, Integers, Mask
from irislib.images import Picture, red_channel
from irislib.methods.base import Entries
from irislib.methods.iris_code import BANDS, DEPTHS, IrisCode, packed
from irislib.methods.iris_code.hamming import (
    COLUMNS,
    Codes,
    agreement,
    at_each_turn,
    code_weights,
    to_distance,
)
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

_EVEN_OVER = 3, 15  # the rows and columns of the strip over which its contrast is measured
_LEAST_COVER = 0.02  # added to the usable share of those, which may be 0
_LEAST_CONTRAST = 1e-4  # likewise
_BOLDEST_EVENED = 1.5  # times that contrast, at which the evened relief is cut off
_BOLDNESS_BLUR = 0.5, 2  # σ in rings and columns, over which the filters' energy is averaged

_THIRD = COLUMNS // 3
_THIRD_STARTS = np.arange(0, COLUMNS, 16)  # where `some_part_matches` tries one
_RINGS = 12  # in which boldness is measured
_RING_OF_BIT = (_RINGS * DEPTHS).astype(int)
_PLAIN_ROWS = slice(2)
_RULE_ROWS = slice(2, None)


@dataclass(frozen=True)
class RuledIrisCode(IrisCode):
    """The iris code under the rule. A pair `within` this distance that breaks it gets 0.5."""

    within: float = 0.0

    def encode(self, image: Picture, eye: Eye) -> Codes:
        """uint64 of shape (6, 192): the plain code, and then the four rows of the rule."""
        image, eye = checked(image, eye)
        return self.with_parts(texture(red_channel(image), eye), eye)

    def with_parts(self, iris: Texture, eye: Eye) -> Codes:
        """`encode`, for an iris that is unrolled already."""
        plain = self.code_of(iris)
        evened = self.code_of(_evened(iris))
        quiet = _quiet(iris)[_RING_OF_BIT]
        dilation = eye.pupil.radius / eye.limbus.radius
        inner_depth = max((_CLEAR_OF_A_LENS - dilation) / (1 - dilation), _FEWEST_INNER)
        inner = DEPTHS[:, None] < inner_depth
        parts = np.array(np.broadcast_arrays(quiet, inner))
        return np.concatenate([plain, evened, packed(parts)])

    def enrol(self, templates: Sequence[Codes], labels: Sequence[str]) -> Entries:
        """Keep the codes."""
        codes = np.array(templates)
        plain = super().enrol([code[_PLAIN_ROWS] for code in templates], labels)

        def distances(probes: Sequence[Codes]) -> Floats:
            found = plain.distances([probe[_PLAIN_ROWS] for probe in probes])
            for probe, row in zip(probes, found, strict=True):
                near = np.flatnonzero(row <= self.within)
                if near.size:
                    rests = Rests.of(codes[near], probe, self.shifts, row[near])
                    row[near[rests.broken.any(axis=1)]] = 0.5
            return found

        return Entries(plain.labels, distances)


def _evened(iris: Texture) -> Texture:
    """With one contrast everywhere, so that a bold pattern does not spill into other rings."""
    power = ndimage.uniform_filter(iris.relief**2, _EVEN_OVER, mode=("nearest", "wrap"))
    cover = ndimage.uniform_filter(iris.weights, _EVEN_OVER, mode=("nearest", "wrap"))
    contrast = np.sqrt(power.clip(0) / (cover + _LEAST_COVER))
    relief = iris.relief / (contrast + _LEAST_CONTRAST)
    return iris._replace(relief=relief.clip(-_BOLDEST_EVENED, _BOLDEST_EVENED))


def _quiet(iris: Texture) -> Mask:
    """(rings, COLUMNS): where the filters respond least."""
    spectrum = ring_spectra(iris.relief.astype(np.float64), _RINGS)
    responses = fft.ifft([spectrum * log_gabor(cycles) for cycles, _ in BANDS], COLUMNS)
    energy = np.sum(responses.real**2 + responses.imag**2, axis=0)
    boldness = ndimage.gaussian_filter(energy, _BOLDNESS_BLUR, mode=("nearest", "wrap"))
    usable = iris.weights[2::4, ::2] > 0  # the middle of each ring, at each column of the code
    quiet: Mask = boldness <= np.quantile(boldness[usable], _QUIET_SHARE)
    return quiet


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
        firsts = firsts[:, _RULE_ROWS]
        second = second[_RULE_ROWS]
        _, turned, agreements = at_each_turn(firsts, second, shifts)
        seconds = turned[agreements.argmax(axis=1)]
        _, compared, quiet, inner = (firsts & seconds).swapaxes(0, 1)
        differing = (firsts ^ seconds)[:, 0] & compared

        without_best_third = compared * ~_best_third(differing, compared)
        rests = [without_best_third, quiet, inner, ~inner]  # in the order of `PARTS`
        kept = np.stack(rests, axis=1) & compared[:, None]
        weights = code_weights(firsts) * code_weights(second[None])
        distances = to_distance(agreement(differing[:, None], kept), weights[:, None])

        # The inner rings must also keep a share of the whole's agreement.
        quiet_inside = (_quiet_share_of_inner(firsts) + _quiet_share_of_inner(second)) / 2
        share = np.maximum(_INNER_SHARE, _INNER_SHARE_UNDER_A_PRINT * quiet_inside**2)
        inner_limit = np.minimum(PARTS["the outer rings"], to_distance(0.5 - wholes, share))
        limits = PARTS | {"the outer rings": inner_limit}
        table = np.column_stack(np.broadcast_arrays(*limits.values()))
        return cls(differing, compared, kept, distances, table)

    @property
    def broken(self) -> Mask:
        """(pairs, parts): whether the match is lost with that part."""
        return self.distances > self.limits

    @property
    def carrier(self) -> str | None:
        """Of the first pair: the part whose loss undoes the match most, if any does."""
        broken = self.broken[0]
        if not broken.any():
            return None
        worst: int = np.argmax(self.distances[0] * broken).item()
        return [*PARTS][worst]


def some_part_matches(first: Codes, second: Codes, shifts: int) -> bool:
    """Whether a third of the circle, or the quiet or the inner part, matches at any turn."""
    pair = np.array([first, second])[:, _RULE_ROWS]
    first, second = pair
    _, turned, _ = at_each_turn(first, second, shifts)
    _, compared, quiet, inner = (first & turned).swapaxes(0, 1)
    differing = (first ^ turned)[:, 0]
    thirds = compared * _third_from(_THIRD_STARTS)[:, None]
    parts = np.array([*thirds, compared & quiet, compared & inner])
    best = agreement(differing, parts).max()
    return bool(to_distance(best, code_weights(pair).prod()) <= _PART_MATCHES)


def _quiet_share_of_inner(codes: Codes) -> Floats:
    _, trusted, quiet, inner = np.moveaxis(codes, -2, 0)
    counted = trusted & inner
    part, whole = np.bitwise_count([counted & quiet, counted]).sum(axis=-1)
    share: Floats = part / np.maximum(whole, 1)
    return share


def _best_third(differing: Codes, compared: Codes) -> Mask:
    """(pairs, COLUMNS): the run of columns in which most bits agree beyond those that differ."""
    surplus = np.bitwise_count(compared).astype(int) - 2 * np.bitwise_count(differing)
    sums = ndimage.correlate1d(surplus, np.ones(_THIRD), mode="wrap")
    middles = sums.argmax(axis=1)
    return _third_from(middles - _THIRD // 2)


def _third_from(starts: Integers) -> Mask:
    """(starts, COLUMNS): True on the third of the circle that begins at each of these columns."""
    columns_on = (np.arange(COLUMNS) - starts[:, None]) % COLUMNS
    return columns_on < _THIRD
