"""Execute a run's notebooks side by side, and keep each finished one for a run that resumes."""

import hashlib
import json
import tempfile
from collections.abc import Generator, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from pathlib import Path
from threading import Event
from typing import NamedTuple

from irislib import paths
from irislib._support import source
from irislib.errors import IrisError
from irislib.files import atomic_write, file_digest, files_below
from irislib.runner import kernel
from irislib.runner.plan import Step


class Outcome(NamedTuple):
    """What a step wrote, by name within the run's folder, and why it stopped if it did."""

    step: Step
    files: dict[str, Path]
    failure: IrisError | None = None
    resumed: bool = False


def execute(
    steps: Sequence[Step], work: Path, context: object, jobs: int
) -> Generator[Outcome, None, None]:
    """Yield each step's outcome as it ends. Closing the iterator kills the kernels.

    Each step writes into a folder of its own under `work`. One that an earlier run finished is
    not repeated if the code, the data, `context` and its parameters are all the same.
    """
    work.mkdir(parents=True, exist_ok=True)
    context = (context, source.fingerprint(), _shared_inputs())
    stop = Event()
    pool = ThreadPoolExecutor(jobs)
    try:
        futures = [pool.submit(_execute, step, work, context, stop) for step in steps]
        for future in as_completed(futures):
            yield future.result()
    finally:
        stop.set()
        pool.shutdown(cancel_futures=True)


def _execute(step: Step, work: Path, context: object, stop: Event) -> Outcome:
    named = [Path(value) for value in step.parameters.values() if isinstance(value, str)]
    inputs = [file_digest(path) for path in [step.notebook, *named] if path.is_file()]
    key = hashlib.sha256(ascii((context, step, inputs)).encode()).hexdigest()[:32]
    seal = work / f"{key}.json"
    if files := _sealed(seal):
        return Outcome(step, files, resumed=True)
    # A new folder each time, because a killed run's kernel may still be writing to its own.
    out = Path(tempfile.mkdtemp(dir=work))
    failure = kernel.execute(step.notebook, out / step.name, step.parameters | {"out": out}, stop)
    files = files_below(out)
    if not failure and source.fingerprint():
        atomic_write(seal, json.dumps([out.name, _digests(files)]).encode())
    return Outcome(step, files, failure)


def _sealed(seal: Path) -> dict[str, Path] | None:
    """A finished step's files, if they are all still as it left them."""
    try:
        folder, digests = json.loads(seal.read_bytes())
        files = files_below(seal.parent / folder)
        return files if _digests(files) == digests else None
    except (OSError, ValueError, TypeError):
        return None


def _digests(files: dict[str, Path]) -> dict[str, str]:
    return {name: file_digest(path) for name, path in files.items()}


def _shared_inputs() -> list[dict[str, str]]:
    """What notebooks run and read, besides their data sets."""
    stored = paths.data_folder()
    truth = (stored / name for name in ("mmu-masks", "casia-interval-circles", "reviews"))
    folders = (paths.PACKAGE, paths.DATA, paths.REFERENCE, *truth)
    return [_digests(files_below(folder)) for folder in folders]
