"""The one numba configuration that every compiled loop uses."""

from collections.abc import Callable
from functools import partial
from typing import TypeVar, cast

import numba

Function = TypeVar("Function", bound=Callable[..., object])


def compiled(function: Function, *, reorder: bool = False) -> Function:
    """Compile on first use, keep the machine code on disk, and release the GIL.

    A compiled function may call only compiled functions of its own file: numba's disk cache
    does not notice edits to other files. With `reorder`, a sum may be taken in any order, which
    allows vector instructions. Its last bits then depend on the processor.
    """
    fastmath = {"reassoc"} if reorder else False
    jit = partial(numba.njit, nogil=True, error_model="numpy", fastmath=fastmath)
    try:
        return cast(Function, jit(cache=True)(function))
    except RuntimeError:  # neither the package nor the home folder can be written to
        return cast(Function, jit()(function))
