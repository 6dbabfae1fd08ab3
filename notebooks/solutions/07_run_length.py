"""Worked solutions for 07_run_length. Each block replaces one exercise's cell."""

# %% Exercise 1
# Column by column: 1 1 | 2 | 1,  1 | 2 2 | 4,  3 | 2 2 | 4,  3 3 | 2 | 3,  3 | 4 | 2 | 4.
# That is four runs of two pixels and twelve of one.
long_run_emphasis = (4 * 2**2 + 12 * 1**2) / 16


# %% Exercise 2
def furthest(n):
    # The answer is √(n − 1), however far off the odd value is. Five images reach 2σ at most, and
    # it takes seven to pass 2.3σ, so on MMU the rule never drops anything.
    values = np.array([1.0] + [0.0] * (n - 1))
    return (values[0] - values.mean()) / values.std()


# %% Exercise 3
# One σ, pooled over all classes, says how much a feature varies between images of one eye.
# Its score is not strictly held out, since the probes informed the choice. A fair figure needs
# images that played no part in it, such as the other data sets of notebook 08.
mended = RunLength(spread="pooled")
