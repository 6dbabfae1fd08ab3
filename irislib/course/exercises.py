"""Check a reader's answer to an exercise, without stopping their notebook."""

import inspect
import linecache
import os
import re
import traceback
from collections.abc import Callable
from pathlib import Path

import numpy as np

from irislib._support import checks
from irislib.course.answers import EXERCISES, is_right

UNANSWERED = "Not answered yet: replace the ... above, and run both cells."
CORRECT = "Correct."
WRONG = "Not quite."
POINTER_TO_SOLUTIONS = re.compile(r" ?Worked \w+ are in `solutions/[^`]*`\.")


class _Unanswered(Exception):
    pass


def check(exercise: str, answer: object, *context: object) -> None:
    """Print whether an answer is right, and a hint if it is not.

    Parameters
    ----------
    exercise
        Its notebook and number, such as "03.2".
    answer
        A count, which must be exact; another number, which may be rounded to two figures; or a
        function, which is tried on several cases. It is ``...`` until the reader has answered.
    context
        What the exercise is about, where that depends on the data.

    Examples
    --------
    >>> check("04.3", ...)
    Not answered yet: replace the ... above, and run both cells.
    """
    checks.one_of("exercise", exercise, EXERCISES)
    right, hint = EXERCISES[exercise]
    try:
        given = _guarded(answer) if inspect.isfunction(answer) else _answered(answer)
        verdict = CORRECT if is_right(right, given, *context) else f"{WRONG} {hint}"
    except _Unanswered:
        verdict = UNANSWERED
    except Exception as error:  # the reader's code may fail in any way
        verdict = f"{WRONG} {_failing_line(error)}{type(error).__name__}: {error}\n{hint}"
    # nbgrader sets this while it marks or validates, and passes any cell that does not raise.
    if verdict != CORRECT and "NBGRADER_EXECUTION" in os.environ:
        raise AssertionError(verdict.replace("\n", " "))  # the feedback shows one line
    print(verdict)


def solutions(notebook: Path) -> list[str]:
    """The worked answer to each of a notebook's cells that are tagged ``exercise``, in order."""
    file = notebook.parent / "solutions" / f"{notebook.stem}.py"
    text = file.read_text(encoding="utf-8") if file.exists() else ""
    return [block.strip() for block in re.split(r"(?m)^# %%.*\n", text)[1:]]


def _answered(value: object) -> object:
    if value is ...:
        raise _Unanswered
    return value


def _guarded(function: Callable[..., object]) -> Callable[..., object]:
    """The function gets copies, so that it cannot change the case that it is tried on."""

    def guarded(*arguments: object) -> object:
        copies = [each.copy() if isinstance(each, np.ndarray) else each for each in arguments]
        return _answered(function(*copies))

    return guarded


def _failing_line(error: Exception) -> str:
    """The innermost line that the reader wrote."""
    own = [
        linecache.getline(frame.f_code.co_filename, number).strip()
        for frame, number in traceback.walk_tb(error.__traceback__)
        if not frame.f_globals.get("__package__")  # a library's code has one, and a cell's none
    ]
    if not own:
        return "It is not of the kind asked for. "
    return f"Your line `{own[-1]}` raised "
