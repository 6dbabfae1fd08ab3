"""Compare packed iris codes, at the rotation that suits each pair best."""

from typing import Any

import numba
import numpy as np
from numba.extending import intrinsic
from numpy.typing import NDArray

from irislib._support.arrays import Floats
from irislib._support.jit import compiled

COLUMNS = 192

Codes = NDArray[np.uint64]
"""(..., 2, COLUMNS): for each angle, a word of phase bits, and a word of which to trust."""

SHRINKAGE = 0.4
"""Daugman's exponent is 0.5, which suits independent bits. Neighbouring bits here are not."""

_QUARTER = COLUMNS // 4
_FOURTH_BITS = np.uint64(0x1111_1111_1111_1111)
_HALF_THE_BITS = np.uint64(0x0F0F_0F0F_F0F0_F0F0)
_RANKS = 256  # more than there are rotations: a rank holds a count, a turn's size and the turn
_PROBES_IN_CACHE = 64
# By the number of bits compared. Rounded, since processors differ in a power's last bit.
_WEIGHTS = np.round(np.linspace(0, 1, 64 * COLUMNS + 1) ** SHRINKAGE, 7)


def hamming(probes: Codes, gallery: Codes, shifts: int) -> Floats:
    """Normalised Hamming distances, of shape (probes, gallery); inf where no bits overlap.

    The raw distance is the share of differing bits, among those that both codes trust. Every
    rotation of up to `shifts` columns each way is tried on a sketch of every fourth bit, the best
    two on all bits, and the better one counts. The distance is then drawn towards 0.5 by
    ``(bits compared / all bits) ** SHRINKAGE``, since a few bits can agree by chance.
    """
    gallery = np.ascontiguousarray(gallery)
    distances = np.empty((len(probes), len(gallery)), np.float32)
    scratch = np.empty((2, _QUARTER), np.uint64), np.empty(2 * shifts + 1, np.int64)
    for first in range(0, len(probes), _PROBES_IN_CACHE):
        block = slice(first, first + _PROBES_IN_CACHE)
        wrapped = probes[block].take(np.arange(-shifts, COLUMNS + shifts), axis=2, mode="wrap")
        sketches = np.zeros((len(wrapped), 2, _QUARTER + 2 * shifts), np.uint64)
        for part in range(4):
            words = wrapped[..., part * _QUARTER :][..., : _QUARTER + 2 * shifts]
            sketches |= (words & _FOURTH_BITS) << np.uint64(part)
        _compare(wrapped, sketches, gallery, *scratch, _WEIGHTS, distances[block])
    return distances


@intrinsic  # type: ignore[untyped-decorator]
def _popcount(_: Any, word: Any) -> Any:
    """The processor's own count of set bits, which the compiler can vectorise."""
    return numba.int64(numba.uint64), lambda _, builder, __, words: builder.ctpop(words[0])


@compiled
def _compare(
    probes: Codes,
    sketches: Codes,
    gallery: Codes,
    sketch: Codes,
    counts: NDArray[np.int64],
    weights: Floats,
    out: Floats,
) -> None:
    """A sketch's word holds every fourth bit of four columns that lie a quarter turn apart."""
    reach = (probes.shape[2] - COLUMNS) // 2
    for g in range(gallery.shape[0]):
        for plane in range(2):
            for k in range(_QUARTER):
                word = np.uint64(0)
                for part in range(4):
                    bits = gallery[g, plane, np.uintp(k + part * _QUARTER)] & _FOURTH_BITS
                    word |= bits << np.uint64(part)
                sketch[plane, k] = word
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
                best, second = lower, higher if higher < second else second
            least, overlap = 2.0, 0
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
                    least, overlap = share, compared
            out[p, g] = 0.5 - (0.5 - least) * weights[overlap] if overlap else np.inf
