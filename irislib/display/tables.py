"""Tables and computed prose for notebooks."""

import re

import numpy as np
import pandas as pd
from IPython.display import display

HEADINGS = {
    "dataset": "data set",
    "rank1": "rank-1",
    "eer": "EER",
    "eer_without_failures": "EER without failures",
    "failure_to_acquire": "failure to acquire",
    "fnir_at_fpir_1": "FNIR at FPIR 1%",
    "fnmr": "FNMR",
    "d_prime": "d′",
}
_PAIRED_TEST = ["eer_gap", "eer_gap_low", "eer_gap_high", "p_value", "failed", "note"]
_SMALLEST_P = 0.001  # that is written out


def readable(table: pd.DataFrame) -> pd.DataFrame:
    """A table of rates with plain headings, and each interval in brackets beside its rate.

    "too few" stands for a rate that the scores are too few to show. The paired test's columns and
    the notes are left to ``best_method``.
    """
    table = table.rename(columns={"low": "rank1_low", "high": "rank1_high"})
    if "eer_gap" in table:
        table = table.drop(columns=_PAIRED_TEST, errors="ignore")
    elif "p_value" in table:
        table["p_value"] = [f"{p:.3f}" if p >= _SMALLEST_P else "< 0.001" for p in table.p_value]
    eers = table.get("eer", pd.Series(0, table.index))
    why_missing = eers.isna().map({True: "no EER", False: "too few"})
    for name in table.columns:
        if f"{name}_low" in table:
            form = "{:.1f} ({:.1f}–{:.1f})" if name == "rank1" else "{:.2f} ({:.2f}–{:.2f})"
            rates = table[name]
            cells = map(form.format, rates, table.pop(f"{name}_low"), table.pop(f"{name}_high"))
            table[name] = np.where(rates.isna(), why_missing, [*cells])
    return table.rename(columns=_heading)


def _heading(name: str) -> str:
    name = re.sub("^fnmr(_without_failures)?_at_fmr_(.*)", r"FNMR at FMR \2%\1", name)
    return HEADINGS.get(name, name.replace("_", " "))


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
    html = f'<div class="tex2jax_ignore mathjax_ignore">{html}</div>'
    display({"text/html": html, "text/plain": text}, raw=True)  # type: ignore[no-untyped-call]


def say(markdown: str) -> None:
    """Show prose whose numbers were computed. Pass a user's text through `literal` first."""
    bundle = {"text/markdown": markdown, "text/plain": markdown}
    display(bundle, raw=True)  # type: ignore[no-untyped-call]


def p_text(p: float) -> str:
    """A p-value as it is written in a sentence, which is never "0.00"."""
    if p < _SMALLEST_P:
        return f"p < {_SMALLEST_P}"
    return f"p = {p:.3f}"


def literal(text: object) -> str:
    """A label or file name, escaped so that Markdown shows it as typed."""
    escaped = re.sub(r"[^\w ,.()-]|_", lambda found: f"&#{ord(found[0])};", str(text))
    # The tags keep two dollar signs from being typeset as mathematics.
    return escaped.replace("&#36;", "<span>&#36;</span>")
