"""Compare packed iris codes at every rotation."""

import numba
import numpy as np
from numba.extending import intrinsic

from irislib.jit import compiled


@intrinsic
def _popcount(context, word):
    return numba.int64(numba.uint64), lambda context, builder, signature, args: builder.ctpop(args[0])


@compiled
def hamming(probes, gallery, shifts, typical):
    columns = probes.shape[2]
    distances = np.full((len(probes), len(gallery)), np.inf, np.float32)
    turned = np.empty((2, columns + 2 * shifts), np.uint64)
    for p in range(len(probes)):
        for k in range(turned.shape[1]):
            turned[:, k] = probes[p, :, (k - shifts) % columns]
        for g in range(len(gallery)):
            for shift in range(2 * shifts + 1):
                differing = compared = 0
                for k in range(columns):
                    at = np.uintp(shift + k)
                    both = turned[1, at] & gallery[g, 1, k]
                    compared += _popcount(both)
                    differing += _popcount((turned[0, at] ^ gallery[g, 0, k]) & both)
                if compared:
                    d = 0.5 - (0.5 - differing / compared) * np.sqrt(compared / typical)
                    distances[p, g] = min(distances[p, g], d)
    return distances
