"""Set a paper's published figures beside measured ones, and judge its claims."""

from irislib.papers.claims import AGREES, LEADS, Claim, Verdict, agreeing, judge, leading
from irislib.papers.paper import Measurement, Paper, proportion
from irislib.papers.published import Figure

__all__ = [
    "AGREES", "LEADS", "Claim", "Figure", "Measurement", "Paper", "Verdict", "agreeing",
    "all_papers", "judge", "leading", "proportion",
]  # fmt: skip


def all_papers() -> list[Paper]:
    """The papers that come with irislib."""
    from irislib.papers import arp_sdh, run_length

    return [arp_sdh.PAPER, run_length.PAPER]
