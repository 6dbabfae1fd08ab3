"""Compare packed iris codes at every rotation."""

from typing import Any

import numba
import numpy as np
from numba.extending import intrinsic
from numpy.typing import NDArray

from irislib._support.arrays import Floats
from irislib._support.jit import compiled

Codes = NDArray[np.uint64]
"""(..., 2, columns): for each angle, a word of phase bits, and a word of which to trust."""

SHRINKAGE = 0.4
"""Daugman's exponent is 0.5, which suits independent bits. Neighbouring bits here are not."""


@intrinsic  # type: ignore[untyped-decorator]
def _popcount(_: Any, word: Any) -> Any:
    """The processor's own count of set bits, which the compiler can vectorise."""
    return numba.int64(numba.uint64), lambda _, builder, __, words: builder.ctpop(words[0])


@compiled
def hamming(probes: Codes, gallery: Codes, shifts: int) -> Floats:
    """Normalised Hamming distances, of shape (probes, gallery); inf where no bits overlap.

    The raw distance is the least share of differing bits, among those that both codes trust, over
    rotations of up to `shifts` columns each way. It is then drawn towards 0.5 by
    ``(bits compared / all bits) ** SHRINKAGE``, since a few bits can agree by chance.
    """
    columns = probes.shape[2]
    distances = np.full((len(probes), len(gallery)), np.inf, np.float32)
    wrapped = np.empty((2, columns + 2 * shifts), np.uint64)
    for p in range(len(probes)):
        for k in range(wrapped.shape[1]):
            wrapped[0, k] = probes[p, 0, (k - shifts) % columns]
            wrapped[1, k] = probes[p, 1, (k - shifts) % columns]
        for g in range(len(gallery)):
            least, overlap = np.inf, 0
            for shift in range(2 * shifts + 1):
                differing = compared = 0
                for k in range(columns):
                    turned = np.uintp(shift + k)
                    trusted = wrapped[1, turned] & gallery[g, 1, k]
                    compared += _popcount(trusted)
                    differing += _popcount((wrapped[0, turned] ^ gallery[g, 0, k]) & trusted)
                if compared and differing / compared < least:
                    least, overlap = differing / compared, compared
            if overlap:
                distances[p, g] = 0.5 - (0.5 - least) * (overlap / (64 * columns)) ** SHRINKAGE
    return distances
