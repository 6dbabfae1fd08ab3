"""Moved to `irislib.matching.one_to_one`."""

from irislib.matching.one_to_one import THRESHOLDS as THRESHOLDS
