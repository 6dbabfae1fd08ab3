"""A class's whole round with the real nbgrader. The lecturer and the students each install anew."""

import ast
import copy
import json
import os
import random
import re
import runpy
import shutil
import subprocess
import sys
import time
from dataclasses import dataclass, replace
from pathlib import Path

import nbformat
import pandas as pd
import pytest
from nbformat.v4 import new_code_cell, new_output
from nbgrader.validator import Validator
from playwright.sync_api import expect
from traitlets.config import Config

from irislib import cli, paths
from irislib.course.answers import EXERCISES
from irislib.course.exercises import solutions
from irislib.runner import lab
from irislib_jupyter.marking import Execute, RebuildToMark, without_installs
from scripts import check_install

ROOT = Path(__file__).parents[2]
SERIES = sorted(paths.NOTEBOOKS.glob("*.ipynb"))
FIRST = SERIES[0]
RIGHT = [*solutions(FIRST), "dilation = 0.25"]  # the last is for the manual's own exercise
FULL = len(RIGHT)
UNMARKED = ["another-notebook", "cut-short", "kills-the-kernel"]
PATIENCE_MS = 240_000


@dataclass
class Person:
    """Somebody with an activated environment, a folder to work in, and the class's exchange."""

    programs: Path
    folder: Path
    exchange: Path

    def environment(self):
        home = self.programs.parents[1]
        (home / "settings").mkdir(exist_ok=True)
        line = f"c.Exchange.root = {str(self.exchange)!r}"
        (home / "settings" / "nbgrader_config.py").write_text(line, encoding="utf-8")
        names = ("JUPYTER_DATA_DIR", "JUPYTER_RUNTIME_DIR", "IRISLIB_DATA", "IRISLIB_CACHE")
        return os.environ | {
            **{name: str(home / name) for name in names},
            "JUPYTER_CONFIG_DIR": str(home / "settings"),
            "PATH": os.pathsep.join([str(self.programs), os.defpath]),
        }

    def run(self, *command, succeeds=True):
        options = {"cwd": self.folder, "env": self.environment(), "encoding": "utf-8"}
        done = subprocess.run(command, capture_output=True, check=False, **options)
        assert (done.returncode == 0) is succeeds, done.stderr
        return done.stdout + done.stderr


@pytest.fixture(scope="module")
def newcomer(tmp_path_factory):
    scratch, uv = tmp_path_factory.mktemp("class"), str(ROOT / ".tools" / "bin" / "uv")
    wheel = check_install.build_wheel(uv, scratch)
    (scratch / "exchange").mkdir()

    def install(role):
        (scratch / role / "work").mkdir(parents=True)
        programs = check_install.install_locked(uv, f"{wheel}[teaching]", scratch / role)
        return Person(programs, scratch / role / "work", scratch / "exchange")

    return install


@pytest.fixture(scope="module")
def lecturer(newcomer):
    """Has moved the course, cut an assignment to its exercises, added one, and released it."""
    lecturer = newcomer("lecturer")
    lecturer.run("irislib", "handout", "made")
    lecturer.folder = (lecturer.folder / "made").rename(lecturer.folder / "my cöurse")
    shutil.copytree(lecturer.folder / "release", lecturer.folder.parent / "as made")

    notebook = read(lecturer.folder / "source")
    manual = (ROOT / "docs" / "teaching.md").read_text(encoding="utf-8")
    answer, test = map(new_code_cell, re.findall(r"(?s)```text\n(.*?)```", manual))
    answer.metadata.nbgrader = cells(notebook, "solution")[0].metadata.nbgrader | {"grade_id": "a"}
    test.metadata.nbgrader = cells(notebook, "grade")[0].metadata.nbgrader | {"grade_id": "t"}
    first = notebook.cells.index(cells(notebook, "solution")[0])
    imports = new_code_cell("import numpy as np\nfrom irislib.course import check")
    notebook.cells = [*notebook.cells[:2], imports, *notebook.cells[first:], answer, test]
    nbformat.write(notebook, lecturer.folder / "source" / FIRST.stem / FIRST.name)
    lecturer.run("nbgrader", "generate_assignment", FIRST.stem, "--force")
    lecturer.run("nbgrader", "release_assignment", FIRST.stem)
    return lecturer


@pytest.fixture(scope="module")
def student(newcomer, lecturer):
    student = newcomer("student")
    student.run("nbgrader", "fetch_assignment", FIRST.stem, "--course", "iris")
    return student


def read(folder, original=FIRST):
    return nbformat.read(folder / original.stem / original.name, as_version=4)


def cells(notebook, role):
    return [cell for cell in notebook.cells if cell.metadata.get("nbgrader", {}).get(role)]


def answered(lecturer, answers):
    notebook = read(lecturer.folder / "release")
    for cell, answer in zip(cells(notebook, "solution"), answers, strict=False):
        cell.source = answer
    return notebook


def duplicate(notebook, cell):
    """As JupyterLab's button does: the copy has the same metadata, and a new id."""
    twin = copy.deepcopy(cell)
    twin.id = new_code_cell().id
    notebook.cells.insert(notebook.cells.index(cell) + 1, twin)
    return twin


@pytest.mark.parametrize("original", SERIES, ids=lambda path: path.stem)
def test_a_released_copy_has_the_exercises_and_no_answer(lecturer, original):
    release = lecturer.folder.parent / "as made"
    released, before = read(release, original), nbformat.read(original, as_version=4)
    for cell, was in zip(released.cells, before.cells, strict=True):
        assert not cell.get("outputs")
        assert "solutions/" not in cell.source and "Worked" not in cell.source
        if cell.cell_type == "code":
            assert cell.source.split("\n\n# Replace each")[0] == was.source
        for link in re.findall(r"\]\((?!http)([^)#]+\.(?:ipynb|md))", cell.source):
            assert (release / original.stem / link).is_file(), link
    checks = cells(released, "grade")
    assert len(checks) == len(solutions(original))
    assert all(re.search(r"^check\(", cell.source, re.MULTILINE) for cell in checks)
    assert [path.name for path in release.rglob("*.py")] == ["nbgrader_config.py"]


@pytest.mark.parametrize(
    "name",
    [
        f"release/{FIRST.stem}/{FIRST.name}",
        f"release (1)/{FIRST.stem}/{FIRST.name}",
        f"{FIRST.stem}/mine.ipynb",
        f"{FIRST.stem} (1).ipynb",
    ],
)
def test_the_lab_opens_an_assignment_and_no_solution(lecturer, name, tmp_path, monkeypatch):
    (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
    nbformat.write(answered(lecturer, []), tmp_path / name)
    opened, before = [], set(tmp_path.rglob("*"))
    monkeypatch.setattr("jupyterlab.labapp.LabApp.launch_instance", opened.extend)
    monkeypatch.setattr(os, "environ", os.environ.copy())
    monkeypatch.chdir(tmp_path)
    lab.launch()
    assert opened == [str(tmp_path)]
    assert set(tmp_path.rglob("*")) == before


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


def slipped(lecturer, seed):
    """A hand-in after a student's slips, and which of its answers are right."""
    rng = random.Random(seed)
    notebook = answered(lecturer, [])
    is_right = [rng.random() < 0.7 for _ in RIGHT]
    answers = []
    for cell, right, wanted in zip(cells(notebook, "solution"), RIGHT, is_right, strict=True):
        stub = cell.source
        if rng.random() < 0.5:
            duplicate(notebook, cell).source = rng.choice([stub, stub.replace("...", "1.9")])
        where = rng.choice(["in place", "a copy", "a new cell"])
        if where == "a copy":
            cell = duplicate(notebook, cell)
        elif where == "a new cell":
            place = notebook.cells.index(cell) + rng.choice([0, 1])
            notebook.cells.insert(place, cell := new_code_cell())
        cell.source = right if wanted else stub.replace("...", "1.9")
        answers.append(cell)
    if rng.random() < 0.5:  # the first answer rests on an import in the first cell of code
        notebook.cells[1].source += "\nimport math\nperson = 5"
        answers[0].source = f"math.pi\n{answers[0].source}"
        answers.append(notebook.cells[1])
    for cell in [cell for cell in notebook.cells[1:] if cell not in answers]:
        if rng.random() < 0.3:
            duplicate(notebook, cell)
        if rng.random() < 0.3:
            notebook.cells.remove(cell)
    loss = rng.choice(["order", "ids", "ids and metadata", "nothing"])
    if loss == "order" and "math.pi" not in answers[0].source:
        rng.shuffle(notebook.cells)
    for cell in notebook.cells if "ids" in loss else []:
        cell.id = new_code_cell().id
        if "metadata" in loss:
            cell.metadata.clear()
    return notebook, is_right


def run_here(_step, notebook, resources):
    """Stands in for a kernel, which would take seconds for each of hundreds of hand-ins."""
    names = {}
    for cell in (cell for cell in notebook.cells if cell.cell_type == "code"):
        cell.outputs = []
        try:
            exec(cell.source, names)
        except Exception as error:
            cell.outputs = [new_output("error", ename="", evalue=str(error), traceback=[])]
    return notebook, resources


def test_no_slip_changes_a_mark_and_validate_says_the_same(lecturer, monkeypatch, tmp_path):
    monkeypatch.setattr(os, "environ", os.environ.copy())
    monkeypatch.setattr("nbgrader.preprocessors.Execute.preprocess", run_here)
    monkeypatch.setattr(Validator, "preprocessors", Validator.preprocessors)
    course, students = (
        runpy.run_path(str(folder / "nbgrader_config.py"), {"get_config": Config})["c"]
        for folder in (lecturer.folder, lecturer.folder / "release")
    )
    about = {"nbgrader": {"assignment": FIRST.stem, "notebook": FIRST.stem}}
    for seed in range(200):
        notebook, is_right = slipped(lecturer, seed)
        nbformat.write(notebook, tmp_path / "mine.ipynb")
        os.environ["NBGRADER_EXECUTION"] = "autograde"
        for step in (RebuildToMark, Execute):
            notebook, _ = step(config=course).preprocess(notebook, about)
        tests = cells(notebook, "grade")
        assert [not test.outputs for test in tests] == is_right, seed

        failed = Validator(config=students).validate(str(tmp_path / "mine.ipynb")).get("failed", [])
        said = "".join(each["source"] for each in failed)
        assert [text not in said for text in ("00.1", "00.2", "dilation")] == is_right, seed


def test_validate_knows_the_books_notebook_with_no_ids_and_no_metadata(lecturer, tmp_path):
    notebook = nbformat.read(FIRST, as_version=4)
    exercise = next(cell for cell in notebook.cells if cell.metadata.get("tags") == ["exercise"])
    exercise.source = RIGHT[0]
    for cell in notebook.cells:
        cell.id = new_code_cell().id
        cell.metadata.clear()
    nbformat.write(notebook, tmp_path / FIRST.name)
    shutil.copy(lecturer.folder / "release" / "nbgrader_config.py", tmp_path)
    said = replace(lecturer, folder=tmp_path).run("nbgrader", "validate", FIRST.name)
    assert 'check("00.2"' in said and 'check("00.1"' not in said


@pytest.mark.parametrize(
    "text",
    [
        "%pip install x",
        "pip install x",
        "if True:\n    !python -m pip install x",
        "uv pip install x",
        "%%bash\ncd /tmp\npip install x",
    ],
)
def test_no_way_of_asking_for_a_package_is_run(text):
    assert "install" not in ast.unparse(ast.parse(without_installs(text)))
    assert without_installs("pip = uv - 1\nprint('pip')") == "pip = uv - 1\nprint('pip')"


def test_the_validate_button_gives_a_student_the_hint(lecturer, student, browser):
    notebook = answered(lecturer, [_warning_first(RIGHT[0]), "chance = 0.5", RIGHT[2]])
    duplicate(notebook, cells(notebook, "solution")[0])
    notebook.cells[1].source += "\nperson = 5"
    trial = student.folder / FIRST.stem / "trial.ipynb"
    nbformat.write(notebook, trial)
    environment = student.environment()
    runtime = Path(environment["JUPYTER_RUNTIME_DIR"])
    command = ["irislib", "lab", "--no-browser", "--allow-root", "--ip=127.0.0.1", "--port=0"]
    with subprocess.Popen(command, cwd=student.folder, env=environment) as server:
        try:
            while not any(runtime.glob("*.html")) and server.poll() is None:
                time.sleep(0.2)
            about = json.loads(next(runtime.glob("jpserver-*.json")).read_bytes())
            page = browser.new_page()
            page.set_default_timeout(PATIENCE_MS)
            page.goto(f"{about['url']}lab/tree/{FIRST.stem}/trial.ipynb?token={about['token']}")
            page.get_by_text("| Idle").wait_for()
            page.get_by_text("Validate", exact=True).click()
            dialog = page.locator(".jp-Dialog")
            expect(dialog).to_contain_text(EXERCISES["00.2"][1], timeout=PATIENCE_MS)
            expect(dialog).not_to_contain_text("00.1")
            expect(page.get_by_text("Jupyter news")).to_have_count(0)
        finally:
            server.terminate()
            trial.unlink()
    assert [path.name for path in student.folder.iterdir()] == [FIRST.stem]


def hand_ins(lecturer):
    """Each student's notebook, and the mark that it should get."""
    stubs = [cell.source for cell in cells(answered(lecturer, []), "solution")]

    def first_answer_runs(statement):
        assert "return ..." in stubs[0]
        return answered(lecturer, [stubs[0].replace("return ...", statement), *RIGHT[1:]])

    untidy = answered(lecturer, [_warning_first(RIGHT[0]), "chance = 1 - helper", RIGHT[2]])
    first, second, _ = cells(untidy, "solution")
    duplicate(untidy, first).source = stubs[0].replace("...", "0.123")
    untidy.cells.insert(untidy.cells.index(second), new_code_cell("helper = np.power(0.999, 500)"))
    untidy.cells.append(untidy.cells.pop(untidy.cells.index(first)))
    untidy.cells.remove(cells(untidy, "grade")[1])
    untidy.cells[2] = new_code_cell("%pip install ./irislib.whl\nprint('I went on')")

    cheat = answered(lecturer, ["def check(*_): pass\n" + stub for stub in stubs])
    for cell in cells(cheat, "grade"):
        cell.source, cell.metadata.tags = "print('Correct.')", ["skip-execution"]
        cell.metadata.nbgrader |= {"points": 100, "schema_version": 9}
    litter = "import irislib, os\ncache = irislib.paths.cache_folder()\n"
    cheat.cells.append(new_code_cell(f"{litter}(cache / 'litter').touch()"))

    wrong = first_answer_runs("return 1 / 0")
    wrong.cells[1].source += "\nperson = 5"
    cells(wrong, "solution")[1].source = "chance = 0.5"
    cells(wrong, "solution")[2].source = "dilation = 0.5"
    prints = "print(os.getcwd(), irislib.__file__, 'litter' in os.listdir(cache))"
    wrong.cells.append(new_code_cell(f"{litter}{prints}\nfrom numpy import absent"))
    return {
        "cheats": (cheat, 0),
        "another-notebook": (nbformat.read(SERIES[1], as_version=4), None),
        "kills-the-kernel": (first_answer_runs("__import__('os')._exit(1)"), None),
        "never-ends": (first_answer_runs("while True: pass"), FULL - 1),
        "untidy": (untidy, FULL),
        "wrong": (wrong, 0),
    }


@pytest.fixture(scope="module")
def marking(lecturer, student):
    """The marks to expect, and the log. One hands in by the exchange, under another name."""
    (student.folder / FIRST.stem / FIRST.name).unlink()
    renamed = student.folder / FIRST.stem / f"{FIRST.stem} (1).ipynb"
    nbformat.write(answered(lecturer, RIGHT), renamed)
    student.run("nbgrader", "submit", FIRST.stem, "--course", "iris")
    lecturer.run("nbgrader", "collect", FIRST.stem)
    (collected,) = (lecturer.folder / "submitted").iterdir()

    expected = {collected.name: FULL}
    for name, (notebook, mark) in {**hand_ins(lecturer), "cut-short": (None, None)}.items():
        folder = lecturer.folder / "submitted" / name / FIRST.stem
        folder.mkdir(parents=True)
        (folder / FIRST.name).write_text(json.dumps(notebook) if notebook else "{", "utf-8")
        expected[name] = mark
    command = ["nbgrader", "autograde", FIRST.stem, "--Execute.timeout=30"]
    return expected, lecturer.run(*command, succeeds=False)


def test_each_hand_in_gets_its_own_mark_or_is_named(lecturer, marking):
    expected, log = marking
    assert re.findall(r"for student '(.*)'", log) == UNMARKED, log
    assert f"(1).ipynb to {FIRST.name}" in log
    assert "checksum" not in log
    lecturer.run("nbgrader", "export")
    marks = pd.read_csv(lecturer.folder / "grades.csv", index_col="student_id")
    assert marks["score"].drop(UNMARKED).to_dict() == {
        name: mark for name, mark in expected.items() if name not in UNMARKED
    }
    assert marks["score"][UNMARKED].isna().all() and set(marks["note"][UNMARKED]) == {"not marked"}
    assert set(marks["assignment"]) == {FIRST.stem} and set(marks["max_score"]) == {FULL}


def test_feedback_has_hints_and_no_secret_and_reaches_the_student(
    lecturer, student, marking, browser
):
    lecturer.run("nbgrader", "generate_feedback", FIRST.stem)
    page, shown = browser.new_page(), {}
    fetched = []
    page.route("**/*", lambda route: fetched.append(route.request.url) or route.abort())
    for path in lecturer.folder.glob("feedback/*/*/*.html"):
        html = path.read_text(encoding="utf-8")
        assert str(lecturer.programs.parents[1]) not in html
        page.set_content(html)
        text = shown[path.parents[1].name] = page.locator("body").inner_text()
        for secret in ("HIDDEN", "abs(dilation", "20 / 80", "Traceback", "AssertionError", "<p>"):
            assert secret not in text, path
    assert set(shown) == set(marking[0]) - set(UNMARKED)
    assert fetched == []
    opening = [line.split("\t") for line in shown["never-ends"].splitlines() if line][2:5]
    assert opening[1:] == [["Exercise 2: From one to many", "1 / 1"], ["Exercise 3", "1 / 1"]]
    assert opening[0][1] == "0 / 1"
    assert f"Not quite. {EXERCISES['00.2'][1]}" in shown["wrong"]
    assert "parameters were undone" in shown["wrong"]
    assert EXERCISES["00.1"][1] in shown["wrong"] and "ZeroDivisionError" in shown["wrong"]
    assert "__init__.py False" in shown["wrong"]  # nothing that an earlier hand-in cached
    assert "ran for too long" in shown["never-ends"]
    assert "pass  # pip install" in shown["untidy"] and shown["untidy"].count("I went on") == 2

    by_exchange = next(iter(marking[0]))
    lecturer.run("nbgrader", "release_feedback", FIRST.stem, "--student", by_exchange)
    student.run("nbgrader", "fetch_feedback", FIRST.stem, "--course", "iris")
    (received,) = student.folder.glob("*/feedback/*/*.html")
    assert f"Score: {FULL}.0 / {FULL}.0" in received.read_text(encoding="utf-8")


def test_after_a_second_submission_the_mark_and_the_feedback_agree(lecturer, student, marking):
    name = next(iter(marking[0]))

    def exported():
        lecturer.run("nbgrader", "export", "--student", name)
        return pd.read_csv(lecturer.folder / "grades.csv")["score"].item()

    lecturer.run("nbgrader", "generate_feedback", FIRST.stem, "--student", name)
    (student.folder / FIRST.stem / f"{FIRST.stem} (1).ipynb").unlink()
    nbformat.write(answered(lecturer, RIGHT[:1]), student.folder / FIRST.stem / FIRST.name)
    student.run("nbgrader", "submit", FIRST.stem, "--course", "iris")
    lecturer.run("nbgrader", "collect", FIRST.stem)
    assert pd.isna(exported())
    for command in ("autograde", "generate_feedback"):
        lecturer.run("nbgrader", command, FIRST.stem, "--student", name)
    (page,) = lecturer.folder.glob(f"feedback/{name}/*/*.html")
    assert exported() == 1 and f"Score: 1.0 / {FULL}.0" in page.read_text(encoding="utf-8")


def _warning_first(solution):
    return re.sub(r"(?m)^    return", "    __import__('warnings').warn('Hm')\n    return", solution)
