"""Run the benchmarks and print a Markdown table."""

import argparse
import os
import platform
import sys
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context

from joblib import cpu_count

from benchmarks import interfaces, kernels, scale, start, student, tables
from irislib.errors import DatasetError

BENCHMARKS = {
    "start": start.first_comparison,
    "segment": kernels.segmentation,
    "jpeg": kernels.jpeg_to_code,
    "sdh": kernels.sdh_features,
    "run-length": kernels.run_length_features,
    "iris-code": kernels.iris_code_comparison,
    "tables": tables.tables,
    "student": student.student,
    "commands": interfaces.commands,
    "calls": interfaces.calls,
    "sliders": interfaces.sliders,
    "grid-search": interfaces.grid_search,
    "scale": scale.scale,
}
HEADER = ["Work", "irislib", "Baseline", "Result", "Target", "Met"]


def main() -> None:
    parser = argparse.ArgumentParser("python -m benchmarks", description=__doc__)
    parser.add_argument("names", nargs="*", help=f"any of {', '.join(BENCHMARKS)} (default: all)")
    parser.add_argument("--quick", action="store_true", help="small inputs, to check that it runs")
    arguments = parser.parse_args()
    if unknown := set(arguments.names) - set(BENCHMARKS):
        parser.error(f"unknown benchmark {min(unknown)}: choose from {', '.join(BENCHMARKS)}")
    # The benchmarks' processes inherit these, so that one job means one core.
    for library in ("OMP", "OPENBLAS", "MKL"):
        os.environ[f"{library}_NUM_THREADS"] = "1"
    sys.stdout.reconfigure(errors="replace")
    print(f"{platform.platform()}, {cpu_count()} cores, Python {platform.python_version()}")
    if arguments.quick:
        print("Quick run: the inputs are too small for these figures to mean much.")
    print()
    _print_row(HEADER)
    _print_row(["---"] * len(HEADER))
    for name in arguments.names or BENCHMARKS:
        with ProcessPoolExecutor(1, get_context("spawn")) as pool:
            try:
                for row in pool.submit(BENCHMARKS[name], arguments.quick).result():
                    _print_row(row.cells())
            except (DatasetError, ModuleNotFoundError) as error:
                _print_row([name, " ".join(str(error).split()), "", "not run", "", ""])


def _print_row(cells: list[str]) -> None:
    print(f"| {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
