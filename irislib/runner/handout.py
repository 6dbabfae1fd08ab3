"""Make an nbgrader course of the notebooks, with an assignment for each."""

import importlib.util
import re
import subprocess
import sys
import tempfile
from pathlib import Path

import nbformat

from irislib import paths
from irislib.course.exercises import POINTER_TO_SOLUTIONS, solutions
from irislib.errors import ParameterError, RunError
from irislib.files import atomic_write, files_below
from irislib.output import Output
from irislib.runner.plan import series

# Marking puts this back in each check's cell, which undoes any `check` of the student's own.
_WHEN_MARKING = "### BEGIN HIDDEN TESTS\nfrom irislib.course import check\n### END HIDDEN TESTS\n"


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
            atomic_write(source / notebook.name, _assignment(notebook).encode())
            for page in paths.NOTEBOOKS.glob("*.md"):
                atomic_write(source / page.name, page.read_bytes())
        command = [sys.executable, "-m", "nbgrader", "generate_assignment", "*", "--log-level=WARN"]
        if subprocess.call(command, cwd=scratch):
            raise RunError("nbgrader failed. Mend what it reports above, and try again.")
        output = Output(folder)
        for name, path in files_below(Path(scratch)).items():
            output.write(name, path.read_bytes())


def _assignment(path: Path) -> str:
    """The notebook with its solutions put in, and its cells marked up for nbgrader."""
    notebook = nbformat.read(path, as_version=4)  # type: ignore[no-untyped-call]
    worked = enumerate(solutions(path), 1)
    for position, cell in enumerate(notebook.cells):
        tags = cell.metadata.get("tags", [])
        if cell.cell_type == "markdown":
            text = POINTER_TO_SOLUTIONS.sub("", cell.source)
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
    return str(nbformat.writes(notebook))  # type: ignore[no-untyped-call]


def _role(name: str, **role: int) -> dict[str, object]:
    plain = {"grade": False, "solution": False, "locked": False}
    return {"schema_version": 3, "grade_id": name, **plain, **role}
