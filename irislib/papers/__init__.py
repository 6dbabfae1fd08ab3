"""Set a paper's published figures beside measured ones, and judge its claims."""

from irislib.papers.claims import Claim, judge, judge_as_good, judge_contest
from irislib.papers.comparison import show_readings, show_verdicts
from irislib.papers.measurement import Measurement, proportion
from irislib.papers.paper import Paper
from irislib.papers.published import Figure as Figure  # earlier manuals show it here

__all__ = [
    "Claim",
    "Measurement",
    "Paper",
    "judge",
    "judge_as_good",
    "judge_contest",
    "proportion",
    "show_readings",
    "show_verdicts",
]


def all_papers() -> list[Paper]:
    """The papers that come with irislib."""
    from irislib.papers import arp_sdh, run_length

    return [arp_sdh.PAPER, run_length.PAPER]
