"""The teaching aids: what only the notebooks use.

A notebook writes ``from irislib import course``, and then ``course.plot_walk()``.
"""

from irislib.course.anatomy import plot_anatomy
from irislib.course.examples import examples, few_classes, live, load_all, mark_recorded, save_table
from irislib.course.exercises import check
from irislib.course.reviewer import Reviewer
from irislib.course.segmenting import close_up, operator_explorer, plot_filling, plot_looks
from irislib.course.truth import true_circles, true_masks
from irislib.course.variants import load_variant, same_answers, save_variant, what_changed
from irislib.datasets import KNOWN, catalogue, caveat, grouping
from irislib.display.datasets import (
    class_explorer,
    class_positions,
    plot_quality,
    read_or_none,
    sheet,
    spread,
)
from irislib.display.explorer import choice, explorer, slider
from irislib.display.eyes import contact_sheet
from irislib.display.scores import threshold_explorer
from irislib.display.style import plain
from irislib.display.tables import literal, say
from irislib.evaluation.standings import METHODS
from irislib.images import luminance
from irislib.matching.one_to_one import THRESHOLDS
from irislib.methods.run_length.search import best_subset
from irislib.methods.sdh import STATISTICS
from irislib.output import Output
from irislib.papers.arp_sdh.misses import miss_explorer, plot_confusion, plot_missed
from irislib.papers.arp_sdh.sectors import partition_explorer, plot_scheme, plot_walk, show_sectors
from irislib.papers.arp_sdh.tables import circle_verdicts, measure_variant
from irislib.papers.arp_sdh.texture import (
    plot_neighbours,
    plot_statistics,
    plot_twins,
    sector_explorer,
)
from irislib.papers.comparison import show_verdicts as show_verdicts  # as earlier manuals show
from irislib.papers.judging import contest_verdict
from irislib.papers.run_length.pictures import block_explorer
from irislib.papers.run_length.tables import (
    NUMBERINGS,
    SUBSETS,
    search_on_all,
    subset_hits,
    without_two_classes,
)
from irislib.pipeline.stages import encode_all, segment_all
from irislib.segmentation.daugman import Operator, arcs
from irislib.segmentation.sectors import Annulus, sector_map

__all__ = [
    "KNOWN",
    "METHODS",
    "NUMBERINGS",
    "STATISTICS",
    "SUBSETS",
    "THRESHOLDS",
    "Annulus",
    "Operator",
    "Output",
    "Reviewer",
    "arcs",
    "best_subset",
    "block_explorer",
    "catalogue",
    "caveat",
    "check",
    "choice",
    "circle_verdicts",
    "class_explorer",
    "class_positions",
    "close_up",
    "contact_sheet",
    "contest_verdict",
    "encode_all",
    "examples",
    "explorer",
    "few_classes",
    "grouping",
    "literal",
    "live",
    "load_all",
    "load_variant",
    "luminance",
    "mark_recorded",
    "measure_variant",
    "miss_explorer",
    "operator_explorer",
    "partition_explorer",
    "plain",
    "plot_anatomy",
    "plot_confusion",
    "plot_filling",
    "plot_looks",
    "plot_missed",
    "plot_neighbours",
    "plot_quality",
    "plot_scheme",
    "plot_statistics",
    "plot_twins",
    "plot_walk",
    "read_or_none",
    "same_answers",
    "save_table",
    "save_variant",
    "say",
    "search_on_all",
    "sector_explorer",
    "sector_map",
    "segment_all",
    "sheet",
    "show_sectors",
    "slider",
    "spread",
    "subset_hits",
    "threshold_explorer",
    "true_circles",
    "true_masks",
    "what_changed",
    "without_two_classes",
]
