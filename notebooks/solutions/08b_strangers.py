"""Worked answers to the exercises of notebook 08b."""

# %% Exercise 1
# σ² is inversely proportional to the number of coins, so half as many make σ larger by √2.
half_hidden_sigma = 0.03 * 2**0.5


# %% Exercise 2
def threshold_for(impostors, fmr):
    # Round down: one more would exceed the rate. With few impostors the threshold rests on a
    # handful of them, and the next set of strangers will give another.
    allowed = int(fmr * len(impostors))
    return np.sort(impostors)[allowed - 1]
