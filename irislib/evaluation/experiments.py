"""Tables that set methods side by side over several data sets, and their recorded versions."""

import hashlib
from collections.abc import Iterable, Mapping
from dataclasses import fields, is_dataclass, replace
from itertools import product
from pathlib import Path
from typing import Any

import pandas as pd

from irislib import paths
from irislib._support import checks
from irislib.datasets import Dataset
from irislib.errors import ParameterError
from irislib.evaluation.identification.engine import evaluate_many
from irislib.evaluation.identification.result import Result
from irislib.evaluation.protocols import Protocol
from irislib.evaluation.standings import eer_columns, rank1_columns
from irislib.files import read_csv
from irislib.output import Output

_TEXT = ("dataset", "setting", "against", "series", "chosen", "table")


def against_first(results: Mapping[str, Result], measure: str = "rank1") -> pd.DataFrame:
    """A rate of several settings on the same probes, each set against the first.

    Parameters
    ----------
    measure
        "rank1" or "eer".

    Returns
    -------
    DataFrame
        A row for each ``setting``, which also names the setting that it is ``against`` and the
        ``protocol``. The rate and its interval are in per cent, named as in ``summarise``.
        ``change`` is in points, and ``p`` is from the paired test. For rank-1 that is McNemar's,
        on the probes that the setting ``gained`` and ``lost``.
    """
    checks.one_of("measure", measure, _MEASURES)
    against, first = next(iter(results.items()))
    rows = []
    for setting, result in results.items():
        about = {"setting": setting, "against": against, "protocol": result.protocol}
        rows.append({**about, "probes": result.n, **_MEASURES[measure](result, first)})
    return pd.DataFrame(rows).rename(columns={"rank1_low": "low", "rank1_high": "high"})


def _rank1_against(result: Result, first: Result) -> dict[str, object]:
    gained, lost, p = result.mcnemar(first)
    change = 100 * (result.crr - first.crr)
    return {**rank1_columns(result), "change": change, "gained": gained, "lost": lost, "p": p}


def _eer_against(result: Result, first: Result) -> dict[str, object]:
    gap = result.against(first)
    return {**eer_columns(result), "change": 100 * gap.difference, "p": gap.p_value}


_MEASURES = {"rank1": _rank1_against, "eer": _eer_against}


def cross(
    data: Dataset,
    start: Any,
    protocol: Protocol = "kfold",
    measure: str = "rank1",
    **choices: Iterable[object],
) -> pd.DataFrame:
    """A method's rate under every combination of some choices.

    An image is encoded once for each distinct ``encoding`` of the method.

    Parameters
    ----------
    start
        A method that is a dataclass, as irislib's are.
    protocol
        As for ``evaluate``.
    measure
        "rank1" or "eer".
    choices
        For each of its arguments, a list of values, or a dict that gives each value a name.

    Returns
    -------
    DataFrame
        A column of text for each choice, and those of `against_first`. Every row is set against
        the combination of each choice's first value.

    Examples
    --------
    >>> import irislib
    >>> data = irislib.load_dataset("synthetic")
    >>> cross(data, irislib.ArpSdh(), rings=[6, 12], k=[1, 3])["setting"].tolist()
    ['6, 1', '6, 3', '12, 1', '12, 3']
    """
    checks.one_of("measure", measure, _MEASURES)
    if not (is_dataclass(type(start)) and choices):
        raise ParameterError(
            "cross needs a method that is a dataclass, and values for some of its fields, as in "
            "cross(data, ArpSdh(), rings=[6, 12])."
        )
    named = {choice: _named_values(start, choice, values) for choice, values in choices.items()}
    grid = pd.DataFrame(product(*named.values()), columns=[*named])
    methods = {}
    for reading in grid.to_dict("records"):
        setting = ", ".join(map(str, reading.values()))
        values = {choice: options[reading[choice]] for choice, options in named.items()}
        methods[setting] = replace(start, **values)
    results = evaluate_many(data, methods.values(), protocol)
    table = against_first(dict(zip(methods, results, strict=True)), measure)
    for choice in named:
        if choice in table:
            raise ParameterError(f"cross has a column {choice} of its own. Rename that field.")
    return grid.join(table)


def _named_values(start: Any, choice: str, values: Iterable[object]) -> Mapping[str, object]:
    checks.one_of("choice", choice, [field.name for field in fields(start)])
    if isinstance(values, Mapping):
        return values
    if isinstance(values, str) or not isinstance(values, Iterable):
        raise ParameterError(f"{choice}={values!r} is one value. Give a list of values to try.")
    return {getattr(value, "__name__", str(value)): value for value in values}


def recorded(file: str) -> pd.DataFrame:
    """A table of the reference run on the real sets, such as ``tables.csv``; empty if absent."""
    path = paths.REFERENCE / file
    if not path.is_file():
        return pd.DataFrame({"dataset": []})
    return read_csv(path, text=_TEXT)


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
    output = Output.at(out)
    table = table.round(4)
    output.write(f"experiments/{name}.csv", table)
    if table.columns.str.endswith("low").any():
        given = {key: str(value) for key, value in (parameters or {}).items()}
        step = ascii([*table["dataset"].unique(), given])
        digest = hashlib.sha256(step.encode()).hexdigest()[:12]
        # A parameter that the experiment itself varies has its column already.
        added = {key: value for key, value in given.items() if key not in table}
        output.write(f"rates/{name}-{digest}.csv", table.assign(experiment=name).assign(**added))


def gather(
    name: str,
    tables: Iterable[tuple[Dataset, pd.DataFrame]],
    out: str | Path,
    parameters: Mapping[str, object] | None = None,
) -> pd.DataFrame:
    """Stack one experiment's tables under a ``dataset`` column, and return what there is to show.

    The measured rows go to `save`. The reference run's rows follow them, for each real set that
    was not measured whole. The column ``recorded`` is True in those.
    """
    measured = [table.assign(dataset=title(data)) for data, table in tables if len(table)]
    earlier = recorded(f"experiments/{name}.csv").assign(recorded=True)
    if not measured:
        return earlier
    now = pd.concat(measured).set_index("dataset").reset_index()  # with that column first
    save(name, now, out, parameters)
    earlier = earlier[~earlier["dataset"].isin(now["dataset"])]
    now = now.assign(recorded=False)
    if earlier.empty:
        return now
    return pd.concat([now, earlier], ignore_index=True)


def title(data: Dataset) -> str:
    """The set's name, marked if it is only part of a known set."""
    if data.known and not data.whole:
        return f"{data.name} (incomplete)"
    return data.name
