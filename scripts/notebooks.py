"""Check or refresh the outputs committed in the notebooks.

Both run with an empty data folder and cache, so that no output depends on this machine or shows a
real eye. Each picture carries a summary of the data that it draws, which the check compares too.
It then tries the worked solutions of the exercises.
"""

import argparse
import os
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

import nbformat

from irislib import paths
from irislib.files import atomic_write
from irislib.runner.kernel import Kernel
from irislib.runner.plan import series

CHECKS = Path(__file__).resolve().parent / "nbval_checks"
_METADATA = {
    "kernelspec": {"display_name": "Python 3", "language": "python", "name": "python3"},
    "language_info": {"name": "python"},
}


def check(notebooks: list[Path]) -> bool:
    """Run strict nbval on the notebooks or, given none, on the series and the docstrings."""
    for notebook in notebooks or series():
        cells = nbformat.read(notebook, as_version=4).cells
        # nbval compares nothing in a cell that was saved without an execution count.
        if any(cell.cell_type == "code" and not cell.execution_count for cell in cells):
            print(f"{notebook} is saved without its outputs. Run: make notebooks")
            return False
    everything = [*series(), paths.PACKAGE, "--doctest-modules"]
    everything += ["--numprocesses=auto", "--maxprocesses=4", "--dist=loadscope"]
    command = [sys.executable, "-m", "pytest", "--nbval", "--nbval-current-env"]
    command += ["-p", "figure_check", "-p", "solutions_check"]
    return subprocess.call([*command, *(notebooks or everything)]) == 0


def refresh(notebooks: list[Path]) -> bool:
    """Execute the notebooks in place. One that fails is left as it was."""
    with ThreadPoolExecutor(2) as pool:
        return all(list(pool.map(_refresh, notebooks or series())))


def _refresh(path: Path) -> bool:
    with tempfile.TemporaryDirectory() as scratch, closing(Kernel()) as kernel:
        executed = Path(scratch, path.name)
        if failure := kernel.execute(path, executed, {}):
            print(f"{path.name} failed: {failure}")
            return False
        notebook = nbformat.read(executed, as_version=4)
    notebook.metadata = nbformat.from_dict(_METADATA)
    for cell in notebook.cells:
        cell.metadata.pop("papermill", None)
        cell.metadata.pop("execution", None)
        if not cell.metadata.get("tags"):
            cell.metadata.pop("tags", None)
    atomic_write(path, f"{nbformat.writes(notebook)}\n".encode())
    print(f"{path.name} refreshed")
    return True


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("action", choices=["check", "refresh"])
    parser.add_argument("notebooks", nargs="*", type=Path, help="default: the whole series")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as empty:
        for name in ("IRISLIB_DATA", "IRISLIB_CACHE", "IPYTHONDIR"):
            os.environ[name] = str(Path(empty, name))
        os.environ["IRISLIB_HEADLESS"] = "1"
        os.environ["OPENBLAS_NUM_THREADS"] = "1"  # its idle threads would slow the other kernels
        os.environ["PYTHONSTARTUP"] = str(CHECKS / "startup.py")
        search = [str(CHECKS), os.environ.get("PYTHONPATH")]
        os.environ["PYTHONPATH"] = os.pathsep.join(filter(None, search))
        os.environ.pop("MPLBACKEND", None)
        action = check if options.action == "check" else refresh
        return 0 if action(options.notebooks) else 1


if __name__ == "__main__":
    sys.exit(main())
