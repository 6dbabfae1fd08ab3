"""Check parameters against the notebooks' own defaults, which papermill does not do."""

import ast
import difflib
import json
import math
from collections.abc import Iterable, Mapping
from pathlib import Path

from irislib.errors import ParameterError

Parameters = dict[str, object]

_SET_BY_OPTION = {"dataset": "--dataset", "datasets": "--dataset", "out": "--out"}
_KINDS = {bool: "true or false", int: "a whole number", float: "a number", str: "text"}


def defaults(notebook: Path) -> Parameters:
    """The names and values in a notebook's ``parameters`` cell.

    Only literals are allowed there: a value derived from another would keep its default when the
    other is overridden.
    """
    cells = json.loads(notebook.read_bytes())["cells"]
    tagged = [cell for cell in cells if "parameters" in cell["metadata"].get("tags", [])]
    if len(tagged) != 1:
        raise ParameterError(
            f"{notebook} has {len(tagged)} cells tagged 'parameters'. Tag exactly one."
        )
    try:
        return dict(map(_assignment, ast.parse("".join(tagged[0]["source"])).body))
    except (SyntaxError, ValueError):
        raise ParameterError(
            f"The parameters cell of {notebook} may hold only lines of the form name = literal. "
            "Move the rest to the next cell."
        ) from None


def check(given: Mapping[str, object], notebooks: Iterable[Path]) -> dict[Path, Parameters]:
    """Hand each parameter to the notebooks that have it, with the type of its default there.

    Text, as the command line gives it, is read as that type: ``001`` stays text for a text
    parameter, and ``false`` is False for a flag.
    """
    declared = {notebook: defaults(notebook) for notebook in notebooks}
    names = sorted({name for values in declared.values() for name in values} - {*_SET_BY_OPTION})
    for name in given:
        if name in _SET_BY_OPTION:
            raise ParameterError(f"Set {name} with {_SET_BY_OPTION[name]}, not as a parameter.")
        if name not in names:
            guess = "".join(
                f" Did you mean {n}?" for n in difflib.get_close_matches(name, names, 1)
            )
            raise ParameterError(
                f"No notebook of this run has a parameter {name!r}.{guess} "
                f"The parameters are {', '.join(names)}."
            )
    return {
        notebook: {
            name: _typed(name, given[name], values[name]) for name in given if name in values
        }
        for notebook, values in declared.items()
    }


def _assignment(statement: ast.stmt) -> tuple[str, object]:
    match statement:
        case (
            ast.Assign(targets=[ast.Name(name)], value=value)
            | ast.AnnAssign(target=ast.Name(name), value=ast.expr() as value)
        ):
            return name, ast.literal_eval(value)
    raise ValueError


def _typed(name: str, value: object, default: object) -> object:
    try:
        return _convert(value, default)
    except (ValueError, SyntaxError):
        kind = "a list such as 1,2,3" if isinstance(default, list | tuple) else "a literal"
        raise ParameterError(
            f"The parameter {name} takes {_KINDS.get(type(default), kind)} (its default is "
            f"{default!r}), not {value!r}."
        ) from None


def _convert(value: object, default: object) -> object:
    text = str(value).strip()
    if isinstance(default, str):
        if not isinstance(value, str | Path):
            raise ValueError
        return str(value)
    if isinstance(default, bool):
        return bool(("false", "true").index(text.lower()))
    if isinstance(default, int):
        return int(text)
    if isinstance(default, float):
        if not math.isfinite(float(text)):
            raise ValueError
        return float(text)
    if isinstance(default, list | tuple):
        if not isinstance(value, list | tuple | range):
            value = [item.strip(" '\"") for item in text.strip("[]()").split(",") if item.strip()]
        # A list, since papermill would pass a tuple as text.
        return [_convert(item, default[0] if default else "") for item in value]
    return ast.literal_eval(text)
