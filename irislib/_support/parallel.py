"""The one place where work is handed to joblib."""

import os
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import TypeVar

from joblib import Parallel, delayed
from joblib.parallel import get_active_backend
from threadpoolctl import threadpool_limits
from tqdm import tqdm

Task = TypeVar("Task")
Output = TypeVar("Output")

_TASKS_AT_ONCE = 64


def run(work: Callable[[Task], Output], tasks: Sequence[Task], title: str) -> Iterator[Output]:
    """Yield ``work(task)`` for each task, in order.

    The default is a thread on every core, since the compiled loops release the GIL. A surrounding
    ``joblib.parallel_config`` overrides both the backend and the number of jobs.
    """
    backend, jobs = get_active_backend()
    streams = backend.supports_return_generator
    pool = Parallel(jobs or -1, prefer="threads", return_as="generator" if streams else "list")
    # In batches, so that outputs cannot pile up in front of a slower reader.
    step = max(_TASKS_AT_ONCE, 8 * (jobs or os.cpu_count() or 1))
    outputs = (
        output
        for start in range(0, len(tasks), step)
        for output in pool(delayed(work)(task) for task in tasks[start : start + step])
    )
    # The tasks fill the cores already, and BLAS's own threads would spin against them.
    with threadpool_limits(1):
        yield from progress(outputs, title, len(tasks))


def progress(items: Iterable[Output], title: str, total: int) -> Iterator[Output]:
    """Show a bar after a second, in a terminal or a live notebook. It leaves nothing behind."""
    notebook = "ipykernel" in sys.modules and not os.environ.get("IRISLIB_HEADLESS")
    if os.environ.get("TQDM_DISABLE") or not (notebook or (sys.stderr and sys.stderr.isatty())):
        yield from items
        return
    line = _NotebookLine() if notebook else sys.stderr
    shape = "{l_bar}{bar:20}| {remaining} left"
    yield from tqdm(items, title, total, False, line, mininterval=0.5, delay=1, bar_format=shape)


class _NotebookLine:
    """A file for tqdm that is one updatable output. Text on stderr would stay, as a pink band."""

    encoding = "utf-8"

    def __init__(self) -> None:
        self._update: Callable[..., None] | None = None

    def write(self, text: str) -> None:
        from IPython.display import DisplayHandle

        if text == "\r":
            return
        shown = {"text/plain": text.strip()} if text.strip() else {}
        if self._update:
            self._update(shown, raw=True)
        elif shown:
            handle = DisplayHandle()  # type: ignore[no-untyped-call]
            handle.display(shown, raw=True)  # type: ignore[no-untyped-call]
            self._update = handle.update

    def flush(self) -> None:
        pass
