"""A user's NumPy functions in the place of a method's steps."""

from dataclasses import dataclass, replace

import numpy as np
import pytest
from scipy.spatial.distance import cdist

import irislib
from irislib import ArpSdh, ParameterError, RunLength, evaluate, evaluate_many, segmentation
from irislib.datasets.synthetic import render
from irislib.methods import NearestNeighbour, Normalised
from irislib.methods.run_length.strip import quantise
from irislib.methods.run_length.texture import run_length_matrix
from irislib.pipeline import encode_all


@pytest.fixture(scope="module")
def data():
    return irislib.load_dataset("synthetic").subset(range(18))


@pytest.fixture(scope="module")
def sample():
    return render(1, 1)


def test_any_number_of_statistics_lie_where_the_seven_would(sample):
    def statistics(p_s, p_d):
        return {"contrast": p_d @ np.arange(-255, 256) ** 2, "mean": p_s @ np.arange(511) / 2}

    method = ArpSdh(40, 200, colour=True, statistics=statistics)  # some sectors own no pixel
    seven = replace(method, statistics=None).encode(*sample).reshape(-1, 7)
    np.testing.assert_allclose(method.encode(*sample).reshape(-1, 2), seven[:, [5, 0]], rtol=1e-6)
    assert method.statistic_names == ("contrast", "mean")


def test_borders_choose_the_pixels_of_each_ring(sample):
    def borders(inner, outer, rings):
        return np.linspace(inner, outer, 7)[[0, 2, 3, 6]]

    third_of_six = ArpSdh(6).encode(*sample).reshape(4, -1)[1]
    np.testing.assert_array_equal(ArpSdh(3, borders=borders).encode(*sample), third_of_six)


@pytest.mark.parametrize(("rounding", "contrast"), [("half-up", 1), ("down", 0)])
def test_the_neighbours_mean_is_rounded_as_the_method_says(sample, rounding, contrast):
    method = ArpSdh(neighbours=lambda levels, step: levels[:-1] + 0.5, rounding=rounding)
    template = method.encode(sample[0] // 2, sample[1])
    assert set(template.reshape(-1, 7)[:, 5]) == {contrast}


def test_a_distance_meets_scaled_vectors():
    gallery, probes = np.random.default_rng(0).normal(size=(2, 9, 5))
    model = NearestNeighbour.fit(gallery, [*"abcdefghi"], lambda a, b: abs(b - a).max(axis=1))
    extent = np.ptp(gallery, axis=0)
    expected = cdist(probes / extent, gallery / extent, "chebyshev")
    np.testing.assert_allclose(model.distances(probes), expected, rtol=1e-5)


def test_a_ninth_statistic_renumbers_no_feature(sample):
    def statistics(p):
        eight = {f"runs of {length + 1}": p[:, :, length].sum(axis=1) for length in range(8)}
        return eight | {"runs": p.sum(axis=(1, 2))}

    method = RunLength((9, 17, 18), statistics=statistics)
    names = [method.feature_names[k - 1] for k in method.features]
    assert names == ["runs of 1 90°", "runs 0°", "runs 90°"]
    block = quantise(method.strip(*sample)[0], 4)[18:38, 36:56]
    along, down = run_length_matrix(block), run_length_matrix(block, 90)
    expected = [down[:, 0].sum(), along.sum(), down.sum()]
    assert method.encode(*sample)[[9, 17, 18], 42].tolist() == expected
    with pytest.raises(ParameterError, match="from 1 to 18"):
        replace(method, features=[19])


def test_own_enhancement_and_block_weights_are_used(data):
    theirs = RunLength(enhancement="none", mu=5, weights="none")
    mine = RunLength(
        enhancement=lambda strip, usable: strip, mu=5, block_weights=lambda a, mu: np.ones_like(a)
    )

    def distances(method):
        templates = np.array(encode_all(data, [method])[0].templates)
        templates[:, 0] = templates[:, 0].clip(max=0.9)  # so that no block is neglected
        return method.enrol(templates, data.samples["label"]).distances(templates)

    np.testing.assert_allclose(distances(mine), distances(theirs), rtol=1e-6)


def faulty(returned):
    def slip(*arguments):
        return returned(*arguments)

    return slip


@pytest.mark.parametrize(
    ("kind", "step", "returned", "cause"),
    [
        (ArpSdh, "statistics", lambda s, d: s.mean(axis=1), "return a dict"),
        (ArpSdh, "statistics", lambda s, d: {"peak": s.max(axis=0)}, r"\(511,\) for 'peak'"),
        (ArpSdh, "statistics", lambda s, d: {"peak": s.max()}, r"shape \(180,\)"),
        (ArpSdh, "statistics", lambda s, d: {"odd": s[:, 0] * np.nan}, "NaN or inf for 'odd'"),
        (ArpSdh, "borders", lambda a, b, n: np.linspace(a, b, n), r"shape \(13,\)"),
        (ArpSdh, "borders", lambda a, b, n: np.linspace(b, a, n + 1), "outwards"),
        (ArpSdh, "borders", lambda a, b, n: np.linspace(0, 1, n + 1), "keep them between"),
        (ArpSdh, "neighbours", lambda levels, step: 4 * levels[1:], "between 0 and 255"),
        (ArpSdh, "neighbours", lambda levels, step: None, "NoneType"),
        (ArpSdh, "distance", lambda a, b: abs(a - b).sum(axis=0), "shape"),
        (RunLength, "enhancement", lambda strip, usable: strip - 300, "between 0 and 255"),
        (RunLength, "statistics", lambda p: dict.fromkeys("abcde", p.sum(axis=1)), "shape"),
        (RunLength, "block_weights", lambda alpha, mu: alpha - 1, "between 0"),
    ],
)
def test_a_wrong_answer_names_the_function(data, kind, step, returned, cause):
    with pytest.raises(ParameterError, match=f"function slip, given as {step}=.*{cause}"):
        evaluate(data, kind(**{step: faulty(returned)}))


def test_an_edit_is_never_answered_from_the_cache_but_the_circles_are(data, monkeypatch):
    evaluate(data, ArpSdh())
    monkeypatch.setattr(segmentation, "segment", lambda *_: pytest.fail("segmented again"))
    reach = 1

    def statistics(p_s, p_d):
        return {"near": p_d[:, 255 : 255 + reach].sum(axis=1)}

    for method in (ArpSdh(statistics=statistics), Normalised(ArpSdh(statistics=statistics))):
        reach = 1
        (before,) = encode_all(data, [method])
        reach = 3
        (after,) = encode_all(data, [method])
        assert after.templates[0].sum() > before.templates[0].sum()


def test_a_later_edit_of_a_distance_moves_no_result(data):
    sign = 1
    result = evaluate(data, ArpSdh(distance=lambda a, b: sign * abs(a - b).sum(axis=1)))
    sign = -1
    assert result.eer == pytest.approx(evaluate(data, ArpSdh()).eer)


def test_variants_are_encoded_once_for_each_encoding(data):
    calls = []

    def statistics(p_s, p_d):
        calls.append("function")
        return {"peak": p_d.max(axis=1)}

    class Child(ArpSdh):
        def encode(self, image, eye):
            calls.append("subclass")
            return super().encode(image, eye)

    @dataclass
    class Mine:
        rings: int = 12
        distance: str = "manhattan"
        encoding = property(lambda self: (self.rings,))

        def encode(self, image, eye):
            calls.append("class")
            return image[: self.rings]

        def enrol(self, templates, labels):
            return NearestNeighbour.fit(templates, labels, self.distance)

    methods = [
        replace(start, rings=rings, distance=distance)
        for start in (ArpSdh(statistics=statistics), Child(), Mine())
        for rings in (4, 6)
        for distance in ("manhattan", "euclidean")
    ]
    evaluate_many(data, methods)
    assert [calls.count(kind) for kind in ("function", "subclass", "class")] == [2 * len(data)] * 3


def test_a_subclass_with_settings_of_its_own_shares_no_template(data):
    class Dimmed(ArpSdh):
        def __init__(self, by):
            super().__init__()
            self.by = by

        def for_dataset(self, data):
            return self

        def encode(self, image, eye):
            return super().encode(image // self.by, eye)

    bright, dim = encode_all(data, [Dimmed(1), Dimmed(2)])
    assert bright.templates[0][0] > dim.templates[0][0]
