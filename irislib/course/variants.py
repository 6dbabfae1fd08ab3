"""A reader's own variant of a method: set against the built-in one, saved as a file, and loaded."""

import ast
import dataclasses
import dis
import inspect
import linecache
import os
import runpy
import sys
import textwrap
import traceback
from collections.abc import Iterator
from pathlib import Path
from types import CodeType
from typing import Any
from unittest import mock

import numpy as np

import irislib
from irislib.display.tables import literal, p_text, say
from irislib.errors import ParameterError
from irislib.evaluation import Result
from irislib.methods import Method
from irislib.output import PLAIN_RECORD, Output

_SIGNIFICANT = 0.05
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
    if p >= _SIGNIFICANT:
        judgement = "these images cannot say which is better"
    else:
        judgement = f"it is {'better' if gained > lost else 'worse'} on these images"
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
    try:
        # Hold on to this text: `save_variant` may copy its functions after it replaced the file.
        linecache.cache[str(path)] = 0, None, linecache.updatecache(str(path)), str(path)
        # As under `python FILE`, it can import the files beside it.
        with mock.patch.object(sys, "path", [*sys.path, str(path.parent)]):
            names = runpy.run_path(str(path), run_name="<variant>")
    except Exception as error:  # the reader's code may fail in any way
        frames = traceback.extract_tb(error.__traceback__)
        lines = "".join(f", line {f.lineno}" for f in frames if f.filename == str(path))
        raise ParameterError(
            f"variant {variant}{lines}: {type(error).__name__}: {error}. Mend the file."
        ) from error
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
    script = _Script()
    call = script.expression(method, "method")
    parts = ["\n".join(sorted(script.imports)), *script.definitions, f"method = {call}\n"]
    Output(path.parent, PLAIN_RECORD).write(path.name, "\n\n\n".join(parts).encode())
    say(f"Saved as {literal(path)}. Give that path as the parameter `variant` of a notebook.")


class _Script:
    """The imports and definitions that some values need, in an order in which they can run."""

    def __init__(self) -> None:
        self.imports: set[str] = set()
        self.definitions: list[str] = []
        self._named: dict[str, object] = {}

    def expression(self, value: Any, name: str) -> str:
        """Python that gives the value. `name` is what the reader calls it."""
        if dataclasses.is_dataclass(value) and type(value).__module__.startswith("irislib."):
            changed = [
                f"{field.name}={self.expression(getattr(value, field.name), field.name)}"
                for field in dataclasses.fields(value)
                if getattr(value, field.name) != field.default
            ]
            return f"{self.expression(type(value), name)}({', '.join(changed)})"
        if callable(value) and hasattr(value, "__name__"):
            self._define(value.__name__, value)
            return str(value.__name__)
        if isinstance(value, np.ndarray | np.generic):
            self._define("np", np)
            return f"np.array({self.expression(value.tolist(), name)}, {str(value.dtype)!r})"
        try:
            ast.literal_eval(repr(value))
        except (ValueError, SyntaxError):
            raise _cannot_save(name, f"it is a {type(value).__name__}") from None
        return repr(value)

    def _define(self, name: str, value: Any) -> None:
        if name in self._named:
            if self._named[name] is not value:
                raise _cannot_save(name, "two different things have that name")
            return
        self._named[name] = value
        if inspect.ismodule(value):
            alias = "" if name == value.__name__ else f" as {name}"
            self.imports.add(f"import {value.__name__}{alias}")
        elif not callable(value) or getattr(value, "__name__", None) != name:
            self.definitions.append(f"{name} = {self.expression(value, name)}")
        elif module := _library_of(name, value):
            self.imports.add(f"from {module} import {name}")
        else:
            self._copy_function(name, inspect.unwrap(value))

    def _copy_function(self, name: str, function: Any) -> None:
        if not inspect.isfunction(function) or function.__closure__ or not name.isidentifier():
            raise _cannot_save(name, "it is not a function that a cell defines with def")
        source = textwrap.dedent(inspect.getsource(function)).strip()
        for used in _global_names(compile(source, name, "exec")):
            if used in function.__globals__:
                self._define(used, function.__globals__[used])
        self.definitions.append(source)


def _global_names(code: CodeType) -> Iterator[str]:
    for step in dis.get_instructions(code):
        if step.opname in ("LOAD_GLOBAL", "LOAD_NAME"):
            yield step.argval
        elif isinstance(step.argval, CodeType):
            yield from _global_names(step.argval)


def _library_of(name: str, value: object) -> str | None:
    """The shortest name of a module that offers this value. None if it is the reader's own."""
    package = (getattr(value, "__module__", None) or "").partition(".")[0]
    if package in ("__main__", "<variant>"):
        return None
    if package == "irislib" and name in irislib.__all__:
        return package  # it loads its names lazily, so the search below would miss them
    holders = [
        key
        for key, module in sys.modules.copy().items()
        # Some compiled functions name no package. The notebook, __main__, holds those too.
        if key.startswith(package) and not key.startswith("_")
        if getattr(module, "__dict__", {}).get(name) is value
    ]
    return min(holders, key=len, default=None)


def _cannot_save(name: str, cause: str) -> ParameterError:
    return ParameterError(
        f"Cannot save `{name}`: {cause}. Use plain functions with different names, or copy your "
        "code into a .py file by hand, and end it with `method = ...`."
    )
