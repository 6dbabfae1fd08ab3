"""Worked answers to the exercises of notebook 06b."""

# %% Exercise 1
# It has 77% of the Manhattan distance. Squaring leaves the other three with almost no say.
share = 100**2 / (100**2 + 3 * 10**2)
