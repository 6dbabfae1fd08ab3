"""Worked answers to the exercises of notebook 00."""


# %% Exercise 1
# The freckle keeps its fraction of the way from the pupil to the limbus.
def moved(radius, before, after):
    fraction = (radius - before) / (1 - before)
    return after + fraction * (1 - after)


# %% Exercise 2
# A fine rate for verification is a poor one for a search.
chance = 1 - (1 - 1 / 1000) ** 500
