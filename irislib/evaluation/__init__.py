"""Protocols, metrics, and the comparison with the published tables."""

from irislib.evaluation.engine import evaluate, evaluate_many, evaluate_templates
from irislib.evaluation.gallery import Gallery
from irislib.evaluation.protocols import Fold, split
from irislib.evaluation.result import Result, summarise

__all__ = [
    "Fold",
    "Gallery",
    "Result",
    "evaluate",
    "evaluate_many",
    "evaluate_templates",
    "split",
    "summarise",
]
