"""Tables that set methods side by side over several data sets, and their recorded versions."""

from collections.abc import Iterable, Mapping
from pathlib import Path

import numpy as np
import pandas as pd

from irislib import paths
from irislib.datasets import Dataset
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


def recorded(file: str) -> pd.DataFrame:
    """A table of the reference run on the real sets, such as ``tables.csv``; empty if absent."""
    path = paths.REFERENCE / file
    return read_csv(path, text=_TEXT) if path.is_file() else pd.DataFrame({"dataset": []})


def gather(
    name: str, tables: Iterable[tuple[Dataset, pd.DataFrame]], out: str | Path
) -> pd.DataFrame:
    """Stack one experiment's tables under a ``dataset`` column, and return what there is to show.

    The measured rows go to ``<out>/experiments/<name>.csv``, if ``out`` is given. The reference
    run's rows follow them, marked "(recorded)", for each real set that was not measured whole.
    """
    parts = [table.assign(dataset=title(data)) for data, table in tables if len(table)]
    file = f"experiments/{name}.csv"
    if parts and out:
        Output.at(out).write(file, _stack(parts).round(4))
    others = recorded(file)
    others = others[~others["dataset"].isin([part["dataset"].iloc[0] for part in parts])]
    if len(others):
        parts.append(others.assign(dataset=others["dataset"] + RECORDED))
    return _stack(parts) if parts else others


def title(data: Dataset) -> str:
    """The set's name, marked if it is only part of a known set."""
    return f"{data.name} (incomplete)" if data.known and not data.whole else data.name


def _stack(parts: list[pd.DataFrame]) -> pd.DataFrame:
    return pd.concat(parts).set_index("dataset").reset_index()
