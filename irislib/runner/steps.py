"""Execute a run's notebooks side by side, and keep each finished one for a run that resumes."""

import hashlib
import shutil
import tempfile
from collections.abc import Generator, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from pathlib import Path
from threading import Event, get_ident
from typing import NamedTuple

from irislib import paths
from irislib._support import source
from irislib.errors import IrisError
from irislib.files import file_digest, files_below
from irislib.runner.kernel import Kernel
from irislib.runner.plan import Step

_READ_BESIDE_THE_SETS = ("mmu-masks", "casia-interval-circles", "reviews")


class Outcome(NamedTuple):
    """The folder that a step wrote into, and why it stopped if it did."""

    step: Step
    folder: Path
    failure: IrisError | None = None
    resumed: bool = False


def execute(
    steps: Sequence[Step], work: Path, context: object, jobs: int
) -> Generator[Outcome, None, None]:
    """Yield each step's outcome as it ends. Closing the iterator kills the kernels.

    A step that an earlier run finished under `work` is not repeated if the code, the data,
    `context` and its parameters are all the same.
    """
    stored = (paths.data_folder() / name for name in _READ_BESIDE_THE_SETS)
    shared = _digest(paths.PACKAGE, paths.DATA, paths.REFERENCE, *stored, salt=source.fingerprint())
    idle: dict[int, Kernel] = {}

    def run(step: Step) -> Outcome:
        named = [Path(value) for value in step.parameters.values() if isinstance(value, str)]
        inputs = [file_digest(path) for path in [step.notebook, *named] if path.is_file()]
        home = work / _digest(salt=(context, shared, step, inputs))
        home.mkdir(parents=True, exist_ok=True)
        # A finished folder is named after its content, so a damaged one is passed over.
        for folder in home.iterdir():
            if folder.name == _digest(folder):
                return Outcome(step, folder, resumed=True)
        # A new folder each time, because a killed run's kernel may still be writing to its own.
        out = Path(tempfile.mkdtemp(dir=home))
        kernel = idle.pop(get_ident(), None) or Kernel(stop)
        if failure := kernel.execute(
            step.notebook, out / step.name, step.parameters | {"out": out}
        ):
            kernel.close()
            return Outcome(step, out, failure)
        idle[get_ident()] = kernel
        shutil.rmtree(finished := home / _digest(out), ignore_errors=True)
        return Outcome(step, out.rename(finished) if source.fingerprint() else out)

    stop, pool = Event(), ThreadPoolExecutor(jobs)
    try:
        for future in as_completed([pool.submit(run, step) for step in steps]):
            yield future.result()
    finally:
        stop.set()
        pool.shutdown(cancel_futures=True)
        for kernel in idle.values():
            kernel.close()


def _digest(*folders: Path, salt: object = None) -> str:
    files = [(name, file_digest(path)) for f in folders for name, path in files_below(f).items()]
    return hashlib.sha256(ascii((files, salt)).encode()).hexdigest()[:16]
