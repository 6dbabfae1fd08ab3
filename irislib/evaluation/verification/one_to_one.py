"""Moved to `irislib.matching.one_to_one`."""

from irislib.matching.one_to_one import THRESHOLDS as THRESHOLDS
from irislib.matching.one_to_one import judge as judge
from irislib.matching.one_to_one import photographs as photographs
