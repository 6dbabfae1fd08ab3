"""The table of methods on one data set, with no notebook run."""

import os
import re
from pathlib import Path

import pandas as pd

from irislib._support import checks
from irislib.datasets import Dataset
from irislib.display import plot_verification, readable, save_chart, to_latex, use_style
from irislib.evaluation import Standings, best_method
from irislib.evaluation.verification.rates import MOST_ROWS
from irislib.matching.audit import KINDS, audit
from irislib.output import Output
from irislib.runner.manifest import as_json, describe_run

_MOST_PRINTED = 5  # failures, and doubts of each kind
_SECOND = "-cross-session"  # the ending of the names of a second protocol's files
_FILES = (
    "methods.csv",
    "methods.tex",
    "failures.csv",
    "doubts.csv",
    "manifest.json",
    "charts/det.png",
)


def write_table(
    data: Dataset,
    out: str | os.PathLike[str] | None,
    protocol: str | None,
    fmrs: list[float],
    pattern: str | None,
) -> None:
    """Print the table, as ``irislib evaluate`` does, and write it with its scores into `out`."""
    for fmr in fmrs:
        checks.rate("fmr", fmr)
    output = None
    if out:
        output = Output.at(out)
        output.claim(_FILES)
    standings = Standings.of(data, protocol=protocol)
    table = standings.table(fmrs)
    _print_rates(table)
    failures = standings.failures()
    _print_failures(failures)
    doubts = audit(data)
    _print_doubts(doubts)
    if not output:
        print("Give --out DIR for CSV, LaTeX, every failure and doubt, the scores and a DET chart.")
        return

    output.write("methods.csv", table.round(4))
    output.write("failures.csv", failures)
    output.write("doubts.csv", doubts)
    output.write("methods.tex", to_latex(table).encode())
    # Whatever an earlier table left would pass for this one's.
    output.remove([f"charts/det{_SECOND}.png"])
    for method in standings.checks:
        for ending in "", _SECOND:
            Output(_scores_folder(output, ending, method)).discard()
    use_style()
    charts = [_write_scores(output, standings, "")]
    charts += [_write_scores(output, second, _SECOND) for second in standings.further]
    given = {"protocols": [*table["protocol"].unique()], "fmrs": fmrs, "pattern": pattern}
    output.write("manifest.json", as_json({**describe_run([data], given), "charts": charts}))
    print(f"Written to {output.folder}")


def _print_rates(table: pd.DataFrame) -> None:
    for name, rows in table.groupby("protocol", sort=False):
        shown = readable(rows.drop(columns=["dataset", "protocol", "probes"])).set_index("method")
        text = shown.to_string(float_format="{:.2f}".format, na_rep="–", index_names=False)
        print(f"\n{name}, in per cent, with 95% intervals\n{text}\n{best_method(rows)}")


def _print_failures(failures: pd.DataFrame) -> None:
    for row in failures.head(_MOST_PRINTED).itertuples():
        print(f"Failed: {row.id}\n  {row.reason}")
    if (more := len(failures) - _MOST_PRINTED) > 0:
        print(f"And {more} more images failed.")


def _print_doubts(doubts: pd.DataFrame) -> None:
    found = "no doubts" if doubts.empty else "doubts, which may move every rate"
    print(f"\nThe audit has {found}.")
    for kind, rows in doubts.groupby("kind", sort=False):
        print(f"{len(rows)} of the kind '{kind}': {KINDS[str(kind)]}")
        for row in rows.head(_MOST_PRINTED).itertuples():
            print(f"  {row.id} and {row.other}")


def _write_scores(output: Output, standings: Standings, ending: str) -> str:
    """Write one protocol's scores and DET chart, and return the chart's name."""
    one, *_ = standings.checks.values()  # they all have the same pairs
    figure = plot_verification(standings.checks, f"{one.dataset}, {one.protocol}")
    save_chart(figure, output.folder, f"det{ending}")
    if len(one.impostor) > MOST_ROWS:
        print(f"The scores are left out, as over {MOST_ROWS:,}. In Python, export writes them.")
    else:
        for name, check in standings.checks.items():
            check.export(_scores_folder(output, ending, name))
    return f"charts/det{ending}.png"


def _scores_folder(output: Output, ending: str, method: str) -> Path:
    return output.folder / f"scores{ending}" / re.sub(r"\W+", "-", method.lower())
