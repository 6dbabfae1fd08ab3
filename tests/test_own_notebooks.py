"""Notebooks 09 and 10 with a reader's own inputs, and with every cell run twice."""

import matplotlib.pyplot as plt
import nbformat
import pandas as pd
import pytest

import irislib
from irislib.paths import NOTEBOOKS

pytestmark = [
    pytest.mark.usefixtures("undrawn"),
    pytest.mark.filterwarnings("ignore:FigureCanvasAgg is non-interactive"),
]


def run(number, edit=("", ""), **parameters):
    cells = nbformat.read(next(NOTEBOOKS.glob(f"{number}_*.ipynb")), as_version=4).cells
    names = {}
    with plt.rc_context():
        for cell in (cell for cell in cells if cell.cell_type == "code"):
            for _ in range(2):
                exec(cell.source.replace(*edit), names)
            if "parameters" in cell.metadata.get("tags", []):
                names |= parameters
            plt.close("all")
    return names


@pytest.fixture(scope="module")
def samples():
    return irislib.load_dataset("synthetic").samples.query("session == 1").head(40)


def test_a_misfiled_image_reaches_the_summary_and_the_predictions_are_kept(
    samples, tmp_path, monkeypatch
):
    said = []
    monkeypatch.setattr("irislib.course.say", said.append)
    listing = samples[["path", "label"]].head(16)
    listing.assign(label=["2", *listing["label"][1:]]).to_csv(tmp_path / "eyes.csv", index=False)

    names = run("09", dataset=tmp_path / "eyes.csv", out=tmp_path / "out")

    assert "1 of the kind *misfiled*" in said[-1]
    predictions = pd.read_csv(tmp_path / "out" / "predictions" / "eyes-methods.csv")
    assert predictions["method"].value_counts().to_dict() == dict.fromkeys(
        names["table"].method, 16
    )


def test_a_segmenter_vectors_and_scores_reach_the_table_the_latex_and_the_export(samples, tmp_path):
    samples[["path", "label"]].to_csv(tmp_path / "eyes.csv", index=False)
    data = irislib.load_dataset(tmp_path / "eyes.csv")
    pd.get_dummies(data.samples.set_index("id")["label"], dtype=int).to_csv(tmp_path / "v.csv")
    pairs = irislib.verify(data, irislib.IrisCode()).scores
    pairs[["a", "b"]].assign(score=-pairs["distance"]).to_csv(tmp_path / "s.csv", index=False)
    files = {"vectors_file": tmp_path / "v.csv", "scores_file": tmp_path / "s.csv"}
    refusing, out = ("if not count:", "if True:"), tmp_path / "out"

    names = run("10", refusing, datasets=[tmp_path / "eyes.csv"], out=out, **files)

    table = pd.read_csv(out / "experiments" / "own-pipeline.csv", index_col="method")
    assert table.loc[
        ["Iris code with dark blob", "Your vectors", "Your scores"], "rank1"
    ].tolist() == [
        0,
        100,
        100,
    ]
    assert [text.get_text() for text in names["figure"].legends[0].texts] == list(table.index)
    for name, eer in table["eer"].items():
        assert name in (out / "own-pipeline.tex").read_text()
        scores = irislib.Distances(out / "scores" / "own-pipeline" / name.lower().replace(" ", "-"))
        assert 100 * irislib.verify(names["test"], scores).eer == pytest.approx(eer, abs=1e-3)
