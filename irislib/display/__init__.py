"""Plots, tables and widgets for any method. They compute no result."""

# A name that is imported `as` itself is the notebooks' aid, which `irislib.course` exports.
# Earlier manuals show it here, so it stays importable.
from irislib.display.comparison import explain_comparison
from irislib.display.datasets import class_explorer as class_explorer
from irislib.display.datasets import class_positions as class_positions
from irislib.display.datasets import plot_quality as plot_quality
from irislib.display.datasets import read_or_none as read_or_none
from irislib.display.datasets import sheet as sheet
from irislib.display.datasets import spread as spread
from irislib.display.explorer import Explorer as Explorer
from irislib.display.explorer import choice as choice
from irislib.display.explorer import explorer as explorer
from irislib.display.explorer import slider as slider
from irislib.display.eyes import contact_sheet as contact_sheet
from irislib.display.eyes import show_eye
from irislib.display.latex import to_latex
from irislib.display.rates import plot_rates
from irislib.display.scores import compare_methods, plot_verification
from irislib.display.scores import threshold_explorer as threshold_explorer
from irislib.display.style import plain as plain
from irislib.display.style import save_chart, show_chart, use_style
from irislib.display.tables import literal as literal
from irislib.display.tables import readable, show_table
from irislib.display.tables import say as say

__all__ = [
    "compare_methods",
    "explain_comparison",
    "plot_rates",
    "plot_verification",
    "readable",
    "save_chart",
    "show_chart",
    "show_eye",
    "show_table",
    "to_latex",
    "use_style",
]
