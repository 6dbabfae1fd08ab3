"""Notebooks 02, 09 and 10b say what is true after the edits that they invite."""

from itertools import combinations

import matplotlib.pyplot as plt
import nbformat
import numpy as np
import papermill
import pytest
from PIL import Image

import irislib
from irislib.datasets import render
from irislib.evaluation import robustness
from irislib.paths import NOTEBOOKS

pytestmark = [
    pytest.mark.usefixtures("undrawn"),
    pytest.mark.filterwarnings("ignore:FigureCanvasAgg is non-interactive"),
]


@pytest.fixture
def run(monkeypatch):
    """Runs a notebook up to its exercises. Returns its variables, and `said`, its sentences."""
    said = []
    monkeypatch.setattr("irislib.course.say", lambda text: said.append(" ".join(text.split())))

    def run(number, edit=("", ""), **parameters):
        names = {"said": said}
        with plt.rc_context():
            for cell in nbformat.read(next(NOTEBOOKS.glob(f"{number}_*.ipynb")), 4).cells:
                tags = cell.metadata.get("tags", [])
                if "exercise" in tags:
                    return names
                if cell.cell_type == "code":
                    exec(cell.source.replace(*edit), names)
                if "parameters" in tags:
                    names |= parameters
                plt.close("all")

    return run


@pytest.mark.parametrize("path", sorted(NOTEBOOKS.glob("*.ipynb")), ids=lambda path: path.stem)
def test_papermill_sees_every_parameter(path):
    cells = nbformat.read(path, 4).cells
    (cell,) = (cell for cell in cells if "parameters" in cell.metadata.get("tags", []))
    exec(cell.source, {}, names := {})
    assert set(papermill.inspect_notebook(str(path))) == set(names)


def test_09_lists_the_very_worst_pairs_and_those_that_failed(run, tmp_path):
    codes, code = {}, irislib.IrisCode()
    for person, shot in np.ndindex(4, 4):
        image, eye = render(person + 1, shot + 1, closed=(person, shot) == (0, 0))
        image = robustness.blur(image, eye, 5) if (person, shot) == (1, 1) else image
        (tmp_path / str(person)).mkdir(exist_ok=True)
        Image.fromarray(image).save(tmp_path / f"{person}/{shot}.png")
        if person or shot:
            codes[f"{person}/{shot}.png"] = code.encode(image, irislib.segment(image))
    distances = {
        (a, b): code.enrol([codes[a]], [a]).distances([codes[b]]).item()
        for a, b in combinations(codes, 2)
    }
    mated = sorted((d for (a, b), d in distances.items() if a[0] == b[0]), reverse=True)
    others = sorted(d for (a, b), d in distances.items() if a[0] != b[0])

    names = run("09", dataset=tmp_path)
    listed = [pair for _, pair in names["pairs"]]
    assert [(pair.a, pair.b) for pair in listed[:3]] == [("0/0.png", f"0/{n}.png") for n in "123"]
    shown = [distances[pair.a, pair.b] for pair in listed[3:]]
    assert shown == pytest.approx(mated[:8] + others[:8], abs=0.002)
    assert len(names["why"](listed[3]).axes) > len(names["why"](listed[0]).axes)
    plt.close("all")


def test_10b_scores_a_readers_measure_on_our_pairs_and_names_it(run):
    mine = """sharp = irislib.measure(each)["sharpness"]
    return {"copy": sharp.fillna(9).to_numpy(), "backwards": -sharp.fillna(0).to_numpy()}"""
    names = run("10b", ("return {}", mine))
    left = names["left"].loc["careless"]
    assert left["copy"] == left["sharpness"] < left["luck"] < left["backwards"]

    sharpness = names["sharpness"]
    pairs = names["trial"].scores.query("genuine and distance < inf")
    worse = np.minimum(pairs["a"].map(sharpness), pairs["b"].map(sharpness))
    errors = pairs["distance"] > names["trial"].threshold_at(0.001)
    kept = worse >= np.sort(worse)[len(pairs) // 5]
    assert left["copy"] == pytest.approx(100 * errors[kept].mean() / errors.mean())

    helping, idle = names["said"][0].split("These do not")
    assert (
        "copy" in helping and "backwards" in idle and "never do: **backwards" in names["said"][-1]
    )
    assert "copy" not in names["said"][1]  # a recorded set


def test_02_measures_quality_with_auto_whatever_the_profile(run, tmp_path, monkeypatch):
    monkeypatch.setenv("IRISLIB_DATA", str(tmp_path))
    monkeypatch.setattr(irislib.ArpSdh, "profile", lambda *_: "ubiris")
    for person, shot in np.ndindex(4, 2):
        (tmp_path / "eyes" / str(person)).mkdir(parents=True, exist_ok=True)
        image = render(person + 1, shot + 1, closed=(person, shot) == (3, 1))[0]
        Image.fromarray(image).save(tmp_path / "eyes" / str(person) / f"{shot}.png")
    names = run("02", dataset=tmp_path / "eyes")
    assert names["measures"]["gaze"].max() > 0
    assert "Among the 7 in which `auto` sees an open eye" in names["said"][-1]
