"""Claims and their verdicts, the crossing of readings, and a paper of the user's own."""

import json
from dataclasses import replace

import nbformat
import numpy as np
import pandas as pd
import pytest
from nbformat.v4 import new_code_cell, new_notebook

import irislib
from irislib import ArpSdh, DatasetError, ParameterError, cli
from irislib.evaluation import experiments
from irislib.papers import Measurement, Paper, agreeing, judge, leading, proportion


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


@pytest.mark.parametrize(
    ("passed", "verdict"),
    [
        ([True, True, True, True], "holds"),
        ([True, False, True, True], "holds only with b"),
        ([True, False, False, True], "does not hold"),
        ([], "not run"),
    ],
)
def test_a_claim_holds_under_the_readings_whose_every_figure_passes(passed, verdict):
    readings = ["with a", "with a", "with b", "with b"][: len(passed)]
    findings = pd.DataFrame({"reading": readings, "passed": passed}).assign(ours="1")
    assert judge("It works", "1", "A test.", findings).verdict == verdict


def test_a_figure_far_off_in_either_direction_does_not_agree():
    rates = pd.DataFrame({"published": [45.68, 60, 99.3]}).assign(rank1=63.0, low=58.0, high=68.0)
    assert agreeing(rates)["passed"].tolist() == [False, True, False]


def test_an_outcome_that_one_image_would_change_says_so():
    def text(hits):
        rate, low, high = 100 * np.array(proportion(hits, 450)[:3])
        row = {"rank1": rate, "low": low, "high": high, "probes": 450, "published": 99.3}
        return agreeing(pd.DataFrame([row]))["ours"].item()

    # Wilson's interval reaches 99.3 from 444 hits on.
    assert [hits for hits in range(440, 449) if "one image" in text(hits)] == [443, 444]


@pytest.mark.parametrize(
    ("changes", "p", "leads"),
    [
        ([-5, -1], [0.01, 0.5], True),
        ([-1, -1], [0.5, 0.5], False),
        ([-5, 3], [0.01, 0.01], False),
    ],
)
def test_to_lead_is_to_win_clearly_and_never_lose_clearly(changes, p, leads):
    rates = pd.DataFrame({"dataset": "a", "change": [0, *changes], "p": [1, *p]})
    rates["rank1"] = 90 + rates["change"]
    assert leading(rates)["passed"].item() == leads
    mirrored = rates.assign(change=-rates["change"])
    assert leading(mirrored, worst=True)["passed"].item() == leads


def test_crossed_readings_equal_each_measured_alone(data):
    table = experiments.cross(data, ArpSdh(sectors=2), rings=[3, 6], scaling=["min-max", "none"])
    assert len(table) == 4 and table["rank1"].nunique() > 1
    for row in table.itertuples():
        alone = irislib.evaluate(data, ArpSdh(int(row.rings), 2, scaling=row.scaling))
        assert row.rank1 == pytest.approx(100 * alone.crr)


def test_every_step_of_a_sweep_stays_and_a_repeat_replaces_its_own(tmp_path):
    for dataset, rings, rate in [("a", 6, 1), ("a", 12, 2), ("b", 6, 3), ("a", 6, 4)]:
        table = pd.DataFrame([{"dataset": dataset, "rank1": rate, "low": 0, "high": 5}])
        experiments.save("mine", table, tmp_path, {"rings": rings})
    sweep = pd.concat(map(pd.read_csv, tmp_path.glob("rates/*.csv"))).sort_values("rank1")
    rows = sweep[["dataset", "rings", "rank1"]].to_numpy().tolist()
    assert rows == [["a", 12, 2], ["b", 6, 3], ["a", 6, 4]]


def test_a_higher_error_rate_is_worse_on_a_set_of_any_name(paper, data):
    mine = paper("iitd,eer,1.5")
    rows = mine.reproduce([replace(data, name="iitd")])
    assert rows["verdict"].item() == "worse"
    assert mine.verdict(rows).answer == "Mine does not reproduce as published."


def test_a_paper_that_was_not_measured_is_not_judged(paper, data):
    mine = paper("mmu,eer,1.5")
    assert mine.verdict(mine.reproduce([data])).answer == "Mine is not judged."


@pytest.mark.parametrize(
    ("rows", "cause"),
    [
        ("MMU,eer,1.5", "no set is named MMU. Write mmu"),
        ("mmu,hter,1.5", "is a higher or a lower hter better"),
        ("mmu,eer,150", "from 0 to 100"),
        ("mmu,,1.5", "measure is empty"),
        ("mmu,eer,1.5\nmmu,eer,1.5", "repeats a figure"),
        ("", "lists no figure"),
    ],
)
def test_a_slip_in_the_published_figures_is_named(paper, rows, cause):
    with pytest.raises(DatasetError, match=cause):
        paper(rows).reproduce([])


def test_a_slip_in_a_sets_name_or_in_the_units_is_named(paper, data):
    with pytest.raises(ParameterError, match="the set here is named synthetic"):
        paper("Synthetic,eer,1.5").reproduce([data])
    with pytest.raises(ParameterError, match="fractions from 0 to 1"):
        paper("synthetic,eer,1.5", found=(10.67, 9, 12, 450)).reproduce([data])


def test_a_spreadsheets_csv_gives_the_same_figures(paper):
    saved = paper("mmu;HTER;1,5 %;Lower\r\n;;;", header="\ufeffDataset;Measure;Published;Better")
    assert saved.published.loc[0, ["published", "lower_is_better"]].tolist() == [1.5, True]


OWN = """
import irislib
from irislib.papers import Paper, proportion

paper = Paper("mine.csv", "<b>Mine", lambda data, figures: [proportion(9, 10)])
paper.reproduce(map(irislib.load_dataset, datasets), out)
"""


def test_a_paper_is_one_notebook_and_one_csv_anywhere(tmp_path, monkeypatch, capsys):
    home = tmp_path / "my paper"
    home.mkdir()
    cells = [
        new_code_cell('datasets = ["synthetic"]\nout = ""', metadata={"tags": ["parameters"]}),
        new_code_cell(OWN),
    ]
    nbformat.write(new_notebook(cells=cells), home / "mine.ipynb")
    monkeypatch.chdir(tmp_path)

    for published, answer in [(88.5, "reproduces"), (20, "does not reproduce as published")]:
        (home / "mine.csv").write_text(f"dataset,measure,published\nsynthetic,crr,{published}\n")
        assert cli.main(["run", "--only", "my paper/mine.ipynb", "--out", "out"]) == 0
        assert f"<b>Mine {answer}." in capsys.readouterr().out
        report = (tmp_path / "out" / "report.html").read_text(encoding="utf-8")
        assert f"<b>&lt;b&gt;Mine {answer}.</b>" in report
        assert "90.00<small>59.58 to 98.21</small>" in report
        assert pd.read_csv(tmp_path / "out" / "tables.csv")["published"].tolist() == [published]
    assert json.loads((tmp_path / "out" / "manifest.json").read_bytes())["earlier"] == []
