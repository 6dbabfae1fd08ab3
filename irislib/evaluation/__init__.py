"""Protocols, metrics and experiments, for any method."""

from irislib.evaluation import experiments, review, robustness, sessions
from irislib.evaluation.engine import evaluate, evaluate_many, evaluate_templates
from irislib.evaluation.gallery import Gallery
from irislib.evaluation.metrics import wilson
from irislib.evaluation.one_to_one import THRESHOLDS, Comparison, compare
from irislib.evaluation.protocols import Fold, Splits, split, split_by_person
from irislib.evaluation.result import Result, summarise
from irislib.evaluation.scoring import verify
from irislib.evaluation.standings import METHODS, Standings, best_method
from irislib.evaluation.verification import Gap, Verification

__all__ = [
    "METHODS",
    "THRESHOLDS",
    "Comparison",
    "Fold",
    "Gallery",
    "Gap",
    "Result",
    "Splits",
    "Standings",
    "Verification",
    "best_method",
    "compare",
    "evaluate",
    "evaluate_many",
    "evaluate_templates",
    "experiments",
    "review",
    "robustness",
    "sessions",
    "split",
    "split_by_person",
    "summarise",
    "verify",
    "wilson",
]
