"""One self-contained page for a run. It shows charts and numbers, never an eye."""

import json
from base64 import b64encode
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import pandas as pd
import PIL.Image
from jinja2 import Environment, PackageLoader, StrictUndefined

from irislib.datasets import KNOWN
from irislib.datasets.dataset import natural_key
from irislib.datasets.folders import as_text
from irislib.display import readable
from irislib.evaluation import METHODS, best_method, experiments
from irislib.files import atomic_write, read_csv
from irislib.papers.comparison import side_by_side
from irislib.papers.judging import TOLERANCE
from irislib.papers.paper import Judged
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
    pages = Environment(
        loader=PackageLoader("irislib.runner", "."),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    pages.filters.update(side_by_side=side_by_side, beside=_beside)
    pages.filters.update(readable=readable, best=best_method)
    predictions = sorted(out.glob("predictions/*.csv"), key=lambda path: natural_key(path.stem))
    sets: dict[str, dict[str, Any]] = {}
    for data in (data for run in runs for data in run.get("datasets", [])):
        sets.setdefault(data["name"], data | _findings(out, data))
    old = {name for run in runs[1:] for name in run["files"]}
    steps = _steps(runs)
    drawn = dict.fromkeys(name for run in runs for name in run.get("charts", []))
    charts = {name: _chart(out / on_disk(name)) for name in drawn if _has(out, name)}
    files = [f"published/{as_text(path.name)}" for path in out.glob("published/*.json")]
    papers = []
    for file in sorted(files, key=lambda name: (name in old, name)):
        beside = steps[file]["files"] if file in steps else []
        own_charts = {name: charts.pop(name) for name in [*charts] if name in beside}
        papers.append((file, Judged.read(out / on_disk(file)), own_charts))
    page = pages.get_template("report.html.jinja").render(
        manifest=manifest,
        old=old,
        settings={file: step["parameters"] for file, step in steps.items()},
        methods=METHODS,
        sets=sets.values(),
        papers=papers,
        charts=charts,
        predictions=[(path.stem, _as_written(path)) for path in predictions],
        most_rows=MOST_ROWS,
        credits=_credits(out, sets.values(), [judged for _, judged, _ in papers]),
        tolerance=TOLERANCE,
    )
    atomic_write(out / "report.html", page.encode(errors="replace"))
    return out / "report.html"


def _steps(runs: list[dict[str, Any]]) -> dict[str, dict[str, Any]]:
    """For each file, the ``parameters`` and ``files`` of the notebook that last wrote it."""
    steps = (step for run in reversed(runs) for step in run.get("steps", {}).values())
    return {name: step for step in steps for name in step["files"]}


def _credits(out: Path, sets: Iterable[dict[str, Any]], papers: list[Judged]) -> list[str]:
    """The owners of the known sets behind the page's figures, whether measured or recorded."""
    used = {data["known"] for data in sets}
    for paper in papers:
        used.update(paper.rows.dropna(subset="measured")["dataset"])
    for table in out.glob("experiments/*.csv"):
        used.update(experiments.recorded(f"experiments/{table.name}")["dataset"])
    return list(dict.fromkeys(known.credit for name, known in KNOWN.items() if name in used))


def _has(out: Path, name: str) -> bool:
    return (out / on_disk(name)).is_file()


def _findings(out: Path, data: dict[str, str]) -> dict[str, object]:
    """What the run found on one set."""
    name = data["name"]
    file = out / _STANDINGS
    standings = read_csv(file, ["dataset"]) if file.exists() else pd.DataFrame({"dataset": []})
    standings = standings[standings["dataset"].isin([name, f"{name} (incomplete)"])]
    lists = {k: _as_written(out / k / on_disk(f"{name}.csv")) for k in ("failures", "doubts")}
    found = data["note"] or len(standings) or any(rows is not None for rows in lists.values())
    return lists | {"standings": standings, "found": found}


def _beside(rows: pd.DataFrame) -> pd.DataFrame:
    """Each method's equal error rate beside its range on the real sets of the reference run."""
    recorded = experiments.recorded(_STANDINGS).reindex(columns=["protocol", "method", "eer"])
    spans = recorded.query("protocol == 'kfold'").groupby("method")["eer"].agg(["min", "max"])
    compared = []
    for row in rows.query("protocol == 'kfold'").join(spans, "method", "inner").to_dict("records"):
        worse = row["eer_low"] > row["max"]
        better = row["eer_high"] < row["min"]
        verdict = (
            "worse than all" if worse else "better than all" if better else "not clearly apart"
        )
        compared.append(
            (row["method"], row["eer"], f"{row['min']:.2f} to {row['max']:.2f}", verdict)
        )
    return pd.DataFrame(compared, columns=["method", "your EER", "recorded EERs", "yours is"])


def _chart(path: Path) -> dict[str, object]:
    with PIL.Image.open(path) as picture:
        title = picture.info.get("Title", path.stem)
    return {"title": title, "png": b64encode(path.read_bytes()).decode()}


def _as_written(path: Path) -> pd.DataFrame | None:
    return read_csv(path, text=read_csv(path).columns) if path.exists() else None
