"""Worked answers to the exercises of notebook 07b."""

# %% Exercise 1
# That is 88 × 5, so every image was a probe: either each was held out in turn, or the probes were
# the enrolled images themselves.
printed = (45.68, 98.64, 99.09)
probes_tested = next(
    n for n in range(1, 1000) if all(round(100 * round(r * n / 100) / n, 2) == r for r in printed)
)

# %% Exercise 2
# About one search in four would report over 99% for features that are worth 97%. Real subsets
# share features and miss the same images, so luck gains them less.
from scipy.stats import binom

lucky_chance = 1 - binom.sf(4, 450, 0.03) ** 120
