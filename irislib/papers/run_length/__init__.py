"""Ali and George: run-length features of weighted blocks."""

from pathlib import Path

from irislib.methods.run_length.search import BestFeatures
from irislib.methods.run_length.strip import block_weights, quantise
from irislib.methods.run_length.texture import FEATURE_NAMES, run_length_matrix
from irislib.papers.paper import Paper
from irislib.papers.run_length.pictures import block_explorer
from irislib.papers.run_length.tables import (
    NUMBERINGS,
    SUBSETS,
    chosen_on_all,
    measure,
    search_on_all,
    subset_hits,
    without_two_classes,
)

PAPER = Paper(
    Path(__file__).parent,
    "The run-length paper",
    measure,
    note="By Ali and George. It unrolls the iris into a strip, and describes its stretches of one "
    "shade by 16 numbered features. We chose the strip's size, its contrast and the circle search "
    "with MMU's results in view, and our judgements of the circles are model-labelled. “Like for "
    "like” searches for features on the tested images, as the paper did. “Held out” has the "
    "features that it names, or a search that never sees the probes. “Resubstitution” tests on the "
    "enrolled images, which flatters any method. The authors have not been asked about our "
    "reading.",
    condition="with one size that it never gives",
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
    "quantise",
    "run_length_matrix",
    "search_on_all",
    "subset_hits",
    "without_two_classes",
]
