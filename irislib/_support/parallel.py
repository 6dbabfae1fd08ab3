"""The one place where work is handed to joblib."""

from collections.abc import Callable, Iterator, Sequence
from typing import TypeVar

from joblib import Parallel, delayed
from joblib.parallel import get_active_backend
from threadpoolctl import threadpool_limits
from tqdm import tqdm

Task = TypeVar("Task")
Output = TypeVar("Output")


def run(
    work: Callable[[Task], Output], tasks: Sequence[Task], title: str, *, long: bool = False
) -> Iterator[Output]:
    """Yield ``work(task)`` for each task, in order.

    The default is a thread on every core, since the compiled loops release the GIL. A surrounding
    ``joblib.parallel_config`` overrides both the backend and the number of jobs.

    A terminal gets a progress bar after a second. A notebook gets one only if the caller calls the
    work ``long``, so that the outputs of small runs do not depend on the machine's speed.
    """
    _, configured_jobs = get_active_backend()
    pool = Parallel(configured_jobs or -1, prefer="threads", return_as="generator")
    # The tasks fill the cores already, and BLAS's own threads would spin against them.
    with threadpool_limits(1):
        yield from tqdm(
            pool(delayed(work)(task) for task in tasks),
            title,
            total=len(tasks),
            disable=False if long else None,
            delay=1,
            mininterval=0.5,
            leave=False,
            bar_format="{l_bar}{bar}| {remaining} left",
        )
