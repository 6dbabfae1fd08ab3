"""Compare packed iris codes, at the rotation that suits each pair best."""

from typing import Any

import numba
import numpy as np
from numba.extending import intrinsic, register_jitable
from numpy.typing import NDArray

from irislib._support.arrays import Floats, Integers
from irislib._support.jit import compiled

COLUMNS = 192

Codes = NDArray[np.uint64]
"""(..., 2, COLUMNS): for each angle, a word of phase bits, and a word of which to trust."""

SHRINKAGE = 0.4
"""Daugman's exponent is 0.5, which suits independent bits. Neighbouring bits here are not."""

USUAL_REDUNDANCY = 3.5
"""That of a sharp iris's code, which therefore weighs about 1."""

NEAR = 0.425
"""Within this distance the sectors may slide. The gain is phased in over `_PHASE_IN`."""

_PHASE_IN = 0.01
_FREEDOM_EXPONENT = 0.325  # 0.25 in theory, but blurred eyes also share their outlines
_SECTORS = 6
_RING_LAGS = 2  # how far a bit's neighbours reach, for `code_weights`
_COLUMN_LAGS = 12
_QUARTER = COLUMNS // 4
_FOURTH_BITS = np.uint64(0x1111_1111_1111_1111)
_HALF_THE_BITS = np.uint64(0xF0F0_F0F0_0F0F_0F0F)
_RANKS = 256  # more than there are rotations: a rank holds a count, a turn's size and the turn
_PROBES_IN_CACHE = 64
# By the number of bits compared. Rounded, since processors differ in a power's last bit.
_SHRUNK = np.round(np.linspace(0, 1, 64 * COLUMNS + 1) ** SHRINKAGE, 7)


def hamming(probes: Codes, gallery: Codes, shifts: int, weights: Floats | None = None) -> Floats:
    """Normalised Hamming distances, of shape (probes, gallery); inf where no bits overlap.

    The raw distance is the share of differing bits, among those that both codes trust. Every
    rotation of up to `shifts` columns each way is tried on a sketch of every fourth bit, the best
    two on all bits, and the better one counts. The distance is then drawn towards 0.5 by
    ``(bits compared / all bits) ** SHRINKAGE`` and by each code's `code_weights`, since a few bits
    can agree by chance. In a `NEAR` pair, each of six sectors may then slide by one column.

    Parameters
    ----------
    weights
        The gallery's `code_weights`, if they are at hand.
    """
    weights = code_weights(gallery) if weights is None else weights
    gallery = np.ascontiguousarray(gallery)
    distances = np.empty((len(probes), len(gallery)), np.float32)
    scratch = np.empty((2, _QUARTER), np.uint64), np.empty(2 * shifts + 1, np.int64)
    for first in range(0, len(probes), _PROBES_IN_CACHE):
        block = slice(first, first + _PROBES_IN_CACHE)
        wrapped = _wrapped(probes[block], shifts)
        sketches = np.empty((len(wrapped), 2, _QUARTER + 2 * shifts), np.uint64)
        both_weights = code_weights(probes[block]), weights
        _compare(wrapped, sketches, gallery, *scratch, *both_weights, distances[block])
    return distances


@register_jitable  # type: ignore[untyped-decorator]
def _below_chance(differing: Any, compared: Any) -> Any:
    """The normalisation: how far the share of differing bits lies below 0.5, shrunk if few."""
    return (0.5 - differing / np.maximum(compared, 1)) * _SHRUNK[compared]


def agreement(differing: Codes, compared: Codes) -> Floats:
    """0.5 less the distance, before the codes' weights, from (..., COLUMNS) words of bits."""
    counts = np.bitwise_count([differing & compared, compared]).sum(axis=-1)
    return np.asarray(_below_chance(*counts))


def at_each_turn(first: Codes, second: Codes, shifts: int) -> tuple[Integers, Codes, Floats]:
    """Turn the second code against the first, which may be several: (..., planes, COLUMNS).

    Returns
    -------
    turns : (turns,)
        The columns by which the second eye would be turned anticlockwise, smallest first.
    turned : (turns, planes, COLUMNS)
        The second code with each of those turns undone.
    agreement : (..., turns)
    """
    turns = np.array(sorted(range(-shifts, shifts + 1), key=abs))
    columns = np.arange(COLUMNS) + turns[:, None]
    turned = second.take(columns, axis=1, mode="wrap")
    differing = first[..., :1, :] ^ turned[0]
    compared = first[..., 1:2, :] & turned[1]
    return turns, turned.swapaxes(0, 1), agreement(differing, compared)


def code_weights(codes: Codes) -> Floats:
    """How much each code's agreement with another counts: less, the more its bits repeat.

    Redundancy is the sum of the squared correlations of a bit with itself and its neighbours. It
    is the factor by which the code's degrees of freedom fall short of its bits. Blur raises it.
    """
    redundancy = np.empty(len(codes))
    _redundancy(_wrapped(codes, _COLUMN_LAGS), redundancy)
    return np.asarray(np.round((USUAL_REDUNDANCY / redundancy) ** _FREEDOM_EXPONENT, 6))


def _wrapped(codes: Codes, reach: int) -> Codes:
    return np.concatenate([codes[..., COLUMNS - reach :], codes, codes[..., :reach]], axis=2)


@intrinsic  # type: ignore[untyped-decorator]
def _popcount(_: Any, word: Any) -> Any:
    """The processor's own count of set bits, which the compiler can vectorise."""
    return numba.int64(numba.uint64), lambda _, builder, __, words: builder.ctpop(words[0])


@compiled
def _sketch(code: Codes, out: Codes) -> None:
    """A sketch's word holds every fourth bit of four columns that lie a quarter turn apart."""
    for plane in range(2):
        for k in range(out.shape[1]):
            word = np.uint64(0)
            for part in range(4):
                bits = code[plane, np.uintp(k + part * _QUARTER)] & _FOURTH_BITS
                word |= bits << np.uint64(part)
            out[plane, k] = word


@compiled
def _compare(
    probes: Codes,
    sketches: Codes,
    gallery: Codes,
    sketch: Codes,
    counts: NDArray[np.int64],
    probe_weights: Floats,
    gallery_weights: Floats,
    out: Floats,
) -> None:
    """Fill `out`. The probes' ends are wrapped round. The sketches and counts are scratch."""
    for p in range(probes.shape[0]):
        _sketch(probes[p], sketches[p])
    reach = (probes.shape[2] - COLUMNS) // 2
    for g in range(gallery.shape[0]):
        _sketch(gallery[g], sketch)
        for p in range(probes.shape[0]):
            best = second = 1 << 62
            for shift in range(2 * reach + 1):
                # Counting every other untrusted bit as differing saves a count of the trusted.
                count = 0
                for k in range(_QUARTER):
                    turned = np.uintp(shift + k)
                    trusted = sketches[p, 1, turned] & sketch[1, k]
                    unlike = sketches[p, 0, turned] ^ sketch[0, k]
                    count += _popcount((unlike & trusted) | (_HALF_THE_BITS & ~trusted))
                counts[shift] = count
                rank = (count * _RANKS + abs(shift - reach)) * _RANKS + shift
                lower = rank if rank < best else best
                higher = rank + best - lower
                best = lower
                second = higher if higher < second else second
            least = 2.0
            errors = overlap = turn = tied = 0
            runner_up = (second if reach else best) % _RANKS
            # A tie with the opposite turn admits both, so that swapping the codes changes nothing.
            opposite = 2 * reach - runner_up
            for attempt in range(2 + (counts[opposite] == counts[runner_up])):
                shift = best % _RANKS if attempt == 0 else runner_up if attempt == 1 else opposite
                differing = compared = 0
                for k in range(COLUMNS):
                    turned = np.uintp(shift + k)
                    trusted = probes[p, 1, turned] & gallery[g, 1, k]
                    compared += _popcount(trusted)
                    differing += _popcount((probes[p, 0, turned] ^ gallery[g, 0, k]) & trusted)
                share = differing / compared if compared else 2.0
                if share < least or (share == least and compared > overlap):
                    least = share
                    errors = differing
                    overlap = compared
                    turn = tied = shift
                elif share == least and compared == overlap:
                    tied = shift
            weight = probe_weights[p] * gallery_weights[g]
            distance = 0.5 - _below_chance(errors, overlap) * weight if overlap else np.inf
            if distance < NEAR and reach:
                slid = _slid(probes[p], gallery[g], turn)
                if tied != turn:
                    slid = max(slid, _slid(probes[p], gallery[g], tied))
                gain = max(distance - (0.5 - slid * weight), 0.0)
                distance -= gain * min((NEAR - distance) / _PHASE_IN, 1.0)
            out[p, g] = max(distance, 0.0)


@compiled
def _slid(probe: Codes, entry: Codes, turn: int) -> float:
    """How far below 0.5 a pair lies when each sector takes the best of three rotations."""
    reach = (probe.shape[1] - COLUMNS) // 2
    width = COLUMNS // _SECTORS
    all_surplus = all_compared = 0
    for sector in range(_SECTORS):
        best = -64 * COLUMNS
        overlap = 0
        for shift in range(max(turn - 1, 0), min(turn + 1, 2 * reach) + 1):
            # A sector lies midway between the two codes, so that swapping them changes nothing.
            start = (sector * width - (shift - reach) // 2) % COLUMNS
            differing = compared = 0
            for step in range(start, start + width):
                k = np.uintp(step if step < COLUMNS else step - COLUMNS)
                trusted = probe[1, np.uintp(shift) + k] & entry[1, k]
                compared += _popcount(trusted)
                differing += _popcount((probe[0, np.uintp(shift) + k] ^ entry[0, k]) & trusted)
            surplus = compared - 2 * differing
            if surplus > best or (surplus == best and compared < overlap):
                best = surplus
                overlap = compared
        all_surplus += best
        all_compared += overlap
    return float(_below_chance((all_compared - all_surplus) // 2, all_compared))


@compiled
def _redundancy(codes: Codes, out: Floats) -> None:
    """The codes come with their ends wrapped round. A word's next bit is the next ring."""
    for c in range(len(codes)):
        squares = own = 0
        for rings in range(_RING_LAGS + 1):
            for lag in range(0 if rings else _COLUMN_LAGS, 2 * _COLUMN_LAGS + 1):
                surplus = 0
                for k in range(COLUMNS):
                    here = np.uintp(k + _COLUMN_LAGS)
                    there = np.uintp(k + lag)
                    trusted = codes[c, 1, here] & (codes[c, 1, there] >> np.uint64(rings))
                    unlike = codes[c, 0, here] ^ (codes[c, 0, there] >> np.uint64(rings))
                    surplus += _popcount(trusted) - 2 * _popcount(unlike & trusted)
                # Each lag stands for its opposite too.
                itself = rings == 0 and lag == _COLUMN_LAGS
                squares += surplus * surplus * (1 if itself else 2)
                own = surplus if itself else own
        out[c] = squares / (own * own) if own else 1.0
