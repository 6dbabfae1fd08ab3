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
    if not (folder / ".gitignore").exists():
        atomic_write(folder / ".gitignore", b"*\n")
    output = Output(folder, PLAIN_RECORD)
    shipped = files_below(paths.NOTEBOOKS)
    changed = [name for name in shipped if not output.may_replace(name)]
    for name in shipped.keys() - changed:
        output.write(name, shipped[name].read_bytes())
    return changed


def edited_copies(notebooks: Iterable[Path]) -> Iterator[Path]:
    """The lab's copies of these notebooks in which a cell was edited, and not merely run."""
    folder = Path() if Path.cwd().name == COPY.name else COPY
    output = Output(folder, PLAIN_RECORD)
    for original in notebooks:
        copy = folder / original.name
        if not (plan.is_users(original) or output.may_replace(copy.name)):
            with suppress(ParameterError):  # a damaged copy need not stop the original
                if _texts(copy) != _texts(original):
                    yield copy


def _texts(notebook: Path) -> list[str]:
    # JupyterLab adds an empty cell when the last one is run.
    return [text for text, _ in plan.cells(notebook) if text.strip()]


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
    # Otherwise a "python3" kernel of some other environment may come first.
    os.environ["JUPYTER_PREFER_ENV_PATH"] = "1"
    os.environ["PYTHONUTF8"] = "1"
    settings = [str(paths.SETTINGS / "lab"), os.environ.get("JUPYTER_CONFIG_PATH")]
    os.environ["JUPYTER_CONFIG_PATH"] = os.pathsep.join(filter(None, settings))
    from jupyterlab.labapp import LabApp

    LabApp.launch_instance([str(folder), *arguments])  # type: ignore[no-untyped-call]
