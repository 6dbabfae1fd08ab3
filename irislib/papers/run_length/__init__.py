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
    without_two_classes,
)

PAPER = Paper(
    Path(__file__).parent,
    "The run-length paper",
    measure,
    note="By Ali and George. It uses 88 of MMU's 90 eyes, and names no split between enrolled and "
    "tested images. We keep each probe out of its own template, except under resubstitution, which "
    "flatters any method. “Held out” has the features that it names, or a search inside each fold. "
    "Our enhancement and circle search were tuned on MMU, and our verdicts on the circles are "
    "model-labelled.",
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
    "without_two_classes",
]
