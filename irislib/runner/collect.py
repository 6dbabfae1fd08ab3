"""Put together what a run's notebooks wrote, and what a partial run keeps of earlier ones."""

import json
import shutil
from pathlib import Path

import pandas as pd

from irislib.datasets.folders import as_text
from irislib.files import atomic_write, files_below, read_csv, write_csv
from irislib.output import Output
from irislib.papers.paper import COLUMNS
from irislib.runner.manifest import Manifest, as_json, imported_by, steps_by_file
from irislib.runner.plan import on_disk
from irislib.runner.report import write_report
from irislib.runner.steps import Outcome

SUMMARIES = ("tables.csv", "report.html", "manifest.json")


def earlier_runs(output: Output, done: list[Outcome]) -> list[Manifest]:
    """The manifest of each run that still has files in the folder, with those ``files``.

    A file of a user's notebook is first renamed, if another notebook's has its name.
    """
    there = {
        name
        for name, digests in output.digests.items()
        if digests and (output.folder / name).is_file()
    }
    last = {}
    if "manifest.json" in there and output.may_replace("manifest.json"):
        last = json.loads((output.folder / "manifest.json").read_bytes())
    before = last.pop("earlier", [])
    steps = steps_by_file([last, *before])
    makers = {file: _maker(steps[file]["name"]) for file in there.intersection(steps)}

    left = {name for name in there if not name.startswith("unfinished/")}
    left.difference_update(SUMMARIES)
    for step, folder, _ in done:
        maker = _maker(as_text(step.name))
        # A notebook that ran again may have renamed its paper, whose old rows must then go.
        left -= {file for file in makers if file.startswith("published/") and makers[file] == maker}
        if step.notebook.is_users:
            _rename_clashes(maker, folder, makers)
        left.difference_update(files_below(folder))

    # The last run left whatever is not listed under one before it.
    last["files"] = left.difference(*(run["files"] for run in before))
    runs = []
    for run in last, *before:
        if files := left.intersection(run["files"]):
            runs.append({**run, "files": sorted(files)})
    return runs


def _maker(step_name: str) -> str:
    """A notebook's name, which does not depend on where a run saved it."""
    return step_name.removeprefix("notebooks/").removesuffix(".ipynb").replace("/", "-")


def _rename_clashes(maker: str, folder: Path, makers: dict[str, str]) -> None:
    for name, path in files_below(folder).items():
        if path.suffix != ".ipynb" and makers.setdefault(as_text(name), maker) != maker:
            path.rename(path.with_name(f"{on_disk(maker)}-{path.name}"))


def collect(
    done: list[Outcome], manifest: Manifest, output: Output, folder: Path
) -> dict[str, Path]:
    """Assemble the run in `folder`, and list its new files with the summaries last."""
    charts = []
    steps = {}
    libraries = manifest["libraries"]
    for step, part, _ in done:
        if step.notebook.is_users:
            libraries = {**libraries, **imported_by(step.notebook)}
        shutil.copytree(part, folder, dirs_exist_ok=True)
        as_drawn = sorted(part.glob("charts/*.png"), key=lambda path: path.stat().st_mtime_ns)
        charts += [f"charts/{as_text(path.name)}" for path in as_drawn]
        given = {k: v for k, v in manifest["parameters"].items() if k in step.parameters}
        files = [*map(as_text, files_below(part))]
        steps[as_text(step.name)] = {"parameters": given, "files": files}
    new = files_below(folder)

    # The summaries cover the earlier files too, but for any that the user has edited.
    for run in manifest["earlier"]:
        for name in filter(output.may_replace, run["files"]):
            if not name.endswith(".ipynb"):
                atomic_write(folder / name, (output.folder / name).read_bytes())
    tables = [read_csv(path, COLUMNS) for path in sorted(folder.glob("published/*.csv"))]
    write_csv(pd.concat([pd.DataFrame(columns=COLUMNS), *tables]), folder / "tables.csv")
    manifest = {
        **manifest,
        "libraries": dict(sorted(libraries.items())),
        "notebooks": sorted(steps),
        "charts": charts,
        "steps": steps,
    }
    atomic_write(folder / "manifest.json", as_json(manifest))
    write_report(folder)
    return new | {name: folder / name for name in SUMMARIES}
