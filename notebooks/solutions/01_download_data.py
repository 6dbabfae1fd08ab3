"""Worked answers to the exercises of notebook 01."""

# %% Exercise 1
# Every other pair is an impostor pair, and those grow with the square of the number of classes.
sizes = data.samples.label.value_counts()
genuine_pairs = (sizes * (sizes - 1) // 2).sum()


# %% Exercise 2
# This undoes a lamp that changes the whole picture alike, but not a shadow across half of it.
def normalise(thumbnail):
    return (thumbnail - thumbnail.mean()) / thumbnail.std()
