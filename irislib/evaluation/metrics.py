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

# The allowance for one more clump of errors. Both numbers were set by simulation.
_SLIP_SHARE = 0.85  # with so much of a clump, a rate lies above the interval under 5% of the time
_FADING = 10  # among many errors one more matters less, at this pace


class McNemar(NamedTuple):
    """Probes that only the first method got right, those only the second did, and the p-value."""

    only_first: int
    only_second: int
    p_value: float


def wilson(successes: float, n: float, confidence: float = 0.95) -> tuple[float, float]:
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
    rate: float, variance: float, trials: int, people: int, slip: float
) -> tuple[float, float]:
    """A 95% interval for an error rate whose errors come in clumps.

    Each end is a quantile of a beta distribution with the rate's mean and variance. No sample
    shows the variance of a clump that it happened to miss, so the upper end allows for one more.
    People who happen to fail alike show no variance at all, so the interval is never narrower than
    Wilson's for that many independent `trials`.

    Parameters
    ----------
    slip
        How much one more clump would add to a rate of 0.
    """
    if people < 2:
        return 0.0, 1.0
    # The variance is itself estimated from these people, so Student's t widens it.
    variance *= (scipy.stats.t.ppf(0.975, people - 1) / scipy.stats.norm.ppf(0.975)) ** 2

    def upper(rate: float, more: float) -> float:
        mean = rate + more
        spread = variance + more**2
        if not 0 < mean < 1 or not spread:
            return min(mean, 1)
        size = min(mean * (1 - mean) / spread - 1, 1e8)  # SciPy gives NaN for a mere spike
        if size <= 0:
            return 1
        return float(scipy.stats.beta.ppf(0.975, mean * size, (1 - mean) * size))

    more = _SLIP_SHARE * min(slip, 0.5)
    low = 1 - upper(1 - rate, more * rate**_FADING)
    high = upper(rate, more * (1 - rate) ** _FADING)
    independent = wilson(round(rate * trials), trials)
    return min(low, independent[0], rate), max(high, independent[1], rate)


def interval_by_people(errors: Mask, persons: ArrayLike, slip: float) -> tuple[float, float]:
    """`clustered_interval` for trials that each belong to one person."""
    person = pd.factorize(np.asarray(persons))[0]
    rate = float(errors.mean())
    trials = np.bincount(person)
    failed = np.bincount(person, errors)
    variance = np.sum((failed - rate * trials) ** 2) / len(errors) ** 2
    variance *= len(trials) / max(len(trials) - 1, 1)
    return clustered_interval(rate, variance, len(errors), len(trials), slip)


def mcnemar(first_correct: ArrayLike, second_correct: ArrayLike) -> McNemar:
    """McNemar's exact two-sided test on two methods' outcomes for the same probes."""
    first = np.asarray(first_correct, bool)
    second = np.asarray(second_correct, bool)
    wins = int((first & ~second).sum())
    losses = int((second & ~first).sum())
    return McNemar(wins, losses, sign_test(wins, losses))


def sign_test(wins: int, losses: int) -> float:
    """The chance that tosses of a fair coin split at least so unevenly, in either direction."""
    return min(2 * float(scipy.special.bdtr(min(wins, losses), wins + losses, 0.5)), 1.0)


def det(genuine: Scores, impostor: Scores) -> pd.DataFrame:
    """``threshold``, ``fmr`` and ``fnmr`` at each finite distance, after a row that rejects all."""
    values = np.unique(np.r_[-np.inf, genuine.values, impostor.values])
    thresholds = values[values < np.inf]
    fmr, fnmr = impostor.share_within(thresholds), genuine.share_beyond(thresholds)
    return pd.DataFrame({"threshold": thresholds, "fmr": fmr, "fnmr": fnmr})


def eer(genuine: Scores, impostor: Scores) -> float:
    """The equal error rate, as FVC2000 defines it.

    That is the mean of FMR and FNMR on the better side of their crossing. Where genuine and
    impostor scores tie at the crossing, choosing a side would flatter the method, so the two sides
    are interpolated.
    """
    if not (len(genuine) and len(impostor)):
        return np.nan
    curve = det(genuine, impostor)
    fmr, fnmr = np.r_[curve["fmr"], 1.0], np.r_[curve["fnmr"], 0.0]
    # Keep the two thresholds between which the rates cross.
    after = int(np.argmax(fmr >= fnmr))
    sides = slice(after - 1, after + 1)
    fmr, fnmr = fmr[sides], fnmr[sides]
    scores_tie = fmr[0] != fmr[1] and fnmr[0] != fnmr[1]
    if scores_tie or fmr[1] == fnmr[1]:
        return float(np.interp(0, fmr - fnmr, fmr))
    return float((fmr + fnmr).min() / 2)


def threshold_at(impostor: Scores, fmr: float) -> float:
    """The largest threshold whose false-match rate is at most ``fmr``.

    NaN if the impostor scores are too few to show that rate: fewer than 1 / ``fmr``.
    """
    checks.rate("fmr", fmr)
    if len(impostor) * fmr < 1:
        return np.nan
    too_loose = bisect(impostor.values, fmr, key=lambda value: float(impostor.share_within(value)))
    return float(np.nextafter(impostor.values[too_loose], -np.inf))


def fnmr_at(genuine: Scores, impostor: Scores, fmr: float) -> float:
    """The false non-match rate at `threshold_at`."""
    threshold = threshold_at(impostor, fmr)
    return np.nan if np.isnan(threshold) else float(genuine.share_beyond(threshold))


def d_prime(genuine: Scores, impostor: Scores) -> float:
    """How far impostor distances lie above genuine ones, in pooled standard deviations, if any."""
    (near, near_variance) = genuine.moments()
    (far, far_variance) = impostor.moments()
    spread = np.sqrt((near_variance + far_variance) / 2)
    return float((far - near) / spread) if spread else np.nan


def paper_far(labels: pd.Series, predicted: pd.Series) -> float:
    """Eqs. 9–12 of the ARP + SDH paper: the weighted share of other classes' probes a class drew.

    With equal classes and no failures it is FRR / (classes − 1). It is not a false-match rate.
    """
    sizes = labels.value_counts()
    false_positives = predicted[predicted != labels].value_counts().reindex(sizes.index).fillna(0)
    far_of_class = false_positives / (len(labels) - sizes)
    return float((far_of_class * sizes / len(labels)).sum(skipna=False))
