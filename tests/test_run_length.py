"""The run-length method: its strip, its templates and its search."""

from statistics import fmean, pstdev

import numpy as np
import pytest

from irislib import RunLength
from irislib.datasets.synthetic import render
from irislib.errors import ParameterError
from irislib.methods.run_length import ALL_FEATURES
from irislib.methods.run_length.model import identified
from irislib.methods.run_length.search import (
    EVERY_SUBSET,
    SIZES,
    best_subset,
    score_subsets,
    subset_hits,
)
from irislib.methods.run_length.strip import block_weights, enhance, noise_shares, quantise
from irislib.methods.run_length.texture import run_length_features
from irislib.segmentation import Eye

CLEAR = np.ones((56, 362), bool)


def gallery(classes=6, each=4, signal=1.0, seed=0):
    """Templates with no noisy pixels, whose classes differ by `signal` standard deviations."""
    rng = np.random.default_rng(seed)
    centres = (signal * rng.standard_normal((classes, 17, 60))).repeat(each, axis=0)
    templates = (centres + rng.standard_normal(centres.shape)).astype(np.float32)
    templates[:, 0] = 0
    return templates, np.arange(classes).repeat(each).astype(str)


def test_enhancement_removes_uneven_light():
    texture = np.random.default_rng(0).normal(100, 10, CLEAR.shape)
    lit = texture * (1 + 0.4 * np.sin(np.linspace(0, 2 * np.pi, 362))) + 20

    def agreement(local):
        a, b = (quantise(enhance(strip, CLEAR, local=local), 4) for strip in (texture, lit))
        return (a == b).mean()

    assert agreement(local=True) > 0.9 > 0.5 > agreement(local=False)
    shares = np.bincount(quantise(enhance(lit, CLEAR), 4, "nearest").ravel())[1:] / lit.size
    assert shares == pytest.approx([0.25] * 4, abs=0.02)


def test_noisy_pixels_do_not_steer_the_enhancement():
    strip = np.random.default_rng(0).normal(100, 10, CLEAR.shape)
    usable = CLEAR.copy()
    usable[20:, 50:130] = False
    with_lid = np.where(usable, strip, 250)
    np.testing.assert_allclose(enhance(with_lid, usable)[usable], enhance(strip, usable)[usable])


def test_quantisation_rounds_and_counts_from_one():
    values = np.array([0, 42, 43, 127, 128, 212, 213, 255])
    assert quantise(values, 4, "nearest").tolist() == [1, 1, 2, 2, 3, 3, 4, 4]


def test_weights_follow_eq_1_and_the_95_per_cent_rule():
    usable = CLEAR.copy()
    usable[:19, :20] = False
    alpha = noise_shares(usable)
    assert alpha[[0, 1, 20, 21, 2]].tolist() == [380 / 400, 38 / 400, 20 / 400, 2 / 400, 0]
    weights = block_weights(alpha, 3)
    assert weights[0] == 0
    decay = np.exp(-3 * alpha[1:])
    np.testing.assert_allclose(weights[1:], 1 - (1 - decay) / (1 + decay))


def test_a_template_holds_the_features_of_overlapping_blocks():
    image, eye = render(1, 1)
    method = RunLength(qstep=6)
    levels = quantise(method.strip(image, eye)[0], 6)
    corners = [(top, left) for top in range(0, 73, 18) for left in range(0, 703, 18)]
    expected = [run_length_features(levels[y : y + 20, x : x + 20]) for y, x in corners]
    np.testing.assert_allclose(method.encode(image, eye)[1:].T, expected, rtol=1e-6)
    methods = [method, RunLength(), RunLength(enhancement="global")]
    together = RunLength.encode_together(methods, image, eye)
    np.testing.assert_array_equal(together, [each.encode(image, eye) for each in methods])


def test_the_default_distance_is_eq_12_as_printed():
    templates, labels = gallery(classes=3, each=5)
    templates[:, 1:] *= np.arange(1, 17)[:, None]
    test, templates, labels = templates[0], templates[1:], labels[1:]
    distances = RunLength().enrol(templates, labels).distances([test])[0]
    for distance, person in zip(distances, "012", strict=True):
        total = 0
        for feature in (1, 4, 9, 10):
            sigma = pstdev(test[feature].tolist())  # "standard deviation for test image"
            for block in range(60):
                template = fmean(templates[labels == person, feature, block])  # eq. 11
                total += ((test[feature, block] - template) ** 2) ** 0.5 / sigma
        assert distance * 4 * 60 == pytest.approx(total, rel=1e-5)


@pytest.mark.parametrize("weights", ["both", "probe", "none"])
def test_weights_multiply_the_terms_and_neglected_blocks_stay_out_of_the_probes_sigma(weights):
    templates, labels = gallery(classes=2)
    templates[:, 0] = np.random.default_rng(1).uniform(0, 0.9, (8, 60))
    probe, own = templates[0].astype(float), templates[1:4].astype(float)
    probe[0, :7], probe[2, :7] = 380 / 400, 1000
    model = RunLength([2], mu=3, weights=weights).enrol(templates[1:], labels[1:])
    counted = slice(0 if weights == "none" else 7, None)
    terms = abs(probe[2] - own[:, 2].mean(axis=0))[counted] / probe[2, counted].std()
    of_probe, of_class = 1 - np.tanh(1.5 * np.array([probe[0], own[:, 0].mean(axis=0)]))
    weight = {"both": of_probe * of_class, "probe": of_probe, "none": np.ones(60)}[weights]
    assert model.distances([probe])[0, 0] == pytest.approx(fmean(terms, weight[counted]), rel=1e-5)


def test_truncation_leaves_the_top_level_to_white():
    assert quantise(np.array([0, 84, 86, 171, 254, 255]), 4, "down").tolist() == [1, 1, 2, 3, 3, 4]


def test_the_strip_is_tiled_exactly_by_its_blocks():
    method = RunLength(blocks=(2, 5))
    assert method.strip(*render(1, 1))[0].shape == (38, 92)
    assert method.encode(*render(1, 1)).shape == (17, 10)


def test_the_class_reading_divides_by_the_sigma_of_eq_11():
    templates, labels = gallery(classes=3, each=6)
    templates[:, 0] = np.random.default_rng(1).uniform(0, 0.9, (18, 60))
    probe, templates, labels = templates[0], templates[1:], labels[1:]
    probe[0, :7] = 0.96
    distances = RunLength((2, 11), "class", mu=3).enrol(templates, labels).distances([probe])[0]
    for distance, label in zip(distances, "012", strict=True):
        own = templates[labels == label].astype(float)
        terms, weights = [], []
        for block in range(7, 60):
            alphas = np.array([probe[0, block], fmean(own[:, 0, block])])
            for feature in (2, 11):
                values = own[:, feature, block].tolist()
                terms.append(abs(probe[feature, block] - fmean(values)) / pstdev(values))
                weights.append(np.prod(1 - np.tanh(3 * alphas / 2)))
        assert distance == pytest.approx(fmean(terms, weights), rel=1e-5)


@pytest.mark.parametrize(("each", "excluded"), [(6, False), (7, True)])
def test_the_outlier_rule_needs_seven_samples(each, excluded):
    templates, labels = gallery(classes=2, each=each)
    templates[0, 1, 0] = 1000
    model = RunLength([1], "class", mu=0).enrol(templates, labels)
    kept = templates[int(excluded) : each, 1, 0]
    assert model.means[0, 0, 0] == pytest.approx(kept.mean(), rel=1e-5)
    assert model.spreads[0, 0, 0] == pytest.approx(kept.std(), rel=1e-5)


def test_a_neglected_block_stays_out_of_its_template():
    templates, labels = gallery()
    templates[0, :, 5] = 1000
    templates[0, 0, 5] = 1
    model = RunLength(features=[1], mu=0).enrol(templates, labels)
    assert model.means[0, 0, 5] == pytest.approx(templates[1:4, 1, 5].mean())


def test_pooled_spread_estimates_the_variation_within_classes():
    model = RunLength(spread="pooled", mu=0).enrol(*gallery(classes=200, each=2, signal=5))
    assert model.spreads.mean() == pytest.approx(1, abs=0.02)
    assert (model.spreads == model.spreads[0]).all()


@pytest.mark.parametrize("spread", ["probe", "class", "pooled"])
@pytest.mark.parametrize("labels", ["aabbcc", "abcdef", "aaaaab", "aaaaaa"])
def test_degenerate_galleries_give_finite_distances(spread, labels):
    method = RunLength(features=ALL_FEATURES, spread=spread)
    image, eye = render(1, 1)
    usual = method.encode(image, eye)
    constant = method.encode(np.full_like(image, 90), eye)
    masked = method.encode(image, Eye(eye.pupil, eye.limbus, np.zeros_like(eye.mask)))
    probes = [usual, constant, masked]
    for templates in (
        [usual, usual, constant, constant, masked, masked],
        *([p] * 6 for p in probes),
    ):
        assert np.isfinite(method.enrol(templates, list(labels)).distances(probes)).all()


def test_a_class_with_one_sample_can_be_recognised():
    templates, labels = gallery(signal=2)
    model = RunLength().enrol(templates[3:], labels[3:])
    assert model.labels[model.distances(templates[:3]).argmin(axis=1)].tolist() == ["0"] * 3


def test_enrolment_chooses_steep_weights_when_noise_misleads():
    templates, labels = gallery(classes=12, signal=0.9)
    rng = np.random.default_rng(2)
    spoiled = rng.random((48, 60)) < 0.15
    templates += 30 * spoiled[:, None] * rng.standard_normal(templates.shape)
    templates[:, 0] = 0.3 * spoiled
    assert RunLength(spread="pooled").enrol(templates, labels).mu >= 10


def test_the_search_counts_what_each_subset_would_score():
    templates, labels = gallery(signal=0.35, each=8)
    model = RunLength(features=ALL_FEATURES, mu=0).enrol(templates[::2], labels[::2])
    hits = subset_hits(model, templates[1::2], labels[1::2])
    assert len(hits) == 16 + 120 + 560 + 1820
    assert len(set(hits)) > 5
    for index in range(0, len(EVERY_SUBSET), 13):
        alone = RunLength(features=EVERY_SUBSET[index], mu=0).enrol(templates[::2], labels[::2])
        genuine = labels[1::2, None] == alone.labels
        assert hits[index] == identified(alone.distances(templates[1::2]), genuine).sum()


def test_the_search_finds_the_feature_that_matters():
    templates, labels = gallery(signal=0)
    templates[:, 13] = gallery(signal=3)[0][:, 13]
    hits = score_subsets(RunLength(), templates, labels)
    assert all(13 in best_subset(hits, size) for size in SIZES)
    assert 13 not in best_subset(hits, 4, worst=True)


def test_a_tie_is_a_miss():
    genuine = np.array([[True, False]] * 3)
    assert identified(np.array([[1, 2], [2, 2], [3, 2]]), genuine).tolist() == [True, False, False]


def test_spelling_does_not_matter():
    assert RunLength(features=range(1, 4)) == RunLength(features=np.array([3, 1, 2]))


@pytest.mark.parametrize(
    "bad",
    [
        *({"features": features} for features in ((), (0, 1), (17,), (1, 1), 4, "14", (1.5,))),
        *({"qstep": qstep} for qstep in (1, 257, 4.5)),
        *({"mu": mu} for mu in (-1, float("nan"), "5")),
        {"spread": "all"},
        {"blocks": (3,)},
        {"blocks": (0, 20)},
        {"rounding": "up"},
        {"enhancement": None},
    ],
)
def test_bad_parameters_are_named(bad):
    with pytest.raises(ParameterError, match=next(iter(bad))):
        RunLength(**bad)
