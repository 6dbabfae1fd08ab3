"""Tables that set methods side by side over several data sets, and their recorded versions."""

import hashlib
from collections.abc import Iterable, Mapping
from dataclasses import replace
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from irislib import paths
from irislib.datasets import Dataset
from irislib.evaluation.identification.engine import evaluate_many
from irislib.evaluation.identification.result import Result
from irislib.evaluation.metrics import wilson
from irislib.files import read_csv
from irislib.output import Output

RECORDED = " (recorded)"
_TEXT = ("dataset", "setting", "series", "chosen", "table")


def against_first(results: Mapping[str, Result]) -> pd.DataFrame:
    """Rank-1 of several settings on the same probes, each set against the first.

    ``rank1``, ``low`` and ``high`` are in per cent, ``change`` in points, and ``p`` is McNemar's.
    These tables stand beside the papers' figures, so the interval is Wilson's.
    """
    first = next(iter(results.values()))
    rows = [
        (
            name,
            r.n,
            *100 * np.array([r.crr, *wilson(r.hits, r.n), r.crr - first.crr]),
            r.mcnemar(first)[2],
        )
        for name, r in results.items()
    ]
    return pd.DataFrame(rows, columns=["setting", "probes", "rank1", "low", "high", "change", "p"])


def cross(data: Dataset, start: Any, **choices: Iterable[object]) -> pd.DataFrame:
    """Rank-1 of a method under every combination of some choices. They share their encodings.

    Parameters
    ----------
    start
        A method that is a dataclass, as irislib's are.
    choices
        For each of its arguments, a list of values, or a dict that gives each value a name.

    Returns
    -------
    DataFrame
        A column of text for each choice, and those of `against_first`.

    Examples
    --------
    >>> import irislib
    >>> data = irislib.load_dataset("synthetic")
    >>> cross(data, irislib.ArpSdh(), rings=[6, 12], k=[1, 3])["setting"].tolist()
    ['6, 1', '6, 3', '12, 1', '12, 3']
    """
    named = {
        choice: values if isinstance(values, Mapping) else {str(each): each for each in values}
        for choice, values in choices.items()
    }
    grid = pd.DataFrame(product(*named.values()), columns=list(named))
    rows = grid.to_dict("records")
    methods = [replace(start, **{c: named[c][row[c]] for c in named}) for row in rows]
    settings = (", ".join(row.values()) for row in rows)
    return grid.join(against_first(dict(zip(settings, evaluate_many(data, methods), strict=True))))


def recorded(file: str) -> pd.DataFrame:
    """A table of the reference run on the real sets, such as ``tables.csv``; empty if absent."""
    path = paths.REFERENCE / file
    return read_csv(path, text=_TEXT) if path.is_file() else pd.DataFrame({"dataset": []})


def save(
    name: str, table: pd.DataFrame, out: str | Path, parameters: Mapping[str, object] | None = None
) -> None:
    """Write an experiment's table, which has a ``dataset`` column. An empty `out` writes nothing.

    It goes to ``experiments/<name>.csv``. If it has intervals, a copy in ``rates/`` also has a
    column for each of the `parameters`. That copy is named after them and the sets, so the next
    step of a sweep leaves it there.
    """
    if not out:
        return
    output, table = Output.at(out), table.round(4)
    output.write(f"experiments/{name}.csv", table)
    if table.columns.str.endswith("low").any():
        given = {key: str(value) for key, value in (parameters or {}).items()}
        step = hashlib.sha256(ascii([*table["dataset"].unique(), given]).encode()).hexdigest()
        # A parameter that the experiment itself varies has its column already.
        about = {"experiment": name} | {key: given[key] for key in given if key not in table}
        output.write(f"rates/{name}-{step[:12]}.csv", table.assign(**about))


def gather(
    name: str,
    tables: Iterable[tuple[Dataset, pd.DataFrame]],
    out: str | Path,
    parameters: Mapping[str, object] | None = None,
) -> pd.DataFrame:
    """Stack one experiment's tables under a ``dataset`` column, and return what there is to show.

    The measured rows go to `save`. The reference run's rows follow them, marked "(recorded)", for
    each real set that was not measured whole.
    """
    parts = [table.assign(dataset=title(data)) for data, table in tables if len(table)]
    if parts:
        save(name, _stack(parts), out, parameters)
    others = recorded(f"experiments/{name}.csv")
    others = others[~others["dataset"].isin([part["dataset"].iloc[0] for part in parts])]
    if len(others):
        parts.append(others.assign(dataset=others["dataset"] + RECORDED))
    return _stack(parts) if parts else others


def on(table: pd.DataFrame, *names: str) -> pd.DataFrame:
    """The rows of a gathered table on these sets and in their order, measured or recorded."""
    sets = table["dataset"].str.removesuffix(RECORDED)
    return pd.concat(table[sets == name].assign(dataset=name) for name in names)


def title(data: Dataset) -> str:
    """The set's name, marked if it is only part of a known set."""
    return f"{data.name} (incomplete)" if data.known and not data.whole else data.name


def _stack(parts: list[pd.DataFrame]) -> pd.DataFrame:
    return pd.concat(parts).set_index("dataset").reset_index()
