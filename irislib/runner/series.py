"""One run of the series, from checking its parameters to its report."""

import json
import os
import shutil
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from textwrap import fill

import filelock
import joblib
import pandas as pd

from irislib import paths
from irislib.datasets.folders import as_text
from irislib.datasets.known import KNOWN, present
from irislib.datasets.summary import describe
from irislib.errors import ParameterError, RunError
from irislib.evaluation.checks.labels import confirm_labels
from irislib.files import atomic_write, files_below, read_csv, write_csv
from irislib.output import MARKER, Output, foreign_image
from irislib.papers import all_papers
from irislib.papers.paper import COLUMNS
from irislib.runner import plan, steps
from irislib.runner.manifest import describe_run
from irislib.runner.report import write_report

RECORD = f"{MARKER}/files.jsonl"
"""A run has a record of its own, since it removes what an earlier run wrote, and no more."""

_SUMMARIES = ("tables.csv", "report.html", "manifest.json")
_MOST_JOBS = 4  # each notebook also uses every core for its heavy steps


def run(
    datasets: Sequence[str | os.PathLike[str]] = (),
    out: str | os.PathLike[str] = paths.DEFAULT_OUT,
    parameters: Mapping[str, object] | None = None,
    jobs: int | None = None,
) -> Path:
    """Run the series, as ``irislib run`` does, and return the path of its report.

    Nothing in `out` changes until every notebook has ended. An interrupted run resumes when it
    is repeated.

    Parameters
    ----------
    datasets
        Names, folders or CSVs. The default is the real sets on this machine, or synthetic eyes.
    parameters
        Each goes to every notebook whose parameters cell has its name.
    jobs
        How many notebooks run at once. The default is one for each core, up to four.

    Raises
    ------
    RunError
        If a notebook fails. What was made is then under ``unfinished``, beside earlier results.
    """
    if jobs is not None and jobs < 1:
        raise ParameterError(f"jobs is {jobs}. Give 1 or more.")
    notebooks = plan.assign(parameters or {}, datasets)
    settings = {name: value for given in notebooks.values() for name, value in given.items()}
    choices = plan.choose(datasets or _default_sets(), settings)
    for choice in choices:
        print(describe(choice.data), flush=True)
    settings = {name: settings[name] for name in settings if name not in ("source", "mirror")}
    manifest = describe_run([choice.data for choice in choices], settings)

    out = Path(out).expanduser().absolute()
    with _claim(out, choices, [notebook.name for notebook in notebooks]) as output:
        for choice in choices:
            confirm_labels(choice.data)
        work = out / MARKER / "work"
        todo = plan.plan(choices, notebooks)
        context = (manifest["libraries"], manifest["datasets"])
        jobs = jobs or min(joblib.cpu_count(), _MOST_JOBS)
        folders, failed = steps.execute(todo, work, context, jobs)
        manifest |= {"notebooks": sorted(as_text(step.name) for step in todo), "failed": failed}
        files = _gather(folders, manifest, Path(tempfile.mkdtemp(dir=work)))
        if failed:
            files = {f"unfinished/{name}": path for name, path in files.items()}
        for name, path in files.items():
            output.write(name, path.read_bytes(), shows_eyes=path.suffix == ".ipynb")
        if failed:
            name, message = next(iter(failed.items()))
            raise RunError(
                f"{name} stopped: {message}\n{len(failed)} of {len(todo)} notebooks failed. What "
                f"was made is in {out / 'unfinished'}; the same command resumes the run."
            )
        output.remove_all_but(files)
        shutil.rmtree(work, ignore_errors=True)
    tables = read_csv(out / "tables.csv", text=["table"])
    for paper in all_papers():
        print(fill(str(paper.verdict(paper.shown(tables))), 100), end="\n\n")
    return out / "report.html"


def _default_sets() -> list[str]:
    if names := present():
        return names
    print("No real data set is on this machine, so this run uses synthetic eyes and fills none")
    print("of the papers' tables. To get the real images:")
    for name, known in KNOWN.items():
        print(f"  {name}: {known.how_to_get}")
    return ["synthetic"]


@contextmanager
def _claim(out: Path, choices: list[plan.Choice], notebooks: list[str]) -> Iterator[Output]:
    """Hold `out` for this run alone. The lock ends with the process, however that ends."""
    # Loading passes a run's folder over, so it must hold nobody's images.
    used = {path.parent.resolve() for data, _ in choices for path in data.samples["path"]}
    if any(folder.is_relative_to(out.resolve()) for folder in used) or foreign_image(out):
        raise RunError(f"{out} holds images of yours. Choose a new folder for --out.")
    ours = Output(out, RECORD).digests
    for name in (*_SUMMARIES, *notebooks):
        if not ours.get(name) and (out / name).exists():
            raise RunError(f"{out / name} is not from an earlier run. Choose another --out.")
    try:
        lock = filelock.FileLock(Output.at(out).folder / MARKER / "lock").acquire(timeout=0)
    except filelock.Timeout:
        raise RunError(f"Another run is writing to {out}. Wait, or choose another --out.") from None
    with lock:
        output = Output(out, RECORD)
        output.claim(notebooks, shows_eyes=True)
        yield output


def _gather(parts: list[Path], manifest: dict[str, object], folder: Path) -> dict[str, Path]:
    """Assemble the whole run in `folder`, and list its files with the summaries last."""
    charts = []
    for part in parts:
        shutil.copytree(part, folder, dirs_exist_ok=True)
        drawn = sorted(part.glob("charts/*.png"), key=lambda path: path.stat().st_mtime_ns)
        charts += [f"charts/{as_text(path.name)}" for path in drawn]
    tables = [
        read_csv(folder / paper.file, COLUMNS) if (folder / paper.file).exists() else paper.rows({})
        for paper in all_papers()
    ]
    write_csv(pd.concat(tables), folder / "tables.csv")
    text = json.dumps(manifest | {"charts": charts}, indent=2)
    atomic_write(folder / "manifest.json", f"{text}\n".encode())
    write_report(folder)
    files = files_below(folder)
    return {name: files[name] for name in sorted(files, key=_SUMMARIES.__contains__)}
