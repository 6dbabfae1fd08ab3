"""Learn, check and extend iris recognition."""

from irislib import source  # noqa: F401  (first, to fingerprint the code before it is loaded)
from irislib.evaluation import Gallery, evaluate, evaluate_many

__all__ = ["Gallery", "evaluate", "evaluate_many"]
