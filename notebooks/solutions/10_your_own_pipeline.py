"""Worked answers to the exercises of notebook 10."""


# %% Exercise 1
# Each part of a fold may be positions, ids or, as here, a boolean for every sample.
def one_image(images):
    later = images.samples["label"].duplicated()
    return [(~later, later)]


# %% Exercise 2
# That only makes one false match expected. A trustworthy rate needs some thirty times the pairs.
eyes_needed = next(n for n in range(2, 10_000) if n * (n - 1) // 2 >= 1_000_000)
