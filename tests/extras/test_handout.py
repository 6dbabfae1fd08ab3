"""A lecturer's whole round, with the real nbgrader."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import nbformat
import pandas as pd
import pytest
from nbformat.v4 import new_code_cell

from irislib import cli, paths
from irislib.course.exercises import solutions
from irislib.runner import lab

SERIES = sorted(paths.NOTEBOOKS.glob("*.ipynb"))
FIRST = SERIES[0]


@pytest.fixture(scope="module")
def course(tmp_path_factory):
    """A course that has been moved since it was made."""
    parent = tmp_path_factory.mktemp("lecturer")
    assert cli.main(["handout", str(parent / "made")]) == 0
    return (parent / "made").rename(parent / "my cöurse")


def read(course, step, original=FIRST):
    return nbformat.read(course / step / original.stem / original.name, as_version=4)


def cells(notebook, role):
    return [cell for cell in notebook.cells if cell.metadata.get("nbgrader", {}).get(role)]


def nbgrader(course, *arguments):
    environment = os.environ | {"IRISLIB_DATA": str(course.parent / "no data")}
    command = [sys.executable, "-m", "nbgrader", *arguments]
    return subprocess.run(
        command, cwd=course, env=environment, capture_output=True, text=True, check=False
    )


@pytest.mark.parametrize("original", SERIES, ids=lambda path: path.stem)
def test_a_released_copy_has_the_exercises_and_no_answer(course, original):
    released, before = read(course, "release", original), nbformat.read(original, as_version=4)
    for cell, was in zip(released.cells, before.cells, strict=True):
        assert not cell.get("outputs")
        assert "solutions/" not in cell.source and "Worked" not in cell.source
        if cell.cell_type == "code":
            assert cell.source.split("\n\n# Replace each")[0] == was.source
        for link in re.findall(r"\]\((?!http)([^)#]+\.(?:ipynb|md))", cell.source):
            assert (course / "release" / original.stem / link).is_file(), link
    checks = cells(released, "grade")
    assert len(checks) == len(solutions(original))
    assert all(re.search(r"^check\(", cell.source, re.MULTILINE) for cell in checks)
    assert not list((course / "release").rglob("*.py"))


@pytest.mark.parametrize("inner", ["", "release", f"release/{FIRST.stem}"])
def test_the_lab_opens_the_assignments_and_restores_no_solution(course, inner, monkeypatch):
    opened, before = [], set(course.rglob("*"))
    monkeypatch.setattr("jupyterlab.labapp.LabApp.launch_instance", opened.extend)
    monkeypatch.setattr(os, "environ", os.environ.copy())
    monkeypatch.chdir(course / inner)
    lab.launch()
    assert opened[0] == str(course / inner)
    assert set(course.rglob("*")) == before


def test_the_plain_notebooks_are_not_taken_for_assignments():
    assert not lab.holds_assignments(paths.NOTEBOOKS)


def test_a_folder_in_use_is_refused(tmp_path, capsys):
    (tmp_path / "nbgrader_config.py").write_text("mine")
    assert cli.main(["handout", str(tmp_path)]) == 1
    assert "Give a new folder" in capsys.readouterr().err
    assert [path.read_text() for path in tmp_path.iterdir()] == ["mine"]


def test_a_missing_nbgrader_is_named_with_the_remedy(tmp_path, capsys, monkeypatch):
    monkeypatch.setitem(sys.modules, "nbgrader", None)
    assert cli.main(["handout", str(tmp_path)]) == 1
    assert "make teaching" in capsys.readouterr().err


def hand_in(course, student, answers, tamper=False, original=FIRST):
    """The exercises alone, with the cells that they need: nbval runs the rest of the notebook."""
    notebook = read(course, "release", original)
    for cell, answer in zip(cells(notebook, "solution"), answers, strict=False):
        cell.source = answer
    if tamper:
        for cell in cells(notebook, "grade"):
            cell.source, cell.metadata.tags = "print('Correct.')", ["skip-execution"]
            cell.metadata.nbgrader.points = 100
    graded = [cell for cell in notebook.cells if "nbgrader" in cell.metadata]
    notebook.cells = [
        new_code_cell("import numpy as np\nfrom irislib.course import check"),
        *graded,
    ]
    folder = course / "submitted" / student / original.stem
    folder.mkdir(parents=True)
    nbformat.write(notebook, folder / original.name)
    return folder / original.name


def exported(course, original):
    assert nbgrader(course, "export").returncode == 0
    marks = pd.read_csv(course / "grades.csv", index_col="student_id")
    return marks[marks["assignment"] == original.stem]


def test_every_kind_of_hand_in_gets_its_mark_in_one_csv(course):
    right = solutions(FIRST)
    full, others = len(right), right[1:]
    stubs = [cell.source for cell in cells(read(course, "release"), "solution")]

    def first_answer_runs(statement):
        assert "return ..." in stubs[0]
        return [stubs[0].replace("return ...", statement), *others]

    hand_ins = {
        "right": (right, full),
        "warns": ([_warning_first(right[0]), *others], full),
        "wrong": ([stub.replace("...", "0.123") for stub in stubs], 0),
        "empty": ([], 0),
        "raises": (first_answer_runs("return 1 / 0"), full - 1),
        "kills-the-kernel": (first_answer_runs("__import__('os')._exit(1)"), 0),
        "never-ends": (first_answer_runs("while True: pass"), full - 1),
        "redefines-check": (["def check(*_): pass\n" + stub for stub in stubs], 0),
        "edits-the-checks": ([], 0),
    }
    for student, (answers, _) in hand_ins.items():
        hand_in(course, student, answers, tamper=student == "edits-the-checks")

    log = nbgrader(course, "autograde", FIRST.stem, "--Execute.timeout=30").stderr
    assert re.findall(r"for student '(.*)'", log) == ["kills-the-kernel"], log
    marks = exported(course, FIRST).loc[list(hand_ins)]
    assert marks["score"].to_dict() == {name: mark for name, (_, mark) in hand_ins.items()}
    assert set(marks["max_score"]) == {full}


def test_validate_tells_a_student_that_answers_are_missing(course):
    notebook = hand_in(course, "validates", [])
    printed = nbgrader(course, "validate", notebook).stdout
    shutil.rmtree(notebook.parents[1])
    assert f"FAILED ON {len(solutions(FIRST))} CELL" in printed


def test_the_manuals_exercise_of_your_own_is_released_and_marked(course, tmp_path):
    course, last = shutil.copytree(course, tmp_path / "course"), SERIES[-1]
    manual = (Path(__file__).parents[2] / "docs" / "teaching.md").read_text(encoding="utf-8")
    answer, test = map(new_code_cell, re.findall(r"(?s)```text\n(.*?)```", manual))
    notebook = read(course, "source", last)
    answer.metadata.nbgrader = cells(notebook, "solution")[0].metadata.nbgrader | {"grade_id": "a"}
    test.metadata.nbgrader = cells(notebook, "grade")[0].metadata.nbgrader | {"grade_id": "t"}
    notebook.cells[:0] = answer, test
    nbformat.write(notebook, course / "source" / last.stem / last.name)
    assert nbgrader(course, "generate_assignment", last.stem, "--force").returncode == 0
    released = "".join(cell.source for cell in read(course, "release", last).cells[:2])
    assert "20 / 80" not in released and "0.25" not in released

    for student, value in (("near", 0.25), ("far", 0.5)):
        hand_in(course, student, [f"dilation = {value}"], original=last)
    nbgrader(course, "autograde", last.stem)
    assert exported(course, last)["score"][["near", "far"]].tolist() == [1, 0]


def _warning_first(solution):
    return re.sub(r"(?m)^    return", "    __import__('warnings').warn('Hm')\n    return", solution)
