"""Open the notebooks in JupyterLab."""

import os
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from irislib import paths
from irislib.errors import ParameterError
from irislib.files import atomic_write, files_below
from irislib.output import PLAIN_RECORD, Output
from irislib.runner import plan

COPY = Path("irislib-notebooks")


def copy_notebooks(folder: Path) -> list[str]:
    """Put the notebooks and solutions in `folder`, and name the changed ones, which are kept."""
    # A saved notebook holds the eyes that it showed, which must not slip into a repository.
    rules = folder / ".gitignore"
    if not rules.exists():
        atomic_write(rules, b"*\n")
    output = Output(folder, PLAIN_RECORD)
    changed = []
    for name, path in files_below(paths.NOTEBOOKS).items():
        if output.may_replace(name):
            output.write(name, path.read_bytes())
        else:
            changed.append(name)
    return changed


def edited_copies(notebooks: Iterable[plan.Notebook]) -> Iterator[Path]:
    """The lab's copies of these notebooks in which a cell was edited, and not merely run."""
    folder = Path() if Path.cwd().name == COPY.name else COPY
    output = Output(folder, PLAIN_RECORD)
    for original in notebooks:
        if original.is_users or output.may_replace(original.name):
            continue
        copy = folder / original.name
        with suppress(ParameterError):  # a damaged copy need not stop the original
            if _texts(plan.cells(copy)) != _texts(original.cells):
                yield copy


def _texts(cells: list[plan.Cell]) -> list[str]:
    # JupyterLab adds an empty cell when the last one is run.
    return [cell.text for cell in cells if cell.text.strip()]


def holds_assignments(folder: Path) -> bool:
    """Whether `folder` is a course that `irislib handout` made, or a student's part of one."""
    places = ("*.ipynb", "*[0-9]*_*/*.ipynb", "release*/*/*.ipynb")
    found = (path.read_bytes() for place in places for path in folder.glob(place) if path.is_file())
    return any(b'"grade_id"' in notebook and b"irislib" in notebook for notebook in found)


def launch(arguments: Sequence[str] = ()) -> None:
    """Serve the assignments in the current folder, or else a copy of the notebooks made there."""
    folder = Path.cwd()
    if not holds_assignments(folder):
        folder /= COPY
        for name in copy_notebooks(folder):
            print(f"Keeping your {name}. Delete it to get the original back.", flush=True)
    settings = [str(paths.SETTINGS / "lab"), os.environ.get("JUPYTER_CONFIG_PATH")]
    os.environ.update(
        JUPYTER_CONFIG_PATH=os.pathsep.join(filter(None, settings)),
        JUPYTER_PREFER_ENV_PATH="1",  # or a "python3" kernel of another environment may come first
        PYTHONUTF8="1",
    )
    from jupyterlab.labapp import LabApp

    LabApp.launch_instance([str(folder), *arguments])  # type: ignore[no-untyped-call]
