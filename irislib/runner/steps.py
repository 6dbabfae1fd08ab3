"""Execute a run's notebooks side by side, and keep each finished one for a run that resumes."""

import hashlib
import shutil
import tempfile
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from contextlib import closing
from pathlib import Path
from threading import Event, get_ident

from irislib import paths
from irislib._support import source
from irislib.datasets.folders import as_text
from irislib.errors import IrisError, ParameterError
from irislib.files import file_digest, files_below
from irislib.runner.kernel import Kernel
from irislib.runner.plan import Step, is_users

_READ_BESIDE_THE_SETS = ("mmu-masks", "casia-interval-circles", "reviews")

Outcome = tuple[Path, IrisError | str]


def execute(
    steps: Sequence[Step], work: Path, context: object, jobs: int
) -> tuple[list[tuple[Step, Path]], dict[str, str]]:
    """Each step with the folder that it wrote, in the series' order, and why any step stopped.

    A step that an earlier run finished under `work` is not repeated if the code, the data,
    `context` and its parameters are all the same. One that runs a user's code always is, since
    nothing tells which files that reads.
    """
    stored = (paths.data_folder() / name for name in _READ_BESIDE_THE_SETS)
    shared = _digest(paths.PACKAGE, paths.DATA, paths.REFERENCE, *stored, salt=source.fingerprint())
    idle: dict[int, Kernel] = {}
    work.mkdir(parents=True, exist_ok=True)

    def run(step: Step) -> Outcome:
        if is_users(step.notebook) or step.parameters.get("variant"):
            out = Path(tempfile.mkdtemp(dir=work))
            start_in = step.notebook.parent if is_users(step.notebook) else None
            with closing(Kernel(stop, start_in)) as kernel:
                return out, _run(kernel, step, out) or "done"
        named = [Path(value) for value in step.parameters.values() if isinstance(value, str)]
        inputs = [file_digest(path) for path in [step.notebook, *named] if path.is_file()]
        home = work / _digest(salt=(context, shared, step, inputs))
        home.mkdir(exist_ok=True)
        # A finished folder is named after its content, so a damaged one is passed over.
        for folder in home.iterdir():
            if folder.name == _digest(folder):
                return folder, "kept from before"
        # A new folder each time, because a killed run's kernel may still be writing to its own.
        out = Path(tempfile.mkdtemp(dir=home))
        kernel = idle.pop(get_ident()) if get_ident() in idle else Kernel(stop)
        if failure := _run(kernel, step, out):
            kernel.close()
            return out, failure
        idle[get_ident()] = kernel
        finished = home / _digest(out)
        shutil.rmtree(finished, ignore_errors=True)
        return out.rename(finished) if source.fingerprint() else out, "done"

    print(f"Notebooks to run: {len(steps)}, {min(jobs, len(steps))} at a time.", flush=True)
    stop = Event()
    pool = ThreadPoolExecutor(jobs)
    failed = {}
    try:
        futures = {pool.submit(run, step): step for step in steps}
        for number, future in enumerate(_as_finished(futures), 1):
            name = as_text(futures[future].name)
            _, state = future.result()
            if isinstance(state, ParameterError):
                raise ParameterError(f"{name}: {state}")
            if isinstance(state, IrisError):
                failed[name] = str(state)
                state = "FAILED"
            print(f"[{number}/{len(steps)}] {name}: {state}", flush=True)
        done = [(step, future.result()[0]) for future, step in futures.items()]
        return sorted(done, key=lambda pair: pair[0].notebook.name), failed
    finally:
        stop.set()
        pool.shutdown(cancel_futures=True)
        for kernel in idle.values():
            kernel.close()


def _run(kernel: Kernel, step: Step, out: Path) -> IrisError | None:
    return kernel.execute(step.notebook, out / step.name, step.parameters | {"out": out})


def _as_finished(futures: Iterable[Future[Outcome]]) -> Iterator[Future[Outcome]]:
    """Like ``as_completed``, whose endless wait Ctrl-C cannot break on Windows."""
    pending = set(futures)
    while pending:
        done, pending = wait(pending, 0.5, FIRST_COMPLETED)
        yield from done


def _digest(*folders: Path, salt: object = None) -> str:
    files = [(name, file_digest(path)) for f in folders for name, path in files_below(f).items()]
    return hashlib.sha256(ascii((files, salt)).encode()).hexdigest()[:16]
