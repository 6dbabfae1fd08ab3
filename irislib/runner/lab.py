"""Open the notebooks in JupyterLab."""

import os
from collections.abc import Sequence
from pathlib import Path

from irislib import paths
from irislib.files import atomic_write, files_below
from irislib.output import Output
from irislib.runner.plan import series

COPY = Path("irislib-notebooks")

OFFLINE = (
    "--LabApp.news_url=None",
    "--LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate",
    "--LabApp.extension_manager=readonly",
)
"""Left to itself, JupyterLab fetches news, its latest version and a list of extensions."""


def copy_notebooks(folder: Path) -> list[str]:
    """Put the notebooks and solutions in `folder`, and name the changed ones, which are kept."""
    # A saved notebook holds the eyes that it showed, which must not slip into a repository.
    if not (folder / ".gitignore").exists():
        atomic_write(folder / ".gitignore", b"*\n")
    output = Output(folder, ".irislib-files.jsonl")
    shipped = files_below(paths.NOTEBOOKS)
    changed = [name for name in shipped if not output.may_replace(name)]
    for name in shipped.keys() - changed:
        output.write(name, shipped[name].read_bytes())
    return changed


def holds_assignments(folder: Path) -> bool:
    """Whether `folder` is a course that `irislib handout` made, or a student's part of one."""
    places = (
        folder / inner / notebook.name
        for notebook in series()
        for inner in ("", notebook.stem, f"release/{notebook.stem}")
    )
    return any(b'"grade_id"' in path.read_bytes() for path in places if path.is_file())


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
    from jupyterlab.labapp import LabApp

    given = {argument.split("=")[0] for argument in arguments}
    offline = [option for option in OFFLINE if option.split("=")[0] not in given]
    hook = "--ContentsManager.pre_save_hook=irislib.display.explorer.keep_pictures"
    LabApp.launch_instance([str(folder), hook, *offline, *arguments])  # type: ignore[no-untyped-call]
