"""Write docs/results.md, and the README's results with their chart, from results/reference/.

Their figures are never typed: the pages come from scripts/templates/, and a test compares them.
"""

from pathlib import Path

import pandas as pd
from jinja2 import Environment, FileSystemLoader, StrictUndefined

from irislib.display import plot_rates, use_style
from irislib.evaluation import experiments
from irislib.papers import Claim, all_papers, judging
from irislib.papers.comparison import effects

ROOT = Path(__file__).resolve().parent.parent
START, END = "<!-- From scripts/templates/readme.md -->\n", "<!-- End of the results -->\n"


def rows(name: str, **where: object) -> pd.DataFrame:
    """The rows of an experiment, or of ``tables``, that have these values."""
    table = experiments.recorded("tables.csv" if name == "tables" else f"experiments/{name}.csv")
    for column, value in where.items():
        table = table[table[column] == value]
    return table


def row(name: str, **where: object) -> dict[str, object]:
    """The only such row."""
    (only,) = rows(name, **where).to_dict("records")
    return only


def claim(words: str) -> Claim:
    """The only claim of either paper that has these words."""
    claims = (each for paper in all_papers() for each in paper.verdict().claims)
    (only,) = (each for each in claims if words in each.claim)
    return only


def draw_verdicts(path: Path) -> None:
    """The papers' main figures beside ours."""
    names = {
        "III": "ARP + SDH, UBIRIS",
        "V": "ARP + SDH, UPOL",
        "VI": "ARP + SDH, UPOL in colour",
        "RLM combinations": "Run lengths, MMU",
    }
    main = rows("tables", counted=True)
    points = main.assign(setting=main["table"].map(names), rank1=main["measured"], series="ours")
    use_style()
    figure = plot_rates(points.drop(columns="dataset"), "", "Eyes recognised (%), 95% interval")
    figure.set_size_inches(5.5, 2.3)
    figure.savefig(path, dpi=130, metadata={"Software": None})


def fixed(value: float, decimals: int = 1) -> str:
    """A number for a reader, or a dash if there is none."""
    return "–" if pd.isna(value) else f"{value:.{decimals}f}"


def with_interval(cells: dict[str, float], rate: str = "rank1", decimals: int = 1) -> str:
    """A row's rate, with its interval in brackets."""
    low, high = (cells.get(f"{rate}_{end}", cells.get(end)) for end in ("low", "high"))
    return f"{fixed(cells[rate], decimals)} ({fixed(low, decimals)}–{fixed(high, decimals)})"


def pages() -> dict[Path, str]:
    """What each page should hold."""
    templates = Environment(
        loader=FileSystemLoader(ROOT / "scripts" / "templates"),
        undefined=StrictUndefined,
        trim_blocks=True,
        keep_trailing_newline=True,
    )
    templates.globals.update(row=row, rows=rows, verdicts=[p.verdict() for p in all_papers()])
    templates.globals.update(effects=effects, claim=claim, tolerance=judging.TOLERANCE)
    templates.filters.update(f=fixed, ci=with_interval)
    before, rest = (ROOT / "README.md").read_text(encoding="utf-8").split(START)
    readme = before, START, templates.get_template("readme.md").render(), END, rest.split(END)[1]
    return {
        ROOT / "README.md": "".join(readme),
        ROOT / "docs" / "results.md": templates.get_template("results.md").render(),
    }


if __name__ == "__main__":
    for path, text in pages().items():
        path.write_text(text, encoding="utf-8", newline="\n")
    draw_verdicts(ROOT / "docs" / "verdicts.png")
