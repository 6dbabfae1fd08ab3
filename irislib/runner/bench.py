"""The table of methods on one data set, with no notebook run."""

import os
import re

from irislib.datasets import Dataset
from irislib.display import plot_verification, readable, save_chart, to_latex, use_style
from irislib.evaluation import Standings, best_method
from irislib.evaluation.verification import MOST_ROWS
from irislib.output import Output


def bench(data: Dataset, out: str | os.PathLike[str] | None = None) -> None:
    """Print the table, as ``irislib evaluate`` does, and write it with its scores into `out`."""
    output = Output.at(out) if out else None
    standings = Standings.of(data)
    table, failures = standings.table(), standings.failures()
    shown = readable(table.drop(columns="probes")).set_index("method").rename_axis(None)
    print(f"\n{shown.to_string(float_format='{:.2f}'.format, na_rep='–')}")
    print(f"\nPer cent, with 95% intervals. {best_method(table)}")
    for sample_id, _, reason, _ in failures.head(5).to_numpy():
        print(f"Failed: {reason}" if sample_id in reason else f"Failed: {sample_id}: {reason}")
    if len(failures) > 5:
        print(f"And {len(failures) - 5} more images failed.")
    if not output:
        print("Give --out DIR for CSV, LaTeX, every failure, the scores and a DET chart.")
        return
    folder = output.folder
    output.write("methods.csv", table.round(4))
    output.write("failures.csv", failures)
    output.write("methods.tex", to_latex(table).encode())
    use_style()
    save_chart(plot_verification(standings.checks, data.name), folder, "det")
    for name, check in standings.checks.items():
        if len(check.impostor) > MOST_ROWS:
            print(f"The scores are left out, as over {MOST_ROWS:,}. In Python, export writes any.")
            break
        check.export(folder / "scores" / re.sub(r"\W+", "-", name.lower()))
    print(f"Written to {folder}")
