"""Sum and difference histograms (SDH) of ARP sectors, and their seven statistics."""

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
        total += 2
    return Pairs(walk, levels[:-1], (total // 4).astype(np.uint8))


def histograms(pairs: Pairs, rings: Rings, sectors: int) -> tuple[Floats, Floats]:
    """Every kept sector's probabilities over `SUMS` and over `DIFFERENCES` (eqs. 5-8).

    Each is (kept sectors, 511), in the order of `irislib.segmentation.sectors.sector_map`.
    """
    radii, degrees = pairs.walk.borders(rings, sectors)
    p_s, p_d = _histograms(pairs.centre, pairs.around, pairs.walk.first, radii, degrees)
    return p_s, p_d


def sector_statistics(
    pairs: Pairs, rings: Rings, sectors: int, homogeneity_limit: int = WHITE
) -> Floats:
    """The paper's Table I for every kept sector, with entropy in nats.

    A sector too small to own a pixel is described by the stop at its middle.
    `homogeneity_limit` is the largest difference that homogeneity sums over.

    Returns
    -------
    float64, (rings - 2, sectors, 7)
        The last axis is in the order of `STATISTICS`.
    """
    radii, degrees = pairs.walk.borders(rings, sectors)
    return _statistics(
        pairs.centre, pairs.around, pairs.walk.first, radii, degrees, homogeneity_limit
    )


@compiled
def _polar_total(levels: Image, stride: Integers) -> Integers:
    total = np.empty(stride.shape, np.uint16)
    for i in range(len(stride)):
        here = levels[i]
        outside = levels[i + 1]
        for j in range(DEGREES):
            behind = j - stride[i, j]  # a negative index wraps round the circle
            ahead = j + stride[i, j] - DEGREES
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
    """Add a box of stops to both histograms; return the pixels, and the levels' extremes."""
    inner, outer, start, stop = box
    pixels = 0
    darkest = WHITE
    brightest = 0
    for i in range(inner, outer):
        for j in range(start, stop):
            at = np.uint32(i), np.uint32(j)  # unsigned indices skip numba's wrap-around test
            level = int(centre[at])
            mean = int(around[at])
            fresh = int(first[at])
            counts[0, np.uint32(level + mean)] += fresh
            counts[1, np.uint32(WHITE + level - mean)] += fresh
            pixels += fresh
            darkest = min(darkest, level, mean)
            brightest = max(brightest, level, mean)
    if pixels:
        return pixels, darkest, brightest
    middle = min((inner + outer) // 2, len(first) - 1), min((start + stop) // 2, DEGREES - 1)
    level = int(centre[middle])
    mean = int(around[middle])
    counts[0, level + mean] = counts[1, WHITE + level - mean] = 1
    return 1, min(level, mean), max(level, mean)


@compiled
def _histograms(
    centre: Image, around: Image, first: Mask, radii: Integers, degrees: Integers
) -> Floats:
    wedges = len(degrees) - 1
    shares = np.zeros((2, (len(radii) - 1) * wedges, BINS))
    for sector in range(shares.shape[1]):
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
    statistics = np.empty((len(radii) - 1, len(degrees) - 1, 7))
    counts = np.zeros((2, BINS), np.int32)
    closeness = (limit >= DIFFERENCES) / (1 + DIFFERENCES**2)
    # With counts c that add up to n, entropy is log n - Σ c log c / n: no logarithm per bin.
    possible = np.arange(np.diff(radii).max() * np.diff(degrees).max() + 2)
    c_log_c = possible * np.log(np.maximum(possible, 1))
    for ring in range(len(radii) - 1):
        for wedge in range(len(degrees) - 1):
            box = radii[ring], radii[ring + 1], degrees[wedge], degrees[wedge + 1]
            n, darkest, brightest = _count(centre, around, first, box, counts)
            total = squares = difference_squares = sum_energy = difference_energy = 0
            information = homogeneity = 0.0
            # Only these bins can be occupied, and only they need emptying for the next sector.
            for i in range(2 * darkest, 2 * brightest + 1):
                j = i - darkest - brightest
                sum_bin = np.uint32(i)
                difference_bin = np.uint32(WHITE + j)
                s = int(counts[0, sum_bin])
                d = int(counts[1, difference_bin])
                counts[0, sum_bin] = counts[1, difference_bin] = 0
                total += i * s
                squares += i * i * s
                difference_squares += j * j * d
                sum_energy += s * s
                difference_energy += d * d
                information += c_log_c[np.uint32(s)] + c_log_c[np.uint32(d)]
                homogeneity += closeness[difference_bin] * d
            spread = (squares - total / n * total) / n
            contrast = difference_squares / n
            out = statistics[ring, wedge]
            out[0] = total / n / 2
            out[1] = (spread + contrast) / 2
            out[2] = (sum_energy / n / n) * (difference_energy / n / n)
            out[3] = (spread - contrast) / 2
            out[4] = (2 * c_log_c[n] - information) / n
            out[5] = contrast
            out[6] = homogeneity / n
    return statistics
