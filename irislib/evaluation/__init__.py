"""Protocols, metrics and experiments, for any method."""

from irislib.evaluation.engine import evaluate, evaluate_many, evaluate_templates
from irislib.evaluation.gallery import Gallery
from irislib.evaluation.protocols import Fold, Splits, split, split_by_person
from irislib.evaluation.result import Result, summarise

__all__ = [
    "Fold",
    "Gallery",
    "Result",
    "Splits",
    "evaluate",
    "evaluate_many",
    "evaluate_templates",
    "split",
    "split_by_person",
    "summarise",
]
