"""Worked answers to the exercises of notebook 04."""

# %% Exercise 1
# The differences are 0, 0, 2 and 2.
homogeneity = 0.5 / (1 + 0**2) + 0.5 / (1 + 2**2)


# %% Exercise 2
# Variance is (spread + contrast) / 2 and correlation is (spread - contrast) / 2.
def rebuild_contrast(table):
    return table["variance"] - table["correlation"]


# %% Exercise 3
# Kept rings, sectors, channels, statistics.
length = (6 - 2) * 18 * 3 * 7


# %% Exercise 4
# It is contrast with |j| for j², so a single bright highlight moves it less.
def eight_statistics(p_s, p_d):
    j = np.arange(-255, 256)
    return statistics(p_s, p_d) | {"dissimilarity": p_d @ np.abs(j)}
