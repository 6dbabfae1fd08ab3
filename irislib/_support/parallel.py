"""The one place where work is handed to joblib."""

import os
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any, TypeVar

from joblib import Parallel, delayed
from joblib.parallel import get_active_backend
from threadpoolctl import threadpool_limits
from tqdm import tqdm

from irislib._support import notebook

Task = TypeVar("Task")
Output = TypeVar("Output")

_TASKS_AT_ONCE = 64
_TASKS_PER_WORKER = 8  # at least, so that few workers sit idle at the end of a batch


def run(work: Callable[[Task], Output], tasks: Sequence[Task], title: str) -> Iterator[Output]:
    """Yield ``work(task)`` for each task, in order.

    The default is a thread on every core, since the compiled loops release the GIL. A surrounding
    ``joblib.parallel_config`` overrides both the backend and the number of jobs.
    """
    backend, jobs = get_active_backend()
    return_as = "generator" if backend.supports_return_generator else "list"
    pool = Parallel(jobs or -1, prefer="threads", return_as=return_as)
    # In batches, so that outputs cannot pile up in front of a slower reader.
    workers = jobs or os.cpu_count() or 1
    batches = _batches(tasks, max(_TASKS_AT_ONCE, _TASKS_PER_WORKER * workers))
    outputs = (output for batch in batches for output in pool(map(delayed(work), batch)))
    # The tasks fill the cores already, and BLAS's own threads would spin against them.
    with threadpool_limits(1):
        yield from _progress(outputs, title, len(tasks))


def in_batches(
    work: Callable[[Sequence[Task]], Iterable[Output]], items: Sequence[Task], size: int, title: str
) -> list[Output]:
    """The outputs of ``work(batch)``, in order, for items too small to be a task each."""
    return [output for outputs in run(work, _batches(items, size), title) for output in outputs]


def _batches(items: Sequence[Task], size: int) -> list[Sequence[Task]]:
    return [items[start : start + size] for start in range(0, len(items), size)]


class _NotebookBar(tqdm):  # type: ignore[type-arg]
    """A line that is erased. tqdm.auto's widget stays in the saved notebook, even once closed."""

    _line: Any = None

    def display(self, msg: str | None = None, pos: int | None = None) -> None:
        from IPython.display import display

        # tqdm passes an empty message to erase the bar.
        shown = {"text/plain": str(self)} if msg is None else {}
        if self._line:
            self._line.update(shown, raw=True)
        else:
            self._line = display(shown, raw=True, display_id=True)  # type: ignore[no-untyped-call]


def _progress(items: Iterable[Output], title: str, total: int) -> Iterator[Output]:
    """Show a bar after a second, in a terminal or a notebook, but never in a log."""
    in_notebook = notebook.shell()
    in_terminal = sys.stderr and sys.stderr.isatty()
    if (in_notebook or in_terminal) and not os.getenv("IRISLIB_HEADLESS"):
        bar = _NotebookBar if in_notebook else tqdm
        shape = "{l_bar}{bar:20}| {remaining} left"
        items = bar(items, title, total, leave=False, delay=1, bar_format=shape)
    yield from items
