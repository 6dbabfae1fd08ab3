"""Worked answers to the exercises of notebook 09."""

# %% Exercise 1
# Person and side join into the label, such as 031/left.
their_pattern = r"P(?P<person>\d+)-(?P<side>left|right)-visit(?P<session>\d+)-(?P<shot>\d+)"

# %% Exercise 2
# n >= 0.99 (n + 1.96²), so n >= 99 × 1.96². Shots of one eye are not independent: get more.
probes_needed = int(np.ceil(99 * 1.96**2))
