"""One measured figure, as a paper's ``measure`` returns it."""

import math
from typing import NamedTuple, Self

from irislib._support import checks
from irislib.evaluation import Result, Verification, wilson


class Measurement(NamedTuple):
    """A fraction from 0 to 1, its 95% interval, and the number of trials behind it.

    ``made`` says how it was measured, for the report. `rank1` and `eer` fill it in.
    """

    measured: float
    low: float
    high: float
    n: int
    made: str = ""

    @classmethod
    def rank1(cls, result: Result) -> "Measurement":
        """The recognition rate of what ``evaluate`` returned, with Wilson's interval."""
        return proportion(result.hits, result.n)._replace(made=how_made(result))

    @classmethod
    def eer(cls, check: Verification) -> Self:
        """The equal error rate of what ``verify`` or ``evaluate`` returned. `n` counts pairs."""
        pairs = len(check.genuine) + len(check.impostor)
        made = f"{how_made(check)} {check.note}".strip()
        return cls(check.eer, *check.eer_interval, pairs, made)

    def is_sound(self) -> bool:
        """Whether it is a fraction inside its own interval. NaN passes: it stands for no figure."""
        slack = 1e-9  # for rounding error
        steps = (self.low, self.measured - self.low, self.high - self.measured, 1 - self.high)
        return not any(step < -slack for step in steps)


def proportion(count: int, n: int) -> Measurement:
    """``count`` out of ``n``, with its Wilson interval."""
    checks.number("n", n, 1, math.inf)
    return Measurement(count / n, *wilson(count, n), n)


def how_made(check: Verification) -> str:
    """The report's words for how a figure was measured."""
    return f"Protocol {check.protocol}, segmenter {check.segmenter}."
