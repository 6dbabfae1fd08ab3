"""Claims and their verdicts, the crossing of readings, and a paper of the user's own."""

import json
import re
import shutil
from dataclasses import replace
from pathlib import Path

import nbformat
import numpy as np
import pandas as pd
import pytest
from nbformat.v4 import new_code_cell, new_notebook
from scipy.stats import binomtest

import irislib
from irislib import ArpSdh, DatasetError, ParameterError, cli
from irislib.evaluation import experiments, summarise
from irislib.papers import (
    Measurement,
    Paper,
    judge_as_good,
    judge_contest,
    proportion,
    run_length,
)
from irislib.papers.judging import (
    as_good_verdict,
    contest_verdict,
    paired_gap,
    rate_gap,
    rate_verdict,
)
from irislib.papers.paper import Judged
from irislib.runner.report import write_report

OLD = Path(__file__).parent / "samples" / "paper-0.4.0"


@pytest.fixture(scope="module")
def data():
    return irislib.load_dataset("synthetic").subset(range(24))


@pytest.fixture
def paper(tmp_path):
    def make(rows, found=(0.1067, 0.09, 0.12, 450), header="dataset,measure,published"):
        (tmp_path / "mine.csv").write_text(f"{header}\n{rows}\n", encoding="utf-8")
        return Paper(
            tmp_path / "mine.csv", "Mine", lambda _, figures: [Measurement(*found)] * len(figures)
        )

    return make


def per_cent(hits, n):
    return 100 * np.array(proportion(hits, n)[:3])


@pytest.mark.parametrize(("ours", "theirs", "n"), [(448, 447, 450), (450, 440, 450), (0, 3, 20)])
def test_the_gap_is_newcombes_interval_for_two_proportions(ours, theirs, n):
    own, other = (binomtest(k, n).proportion_ci(method="wilson") for k in (ours, theirs))
    gap = (ours - theirs) / n
    least = gap - np.hypot(ours / n - own.low, other.high - theirs / n)
    most = gap + np.hypot(own.high - ours / n, theirs / n - other.low)
    found = rate_gap(100 * theirs / n, *per_cent(ours, n))
    assert found == pytest.approx((100 * least - 0.005, 100 * most + 0.005))


@pytest.mark.parametrize(("rate", "n"), [(0.96, 1205), (0.99, 450), (0.9, 384)])
def test_a_faithful_replication_is_seldom_called_higher_or_lower(rate, n):
    runs = np.random.default_rng(0).binomial(n, rate, (1000, 2))
    verdicts = [rate_verdict(100 * theirs / n, *per_cent(ours, n)) for theirs, ours in runs]
    assert 0.01 < np.isin(verdicts, ["higher", "lower"]).mean() < 0.065


@pytest.mark.parametrize(
    ("published", "hits", "n", "verdict"),
    [
        (99.3, 444, 450, "reproduced"),
        (96.87, 382, 384, "higher"),
        (98.64, 426, 450, "lower"),
        (90, 9, 10, "inconclusive"),
        (100, 40, 40, "inconclusive"),
    ],
)
def test_a_rate_gets_its_word(published, hits, n, verdict):
    assert rate_verdict(published, *per_cent(hits, n)) == verdict


def test_a_contest_is_decided_by_mcnemars_exact_test():
    for wins, losses in np.random.default_rng(0).integers(1, 20, (100, 2)):
        clear = binomtest(wins, wins + losses).pvalue < 0.05
        side = "reproduced" if wins > losses else "contradicted"
        assert contest_verdict(wins, losses) == (side if clear else "inconclusive")
    assert contest_verdict(0, 0) == contest_verdict(0, 6, rivals=15) == "inconclusive"


def test_the_paired_interval_covers_the_true_gap():
    draws = np.random.default_rng(0).multinomial(120, [0.02, 0.08, 0.9], 2000)
    gaps = np.array([paired_gap(wins, losses, 120) for wins, losses, _ in draws])
    assert 0.93 < np.mean((gaps[:, 0] < -6) & (gaps[:, 1] > -6)) < 0.99


@pytest.mark.parametrize(
    ("losses", "probes", "verdict"),
    [(0, 10, "inconclusive"), (1, 120, "reproduced"), (8, 120, "lower"), (30, 120, "contradicted")],
)
def test_doing_as_well_needs_enough_probes(losses, probes, verdict):
    assert as_good_verdict(0, losses, probes) == verdict


def contest(*rivals):
    table = pd.DataFrame([("a", 0, 0), *rivals], columns=["setting", "gained", "lost"])
    table["change"] = table["gained"] - table["lost"]
    return table.assign(against="a", probes=100, rank1=80 + table["change"])


@pytest.mark.parametrize(
    ("rivals", "best", "worst"),
    [
        ([("b", 0, 9), ("c", 1, 12)], "reproduced", "contradicted"),
        ([("b", 0, 9), ("c", 1, 2)], "inconclusive", "contradicted"),
        ([("b", 9, 0), ("c", 12, 1)], "contradicted", "reproduced"),
        ([("b", 0, 4), ("b", 0, 4)], "reproduced", "contradicted"),  # two sets, pooled
    ],
)
def test_a_contest_does_not_depend_on_the_order_of_its_rows(rivals, best, worst):
    table = contest(*rivals)
    for rows in (table, table[::-1], table[1:]):
        assert judge_contest("", "", rows, "a")[2:4] == ("80.0", best)
        assert judge_contest("", "", rows, "a", worst=True).verdict == worst


def test_a_contest_is_not_judged_by_another_comparisons_counts():
    table = contest(("b", 0, 9), ("c", 0, 10))
    with pytest.raises(ParameterError, match="against 'b'"):
        judge_contest("b is better", "", table[1:], "b")
    with pytest.raises(ParameterError, match="one setting"):
        judge_as_good("They do as well", "", table)
    assert judge_as_good("", "", table[:0]).verdict == "not tested"


@pytest.mark.parametrize("protocol", ["kfold", "cross-session"])
def test_crossed_readings_equal_each_measured_alone(data, protocol):
    choices = {"rings": [3, 6], "scaling": ["min-max", "none"]}
    table = experiments.cross(data, ArpSdh(sectors=2), protocol=protocol, **choices)
    eers = experiments.cross(data, ArpSdh(sectors=2), protocol, measure="eer", **choices)
    assert len(table) == 4 and table["rank1"].nunique() > 1
    assert set(table["protocol"]) == {protocol}
    for at, row in table.iterrows():
        alone = irislib.evaluate(data, ArpSdh(int(row.rings), 2, scaling=row.scaling), protocol)
        summary = summarise({"alone": alone}).loc["alone"]
        assert row[["rank1", "low", "high"]].tolist() == summary[["rank1", "low", "high"]].tolist()
        assert eers["eer"][at] == summary["eer"]


@pytest.mark.parametrize(
    ("choices", "cause"),
    [({"ring": [6]}, "choose from rings"), ({"rings": 6}, "list of values"), ({}, "its fields")],
)
def test_a_slip_in_what_is_crossed_is_named(data, choices, cause):
    with pytest.raises(ParameterError, match=cause):
        experiments.cross(data, ArpSdh(), **choices)


def test_every_step_of_a_sweep_stays_and_a_repeat_replaces_its_own(tmp_path):
    for dataset, rings, rate in [("a", 6, 1), ("a", 12, 2), ("b", 6, 3), ("a", 6, 4)]:
        table = pd.DataFrame([{"dataset": dataset, "rank1": rate, "low": 0, "high": 5}])
        experiments.save("mine", table, tmp_path, {"rings": rings})
    sweep = pd.concat(map(pd.read_csv, tmp_path.glob("rates/*.csv"))).sort_values("rank1")
    rows = sweep[["dataset", "rings", "rank1"]].to_numpy().tolist()
    assert rows == [["a", 12, 2], ["b", 6, 3], ["a", 6, 4]]


@pytest.mark.parametrize(
    ("rows", "answer"),
    [
        ("iitd,eer,1.5", "does not reproduce"),
        ("iitd,eer,30", "does better here than it reports"),
        ("iitd,crr,30", "does not reproduce"),
        ("iitd,eer,10", "reproduces"),
        ("iitd,eer,10\niitd,crr,30", "does not reproduce"),
        ("iitd,eer,10\nmmu,eer,10", "reproduces, as far as it was tested"),
        ("mmu,eer,10", "is not judged"),
    ],
)
def test_the_headline_follows_the_figures_on_a_set_of_any_name(paper, data, rows, answer):
    mine = paper(rows)
    assert mine.verdict(mine.reproduce([replace(data, name="iitd")])).answer == f"Mine {answer}."


@pytest.mark.parametrize("word", ["false", "n", "0.0"])
def test_a_paper_with_no_counted_figure_is_not_judged(paper, data, word):
    mine = paper(f"synthetic,eer,10,{word}", header="dataset,measure,published,counted")
    assert mine.verdict(mine.reproduce([data])).answer == "Mine is not judged."


def test_a_figure_that_gave_no_number_says_so(paper, data):
    mine = paper("synthetic,eer,10", found=(np.nan, np.nan, np.nan, 9, "It learns from labels."))
    verdict = mine.verdict(mine.reproduce([data]))
    assert verdict.answer == "Mine is not judged."
    assert "It learns from labels." in verdict.evidence and "a set named" not in verdict.evidence


def test_one_of_our_papers_is_judged_on_the_rows_that_it_is_given():
    paper = run_length.PAPER
    poor = paper.shown(paper.rows(dict.fromkeys(paper.figures, proportion(300, 450))))
    assert paper.verdict(poor).claims[0].verdict == "lower"
    assert "does not reproduce" in paper.verdict(poor).answer


def test_a_paper_and_a_verdict_that_0_4_0_stored_open_whole(tmp_path):
    assert len(Paper(OLD, "Old", None).published) == 25
    title, note, (answer, evidence, _, claims), rows = json.loads(
        (OLD / "run-length.json").read_bytes()
    )
    old = Judged.read(OLD / "run-length.json")
    assert (old.title, old.note, *old.verdict[:2]) == (title, note, answer, evidence)
    assert [list(claim[:5]) for claim in old.verdict.claims] == claims
    assert old.rows["verdict"].tolist() == [row["verdict"] for row in rows]

    shutil.copytree(OLD, tmp_path / "published")
    shutil.copy(irislib.paths.REFERENCE / "manifest.json", tmp_path)
    page = write_report(tmp_path).read_text(encoding="utf-8")
    assert page.count('data-name="Ours"') == len(claims) + len(rows)


@pytest.mark.parametrize(
    ("rows", "cause"),
    [
        ("MMU,eer,1.5", "no set is named MMU. Write mmu"),
        ("mmu,hter,1.5", "is a higher or a lower hter better"),
        ("mmu,eer,150", "from 0 to 100"),
        ("mmu,,1.5", "measure is empty"),
        ("mmu,eer,1.5\nmmu,eer,1.5", "repeats a figure"),
        ("mmu,rank-1,0.95", "looks like a fraction"),
        ("mmu,rank-1 error,3", "is a higher or a lower"),
        ("mmu,eer,1.5,FALSCH", "Write true or false"),
        ("", "lists no figure"),
    ],
)
def test_a_slip_in_the_published_figures_is_named(paper, rows, cause):
    with pytest.raises(DatasetError, match=cause):
        paper(rows, header="dataset,measure,published,counted").reproduce([])


def test_a_slip_in_a_sets_name_or_in_the_units_is_named(paper, data):
    with pytest.raises(ParameterError, match="the set here is named synthetic"):
        paper("Synthetic,eer,1.5").reproduce([data])
    with pytest.raises(ParameterError, match="fractions from 0 to 1"):
        paper("synthetic,eer,1.5", found=(10.67, 9, 12, 450)).reproduce([data])
    with pytest.raises(ParameterError, match="inside its interval"):
        paper("synthetic,eer,1.5", found=(0.5, 0.01, 0.02, 450)).reproduce([data])
    with pytest.raises(ParameterError, match="n=0"):
        proportion(0, 0)


def test_a_spreadsheets_csv_gives_the_same_figures(paper):
    saved = paper("mmu;HTER;1,5 %;Lower\r\n;;;", header="\ufeffDataset;Measure;Published;Better")
    assert saved.published.loc[0, ["published", "lower_is_better"]].tolist() == [1.5, True]


OWN = """
import irislib
import yaml
from irislib.papers import Paper, proportion, show_verdicts

found = proportion(900, 1000)._replace(made="Protocol mine.")
paper = Paper(file, "<b>" + author, lambda data, figures: [found], note="About " + author)
show_verdicts(paper.reproduce(map(irislib.load_dataset, datasets), out), author, out)
"""


def test_papers_of_one_notebook_and_one_csv_each_share_a_folder(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)

    def run(author, file, published):
        home = tmp_path / f"{author} at home"
        home.mkdir(exist_ok=True)
        parameters = f'datasets = ["synthetic"]\nout = ""\nfile = "{file}"\nauthor = "{author}"'
        cells = [new_code_cell(parameters, metadata={"tags": ["parameters"]}), new_code_cell(OWN)]
        nbformat.write(new_notebook(cells=cells), home / f"{author}.ipynb")
        (home / file).write_text(f"dataset,measure,published\nsynthetic,crr,{published}\n")
        assert cli.main(["run", "--only", f"{home}/{author}.ipynb", "--out", "out"]) == 0
        report = (tmp_path / "out" / "report.html").read_text(encoding="utf-8")
        return report, sorted(pd.read_csv(tmp_path / "out" / "tables.csv")["published"])

    report, _ = run("Smith", "paper.csv", 89.5)
    assert "<b>Smith reproduces." in capsys.readouterr().out
    for wanted in ["&lt;b&gt;Smith reproduces.", "About Smith", "Protocol mine.", "Chart: Smith"]:
        assert wanted in report
    assert re.search(r"pyyaml \d.*scikit-learn \d", report) and "CASIA" not in report

    report, published = run("Jones", "paper.csv", 99)
    assert published == [89.5, 99] and "Jones does not reproduce." in report
    assert "Chart: Smith" in report and "Chart: Jones" in report

    report, published = run("Smith", "renamed.csv", 91)
    assert published == [91, 99] and report.count("About Smith") == 1
