"""The one place where work is handed to joblib."""

import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import TypeVar

from joblib import Parallel, delayed
from joblib.parallel import get_active_backend
from threadpoolctl import threadpool_limits

from irislib._support.notices import progress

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


def in_batches(
    work: Callable[[Sequence[Task]], Iterable[Output]], items: Sequence[Task], size: int, title: str
) -> list[Output]:
    """The outputs of ``work(batch)``, in order, for items too small to be a task each."""
    batches = [items[start : start + size] for start in range(0, len(items), size)]
    return [output for outputs in run(work, batches, title) for output in outputs]
