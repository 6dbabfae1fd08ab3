"""Memiş, Albayrak and Battini Sönmez: ARP sectors, and their sum and difference histograms."""

from pathlib import Path

from irislib.methods.sdh import STATISTICS
from irislib.papers.arp_sdh.misses import miss_explorer, plot_confusion, plot_missed
from irislib.papers.arp_sdh.sectors import partition_explorer, plot_scheme, plot_walk, show_sectors
from irislib.papers.arp_sdh.tables import count_verdicts, measure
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
    note="By Memiş, Albayrak and Battini Sönmez. Each set's circle search was tuned on that set, "
    "and our verdicts on the circles are model-labelled. 12×18 means rings × sectors. CRR is the "
    "correct recognition rate. For FAR and FRR lower is better, and FAR is no false-match rate. "
    "All of our rates here have min-max scaling, which we chose with UBIRIS's results in view. "
    "Tables VII and IX restate rates of Tables III to VI, and are no further evidence.",
)

__all__ = [
    "PAPER",
    "STATISTICS",
    "Annulus",
    "count_verdicts",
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
