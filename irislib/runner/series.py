"""One run of the series, from checking its parameters to its report."""

import os
import shlex
import shutil
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from textwrap import fill

import filelock
from joblib import cpu_count

from irislib import paths
from irislib._support.parameters import Parameters
from irislib.datasets import Dataset
from irislib.datasets.folders import as_text
from irislib.datasets.summary import describe
from irislib.errors import ParameterError, RunError
from irislib.matching.labels import confirm_labels
from irislib.output import MARKER, Output, foreign_image
from irislib.papers.paper import Judged
from irislib.runner import lab, plan, steps
from irislib.runner.collect import SUMMARIES, collect, earlier_runs
from irislib.runner.manifest import Manifest, describe_run

RECORD = f"{MARKER}/files.jsonl"
"""A run has a record of its own, since it removes what an earlier run wrote, and no more."""

_MOST_JOBS = 4  # each notebook also uses every core for its heavy steps
_PRIVATE = ("source", "mirror")  # parameters that name places, which a manifest must not


def run(
    datasets: plan.Sources = (),
    out: str | os.PathLike[str] = paths.DEFAULT_OUT,
    parameters: Mapping[str, object] | None = None,
    jobs: int | None = None,
    only: plan.Sources = (),
) -> Path:
    """Run the series, as ``irislib run`` does, and return the path of its report.

    Nothing in `out` changes until every notebook has ended. An interrupted run resumes when it
    is repeated.

    Parameters
    ----------
    datasets
        Names, folders or CSVs. The default is the real sets on this machine, or synthetic eyes.
        For a notebook of your own, it is the sets that its parameters cell names.
    parameters
        Each goes to every notebook whose parameters cell has its name.
    jobs
        How many notebooks run at once. The default is one for each core, up to four.
    only
        Run just these: numbers of the series, such as ``"06"``, or paths of your own notebooks.
        The rest of an earlier run stays in `out`, and the report and the manifest mark it.

    Raises
    ------
    RunError
        If a notebook fails. What was made is then under ``unfinished``, beside earlier results.
    """
    if jobs is not None and jobs < 1:
        raise ParameterError(f"jobs is {jobs}. Give 1 or more.")
    if isinstance(only, str | os.PathLike):
        only = [only]
    parameters = parameters or {}
    notebooks = plan.assign(parameters, datasets, only)
    settings = _settings(notebooks, parameters)
    for copy in lab.edited_copies(notebooks):
        print(
            f"This runs the original {copy.name}, and not your edited copy. "
            f"For yours, give: --only {shlex.quote(copy.as_posix())}"
        )
    sets = plan.Sets(datasets, settings)
    todo = plan.schedule(notebooks, sets)
    for data in sets.loaded:
        print(describe(data), flush=True)
    recorded = {name: value for name, value in settings.items() if name not in _PRIVATE}
    manifest = describe_run(sets.loaded, recorded)

    out = Path(out).expanduser().absolute()
    with _claim(out, sets.loaded) as output:
        output.claim(SUMMARIES)
        if output.hides_users_files():
            todo = [*map(_in_a_folder, todo)]
        output.claim((step.name for step in todo), shows_eyes=True)
        for data in sets.loaded:
            confirm_labels(data)
        work = out / MARKER / "work"
        context = manifest["libraries"], manifest["datasets"]
        done = steps.execute(todo, work, context, jobs or min(cpu_count(), _MOST_JOBS))
        _publish(done, manifest, output, work, keep_earlier=bool(only))
        shutil.rmtree(work, ignore_errors=True)
    return out / "report.html"


def _settings(notebooks: list[plan.Notebook], parameters: Mapping[str, object]) -> Parameters:
    """The run's parameters, each with the type that its notebooks gave it."""
    settings = {name: value for notebook in notebooks for name, value in notebook.given.items()}
    if "pattern" in parameters:  # it labels the sets, even if no notebook takes it
        settings["pattern"] = parameters["pattern"]
    if variant := str(settings.get("variant", "")):
        from irislib.course import load_variant  # slow to import

        load_variant(variant)  # so that a fault in it stops the run before any work
        settings["variant"] = Path(variant).name  # the manifest names no folder
    return settings


def _in_a_folder(step: plan.Step) -> plan.Step:
    """Notebooks show eyes, so they must lie in a folder that git can ignore whole."""
    if step.name == step.notebook.name:
        return step._replace(name=f"notebooks/{step.name}")
    return step


def _publish(
    done: list[steps.Outcome], manifest: Manifest, output: Output, work: Path, *, keep_earlier: bool
) -> None:
    """Write what the notebooks made to the output folder, or to ``unfinished`` if any failed."""
    failed = {as_text(step.name): str(failure) for step, _, failure in done if failure}
    earlier = earlier_runs(output, done) if keep_earlier and not failed else []
    manifest = {**manifest, "failed": failed, "earlier": earlier}
    files = collect(done, manifest, output, Path(tempfile.mkdtemp(dir=work)))
    if failed:
        files = {f"unfinished/{name}": path for name, path in files.items()}
    output.claim(files)
    for name, path in files.items():
        output.write(name, path.read_bytes(), shows_eyes=path.suffix == ".ipynb")
    if failed:
        first = min(failed)
        raise RunError(
            f"{first} stopped: {failed[first]}\n{len(failed)} of {len(done)} notebooks failed. "
            f"What was made is in {output.folder / 'unfinished'}; the same command resumes the run."
        )

    kept = [name for run in earlier for name in run["files"]]
    output.remove_all_but([*files, *kept])
    _print_verdicts(done)
    if kept:
        print(f"{len(kept)} files of an earlier run stay. The report and the manifest mark them.")


def _print_verdicts(done: list[steps.Outcome]) -> None:
    for step, folder, _ in done:
        papers = sorted(folder.glob("published/*.json"))
        for path in papers:
            print(fill(str(Judged.read(path).verdict), 100), end="\n\n")
        of_the_series = (paths.NOTEBOOKS / step.notebook.name).exists()  # or an edited copy of one
        if not (papers or of_the_series):
            print(f"{step.name} gave no verdict. For one, pass out to its Paper's reproduce.")


@contextmanager
def _claim(out: Path, sets: list[Dataset]) -> Iterator[Output]:
    """Hold `out` for this run alone. The lock ends with the process, however that ends."""
    # Loading passes a run's folder over, so it must hold nobody's images.
    used = {path.parent.resolve() for data in sets for path in data.samples["path"]}
    if any(folder.is_relative_to(out.resolve()) for folder in used) or foreign_image(out):
        raise RunError(f"{out} holds images of yours. Choose a new folder for --out.")
    try:
        lock = filelock.FileLock(Output.at(out).folder / MARKER / "lock").acquire(timeout=0)
    except filelock.Timeout:
        raise RunError(f"Another run is writing to {out}. Wait, or choose another --out.") from None
    with lock:
        yield Output(out, RECORD)
