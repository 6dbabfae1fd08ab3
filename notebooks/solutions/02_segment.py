"""Worked answers to the exercises of notebook 02."""

# %% Exercise 1
# The price: a peak narrower than the coarse step can be missed, so the coarse pass needs smoothing.
saving = (200 * 150) / (40 * 30 + 9 * 9)


# %% Exercise 2
def first_peak(responses, threshold):
    following = np.append(responses[1:], -np.inf)
    return int(np.argmax((responses > threshold) & (responses >= following)))


# %% Exercise 3
between = truth.limbus.disc(drawn.shape) & ~truth.pupil.disc(drawn.shape)
hidden = 1 - truth.mask[between].mean()
