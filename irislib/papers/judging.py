"""The one test that every rate meets, and the one that every contest meets.

Rates here are in per cent, and gaps between them in points.
"""

import math
from statistics import NormalDist

from irislib.evaluation.metrics import SIGNIFICANCE, sign_test, wilson

REPRODUCED = "reproduced"
HIGHER = "higher"
LOWER = "lower"
INCONCLUSIVE = "inconclusive"
CONTRADICTED = "contradicted"
NOT_TESTED = "not tested"

TOLERANCE = 5.0
"""Two rates count as the same only if a gap of so many points is ruled out.

We chose it so that a set of UPOL's size can pass, and one of a few dozen images cannot.
"""

ROUNDING = 0.005
"""A percentage with two decimals may lie this far from the rate that its authors measured."""

_Z = NormalDist().inv_cdf(1 - SIGNIFICANCE / 2)  # 1.96


def rate_gap(published: float, ours: float, low: float, high: float) -> tuple[float, float]:
    """A 95% interval for our rate less the published one, from the sampling error of both.

    The paper tested the same set, so its figure gets Wilson's interval for as many trials as our
    interval stands for. The two are then combined as in Newcombe's method.
    """
    trials = _trials_behind(ours / 100, low / 100, high / 100)
    their_low, their_high = wilson(published / 100 * trials, trials)
    gap = ours - published
    below = math.hypot(ours - low, 100 * their_high - published) + ROUNDING
    above = math.hypot(high - ours, published - 100 * their_low) + ROUNDING
    return gap - below, gap + above


def _trials_behind(rate: float, low: float, high: float) -> float:
    """The number of independent trials for which Wilson's interval is as wide as this one."""
    variances = low * (1 - low) + high * (1 - high)
    reaches = (rate - low) ** 2 + (high - rate) ** 2
    if not reaches:
        return 0.0
    return _Z**2 * variances / reaches


def rate_verdict(published: float, ours: float, low: float, high: float) -> str:
    """Whether our rate is clearly higher or lower, surely near the published one, or neither."""
    if math.isnan(ours):
        return NOT_TESTED
    least, most = rate_gap(published, ours, low, high)
    if least > 0:
        return HIGHER
    if most < 0:
        return LOWER
    if max(-least, most) < TOLERANCE:
        return REPRODUCED
    return INCONCLUSIVE


def contest_verdict(wins: int, losses: int, rivals: int = 1) -> str:
    """Whether a favourite clearly beats a rival, by McNemar's test.

    Parameters
    ----------
    wins, losses
        The cases that only the favourite got right, and those that only the rival did.
    rivals
        How many it has in all. Among many, one may win by luck, so a loss must be that much
        clearer (Bonferroni's correction).

    Examples
    --------
    >>> contest_verdict(12, 0), contest_verdict(3, 1), contest_verdict(0, 12)
    ('reproduced', 'inconclusive', 'contradicted')
    """
    p = sign_test(wins, losses)
    if wins > losses and p < SIGNIFICANCE:
        return REPRODUCED
    if wins < losses and p * rivals < SIGNIFICANCE:
        return CONTRADICTED
    return INCONCLUSIVE


def paired_gap(wins: int, losses: int, probes: int) -> tuple[float, float]:
    """A 95% interval for one setting's rate less another's on the same probes.

    This is Bonett and Price's, which adds a win and a loss so that few probes give a wide interval.
    """
    size = probes + 2
    gap = (wins - losses) / size
    disagreement = (wins + losses + 2) / size
    reach = _Z * math.sqrt((disagreement - gap**2) / size)
    return max(100 * (gap - reach), -100), min(100 * (gap + reach), 100)


def as_good_verdict(wins: int, losses: int, probes: int) -> str:
    """Whether a setting does about as well as another: it may lose up to the `TOLERANCE`."""
    least, most = paired_gap(wins, losses, probes)
    if least > -TOLERANCE:
        return REPRODUCED
    if most < -TOLERANCE:
        return CONTRADICTED
    # It is clearly worse, though perhaps by less than the tolerance.
    if contest_verdict(wins, losses) == CONTRADICTED:
        return LOWER
    return INCONCLUSIVE
