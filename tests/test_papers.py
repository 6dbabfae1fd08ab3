"""The published figures, and how each paper's rows are measured."""

from dataclasses import replace
from itertools import combinations

import nbformat
import numpy as np
import pandas as pd
import pytest

import irislib
from irislib import ArpSdh, RunLength, papers, paths
from irislib.evaluation import evaluate_templates, experiments, split
from irislib.files import write_csv
from irislib.papers import proportion, run_length
from irislib.papers.arp_sdh import PAPER, tables
from irislib.papers.run_length.tables import search_on_all
from irislib.pipeline import encode_all

FIGURES = PAPER.figures


def measured_now(paper, *datasets):
    rows = paper.reproduce(datasets)
    return rows[~rows["recorded"] & rows["measured"].notna()]


@pytest.fixture(scope="module")
def data():
    return irislib.load_dataset("synthetic").subset(range(48))


def test_every_figure_is_listed_once():
    counts = pd.Series([figure.table for figure in FIGURES]).value_counts().to_dict()
    assert counts == {"III": 10, "IV": 10, "V": 10, "VI": 10, "VII": 8, "VIII": 4, "IX": 3}
    assert len({figure[:-1] for figure in FIGURES}) == len(FIGURES)


def test_each_published_rate_is_a_whole_number_of_images():
    # A slip in copying the tables would almost never land on such a fraction.
    for figure in FIGURES:
        if figure.measure in ("crr", "frr"):
            n = 384 if figure.dataset == "upol" else 1204
            exact = 100 * round(figure.published * n / 100) / n
            assert exact == pytest.approx(figure.published, abs=0.01), figure


def test_a_figure_that_rates_another_program_gets_no_verdict():
    rows = PAPER.rows(dict.fromkeys(FIGURES, proportion(1169, 1205)))
    unjudged = rows[rows["verdict"] == "not tested"]
    assert unjudged["table"].tolist() == ["VIII"] * 4 + ["IX"] * 2


@pytest.mark.parametrize(("paper", "number"), [(PAPER, "06"), (run_length.PAPER, "07b")])
def test_the_readme_and_the_notebook_print_the_same_short_verdict(paper, number):
    verdict = paper.verdict()
    notebook = nbformat.read(next(paths.NOTEBOOKS.glob(f"{number}_*")), as_version=4)
    outputs = [output for cell in notebook.cells for output in cell.get("outputs", [])]
    shown = [output.get("data", {}).get("text/markdown", "") for output in outputs]
    assert any(verdict.markdown() in text for text in shown)
    assert verdict.headline() in (paths.PACKAGE.parent / "README.md").read_text(encoding="utf-8")
    assert len(verdict.evidence.split()) <= 60
    assert all(claim.where for claim in verdict.claims)


def test_rows_are_written_in_percent_and_recorded_ones_fill_only_the_gaps(tmp_path, monkeypatch):
    monkeypatch.setattr(paths, "REFERENCE", tmp_path)
    assert set(PAPER.reproduce([])["verdict"]) == {"not tested"}

    recorded = {FIGURES[0]: proportion(90, 100), FIGURES[2]: proportion(1, 2)}
    PAPER.conclude(PAPER.shown(PAPER.rows(recorded)), out=tmp_path)
    write_csv(PAPER.rows(recorded), tmp_path / "tables.csv")

    assert (tmp_path / "tables.csv").read_text().splitlines()[:3] == [
        "table,dataset,colour,rings,distance,measure,published,measured,low,high,n,verdict,counted",
        "III,ubiris-grey,False,6,euclidean,crr,93.52,90.0,82.56,94.48,100,inconclusive,False",
        "III,ubiris-grey,False,8,euclidean,crr,94.85,,,,,not tested,False",
    ]
    shown = PAPER.shown(PAPER.rows({FIGURES[2]: proportion(3, 4)})).head(3)
    assert shown["recorded"].tolist() == [True, False, False]
    assert shown["measured"].dropna().tolist() == [90, 75]
    assert set(run_length.PAPER.reproduce([])["verdict"]) == {"not tested"}
    PAPER.reproduce([], tmp_path / "out")
    assert pd.read_csv(tmp_path / "out" / PAPER.file)["measured"].isna().all()


@pytest.mark.parametrize("paper", papers.all_papers(), ids=lambda paper: paper.source.name)
def test_synthetic_and_incomplete_sets_fill_no_row(data, paper):
    partial = [replace(data, known=name, whole=False) for name in ("upol", "mmu")]
    assert measured_now(paper, data, *partial, replace(data, known="casia1", whole=True)).empty


def test_each_row_is_measured_with_its_own_settings(data):
    upol = replace(data.subset(range(24)), known="upol", whole=True)
    rows = measured_now(PAPER, upol)

    assert len(rows) == sum(figure.dataset == "upol" for figure in FIGURES)
    cells = rows[rows["table"].isin(["V", "VI"])]
    methods = [ArpSdh(row.rings, 18, row.colour, row.distance) for row in cells.itertuples()]
    expected = [round(100 * result.crr, 2) for result in irislib.evaluate_many(upol, methods)]
    assert cells["measured"].tolist() == expected
    assert len(set(expected)) > 1


def test_a_variant_is_measured_in_each_cell_and_keeps_its_own_distance(data):
    def largest_gap(probe, gallery):
        return abs(gallery - probe).max(axis=1)

    upol = replace(data.subset(range(24)), known="upol", whole=True)
    variant = ArpSdh(sectors=2, distance=largest_gap)
    cells = tables.measure_variant(upol, FIGURES, variant)

    assert [FIGURES[at].table for at in cells.index] == ["V"] * 10 + ["VI"] * 10 + ["VII"] * 4
    at = FIGURES.index(("VI", "upol", True, 8, "euclidean", "crr", 95.05))
    methods = replace(variant, rings=8, colour=True), ArpSdh(8, 18, True, "euclidean")
    yours, ours = irislib.evaluate_many(upol, methods)
    assert cells.loc[at, "yours"] == round(100 * yours.crr, 2)
    assert cells.loc[at, "lost"] == (ours.correct & ~yours.correct).sum() > 0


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


def test_the_run_length_papers_best_features_on_mmu(real_dataset):
    _, hits = search_on_all(real_dataset("mmu"))
    singles = {subset: hits[subset] for subset in combinations(range(1, 17), 1)}
    assert (max(singles, key=hits.get), min(singles, key=hits.get)) == ((16,), (5,))
    assert max(hits.values()) >= 0.99 * 450


def test_tangs_numbering_lists_the_features_in_his_order():
    names = [run_length.FEATURE_NAMES[n - 1] for n in run_length.NUMBERINGS["Tang's order"][:8]]
    assert [name.split()[0] for name in names] == [
        *["SRE", "LRE", "LGRE", "HGRE"],
        *["SRLGE", "SRHGE", "LRLGE", "LRHGE"],
    ]


def test_the_circles_of_equation_1_are_those_of_most_ubiris_irises(real_dataset):
    data = real_dataset("ubiris-grey")
    data = data.subset(data.in_kfold).subset(range(0, 1200, 20))
    tuned, printed = (tables._segmented(data, printed=each).measured for each in (False, True))
    assert 0.85 < printed <= tuned
