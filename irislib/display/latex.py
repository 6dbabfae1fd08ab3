"""A table of rates in LaTeX, for a paper."""

import re
import unicodedata
from textwrap import wrap

import pandas as pd

from irislib.display.tables import readable
from irislib.evaluation.standings import method_notes

_SPELLINGS = {
    # What LaTeX would read as a command.
    "#": r"\#", "$": r"\$", "%": r"\%", "&": r"\&", "_": r"\_", "{": r"\{", "}": r"\}",
    "\\": r"$\backslash$", "~": r"\~{}", "^": r"\^{}",
    "<": "$<$", ">": "$>$", "|": "$|$", "[": "$[$", "*": "$*$",
    # What lies beyond ASCII.
    "–": "--", "“": "``", "”": "''", "′": "$'$", "×": r"$\times$",
    "σ": r"$\sigma$", "μ": r"$\mu$", "ß": r"{\ss}", "ø": r"{\o}", "ł": r"{\l}",
}  # fmt: skip
# LaTeX's command for each of Unicode's combining accents.
_ACCENTS = {
    "\u0300": "`", "\u0301": "'", "\u0302": "^", "\u0303": "~",
    "\u0308": '"', "\u030a": "r", "\u030c": "v", "\u0327": "c",
}  # fmt: skip
# Without the graphicx package, \resizebox is given a meaning that resizes nothing.
_OPENING = r"{\footnotesize\setlength{\tabcolsep}{3pt}\providecommand{\resizebox}[3]{#3}"
_SHRINK = r"\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}"
_RATE_AND_INTERVAL = re.compile(r"[\d.]+ \([\d.]+–[\d.]+\)")


def to_latex(table: pd.DataFrame) -> str:
    """The `readable` table in LaTeX, for the booktabs package.

    Each set and protocol has a tabular, and the units and the segmenters stand below. With the
    graphicx package, a tabular that is wider than the page shrinks to fit.
    """
    shown = readable(table).reset_index(drop=True)
    notes = ["Rates are in per cent, with 95% intervals by people in brackets."]
    if "segmenter" in shown:
        # Vectors and scores from elsewhere do not tell what found their irises.
        segmenters = shown.pop("segmenter").replace("none", "not recorded")
        methods = shown.get("method", pd.Series("", shown.index))
        used = methods.groupby(segmenters, sort=False).unique()
        for segmenter, names in used.items():
            listed = f": {'; '.join(names)}" if len(used) > 1 else ""
            notes.append(f"Segmenter {segmenter}{listed}.")
    if "note" in table and "method" in table:
        notes += method_notes(table)

    titles = [shown.pop(name) for name in ("data set", "protocol") if name in shown]
    parts = shown.groupby(titles, sort=False) if titles else [((), shown)]
    lines = [_OPENING]
    for title, rows in parts:
        lines += [
            rf"\noindent\emph{{{_escaped(', '.join(map(str, title)))}}}\par\nopagebreak",
            rf"\noindent{_SHRINK}{{{_tabular(rows)}}}\par\medskip",
        ]
    return "\n".join([*lines, rf"\noindent {_escaped(' '.join(notes))}\par}}", ""])


def _tabular(rows: pd.DataFrame) -> str:
    styled = rows.style.hide().format(_cell, na_rep="--")
    styled = styled.format_index(_heading, axis="columns")
    alignments = "l".ljust(len(rows.columns), "c")
    return styled.to_latex(column_format=alignments, hrules=True).strip()


def _heading(name: object) -> str:
    return _stacked(wrap(str(name), 10), "c")


def _cell(value: object) -> str:
    text = f"{value:.2f}" if isinstance(value, float) else str(value)
    if _RATE_AND_INTERVAL.fullmatch(text):
        return _stacked(text.split(), "c")
    return _stacked(wrap(text, 14, break_long_words=False), "l")


def _stacked(lines: list[str], align: str) -> str:
    """One cell of several lines, which keeps the table narrow."""
    text = r"\\".join(map(_escaped, lines))
    if len(lines) < 2:
        return text
    return rf"\begin{{tabular}}[t]{{@{{}}{align}@{{}}}}{text}\end{{tabular}}"


def _escaped(text: str) -> str:
    """Text in ASCII that pdflatex sets as typed. A letter that it lacks becomes its code point."""
    return "".join(map(_spelling, text))


def _spelling(character: str) -> str:
    if character in _SPELLINGS:
        return _SPELLINGS[character]
    if " " <= character <= "~":
        return character
    parts = unicodedata.normalize("NFD", character)
    letter = parts[0]
    accent = _ACCENTS.get(parts[1:])
    if accent and letter.isascii():
        return rf"\{accent}{{{letter}}}"
    return f"U+{ord(character):04X}"
