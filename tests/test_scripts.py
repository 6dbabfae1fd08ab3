"""The commands that check and refresh what is committed."""

import json
import runpy
import subprocess
import sys
from pathlib import Path

import nbformat
import pytest

from irislib import paths
from irislib.files import files_below
from irislib.output import Output
from irislib.runner.series import RECORD

SCRIPTS = Path(__file__).parent.parent / "scripts"
record = runpy.run_path(str(SCRIPTS / "record_reference.py"))["record"]


def test_nbval_fails_when_a_result_changes(tmp_path):
    """The same classifier with another distance, which raises nothing, must be noticed."""
    notebook = nbformat.read(next(paths.NOTEBOOKS.glob("05_*.ipynb")), as_version=4)
    (cell,) = (cell for cell in notebook.cells if "parameters" in cell.metadata.get("tags", []))
    assert '"manhattan"' in cell.source
    cell.source += '\ndistance = "euclidean"'
    nbformat.write(notebook, tmp_path / "changed.ipynb")
    command = [sys.executable, SCRIPTS / "notebooks.py", "check", "changed.ipynb"]
    run = subprocess.run(command, cwd=tmp_path, capture_output=True, check=False)
    assert run.returncode == 1
    assert b"Cell outputs differ" in run.stdout
    assert b"Cell execution caused an exception" not in run.stdout


@pytest.mark.parametrize("path", sorted(paths.NOTEBOOKS.glob("*.ipynb")), ids=lambda p: p.stem)
def test_committed_outputs_come_from_the_defaults(path):
    notebook = nbformat.read(path, as_version=4)
    code = [cell for cell in notebook.cells if cell.cell_type == "code"]
    assert [cell.execution_count for cell in code] == list(range(1, len(code) + 1))
    assert not [cell for cell in code if "injected-parameters" in cell.metadata.get("tags", [])]
    assert "widgets" not in notebook.metadata


def finished_run(folder, names=("upol",), whole=True, **parameters):
    datasets = [{"name": name, "whole": whole} for name in names]
    folder.mkdir()
    source = folder.with_suffix(".json")
    source.write_text(json.dumps({"parameters": parameters, "datasets": datasets}))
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
        ({"rings": 6}, "changed parameters"),
        ({"names": ["mmu"]}, "results for upol"),
    ],
)
def test_only_a_standard_run_becomes_the_reference(options, cause, tmp_path):
    record(finished_run(tmp_path / "first"), tmp_path / "reference")
    with pytest.raises(SystemExit, match=cause):
        record(finished_run(tmp_path / "second", **options), tmp_path / "reference")
