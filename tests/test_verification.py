"""`verify` against brute force, pyeer and bob.measure."""

import pickle
import shutil
import subprocess
import sys
from dataclasses import replace
from itertools import combinations
from unittest.mock import MagicMock

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
from PIL import Image
from scipy.spatial.distance import pdist
from scipy.special import ndtr

import irislib
from irislib import Embeddings, verify
from irislib.datasets.dataset import Sample, assemble
from irislib.display import compare_methods, plot_verification, to_latex
from irislib.evaluation import (
    Standings,
    best_method,
    metrics,
    summarise,
)
from irislib.evaluation.scores import Scores
from irislib.evaluation.verification import bootstrap, pairs, scoring
from irislib.methods import NearestNeighbour


def made_up(folder, people=12, shots=4, spread=0.6, seed=0):
    """A set whose files do not matter, and vectors for it. Some people are harder than others."""
    samples = [
        Sample(f"{p}/{s} é", str(p), 1, s, folder / f"{p}-{s}.png", str(p))
        for p in range(people)
        for s in range(shots)
    ]
    data, rng = assemble("made-up", samples), np.random.default_rng(seed)
    centres, scales = rng.normal(size=(people, 1, 4)), rng.uniform(0.3, 1.7, (people, 1, 1))
    vectors = centres + spread * scales * rng.normal(size=(people, shots, 4))
    return data, pd.DataFrame(vectors.reshape(-1, 4), data.samples["id"])


@pytest.mark.parametrize(("people", "block_bits"), [(2, 10), (8, 10), (11, 10), (11, 3)])
@pytest.mark.parametrize("fits", [False, True])
def test_every_pair_counts_once(tmp_path, monkeypatch, people, block_bits, fits):
    monkeypatch.setattr(pairs, "_BLOCK_BITS", block_bits)
    monkeypatch.setattr(Embeddings, "fits", fits)
    data, vectors = made_up(tmp_path, people)
    check = verify(data, Embeddings(vectors, "euclidean"))
    scores = check.scores
    assert list(zip(scores["a"], scores["b"], strict=True)) == [*combinations(vectors.index, 2)]
    np.testing.assert_allclose(scores["distance"], pdist(vectors))
    assert scores["genuine"].sum() == len(check.genuine) == people * 6
    assert len(check.impostor) == len(scores) - people * 6


def test_nothing_is_fitted_on_a_probe_and_class_models_compare_images():
    data = irislib.load_dataset("synthetic").subset(range(14))

    class Spy:
        def encode(self, image, eye):
            return int(image.sum())

        def enrol(self, templates, labels):
            self.labels, self.seen = sorted(set(labels), reverse=True), templates
            self.means = pd.Series(templates).groupby(labels).mean()[self.labels].to_numpy()
            return self

        def distances(self, probes):
            assert not set(probes) & set(self.seen)
            return abs(np.subtract.outer(probes, self.means))

    sums = [[irislib.read_image(path).sum()] for path in data.samples["path"]]
    np.testing.assert_allclose(verify(data, Spy()).scores["distance"], pdist(sums))


def test_a_failure_is_a_rejection_with_the_rate_without_it_beside(tmp_path):
    data, vectors = made_up(tmp_path, spread=0.001)
    vectors.iloc[5] = np.nan
    check = verify(data, Embeddings(vectors, "euclidean"))
    assert (len(check.scores), np.isinf(check.scores["distance"]).sum()) == (48 * 47 / 2, 47)
    assert check.fnmr_at(0.01) == 3 / 72
    assert check.eer == pytest.approx(3 / 72, abs=0.001)
    assert (check.eer_without_failures, check.failure_to_acquire) == (0, 1 / 48)


def test_pyeer_and_bob_read_the_export_and_agree(tmp_path, monkeypatch):
    import bob.measure.load

    # pyeer asks it only for its own version, and setuptools no longer has it.
    monkeypatch.setitem(sys.modules, "pkg_resources", MagicMock())
    from pyeer import eer_info

    data, vectors = made_up(tmp_path, people=30)
    vectors.iloc[5] = np.nan
    check = verify(data, Embeddings(vectors, "manhattan"))
    folder = check.export(tmp_path / "scores")

    lines = [(folder / f"{n}.txt").read_text().splitlines() for n in ("genuine", "impostor")]
    assert {len(line.split(" ")) for line in lines[0]} == {3}
    read_score = vars(eer_info)["__get_score"]
    theirs = eer_info.get_eer_stats(*([read_score(line) for line in kind] for kind in lines))
    assert theirs.eer == pytest.approx(check.eer)
    assert theirs.fmr100 == pytest.approx(check.fnmr_at(0.01), abs=1 / len(check.genuine))

    negatives, positives = bob.measure.load.split(folder / "bob.txt")
    assert (len(negatives), len(positives)) == (len(check.impostor), len(check.genuine))
    assert bob.measure.eer(negatives, positives) == pytest.approx(check.eer, abs=0.002)
    fmr, fnmr = bob.measure.farfrr(negatives, positives, -check.threshold_at(0.01))
    assert 0.009 < fmr <= 0.01 and fnmr == pytest.approx(check.fnmr_at(0.01))


def test_rates_that_meet_exactly_are_not_lost_to_rounding():
    assert metrics.eer(Scores.of([1, 2, 5]), Scores.of([3, 6, 7])) == pytest.approx(1 / 3)


def test_an_fmr_that_the_scores_cannot_show_is_nan(tmp_path):
    data, vectors = made_up(tmp_path)
    check = verify(data, Embeddings(vectors))
    assert len(check.impostor) == 1056
    assert 0 < check.fnmr_at(1e-3) <= check.fnmr_interval(1e-3)[1]
    assert np.isnan(
        [check.fnmr_at(9e-4), *check.fnmr_interval(9e-4), check.threshold_at(9e-4)]
    ).all()
    assert np.isnan(irislib.evaluate(data, Embeddings(vectors)).fnmr_at(1e-9))


def test_a_list_or_a_csv_picks_pairs(tmp_path):
    data, vectors = made_up(tmp_path)
    method = Embeddings(vectors)
    chosen = verify(data, method).scores.iloc[::17].reset_index(drop=True)
    chosen[["b", "a"]].to_csv(tmp_path / "pairs.csv", sep=";", index=False)
    backwards = list(zip(chosen["b"], chosen["a"], strict=True))
    for listed in (backwards + backwards[:3], chosen, tmp_path / "pairs.csv"):
        pd.testing.assert_frame_equal(verify(data, method, listed).scores, chosen)
    for wrong, message in [
        ([("0/0 é", "nobody")], "nobody"),
        ([("0/0 é", "0/0 é")], "against itself"),
        ([("0/0 é", "0/1 é")], "needs both"),
        (["0/0 é", "0/1 é"], "list of"),
    ]:
        with pytest.raises(irislib.IrisError, match=message):
            verify(data, method, wrong)


def test_a_copy_makes_no_pair_with_its_original(tmp_path):
    data = irislib.load_dataset("synthetic").subset([0, 1, 6, 7])
    Image.open(data.samples["path"][0]).save(tmp_path / "copy.jpg", quality=90)
    samples = [
        *map(Sample._make, data.samples.to_numpy()),
        Sample("c", "1", 1, 9, tmp_path / "copy.jpg"),
    ]
    scores = verify(assemble("copied", samples), irislib.IrisCode()).scores
    assert len(scores) == 9
    assert scores.query("a == '1/1/1' and b == 'c'").empty


def test_two_eyes_of_a_person_are_drawn_together(tmp_path):
    data, vectors = made_up(tmp_path, people=40)
    vectors.iloc[:40] = np.nan
    shared = replace(data, samples=data.samples.assign(person=(np.arange(160) // 20).astype(str)))
    apart, together = (np.ptp(verify(d, Embeddings(vectors)).eer_interval) for d in (data, shared))
    assert together > 1.4 * apart


def test_too_many_pairs_to_keep_give_nearly_the_same_and_never_better(tmp_path, monkeypatch):
    data, vectors = made_up(tmp_path, people=60)
    whole = verify(data, Embeddings(vectors))
    expected = whole.eer_interval, whole.fnmr_beyond(0.2)
    monkeypatch.setattr(bootstrap, "TAIL", 1000)
    monkeypatch.setattr(scoring, "_KEPT_TAIL", 500)
    monkeypatch.setattr(scoring, "_EXACT_PAIRS", 5000)
    assert verify(data, Embeddings(vectors)).scores.equals(whole.scores)
    monkeypatch.setattr(scoring, "MOST_ROWS", 5000)
    thinned = verify(data, Embeddings(vectors))
    assert 8 * len(thinned.impostor.values) < len(thinned.impostor) == len(whole.impostor)
    assert whole.eer <= thinned.eer < whole.eer + 1e-3
    assert whole.fnmr_at(0.1) <= thinned.fnmr_at(0.1) <= whole.fnmr_at(0.099)
    assert thinned.eer_interval == pytest.approx(expected[0], abs=0.005)
    assert thinned.fnmr_beyond(0.2) == expected[1]

    # irislib's own methods compare the pairs again. Nothing tells if a user's would give the same.
    folders = [check.export(tmp_path / name) for check, name in ((whole, "a"), (thinned, "b"))]
    assert len({(folder / "bob.txt").read_bytes() for folder in folders}) == 1
    mine = verify(data, type("Mine", (Embeddings,), {})(vectors))
    for refused in (mine, pickle.loads(pickle.dumps(thinned))):
        with pytest.raises(irislib.IrisError, match="in parts"):
            refused.export(tmp_path / "scores")


def test_fnmr_beyond_names_a_score_a_missing_threshold_and_an_unknown_id(tmp_path):
    data, vectors = made_up(tmp_path)
    table = verify(data, Embeddings(vectors)).scores
    scores = table[["a", "b"]].assign(score=4 - table["distance"])
    check = verify(data, irislib.Distances(scores))
    assert check.fnmr_beyond(-3.7).rate == (scores["score"][table["genuine"]] < 3.7).mean() > 0
    with pytest.raises(irislib.ParameterError, match=r"give -3\.7"):
        check.fnmr_beyond(3.7)
    with pytest.raises(irislib.ParameterError, match="threshold is None"):
        check.fnmr_beyond(None)
    with pytest.raises(irislib.ParameterError, match="nobody"):
        check.fnmr_beyond(-3.7, among=table.replace({"a": {table["a"][0]: "nobody"}}))


def test_normalising_an_image_is_no_fitting():
    data = irislib.load_dataset("synthetic").subset(range(8, 14))
    assert verify(data, irislib.methods.Normalised(irislib.IrisCode())).note == ""


def test_the_standings_name_ties_doubts_and_each_failure_once(tmp_path):
    data, perfect = made_up(tmp_path, spread=0.001)
    poor = made_up(tmp_path, spread=3)[1]
    poor.iloc[3] = np.nan
    methods = {"A": perfect, "B": 2 * perfect, "C": poor, "D": poor}
    standings = Standings.of(data, {n: Embeddings(v, "euclidean") for n, v in methods.items()})
    assert standings.failures()[["id", "methods"]].to_numpy().tolist() == [["0/3 é", "C; D"]]
    table = standings.table()
    assert table["eer_high"][0] > 0 == table["eer"][0]
    assert best_method(table).startswith("Tied for best: A; B. The equal error rate is 0.00%")
    assert "every other method is worse: the next, C" in best_method(table)
    assert "cannot rule out: C; D" in best_method(table.assign(p_value=0.2))
    assert best_method(table[2:]).startswith("No method works on these images")


@pytest.mark.parametrize("method", [irislib.ArpSdh(6, 9), irislib.RunLength()], ids=repr)
def test_a_pairs_distance_is_its_own(method):
    data = irislib.load_dataset("synthetic").subset(range(48))
    whole = verify(data, method).scores.set_index(["a", "b"])["distance"]
    for some in (
        verify(data, method, whole.index[::190]),
        verify(data, method, protocol="cross-session"),
    ):
        own = some.scores.set_index(["a", "b"])["distance"]
        assert len(own) in (6, 32 * 16)
        np.testing.assert_allclose(own, whole[own.index], rtol=1e-6)


def test_under_a_protocol_only_its_gallery_is_fitted_on():
    data = irislib.load_dataset("synthetic").subset(range(24))
    sums = np.array([int(data.image(at).sum()) for at in range(len(data))])
    enrolled = set()

    class Spy:
        def encode(self, image, eye):
            return [int(image.sum())]

        def enrol(self, templates, labels):
            enrolled.update(np.ravel(templates))
            assert len(set(labels)) == len(labels)
            return NearestNeighbour.fit(templates, labels)

    first, early = data.samples["shot"] == 1, data.samples["session"] == 1
    for protocol, gallery in (("cross-session", early), ([(first, ~first)], first)):
        enrolled.clear()
        assert (
            len(verify(data, Spy(), protocol=protocol).scores) == gallery.sum() * (~gallery).sum()
        )
        assert enrolled == set(sums[gallery])


def test_a_result_its_table_and_its_charts_give_one_eer():
    data, method = irislib.load_dataset("synthetic"), irislib.RunLength()
    standings = Standings.of(data, {"runs": method})
    table = standings.table([0.01, 0.05]).set_index("protocol")
    assert list(table.index) == ["kfold", "cross-session"]
    for protocol, row in table.iterrows():
        result, check = (
            irislib.evaluate(data, method, protocol),
            verify(data, method, protocol=protocol),
        )
        assert (result.dataset, check.protocol, check.segmenter) == ("synthetic", protocol, "auto")
        assert row["eer"] == 100 * result.eer == 100 * check.eer == summarise({0: result})["eer"][0]
        assert (
            row["fnmr_at_fmr_5"] == 100 * result.fnmr_at(0.05) and result.d_prime == check.d_prime
        )
        charts = (
            compare_methods({"runs": result}).axes[1],
            plot_verification({"runs": check}).axes[0],
        )
        for ax in charts:
            fmr, fnmr = ndtr(ax.lines[0].get_xydata().T)
            step = 1 / len(check.genuine)
            assert np.maximum(fmr, fnmr).min() == pytest.approx(check.eer, abs=step)
            assert fnmr[fmr <= 0.05].min() == pytest.approx(check.fnmr_at(0.05))
            assert ndtr(ax.collections[0].get_offsets()[0].data) == pytest.approx(check.eer)
        plt.close("all")


def test_latex_names_the_set_and_the_units_and_compiles(tmp_path):
    data, vectors = made_up(tmp_path)
    data = replace(data, name="Zoë_1 & 眼 100%")
    latex = to_latex(Standings.of(data, {"[a] <σ> \\x ~^": Embeddings(vectors)}).table())
    assert latex.isascii() and r"Zo\"{e}\_1 \&" in latex and "per cent" in latex
    if not shutil.which("pdflatex"):
        pytest.skip("pdflatex is not on the PATH")
    start = r"\documentclass{article}\usepackage{booktabs}\begin{document}"
    (tmp_path / "page.tex").write_text(start + latex + r"\end{document}")
    subprocess.run(["pdflatex", "-halt-on-error", "page.tex"], cwd=tmp_path, check=True)
