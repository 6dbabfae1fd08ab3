"""The published figures, the verdicts, and how each paper's rows are measured."""

import sys
from dataclasses import replace
from itertools import combinations

import nbformat
import numpy as np
import pandas as pd
import pytest
from nbformat.v4 import new_code_cell, new_notebook

import irislib
from irislib import ArpSdh, RunLength, papers, paths, runner
from irislib.evaluation import evaluate_templates, experiments, split
from irislib.files import write_csv
from irislib.papers import Measurement, proportion, run_length
from irislib.papers.arp_sdh import PAPER, tables
from irislib.pipeline import encode_all

FIGURES = PAPER.figures


def measured_now(paper, *datasets):
    rows = paper.reproduce(datasets)
    return rows[~rows["recorded"] & (rows["verdict"] != "not run")]


@pytest.fixture(scope="module")
def data():
    return irislib.load_dataset("synthetic")


def test_every_figure_is_listed_once():
    counts = pd.Series([figure.table for figure in FIGURES]).value_counts().to_dict()
    assert counts == {"III": 10, "IV": 10, "V": 10, "VI": 10, "VII": 8, "VIII": 2, "IX": 3}
    assert len({figure[:-1] for figure in FIGURES}) == len(FIGURES)


def test_each_published_rate_is_a_whole_number_of_images():
    # A slip in copying the tables would almost never land on such a fraction.
    for figure in FIGURES:
        if figure.measure in ("crr", "frr"):
            n = 384 if figure.dataset == "upol" else 1204
            exact = 100 * round(figure.published * n / 100) / n
            assert exact == pytest.approx(figure.published, abs=0.01), figure


@pytest.mark.parametrize(
    ("measure", "low", "high", "expected"),
    [
        ("crr", 49, 51, "matches"),
        ("crr", 50, 52, "matches"),
        ("crr", 48, 50, "matches"),
        ("crr", 51, 52, "better"),
        ("crr", 48, 49, "worse"),
        ("frr", 51, 52, "worse"),
        ("far", 48, 49, "better"),
    ],
)
def test_verdicts(measure, low, high, expected):
    paper = replace(PAPER)
    figure = papers.Figure("V", "upol", False, 12, "manhattan", measure, 50)
    vars(paper)["figures"] = [figure]
    rows = paper.rows({figure: Measurement(0.5, low / 100, high / 100, 9)})
    assert rows["verdict"].item() == expected


def test_each_published_figure_counts_once():
    counted = run_length.PAPER.published.query("counted")
    assert counted["published"].tolist() == list(run_length.SUBSETS.values())
    assert set(counted["protocol"]) == {"kfold"}
    assert set(PAPER.published.query("not counted")["table"]) == {"IX"}


@pytest.mark.parametrize(
    ("short", "answer", "counts"),
    [
        ((), "reproduces", "we match 5."),
        ((98.64,), "largely reproduces", "we match 4 and fall short of 1."),
        ((98.64, 99.09), "does not reproduce", "we match 2 and fall short of 3."),
        ((99.3,), "does not reproduce", "we match 4 and fall short of 1."),
    ],
)
def test_the_verdict_follows_the_counted_figures(short, answer, counts):
    paper = run_length.PAPER
    measured = {
        figure: proportion(round(4.5 * figure.published) if counted else 9, 450)
        if figure.published not in short
        else proportion(9, 450)
        for figure, counted in zip(paper.figures, paper.published["counted"], strict=True)
    }
    verdict = paper.verdict(paper.shown(paper.rows(measured)))
    assert verdict.answer == f"The run-length paper {answer}."
    assert verdict.evidence.endswith(counts) and not verdict.source
    assert f"we get {2 if 99.3 in short else 99.33:.2f}% (95%" in verdict.evidence


def test_the_readme_and_the_notebook_print_the_same_verdict():
    verdict = PAPER.verdict()
    text = f"**{verdict.answer}** {verdict.evidence}"
    notebook = nbformat.read(paths.NOTEBOOKS / "06_compare_to_paper.ipynb", as_version=4)
    outputs = [output for cell in notebook.cells for output in cell.get("outputs", [])]
    assert any(text in output.get("data", {}).get("text/markdown", "") for output in outputs)
    assert text in (paths.PACKAGE.parent / "README.md").read_text(encoding="utf-8")


def test_rows_are_written_in_percent_and_recorded_ones_fill_only_the_gaps(tmp_path, monkeypatch):
    monkeypatch.setattr(paths, "REFERENCE", tmp_path)
    assert set(PAPER.reproduce([])["verdict"]) == {"not run"}

    recorded = {FIGURES[0]: proportion(90, 100), FIGURES[2]: proportion(1, 2)}
    write_csv(PAPER.rows(recorded), tmp_path / "tables.csv")

    assert (tmp_path / "tables.csv").read_text().splitlines()[:3] == [
        "table,dataset,colour,rings,distance,measure,published,measured,low,high,n,verdict,counted",
        "III,ubiris-grey,False,6,euclidean,crr,93.52,90.0,82.56,94.48,100,matches,True",
        "III,ubiris-grey,False,8,euclidean,crr,94.85,,,,,not run,True",
    ]
    shown = PAPER.shown(PAPER.rows({FIGURES[2]: proportion(3, 4)})).head(3)
    assert shown["recorded"].tolist() == [True, False, False]
    assert shown["measured"].dropna().tolist() == [90, 75]
    assert set(run_length.PAPER.reproduce([])["verdict"]) == {"not run"}
    PAPER.reproduce([], tmp_path / "out")
    assert pd.read_csv(tmp_path / "out" / PAPER.file)["measured"].isna().all()


@pytest.mark.parametrize("paper", papers.all_papers(), ids=lambda paper: paper.folder.name)
def test_synthetic_and_incomplete_sets_fill_no_row(data, paper):
    partial = [replace(data, known=name, whole=False) for name in ("upol", "mmu")]
    assert measured_now(paper, data, *partial, replace(data, known="casia1", whole=True)).empty


def test_each_row_is_measured_with_its_own_settings(data):
    upol = replace(data, known="upol", whole=True)
    rows = measured_now(PAPER, upol)

    assert len(rows) == sum(figure.dataset == "upol" for figure in FIGURES)
    cells = rows[rows["table"].isin(["V", "VI"])]
    methods = [ArpSdh(row.rings, 18, row.colour, row.distance) for row in cells.itertuples()]
    expected = [round(100 * result.crr, 2) for result in irislib.evaluate_many(upol, methods)]
    assert cells["measured"].tolist() == expected
    assert len(set(expected)) > 1


def test_a_whole_colour_ubiris_fills_its_rows_by_itself(real_dataset):
    sample = real_dataset("ubiris-colour-sample")
    assert measured_now(PAPER, sample).empty

    filled = measured_now(PAPER, replace(sample, whole=True))

    assert filled["table"].value_counts().to_dict() == {"IV": 10, "VII": 2, "IX": 1}
    assert set(filled["dataset"]) == {"ubiris-colour"}
    assert (filled.query("measure == 'crr'")["measured"] >= 90).all()


def test_with_equal_classes_far_is_the_mistakes_shared_among_the_other_classes(data):
    result = irislib.evaluate(data, ArpSdh(rings=3, sectors=1))
    mistaken = int((result.probes["acquired"] & ~result.correct).sum())
    others = data.samples["label"].nunique() - 1

    far = tables.false_acceptance(result)

    assert mistaken > 0
    assert far[:3] == pytest.approx([x / others for x in proportion(mistaken, result.n)[:3]])


def test_settings_are_measured_against_the_first(data):
    usual, same, unscaled = irislib.evaluate_many(
        data, [ArpSdh(), ArpSdh(grey="luminance"), ArpSdh(distance="euclidean", scaling="none")]
    )
    rows = experiments.against_first({"usual": usual, "same": same, "unscaled": unscaled})
    assert rows["rank1"][0] == 100 * usual.crr
    assert rows.loc[1, ["change", "p"]].tolist() == [0, 1]
    assert rows["change"][2] < 0 and rows["p"][2] < 0.05


def test_no_probe_steers_the_search_inside_a_fold_and_every_probe_the_papers_search(data):
    data = data.subset(range(48))
    fold, method = split(data)[0], run_length.BestFeatures(2)
    templates = encode_all(data, [method])[0].templates
    labels = data.samples["label"][fold.gallery].tolist()
    model = method.enrol([templates[at] for at in fold.gallery], labels)
    alone = RunLength(model.features, mu=model.mu)
    found, expected = (irislib.evaluate(data, each, [fold]) for each in (method, alone))
    np.testing.assert_allclose(found.probes["distance"], expected.probes["distance"], rtol=1e-5)

    data = data.subset(data.samples["session"].eq(1) | data.samples["shot"].eq(1))
    best = run_length.chosen_on_all(data)[0]
    singles = irislib.evaluate_many(data, [replace(best, features=[n]) for n in range(1, 17)])
    assert irislib.evaluate(data, best).hits == max(result.hits for result in singles)


def test_the_range_without_two_classes_is_that_of_leaving_them_out(data):
    data = data.subset(range(36))
    vectors = np.random.default_rng(0).normal(size=(36, 3)) + np.arange(36)[:, None] // 6 * 0.6
    method = irislib.Embeddings(pd.DataFrame(vectors, data.samples["id"]), "euclidean")
    labels = data.samples["label"]
    rates = []
    for pair in combinations(labels.unique(), 2):
        kept = ~labels.isin(pair)
        rates.append(evaluate_templates(data.subset(kept), method, list(vectors[kept])).crr)
    found = run_length.without_two_classes(evaluate_templates(data, method, list(vectors)))
    assert found == pytest.approx((min(rates), max(rates)))
    assert min(rates) < max(rates)


def test_the_run_length_paper_on_mmu(real_dataset):
    methods = RunLength(), RunLength((1, 10, 15)), RunLength(range(1, 17), "pooled")
    default, three, variant = irislib.evaluate_many(real_dataset("mmu"), methods)
    assert default.crr >= 0.90 and three.crr >= 0.96 and variant.crr >= 0.97


TOY = """
from pathlib import Path
from irislib.papers import Paper, proportion

PAPER = Paper(Path(__file__).parent, "A toy", lambda data, figures: [proportion(9, 10)])
"""
TOY_NOTEBOOK = """
from dataclasses import replace
import irislib.papers
irislib.papers.__path__.append({folder!r})
from irislib.papers.toy import PAPER

PAPER.reproduce([replace(irislib.load_dataset(datasets[0]), known="upol", whole=True)], out)
"""


def test_a_third_paper_is_one_folder_and_one_notebook(tmp_path, monkeypatch):
    (tmp_path / "toy").mkdir()
    (tmp_path / "toy" / "__init__.py").write_text(TOY)
    figures = "table,dataset,measure,published\nIII,upol,crr,88.5\n"  # another paper has a III
    (tmp_path / "toy" / "published.csv").write_text(figures)
    cells = [
        new_code_cell('datasets = ["synthetic"]\nout = ""', metadata={"tags": ["parameters"]}),
        new_code_cell(TOY_NOTEBOOK.format(folder=str(tmp_path))),
    ]
    nbformat.write(new_notebook(cells=cells), tmp_path / "11_toy.ipynb")
    monkeypatch.setattr(paths, "NOTEBOOKS", tmp_path)
    monkeypatch.setattr(papers, "__path__", [*papers.__path__, str(tmp_path)])

    report = runner.run(["synthetic"], tmp_path / "out").read_text(encoding="utf-8")
    del sys.modules["irislib.papers.toy"]

    rows = (tmp_path / "out" / "tables.csv").read_text().splitlines()
    assert rows[-1] == "III,upol,False,,,crr,88.5,90.0,59.58,98.21,10,matches,True"
    assert len(rows) == 2 + len(FIGURES) + len(run_length.PAPER.figures)
    assert report.split("<h3>A toy</h3>")[1].count('<td class="n">') == 1
    assert "<b>A toy reproduces.</b> Of its 1 figures, we match 1." in report
    assert "90.00<small>59.58 to 98.21</small>" in report
