"""Nearest neighbour against scikit-learn and SciPy."""

import numpy as np
import pytest
from scipy.spatial.distance import cdist
from sklearn.metrics.pairwise import additive_chi2_kernel, cosine_distances
from sklearn.neighbors import KNeighborsClassifier
from sklearn.preprocessing import FunctionTransformer, MinMaxScaler, StandardScaler

from irislib.errors import ParameterError
from irislib.methods.nearest import NearestNeighbour

SCALERS = {"min-max": MinMaxScaler, "z-score": StandardScaler, "none": FunctionTransformer}
METRICS = {"manhattan": "cityblock", "euclidean": "euclidean"}


@pytest.mark.parametrize("scaling", SCALERS)
@pytest.mark.parametrize("distance", METRICS)
@pytest.mark.parametrize(("entries", "features"), [(1, 2), (5, 13), (128, 24), (300, 505)])
def test_distances_agree_with_scipy(scaling, distance, entries, features):
    rng = np.random.default_rng(entries)
    vectors = rng.normal(size=(entries + 37, features)) * rng.uniform(0.01, 100, features)
    vectors[:entries, 0] = 3  # a feature that is constant in the gallery
    gallery, probes = vectors[:entries], vectors[entries:]
    scaler = SCALERS[scaling]().fit(gallery)

    model = NearestNeighbour.fit(list(gallery), ["a"] * entries, distance, scaling)

    expected = cdist(scaler.transform(probes), scaler.transform(gallery), METRICS[distance])
    np.testing.assert_allclose(model.distances(list(probes)), expected, rtol=1e-5)


def test_a_probe_is_scored_alike_in_any_company():
    vectors = np.random.default_rng(0).random((90, 50))
    model = NearestNeighbour.fit(vectors[:40], ["a"] * 40)
    alone = np.vstack([model.distances([probe]) for probe in vectors[40:]])
    np.testing.assert_array_equal(model.distances(vectors[40:]), alone)
    assert model.distances([]).shape == (0, 40)


def test_equal_entries_tie_exactly():
    vectors = np.random.default_rng(0).random((140, 777))
    vectors[139] = vectors[0]
    distances = NearestNeighbour.fit(vectors, ["a"] * 140).distances(vectors[:9])
    np.testing.assert_array_equal(distances[:, 0], distances[:, 139])
    assert distances[0, 0] == 0


@pytest.mark.parametrize("k", [1, 3, 7])
def test_votes_agree_with_scikit_learn(k):
    rng = np.random.default_rng(k)
    gallery, probes = rng.random((60, 4)), rng.random((200, 4))
    labels = rng.choice(["a", "b"], 60)
    model = NearestNeighbour.fit(gallery, labels, scaling="none", k=k)
    expected = KNeighborsClassifier(k, p=1).fit(gallery, labels).predict(probes)
    np.testing.assert_array_equal(model.labels[model.distances(probes).argmin(axis=1)], expected)


def test_equal_votes_go_to_the_nearest():
    model = NearestNeighbour.fit(np.array([[3], [1], [2]]), ["a", "b", "c"], scaling="none", k=3)
    assert model.distances(np.array([[0]])).tolist() == [[3, 1, 2]]


@pytest.mark.parametrize("shape", [(), (3, 4)])
def test_templates_of_any_shape_are_flattened(shape):
    templates = np.random.default_rng(0).random((5, *shape))
    model = NearestNeighbour.fit(list(templates), list("abcde"), scaling="none")
    flat = templates.reshape(5, -1)
    expected = cdist(flat, flat, "cityblock")
    np.testing.assert_allclose(model.distances(list(templates)), expected, atol=1e-5)


def test_an_unknown_setting_or_uneven_templates_are_refused():
    with pytest.raises(ParameterError, match="distance='cosines'"):
        NearestNeighbour.fit(np.eye(2), ["a", "b"], "cosines")
    with pytest.raises(ParameterError, match="scaling='zscore'"):
        NearestNeighbour.fit(np.eye(2), ["a", "b"], scaling="zscore")
    with pytest.raises(ParameterError, match="one shape"):
        NearestNeighbour.fit([np.ones(2), np.ones(3)], ["a", "b"])
    with pytest.raises(ParameterError, match="one shape"):
        NearestNeighbour.fit(np.eye(2), ["a", "b"]).distances([np.ones(3)])


def test_cosine_and_chi2_agree_with_scikit_learn():
    gallery, probes = np.random.default_rng(0).integers(0, 5, (2, 150, 13)).astype(float)
    for name, reference in {"cosine": cosine_distances, "chi2": additive_chi2_kernel}.items():
        found = NearestNeighbour.fit(gallery, ["a"] * 150, name, "none").distances(probes)
        np.testing.assert_allclose(found, abs(reference(probes, gallery)), rtol=1e-5)
