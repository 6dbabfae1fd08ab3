"""Worked answers to the exercises of notebook 07c."""

# %% Exercise 1
# The mean has variance 1/5. That adds to a new number's distance, and comes off a member's. Over
# hundreds of features, so steady a lead picks the right class every time.
share = (1 - 1 / 5) / (1 + 1 / 5)
