"""Put together what a run's notebooks wrote, and what a partial run keeps of earlier ones."""

import json
import shutil
from pathlib import Path
from typing import Any

import pandas as pd

from irislib.datasets.folders import as_text
from irislib.files import atomic_write, files_below, read_csv, write_csv
from irislib.output import Output
from irislib.papers.paper import COLUMNS
from irislib.runner.manifest import imported_by
from irislib.runner.plan import Step, is_users, on_disk
from irislib.runner.report import write_report

SUMMARIES = ("tables.csv", "report.html", "manifest.json")

Manifest = dict[str, Any]


def earlier_runs(output: Output, done: list[tuple[Step, Path]]) -> list[Manifest]:
    """The manifest of each run that still has files in the folder, with those ``files``.

    A file of a user's notebook is first renamed, if another notebook's has its name.
    """
    last = {}
    if _is_there(output, "manifest.json") and output.may_replace("manifest.json"):
        last = json.loads((output.folder / "manifest.json").read_bytes())
    before = last.pop("earlier", [])
    makers = {
        file: _maker(name)
        for run in reversed([last, *before])
        for name, step in run.get("steps", {}).items()
        for file in step["files"]
        if _is_there(output, file)
    }
    again = {_maker(as_text(step.name)) for step, _ in done}
    # A notebook that ran again may have renamed its paper, whose old rows must then go.
    outdated = {file for file in makers if file.startswith("published/") and makers[file] in again}
    for step, folder in done:
        if is_users(step.notebook):
            _rename_clashes(_maker(as_text(step.name)), folder, makers)
    new = {*SUMMARIES, *(name for _, folder in done for name in files_below(folder))}
    left = {name for name in output.digests if _is_there(output, name)} - new - outdated
    left -= {name for name in left if name.startswith("unfinished/")}
    last["files"] = left.difference(*(run["files"] for run in before))
    runs = [run | {"files": sorted(left.intersection(run["files"]))} for run in (last, *before)]
    return [run for run in runs if run["files"]]


def _maker(step_name: str) -> str:
    """A notebook's name, which does not depend on where a run saved it."""
    return step_name.removeprefix("notebooks/").removesuffix(".ipynb").replace("/", "-")


def _rename_clashes(maker: str, folder: Path, makers: dict[str, str]) -> None:
    for name, path in files_below(folder).items():
        if path.suffix != ".ipynb" and makers.setdefault(as_text(name), maker) != maker:
            path.rename(path.with_name(f"{on_disk(maker)}-{path.name}"))


def gather(
    done: list[tuple[Step, Path]], manifest: Manifest, output: Output, folder: Path
) -> dict[str, Path]:
    """Assemble the run in `folder`, and list its new files with the summaries last."""
    charts = []
    steps = {}
    libraries = dict(manifest["libraries"])
    for step, part in done:
        if is_users(step.notebook):
            libraries |= imported_by(step.notebook)
        shutil.copytree(part, folder, dirs_exist_ok=True)
        drawn = sorted(part.glob("charts/*.png"), key=lambda path: path.stat().st_mtime_ns)
        charts += [f"charts/{as_text(path.name)}" for path in drawn]
        given = {k: v for k, v in manifest["parameters"].items() if k in step.parameters}
        steps[as_text(step.name)] = {
            "parameters": given,
            "files": [*map(as_text, files_below(part))],
        }
    new = files_below(folder) | {name: folder / name for name in SUMMARIES}
    # The summaries cover the earlier files too, but for any that the user has edited.
    for name in (name for run in manifest["earlier"] for name in run["files"]):
        if output.may_replace(name) and not name.endswith(".ipynb"):
            atomic_write(folder / name, (output.folder / name).read_bytes())
    tables = [read_csv(path, COLUMNS) for path in sorted(folder.glob("published/*.csv"))]
    write_csv(pd.concat([pd.DataFrame(columns=COLUMNS), *tables]), folder / "tables.csv")
    manifest = manifest | {"notebooks": sorted(steps), "charts": charts, "steps": steps}
    manifest["libraries"] = dict(sorted(libraries.items()))
    atomic_write(folder / "manifest.json", f"{json.dumps(manifest, indent=2)}\n".encode())
    write_report(folder)
    return new


def _is_there(output: Output, name: str) -> bool:
    return bool(output.digests.get(name)) and (output.folder / name).is_file()
