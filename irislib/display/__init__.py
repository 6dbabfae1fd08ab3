"""Plots, tables and widgets for any method. They compute no result."""

from irislib.display.comparison import explain_comparison
from irislib.display.datasets import (
    class_explorer,
    class_positions,
    plot_quality,
    read_or_none,
    sheet,
    spread,
)
from irislib.display.explorer import Explorer, choice, explorer, slider
from irislib.display.eyes import contact_sheet, show_eye
from irislib.display.rates import plot_rates, plot_readings
from irislib.display.scores import compare_methods, plot_verification, threshold_explorer
from irislib.display.style import plain, save_chart, show_chart, use_style
from irislib.display.tables import literal, readable, say, show_table, to_latex

__all__ = [
    "Explorer",
    "choice",
    "class_explorer",
    "class_positions",
    "compare_methods",
    "contact_sheet",
    "explain_comparison",
    "explorer",
    "literal",
    "plain",
    "plot_quality",
    "plot_rates",
    "plot_readings",
    "plot_verification",
    "read_or_none",
    "readable",
    "save_chart",
    "say",
    "sheet",
    "show_chart",
    "show_eye",
    "show_table",
    "slider",
    "spread",
    "threshold_explorer",
    "to_latex",
    "use_style",
]
