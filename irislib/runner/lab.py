"""Open the notebooks in JupyterLab."""

import os
from collections.abc import Sequence
from pathlib import Path

from irislib import paths
from irislib.files import atomic_write
from irislib.runner.ledger import Ledger, files_below

COPY = Path("irislib-notebooks")


def copy_notebooks(folder: Path) -> list[str]:
    """Put the notebooks and solutions in `folder`, and name the changed ones, which are kept."""
    # A saved notebook holds the eyes that it showed, which must not slip into a repository.
    if not (folder / ".gitignore").exists():
        atomic_write(folder / ".gitignore", b"*\n")
    ledger = Ledger(folder, folder / ".irislib-files.json")
    shipped = files_below(paths.NOTEBOOKS)
    changed = [name for name in shipped if not ledger.may_replace(name)]
    ledger.place({name: path for name, path in shipped.items() if name not in changed})
    return changed


def launch(arguments: Sequence[str] = ()) -> None:
    """Serve a copy of the notebooks, in the current folder."""
    folder = COPY.absolute()
    for name in copy_notebooks(folder):
        print(f"Keeping your {name}. Delete it to get the original back.", flush=True)
    # Otherwise a "python3" kernel of some other environment may come first.
    os.environ["JUPYTER_PREFER_ENV_PATH"] = "1"
    os.environ["PYTHONUTF8"] = "1"
    from jupyterlab.labapp import LabApp

    hook = "--ContentsManager.pre_save_hook=irislib.display.explorer.keep_pictures"
    LabApp.launch_instance([str(folder), hook, *arguments])  # type: ignore[no-untyped-call]
