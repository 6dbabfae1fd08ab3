"""Ali and George: run-length features of weighted blocks."""

from pathlib import Path

from irislib.methods.run_length.search import BestFeatures
from irislib.methods.run_length.strip import block_weights, quantise
from irislib.methods.run_length.texture import FEATURE_NAMES, run_length_matrix
from irislib.papers.paper import Paper
from irislib.papers.run_length.pictures import (
    block_explorer,
    plot_runs,
    plot_strips,
    plot_weight_curves,
)
from irislib.papers.run_length.tables import (
    NUMBERINGS,
    SUBSETS,
    chosen_on_all,
    measure,
    names,
    without_two_classes,
)

PAPER = Paper(
    Path(__file__).parent,
    "Run-length matrices (Ali and George)",
    measure,
    names,
    note=(
        "The paper names no split between enrolled and tested images, so its figures are judged "
        "twice. Held out, a probe is not inside its own template; under resubstitution it is, "
        "which flatters any method. The paper chose its features on the images that it reports, "
        "so “chosen on all the images” is the like-for-like figure. It uses 88 eyes, and we all "
        "90. Our enhancement and circle search were chosen on MMU."
    ),
)

__all__ = [
    "FEATURE_NAMES",
    "NUMBERINGS",
    "PAPER",
    "SUBSETS",
    "BestFeatures",
    "block_explorer",
    "block_weights",
    "chosen_on_all",
    "plot_runs",
    "plot_strips",
    "plot_weight_curves",
    "quantise",
    "run_length_matrix",
    "without_two_classes",
]
