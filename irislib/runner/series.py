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
from irislib.datasets import Dataset
from irislib.datasets.known import KNOWN, present
from irislib.datasets.summary import describe
from irislib.errors import ParameterError, RunError
from irislib.matching.labels import confirm_labels
from irislib.output import MARKER, Output, foreign_image
from irislib.papers.paper import Judged
from irislib.runner import lab, plan, steps
from irislib.runner.gather import SUMMARIES, earlier_runs, gather
from irislib.runner.manifest import describe_run

RECORD = f"{MARKER}/files.jsonl"
"""A run has a record of its own, since it removes what an earlier run wrote, and no more."""

_MOST_JOBS = 4  # each notebook also uses every core for its heavy steps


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
    notebooks = plan.assign(parameters or {}, datasets, plan.select(only))
    settings = {name: value for given in notebooks.values() for name, value in given.items()}
    if parameters and "pattern" in parameters:
        settings["pattern"] = parameters["pattern"]
    if variant := str(settings.get("variant", "")):
        from irislib.course import load_variant  # slow to import

        load_variant(variant)  # so that a fault in it stops the run before any work
        settings["variant"] = Path(variant).name  # the manifest names no folder
    for copy in lab.edited_copies(notebooks):
        print(
            f"This runs the original {copy.name}, and not your edited copy. "
            f"For yours, give: --only {shlex.quote(copy.as_posix())}"
        )
    usual = datasets or ([] if all(map(plan.is_users, notebooks)) else _default_sets())
    wanted = {n: (datasets or plan.own_sets(n)) if plan.is_users(n) else usual for n in notebooks}
    choices = plan.choose([source for sources in wanted.values() for source in sources], settings)
    sets = [choice.data for choice in choices.values()]
    for data in sets:
        print(describe(data), flush=True)
    settings = {name: settings[name] for name in settings if name not in ("source", "mirror")}
    manifest = describe_run(sets, settings)
    places = {n: dict.fromkeys(map(plan.place, sources)) for n, sources in wanted.items()}
    todo = plan.plan({n: [choices[place] for place in places[n]] for n in places}, notebooks)

    out = Path(out).expanduser().absolute()
    with _claim(out, sets) as output:
        output.claim(SUMMARIES)
        if output.hides_users_files():  # git must ignore the folder that the notebooks lie in
            todo = [s if "/" in s.name else s._replace(name=f"notebooks/{s.name}") for s in todo]
        output.claim((step.name for step in todo), shows_eyes=True)
        for data in sets:
            confirm_labels(data)
        work = out / MARKER / "work"
        context = (manifest["libraries"], manifest["datasets"])
        done, failed = steps.execute(todo, work, context, jobs or min(cpu_count(), _MOST_JOBS))
        earlier = earlier_runs(output, done) if only and not failed else []
        manifest |= {"failed": failed, "earlier": earlier}
        files = gather(done, manifest, output, Path(tempfile.mkdtemp(dir=work)))
        if failed:
            files = {f"unfinished/{name}": path for name, path in files.items()}
        output.claim(files)
        for name, path in files.items():
            output.write(name, path.read_bytes(), shows_eyes=path.suffix == ".ipynb")
        if failed:
            name, message = next(iter(failed.items()))
            raise RunError(
                f"{name} stopped: {message}\n{len(failed)} of {len(todo)} notebooks failed. What "
                f"was made is in {out / 'unfinished'}; the same command resumes the run."
            )
        kept = [name for run in earlier for name in run["files"]]
        output.remove_all_but([*files, *kept])
        _print_verdicts(done)
        shutil.rmtree(work, ignore_errors=True)
    if kept:
        print(f"{len(kept)} files of an earlier run stay. The report and the manifest mark them.")
    return out / "report.html"


def _print_verdicts(done: list[tuple[plan.Step, Path]]) -> None:
    for step, folder in done:
        verdicts = [Judged.read(path).verdict for path in sorted(folder.glob("published/*.json"))]
        for verdict in verdicts:
            print(fill(str(verdict), 100), end="\n\n")
        of_the_series = (paths.NOTEBOOKS / step.notebook.name).exists()
        if not (verdicts or of_the_series):
            print(f"{step.name} gave no verdict. For one, pass out to its Paper's reproduce.")


def _default_sets() -> list[str]:
    if names := present():
        return names
    print("No real data set is on this machine, so this run uses synthetic eyes and fills none")
    print("of the papers' tables. To get the real images:")
    for name, known in KNOWN.items():
        print(f"  {name}: {known.how_to_get}")
    return ["synthetic"]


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
