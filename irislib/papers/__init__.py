"""A folder for each paper: its published figures, how each is measured, and its charts."""

import importlib
import pkgutil

from irislib.papers.paper import Figure, Measurement, Paper, Verdict, proportion

__all__ = ["Figure", "Measurement", "Paper", "Verdict", "all_papers", "proportion"]


def all_papers() -> list[Paper]:
    """The ``PAPER`` of each folder here, in alphabetical order."""
    folders = (found.name for found in pkgutil.iter_modules(__path__) if found.ispkg)
    return [importlib.import_module(f"{__name__}.{name}").PAPER for name in sorted(folders)]
