"""Error rates and their statistics. Every rate is a fraction from 0 to 1.

Scores are distances. A comparison is accepted when its distance is at or below the threshold, so
an impostor that ties with a genuine score is accepted with it. A rate with no data is NaN.
"""

import math
from bisect import bisect
from statistics import NormalDist
from typing import NamedTuple

import numpy as np
import pandas as pd
import scipy
from numpy.typing import ArrayLike

from irislib._support import checks
from irislib._support.arrays import Mask
from irislib.errors import ParameterError
from irislib.evaluation.scores import Scores

SIGNIFICANCE = 0.05
"""A difference counts as real if its p-value is below this."""

Interval = tuple[float, float]
"""The lower and the upper end of a confidence interval."""

# The allowance for one more clump of errors. Both were tuned on benchmarks/coverage.py.
_SHARE_OF_A_CLUMP = 0.85  # with so much, a rate lies above its interval under 5% of the time
_FADING = 10  # among many errors one more clump matters less, at this pace

_UPPER_END = 0.975  # the quantile at which a 95% interval ends
_SHARPEST_BETA = 1e8  # SciPy gives NaN for a distribution that is a mere spike


class McNemar(NamedTuple):
    """Probes that only the first method got right, those only the second did, and the p-value."""

    only_first: int
    only_second: int
    p_value: float


def wilson(successes: float, n: float, confidence: float = 0.95) -> Interval:
    """Wilson's score interval for a proportion.

    Examples
    --------
    >>> [round(bound, 3) for bound in wilson(9, 10)]
    [0.596, 0.982]
    """
    if not 0 <= successes <= n:
        raise ParameterError(f"successes is {successes}: give a count from 0 to n, which is {n}.")
    checks.rate("confidence", confidence)
    if not n:
        return 0.0, 1.0
    z = NormalDist().inv_cdf((1 + confidence) / 2)
    middle = (successes + z**2 / 2) / (n + z**2)
    reach = z * math.sqrt(successes * (n - successes) / n + z**2 / 4) / (n + z**2)
    # Rounding error must not move an end off 0 or 1.
    low = float(middle - reach) if successes else 0.0
    high = float(middle + reach) if successes < n else 1.0
    return low, high


def clustered_interval(
    rate: float, variance: float, trials: int, people: int, clump: float
) -> Interval:
    """A 95% interval for an error rate whose errors come in clumps.

    Each end is a quantile of a beta distribution with the rate's mean and variance. No sample
    shows the variance of a clump that it happened to miss, so the upper end allows for one more.
    People who happen to fail alike show no variance at all, so the interval is never narrower than
    Wilson's for that many independent `trials`.

    Parameters
    ----------
    clump
        How much one more clump would add to a rate of 0.
    """
    if people < 2:
        return 0.0, 1.0
    # The variance is itself estimated from these people, so Student's t widens it.
    widening = scipy.stats.t.ppf(_UPPER_END, people - 1) / scipy.stats.norm.ppf(_UPPER_END)
    variance *= widening**2
    allowance = _SHARE_OF_A_CLUMP * min(clump, 0.5)

    # The lower end for the errors is the upper end for the successes, mirrored.
    low = 1 - _upper_end(1 - rate, variance, allowance * rate**_FADING)
    high = _upper_end(rate, variance, allowance * (1 - rate) ** _FADING)
    wilson_low, wilson_high = wilson(round(rate * trials), trials)
    return min(low, wilson_low, rate), max(high, wilson_high, rate)


def _upper_end(rate: float, variance: float, allowance: float) -> float:
    """Where a beta distribution ends, once the `allowance` is added to its mean and spread."""
    mean = rate + allowance
    variance += allowance**2
    if not 0 < mean < 1 or not variance:
        return min(mean, 1)
    size = min(mean * (1 - mean) / variance - 1, _SHARPEST_BETA)
    if size <= 0:  # no beta distribution is that wide
        return 1
    return float(scipy.stats.beta.ppf(_UPPER_END, mean * size, (1 - mean) * size))


def interval_by_people(errors: Mask, persons: "pd.Series[int]", clump: float) -> Interval:
    """`clustered_interval` for trials that each belong to one person."""
    person, people = persons.factorize()
    rate = float(errors.mean())
    # How many more errors each person made than the overall rate predicts.
    excess = np.bincount(person, errors) - rate * np.bincount(person)
    trials = len(errors)
    count = len(people)
    variance = np.sum(excess**2) / trials**2
    variance *= count / max(count - 1, 1)  # Bessel's correction
    return clustered_interval(rate, variance, trials, count, clump)


def mcnemar(first_correct: ArrayLike, second_correct: ArrayLike) -> McNemar:
    """McNemar's exact two-sided test on two methods' outcomes for the same probes."""
    # True is greater than False.
    wins = int(np.greater(first_correct, second_correct).sum())
    losses = int(np.less(first_correct, second_correct).sum())
    return McNemar(wins, losses, sign_test(wins, losses))


def sign_test(wins: int, losses: int) -> float:
    """The chance that tosses of a fair coin split at least so unevenly, in either direction."""
    one_tail = float(scipy.special.bdtr(min(wins, losses), wins + losses, 0.5))
    return min(2 * one_tail, 1.0)


def det(genuine: Scores, impostor: Scores) -> pd.DataFrame:
    """``threshold``, ``fmr`` and ``fnmr`` at each finite distance, after a row that rejects all."""
    values = np.unique(np.r_[-np.inf, genuine.values, impostor.values])
    thresholds = values[values < np.inf]
    fmr = impostor.share_within(thresholds)
    fnmr = genuine.share_beyond(thresholds)
    return pd.DataFrame({"threshold": thresholds, "fmr": fmr, "fnmr": fnmr})


def eer(genuine: Scores, impostor: Scores) -> float:
    """The equal error rate, as FVC2000 defines it.

    That is the mean of FMR and FNMR on the better side of their crossing. Where genuine and
    impostor scores tie at the crossing, choosing a side would flatter the method, so the two sides
    are interpolated.
    """
    if not (genuine and impostor):
        return np.nan
    curve = det(genuine, impostor)
    # A last point accepts everything, so that the two rates always cross.
    fmr = np.append(curve["fmr"], 1.0)
    fnmr = np.append(curve["fnmr"], 0.0)
    crossed = np.argmax(fmr >= fnmr)
    sides = [crossed - 1, crossed]
    fmr = fmr[sides]
    fnmr = fnmr[sides]
    scores_tie = np.ptp(fmr) and np.ptp(fnmr)  # both rates move at one threshold
    if scores_tie or fmr[1] == fnmr[1]:
        return float(np.interp(0, fmr - fnmr, fmr))
    return float(min(fmr + fnmr) / 2)


def threshold_at(impostor: Scores, fmr: float) -> float:
    """The largest threshold whose false-match rate is at most ``fmr``.

    NaN if the impostor scores are too few to show that rate: fewer than 1 / ``fmr``.
    """
    checks.rate("fmr", fmr)
    if len(impostor) * fmr < 1:
        return np.nan
    too_loose = bisect(impostor.values, fmr, key=impostor.share_within)  # type: ignore[arg-type]
    return math.nextafter(impostor.values[too_loose], -math.inf)


def fnmr_at(genuine: Scores, impostor: Scores, fmr: float) -> float:
    """The false non-match rate at `threshold_at`."""
    threshold = threshold_at(impostor, fmr)
    if np.isnan(threshold):
        return np.nan
    return float(genuine.share_beyond(threshold))


def d_prime(genuine: Scores, impostor: Scores) -> float:
    """Decidability: how far impostor distances lie above genuine ones, in standard deviations."""
    genuine_mean, genuine_variance = genuine.moments()
    impostor_mean, impostor_variance = impostor.moments()
    deviation = math.sqrt((genuine_variance + impostor_variance) / 2)
    if not deviation:
        return np.nan
    return (impostor_mean - genuine_mean) / deviation


def paper_far(labels: pd.Series, predicted: pd.Series) -> float:
    """Eqs. 9–12 of the ARP + SDH paper: the weighted share of other classes' probes a class drew.

    With equal classes and no failures it is FRR / (classes − 1). It is not a false-match rate.
    """
    sizes = labels.value_counts()
    wrong = predicted[predicted != labels]
    false_positives = wrong.value_counts().reindex(sizes.index, fill_value=0)
    far_of_class = false_positives / (len(labels) - sizes)
    return float((far_of_class * sizes / len(labels)).sum(skipna=False))
