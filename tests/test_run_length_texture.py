"""Run-length matrices and features, against a case on paper and against nyxus."""

import numpy as np
import pytest

from irislib.errors import ParameterError
from irislib.methods.run_length.texture import run_length_features, run_length_matrix

BLOCK = [[1, 1, 2, 2], [1, 1, 1, 3], [3, 3, 3, 3]]
NYXUS_NAMES = ("SRE", "LRE", "LRLGLE", "SRHGLE", "SRLGLE", "LRHGLE", "HGLRE", "LGLRE")


def random_block(seed):
    """Any shape, from noise to long runs; every third block has masked pixels."""
    rng = np.random.default_rng(seed)
    height, width = rng.integers(4, 25, 2)
    levels = rng.integers(1, rng.choice([2, 4, 8, 32]) + 1, (height, width))
    levels = levels.repeat(rng.integers(1, 4), 0).repeat(rng.integers(1, 4), 1)[:height, :width]
    return levels * (rng.random(levels.shape) > (0.25 if seed % 3 == 0 else 0))


def test_a_block_counted_on_paper():
    assert run_length_matrix(BLOCK).tolist() == [[0, 1, 1, 0], [0, 1, 0, 0], [1, 0, 0, 1]]
    assert run_length_matrix(BLOCK, 90).tolist() == [[1, 2, 0], [2, 0, 0], [3, 1, 0]]
    features = run_length_features(BLOCK)
    assert features[0] == pytest.approx((1 / 4 + 1 / 4 + 1 / 9 + 1 + 1 / 16) / 5)
    assert features[9] == pytest.approx((6 * 1 + 3 * 4) / 9)


@pytest.mark.parametrize("seed", range(60))
def test_the_features_agree_with_nyxus(seed):
    levels = random_block(seed)
    nyxus = pytest.importorskip("nyxus", reason="nyxus has no build for this Python")
    oracle = nyxus.Nyxus(
        [f"GLRLM_{name}" for name in NYXUS_NAMES], ibsi=True, n_feature_calc_threads=1
    )
    row = oracle.featurize(levels.astype(np.uint32), (levels > 0).astype(np.uint32)).iloc[0]
    expected = [row[f"GLRLM_{name}_{angle}"] for angle in (0, 90) for name in NYXUS_NAMES]
    np.testing.assert_allclose(run_length_features(levels), expected, rtol=0, atol=1e-9)


@pytest.mark.parametrize("seed", range(12))
def test_the_matrix_holds_every_pixel_and_gives_the_features(seed):
    levels = random_block(seed)
    for angle, lrhge in ((0, 5), (90, 13)):
        matrix = run_length_matrix(levels, angle)
        i, j = np.indices(matrix.shape) + 1
        assert (matrix * j).sum() == np.count_nonzero(levels)
        assert run_length_features(levels)[lrhge] == pytest.approx(
            (matrix * i**2 * j**2).sum() / matrix.sum()
        )


def test_constant_and_masked_blocks_are_finite():
    one_run = [1 / 400, 400, 400 / 9, 9 / 400, 1 / 3600, 3600, 9, 1 / 9]
    np.testing.assert_allclose(run_length_features(np.full((20, 20), 3)), one_run * 2)
    assert run_length_features(np.zeros((20, 20), int)).tolist() == [0] * 16
    assert run_length_features([[1]]).tolist() == [1] * 16


@pytest.mark.parametrize("levels", [[1, 2], [[0.5]], [[-1]], [[2**40]], np.ones((0, 3), int)])
def test_what_is_not_levels_is_refused(levels):
    with pytest.raises(ParameterError, match="levels"):
        run_length_features(levels)
