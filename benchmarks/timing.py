"""What every benchmark shares: a stopwatch, a row of the report, and an empty cache."""

import os
import statistics
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import NamedTuple
from unittest.mock import patch

import numpy as np

from irislib.datasets import Dataset


class Row(NamedTuple):
    """One line of the report. ``value`` is judged against whichever bound is given."""

    work: str
    ours: str
    baseline: str
    value: float
    unit: str = "× faster"
    at_least: float | None = None
    at_most: float | None = None

    def cells(self) -> list[str]:
        if self.at_least is not None:
            target, met = f"≥ {self.at_least:g}", self.value >= self.at_least
        elif self.at_most is not None:
            target, met = f"≤ {self.at_most:g}", self.value <= self.at_most
        else:
            raise ValueError(f"{self.work} has no target")
        value = f"{self.value:.0f}" if self.value >= 100 else f"{self.value:.3g}"
        return [
            self.work,
            self.ours,
            self.baseline,
            value + self.unit,
            target,
            "yes" if met else "NO",
        ]


def seconds(work: Callable[[], object]) -> float:
    """The wall-clock time of one call."""
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def race(*contestants: Callable[[], object], rounds: int) -> list[float]:
    """Each one's median time. They take turns, so a busy moment slows them all alike."""
    laps = [[seconds(work) for work in contestants] for _ in range(rounds)]
    return [statistics.median(times) for times in zip(*laps, strict=True)]


def duration(time: float) -> str:
    """A time in the unit that suits it."""
    scale, unit = (1, "s") if time >= 0.9995 else (1e3, "ms") if time >= 0.9995e-3 else (1e6, "µs")
    return f"{time * scale:.3g} {unit}"


def spread(data: Dataset, count: int) -> Dataset:
    """That many images, evenly spread over the set."""
    return data.subset(np.linspace(0, len(data) - 1, count).round().astype(int))


@contextmanager
def empty_cache() -> Iterator[None]:
    """Work in a cache of our own, and leave the user's alone."""
    with tempfile.TemporaryDirectory() as folder, patch.dict(os.environ, IRISLIB_CACHE=folder):
        yield
