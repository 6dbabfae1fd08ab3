"""Make an nbgrader course of the notebooks, with an assignment for each."""

import importlib.util
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

import nbformat

from irislib import paths
from irislib.course.exercises import POINTER_TO_SOLUTIONS, solutions
from irislib.errors import ParameterError, RunError
from irislib.files import atomic_write, files_below
from irislib.runner.plan import series
from irislib_jupyter import OUR_CHECK

_WHEN_MARKING = f"### BEGIN HIDDEN TESTS\n{OUR_CHECK}### END HIDDEN TESTS\n"


def make_course(folder: Path) -> None:
    """Write the lecturer's notebooks in ``source``, and the students' copies in ``release``."""
    if not importlib.util.find_spec("nbgrader"):
        raise RunError("nbgrader is missing. Install irislib's extra teaching, or make teaching.")
    if folder.exists() and any(folder.iterdir()):
        raise ParameterError(f"{folder} is not empty. Give a new folder for the course.")
    with tempfile.TemporaryDirectory() as scratch:
        for place, settings in (("", "course"), ("release", "lab")):
            config = paths.SETTINGS / settings / "nbgrader_config.py"
            atomic_write(Path(scratch, place, config.name), config.read_bytes())
        for notebook in series():
            source = Path(scratch, "source", notebook.stem)
            source.mkdir(parents=True)
            nbformat.write(assignment(notebook), source / notebook.name)  # type: ignore[no-untyped-call]
            shutil.copy(paths.NOTEBOOKS / "bibliography.md", source)
        command = [sys.executable, "-m", "nbgrader", "generate_assignment", "*", "--log-level=WARN"]
        if subprocess.call(command, cwd=scratch):
            raise RunError("nbgrader failed. Mend what it reports above, and try again.")
        for name, path in files_below(Path(scratch)).items():
            atomic_write(folder / name, path.read_bytes())


def assignment(path: Path) -> Any:
    """The notebook with its solutions put in, and its cells marked up for nbgrader."""
    notebook = nbformat.read(path, as_version=4)  # type: ignore[no-untyped-call]
    worked = enumerate(solutions(path), 1)
    for position, cell in enumerate(notebook.cells):
        tags = cell.metadata.get("tags", [])
        if cell.cell_type == "markdown":
            text = POINTER_TO_SOLUTIONS.sub("", cell.source)
            text = re.sub(r"\[([^]]*)\]\(\.\./docs/[^)]*\)", r"\1", text)  # a course has no manual
            cell.source = re.sub(r"\]\((\w+)\.ipynb", r"](../\1/\1.ipynb", text)
        elif "parameters" in tags:
            cell.metadata.nbgrader = _role("parameters", locked=True)
        elif "exercise" in tags:
            number, solution = next(worked)
            cell.source += f"\n\n### BEGIN SOLUTION\n{solution}\n### END SOLUTION"
            cell.metadata.nbgrader = _role(f"answer-{number}", solution=True)
            check = notebook.cells[position + 1]
            check.source = _WHEN_MARKING + check.source
            check.metadata.nbgrader = _role(f"check-{number}", grade=True, locked=True, points=1)
    return notebook


def _role(name: str, **role: int) -> dict[str, object]:
    plain = {"grade": False, "solution": False, "locked": False}
    return {"schema_version": 3, "grade_id": name, **plain, **role}
