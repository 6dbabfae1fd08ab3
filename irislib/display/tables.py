"""Tables and computed prose for notebooks."""

import re

import pandas as pd
from IPython.display import display

HEADINGS = {
    "dataset": "data set",
    "rank1": "rank-1",
    "eer": "EER",
    "eer_without_failures": "EER without failures",
    "failure_to_acquire": "failure to acquire",
    "fnmr": "FNMR at FMR 0.1%",
    "fnmr_at_fmr_1": "FNMR at FMR 1%",
    "fnmr_at_fmr_0.1": "FNMR at FMR 0.1%",
    "fnir_at_fpir_1": "FNIR at FPIR 1%",
    "d_prime": "d′",
}


def readable(table: pd.DataFrame) -> pd.DataFrame:
    """A table of rates with plain headings, and each interval in brackets beside its rate.

    "too few" stands for a rate that the scores are too few to show.
    """
    table = table.rename(columns={"low": "rank1_low", "high": "rank1_high"})
    for rate in [name for name in table if f"{name}_low" in table]:
        cell = "{:.1f} ({:.1f}–{:.1f})" if rate == "rank1" else "{:.2f} ({:.2f}–{:.2f})"
        rows = zip(table[rate], table.pop(f"{rate}_low"), table.pop(f"{rate}_high"), strict=True)
        table[rate] = ["too few" if pd.isna(row[0]) else cell.format(*row) for row in rows]
    return table.rename(columns=lambda name: HEADINGS.get(name, name.replace("_", " ")))


def to_latex(table: pd.DataFrame) -> str:
    """The `readable` table as a LaTeX tabular for the booktabs package."""
    style = readable(table).style.hide().format(precision=2, na_rep="--", escape="latex")
    return style.format_index(escape="latex", axis=1).to_latex(hrules=True).replace("–", "--")


def show_table(frame: pd.DataFrame, decimals: int = 2, *, index: bool | None = None) -> None:
    """Show every row, rounded, with text kept as text and a dash for what is missing.

    The index is shown if it has a name or is not whole numbers, unless ``index`` says otherwise.
    """
    if index is None:
        index = any(frame.index.names) or not pd.api.types.is_integer_dtype(frame.index)
    number = f"{{:.{decimals}f}}".format
    html = frame.to_html(index=index, na_rep="–", float_format=number, border=0)
    text = frame.to_string(index=index, na_rep="–", float_format=number)
    # Jupyter typesets what lies between two dollar signs, but never across a tag.
    html = html.replace("$", "<span>$</span>")
    _show(
        {
            "text/html": f'<div class="tex2jax_ignore mathjax_ignore">{html}</div>',
            "text/plain": text,
        }
    )


def say(markdown: str) -> None:
    """Show prose whose numbers were computed. Pass a user's text through `literal` first."""
    _show({"text/markdown": markdown, "text/plain": markdown})


def literal(text: object) -> str:
    """A label or file name, escaped so that Markdown shows it as typed."""
    escaped = re.sub(r"[^\w ,.()-]|_", lambda found: f"&#{ord(found[0])};", str(text))
    return escaped.replace("&#36;", "<span>&#36;</span>")


def _show(bundle: dict[str, str]) -> None:
    display(bundle, raw=True)  # type: ignore[no-untyped-call]
