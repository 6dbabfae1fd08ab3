"""Name a method in the cache, if nothing outside irislib can change what it does."""

import dataclasses
import inspect


def key_of(value: object) -> str | None:
    """Text that pins down a parameter or one of irislib's methods, for use in a key.

    None for anything whose behaviour the source fingerprint does not cover: a class or subclass
    from outside irislib, one with a patched function, or a parameter that is not plain data.
    """
    kind = type(value)
    if value is None or kind in (bool, int, float, str, range):
        return repr(value)
    if isinstance(value, tuple):
        parts = [key_of(item) for item in value]
        return None if None in parts else f"({','.join(map(str, parts))})"
    if not (dataclasses.is_dataclass(value) and _ours(kind)):
        return None
    encoding = getattr(value, "encoding", value)
    if type(encoding) is kind:
        encoding = tuple(getattr(encoding, field.name) for field in dataclasses.fields(value))
    parameters = key_of(encoding)
    return parameters and f"{kind.__module__}.{kind.__qualname__}:{parameters}"


def _ours(kind: type) -> bool:
    # A function's globals tell where it was written even when functools.wraps has renamed it.
    modules = [kind.__module__] + [
        member.__globals__.get("__name__", "")
        for name, member in vars(kind).items()
        if inspect.isfunction(member) and not name.startswith("__")
    ]
    return all(module.startswith("irislib.") for module in modules)
