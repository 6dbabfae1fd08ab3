"""Moved to `irislib.matching.audit`."""

from irislib.matching.audit import KINDS as KINDS
from irislib.matching.audit import audit as audit
