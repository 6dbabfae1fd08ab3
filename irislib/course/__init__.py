"""What only the notebooks use, behind one import."""

from irislib.course.anatomy import plot_anatomy
from irislib.course.examples import examples, few_classes, live, load_all, save_table
from irislib.course.exercises import check
from irislib.course.reviewer import Reviewer
from irislib.course.segmenting import close_up, operator_explorer, plot_filling, plot_looks
from irislib.course.truth import true_circles, true_masks
from irislib.course.variants import load_variant, same_answers, save_variant, what_changed
from irislib.images import luminance
from irislib.papers.comparison import show_readings, show_verdicts
from irislib.segmentation.daugman import Operator, arcs

__all__ = [
    "Operator",
    "Reviewer",
    "arcs",
    "check",
    "close_up",
    "examples",
    "few_classes",
    "live",
    "load_all",
    "load_variant",
    "luminance",
    "operator_explorer",
    "plot_anatomy",
    "plot_filling",
    "plot_looks",
    "same_answers",
    "save_table",
    "save_variant",
    "show_readings",
    "show_verdicts",
    "true_circles",
    "true_masks",
    "what_changed",
]
