"""Disturbances, photometric normalisation, and the tables and charts built on them."""

import sys
from dataclasses import dataclass, replace
from io import BytesIO

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest

from irislib import ArpSdh, Circle, Eye, ParameterError, RunLength, evaluate, load_dataset, paths
from irislib.course import live, mark_recorded, true_circles
from irislib.datasets.synthetic import render
from irislib.display.scores import compare_methods, threshold_explorer
from irislib.evaluation import evaluate_templates, experiments, robustness, split
from irislib.methods.normalised import DEVIATION, MEAN, NORMALISATIONS, Normalised, normalise
from irislib.pipeline.keys import key_of

LIMBUS = Circle(60, 50, 40)
EYE = Eye(Circle(60, 50, 10), LIMBUS, LIMBUS.disc((100, 140)))


@pytest.fixture(scope="module")
def data():
    return load_dataset("synthetic").subset(range(24))


def spot(x, y):
    return Circle(x, y, 2).disc(EYE.mask.shape).astype(np.uint8) * 255


def centre_and_spread(image):
    y, x = np.indices(image.shape)
    centre = np.average(x, weights=image), np.average(y, weights=image)
    return centre, np.average((x - centre[0]) ** 2, weights=image)


def test_rotation_turns_about_the_pupil():
    centre, _ = centre_and_spread(robustness.rotate(spot(80, 50), EYE, 30))
    assert centre == pytest.approx((60 + 20 * np.cos(np.pi / 6), 40), abs=0.1)


def test_blur_is_measured_against_the_iris():
    _, before = centre_and_spread(spot(60, 50))
    _, after = centre_and_spread(robustness.blur(spot(60, 50), EYE, 5))
    assert np.sqrt(after - before) == pytest.approx(0.05 * 40, abs=0.15)


def test_the_lid_covers_the_stated_share_of_the_height():
    image = np.where(EYE.mask, 20, 200).astype(np.uint8)
    assert np.flatnonzero(robustness.occlude(image, EYE, 25)[:, 60] == 20)[0] == 10 + 80 // 4


def test_brightness_clips_rather_than_wraps():
    assert robustness.brighten(np.uint8([[0, 100, 250]]), EYE, 130).tolist() == [[0, 130, 255]]


def test_misplaced_circles_take_their_mask_along():
    moved = robustness.misplace(EYE, 10, np.pi / 2)
    assert moved.limbus == pytest.approx((60, 54, 40))
    assert np.array_equal(moved.mask, Circle(60, 54, 40).disc(EYE.mask.shape))


def test_a_curve_starts_at_the_clean_result_and_counts_failures_as_misses(data):
    black = {"brightness": robustness.DISTURBANCES["brightness"]._replace(levels=(0,))}
    curve = robustness.curves(data, {"ours": ArpSdh()}, disturbances=black).set_index("level")
    clean = evaluate(data, ArpSdh()).probes.loc[split(data)[0].probes, "rank"] == 1
    assert curve.loc[100, "rank1"] == 100 * clean.mean() > 0
    assert curve.loc[0, ["probes", "rank1", "failure_to_acquire"]].tolist() == [4, 0, 100]


@pytest.mark.parametrize("how", NORMALISATIONS)
def test_normalisation_undoes_a_dimmer_lamp(how):
    image, eye = render(1, 1)
    bright, dim = (
        normalise(each, eye, how) for each in (image, robustness.brighten(image, eye, 60))
    )
    assert np.abs(bright.astype(int) - dim)[eye.mask].mean() < 3
    assert bright[eye.mask].mean(axis=0) == pytest.approx([MEAN] * 3, abs=3)
    if how != "brightness":
        assert bright[eye.mask].std(axis=0) == pytest.approx([DEVIATION] * 3, abs=3)


@pytest.mark.parametrize("how", NORMALISATIONS)
def test_normalisation_survives_a_black_image_and_an_empty_mask(how):
    hidden = replace(EYE, mask=np.zeros_like(EYE.mask))
    assert np.ptp(normalise(np.zeros(EYE.mask.shape, np.uint8), hidden, how)) == 0


def test_a_normalised_method_is_cached_only_if_the_inner_one_is():
    @dataclass(frozen=True)
    class Outside(ArpSdh):
        pass

    variants = [Normalised(ArpSdh(rings), how) for rings in (6, 8) for how in NORMALISATIONS]
    assert len(set(map(key_of, variants)) - {None}) == 6
    assert key_of(Normalised(Outside())) is None
    with pytest.raises(ParameterError, match="choose from brightness"):
        Normalised(ArpSdh(), "gamma")


def test_methods_share_a_spoilt_template_only_if_they_encode_alike(data):
    methods = {"paper": RunLength(), "all": RunLength(range(1, 17)), "fine": RunLength(qstep=32)}
    blur = {"blur": robustness.DISTURBANCES["blur"]._replace(levels=(2,))}
    together = robustness.curves(data, methods, disturbances=blur)
    alone = [robustness.curves(data, {n: m}, disturbances=blur) for n, m in methods.items()]
    pd.testing.assert_frame_equal(together, pd.concat(alone, ignore_index=True))


def test_the_first_wedges_are_the_half_above_the_pupil():
    image = np.zeros(EYE.mask.shape, np.uint8)
    image[:50] = 200
    means = ArpSdh().encode(image, EYE).reshape(10, 18, 7)[..., 0]  # as notebook 08c slices it
    assert (np.median(means[:, :9]), np.median(means[:, 9:])) == (200, 0)


def test_true_circles_that_need_h5py_are_left_out_with_the_remedy(data, tmp_path, monkeypatch):
    monkeypatch.setenv("IRISLIB_DATA", str(tmp_path))
    monkeypatch.setitem(sys.modules, "h5py", None)
    interval = replace(data, name="casia-interval", known="casia-interval")
    assert true_circles(interval).empty
    (tmp_path / "casia-interval-circles").mkdir()
    (tmp_path / "casia-interval-circles" / "Interval.zip").touch()
    with pytest.warns(UserWarning, match="extra irisseg"):
        assert true_circles(interval).empty


def test_recorded_rows_are_labelled_never_rewritten_and_yield_to_whole_real_ones(
    data, tmp_path, monkeypatch
):
    monkeypatch.setattr(paths, "REFERENCE", tmp_path / "reference")
    table, real = pd.DataFrame({"rate": [1.5]}), replace(data, name="mmu", known="mmu", whole=True)
    experiments.gather("trial", [(real, table)], paths.REFERENCE)
    shown = experiments.gather("trial", [(data, table)], tmp_path)
    assert shown[["dataset", "recorded"]].to_numpy().tolist() == [
        ["synthetic", False],
        ["mmu", True],
    ]
    assert mark_recorded(shown)["dataset"].tolist() == ["synthetic", "mmu (recorded)"]
    assert live(shown)["dataset"].tolist() == ["synthetic"]
    saved = pd.read_csv(tmp_path / "experiments" / "trial.csv")
    assert saved.to_dict("records") == [{"dataset": "synthetic", "rate": 1.5}]
    partial = experiments.gather("trial", [(real.subset([0]), table)], "")
    assert mark_recorded(partial)["dataset"].tolist() == ["mmu (incomplete)", "mmu (recorded)"]
    assert experiments.gather("trial", [(real, table)], "")["recorded"].tolist() == [False]
    assert mark_recorded(experiments.gather("unknown", [], "")).empty


def test_charts_take_any_name_and_results_without_scores(data):
    noise = list(np.random.default_rng(0).normal(size=(len(data), 3)))
    results = {
        r"_$\noise$": evaluate_templates(data, ArpSdh(), noise),
        "failed": evaluate_templates(data, ArpSdh(), [None] * len(data)),
    }
    figure = compare_methods(results, "$^$")
    figure.savefig(BytesIO(), dpi=20)
    assert len(figure.subfigs[0].legends[0].get_texts()) == 2
    plt.close(figure)
    explorer = threshold_explorer(results)
    before = explorer.picture.value
    explorer.controls["threshold"].value = 20
    assert explorer.picture.value != before
