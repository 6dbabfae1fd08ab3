"""ARP and SDH against the paper's equations, written out slowly, and against other references."""

import math
from collections import Counter

import numpy as np
import pytest
from skimage.feature import graycomatrix, graycoprops

from irislib.methods.sdh import DIFFERENCES, SUMS, Pairs, histograms, pair_up, sector_statistics
from irislib.segmentation.sectors import Annulus, Walk, polar_walk, sector_map


def table_one(sums, differences, limit=255):
    """Eqs. 5-8 and Table I, symbol for symbol."""
    p_s = {i: count / len(sums) for i, count in Counter(sums).items()}
    p_d = {j: count / len(differences) for j, count in Counter(differences).items()}
    mu = sum(i * p for i, p in p_s.items()) / 2
    about_mean = sum((i - 2 * mu) ** 2 * p for i, p in p_s.items())
    contrast = sum(j**2 * p for j, p in p_d.items())
    return [
        mu,
        (about_mean + contrast) / 2,
        sum(p**2 for p in p_s.values()) * sum(p**2 for p in p_d.values()),
        (about_mean - contrast) / 2,
        -sum(p * math.log(p) for p in p_s.values()) - sum(p * math.log(p) for p in p_d.values()),
        contrast,
        sum(p / (1 + j**2) for j, p in p_d.items() if j <= limit),
    ]


def literal_statistics(image, annulus, m, n, neighbours, rounding, limit):
    """Section III-A one pixel at a time, sharing no code with irislib."""
    x0, y0, inner, outer = annulus

    def pixel(rho, theta):
        x = x0 + rho * math.cos(math.radians(theta))
        y = y0 - rho * math.sin(math.radians(theta))
        return math.floor(y + 0.5), math.floor(x + 0.5)

    def level(row, column):
        height, width = image.shape
        return int(image[min(max(row, 0), height - 1), min(max(column, 0), width - 1)])

    vectors = {(k, i): ([], []) for k in range(m) for i in range(n)}
    visited = set()
    for rho in np.arange(inner, outer):
        for theta in range(360):
            row, column = here = pixel(rho, theta)
            if here in visited:
                continue
            visited.add(here)
            step = 1
            while step < 180 and pixel(rho, theta + step) == here:
                step += 1
            if neighbours == "polar":
                v = [pixel(rho + 1, theta + turn) for turn in (-step, 0, step)]
                v.append(pixel(rho, theta + step))
            else:
                v = [(row + a, column + b) for a, b in [(-1, -1), (-1, 0), (-1, 1), (0, 1)]]
            mean = sum(level(*at) for at in v) / 4
            mean = math.floor(mean + 0.5 if rounding == "half-up" else mean)
            sums, differences = vectors[int((rho - inner) / (outer - inner) * m), theta * n // 360]
            sums.append(level(*here) + mean)
            differences.append(level(*here) - mean)
    return [[table_one(*vectors[k, i], limit) for i in range(n)] for k in range(1, m - 1)]


@pytest.mark.parametrize("seed", range(12))
def test_statistics_agree_with_a_literal_transcription(seed):
    rng = np.random.default_rng(seed)
    image = rng.integers(0, rng.choice([4, 40, 256]), (90, 110), dtype=np.uint8)
    inner = rng.uniform(3, 20) if seed % 4 else 0.0
    # Many of these reach past the frame.
    annulus = Annulus(*rng.uniform(30, 70, 2), inner, inner + rng.uniform(25, 60))
    m, n = int(rng.integers(3, 9)), int(rng.choice([1, 7, 18]))
    neighbours = "cartesian" if seed % 3 == 2 else "polar"
    rounding = "down" if seed % 5 == 4 else "half-up"
    limit = 3 if seed % 2 else 255

    pairs = pair_up(image, polar_walk(annulus), neighbours, rounding)

    expected = literal_statistics(image, annulus, m, n, neighbours, rounding, limit)
    np.testing.assert_allclose(sector_statistics(pairs, m, n, limit), expected, 1e-9, 1e-9)


def one_sector(centre, around):
    """Pairs whose only kept sector, at 3 rings by 1, holds just these pixels."""
    levels = np.zeros((2, 3, 360), np.uint8)
    first = np.zeros((3, 360), bool)
    levels[:, 1, : len(centre)] = centre, around
    first[1, : len(centre)] = True
    walk = polar_walk(Annulus(0, 0, 100, 103))
    return Pairs(Walk(walk.annulus, walk.rows, walk.columns, walk.stride, first), *levels)


def test_a_sector_worked_out_on_paper():
    # Pixels 10 10 12 16 and means 10 10 10 14 give sums 20 20 22 30 and differences 0 0 2 2.
    # 2μ = 23, so the sums' spread is (9 + 9 + 1 + 49) / 4 = 17; contrast is (4 + 4) / 4 = 2.
    pairs = one_sector([10, 10, 12, 16], [10, 10, 10, 14])

    (p_sum,), (p_difference,) = histograms(pairs, 3, 1)

    assert {i: p for i, p in zip(SUMS, p_sum, strict=True) if p} == {20: 0.5, 22: 0.25, 30: 0.25}
    assert {j: p for j, p in zip(DIFFERENCES, p_difference, strict=True) if p} == {0: 0.5, 2: 0.5}
    assert sector_statistics(pairs, 3, 1)[0, 0] == pytest.approx(
        [11.5, (17 + 2) / 2, 3 / 8 * 1 / 2, (17 - 2) / 2, 2.5 * math.log(2), 2, 1 / 2 + 1 / 10]
    )


def test_neighbours_worked_out_on_paper():
    # At three o'clock and radius 60, a degree is 1.05 px: outwards is right, and onwards is up.
    image = np.zeros((5, 70), np.uint8)
    image[1:4, 60:62] = [[40, 30], [100, 20], [255, 12]]
    walk = polar_walk(Annulus(0, 2, 60, 61))

    assert pair_up(image, walk).centre[0, 0] == 100
    assert pair_up(image, walk).around[0, 0] == 26  # (12 + 20 + 30 + 40) / 4 = 25.5
    assert pair_up(image, walk, rounding="down").around[0, 0] == 25
    assert pair_up(image, walk, "cartesian").around[0, 0] == 23  # (0 + 40 + 30 + 20) / 4 = 22.5


def test_five_statistics_are_exactly_those_of_the_co_occurrence_matrix():
    row = np.random.default_rng(0).integers(0, 256, 300, dtype=np.uint8)
    matrix = graycomatrix(row[None], [1], [0], symmetric=True, normed=True)
    names = "mean", "variance", "correlation", "contrast", "homogeneity"
    expected = {name: graycoprops(matrix, name).item() for name in names}
    expected["correlation"] *= expected["variance"]

    mean, variance, _, correlation, _, contrast, homogeneity = sector_statistics(
        one_sector(row[:-1], row[1:]), 3, 1
    )[0, 0]

    # Unser's variance and correlation are the sums over both pixels of a pair.
    ours = [mean, variance / 2, correlation / 2, contrast, homogeneity]
    assert ours == pytest.approx(list(expected.values()))


def test_the_extreme_bins_are_reached():
    (p_sum,), (p_difference,) = histograms(one_sector([255, 0, 255, 0], [255, 0, 0, 255]), 3, 1)
    assert p_sum[[0, 255, 510]].tolist() == [0.25, 0.5, 0.25]
    assert p_difference[[0, 255, 510]].tolist() == [0.25, 0.5, 0.25]


def test_the_walk_takes_each_pixel_once():
    walk = polar_walk(Annulus(50.3, 49.6, 6.2, 40))
    stops = np.stack([walk.rows[:-1], walk.columns[:-1]], axis=-1)
    taken = stops[walk.first]
    assert (
        len(np.unique(taken, axis=0)) == len(taken) == len(np.unique(stops.reshape(-1, 2), axis=0))
    )


def test_the_drawn_sectors_are_the_walked_ones():
    annulus = Annulus(200.4, 199.7, 50, 190)
    drawn = sector_map((400, 400), annulus, 6, 8)
    image = (drawn + 1).astype(np.uint8)
    pairs = pair_up(image, polar_walk(annulus))

    assert np.unique(drawn).tolist() == list(range(-1, 32))
    assert histograms(pairs, 6, 8)[0].argmax(axis=1).tolist() == list(range(2, 66, 2))


@pytest.mark.parametrize("outer", [4, 5, 5.5, 9])
def test_sectors_smaller_than_a_pixel_describe_the_nearest_one(outer):
    pairs = pair_up(np.full((20, 20), 77, np.uint8), polar_walk(Annulus(10, 10, 5, outer)))
    statistics = sector_statistics(pairs, 20, 360).reshape(-1, 7)
    np.testing.assert_allclose(statistics, [[77, 0, 1, 0, 0, 0, 1]] * (18 * 360), atol=1e-12)
