"""Check parameters against a notebook's own defaults, which papermill does not do."""

import ast
import difflib
import math
from collections.abc import Collection, Iterable, Mapping
from contextlib import suppress
from itertools import pairwise
from pathlib import Path

from irislib._support import notebook
from irislib.errors import ParameterError

Parameters = dict[str, object]

_INJECTED = "# Parameters\n"  # how papermill starts the cell that it adds after the defaults
_WORDS = {"true": True, "false": False, "none": None}
_KINDS = {
    bool: "true or false",
    int: "a whole number",
    float: "a number",
    str: "text, which papermill keeps as typed if you pass it with -r",
}


def check_parameters() -> None:
    """In a notebook, give each parameter that papermill passed the type of its default.

    ``false`` becomes False and ``1,4,9`` a list. A name that the parameters cell lacks is an
    error. Call it after that cell. Where papermill passed nothing, it does nothing.
    """
    shell = notebook.shell()
    if not shell:
        return
    for before, cell in pairwise(shell.history_manager.input_hist_parsed):
        # A kernel is never told a cell's tags, and the user's own cell may have the same heading.
        if cell.startswith(_INJECTED) and _only_assigns(before):
            defaults = literals(before)
            passed = literals(cell)
            try:
                shell.push(typed({name: shell.user_ns.get(name) for name in passed}, defaults))
                require_known(passed, defaults)
            except ParameterError:
                # Somebody at a keyboard may run cells in any order, and add names of their own.
                if notebook.is_unattended(shell):
                    raise


def literals(cell: str) -> Parameters:
    """The names that a cell assigns, each with its value, or with ``...`` if that is computed."""
    found: Parameters = {}
    with suppress(SyntaxError):
        for statement in ast.parse(cell).body:
            match statement:
                case (
                    ast.Assign(targets=[ast.Name(name)], value=value)
                    | ast.AnnAssign(target=ast.Name(name), value=ast.expr() as value)
                ):
                    found[name] = ...
                    with suppress(ValueError):
                        found[name] = ast.literal_eval(value)
    return found


def _only_assigns(cell: str) -> bool:
    with suppress(SyntaxError):
        return 0 < len(ast.parse(cell).body) == len(literals(cell))
    return False


def require_known(given: Collection[str], names: Collection[str]) -> None:
    """Refuse a name that is no parameter, since papermill would run on with the default."""
    for name in given:
        if name not in names:
            close = difflib.get_close_matches(name, names, 1)
            guess = f" Did you mean {close[0]}?" if close else ""
            raise ParameterError(
                f"There is no parameter {name!r}.{guess} Choose from {', '.join(sorted(names))}."
            )


def typed(given: Mapping[str, object], defaults: Parameters) -> Parameters:
    """Those of the given values that have a default, each read as its default's type."""
    values = {}
    for name, value in given.items():
        if name not in defaults:
            continue
        default = defaults[name]
        try:
            values[name] = _convert(value, default)
        except ValueError:
            kind = _KINDS.get(type(default), "a list such as 1,2,3")
            raise ParameterError(
                f"{name}={value!r} is not allowed: its default is {default!r}, and it takes {kind}."
            ) from None
    return values


def _convert(value: object, default: object) -> object:
    """The value as its default's type. It raises ValueError if it cannot be one."""
    text = str(value).strip()
    word = text.lower()
    match default, value:
        case str(), str() | dict():  # a dict spells out a data set
            return value
        case str(), Path():
            return str(value)
        case bool(), _ if word in ("true", "false"):
            return word == "true"
        case float(), _ if math.isfinite(float(text)):
            return float(text)
        case str() | bool() | float(), _:
            raise ValueError
        case int(), _:
            return int(text)
        case (list() | tuple()) as examples, _:
            example = examples[0] if examples else ""
            # A list, since papermill would pass a tuple as text.
            return [_convert(item, example) for item in _items(value, text)]
    # A default of None has no type, so the text decides and the method checks the result.
    with suppress(ValueError, SyntaxError):
        return ast.literal_eval(text)
    return _WORDS.get(word, value)


def _items(value: object, text: str) -> Iterable[object]:
    """A list's items, or those of text such as ``1,4,9`` or ``['a', 'b']``."""
    if isinstance(value, list | tuple | range):
        return value
    if text.startswith(("[", "(")):
        text = text[1:-1]
    return [item.strip(" '\"") for item in text.split(",") if item.strip()]
