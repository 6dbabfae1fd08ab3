"""Worked answers to the exercises of notebook 08c."""


# %% Exercise 1
def mist(image, eye, level):
    # Mist raises the mean and lowers the contrast, and ARP + SDH relies on both.
    return np.round(image + (255 - image) * (level / 100)).astype(np.uint8)


# %% Exercise 2
# The search must reach past the tilt, since the two heads were not quite upright to begin with.
# It takes longer, and every extra turn is one more lucky try for a stranger.
tolerant = irislib.IrisCode(rotation=45)
