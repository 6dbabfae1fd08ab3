"""Protocols and the block-wise search, against a literal full-matrix evaluation."""

from dataclasses import dataclass, replace
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
from scipy.spatial.distance import cdist, pdist

from irislib.datasets import Dataset
from irislib.display import compare_methods
from irislib.errors import DatasetError, ParameterError
from irislib.evaluation import (
    evaluate_many,
    evaluate_templates,
    split,
    summarise,
)
from irislib.evaluation.identification import engine
from irislib.evaluation.protocols import folds_of, has_two_sessions
from irislib.matching import index as search_index

pytestmark = pytest.mark.usefixtures("one_thread")


@dataclass
class Points:
    labels: list
    points: np.ndarray

    def distances(self, probes):
        return cdist(probes, self.points, "cityblock")


class Nearest:
    def encode(self, image, eye):
        raise NotImplementedError

    def enrol(self, templates, labels):
        return Points(labels, np.array(templates))


class ClassMeans(Nearest):
    def enrol(self, templates, labels):
        means = pd.DataFrame(templates).groupby(np.array(labels)).mean()
        return Points(list(means.index), means.to_numpy())


def dataset(labels, sessions=1, digests=None):
    samples = pd.DataFrame({"label": list(labels), "session": sessions, "path": Path("unread")})
    samples["shot"] = samples.groupby(["label", "session"]).cumcount() + 1
    samples["id"] = [f"image {position}" for position in samples.index]
    return Dataset("toy", samples, tuple(digests or samples["id"]))


def on_a_line(data, places, method=None, protocol="kfold"):
    templates = [None if place is None else [place] for place in places]
    return evaluate_templates(data, method or Nearest(), templates, protocol)


def random_problem(seed, classes=9):
    """Unequal classes, failures and, on this coarse grid, many ties."""
    rng = np.random.default_rng(seed)
    numbers = np.repeat(np.arange(classes), rng.integers(1, 6, classes))
    points = rng.integers(0, 5, (classes, 3))[numbers] + rng.integers(0, 3, (len(numbers), 3))
    templates = [None if rng.random() < 0.1 else point for point in points]
    return dataset(f"{number:03}" for number in numbers), templates


@pytest.mark.parametrize("method", [Nearest(), ClassMeans()])
@pytest.mark.parametrize("seed", range(8))
def test_blocks_agree_with_a_literal_evaluation(seed, method, monkeypatch):
    monkeypatch.setattr(search_index, "BLOCK_CELLS", 50)
    monkeypatch.setattr(engine, "PROBES_PER_TASK", 4)
    data, templates = random_problem(seed)
    labels, shots = data.samples["label"].tolist(), data.samples["shot"].tolist()
    probed = [at for at, label in enumerate(labels) if labels.count(label) > 1]
    ranks, nearest = [], []
    for probe in probed:
        if templates[probe] is None:
            ranks.append(np.inf)
            continue
        held_out = [at for at in probed if shots[at] == shots[probe]]
        gallery = [
            at for at, each in enumerate(templates) if each is not None and at not in held_out
        ]
        model = method.enrol([templates[at] for at in gallery], [labels[at] for at in gallery])
        distances = pd.Series(model.distances([templates[probe]])[0], model.labels)
        best = distances.groupby(level=0).min()
        ranks.append((best <= best[labels[probe]]).sum() if labels[probe] in best else np.inf)
        nearest += sorted(best)[:5]

    result = evaluate_templates(data, method, templates)
    assert result.probes.index.tolist() == probed
    assert result.probes["rank"].tolist() == ranks
    assert result.candidates["distance"].tolist() == nearest
    assert result.cmc(4).tolist() == [np.mean(np.array(ranks) <= k) for k in (1, 2, 3, 4)]
    assert result.crr == (result.predictions["label"] == result.predictions["predicted"]).mean()
    assert result.failure_to_acquire == np.mean([each is None for each in templates])
    assert np.trace(result.confusion()) == result.hits
    assert result.confusion().to_numpy().sum() == len(probed)
    assert "verification" not in vars(result) and "EER" not in repr(result)
    points = [np.full(3, np.nan) if each is None else each for each in templates]
    apart = np.nan_to_num(pdist(points, "cityblock"), nan=np.inf)
    same = pdist(pd.factorize(np.array(labels))[0][:, None]) == 0
    for scores, expected in ((result.genuine, apart[same]), (result.impostor, apart[~same])):
        assert np.repeat(scores.values, scores.counts).tolist() == sorted(expected)


def test_a_method_that_cannot_tell_anyone_apart_scores_nothing():
    result = on_a_line(dataset("aabbccddeeffgg"), [1] * 14)
    assert (result.crr, result.eer, result.fnmr_at(0.5), result.fnir_at(0.5)) == (0, 0.5, 1, 1)
    assert (result.predictions["predicted"] != result.predictions["label"]).all()
    assert set(result.probes["rank"]) == {7}


def test_a_probe_that_compares_with_nothing_is_an_acquired_miss():
    class Blind(Nearest):
        def enrol(self, templates, labels):
            self.labels = labels
            return self

        def distances(self, probes):
            return np.full((len(probes), len(self.labels)), np.inf)

    result = on_a_line(dataset("aabb"), [0, 1, 5, 6], Blind())
    assert (result.crr, result.failure_to_acquire) == (0, 0)
    assert set(result.predictions["predicted"]) == {""}
    assert result.candidates.empty


def test_a_set_of_failures_gives_a_result():
    row = summarise({"none": on_a_line(dataset("aabb"), [None] * 4)}).loc["none"]
    assert (row["rank1"], row["failure_to_acquire"]) == (0, 100)
    assert row["eer"] == 50


def test_mate_and_rival_name_images_only_when_entries_are_images():
    data, places = dataset("aaabb"), [0, 1, 9, 10, 20]
    probes = on_a_line(data, places).probes
    assert probes["mate"].tolist() == [1, 0, 1, 4, 3]
    assert probes["rival"].tolist() == [4, 3, 3, 2, 2]
    assert on_a_line(data, places, ClassMeans()).probes.loc[0, "mate"] == -1


@pytest.mark.parametrize("method", [Nearest(), ClassMeans()])
@pytest.mark.parametrize("protocol", ["kfold", "cross-session"])
def test_a_copy_is_never_the_match(method, protocol):
    # Only its copy would bring the first image of class a near its own class.
    data = dataset("aaabb", [1, 1, 2, 1, 2], digests="xyxzw")
    result = on_a_line(data, [0, 20, 0, 12, 13], method, protocol)
    assert result.probes.loc[2, ["predicted", "genuine"]].tolist() == ["b", 20]
    assert on_a_line(data, [0, 20, 0, 12, 13], method, "resubstitution").probes.loc[2, "rank"] == 1


def test_a_copy_under_another_label_is_hidden_from_its_twin_alone():
    result = on_a_line(dataset("aabb", digests="xyzx"), [0, -1, 3, 0])
    assert result.probes["genuine"].tolist() == [1, 1, 3, 3]
    assert result.impostor.values.min() > 0 and len(result.impostor) == 3


def test_cross_session_enrols_the_first_and_keeps_strangers_apart():
    data = dataset("aaabbc", [1, 2, 2, 1, 2, 2])
    result = on_a_line(data, [0, 1, 2, 10, 14, 3], protocol="cross-session")
    assert result.probes.index.tolist() == [1, 2, 4]
    assert result.strangers.tolist() == [3]
    assert (len(result.genuine), len(result.impostor)) == (3, 5)
    curve = result.open_set().set_index("threshold")
    assert curve.loc[2].tolist() == pytest.approx([0, 1 / 3])
    assert curve.loc[4].tolist() == [1 / 4, 0]
    assert has_two_sessions(data)
    assert not has_two_sessions(dataset("aabb"))


def test_ubiris_protocols_have_the_papers_sizes(real_dataset):
    data = real_dataset("ubiris-grey")
    _, folds = folds_of(data, "kfold")
    assert sum(len(fold.probes) for fold in folds) == 1205
    _, (fold,) = folds_of(data, "cross-session")
    assert [*map(len, fold)] == [1205, 637, 25]


def test_shuffled_labels_give_chance_accuracy():
    rng = np.random.default_rng(0)
    numbers = np.repeat(range(20), 10)
    data, places = dataset(map(str, numbers)), numbers + rng.uniform(0, 0.1, 200)
    assert on_a_line(data, places).crr == 1
    low, high = on_a_line(data, rng.permutation(places)).interval
    assert low < 1 / 20 < high


def test_a_method_that_keeps_its_fit_on_itself_is_not_shared_between_folds():
    class Stateful(Nearest):
        def enrol(self, templates, labels):
            assert not hasattr(self, "model")
            self.model = super().enrol(templates, labels)
            return self.model

    assert on_a_line(dataset("aaabbb"), [0, 1, 2, 7, 8, 9], Stateful()).crr == 1


def test_mcnemar_needs_the_same_probes():
    data, places = dataset("aabb", [1, 2, 1, 2]), [0, 1, 5, 6]
    good, bad = on_a_line(data, places), on_a_line(data, [0, 5, 6, 1])
    assert good.mcnemar(bad) == (4, 0, 0.125)
    with pytest.raises(ParameterError, match="one data set and protocol"):
        good.mcnemar(on_a_line(data, places, protocol="cross-session"))


@pytest.mark.parametrize(
    ("labels", "protocol", "error", "message"),
    [
        ("aabb", "k-fold", ParameterError, "choose from kfold"),
        ("abc", "kfold", DatasetError, "two images"),
        ("aaa", "kfold", DatasetError, "two classes"),
        ("aabb", "cross-session", DatasetError, "second session"),
    ],
)
def test_a_protocol_that_cannot_apply_says_why(labels, protocol, error, message):
    with pytest.raises(error, match=message):
        split(dataset(labels), protocol)


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda model: None, "return a model"),
        (lambda model: replace(model, points=model.points[:1]), "returned shape"),
        (lambda model: replace(model, points=model.points * np.nan), "NaN"),
        (lambda model: replace(model, labels=[0, 1]), "keep the labels"),
    ],
)
def test_a_faulty_method_is_told_its_fault(spoil, message):
    class Faulty(Nearest):
        def enrol(self, templates, labels):
            return spoil(super().enrol(templates, labels))

    with pytest.raises(ParameterError, match=message):
        on_a_line(dataset("aabb"), [0, 1, 5, 6], Faulty())


@pytest.mark.parametrize(("method", "message"), [(Nearest, "instance"), ("iris code", "lacks")])
def test_what_is_not_a_method_is_refused(method, message):
    with pytest.raises(ParameterError, match=message):
        on_a_line(dataset("aabb"), [0, 1, 5, 6], method)


def test_slips_in_a_call_are_named():
    data, method = dataset("aabb"), Nearest()
    result = on_a_line(data, [0, 1, 5, 6])
    with pytest.raises(ParameterError, match="list of methods"):
        evaluate_many(data, method)
    with pytest.raises(ParameterError, match="load_dataset"):
        split("synthetic")
    with pytest.raises(ParameterError, match="name: result"):
        summarise([result])
    with pytest.raises(ParameterError, match="ranks"):
        result.cmc(0)
    method.library = np
    with pytest.raises(ParameterError, match="cannot be copied"):
        on_a_line(data, [0, 1, 5, 6], method)


@pytest.mark.filterwarnings("error")
def test_the_open_set_chart_is_quiet_when_no_stranger_is_ever_named():
    figure = compare_methods({"one class failed": on_a_line(dataset("aabb"), [0, 1, None, None])})
    ax = figure.subfigs[0].axes[2]
    plt.close(figure)
    assert (ax.get_xscale(), ax.get_xlim()) == ("log", (0.1, 100))


def test_a_misfiled_first_image_leaves_the_first_fold_its_other_probes():
    first = split(dataset("aabbcc", digests="123451"))[0]
    assert first.probes.tolist() == [2, 4]
