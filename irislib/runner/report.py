"""One self-contained page for a run. It shows charts and numbers, never an eye."""

import json
from base64 import b64encode
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import pandas as pd
import PIL.Image
from jinja2 import Environment, PackageLoader, StrictUndefined, Template

from irislib.datasets import KNOWN, Dataset
from irislib.datasets.dataset import natural_key
from irislib.datasets.folders import as_text
from irislib.display import readable
from irislib.evaluation import METHODS, best_method, experiments
from irislib.evaluation.metrics import SIGNIFICANCE
from irislib.files import atomic_write, read_csv
from irislib.papers.comparison import side_by_side
from irislib.papers.judging import TOLERANCE
from irislib.papers.paper import Judged
from irislib.runner.manifest import Manifest, steps_by_file
from irislib.runner.plan import on_disk

MOST_ROWS = 300
"""A longer table is cut, and the page names the file that holds the rest."""

_STANDINGS = "experiments/standings.csv"


def write_report(out: str | Path) -> Path:
    """Write ``report.html`` from what a run left in its folder, and return its path.

    It needs ``manifest.json``, and takes whatever else is there.
    """
    out = Path(out)
    manifest = json.loads((out / "manifest.json").read_bytes())
    runs = [manifest, *manifest.get("earlier", [])]
    old = {name for run in runs[1:] for name in run["files"]}
    steps = steps_by_file(runs)

    # The newest run comes first, and its account of a set or a chart is the one that stands.
    sets = {}
    charts = {}
    for run in runs:
        for data in run.get("datasets", []):
            if data["name"] not in sets:
                sets[data["name"]] = _with_findings(out, data)
        for name in run.get("charts", []):
            if (path := out / on_disk(name)).is_file():
                charts[name] = _chart(path)

    # A paper takes with it the charts that its notebook drew.
    judged = {f"published/{as_text(p.name)}": Judged.read(p) for p in out.glob("published/*.json")}
    papers = []
    for file in sorted(judged, key=lambda name: (name in old, name)):
        beside = steps[file]["files"] if file in steps else []
        own_charts = {name: charts.pop(name) for name in [*charts] if name in beside}
        papers.append((file, judged[file], own_charts))

    predictions = sorted(out.glob("predictions/*.csv"), key=lambda path: natural_key(path.stem))
    page = _template().render(
        manifest=manifest,
        old=old,
        steps=steps,
        methods=METHODS,
        sets=sets.values(),
        papers=papers,
        charts=charts,
        predictions=[(path.stem, _as_written(path)) for path in predictions],
        most_rows=MOST_ROWS,
        credits=_credits(out, sets.values(), judged.values()),
        tolerance=TOLERANCE,
        significance=SIGNIFICANCE,
    )
    report = out / "report.html"
    atomic_write(report, page.encode(errors="replace"))
    return report


def _template() -> Template:
    pages = Environment(
        loader=PackageLoader("irislib.runner", "."),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    pages.filters.update(
        side_by_side=side_by_side, beside=_beside, readable=readable, best=best_method
    )
    return pages.get_template("report.html.jinja")


def _credits(out: Path, sets: Iterable[Manifest], papers: Iterable[Judged]) -> list[str]:
    """The owners of the known sets behind the page's figures, whether measured or recorded."""
    used = {data["known"] for data in sets}
    for paper in papers:
        used.update(paper.rows.dropna(subset="measured")["dataset"])
    for table in out.glob("experiments/*.csv"):
        used.update(experiments.recorded(f"experiments/{table.name}")["dataset"])
    return list(dict.fromkeys(known.credit for name, known in KNOWN.items() if name in used))


def _with_findings(out: Path, data: Manifest) -> Manifest:
    """A manifest's entry for one set, with what the run found on it."""
    name = data["name"]
    described = Dataset(name, pd.DataFrame(), (), known=data["known"], whole=data["whole"])
    file = out / _STANDINGS
    standings = pd.DataFrame()
    if file.exists():
        standings = read_csv(file, ["dataset"])
        standings = standings[standings["dataset"] == experiments.title(described)]
    failures = _as_written(out / on_disk(f"failures/{name}.csv"))
    doubts = _as_written(out / on_disk(f"doubts/{name}.csv"))
    found = data["note"] or not standings.empty or failures is not None or doubts is not None
    return {**data, "standings": standings, "failures": failures, "doubts": doubts, "found": found}


def _beside(rows: pd.DataFrame) -> pd.DataFrame:
    """Each method's equal error rate beside its range on the real sets of the reference run."""
    recorded = experiments.recorded(_STANDINGS).reindex(columns=["protocol", "method", "eer"])
    spans = recorded.query("protocol == 'kfold'").groupby("method")["eer"].agg(["min", "max"])
    both = rows.query("protocol == 'kfold'").join(spans, "method", "inner")
    compared = []
    row: Any
    for row in both.itertuples():
        verdict = "not clearly apart"
        if row.eer_low > row.max:
            verdict = "worse than all"
        elif row.eer_high < row.min:
            verdict = "better than all"
        compared.append((row.method, row.eer, f"{row.min:.2f} to {row.max:.2f}", verdict))
    return pd.DataFrame(compared, columns=["method", "your EER", "recorded EERs", "yours is"])


def _chart(path: Path) -> dict[str, object]:
    with PIL.Image.open(path) as picture:
        title = picture.info.get("Title", path.stem)
    return {"title": title, "png": b64encode(path.read_bytes()).decode()}


def _as_written(path: Path) -> pd.DataFrame | None:
    """A table with every cell as text, or None if there is no such file."""
    if not path.exists():
        return None
    return read_csv(path, text=read_csv(path).columns)
