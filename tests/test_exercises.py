"""The answer checks, and every notebook's worked solutions."""

import os
import re
import subprocess
import sys

import nbformat
import numpy as np
import pytest

from irislib.course.exercises import CORRECT, UNANSWERED, WRONG, check
from irislib.paths import NOTEBOOKS


@pytest.mark.parametrize(
    ("answer", "expected", "verdict"),
    [
        (..., lambda _: 1 / 0, UNANSWERED),
        (None, 3, UNANSWERED),
        (0.1 + 0.2, 0.3, CORRECT),
        (0, 0, CORRECT),
        ([1, 2], np.array([1.0, 2.0]), CORRECT),
        ("left", "left", CORRECT),
        (4, lambda n: n % 2 == 0, CORRECT),
        (3, lambda n: n % 2 == 0, WRONG),
        (1, [1, 1], WRONG),
        ("3", 3, WRONG),
        (float("nan"), 3, WRONG),
        ("text", lambda n: n + 1, WRONG),
    ],
)
def test_check(answer, expected, verdict, capsys):
    check(answer, expected, "A hint.")
    printed = capsys.readouterr().out
    assert printed.startswith(verdict)
    assert ("A hint." in printed) == (verdict == WRONG)


@pytest.fixture(scope="module")
def environment(tmp_path_factory):
    names = ("IRISLIB_DATA", "IRISLIB_CACHE", "IPYTHONDIR")
    folders = {name: str(tmp_path_factory.mktemp(name)) for name in names}
    return os.environ | folders | {"MPLBACKEND": "agg", "PYTHONUTF8": "1"}


@pytest.mark.parametrize("path", sorted(NOTEBOOKS.glob("*.ipynb")), ids=lambda path: path.stem)
def test_the_solutions_pass_their_checks(path, environment, tmp_path):
    notebook = nbformat.read(path, as_version=4)
    stubs = [cell for cell in notebook.cells if "exercise" in cell.metadata.get("tags", [])]
    text = (NOTEBOOKS / "solutions" / f"{path.stem}.py").read_text(encoding="utf-8")
    solutions = re.split(r"^# %%.*\n", text, flags=re.MULTILINE)[1:]
    assert len(stubs) == len(solutions) >= 2
    for stub, solution in zip(stubs, solutions, strict=True):
        stub.source = solution
    nbformat.write(notebook, tmp_path / path.name)

    command = [sys.executable, "-m", "IPython", "--colors=nocolor", path.name]
    run = subprocess.run(
        command, cwd=tmp_path, env=environment, capture_output=True, encoding="utf-8", check=False
    )
    assert run.returncode == 0, run.stdout[-3000:] + run.stderr[-3000:]
    lines = run.stdout.splitlines()
    verdicts = [line for line in lines if line.startswith((CORRECT, WRONG, UNANSWERED))]
    assert set(verdicts) == {CORRECT}
    assert len(verdicts) >= len(stubs)
