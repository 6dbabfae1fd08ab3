"""Scores and pair lists from elsewhere."""

import shutil
from pathlib import Path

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
    elsewhere = scores.assign(a=f"D:\\{tmp_path.name}\\" + scores["a"].str.replace("/", "\\"))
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
        (lambda t: t.rename(columns={"distance": "value"}), "headed distance"),
        (lambda t: t.assign(distance="far"), "no number.*far"),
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
    with pytest.raises(IrisError, match="1_1, which fit no image of synthetic, or several"):
        verify(irislib.load_dataset("synthetic"), irislib.IrisCode(), [("1_1", "1/1/2")])


@pytest.mark.parametrize(
    "header", ["probe,target,score", "enroll,verify,score", "score,x,y", "Bild,Bild,Score"]
)
def test_the_columns_that_name_images_are_the_pair(header, data, method, tmp_path):
    check = verify(data, method)
    table = bare(check.scores).assign(score=-check.scores["distance"], flag=1)
    columns = ["score", "a", "b"] if header.startswith("score") else ["a", "b", "score"]
    rows = table[["flag", *columns]].to_csv(index=False, header=False)
    (tmp_path / "genuine.txt").write_text(f"label,{header}\n{rows}", encoding="utf-8")
    again = verify(data, Distances(tmp_path / "genuine.txt"), tmp_path / "genuine.txt")
    pd.testing.assert_frame_equal(again.scores, check.scores, check_exact=True)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("9-é0,8-é1\n0-é0,0-é1\n0-é0,2-é1\n", "9-é0, 8-é1"),
        ("ann.png,bo.png\n0-é0,0-é1\n0-é0,2-é1\n", "ann.png"),
        ("x,y\nann,bo\n0-é0,0-é1\n0-é0,2-é1\n", "ann"),
        ("0-é0,0-é1\n0-é0,\n0-é0,2-é1\n", "fit no image"),
        ("0-é0,0-é1,1-é0\n0-é2,2-é1,3-é1\n", "Three columns"),
        ("", "two columns"),
    ],
)
def test_no_pair_of_a_list_is_dropped_or_guessed(text, message, data, method, tmp_path):
    (tmp_path / "pairs.txt").write_text(text, encoding="utf-8")
    with pytest.raises(IrisError, match=message):
        verify(data, method, tmp_path / "pairs.txt")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("a,b,score\n0-é0,0-é1,0,5\n0-é0,2-é1,0,1\n", "more cells"),
        ("a;b;score\n0-é0;0-é1;1,234\n0-é0;2-é1;987\n", "thousands"),
        ("probe,target,value\n0-é0,0-é1,1\n", "a,b,distance"),
    ],
)
def test_unclear_numbers_are_refused(text, message, tmp_path):
    (tmp_path / "scores.csv").write_text(text, encoding="utf-8")
    with pytest.raises(IrisError, match=message):
        Distances(tmp_path / "scores.csv")


def test_inverted_scores_stop_and_the_remedy_works(data, method, tmp_path):
    check = verify(data, method)
    scores = bare(check.scores).query("distance < inf")
    for table in (
        scores.rename(columns={"distance": "score"}),
        scores.assign(distance=9 - scores["distance"]),
    ):
        with pytest.raises(IrisError, match="inverted"):
            verify(data, Distances(table), table)

    def folder(header):
        for name, rows in scores.groupby(np.where(scores["genuine"], "genuine", "impostor")):
            lines = rows[["a", "b", "distance"]].to_csv(sep=" ", header=header, index=False)
            (tmp_path / f"{name}.txt").write_text(lines, encoding="utf-8")
        return tmp_path

    with pytest.raises(IrisError, match=r"inverted.*a b distance"):
        verify(data, Distances(folder(header=False)), scores)
    assert verify(data, Distances(folder(header=True)), scores).eer == check.eer_without_failures


@pytest.mark.parametrize("marker", [-1, 0, 999])
@pytest.mark.parametrize("column", ["distance", "score"])
def test_a_marker_for_failure_is_named(marker, column, data, method):
    scores = verify(data, method).scores
    distances = scores.pop("distance")
    values = (distances if column == "distance" else 9 - distances).where(distances < np.inf)
    with pytest.raises(IrisError, match=f"{marker} looks like a marker.* p 1/1-é1.png"):
        verify(data, Distances(scores.assign(**{column: values.fillna(marker)})))
    with pytest.raises(IrisError, match="-1 looks like a marker"):
        verify(data, Distances(scores.assign(**{column: values.fillna(-1)})[:6]))


def test_ties_and_chance_are_neither_markers_nor_inverted(data, method):
    scores = verify(data, method).scores
    distances, rng = scores.pop("distance"), np.random.default_rng(0)
    for score in (
        0 * scores["genuine"],
        1 * (distances < 1.5),
        (100 * (2 - distances)).clip(0).round(),
        *rng.random((5, len(scores))),
    ):
        assert len(verify(data, Distances(scores.assign(score=score))).scores) == len(scores)


@pytest.mark.parametrize("release", ["0.2.0", "0.3.0"])
def test_the_scores_that_a_release_exported_open_whole_and_are_never_passed_off(
    release, data, method, tmp_path
):
    folder = shutil.copytree(Path(__file__).parent / f"samples/scores-{release}", tmp_path / "old")
    three = data.subset(range(9))
    check = verify(three, method)
    for source in (folder, folder / "bob.txt"):
        stored = verify(three, Distances(source))
        pd.testing.assert_frame_equal(stored.scores, check.scores)
        assert stored.failures["id"].tolist() == ["p 1/1-é1.png"]
    with pytest.raises(IrisError, match=r"genuine\.txt is there already"):
        check.export(folder)


def test_an_edited_export_is_not_read_back(data, method, tmp_path):
    check = verify(data, method)
    (check.export(tmp_path / "out") / "genuine.txt").write_text("edited")
    with pytest.warns(UserWarning, match="genuine"):
        folder = check.export(tmp_path / "out")
    assert verify(data, Distances(folder)).scores.equals(check.scores)


@pytest.mark.parametrize("start", ["day2/", "/elsewhere/day2/", "C:\\day2\\"])
def test_a_name_in_another_folder_is_no_image_of_this_set(start, data, method):
    scores = verify(data, method).scores
    scores.loc[0, "b"] = start + scores.loc[0, "b"]
    with pytest.raises(IrisError, match=r"day2.*fit no image"):
        verify(data, method, scores)
    with pytest.raises(IrisError, match="no distance for"):
        verify(data, Distances(scores))


@pytest.mark.parametrize(
    "columns", ["index genuine a b distance", "a b genuine", "a b distance", "genuine a b"]
)
def test_a_file_with_no_header_is_asked_for_one(columns, data, method, tmp_path):
    table = bare(verify(data, method).scores).reset_index().astype({"genuine": int})
    table[columns.split()].to_csv(tmp_path / "scores.csv", header=False, index=False)
    with pytest.raises(IrisError, match="a,b,distance"):
        Distances(tmp_path / "scores.csv")


def test_codes_for_failure_are_never_perfect_matches(data, method):
    scores = verify(data, method).scores.query("distance < inf").reset_index(drop=True)
    coded = scores.copy()
    coded.loc[[3, 50], "distance"] = -1, -2
    with pytest.raises(IrisError, match="-1 looks like a marker"):
        verify(data, Distances(coded), coded)
    scores["score"] = -scores.pop("distance")
    scores.loc[3, "score"] = np.inf
    with pytest.raises(IrisError, match=r"inf would be a perfect match.* write -inf"):
        Distances(scores)


@pytest.mark.parametrize("header", ["img1,img2,Same", "My pairs\nleft,right,is_genuine"])
def test_a_flag_is_checked_under_any_header(header, data, method, tmp_path):
    pairs = tmp_path / "pairs.csv"
    pairs.write_text(f"{header}\n0-é0,0-é1,1\n0-é0,2-é1,0\n", "utf-8")
    assert len(verify(data, method, pairs).scores) == 2
    pairs.write_text(f"{header}\n0-é0,0-é1,1\n0-é0,2-é1,1\n", "utf-8")
    with pytest.raises(IrisError, match="disagree on whether"):
        verify(data, method, pairs)


def test_a_flag_that_contradicts_the_labels_stops(data, method, tmp_path):
    (tmp_path / "pairs.csv").write_text("a,b,same,score\n0-é0,0-é1,1,9\n0-é0,2-é1,1,8\n", "utf-8")
    for matcher in (method, Distances(tmp_path / "pairs.csv")):
        with pytest.raises(IrisError, match=r"disagree on whether p 0/0-é0\.png and p 2/2-é1"):
            verify(data, matcher, tmp_path / "pairs.csv")
