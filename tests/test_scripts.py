"""The commands that check and refresh what is committed."""

import json
import re
import runpy
import subprocess
import sys
from pathlib import Path

import nbformat
import pytest
from matplotlib.figure import Figure
from nbformat.v4 import new_code_cell, new_notebook

from irislib import paths
from irislib.course.exercises import CORRECT, WRONG
from irislib.files import atomic_write, files_below
from irislib.output import Output
from irislib.runner import plan
from irislib.runner.series import RECORD

SCRIPTS = Path(__file__).parent.parent / "scripts"
record = runpy.run_path(str(SCRIPTS / "record_reference.py"))["record"]


CURVE = """
import matplotlib.pyplot as plt
import numpy as np
x = np.linspace(0, 1, 500)
figure, (left, right) = plt.subplots(1, 2)
left.plot(x, x**2, label="a curve")
left.legend()
figure.colorbar(right.imshow(np.outer(x, x)))
plt.show()
"""
ANOTHER_MACHINE = """
plt.rcParams.update({"font.family": "DejaVu Serif", "font.size": 19, "text.hinting": "none"})
"""
CHECK = f"print({CORRECT!r} if length == 6 else {WRONG!r})"


def test_nbval_notices_a_changed_result_curve_or_solution_but_not_a_font_or_last_digits(tmp_path):
    def script(*arguments):
        command = [sys.executable, SCRIPTS / "notebooks.py", *arguments, "a.ipynb"]
        return subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=False)

    sources = (CURVE, CURVE, "print(1)", "length = ...", CHECK)
    cells = [new_code_cell(source) for source in sources]
    cells[3].metadata.tags = ["exercise"]
    nbformat.write(new_notebook(cells=cells), tmp_path / "a.ipynb")
    atomic_write(tmp_path / "solutions" / "a.py", b"# %% A wrong one\nlength = 7\n")
    assert script("refresh").returncode == 0
    notebook = nbformat.read(tmp_path / "a.ipynb", as_version=4)
    flipped, elsewhere, result = notebook.cells[:3]
    flipped.source = CURVE.replace("x**2", "x[::-1]**2")
    elsewhere.source = CURVE.replace("\nx =", ANOTHER_MACHINE + "x =").replace("**2", "**2.00001")
    result.source = "print(2)"
    nbformat.write(notebook, tmp_path / "a.ipynb")

    run = script("check")

    assert run.returncode == 1
    assert set(re.findall(r"Cell (\d): Cell outputs differ", run.stdout)) == {"0", "2"}
    assert "A figure has changed: the y of the line" in run.stdout
    assert "FAILED a.ipynb::Solutions" in run.stdout and WRONG in run.stdout
    assert "3 failed, 3 passed" in run.stdout


@pytest.mark.parametrize(
    "draw",
    [
        lambda ax, values: ax.scatter([0, 1, 2], values),
        lambda ax, values: ax.bar(["a", "b", "c"], values),
        lambda ax, values: ax.hlines([0, 1, 2], 0, values),
        lambda ax, values: ax.fill_between([0, 1, 2], values),
        lambda ax, values: ax.imshow([values]),
        lambda ax, values: ax.pcolormesh([values]),
        lambda ax, values: ax.set_xticks([0, 1, 2], map(str, values)),
        lambda ax, values: ax.set_title(str(values)),
    ],
)
def test_every_kind_of_chart_shows_its_content(draw):
    facts = runpy.run_path(str(SCRIPTS / "nbval_checks" / "figure_content.py"))["facts"]

    def content(values):
        figure = Figure()
        draw(figure.add_subplot(), values)
        figure.draw_without_rendering()
        return list(facts(figure))

    assert content([1, 2, 4]) == content([1, 2, 4]) != content([4, 2, 1])


@pytest.mark.parametrize("path", sorted(paths.NOTEBOOKS.glob("*.ipynb")), ids=lambda p: p.stem)
def test_committed_outputs_come_from_the_defaults(path):
    notebook = nbformat.read(path, as_version=4)
    code = [cell for cell in notebook.cells if cell.cell_type == "code"]
    assert [cell.execution_count for cell in code] == list(range(1, len(code) + 1))
    assert not [cell for cell in code if "injected-parameters" in cell.metadata.get("tags", [])]
    assert "widgets" not in notebook.metadata


def finished_run(folder, names=("upol",), whole=True, first=0, **parameters):
    datasets = [{"name": name, "whole": whole} for name in names]
    notebooks = [path.name for path in plan.assign({}, [])][first:]
    manifest = {"parameters": parameters, "datasets": datasets, "notebooks": notebooks}
    folder.mkdir()
    source = folder.with_suffix(".json")
    source.write_text(json.dumps(manifest))
    files = ["manifest.json", "tables.csv", "charts/a.png", "predictions/a.csv", "report.html"]
    files += ["failures/upol.csv", "upol/02_segment.ipynb"]
    for name in files:
        Output.at(folder, RECORD).write(name, source.read_bytes())
    return folder


def test_the_reference_gets_nothing_that_may_show_an_eye(tmp_path):
    run, reference = finished_run(tmp_path / "run"), tmp_path / "reference"
    for folder in (run, reference):
        (folder / "charts").mkdir(parents=True, exist_ok=True)
        (folder / "charts" / "stray.png").touch()
    record(run, reference)
    expected = {"manifest.json", "tables.csv", "charts/a.png", "predictions/a.csv"}
    assert files_below(reference).keys() == expected


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"whole": False}, "not a whole, known data set"),
        ({"first": 6}, "some notebooks alone"),
        ({"rings": 6}, "changed parameters"),
        ({"names": ["mmu"]}, "results for upol"),
    ],
)
def test_only_a_standard_run_becomes_the_reference(options, cause, tmp_path):
    record(finished_run(tmp_path / "first"), tmp_path / "reference")
    with pytest.raises(SystemExit, match=cause):
        record(finished_run(tmp_path / "second", **options), tmp_path / "reference")
