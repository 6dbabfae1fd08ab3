"""Check a reader's answer to an exercise, without ever stopping the notebook."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

UNANSWERED = "Not answered yet: replace the ... above, and run both cells."
CORRECT = "Correct."
WRONG = "Not quite."


def check(
    answer: object,
    expected: Callable[[Any], ArrayLike] | ArrayLike,
    hint: str = "",
    *,
    tolerance: float = 1e-6,
) -> None:
    """Print whether an answer is right.

    Parameters
    ----------
    answer
        ``...`` or None until the reader has answered.
    expected
        The right value, or a function that takes the answer and says whether it is right. The
        function is not called before there is an answer, so it may do slow work.
    hint
        Printed after a wrong answer.
    tolerance
        How far a number may lie from the right one.

    Examples
    --------
    >>> check(0.1 + 0.2, 0.3)
    Correct.
    >>> check(7, lambda sectors: 360 % sectors == 0, "They must share 360° evenly.")
    Not quite. They must share 360° evenly.
    """
    if answer is ... or answer is None:
        print(UNANSWERED)
        return
    try:
        right = (
            np.all(expected(answer)) if callable(expected) else _same(answer, expected, tolerance)
        )
    except Exception as error:  # the reader's code may fail in any way
        print(f"{WRONG} Checking it raised {type(error).__name__}: {error} {hint}".strip())
    else:
        print(CORRECT if right else f"{WRONG} {hint}".strip())


def _same(answer: object, expected: object, tolerance: float) -> bool:
    given, wanted = np.asarray(answer), np.asarray(expected)
    if given.shape != wanted.shape:
        return False
    if given.dtype.kind in "iuf" and wanted.dtype.kind in "iuf":
        return np.allclose(given, wanted, rtol=0, atol=tolerance)
    return np.array_equal(given, wanted)
