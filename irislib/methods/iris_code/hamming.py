"""The Hamming distance between packed iris codes, at the rotation that suits each pair best.

The compiled loops index with unsigned numbers, which skips numba's test for negative ones. They
are handed their scratch arrays, since to allocate any would slow the first compilation.
"""

from typing import Any

import numba
import numpy as np
from numba.extending import intrinsic, register_jitable
from numpy.typing import NDArray

from irislib._support.arrays import Floats, Integers
from irislib._support.jit import compiled

COLUMNS = 192
BITS = 64 * COLUMNS

Codes = NDArray[np.uint64]
"""(..., 2, COLUMNS): for each angle, a word of phase bits, and a word of which to trust."""

_PHASE = 0  # the two rows of a code
_TRUST = 1

# The numbers of the normalisation and of the sliding were tuned on the five real sets.
SHRINKAGE = 0.4  # Daugman's exponent of 0.5 suits independent bits. Neighbouring bits here are not.
_USUAL_REDUNDANCY = 3.5  # that of a sharp iris's code, which therefore weighs about 1
_FREEDOM_EXPONENT = 0.325  # 0.25 in theory, but blurred eyes also share their outlines
_RING_LAGS = 2  # how far a bit's neighbours reach across the iris, for `code_weights`,
_COLUMN_LAGS = 12  # and how far around it
_WEDGES = 6  # the parts of the circle that slide on their own
_NEAR = 0.425  # the distance within which they may
_PHASE_IN = 0.01  # their gain counts in full only this much further within

# The shrinkage, by the number of bits compared. Rounded, since processors differ in a last bit.
_SHRUNK = np.round(np.linspace(0, 1, BITS + 1) ** SHRINKAGE, 7)

# The rotation search reads a sketch, which holds a quarter of a code's bits.
_QUARTER = COLUMNS // 4
_FOURTH_BITS = np.uint64(0x1111_1111_1111_1111)
_HALF_THE_BITS = np.uint64(0xF0F0_F0F0_0F0F_0F0F)
_SHIFTS = 256  # more than there can be
_PROBES_IN_CACHE = 64  # so many fit the processor's cache, while the gallery streams past


def hamming(probes: Codes, gallery: Codes, shifts: int, weights: Floats | None = None) -> Floats:
    """Normalised Hamming distances, of shape (probes, gallery); inf where no bits overlap.

    The raw distance is the share of differing bits, among those that both codes trust. Every
    rotation of up to `shifts` columns each way is tried on a sketch of every fourth bit, the best
    two on all bits, and the better one counts. The distance is then drawn towards 0.5 by
    ``(bits compared / all bits) ** SHRINKAGE`` and by each code's `code_weights`, since a few bits
    can agree by chance. In a near pair, each of six wedges may then slide by one column.

    Parameters
    ----------
    weights
        The gallery's `code_weights`, if they are at hand.
    """
    if weights is None:
        weights = code_weights(gallery)
    gallery = np.ascontiguousarray(gallery)
    distances = np.empty((len(probes), len(gallery)), np.float32)
    sketch = np.empty((2, _QUARTER), np.uint64)
    counts = np.empty(2 * shifts + 1, np.int64)
    for first in range(0, len(probes), _PROBES_IN_CACHE):
        batch = slice(first, first + _PROBES_IN_CACHE)
        codes = probes[batch]
        wrapped = _wrapped(codes, shifts)
        sketches = np.empty((len(codes), 2, _QUARTER + 2 * shifts), np.uint64)
        scratch = sketches, sketch, counts
        _compare(wrapped, code_weights(codes), gallery, weights, *scratch, distances[batch])
    return distances


@register_jitable  # type: ignore[untyped-decorator]
def _agreement(differing: Any, compared: Any) -> Any:
    """How far the share of differing bits lies below chance, shrunk if few were compared."""
    raw_distance = differing / np.maximum(compared, 1)
    return (0.5 - raw_distance) * _SHRUNK[compared]


@register_jitable  # type: ignore[untyped-decorator]
def to_distance(agreement: Any, weight: Any) -> Any:
    """The normalised distance of a pair. `weight` is the product of its two `code_weights`."""
    return 0.5 - agreement * weight


def agreement(differing: Codes, compared: Codes) -> Floats:
    """What `to_distance` takes, from words of bits of the shape (..., COLUMNS)."""
    counts = np.bitwise_count([differing & compared, compared]).sum(axis=-1)
    below_chance: Floats = _agreement(*counts)
    return below_chance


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
    differing = first[..., _PHASE, None, :] ^ turned[_PHASE]
    compared = first[..., _TRUST, None, :] & turned[_TRUST]
    return turns, turned.swapaxes(0, 1), agreement(differing, compared)


def code_weights(codes: Codes) -> Floats:
    """How much each code's agreement with another counts: less, the more its bits repeat.

    Redundancy is the sum of the squared correlations of a bit with itself and its neighbours. It
    is the factor by which the code's degrees of freedom fall short of its bits. Blur raises it.
    """
    redundancy = np.empty(len(codes))
    _redundancy(_wrapped(codes, _COLUMN_LAGS), redundancy)
    weights: Floats = (_USUAL_REDUNDANCY / redundancy) ** _FREEDOM_EXPONENT
    return weights.round(6)  # processors differ in a power's last bit


def _wrapped(codes: Codes, reach: int) -> Codes:
    """With `reach` more columns at each end, so that to turn a code is to read it further on."""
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
    probe_weights: Floats,
    gallery: Codes,
    gallery_weights: Floats,
    sketches: Codes,
    sketch: Codes,
    counts: Integers,
    out: Floats,
) -> None:
    """Fill `out` with the distances. The probes are `_wrapped`: a shift of `reach` is no turn."""
    reach = len(counts) // 2
    for p in range(len(probes)):
        _sketch(probes[p], sketches[p])
    for g in range(len(gallery)):
        entry = gallery[g]
        _sketch(entry, sketch)
        for p in range(len(probes)):
            probe = probes[p]
            best, runner_up = _two_best_shifts(sketches[p], sketch, counts)
            # A tie with the opposite turn admits both, so that swapping the codes changes nothing.
            opposite = 2 * reach - runner_up
            candidates = best, runner_up, opposite
            admitted = 3 if counts[opposite] == counts[runner_up] else 2

            # Try those on all the bits. Among equal shares, the larger overlap wins.
            least = np.inf
            errors = overlap = chosen = tied = 0
            for attempt in range(admitted):
                shift = candidates[attempt]
                differing, compared = _count_bits(probe, entry, shift, 0, COLUMNS)
                share = differing / compared  # NaN without an overlap, which loses every test
                if share < least or (share == least and compared > overlap):
                    least = share
                    errors = differing
                    overlap = compared
                    chosen = tied = shift
                elif share == least and compared == overlap:
                    tied = shift
            if not overlap:
                out[p, g] = np.inf
                continue

            weight = probe_weights[p] * gallery_weights[g]
            distance = to_distance(_agreement(errors, overlap), weight)
            if distance < _NEAR and reach:
                slid = _after_sliding(probe, entry, chosen, reach)
                if tied != chosen:
                    slid = max(slid, _after_sliding(probe, entry, tied, reach))
                gain = max(distance - to_distance(slid, weight), 0.0)
                distance -= gain * min((_NEAR - distance) / _PHASE_IN, 1.0)
            out[p, g] = max(distance, 0.0)


@register_jitable  # type: ignore[untyped-decorator]
def _two_best_shifts(probe: Codes, entry: Codes, counts: Integers) -> tuple[int, int]:
    """The shifts at which two sketches differ least. `counts` gets the difference at each."""
    reach = len(counts) // 2
    best = second = 1 << 62
    for shift in range(len(counts)):
        count = 0
        for k in range(_QUARTER):
            turned = np.uintp(shift + k)
            trusted = probe[_TRUST, turned] & entry[_TRUST, k]
            unlike = probe[_PHASE, turned] ^ entry[_PHASE, k]
            # Counting every other untrusted bit as differing saves a count of the trusted.
            count += _popcount((unlike & trusted) | (_HALF_THE_BITS & ~trusted))
        counts[shift] = count
        # One number orders the shifts: by their counts, then by how far they turn, then in order.
        rank = (count * _SHIFTS + abs(shift - reach)) * _SHIFTS + shift
        second = min(second, max(rank, best))
        best = min(best, rank)
    if not reach:  # there is only one
        second = best
    return best % _SHIFTS, second % _SHIFTS


@register_jitable  # type: ignore[untyped-decorator]
def _count_bits(probe: Codes, entry: Codes, shift: int, start: int, stop: int) -> tuple[int, int]:
    """The bits that differ, and those that both codes trust, in some of the entry's columns."""
    differing = compared = 0
    for column in range(start, stop):
        k = np.uintp(column)
        turned = np.uintp(shift + column)
        trusted = probe[_TRUST, turned] & entry[_TRUST, k]
        unlike = probe[_PHASE, turned] ^ entry[_PHASE, k]
        differing += _popcount(unlike & trusted)
        compared += _popcount(trusted)
    return differing, compared


@compiled
def _after_sliding(probe: Codes, entry: Codes, chosen: int, reach: int) -> Any:
    """A pair's agreement when each wedge takes the best of the chosen shift and its neighbours."""
    width = COLUMNS // _WEDGES
    all_differing = all_compared = 0
    for first_column in range(0, COLUMNS, width):
        best = -BITS
        errors = overlap = 0
        for shift in range(max(chosen - 1, 0), min(chosen + 1, 2 * reach) + 1):
            # A wedge lies midway between the two codes, so that swapping them changes nothing.
            start = (first_column - (shift - reach) // 2) % COLUMNS
            stop = start + width
            differing, compared = _count_bits(probe, entry, shift, start, min(stop, COLUMNS))
            # One wedge may run past the last column, and on from the first.
            more_differing, more_compared = _count_bits(probe, entry, shift, 0, stop - COLUMNS)
            differing += more_differing
            compared += more_compared
            surplus = compared - 2 * differing  # of the bits that agree over those that differ
            if surplus > best or (surplus == best and compared < overlap):
                best = surplus
                errors = differing
                overlap = compared
        all_differing += errors
        all_compared += overlap
    return _agreement(all_differing, all_compared)


@compiled
def _redundancy(codes: Codes, out: Floats) -> None:
    """Fill `out`, from `_wrapped` codes. The next bit of a word belongs to the next ring."""
    for c in range(len(codes)):
        phase = codes[c, _PHASE]
        trust = codes[c, _TRUST]
        squares = own = 0
        for ring_lag in range(_RING_LAGS + 1):
            inwards = np.uint64(ring_lag)
            # Each lag stands for its opposite too, so within a ring only those from 0 are needed.
            first_lag = -_COLUMN_LAGS if ring_lag else 0
            for column_lag in range(first_lag, _COLUMN_LAGS + 1):
                surplus = 0  # of the bits that agree over those that differ
                for k in range(_COLUMN_LAGS, _COLUMN_LAGS + COLUMNS):
                    there = np.uintp(k + column_lag)
                    trusted = trust[k] & (trust[there] >> inwards)
                    unlike = phase[k] ^ (phase[there] >> inwards)
                    surplus += _popcount(trusted) - 2 * _popcount(unlike & trusted)
                if ring_lag or column_lag:
                    squares += 2 * surplus * surplus
                else:
                    own = surplus * surplus
        out[c] = (own + squares) / own if own else 1.0
