"""One self-contained page for a run. It shows charts and numbers, never an eye."""

import json
import re
from base64 import b64encode
from pathlib import Path
from typing import NamedTuple

import pandas as pd
from jinja2 import Environment, PackageLoader, StrictUndefined

from irislib.datasets.dataset import natural_key
from irislib.files import atomic_write, read_csv
from irislib.papers import published
from irislib.papers.comparison import side_by_side

MOST_ROWS = 300
"""A longer table is cut, and the page names the file that holds the rest."""

_PAPERS = {
    "arp-sdh": "ARP + SDH (Memiş, Albayrak and Battini Sönmez)",
    "run-length": "Run-length matrices (Ali and George)",
}


class _Table(NamedTuple):
    """A table of a paper, or of one protocol in it."""

    title: str
    anchor: str
    verdicts: dict[str, int]
    rows: pd.DataFrame


class _File(NamedTuple):
    title: str
    name: str
    rows: pd.DataFrame


def write_report(out: str | Path) -> Path:
    """Write ``report.html`` from what a run left in its folder, and return its path.

    It needs ``tables.csv`` and ``manifest.json``, and takes whatever is in ``charts``,
    ``experiments``, ``failures`` and ``predictions``.
    """
    out = Path(out)
    rows = read_csv(out / "tables.csv")
    pages = Environment(
        loader=PackageLoader("irislib.runner", "."),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    page = pages.get_template("report.html.jinja").render(
        manifest=json.loads((out / "manifest.json").read_bytes()),
        verdicts=_count(rows),
        papers={
            title: _tables(rows[rows["table"].map(published.paper_of) == paper])
            for paper, title in _PAPERS.items()
        },
        charts=[
            (path.stem, b64encode(path.read_bytes()).decode())
            for path in _files(out, "charts/*.png")
        ],
        experiments=_read(out, "experiments"),
        failures=_read(out, "failures"),
        misses=[
            (file._replace(rows=file.rows.query("label != predicted")), len(file.rows))
            for file in _read(out, "predictions")
        ],
        most_rows=MOST_ROWS,
    )
    atomic_write(out / "report.html", page.encode(errors="replace"))
    return out / "report.html"


def _tables(rows: pd.DataFrame) -> list[_Table]:
    # Verdicts under resubstitution flatter a method, so they are never counted with held-out ones.
    protocols = rows["measure"].str.extract(r"^(kfold|resubstitution)\b")[0].fillna("")
    notes = {"kfold": "held out", "resubstitution": "resubstitution"}
    tables = []
    for (table, protocol), own in rows.groupby([rows["table"], protocols], sort=False):
        name = re.sub("^RLM ", "", str(table))
        title = f"Table {name}: {published.TITLES[name]}" if name in published.TITLES else name
        title = title[0].upper() + title[1:] + (f", {notes[str(protocol)]}" if protocol else "")
        shown = side_by_side(own.assign(measure=own["measure"].str.removeprefix(f"{protocol} ")))
        tables.append(_Table(title, f"table-{own.index[0]}", _count(own), shown))
    return tables


def _count(rows: pd.DataFrame) -> dict[str, int]:
    counts = rows["verdict"].value_counts()
    return {verdict: int(counts[verdict]) for verdict in published.VERDICTS if verdict in counts}


def _read(out: Path, folder: str) -> list[_File]:
    files = []
    for path in _files(out, f"{folder}/*.csv"):
        as_written = read_csv(path, text=read_csv(path).columns)
        files.append(_File(path.stem, f"{folder}/{path.name}", as_written))
    return files


def _files(out: Path, pattern: str) -> list[Path]:
    return sorted(out.glob(pattern), key=lambda path: natural_key(path.stem))
