"""Scores and pair lists from elsewhere."""

import numpy as np
import pandas as pd
import pytest

import irislib
from irislib import Distances, Embeddings, IrisError, verify
from irislib.datasets.dataset import Sample, assemble
from irislib.evaluation import Standings


@pytest.fixture
def data(tmp_path):
    names = [(f"p {eye}", f"{eye}-é{shot}.png", shot) for eye in range(6) for shot in range(3)]
    return assemble("six", (Sample(f"{e}/{n}", e, 1, s, tmp_path / e / n) for e, n, s in names))


@pytest.fixture
def method(data):
    rng = np.random.default_rng(0)
    vectors = np.repeat(rng.normal(size=(6, 4)), 3, axis=0) + rng.normal(size=(18, 4)) / 2
    vectors[4] = np.nan
    return Embeddings(pd.DataFrame(vectors, data.samples["id"]), "euclidean")


def bare(scores):
    return scores.assign(**{c: scores[c].str.extract(r"/(.*)\.png")[0] for c in "ab"})


def test_each_form_of_the_scores_gives_the_matchers_own_figures(data, method, tmp_path):
    check = verify(data, method)
    scores, folder = check.scores, check.export(tmp_path / "out")
    turned = bare(scores).assign(distance=-scores["distance"])
    turned.set_axis(["Image 2", "Image 1", "mated", "Similarity"], axis=1).to_csv(
        tmp_path / "theirs.csv", sep=";", decimal=",", index=False
    )
    both_ways = pd.concat([scores, scores.rename(columns={"a": "b", "b": "a"})])
    elsewhere = scores.assign(a="D:\\eyes\\" + scores["a"].str.replace("/", "\\"))
    expected = Standings.of(data, {"m": method}).table([0.1])
    for source in (
        scores,
        both_ways,
        elsewhere,
        folder,
        folder / "bob.txt",
        tmp_path / "theirs.csv",
    ):
        standings = Standings.of(data, {"m": Distances(source)})
        pd.testing.assert_frame_equal(standings.table([0.1]), expected)
        assert list(standings.failures()["id"]) == [data.samples["id"][4]]


def test_a_missing_pair_is_an_error_unless_it_is_not_asked_for(data, method):
    some = verify(data, method).scores.iloc[1:]
    for measure in (verify, irislib.evaluate):
        with pytest.raises(IrisError, match=r"no distance for p 0/0-é[01].png and p 0/0-é[01]"):
            measure(data, Distances(some))
    table = Standings.of(data, {"ours": method, "theirs": Distances(some)}, pairs=some).table()
    assert table["eer"].nunique() == 1 and "rank1" not in table


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda t: t.assign(score=1), "just one"),
        (lambda t: t.rename(columns={"distance": "value"}), "a,b,distance"),
        (lambda t: t.assign(distance="far"), "Give numbers"),
        (lambda t: t.assign(distance=t["distance"].shift()), "no distance for"),
        (lambda t: pd.concat([t, t[:1].assign(distance=9)]), "two distances"),
        (lambda t: t.assign(a="x" + t["a"]), "names no pair"),
    ],
)
def test_an_unclear_table_is_refused(spoil, message, data, method):
    with pytest.raises(IrisError, match=message):
        verify(data, Distances(spoil(verify(data, method).scores)))


@pytest.mark.parametrize(
    "text",
    [
        "image1,image2\n0-é0,0-é1\n0-é0,2-é1\n",
        "Pairs\n\nProbe;Gallery;same\n0-é1.png;0-é0.png;1\n0-é0.png;2-é1.png;0\n",
        "A and B for our test\nimage1,image2,target\n0-é0,0-é1,1\n0-é0,2-é1,0\n",
        "links,rechts\n0-é0,0-é1\n0-é0,2-é1\n",
        "0-é0.png  0-é1.png 1\n0-é0.png 2-é1.png 0\n",
        "1\tp 0/0-é0\tp 0/0-é1\n0\tp 0/0-é0\tp 2/2-é1\n",
    ],
)
def test_pair_lists_load_as_they_are_published(text, data, method, tmp_path):
    (tmp_path / "pairs.txt").write_text(text, encoding="utf-8")
    scores = bare(verify(data, method, tmp_path / "pairs.txt").scores)
    assert scores[["a", "b"]].to_numpy().tolist() == [["0-é0", "0-é1"], ["0-é0", "2-é1"]]


def test_a_name_that_fits_two_images_is_refused():
    with pytest.raises(IrisError, match="1_1 could be any of"):
        verify(irislib.load_dataset("synthetic"), irislib.IrisCode(), [("1_1", "1/1/2")])
