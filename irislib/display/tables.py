"""Tables and computed prose for notebooks."""

import re

import pandas as pd
from IPython.display import display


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
