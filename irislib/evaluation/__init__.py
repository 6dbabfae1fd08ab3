"""Protocols, metrics and experiments, for any method."""

from irislib.evaluation import experiments, robustness
from irislib.evaluation import review as review
from irislib.evaluation.identification.engine import evaluate, evaluate_many, evaluate_templates
from irislib.evaluation.identification.result import Result
from irislib.evaluation.metrics import wilson as wilson
from irislib.evaluation.protocols import Fold, Splits, split, split_by_person
from irislib.evaluation.standings import METHODS as METHODS
from irislib.evaluation.standings import Standings, best_method, summarise
from irislib.evaluation.verification.rates import Gap, Rate, Verification
from irislib.evaluation.verification.scoring import verify
from irislib.matching.gallery import Gallery as Gallery
from irislib.matching.one_to_one import THRESHOLDS as THRESHOLDS
from irislib.matching.one_to_one import Comparison
from irislib.matching.one_to_one import compare as compare

__all__ = [
    "Comparison",
    "Fold",
    "Gap",
    "Rate",
    "Result",
    "Splits",
    "Standings",
    "Verification",
    "best_method",
    "evaluate",
    "evaluate_many",
    "evaluate_templates",
    "experiments",
    "robustness",
    "split",
    "split_by_person",
    "summarise",
    "verify",
]
