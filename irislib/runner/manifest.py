"""Record how a run was made."""

import json
import platform
import re
import subprocess
from collections.abc import Iterable, Mapping
from importlib.metadata import packages_distributions, version
from typing import Any

from irislib import __version__, paths
from irislib.datasets import Dataset
from irislib.datasets.summary import caveat
from irislib.runner.plan import Notebook

LIBRARIES = (
    "joblib", "matplotlib", "numba", "numpy", "onnxruntime", "pandas", "papermill", "pillow",
    "scikit-image", "scikit-learn", "scipy",
)  # fmt: skip

Manifest = dict[str, Any]


def describe_run(datasets: Iterable[Dataset], parameters: Mapping[str, object]) -> Manifest:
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


def as_json(manifest: Manifest) -> bytes:
    """The content of ``manifest.json``."""
    return f"{json.dumps(manifest, indent=2)}\n".encode()


def steps_by_file(runs: list[Manifest]) -> dict[str, Manifest]:
    """For each file, the ``name``, ``parameters`` and ``files`` of the step that last wrote it.

    The newest of the `runs` comes first.
    """
    return {
        file: {**step, "name": name}
        for run in reversed(runs)
        for name, step in run.get("steps", {}).items()
        for file in step["files"]
    }


def imported_by(notebook: Notebook) -> dict[str, str]:
    """The version of each installed package that a notebook's cells import."""
    code = "\n".join(cell.text for cell in notebook.cells if cell.is_code)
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
