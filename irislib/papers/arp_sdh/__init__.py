"""Memiş, Albayrak and Battini Sönmez: ARP sectors, and their sum and difference histograms."""

from pathlib import Path

from irislib.methods.sdh import STATISTICS
from irislib.papers.arp_sdh.misses import miss_explorer, plot_confusion, plot_missed
from irislib.papers.arp_sdh.sectors import partition_explorer, plot_scheme, plot_walk, show_sectors
from irislib.papers.arp_sdh.tables import circle_verdicts, count_verdicts, measure, measure_variant
from irislib.papers.arp_sdh.texture import (
    plot_neighbours,
    plot_statistics,
    plot_twins,
    sector_explorer,
)
from irislib.papers.paper import Paper
from irislib.segmentation.sectors import Annulus, polar_walk, sector_map

PAPER = Paper(
    Path(__file__).parent,
    "The ARP + SDH paper",
    measure,
    note="By Memiş, Albayrak and Battini Sönmez. It cuts the iris into rings × sectors, such as "
    "12×18, and describes the texture of each piece. Each set's circle search was tuned on that "
    "set, and our judgements of the circles are model-labelled. All of our rates scale each "
    "feature to a common range, which we chose with UBIRIS's results in view. CRR is the share of "
    "probes that are named correctly, and FRR is the rest. FAR is those same mistakes, divided "
    "among the other classes. The authors have not been asked about our reading.",
    condition="with one step that it never mentions",
)

__all__ = [
    "PAPER",
    "STATISTICS",
    "Annulus",
    "circle_verdicts",
    "count_verdicts",
    "measure_variant",
    "miss_explorer",
    "partition_explorer",
    "plot_confusion",
    "plot_missed",
    "plot_neighbours",
    "plot_scheme",
    "plot_statistics",
    "plot_twins",
    "plot_walk",
    "polar_walk",
    "sector_explorer",
    "sector_map",
    "show_sectors",
]
