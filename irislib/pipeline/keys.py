"""Tell irislib's own methods, which nothing outside it can change, and name them in the cache."""

import dataclasses
from numbers import Real

from irislib.methods.base import Given, Method


def key_of(value: object) -> str | None:
    """Text that pins down a parameter, or the templates of one of irislib's methods.

    None for anything whose behaviour the source fingerprint does not cover: a class or subclass
    from outside irislib, or a parameter that is not plain data.
    """
    kind = type(value)
    if isinstance(value, Real | str | range | None):
        return repr(value)
    if isinstance(value, tuple):
        parts = [key_of(item) for item in value]
        return None if None in parts else f"({','.join(map(str, parts))})"
    if not (dataclasses.is_dataclass(value) and kind.__module__.startswith("irislib.")):
        return None
    encoding = getattr(value, "encoding", value)
    if type(encoding) is kind:
        encoding = tuple(getattr(encoding, field.name) for field in dataclasses.fields(value))
    parameters = key_of(encoding)
    return parameters and f"{kind.__module__}.{kind.__qualname__}:{parameters}"


def is_frozen(method: Method) -> bool:
    """Whether a bound method will give the same distances later: it is ours in every part."""
    ours = type(method).__module__.startswith("irislib.")
    return ours and (isinstance(method, Given) or bool(key_of(method)))
