"""A reader's own variant of a method: set against the built-in one, saved as a file, and loaded."""

import linecache
import os
import runpy
import sys
import traceback
from pathlib import Path
from typing import Any

import numpy as np

from irislib.course.scripts import script_of
from irislib.display.tables import literal, p_text, say
from irislib.errors import ParameterError
from irislib.evaluation import Result
from irislib.methods import Method
from irislib.output import PLAIN_RECORD, Output
from irislib.papers.judging import CONTRADICTED, INCONCLUSIVE, REPRODUCED, contest_verdict

_JUDGEMENTS = {
    REPRODUCED: "it is better on these images",
    CONTRADICTED: "it is worse on these images",
    INCONCLUSIVE: "these images cannot say which is better",
}
_SAME_DISTANCE = 1e-4  # relative; templates are float32, and sums may be taken in another order


def same_answers(first: Result, second: Result) -> bool:
    """Whether two methods named each probe alike, at the same distances but for rounding."""
    columns = ["genuine", "impostor"]
    close = np.allclose(first.probes[columns], second.probes[columns], rtol=_SAME_DISTANCE, atol=0)
    return close and np.array_equal(first.correct, second.correct)


def what_changed(
    yours: Result, built_in: Result, name: str = "Your method", rival: str = "the built-in one"
) -> str:
    """Markdown that says whether a method equals another, or else how the two differ."""
    score = f"{yours.hits} of {yours.n} probes ({yours.crr:.1%})"
    if same_answers(yours, built_in):
        return f"{name} **equals {rival}**: it finds the same distances, and recognises {score}."
    gained, lost, p = yours.mcnemar(built_in)
    judgement = _JUDGEMENTS[contest_verdict(gained, lost)]
    return (
        f"{name} **differs from {rival}**. It recognises {score}, against {built_in.hits} "
        f"({built_in.crr:.1%}): it gains {gained} and loses {lost}. By McNemar's paired test, "
        f"{judgement} ({p_text(p)})."
    )


def load_variant(variant: str | os.PathLike[str]) -> Method | None:
    """Run a Python file, and return the ``method`` that it defines. An empty path gives None."""
    if not variant:
        return None
    path = Path(variant).expanduser().absolute()
    if path.suffix != ".py" or not path.is_file():
        raise ParameterError(
            f"variant {variant} is no Python file in {path.parent}. Give the path of a .py file "
            "that defines `method`. A notebook saves one in its own folder, as in "
            "irislib-notebooks/my_variant.py."
        )
    file = str(path)
    # As under `python FILE`, it can import the files beside it.
    usual_folders = sys.path
    sys.path = [*usual_folders, str(path.parent)]
    try:
        # Hold on to this text: `save_variant` may copy its functions after it replaced the file.
        linecache.cache[file] = (0, None, linecache.updatecache(file), file)
        names = runpy.run_path(file, run_name="<variant>")
    except Exception as error:  # the reader's code may fail in any way
        frames = traceback.extract_tb(error.__traceback__)
        lines = "".join(f", line {f.lineno}" for f in frames if f.filename == file)
        raise ParameterError(
            f"variant {variant}{lines}: {type(error).__name__}: {error}. Mend the file."
        ) from error
    finally:
        sys.path = usual_folders
    method: Any = names.get("method")
    if isinstance(method, type) or not (hasattr(method, "encode") and hasattr(method, "enrol")):
        raise ParameterError(
            f"variant {variant} defines no `method` with encode and enrol. End it with a line "
            "such as: method = irislib.ArpSdh(statistics=statistics)"
        )
    return method  # type: ignore[no-any-return]


def save_variant(method: Method, file: str | os.PathLike[str]) -> None:
    """Write a method as a Python file, with your functions and what they use.

    An empty `file` saves nothing. A file that you wrote or edited by hand is never lost.
    """
    if not file:
        return
    path = Path(file).expanduser().absolute()
    if path.suffix != ".py":
        raise ParameterError(f'Cannot save a method as {file}. Give a name like "my_variant.py".')
    Output(path.parent, PLAIN_RECORD).write(path.name, script_of(method).encode())
    say(f"Saved as {literal(path)}. Give that path as the parameter `variant` of a notebook.")
