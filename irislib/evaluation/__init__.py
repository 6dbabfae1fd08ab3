"""Protocols, metrics and experiments, for any method."""

from irislib.evaluation import experiments, review, robustness
from irislib.evaluation.identification.engine import evaluate, evaluate_many, evaluate_templates
from irislib.evaluation.identification.result import Result
from irislib.evaluation.metrics import wilson
from irislib.evaluation.protocols import Fold, Splits, split, split_by_person
from irislib.evaluation.standings import METHODS, Standings, best_method, summarise
from irislib.evaluation.verification.rates import Gap, Rate, Verification
from irislib.evaluation.verification.scoring import verify
from irislib.matching.gallery import Gallery
from irislib.matching.one_to_one import THRESHOLDS, Comparison, compare

__all__ = [
    "METHODS",
    "THRESHOLDS",
    "Comparison",
    "Fold",
    "Gallery",
    "Gap",
    "Rate",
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
    "split",
    "split_by_person",
    "summarise",
    "verify",
    "wilson",
]
