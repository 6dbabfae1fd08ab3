"""Tables and computed prose for notebooks."""

import re
import unicodedata
from textwrap import wrap

import pandas as pd
from IPython.display import display

from irislib.evaluation.standings import method_notes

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
_LATEX = {"–": "--", "′": "$'$", "×": r"$\times$", "σ": r"$\sigma$", "μ": r"$\mu$", "ß": r"{\ss}"}
_LATEX |= {"\\": r"$\backslash$", "~": r"\~{}", "^": r"\^{}", "ø": r"{\o}", "ł": r"{\l}"}
_LATEX |= {"“": "``", "”": "''"}
_LATEX |= {c: f"\\{c}" for c in "#$%&_{}"} | {c: f"${c}$" for c in "<>|[*"}
_SHRINK = r"\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}"
_ACCENTS = dict(zip("\u0300\u0301\u0302\u0303\u0308\u030a\u030c\u0327", "`'^~\"rvc", strict=True))


def readable(table: pd.DataFrame) -> pd.DataFrame:
    """A table of rates with plain headings, and each interval in brackets beside its rate.

    "too few" stands for a rate that the scores are too few to show. The paired test's columns and
    the notes are left to ``best_method``.
    """
    eers = table.get("eer", pd.Series(0, table.index))
    lacking = eers.isna().map({True: "no EER", False: "too few"})
    if "eer_gap" in table:
        table = table.drop(columns=table.filter(regex="^(eer_gap.*|p_value|failed|note)$").columns)
    elif "p_value" in table:
        table = table.assign(
            p_value=[f"{p:.3f}" if p >= 1e-3 else "< 0.001" for p in table.p_value]
        )
    table = table.rename(columns={"low": "rank1_low", "high": "rank1_high"})
    for rate in [name for name in table if f"{name}_low" in table]:
        cell = "{:.1f} ({:.1f}–{:.1f})" if rate == "rank1" else "{:.2f} ({:.2f}–{:.2f})"
        ends = table.pop(f"{rate}_low"), table.pop(f"{rate}_high")
        rows = zip(lacking, table[rate], *ends, strict=True)
        table[rate] = [word if pd.isna(row[0]) else cell.format(*row) for word, *row in rows]
    return table.rename(columns=_heading)


def _heading(name: str) -> str:
    name = re.sub("^fnmr(_without_failures)?_at_fmr_(.*)", r"FNMR at FMR \2%\1", name)
    return HEADINGS.get(name, name.replace("_", " "))


def to_latex(table: pd.DataFrame) -> str:
    """The `readable` table in LaTeX, for the booktabs package.

    Each set and protocol has a tabular, and the units and the segmenters stand below. With the
    graphicx package, a tabular that is wider than the page shrinks to fit.
    """
    shown = readable(table).reset_index(drop=True)
    about = [shown.pop(name) for name in ("data set", "protocol") if name in shown]
    notes = ["Rates are in per cent, with 95% intervals by people in brackets."]
    if "segmenter" in shown:
        # Vectors and scores from elsewhere do not tell what found their irises.
        names = shown.pop("segmenter").replace("none", "not recorded")
        pairs = pd.DataFrame({"by": names, "of": shown.get("method", "")})
        used = pairs.drop_duplicates().groupby("by", sort=False)["of"].agg("; ".join)
        notes += [
            f"Segmenter {n}: {of}." if len(used) > 1 else f"Segmenter {n}."
            for n, of in used.items()
        ]
    if {"note", "method"} <= set(table):
        notes += method_notes(table)
    lines = [r"{\footnotesize\setlength{\tabcolsep}{3pt}\providecommand{\resizebox}[3]{#3}"]
    for title, rows in shown.groupby(about, sort=False) if about else [((), shown)]:
        styled = rows.style.hide().format(_cell, na_rep="--")
        styled = styled.format_index(
            lambda name: _stacked(wrap(str(name), 10), "c"), axis="columns"
        )
        tabular = styled.to_latex(column_format="l".ljust(rows.shape[1], "c"), hrules=True)
        lines.append(rf"\noindent\emph{{{_latex(', '.join(map(str, title)))}}}\par\nopagebreak")
        lines.append(rf"\noindent{_SHRINK}{{{tabular.strip()}}}\par\medskip")
    return "\n".join([*lines, rf"\noindent {_latex(' '.join(notes))}\par}}", ""])


def _cell(value: object) -> str:
    text = f"{value:.2f}" if isinstance(value, float) else str(value)
    if re.fullmatch(r"[\d.]+ \([\d.]+–[\d.]+\)", text):
        return _stacked(text.split(), "c")
    return _stacked(wrap(text, 14, break_long_words=False), "l")


def _stacked(lines: list[str], align: str) -> str:
    text = r"\\".join(map(_latex, lines))
    return rf"\begin{{tabular}}[t]{{@{{}}{align}@{{}}}}{text}\end{{tabular}}" if lines[1:] else text


def _latex(text: object) -> str:
    """Text in ASCII that pdflatex sets as typed. A letter that it lacks becomes its code point."""

    def one(character: str) -> str:
        if character in _LATEX or " " <= character <= "~":
            return _LATEX.get(character, character)
        parts = unicodedata.normalize("NFD", character)
        if parts[0].isascii() and parts[1:] in _ACCENTS:
            return f"\\{_ACCENTS[parts[1:]]}{{{parts[0]}}}"
        return f"U+{ord(character):04X}"

    return "".join(map(one, str(text)))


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


def p_text(p: float) -> str:
    """A p-value as it is written in a sentence, which is never "0.00"."""
    return "p < 0.001" if p < 0.001 else f"p = {p:.3f}"


def literal(text: object) -> str:
    """A label or file name, escaped so that Markdown shows it as typed."""
    escaped = re.sub(r"[^\w ,.()-]|_", lambda found: f"&#{ord(found[0])};", str(text))
    return escaped.replace("&#36;", "<span>&#36;</span>")


def _show(bundle: dict[str, str]) -> None:
    display(bundle, raw=True)  # type: ignore[no-untyped-call]
