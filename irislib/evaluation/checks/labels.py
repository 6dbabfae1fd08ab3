"""Moved to `irislib.matching.labels`."""

from irislib.matching.labels import confirm_labels as confirm_labels
