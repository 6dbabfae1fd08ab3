"""Write a method as Python, with the reader's functions and all that they use."""

import ast
import dataclasses
import dis
import inspect
import sys
import textwrap
from collections.abc import Iterator
from types import CodeType
from typing import Any

import numpy as np

import irislib
from irislib.errors import ParameterError
from irislib.methods import Method


def script_of(method: Method) -> str:
    """A program that defines `method`, and needs nothing of this process."""
    script = _Script()
    call = script.expression(method, "method")
    imports = "\n".join(sorted(script.imports))
    return "\n\n\n".join([imports, *script.definitions, f"method = {call}\n"])


class _Script:
    """The imports and definitions that some values need, in an order in which they can run."""

    def __init__(self) -> None:
        self.imports: set[str] = set()
        self.definitions: list[str] = []
        self._named: dict[str, object] = {}

    def expression(self, value: Any, name: str) -> str:
        """Python that gives the value. `name` is what the reader calls it."""
        if dataclasses.is_dataclass(value) and type(value).__module__.startswith("irislib."):
            changed = []
            for field in dataclasses.fields(value):
                given = getattr(value, field.name)
                if given != field.default:
                    changed.append(f"{field.name}={self.expression(given, field.name)}")
            return f"{self.expression(type(value), name)}({', '.join(changed)})"
        if callable(value) and hasattr(value, "__name__"):
            self._define(value.__name__, value)
            return str(value.__name__)
        if isinstance(value, np.ndarray | np.generic):
            self._define("np", np)
            return f"np.array({self.expression(value.tolist(), name)}, {str(value.dtype)!r})"
        text = repr(value)
        try:
            ast.literal_eval(text)  # only plain values can be read back from their text
        except (ValueError, SyntaxError):
            raise _cannot_save(name, f"it is a {type(value).__name__}") from None
        return text

    def _define(self, name: str, value: Any) -> None:
        """Give the name its value, by an import, an assignment or a copy of its function."""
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
    """The names that compiled code, and any function inside it, takes from outside."""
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
