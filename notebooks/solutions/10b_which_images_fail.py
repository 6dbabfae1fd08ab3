"""Worked answers to the exercises of notebook 10b."""

# %% Exercise 1
# So a curve's axis, which counts pairs, runs about twice as fast as the share of images.
pairs_lost = 1 - 0.9**2

# %% Exercise 2
# At best, every dropped pair was an error.
best_fnmr = (300 - 200) / (1000 - 200)
