"""Ali and George: run-length features of weighted blocks."""

from pathlib import Path

# A name that is imported `as` itself stays importable here, where earlier manuals show it.
from irislib.methods.run_length.search import BestFeatures as BestFeatures
from irislib.methods.run_length.strip import block_weights as block_weights
from irislib.methods.run_length.strip import quantise as quantise
from irislib.methods.run_length.texture import FEATURE_NAMES as FEATURE_NAMES
from irislib.methods.run_length.texture import run_length_matrix as run_length_matrix
from irislib.papers.paper import Paper
from irislib.papers.run_length.pictures import block_explorer as block_explorer
from irislib.papers.run_length.tables import NUMBERINGS as NUMBERINGS
from irislib.papers.run_length.tables import SUBSETS as SUBSETS
from irislib.papers.run_length.tables import chosen_on_all as chosen_on_all
from irislib.papers.run_length.tables import measure
from irislib.papers.run_length.tables import without_two_classes as without_two_classes

__all__ = ["PAPER"]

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
