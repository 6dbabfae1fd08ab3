"""A run-length `Study`'s tables beside the paper's figures, and beside the recorded run."""

from pathlib import Path

import pandas as pd

from irislib import paths
from irislib.datasets import Dataset
from irislib.files import read_csv, write_csv
from irislib.papers import published

PAPERS_DATA = ("mmu", "mmu (recorded)")
"""The values of ``dataset`` whose rows may be set beside the paper's figures."""


def compare(data: Dataset, singles: pd.DataFrame, combinations: pd.DataFrame) -> pd.DataFrame:
    """The paper's rows of tables.csv, which are "not run" unless the data is the whole of MMU."""
    measurements = {
        f"{protocol} crr: {'' if setting.startswith('best') else 'features '}{setting}": (hits, n)
        for table in (singles, combinations)
        for protocol, setting, hits, n in table[["protocol", "setting", "hits", "n"]].to_numpy()
    }

    def measure(figure: published.Figure) -> published.Measurement | None:
        if data.known == figure.dataset and data.whole:
            return published.proportion(*measurements[figure.measure.split(" against ")[0]])
        return None

    return published.compare("run-length", measure)


def keep(table: pd.DataFrame, experiment: str, out: str | Path) -> pd.DataFrame:
    """Write an experiment's table into ``out``, if given, and return what there is to show.

    That is the table itself and, unless it was measured on MMU, the recorded rows for MMU after it.
    """
    name = Path("experiments") / f"run-length-{experiment}.csv"
    if out:
        write_csv(table, out / name)
    if table["dataset"].isin(PAPERS_DATA).any() or not (paths.REFERENCE / name).is_file():
        return table
    recorded = read_csv(paths.REFERENCE / name, text=("dataset", "setting", "chosen"))
    recorded["dataset"] += " (recorded)"
    return pd.concat([table, recorded], ignore_index=True)


def rates(table: pd.DataFrame, protocol: str) -> "pd.Series[float]":
    """The rates by ``setting`` on the table's last data set, which is MMU if MMU is there."""
    rows = table[(table["dataset"] == table["dataset"].iloc[-1]) & (table["protocol"] == protocol)]
    keys = [key for key in ("method", "reading", "setting") if key in table]
    return pd.Series(rows.set_index(keys)["measured"], dtype=float)
