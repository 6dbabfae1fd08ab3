"""Worked answers to the exercises of notebook 09."""

# %% Exercise 1
# Person and side join into the label, such as 031/left.
their_pattern = r"P(?P<person>\d+)-(?P<side>left|right)-visit(?P<session>\d+)-(?P<shot>\d+)"


# %% Exercise 2
def without_slips(images):
    # A slip is an error in the labels. A blink is an image that the system will really meet, so
    # dropping it would flatter every method.
    slips = irislib.audit(images).query("kind in ['misfiled', 'copy']")
    return images.subset(~images.samples["id"].isin(slips["id"]))
