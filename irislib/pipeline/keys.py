"""Tell irislib's own methods, which nothing outside it can change, and name them in the cache."""

import dataclasses
from contextlib import suppress
from numbers import Real
from typing import Any

from irislib.methods.base import Method

_ENCODING_STEPS = {"borders", "neighbours", "statistics", "enhancement"}


def key_of(value: object) -> str | None:
    """Text that pins down a parameter, or the templates of one of irislib's methods.

    None for anything whose behaviour the source fingerprint does not cover: a class or subclass
    from outside irislib, or a parameter that is not plain data, such as a function.
    """
    if isinstance(value, Real | str | range | None):
        return repr(value)
    if isinstance(value, tuple):
        parts = [key_of(item) for item in value]
        return None if None in parts else f"({','.join(map(str, parts))})"
    kind = type(value)
    if not (dataclasses.is_dataclass(value) and kind.__module__.startswith("irislib.")):
        return None
    fields = tuple(getattr(value, field.name) for field in dataclasses.fields(value))
    parameters = key_of(getattr(value, "encoding", fields))
    return parameters and f"{kind.__module__}.{kind.__qualname__}:{parameters}"


def shared_encoding(method: Any) -> object:
    """A value that is equal for methods that make equal templates. It holds for one call only."""
    encoding = getattr(method, "encoding", "")
    if encoding is getattr(method, "method", ...):  # a wrapper that leaves the templates alone
        return shared_encoding(encoding)
    # Text is more likely a parameter that happens to have this name.
    if not isinstance(encoding, str):
        with suppress(TypeError):
            hash(encoding)
            return type(method), encoding
    return id(method)


def is_frozen(method: Method) -> bool:
    """Whether a bound method will give the same distances later: it matches by our code alone."""
    if not type(method).__module__.startswith("irislib."):
        return False
    # A function of the user's that only makes templates has done its work by then.
    parts = [part for name, part in vars(method).items() if name not in _ENCODING_STEPS]
    return all(is_frozen(part) for part in parts if _is_code(part))


def _is_code(parameter: object) -> bool:
    """Whether a parameter is a function or a method."""
    return callable(parameter) or hasattr(parameter, "enrol")
