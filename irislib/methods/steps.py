"""Check what a user's own function returns, where it stands in for one step of a method."""

from collections.abc import Callable, Mapping
from contextlib import suppress
from typing import Any

import numpy as np

from irislib._support.arrays import Floats
from irislib.errors import ParameterError

_ROUNDING = 1e-6  # how far a value may overshoot its limit


def refusal(step: str, function: Callable[..., Any], fault: str) -> ParameterError:
    """The error for a function, given as the argument `step`, that returned something unfit."""
    name = getattr(function, "__name__", type(function).__name__)
    return ParameterError(f"Your function {name}, given as {step}=, returned {fault}.")


def numbers(
    step: str,
    function: Callable[..., Any],
    returned: Any,
    shape: tuple[int, ...],
    limits: tuple[float, float] | None = None,
    part: str = "",
) -> Floats:
    """What a function returned, as finite floats of this shape, and within any `limits`.

    `part` says which of several values this is, for the message.
    """
    values = np.empty(0)
    with suppress(ValueError, TypeError):
        values = np.asarray(returned, np.float64)
    if values.shape != shape:
        found = f"shape {values.shape}" if values.size > 1 else f"a {type(returned).__name__}"
        raise refusal(step, function, f"{found}{part}: return an array of shape {shape}")
    if not np.isfinite(values).all():
        fault = f"NaN or inf{part}: look for a division by 0, or the logarithm of 0"
        raise refusal(step, function, fault)
    if limits is None:
        return values
    least, most = limits
    clipped = values.clip(least, most)
    if not np.allclose(values, clipped, rtol=0, atol=_ROUNDING):
        found = f"values from {values.min():.4g} to {values.max():.4g}"
        raise refusal(step, function, f"{found}: keep them between {least:.4g} and {most:.4g}")
    return clipped


def named(function: Callable[..., Any], *arguments: Floats) -> Mapping[str, Any]:
    """Call a function that is given as ``statistics``, which must return a dict."""
    returned = function(*arguments)
    if not (isinstance(returned, Mapping) and returned):
        fault = 'no statistics: return a dict with an array for each, such as {"mean": means}'
        raise refusal("statistics", function, fault)
    return returned


def statistics(function: Callable[..., Any], *arguments: Floats) -> Floats:
    """Its statistics as (rows, statistics), where each argument has that many rows."""
    rows = (len(arguments[0]),)
    columns = [
        numbers("statistics", function, values, rows, part=f" for {name!r}")
        for name, values in named(function, *arguments).items()
    ]
    return np.column_stack(columns)
