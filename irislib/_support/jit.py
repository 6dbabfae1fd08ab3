"""The one numba configuration that every compiled loop uses."""

import sys
from collections.abc import Callable
from functools import partial
from typing import TypeVar, cast

import numba
from numba.core import event

from irislib._support.notices import NotebookLine, in_notebook

Function = TypeVar("Function", bound=Callable[..., object])

_NOTICE = "irislib is compiling its loops. This takes some seconds, once after installing."


def compiled(function: Function) -> Function:
    """Compile on first use, keep the machine code on disk, and release the GIL.

    A compiled function may call only compiled functions of its own file: numba's disk cache
    does not notice edits to other files.
    """
    jit = partial(numba.njit, nogil=True, error_model="numpy")
    try:
        return cast(Function, jit(cache=True)(function))
    except RuntimeError:  # neither the package nor the home folder can be written to
        return cast(Function, jit()(function))


class _Announcer(event.Listener):  # type: ignore[misc]
    """Says that compiling has begun, since it can look like a hang."""

    def __init__(self) -> None:
        self._line, self._told = NotebookLine(), False

    def on_start(self, compiling: event.Event) -> None:
        if not compiling.data["dispatcher"].py_func.__module__.startswith("irislib."):
            return
        if in_notebook():
            self._line.write(_NOTICE)
        elif not self._told and sys.__stderr__:
            self._told = True
            print(_NOTICE, file=sys.__stderr__, flush=True)

    def on_end(self, compiling: event.Event) -> None:
        if in_notebook() and compiling.data["dispatcher"].py_func.__module__.startswith("irislib."):
            self._line.write(" ")


event.register("numba:compile", _Announcer())
