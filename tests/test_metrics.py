"""The metrics, against pyeer, SciPy and cases worked out on paper."""

import numpy as np
import pandas as pd
import pytest
from pyeer.eer_stats import calculate_roc, get_decidability_value, get_eer_values
from scipy.stats import binomtest

from irislib.errors import ParameterError
from irislib.evaluation import metrics
from irislib.evaluation.scores import Scores


def pyeer_eer(genuine, impostor):
    _, fmr, fnmr = calculate_roc(genuine, impostor, ds_scores=True)
    return get_eer_values(fmr, fnmr)[-1]


@pytest.mark.parametrize("seed", range(25))
def test_eer_and_d_prime_agree_with_pyeer(seed):
    rng = np.random.default_rng(seed)
    genuine = rng.normal(10, 1, rng.integers(20, 200))
    impostor = rng.normal(rng.uniform(10.5, 17), 1.3, rng.integers(20, 900))
    d_prime = get_decidability_value(genuine.mean(), genuine.std(), impostor.mean(), impostor.std())
    ours = Scores.of(genuine), Scores.of(impostor)
    assert metrics.eer(*ours) == pytest.approx(pyeer_eer(genuine, impostor), abs=1e-12)
    assert metrics.d_prime(*ours) == pytest.approx(d_prime)


@pytest.mark.parametrize("seed", range(10))
def test_tied_scores_never_give_a_better_eer_than_pyeer(seed):
    rng = np.random.default_rng(seed)
    genuine, impostor = rng.integers(0, 5, 60).astype(float), rng.integers(2, 8, 300).astype(float)
    reference = pyeer_eer(genuine, impostor)
    assert metrics.eer(Scores.of(genuine), Scores.of(impostor)) >= reference - 1e-12


@pytest.mark.parametrize(
    ("genuine", "impostor", "expected"),
    [
        ([1, 2], [3, 4], 0),
        ([3, 4], [1, 2], 1),
        ([7, 7], [7, 7, 7], 0.5),
        ([np.inf], [np.inf], 0.5),
        ([1, 3], [2, 4], 0.5),
        ([1, 1, 1, np.inf], [2, 3, 4, 5], 0.25),
    ],
)
def test_eer_on_paper(genuine, impostor, expected):
    assert metrics.eer(Scores.of(genuine), Scores.of(impostor)) == expected


def test_rates_without_data_are_nan():
    some, none = Scores.of([1.0, 2.0]), Scores.of([])
    for pair in ((some, none), (none, some), (none, none)):
        assert np.isnan([metrics.eer(*pair), metrics.d_prime(*pair)]).all()
        assert np.isnan(metrics.fnmr_at(*pair, 0.01))


@pytest.mark.parametrize("seed", range(10))
def test_fnmr_at_agrees_with_trying_every_threshold(seed):
    rng = np.random.default_rng(seed)
    genuine, impostor = rng.normal(0, 9, 80).round(), rng.normal(25, 9, 1000).round()
    for fmr in (0.1, 0.01, 0.001):
        allowed = [t for t in range(-99, 99) if np.mean(impostor <= t) <= fmr]
        expected = np.mean(genuine > max(allowed))
        assert metrics.fnmr_at(Scores.of(genuine), Scores.of(impostor), fmr) == pytest.approx(
            expected
        )


def test_det_never_accepts_an_incomparable_pair():
    curve = metrics.det(Scores.of([1, np.inf]), Scores.of([1, 2]))
    assert curve.to_numpy().tolist() == [[-np.inf, 0, 1], [1, 0.5, 0.5], [2, 1, 0.5]]


@pytest.mark.parametrize(("successes", "n"), [(0, 7), (7, 7), (1, 2), (374, 384), (1157, 1205)])
def test_wilson_agrees_with_scipy(successes, n):
    expected = binomtest(successes, n).proportion_ci(method="wilson")
    assert metrics.wilson(successes, n) == pytest.approx(tuple(expected))


@pytest.mark.parametrize(("wins", "losses"), [(0, 5), (9, 2), (4, 4), (120, 90)])
def test_mcnemar_agrees_with_scipy(wins, losses):
    first = [True] * wins + [False] * losses + [True, False]
    second = [False] * wins + [True] * losses + [True, False]
    expected = wins, losses, binomtest(wins, wins + losses).pvalue
    assert metrics.mcnemar(first, second) == pytest.approx(expected)


def test_methods_that_never_disagree_do_not_differ():
    assert metrics.mcnemar([True, False], [True, False]) == (0, 0, 1)


def test_the_papers_far_on_paper():
    labels, predicted = pd.Series(list("aaabbc")), pd.Series(["a", "b", "", "b", "a", "a"])
    # Class a draws 2 of 3 outsiders and weighs 3/6; class b draws 1 of 4 and weighs 2/6.
    assert metrics.paper_far(labels, predicted) == pytest.approx(2 / 3 * 3 / 6 + 1 / 4 * 2 / 6)


@pytest.mark.parametrize("rate", [0, 1, 5, -0.1, "1%", np.nan])
def test_a_rate_must_be_a_fraction(rate):
    with pytest.raises(ParameterError, match="fmr"):
        metrics.fnmr_at(Scores.of([1]), Scores.of([2]), rate)
