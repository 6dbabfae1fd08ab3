"""irislib inside scikit-learn, and scikit-learn inside irislib."""

import pickle
import shutil
from dataclasses import replace

import numpy as np
import pytest
from sklearn.base import clone
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.exceptions import NotFittedError
from sklearn.linear_model import Ridge
from sklearn.model_selection import GridSearchCV, cross_val_predict
from sklearn.neighbors import KNeighborsClassifier, NearestCentroid
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MinMaxScaler, StandardScaler
from sklearn.svm import SVC
from sklearn.utils import estimator_checks

import irislib
from irislib import ArpSdh, IrisCode, ParameterError, RunLength, SegmentationError, evaluate
from irislib.estimators import Classifier, Features, folds
from irislib.evaluation import summarise
from irislib.methods import Normalised
from irislib.methods.sdh import STATISTICS
from irislib.pipeline import encode_all

COARSE = ArpSdh(rings=3, sectors=2)  # poor enough to make mistakes


@pytest.fixture(scope="module")
def data():
    whole = irislib.load_dataset("synthetic")
    return whole.subset(whole.samples.groupby("label").head(3).index[:18])


@pytest.fixture
def paths(data):
    return data.samples["path"]


class Radii:
    def encode(self, image, eye):
        return [eye.pupil.radius, eye.limbus.radius]

    def enrol(self, templates, labels):
        raise NotImplementedError


def test_nearest_neighbour_gives_our_answers_and_no_copy_finds_itself(data, paths, tmp_path):
    copied = paths.mask(paths.index == 1, shutil.copy(paths[0], tmp_path))
    rows = data.samples.assign(path=copied)[["path", "label"]]
    rows.to_csv(tmp_path / "twins.csv", index=False)
    twins = irislib.load_dataset(tmp_path / "twins.csv")
    pair = np.flatnonzero(np.array(twins.digests) == data.digests[0])
    assert [np.isin(pair, gallery).sum() for gallery, _ in folds(twins)].count(0) == 2
    knn = make_pipeline(MinMaxScaler(), KNeighborsClassifier(1, metric="manhattan"))
    model = make_pipeline(Features(COARSE, twins), knn)
    theirs = cross_val_predict(
        model, twins.samples["path"], twins.samples["label"], cv=folds(twins)
    )
    ours = evaluate(twins, COARSE)
    assert list(theirs) == list(ours.predictions["predicted"]) and ours.hits < ours.n
    assert evaluate(twins, Classifier(COARSE, knn)).hits == ours.hits


@pytest.mark.parametrize("classes", [2, 6])
@pytest.mark.parametrize("classifier", [SVC(), KNeighborsClassifier(3)], ids=repr)
def test_a_classifier_answers_as_it_does_in_scikit_learn(classifier, classes, data):
    data, model = data.subset(range(3 * classes)), make_pipeline(StandardScaler(), classifier)
    vectors = Features(COARSE).fit_transform(data.samples["path"])
    theirs = cross_val_predict(model, vectors, data.samples["label"], cv=folds(data))
    assert list(evaluate(data, Classifier(COARSE, model)).predictions["predicted"]) == list(theirs)
    assert not hasattr(classifier, "classes_")


def test_a_later_change_to_the_estimator_changes_no_result(data):
    knn = KNeighborsClassifier(2, weights="distance")
    method = Classifier(COARSE, knn)
    result = evaluate(data, method)
    expected = result.probes
    knn.set_params(n_neighbors=1)
    assert result.probes.equals(expected) and not evaluate(data, method).probes.equals(expected)


@pytest.mark.parametrize("estimator", [SVC(), LinearDiscriminantAnalysis(), NearestCentroid()])
def test_a_classifier_has_a_rank_and_no_figure_that_needs_a_distance(estimator, data):
    for method in Classifier(COARSE, estimator), Normalised(Classifier(COARSE, estimator)):
        result, check = evaluate(data, method), irislib.verify(data, method)
        row = summarise({"it": result}).loc["it"]
        assert result.crr > 1 / 6 and not check.has_scores and "classifier" in row["note"]
        assert np.isnan([check.eer, result.eer, result.fnir_at(0.5), row["d_prime"]]).all()
        assert result.open_set()["fnir"].isna().all()
        with pytest.raises(ParameterError, match="stranger"):
            irislib.Gallery(data, method)


@pytest.mark.parametrize("classes", [3, 6])
def test_scores_of_pairs_of_classes_are_not_read_as_classes(classes, data):
    ovo, ovr = (
        evaluate(data.subset(range(3 * classes)), Classifier(COARSE, make_pipeline(svm)))
        for svm in (SVC(decision_function_shape="ovo"), SVC())
    )
    assert ovo.candidates.equals(ovr.candidates)


def test_a_grid_reaches_the_methods_own_parameters(data, paths):
    grid = {"features__method__rings": [3, 4]}
    search = GridSearchCV(make_pipeline(Features(COARSE), SVC()), grid, cv=folds(data))
    best = search.fit(paths, data.samples["label"]).best_estimator_["features"]
    assert best.method == ArpSdh(search.best_params_["features__method__rings"], 2)
    nested = Features(Normalised(COARSE)).set_params(method__method__sectors=5)
    assert nested.method == Normalised(ArpSdh(3, 5))


def test_pandas_output_keeps_the_index(paths):
    features = Features(COARSE).set_output(transform="pandas")
    assert list(features.fit_transform(paths[[4, 2]]).index) == [4, 2]
    assert list(features.transform(paths[[7]]).index) == [7]


def test_a_grid_search_encodes_each_image_once_for_each_encoding(data, paths, monkeypatch):
    calls, encode = [], irislib.pipeline.work._encode
    monkeypatch.setattr(irislib.pipeline.work, "_encode", lambda *a: calls.append(0) or encode(*a))
    methods = [ArpSdh(4, 5), ArpSdh(4, 5, k=3), ArpSdh(4, 7)]
    grid = {"features__method": methods, "svc__C": [1, 10]}
    search = GridSearchCV(make_pipeline(Features(COARSE), SVC()), grid, cv=folds(data))
    search.fit(paths, data.samples["label"])
    assert len(calls) == 2 * len(data)
    Features(ArpSdh(4, 5)).fit([data.image(0)]).transform([data.image(0)])
    assert len(calls) == 2 * len(data) + 1


def test_paths_arrays_and_a_column_give_the_same_rows_in_their_order(data, paths):
    features, order = Features(COARSE).fit(paths[:1]), [4, 0, 4, 2]
    expected = [COARSE.encode(paths[at], irislib.segment(paths[at])) for at in order]
    images = np.array([data.image(at) for at in order])
    for given in paths[order], [*map(str, paths[order])], paths[order].to_frame(), images:
        assert np.array_equal(pickle.loads(pickle.dumps(features)).transform(given), expected)


def test_each_column_holds_what_its_name_says(data, paths):
    def row(method):
        features = Features(method).set_output(transform="pandas")
        return features.fit_transform(paths[:1]).iloc[0], encode_all(data, [method])[0].templates[0]

    named, template = row(ArpSdh(5, 4, colour=True))
    expected = template.reshape(3, 4, 3, 7)[1, 3, 2, STATISTICS.index("entropy")]
    assert named["ring2_wedge3_blue_entropy"] == expected
    named, template = row(RunLength(features=(2, 9)))
    assert len(named) == 400 and named["row1_column5_SRE_90"] == template[9, 45]
    assert list(row(Radii())[0].index) == ["feature0", "feature1"]


def test_a_set_gives_its_circles_and_its_segmenter(data, paths, monkeypatch):
    circles = {"pupil_x": 150, "pupil_y": 120, "pupil_radius": 20}
    circles |= {"limbus_x": 150, "limbus_y": 120, "limbus_radius": 61}
    listed = replace(data, samples=data.samples.assign(**circles)).subset([0])
    monkeypatch.chdir(paths[0].parent)
    given, searched = Features(Radii(), listed).fit_transform([paths[0].name, paths[1]])
    assert list(given) == [20, 61] and searched[1] == irislib.segment(paths[1]).limbus.radius
    known = replace(data.subset([0]), known="ubiris-colour")
    vector = Features(COARSE, known).fit_transform(paths[:1])[0]
    assert np.array_equal(vector, encode_all(known, [COARSE])[0].templates[0])
    assert not np.array_equal(vector, Features(COARSE).fit_transform(paths[:1])[0])


def test_a_failed_image_stops_or_keeps_its_row(paths):
    given = ["lost.png", paths[0], np.zeros((99, 99), np.uint8)]
    with pytest.raises(SegmentationError, match=r"2 of 3 .*: lost\.png, X\[2\]\. The first"):
        Features(COARSE).fit(given)
    features = Features(COARSE, on_failure="nan")
    with pytest.warns(UserWarning, match="Their rows are NaN"):
        assert list(np.isnan(features.fit_transform(given)).all(axis=1)) == [True, False, True]
        assert np.isnan(features.transform(given[:1])).sum() == 14


def test_mistakes_are_named(data, paths):
    mistakes = {
        "no vectors": lambda: Features(Normalised(IrisCode())).fit(paths[:1]),
        "pass a list": lambda: Features(COARSE).fit(data),
        "one column": lambda: Features(COARSE).fit(data.samples),
        "on_failure": lambda: Features(COARSE, on_failure="drop").fit(paths),
        "such as SVC": lambda: Classifier(COARSE, SVC),
        "cannot learn": lambda: evaluate(data, Classifier(COARSE, SVC(C=-1))),
        "cannot score": lambda: evaluate(data, Classifier(COARSE, KNeighborsClassifier(99))),
        "no classifier": lambda: Classifier(COARSE, make_pipeline(StandardScaler(), Ridge())),
        "cannot be set": lambda: Features(COARSE).set_params(method__ring=3),
        "lacks encode": lambda: Features(SVC()).fit(paths),
    }
    for message, mistake in mistakes.items():
        with pytest.raises(ParameterError, match=message):
            mistake()
    with pytest.raises(NotFittedError):
        clone(Features(COARSE, data).fit(paths[:1])).transform(paths)


@pytest.mark.parametrize(
    "check", ["no_attributes_set_in_init", "get_params_invariance", "set_params"]
)
def test_scikit_learns_checks_that_need_no_table_of_numbers(check):
    getattr(estimator_checks, f"check_{check}")("Features", Features(COARSE))


def test_a_broken_file_is_a_miss_even_if_it_leaves_a_gallery_one_class(data, paths):
    lost = data.samples.assign(path=paths.mask(paths.index == 0, paths[0].with_name("lost.png")))
    result = evaluate(replace(data, samples=lost).subset([0, 1, 3, 4]), Classifier(COARSE, SVC()))
    assert (result.n, len(result.failures)) == (4, 1) and 1 <= result.hits <= 2
