"""Memiş, Albayrak and Battini Sönmez: ARP sectors, and their sum and difference histograms."""

from pathlib import Path

from irislib.methods.sdh import STATISTICS
from irislib.papers.arp_sdh.misses import miss_explorer, plot_confusion, plot_missed
from irislib.papers.arp_sdh.sectors import partition_explorer, plot_scheme, plot_walk, show_sectors
from irislib.papers.arp_sdh.tables import count_verdicts, measure, names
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
    "ARP + SDH (Memiş, Albayrak and Battini Sönmez)",
    measure,
    names,
    note=(
        "Our figures scale each feature, which the paper does not mention; that step was chosen "
        "with the UBIRIS results in view, and each set's circle search was tuned on that set. "
        "12×18 means rings × sectors, and CRR is the correct recognition rate. For FAR and FRR "
        "lower is better; that FAR is not a false-match rate, and is published to one digit. Our "
        "verdicts on the circles are model-labelled."
    ),
    error_rates=("far", "frr"),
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
