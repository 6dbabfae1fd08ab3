"""Memiş, Albayrak and Battini Sönmez: ARP sectors, and their sum and difference histograms."""

from pathlib import Path

# A name that is imported `as` itself stays importable here, where earlier manuals show it.
from irislib.methods.sdh import STATISTICS as STATISTICS
from irislib.papers.arp_sdh.misses import miss_explorer as miss_explorer
from irislib.papers.arp_sdh.misses import plot_confusion as plot_confusion
from irislib.papers.arp_sdh.misses import plot_missed as plot_missed
from irislib.papers.arp_sdh.sectors import partition_explorer as partition_explorer
from irislib.papers.arp_sdh.sectors import plot_scheme as plot_scheme
from irislib.papers.arp_sdh.sectors import plot_walk as plot_walk
from irislib.papers.arp_sdh.sectors import show_sectors as show_sectors
from irislib.papers.arp_sdh.tables import count_verdicts as count_verdicts
from irislib.papers.arp_sdh.tables import measure
from irislib.papers.arp_sdh.texture import plot_neighbours as plot_neighbours
from irislib.papers.arp_sdh.texture import plot_statistics as plot_statistics
from irislib.papers.arp_sdh.texture import plot_twins as plot_twins
from irislib.papers.arp_sdh.texture import sector_explorer as sector_explorer
from irislib.papers.paper import Paper
from irislib.segmentation.sectors import Annulus as Annulus
from irislib.segmentation.sectors import polar_walk as polar_walk
from irislib.segmentation.sectors import sector_map as sector_map

__all__ = ["PAPER"]

PAPER = Paper(
    Path(__file__).parent,
    "The ARP + SDH paper",
    measure,
    note="By Memiş, Albayrak and Battini Sönmez. It cuts the iris into rings × wedges, such as "
    "12×18, and describes the texture of each sector. Each set's circle search was tuned on that "
    "set, and our judgements of the circles are model-labelled. All of our rates scale each "
    "feature to a common range, which we chose with UBIRIS's results in view. CRR is the share of "
    "probes that are named correctly, and FRR is the rest. FAR is those same mistakes, divided "
    "among the other classes. The authors have not been asked about our reading.",
    condition="with one step that it never mentions",
)
