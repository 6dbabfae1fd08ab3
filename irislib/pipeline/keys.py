"""Tell which methods make the same templates: in the cache, and within one call."""

import dataclasses
from contextlib import suppress
from numbers import Real
from typing import Any


def key_of(value: object) -> str | None:
    """Text that pins down a parameter, or the templates of one of irislib's methods.

    None for anything whose behaviour the source fingerprint does not cover: a class or subclass
    from outside irislib, or a parameter that is not plain data, such as a function.
    """
    if isinstance(value, Real | str | range | None):
        return repr(value)
    if isinstance(value, tuple):
        parts = [key_of(item) for item in value]
        return None if None in parts else repr(parts)
    kind = type(value)
    ours = kind.__module__.startswith("irislib.")
    if not (ours and dataclasses.is_dataclass(value)):
        return None
    fields = tuple(vars(value).values())
    parameters = key_of(getattr(value, "encoding", fields))
    if parameters is None:
        return None
    return f"{kind.__module__}.{kind.__qualname__}:{parameters}"


def shared_encoding(method: Any) -> object:
    """A value that is equal for methods that make equal templates. It holds for one call only."""
    encoding = getattr(method, "encoding", "")
    if encoding is getattr(method, "method", ...):  # a wrapper that leaves the templates alone
        return shared_encoding(encoding)
    # Text is more likely a parameter that happens to have this name.
    if not isinstance(encoding, str):
        with suppress(TypeError):
            hash(encoding)  # a list or an array cannot be a key
            return type(method), encoding
    return id(method)
