"""Intervals cover and the paired test keeps its size. benchmarks/coverage.py tries more cases."""

import numpy as np
import pytest
from joblib import parallel_config

from benchmarks.coverage import Population, simulated
from irislib import ParameterError, evaluate, verify
from irislib.evaluation import wilson
from irislib.evaluation.metrics import clustered_interval
from irislib.evaluation.verification import scoring


@pytest.fixture(autouse=True)
def no_files(monkeypatch):
    """The simulated sets have no images to search for copies, and are too small for threads."""
    monkeypatch.setattr(scoring, "copy_groups", lambda data, _: data.digests)
    with parallel_config(n_jobs=1):
        yield


@pytest.mark.parametrize(("noise", "bad"), [(0.3, 0.01), (0.55, 0.02)])
def test_intervals_hold_the_truth_and_equal_methods_raise_few_alarms(noise, bad):
    found = simulated(Population(noise, bad), people=20, draws=50)
    assert min(found["EER held"], found["FNMR held"]) >= 92
    assert max(found["EER alarms"], found["FNMR alarms"]) <= 8
    assert found["width"] < 12


def test_pairing_sees_a_gap_that_overlapping_intervals_hide():
    data, better, _ = Population(0.55, 0).draw(40, 0)
    check, rival = verify(data, better), verify(data, Population(0.65, 0).draw(40, 0)[1])
    gap = check.against(rival)
    assert rival.eer_interval[0] < check.eer_interval[1]
    assert gap.difference == check.eer - rival.eer
    assert gap.interval[0] < gap.difference < gap.interval[1] < 0 and gap.p_value < 0.01
    assert rival.against(check).p_value == pytest.approx(gap.p_value)
    assert check.against(rival, 0.01).difference == check.fnmr_at(0.01) - rival.fnmr_at(0.01)
    assert check.against(check) == (0, (0, 0), 1)
    with pytest.raises(ParameterError, match="same pairs"):
        check.against(verify(data.subset(range(100)), better))


def test_rank_1_allows_for_eyes_that_fail_whole():
    data, method, _ = Population(0.1, 0).draw(30, 0)
    held = []
    for seed in range(40):
        lost = np.repeat(np.random.default_rng(seed).random(30) < 0.05, 5)
        method._failed = lost
        result = evaluate(data, method)
        bounds = result.interval, wilson(result.hits, result.n)
        held.append([low <= 0.95 <= high for low, high in bounds])
    ours, independent = np.mean(held, axis=0)
    assert ours >= 0.92 and independent < 0.8


def test_people_who_fail_alike_still_leave_room_for_chance():
    data, method, _ = Population(0.1, 0, blinking=1).draw(8, 0)
    check = verify(data, method)
    low, high = wilson(32, 80)
    assert check.eer == pytest.approx(0.4, abs=0.001)
    for interval in (check.eer_interval, check.fnmr_interval(0.01)):
        assert interval[0] <= low and high <= interval[1]
    assert clustered_interval(1 / 6, 1e-33, 300, 20, 0.01)[0] == wilson(50, 300)[0]
    assert simulated(Population(0.3, 0, blinking=0.9), people=4, draws=20)["EER held"] >= 95


def test_a_paired_test_needs_the_very_same_pairs():
    data, method, _ = Population(0.55, 0).draw(4, 0)
    genuine = [("0", "1"), ("5", "6"), ("10", "11")]
    # The same images, each as often, and only the impostors' partners swapped.
    one, other = [("0", "5"), ("1", "10")], [("0", "10"), ("1", "5")]
    check = verify(data, method, genuine + one)
    assert check.against(verify(data, method, [pair[::-1] for pair in one + genuine])).p_value == 1
    with pytest.raises(ParameterError, match="same pairs"):
        check.against(verify(data, method, genuine + other))
