"""Sum and difference histograms (SDH) of ARP sectors, and their seven statistics.

The compiled loops here index with unsigned numbers, which skips numba's test for negative ones.
To try a statistic of your own, you need not edit them: pass ``ArpSdh(statistics=...)``.
"""

from collections.abc import Callable
from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from irislib._support.arrays import Floats, Image, Integers, Mask
from irislib._support.jit import compiled
from irislib.methods import steps
from irislib.segmentation.sectors import DEGREES, Rings, Walk

STATISTICS = ("mean", "variance", "energy", "correlation", "entropy", "contrast", "homogeneity")
WHITE = 255
BINS = 2 * WHITE + 1
SUMS = np.arange(BINS)
"""The sum that each bin of a sum histogram counts: 0 to 510."""
DIFFERENCES = SUMS - WHITE
"""The difference that each bin of a difference histogram counts: -255 to 255."""

Neighbours = Literal["polar", "cartesian"]
OwnNeighbours = Callable[[Integers, Integers], ArrayLike]
Rounding = Literal["half-up", "down"]

V1_TO_V4 = ((-1, -1), (-1, 0), (-1, 1), (0, 1))
"""The four neighbours of the paper's Figure 7, as steps (down, right)."""


class Pairs(NamedTuple):
    """At each stop of a walk, the two terms of eqs. 3 and 4. Both have shape (radii, 360)."""

    walk: Walk
    centre: Image
    """The pixel's grey level."""
    around: Image
    """The rounded mean of its neighbours V1 to V4."""


def pair_up(
    channel: Image,
    walk: Walk,
    neighbours: Neighbours | OwnNeighbours = "polar",
    rounding: Rounding = "half-up",
) -> Pairs:
    """Pair each pixel on the walk with the mean of its four neighbours.

    Polar neighbours are the paper's Figure 7 with "up" pointing outwards and "right"
    anticlockwise: one pixel further out at θ - δ, θ and θ + δ, and θ + δ on the same circle.
    δ is the walk's stride. Cartesian neighbours are the same figure on the pixel grid.
    """
    levels = walk.read(channel)
    total: Integers  # of four neighbours
    if callable(neighbours):
        returned = neighbours(levels.astype(int), walk.stride.astype(int))
        mean = steps.numbers("neighbours", neighbours, returned, walk.stride.shape, (0, WHITE))
        total = (4 * mean).astype(np.uint16)
    elif neighbours == "polar":
        total = _polar_total(levels, walk.stride)
    else:
        beside = [walk.read(channel, down, right)[:-1] for down, right in V1_TO_V4]
        total = np.sum(beside, axis=0, dtype=np.uint16)
    if rounding == "half-up":
        total += 2  # half of the divisor
    return Pairs(walk, levels[:-1], (total // 4).astype(np.uint8))


def histograms(pairs: Pairs, rings: Rings, wedges: int) -> tuple[Floats, Floats]:
    """Every kept sector's probabilities over `SUMS` and over `DIFFERENCES` (eqs. 5-8).

    Each is (kept sectors, 511), in the order of `irislib.segmentation.sectors.sector_map`.
    """
    radii, degrees = pairs.walk.borders(rings, wedges)
    p_s, p_d = _histograms(pairs.centre, pairs.around, pairs.walk.first, radii, degrees)
    return p_s, p_d


def sector_statistics(
    pairs: Pairs, rings: Rings, wedges: int, homogeneity_limit: int = WHITE
) -> Floats:
    """The paper's Table I for every kept sector, with entropy in nats.

    A sector too small to own a pixel is described by the stop at its middle.
    `homogeneity_limit` is the largest difference that homogeneity sums over.

    Returns
    -------
    float64, (rings - 2, wedges, 7)
        The last axis is in the order of `STATISTICS`.
    """
    radii, degrees = pairs.walk.borders(rings, wedges)
    return _statistics(
        pairs.centre, pairs.around, pairs.walk.first, radii, degrees, homogeneity_limit
    )


@compiled
def _polar_total(levels: Image, stride: Integers) -> Integers:
    """The sum of each stop's four polar neighbours."""
    total = np.empty(stride.shape, np.uint16)
    twice_round = np.hstack((levels, levels))  # so that no step runs off the end of a circle
    for i in range(len(stride)):
        here = twice_round[i]
        outside = twice_round[i + 1]
        for j in range(DEGREES):
            step = stride[i, j]
            ahead = j + step
            behind = j + DEGREES - step
            total[i, j] = outside[behind] + outside[j] + outside[ahead] + here[ahead]
    return total


@compiled
def _count(
    centre: Image,
    around: Image,
    first: Mask,
    box: tuple[int, int, int, int],
    counts: Integers | Floats,
) -> tuple[int, int, int]:
    """Count a sector's sums in ``counts[0]``, and its differences in ``counts[1]``.

    `box` holds the sector's range of circles, and its range of degrees. Returns the number of its
    pixels, and the darkest and the brightest level among their pairs.
    """
    inner, outer, start, stop = box
    pixels = 0
    darkest = WHITE
    brightest = 0
    for i in range(inner, outer):
        for j in range(start, stop):
            at = np.uint32(i), np.uint32(j)
            level = int(centre[at])
            mean = int(around[at])
            fresh = int(first[at])  # 0 for a pixel that the walk has met before
            counts[0, np.uint32(level + mean)] += fresh
            counts[1, np.uint32(WHITE + level - mean)] += fresh
            pixels += fresh
            darkest = min(darkest, level, mean)
            brightest = max(brightest, level, mean)
    if pixels:
        return pixels, darkest, brightest

    # The sector is too small to own a pixel, so the stop at its middle stands in.
    middle = min((inner + outer) // 2, len(first) - 1), (start + stop) // 2
    level = int(centre[middle])
    mean = int(around[middle])
    counts[0, level + mean] = counts[1, WHITE + level - mean] = 1
    return 1, min(level, mean), max(level, mean)


@compiled
def _histograms(
    centre: Image, around: Image, first: Mask, radii: Integers, degrees: Integers
) -> Floats:
    """(2, sectors, 511): the shares of the sums, and those of the differences."""
    wedges = len(degrees) - 1
    sectors = (len(radii) - 1) * wedges
    shares = np.zeros((2, sectors, BINS))
    for sector in range(sectors):
        ring, wedge = divmod(sector, wedges)
        box = radii[ring], radii[ring + 1], degrees[wedge], degrees[wedge + 1]
        n, darkest, brightest = _count(centre, around, first, box, shares[:, sector])
        for i in range(2 * darkest, 2 * brightest + 1):  # only these bins can be occupied
            shares[0, sector, i] /= n
            shares[1, sector, WHITE + i - darkest - brightest] /= n
    return shares


@compiled
def _statistics(
    centre: Image, around: Image, first: Mask, radii: Integers, degrees: Integers, limit: int
) -> Floats:
    """Table I, from whole counts. As in the paper, i is a sum and j a difference."""
    rings = len(radii) - 1
    wedges = len(degrees) - 1
    statistics = np.empty((rings, wedges, 7))
    counts = np.zeros((2, BINS), np.int32)
    closeness = (limit >= DIFFERENCES) / (1 + DIFFERENCES**2)
    # With counts c that add up to n, entropy is log n - Σ c log c / n: no logarithm per bin.
    most_pixels = np.diff(radii).max() * np.diff(degrees).max()
    c = np.arange(most_pixels + 2)
    c_log_c = c * np.log(np.maximum(c, 1))

    for ring in range(rings):
        for wedge in range(wedges):
            box = radii[ring], radii[ring + 1], degrees[wedge], degrees[wedge + 1]
            n, darkest, brightest = _count(centre, around, first, box, counts)

            sum_i = sum_i_squared = sum_j_squared = 0
            sum_energy = difference_energy = 0
            sum_c_log_c = sum_closeness = 0.0
            # Only these bins can be occupied, and only they need emptying for the next sector.
            for i in range(2 * darkest, 2 * brightest + 1):
                j = i - darkest - brightest
                sum_bin = np.uint32(i)
                difference_bin = np.uint32(WHITE + j)
                sums = int(counts[0, sum_bin])
                differences = int(counts[1, difference_bin])
                counts[0, sum_bin] = counts[1, difference_bin] = 0
                sum_i += i * sums
                sum_i_squared += i * i * sums
                sum_j_squared += j * j * differences
                sum_energy += sums * sums
                difference_energy += differences * differences
                sum_c_log_c += c_log_c[np.uint32(sums)] + c_log_c[np.uint32(differences)]
                sum_closeness += closeness[difference_bin] * differences

            mean_sum = sum_i / n
            variance_of_sums = (sum_i_squared - mean_sum * sum_i) / n
            mean = mean_sum / 2
            contrast = sum_j_squared / n
            variance = (variance_of_sums + contrast) / 2
            correlation = (variance_of_sums - contrast) / 2
            energy = (sum_energy / n / n) * (difference_energy / n / n)
            entropy = (2 * c_log_c[n] - sum_c_log_c) / n
            homogeneity = sum_closeness / n
            table_one = mean, variance, energy, correlation, entropy, contrast, homogeneity
            for column in range(7):
                statistics[ring, wedge, column] = table_one[column]
    return statistics
