"""Write a benchmark's tables into a page of the manual."""

import re
from pathlib import Path

import pandas as pd

DOCS = Path(__file__).parents[1] / "docs"


def with_tables(page: Path, tables: dict[str, pd.DataFrame]) -> str:
    """The page's text with new tables. Each replaces the one that has the same first heading."""
    text = page.read_text(encoding="utf-8")
    for heading, table in tables.items():
        old_table = rf"\| {re.escape(heading)} \|.*\n(\|.*\n)*"
        text, count = re.subn(old_table, _markdown(heading, table), text)
        if count != 1:
            raise ValueError(f"{page} needs one table that is headed {heading}.")
    return text


def _markdown(heading: str, table: pd.DataFrame) -> str:
    lines = [_line([heading, *table.columns]), "|---" * (1 + len(table.columns)) + "|"]
    for name, *cells in table.itertuples():
        lines.append(_line([name[0].upper() + name[1:], *cells]))
    return "\n".join(lines) + "\n"


def _line(cells: list[str]) -> str:
    return f"| {' | '.join(cells)} |"
