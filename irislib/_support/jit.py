"""The one numba configuration that every compiled loop uses."""

from collections.abc import Callable
from typing import TypeVar, cast

import numba

Function = TypeVar("Function", bound=Callable[..., object])


def compiled(function: Function) -> Function:
    """Compile on first use, keep the machine code on disk, and release the GIL.

    A compiled function may call only compiled functions of its own file: numba's disk cache
    does not notice edits to other files.
    """
    return cast(Function, numba.njit(cache=True, nogil=True, error_model="numpy")(function))
