"""Replace results/reference/ with a finished run's tables, verdicts, predictions and charts.

Executed notebooks, the report and the lists of failures are left behind: they may show real eyes
or name people.
"""

import argparse
import json
import shutil
import sys
from pathlib import Path

from irislib import paths
from irislib.files import atomic_write
from irislib.output import Output
from irislib.runner import plan
from irislib.runner.series import RECORD

_COPIED = {
    "": (".csv", ".json"),
    "predictions": (".csv",),
    "experiments": (".csv",),
    "published": (".json",),
    "charts": (".png",),
}


def record(run: Path, reference: Path) -> int:
    """Copy what may be published, and return how many files that was."""
    # The run's own record, so that a picture that somebody dropped into charts/ is not copied.
    output = Output(run, RECORD)
    written = [name for name, digests in output.digests.items() if digests]
    if "manifest.json" not in written:
        sys.exit(f"{run} holds no finished run. Run: make reference")
    names = [n for n in written if Path(n).suffix in _COPIED.get(n.rpartition("/")[0], ())]
    if changed := [n for n in names if not ((run / n).is_file() and output.may_replace(n))]:
        sys.exit(f"{run / changed[0]} has changed since the run. Run: make reference")
    _require_standard_run(json.loads((run / "manifest.json").read_bytes()), reference)
    contents = {name: (run / name).read_bytes() for name in names}
    for folder in filter(None, _COPIED):
        shutil.rmtree(reference / folder, ignore_errors=True)
    for name, content in contents.items():
        atomic_write(reference / name, content)
    return len(names)


def _require_standard_run(manifest: dict, reference: Path) -> None:
    ran = {Path(name).name for name in manifest["notebooks"]}
    if ran != {notebook.name for notebook in plan.assign({}, [])}:
        sys.exit("The run was of some notebooks alone, and the reference is a run of them all.")
    if manifest["parameters"]:
        sys.exit("The run changed parameters, and the reference is a run with the defaults.")
    for data in manifest["datasets"]:
        if not data["whole"]:
            sys.exit(f"{data['name']} is not a whole, known data set, so it cannot be recorded.")
    if (reference / "manifest.json").exists():
        before = json.loads((reference / "manifest.json").read_bytes())["datasets"]
        if lost := {d["name"] for d in before} - {d["name"] for d in manifest["datasets"]}:
            sys.exit(f"The reference has results for {', '.join(sorted(lost))}; this run has none.")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("run", type=Path, help="the run's folder")
    parser.add_argument("--to", type=Path, default=paths.REFERENCE)
    options = parser.parse_args()
    print(f"Recorded {record(options.run, options.to)} files in {options.to}")
