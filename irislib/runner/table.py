"""The table of methods on one data set, with no notebook run."""

import json
import os
import re
from functools import partial
from itertools import product
from pathlib import Path

import pandas as pd

from irislib._support import checks
from irislib.datasets import Dataset
from irislib.display import plot_verification, readable, save_chart, to_latex, use_style
from irislib.evaluation import Standings, best_method
from irislib.evaluation.verification.rates import MOST_ROWS
from irislib.matching.audit import KINDS, audit
from irislib.output import Output
from irislib.runner.manifest import describe_run

_ENDINGS = ("", "-cross-session")  # of the names of the first protocol's files, and the second's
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
    output = Output.at(out) if out else None
    if output:
        output.claim(_FILES)
    standings = Standings.of(data, protocol=protocol)
    table = standings.table(fmrs)
    failures = standings.failures()
    for name, rows in table.groupby("protocol", sort=False):
        shown = readable(rows.drop(columns=["dataset", "protocol", "probes"])).set_index("method")
        text = shown.rename_axis(None).to_string(float_format="{:.2f}".format, na_rep="–")
        print(f"\n{name}, in per cent, with 95% intervals\n{text}\n{best_method(rows)}")
    for sample_id, _, reason, _ in failures.head(5).to_numpy():
        print(f"Failed: {reason}" if sample_id in reason else f"Failed: {sample_id}: {reason}")
    if len(failures) > 5:
        print(f"And {len(failures) - 5} more images failed.")
    doubts = _report_doubts(data)
    if not output:
        print("Give --out DIR for CSV, LaTeX, every failure and doubt, the scores and a DET chart.")
        return
    output.write("methods.csv", table.round(4))
    output.write("failures.csv", failures)
    output.write("doubts.csv", doubts)
    output.write("methods.tex", to_latex(table).encode())
    use_style()
    # Whatever an earlier table left would pass for this one's.
    output.remove(["charts/det-cross-session.png"])
    for ending, method in product(_ENDINGS, standings.checks):
        Output(_scores_folder(output, ending, method)).discard()
    charts = [*map(partial(_write_scores, output), [standings, *standings.further], _ENDINGS)]
    given = {"protocols": table["protocol"].unique().tolist(), "fmrs": fmrs, "pattern": pattern}
    manifest = describe_run([data], given) | {"charts": charts}
    output.write("manifest.json", f"{json.dumps(manifest, indent=2)}\n".encode())
    print(f"Written to {output.folder}")


def _report_doubts(data: Dataset) -> pd.DataFrame:
    """Print the first few of each kind that the audit has, and return them all."""
    doubts = audit(data)
    print(
        "\nThe audit has " + ("doubts, which may move every rate." if len(doubts) else "no doubts.")
    )
    for kind, rows in doubts.groupby("kind", sort=False):
        print(f"{len(rows)} of the kind '{kind}': {KINDS[str(kind)]}")
        for _, sample_id, other in rows.head(5).to_numpy():
            print(f"  {sample_id} and {other}")
    return doubts


def _write_scores(output: Output, standings: Standings, ending: str) -> str:
    """Write one protocol's scores and DET chart, and return the chart's name."""
    one = next(iter(standings.checks.values()))
    figure = plot_verification(standings.checks, f"{one.dataset}, {one.protocol}")
    save_chart(figure, output.folder, f"det{ending}")
    if len(one.impostor) > MOST_ROWS:
        print(f"The scores are left out, as over {MOST_ROWS:,}. Verify them in parts.")
    else:
        for name, check in standings.checks.items():
            check.export(_scores_folder(output, ending, name))
    return f"charts/det{ending}.png"


def _scores_folder(output: Output, ending: str, method: str) -> Path:
    return output.folder / f"scores{ending}" / re.sub(r"\W+", "-", method.lower())
