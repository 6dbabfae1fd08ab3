"""Refuse a parameter in words that name it, its value and what would do."""

from collections.abc import Collection
from numbers import Integral, Real

from irislib.errors import ParameterError


def one_of(
    name: str, value: object, choices: Collection[object], *, or_function: bool = False
) -> None:
    """Require one of the choices or, with `or_function`, a function."""
    if or_function and callable(value):
        return
    is_array = getattr(value, "ndim", 0)  # which would be compared item by item
    if is_array or value not in list(choices):
        listed = ", ".join(map(str, choices))
        if or_function:
            listed += ", or pass a function"
        raise ParameterError(f"{name}={value!r} is unknown: choose from {listed}.")


def whole(name: str, value: object, least: int, most: int | None = None) -> int:
    """Require a whole number within the limits, and return it as Python's own."""
    if isinstance(value, Integral) and not isinstance(value, bool):
        given = int(value)
        if least <= given and (most is None or given <= most):
            return given
    limits = f"from {least}" if most is None else f"from {least} to {most}"
    raise ParameterError(f"{name}={value!r} is not allowed: use a whole number {limits}.")


def number(name: str, value: object, least: float, most: float) -> None:
    """Require a number within the limits, which NaN never is."""
    if not (isinstance(value, Real) and least <= float(value) <= most):
        raise ParameterError(
            f"{name}={value!r} is not allowed: use a number from {least} to {most}."
        )


def rate(name: str, value: object) -> None:
    """Require a fraction that is neither 0 nor 1."""
    if not (isinstance(value, Real) and 0 < float(value) < 1):
        raise ParameterError(
            f"{name}={value!r} is not allowed: use a fraction between 0 and 1, such as 0.01."
        )
