"""The run-length experiments, and the method's results on MMU."""

from dataclasses import replace

import pandas as pd
import pytest

from irislib import evaluate, load_dataset, paths
from irislib.datasets.dataset import Sample, assemble
from irislib.papers import published
from irislib.papers.run_length.study import PAPER, PROTOCOLS, VARIANT, Study
from irislib.papers.run_length.tables import compare, keep, rates


@pytest.fixture(scope="module")
def data(tmp_path_factory):
    """Unequal classes, one of a single image, and a file that cannot be read."""
    broken = tmp_path_factory.mktemp("broken") / "eye.png"
    broken.write_bytes(b"no image")
    samples = [Sample(*row) for row in load_dataset("synthetic").samples.to_numpy()[2:61]]
    return assemble("uneven", [*samples, Sample("1/3/1", "1", 3, 1, broken)])


@pytest.mark.parametrize("protocol", PROTOCOLS)
def test_the_study_counts_as_evaluate_does(data, protocol):
    rows = Study(data).controls().set_index(["setting", "protocol"])
    result = evaluate(data, PAPER, protocol)
    assert rows.loc[("as published", protocol), ["hits", "n"]].tolist() == [result.hits, result.n]
    assert result.failure_to_acquire > 0
    variant = evaluate(data, VARIANT, protocol)
    assert rows.loc[("all 16, pooled σ", protocol), "hits"] == variant.hits


def test_noise_passes_resubstitution_and_fails_held_out(data):
    table = Study(data).controls()
    assert rates(table, "resubstitution")["noise for features"] > 95
    assert rates(table, "kfold")["noise for features"] < 25
    assert rates(table, "kfold")["all 16, pooled σ"] > 75


def test_no_probe_influences_the_subsets_chosen_for_its_fold(data):
    first = data.samples.groupby("label").cumcount().eq(0) & data.samples["label"].ne("11")
    others = load_dataset("synthetic").samples["path"].iloc[-first.sum() :].tolist()
    swapped = data.samples.copy()
    swapped.loc[first, "path"] = others

    def chosen(samples):
        table = Study(assemble("swapped", map(Sample._make, samples.to_numpy()))).combinations()
        searches = table[(table["protocol"] == "kfold") & (table["chosen"] != "")]
        return searches["chosen"].str.split(expand=True)

    before, after = chosen(data.samples), chosen(swapped)
    assert before[0].equals(after[0])
    assert not before.equals(after)  # in the other folds those images are enrolled


def test_only_the_whole_of_mmu_fills_the_published_rows(data):
    study = Study(data)
    tables = study.single_features(), study.combinations()
    for other in (data, replace(data, known="mmu"), replace(data, known="upol", whole=True)):
        assert set(compare(other, *tables)["verdict"]) == {"not run"}
    rows = compare(replace(data, known="mmu", whole=True), *tables).set_index("measure")
    assert rows["measured"].notna().sum() == len(published.figures("run-length"))
    assert rows.loc["kfold crr: features 5", "measured"] == rates(tables[0], "kfold")["5"]


def test_recorded_rows_are_labelled_and_never_written_as_new(tmp_path, monkeypatch):
    monkeypatch.setattr(paths, "REFERENCE", tmp_path / "reference")
    mmu = pd.DataFrame({"dataset": ["mmu"], "setting": ["4"], "measured": [1.5]})
    own = mmu.assign(dataset="own")
    assert keep(own, "qstep", "").equals(own)
    keep(mmu, "qstep", paths.REFERENCE)
    assert keep(mmu, "qstep", "").equals(mmu)
    assert keep(own, "qstep", tmp_path)["dataset"].tolist() == ["own", "mmu (recorded)"]
    assert len(pd.read_csv(tmp_path / "experiments" / "run-length-qstep.csv")) == 1


def test_on_mmu(real_dataset):
    mmu = real_dataset("mmu")
    assert evaluate(mmu, PAPER, "resubstitution").crr >= 0.993
    assert evaluate(mmu, VARIANT).crr >= 0.97
