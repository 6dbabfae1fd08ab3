"""Worked answers to the exercises of notebook 06."""

# %% Exercise 1
missed = round(1204 * (1 - 0.9601))

# %% Exercise 2
# All five: they differ by four images at most. Only a paired test on the authors' own
# predictions could show that the number of rings matters.
manhattan = rows.query("table == 'III' and distance == 'manhattan'")["published"]
low, high = wilson(1204 - missed, 1204)
inside = manhattan.between(100 * low, 100 * high).sum()

# %% Exercise 3
# Just about the size of UPOL: a smaller set could not show 99%, however good the method.
probes_needed = next(n for n in range(1, 1000) if wilson(n, n)[0] >= 0.99)
