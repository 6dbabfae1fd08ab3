"""One run of the series, from checking its parameters to its report."""

import json
import os
import shutil
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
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

RECORD = f"{MARKER}/files.json"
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
    _refuse_to_hide_images(out, choices)
    with _claim(out, [notebook.name for notebook in notebooks]) as output:
        for choice in choices:
            confirm_labels(choice.data)
        work = out / MARKER / "work"
        todo = plan.plan(choices, notebooks)
        context = (manifest["libraries"], manifest["datasets"])
        outcomes = _follow(todo, work, context, jobs or min(joblib.cpu_count(), _MOST_JOBS))
        failed = {as_text(o.step.name): str(o.failure) for o in outcomes if o.failure}
        manifest |= {"notebooks": sorted(as_text(o.step.name) for o in outcomes), "failed": failed}
        files = _gather(outcomes, manifest, Path(tempfile.mkdtemp(dir=work)))
        if failed:
            files = {f"unfinished/{name}": path for name, path in files.items()}
        written = [
            output.write(name, path.read_bytes(), shows_eyes=path.suffix == ".ipynb", aside="yours")
            for name, path in files.items()
        ]
        if failed:
            name, message = next(iter(failed.items()))
            raise RunError(
                f"{name} stopped: {message}\n{len(failed)} of {len(todo)} notebooks failed. What "
                f"was made is in {out / 'unfinished'}; the same command resumes the run."
            )
        output.remove_all_but(written)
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


def _refuse_to_hide_images(out: Path, choices: list[plan.Choice]) -> None:
    """Loading passes a run's folder over, so it must hold nobody's images."""
    home = out.resolve()
    used = (path for choice in choices for path in choice.data.samples["path"])
    inside = (path for path in used if path.parent.resolve().is_relative_to(home))
    if image := next(inside, None) or foreign_image(out):
        raise RunError(
            f"{out} holds images of yours, such as {image}, and results must not mix with them. "
            "Choose a new folder for --out."
        )


@contextmanager
def _claim(out: Path, notebooks: list[str]) -> Iterator[Output]:
    """Hold `out` for this run alone. The lock ends with the process, however that ends."""
    ours = Output(out, RECORD).digests
    for name in (*_SUMMARIES, *notebooks):
        if not ours.get(name) and (out / name).exists():
            raise RunError(f"{out / name} is not from an earlier run. Choose another --out.")
    try:
        lock = filelock.FileLock(Output.at(out).folder / MARKER / "lock").acquire(timeout=0)
    except filelock.Timeout:
        raise RunError(f"Another run is writing to {out}. Wait, or choose another --out.") from None
    with lock:
        yield Output(out, RECORD)


def _follow(todo: list[plan.Step], work: Path, context: object, jobs: int) -> list[steps.Outcome]:
    outcomes = []
    print(f"Running {len(todo)} notebooks, {jobs} at a time.", flush=True)
    with closing(steps.execute(todo, work, context, jobs)) as ending:
        for outcome in ending:
            name, failure = as_text(outcome.step.name), outcome.failure
            if isinstance(failure, ParameterError):
                raise ParameterError(f"{name}: {failure}")
            outcomes.append(outcome)
            state = "FAILED" if failure else "kept from before" if outcome.resumed else "done"
            print(f"[{len(outcomes)}/{len(todo)}] {name}: {state}", flush=True)
    # In the series' order, in which a later notebook's file replaces an earlier one's.
    return sorted(outcomes, key=lambda o: (o.step.notebook, todo.index(o.step)))


def _gather(
    outcomes: list[steps.Outcome], manifest: dict[str, object], folder: Path
) -> dict[str, Path]:
    """Assemble the whole run in `folder`, and list its files with the summaries last."""
    charts = []
    for outcome in outcomes:
        written = files_below(outcome.folder).items()
        for name, path in sorted(written, key=lambda pair: pair[1].stat().st_mtime_ns):
            atomic_write(folder / name, path.read_bytes())
            charts += [as_text(name)] if path.match("charts/*.png") else []
    manifest = manifest | {"charts": charts}
    tables = []
    for paper in all_papers():
        if not (folder / paper.file).exists():
            write_csv(paper.rows({}), folder / paper.file)
        tables.append(read_csv(folder / paper.file, text=COLUMNS))
    write_csv(pd.concat(tables), folder / "tables.csv")
    atomic_write(folder / "manifest.json", f"{json.dumps(manifest, indent=2)}\n".encode())
    write_report(folder)
    files = files_below(folder)
    return {name: files[name] for name in sorted(files, key=_SUMMARIES.__contains__)}
