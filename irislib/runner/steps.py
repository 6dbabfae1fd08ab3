"""Execute a run's notebooks side by side, and keep each finished one for a run that resumes."""

import hashlib
import shutil
import tempfile
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from contextlib import closing
from pathlib import Path
from threading import Event, get_ident
from typing import NamedTuple

from irislib import paths
from irislib._support import source
from irislib.datasets.folders import as_text
from irislib.errors import IrisError, ParameterError
from irislib.files import file_digest, files_below
from irislib.runner.kernel import Kernel
from irislib.runner.plan import Step

_READ_BESIDE_THE_SETS = ("mmu-masks", "casia-interval-circles", "reviews")


class Outcome(NamedTuple):
    """A step, the folder that it wrote, and why it stopped, if it did."""

    step: Step
    folder: Path
    failure: IrisError | None = None


def execute(steps: Sequence[Step], work: Path, context: object, jobs: int) -> list[Outcome]:
    """Run the steps, and give their outcomes in the series' order.

    A step that an earlier run finished under `work` is not repeated if the code, the data,
    `context` and its parameters are all the same. One that runs a user's code always is, since
    nothing tells which files that reads.
    """
    stored = (paths.data_folder() / name for name in _READ_BESIDE_THE_SETS)
    shared = _digest(paths.PACKAGE, paths.DATA, paths.REFERENCE, *stored, salt=source.fingerprint())
    idle: dict[int, Kernel] = {}  # by thread
    kept = set()  # the names of the steps that were not repeated
    stop = Event()
    work.mkdir(parents=True, exist_ok=True)

    def run(step: Step) -> Outcome:
        notebook = step.notebook
        if notebook.is_users or step.parameters.get("variant"):
            start_in = notebook.path.parent if notebook.is_users else None
            with closing(Kernel(stop, start_in)) as kernel:
                return _run(kernel, step, work)

        named = [Path(value) for value in step.parameters.values() if isinstance(value, str)]
        inputs = [file_digest(path) for path in named if path.is_file()]
        home = work / _digest(salt=(context, shared, step, inputs))  # `step` holds its cells
        home.mkdir(exist_ok=True)
        # A finished folder is named after its content, so a damaged one is passed over.
        for folder in home.iterdir():
            if folder.name == _digest(folder):
                kept.add(step.name)
                return Outcome(step, folder)

        thread = get_ident()
        kernel = idle.pop(thread) if thread in idle else Kernel(stop)
        outcome = _run(kernel, step, home)
        if outcome.failure:
            kernel.close()
            return outcome
        idle[thread] = kernel
        if not source.fingerprint():  # the code was edited meanwhile, so this must not be kept
            return outcome
        finished = home / _digest(outcome.folder)
        shutil.rmtree(finished, ignore_errors=True)
        return Outcome(step, outcome.folder.rename(finished))

    total = len(steps)
    print(f"Notebooks to run: {total}, {min(jobs, total)} at a time.", flush=True)
    pool = ThreadPoolExecutor(jobs)
    try:
        futures = [pool.submit(run, step) for step in steps]
        for number, (step, _, failure) in enumerate(_as_finished(futures), 1):
            name = as_text(step.name)
            if isinstance(failure, ParameterError):  # the other notebooks would meet it too
                raise ParameterError(f"{name}: {failure}")
            state = "FAILED" if failure else "done"
            if step.name in kept:
                state = "kept from before"
            print(f"[{number}/{total}] {name}: {state}", flush=True)
        return sorted(map(Future.result, futures), key=lambda done: done.step.notebook.name)
    finally:
        stop.set()
        pool.shutdown(cancel_futures=True)
        for kernel in idle.values():
            kernel.close()


def _run(kernel: Kernel, step: Step, parent: Path) -> Outcome:
    # A new folder each time, because a killed run's kernel may still be writing to its own.
    out = Path(tempfile.mkdtemp(dir=parent))
    failure = kernel.execute(step.notebook.path, out / step.name, {**step.parameters, "out": out})
    return Outcome(step, out, failure)


def _as_finished(futures: Iterable[Future[Outcome]]) -> Iterator[Outcome]:
    """The outcomes as they come. On Windows, Ctrl-C cannot break the wait of ``as_completed``."""
    pending = set(futures)
    while pending:
        done, pending = wait(pending, 0.5, FIRST_COMPLETED)
        yield from map(Future.result, done)


def _digest(*folders: Path, salt: object = None) -> str:
    files = [(name, file_digest(path)) for f in folders for name, path in files_below(f).items()]
    return hashlib.sha256(ascii((files, salt)).encode()).hexdigest()[:16]
