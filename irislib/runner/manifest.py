"""Record how a run was made."""

import json
import platform
import re
import subprocess
from collections.abc import Iterable, Mapping
from importlib.metadata import packages_distributions, version
from pathlib import Path

from irislib import __version__, paths
from irislib.datasets import Dataset
from irislib.datasets.summary import caveat

LIBRARIES = (
    "joblib", "matplotlib", "numba", "numpy", "onnxruntime", "pandas", "papermill", "pillow",
    "scikit-image", "scikit-learn", "scipy",
)  # fmt: skip


def describe_run(
    datasets: Iterable[Dataset], parameters: Mapping[str, object]
) -> dict[str, object]:
    """The versions, commit, parameters and data of a run. It names no folder of the machine."""
    return {
        "irislib": __version__,
        "commit": _commit(),
        "python": platform.python_version(),
        "platform": f"{platform.system()} {platform.machine()}",
        "libraries": {name: version(name) for name in LIBRARIES},
        "parameters": dict(parameters),
        "datasets": [
            {
                "name": data.name,
                "known": data.known,
                "own": not data.known and data.name != "synthetic",
                "images": len(data),
                "classes": data.samples.label.nunique(),
                "whole": data.whole,
                "verified": data.verified,
                "note": caveat(data),
                "checksum": data.checksum,
            }
            for data in datasets
        ],
        "notebooks": [],
        "failed": {},
        "charts": [],
    }


def imported_by(notebook: Path) -> dict[str, str]:
    """The version of each installed package that a notebook's cells import."""
    cells = json.loads(notebook.read_bytes())["cells"]
    code = "\n".join("".join(cell["source"]) for cell in cells if cell["cell_type"] == "code")
    modules = set(re.findall(r"(?m)^\s*(?:from|import) +(\w+)", code)) - {"irislib"}
    installed = packages_distributions()
    return {name.lower(): version(name) for each in modules for name in installed.get(each, [])}


def _commit() -> str | None:
    # An installed copy may lie inside some other project's repository.
    if paths.INSTALLED or not (paths.PACKAGE.parent / ".git").exists():
        return None
    command = ["git", "describe", "--always", "--dirty", "--abbrev=40", "--exclude=*"]
    try:
        answer = subprocess.run(command, cwd=paths.PACKAGE, capture_output=True, check=True)
    except (OSError, subprocess.CalledProcessError):
        return None
    return answer.stdout.decode().strip()
