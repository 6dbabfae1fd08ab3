"""A result stays what was measured, and says no more than that."""

import pickle
import shutil
from dataclasses import dataclass, replace

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
from sklearn.decomposition import PCA
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.pipeline import make_pipeline
from sklearn.svm import SVC

import irislib
from irislib import ArpSdh, Distances, Embeddings, IrisError, RunLength, evaluate, verify
from irislib.datasets.dataset import Sample, assemble
from irislib.display import compare_methods, plot_verification, threshold_explorer
from irislib.evaluation import Result, Standings, best_method, evaluate_templates, summarise
from irislib.evaluation.verification.scoring import is_repeatable
from irislib.methods import NearestNeighbour, Normalised
from irislib.methods.base import Entries
from irislib.pipeline import encode_all

pytestmark = pytest.mark.filterwarnings("ignore:The number of unique classes")


@pytest.fixture(scope="module")
def data():
    return irislib.load_dataset("synthetic").subset(range(24))


@dataclass
class Mine:
    distance: str = "manhattan"

    def encode(self, image, eye):
        return ArpSdh(4, 4).encode(image, eye)

    def enrol(self, templates, labels):
        return NearestNeighbour.fit(templates, labels, self.distance)


class Discriminant(Mine):
    def enrol(self, templates, labels):
        fit = make_pipeline(PCA(4), LinearDiscriminantAnalysis()).fit(templates, labels)
        model = super().enrol(fit.transform(templates), labels)
        return Entries(labels, lambda probes: model.distances(fit.transform(probes)))


class Margins(Mine):
    def enrol(self, templates, labels):
        fit = SVC().fit(templates, labels)
        return Entries(fit.classes_, lambda probes: -fit.decision_function(probes))


def figures(result):
    """Everything that a result says, in a form that compares exactly."""
    if isinstance(result, Result):
        tables = result.probes, result.candidates, result.failures, summarise({0: result})
        return [table.to_csv() for table in tables] + figures(result.verification)
    numbers = result.eer_interval, result.fnmr_at(0.1), result.fnmr_without_failures(0.1)
    return [repr(result), repr(numbers), result.scores.to_csv(), result.failures.to_csv()]


def copied(data, folder):
    paths = [folder / f"{at}.png" for at in range(len(data))]
    folder.mkdir()
    for source, path in zip(data.samples["path"], paths, strict=True):
        shutil.copy(source, path)
    return assemble("mine", map(Sample._make, data.samples.assign(path=paths).to_numpy()))


def test_one_object_changed_in_a_loop_gives_each_setting_its_own_figures(data):
    method, results = Mine(), {}
    for distance in ("manhattan", "euclidean", "cosine"):
        method.distance = distance
        results[distance] = evaluate(data, method)
    fresh = summarise({distance: evaluate(data, Mine(distance)) for distance in results})
    assert summarise(results).equals(fresh) and fresh["d_prime"].nunique() == 3


@pytest.mark.parametrize("seed", range(4))
def test_after_any_actions_every_figure_is_the_one_that_was_measured(seed, data, tmp_path):
    rng = np.random.default_rng(seed)
    data = copied(data.subset(data.samples.eval("shot <= 2")), tmp_path / "eyes")
    vectors = rng.normal(size=(4, 5)).repeat(4, axis=0) + rng.normal(size=(16, 5)) / 2
    vectors = pd.DataFrame(vectors, data.samples["id"])
    methods, held = [Mine(), ArpSdh(4, 4), Embeddings(vectors)], []

    def pick(choices):
        return choices[rng.integers(len(choices))]

    def measure():
        call, method = pick([evaluate, verify]), pick(methods)
        protocol = pick(["kfold", "cross-session"])
        # The twin is read at once. The other is not touched until later.
        held.append([call(data, method, protocol=protocol) for _ in range(2)])
        held[-1][1] = figures(held[-1][1])

    def change_the_methods():
        methods[0].distance, methods[2].distance = rng.choice(["cosine", "euclidean"], 2).tolist()
        vectors.iloc[rng.integers(16)] = 7

    def spoil_an_image():
        one, other = rng.choice(data.samples["path"], 2, replace=False)
        content = other.read_bytes() if other.exists() else b""
        pick([lambda: one.unlink(missing_ok=True), lambda: one.write_bytes(content)])()

    def relabel():
        data.samples.loc[rng.integers(16), "label"] = pick(["1", "2"])

    def scribble_on_a_table():
        result = pick(held)[0]
        for table in (result.failures, result.probes if hasattr(result, "n") else result.scores):
            table.loc[:, table.columns[-1]] = table.iloc[:, -1].max()
            table["id"] = "mine"

    def store():
        entry = pick(held)
        entry[0] = pickle.loads(pickle.dumps(entry[0]))

    def export_and_load():
        result = pick(held)[0]
        check = getattr(result, "verification", result)
        folder = check.export(tmp_path / "scores")
        loaded = verify(data, Distances(folder), folder).scores
        # A pair whose images have since become copies is no pair.
        both = loaded.merge(check.scores, on=["a", "b"])
        assert len(both) == len(loaded) and both["distance_x"].equals(both["distance_y"])

    actions = [measure, measure, measure, change_the_methods, spoil_an_image, relabel]
    actions += [scribble_on_a_table, store, export_and_load]
    measure()
    for action in [*rng.permutation(actions), *rng.permutation(actions)]:
        action()
    for result, expected in held:
        assert figures(result) == expected


def test_templates_that_are_changed_later_change_no_result(data):
    templates = np.array(encode_all(data, [ArpSdh()])[0].templates)
    expected = figures(evaluate_templates(data, ArpSdh(), templates))
    result = evaluate_templates(data, ArpSdh(), templates)
    templates[:] = 0
    assert figures(result) == expected


def test_only_our_own_methods_are_scored_later_and_a_pickle_holds_no_template(data):
    class Child(ArpSdh):
        pass

    assert is_repeatable(RunLength(enhancement=max))
    assert is_repeatable(Normalised(RunLength(mu=np.float64(2))))
    assert not any(map(is_repeatable, [Child(), Mine(), Normalised(Mine()), ArpSdh(distance=max)]))
    result = evaluate(data, ArpSdh())
    assert callable(result._scored)
    assert encode_all(data, [ArpSdh()])[0].templates[0].tobytes() not in pickle.dumps(result)


def test_reading_drawing_and_pickling_run_no_method_of_the_users(data, tmp_path):
    class Local(Mine):
        pass

    results = {"mine": evaluate(data, Local())}
    Local.enrol = Local.encode = lambda *_: pytest.fail("an experiment was started")
    compare_methods(results)
    plt.close("all")
    results["mine"].verification.export(tmp_path)
    assert figures(pickle.loads(pickle.dumps(results["mine"]))) == figures(results["mine"])


def test_a_method_that_learns_from_labels_gets_a_noted_eer_or_none(data):
    methods = {"LDA": Discriminant(), "SVM": Margins(), "pooled": RunLength(spread="pooled")}
    standings = Standings.of(data, methods | {"code": irislib.IrisCode()}, protocol="kfold")
    table = standings.table([0.1]).set_index("method", drop=False)
    assert table["rank1"].notna().all()
    assert table["eer"].isna().tolist() == [True, False, False, False]
    assert table["note"].str[:14].tolist() == ["No EER: pairs ", *["Fitted without"] * 2, ""]
    assert "“LDA”. No EER" in best_method(table) and "“pooled”. Fitted" in best_method(table)
    assert best_method(table[:1]).startswith("No method has an EER")
    assert "without labels" in repr(standings.checks["SVM"])
    none = verify(data, Discriminant())
    assert "No EER" in repr(none) and "number of classes" in repr(none)
    assert np.isnan([none.eer, none.d_prime, none.threshold_at(0.1), *none.eer_interval]).all()
    with pytest.raises(IrisError, match="No EER"):
        _ = none.scores
    assert "LDA (no EER)" in str(plot_verification(standings.checks).legends[0].texts)
    compare_methods(standings.results)
    threshold_explorer(standings.checks)
    plt.close("all")


def test_a_method_that_is_simply_broken_shows_its_own_error(data):
    with pytest.raises(IrisError, match="distance='near' is unknown"):
        verify(data, Mine("near"))


def test_the_fnmr_is_given_with_failed_images_and_without(data):
    rng = np.random.default_rng(0)
    vectors = rng.normal(size=(4, 3)).repeat(6, axis=0) + rng.normal(size=(24, 3)) / 4
    vectors[[0, 7]] = np.nan
    method = Embeddings(pd.DataFrame(vectors, data.samples["id"]))
    check, rest = verify(data, method), verify(data.subset(~np.isnan(vectors[:, 0])), method)
    assert check.fnmr_at(0.1) > check.fnmr_without_failures(0.1) == rest.fnmr_at(0.1) > 0
    row = Standings({}, {"m": check}).table([0.1]).iloc[0]
    assert row["fnmr_without_failures_at_fmr_10"] == 100 * rest.fnmr_at(0.1)


@pytest.mark.parametrize("value", [0.1, 0.3, 0.7, 1 / 3])
def test_tied_scores_have_no_d_prime(data, value):
    scores = verify(data, irislib.IrisCode()).scores.assign(distance=value)
    assert np.isnan(verify(data, Distances(scores)).d_prime)


def test_few_images_or_failed_files_are_not_blamed_on_the_methods(data, tmp_path):
    few = copied(data.subset([0, 1, 6, 7, 12, 13]), tmp_path / "few")
    few.samples["path"][2].write_bytes(few.samples["path"][2].read_bytes()[:300])
    said = best_method(Standings.of(few, {"code": irislib.IrisCode()}).table())
    assert said.startswith("Too few images to judge") and "from 2/1/1." in said

    many = irislib.load_dataset("synthetic")
    many = replace(many, samples=many.samples.assign(session=1))
    vectors = pd.get_dummies(many.samples.set_index("id")["label"], dtype=float)
    vectors += np.random.default_rng(0).normal(0, 0.01, vectors.shape)
    vectors.iloc[::6] = np.nan
    said = best_method(Standings.of(many, {"perfect": Embeddings(vectors)}).table())
    assert said.startswith("Too many images failed") and "1/1/1, 2/1/1" in said
