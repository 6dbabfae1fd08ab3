"""Worked answers to the exercises of notebook 05."""

# %% Exercise 1
# All 1205 mistakes land in some column, and every column has the same weight and divisor.
# Less than half a percent, for a classifier that is never right.
useless_far = 100 * (5 / 1205) * 1205 / (1205 - 5)


# %% Exercise 2
# A probe without a template has an infinite rank, so it stays a miss.
def top_three(ranks):
    return (ranks <= 3).mean()


# %% Exercise 3
# The correct eye is at 0.9 by either distance. This stranger is at 2 by Manhattan, 0.45 by Euclid.
stranger_gaps = [0.1] * 20
