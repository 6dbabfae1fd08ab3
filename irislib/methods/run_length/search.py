"""The exhaustive search for the best one, two, three and four run-length features."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import combinations

import numpy as np

from irislib._support import checks
from irislib._support.arrays import Floats, Integers
from irislib._support.jit import compiled
from irislib.datasets import Dataset
from irislib.images import Picture
from irislib.methods.run_length import ALL_FEATURES, RunLength
from irislib.methods.run_length.model import ClassTemplates, Labels, inner_folds
from irislib.segmentation import Eye

SIZES = (1, 2, 3, 4)
EVERY_SUBSET = [subset for size in SIZES for subset in combinations(ALL_FEATURES, size)]
_ALL = RunLength(ALL_FEATURES)
# Each subset as four features. Feature 0, which adds nothing to a distance, pads the short ones.
_MEMBERS = np.array([(*subset, 0, 0, 0)[:4] for subset in EVERY_SUBSET])


def score_subsets(
    method: RunLength, templates: Floats, labels: Labels, *, resubstitution: bool = False
) -> dict[tuple[int, ...], int]:
    """How many of these samples each of `EVERY_SUBSET` recognises.

    Subsets are scored by cross-validation among the samples or, with ``resubstitution``, on
    templates that contain their probes. The method gives ``spread`` and ``mu``; if ``mu`` is None
    it is chosen once, on these samples.
    """
    mu = method.enrol(templates, labels).mu if method.mu is None else method.mu
    complete = replace(method, features=ALL_FEATURES, mu=mu)
    everything = np.ones(len(labels), np.bool_)
    folds = [(everything, everything)] if resubstitution else inner_folds(labels)
    hits = np.zeros(len(EVERY_SUBSET), np.int64)
    for gallery, probes in folds:
        model = complete.enrol(templates[gallery], labels[gallery])
        hits += subset_hits(model, templates[probes], labels[probes])
    return dict(zip(EVERY_SUBSET, hits.tolist(), strict=True))


def best_subset(
    hits: Mapping[tuple[int, ...], int], size: int, *, worst: bool = False
) -> tuple[int, ...]:
    """The subset of this size with the most of `score_subsets`'s hits, or else the fewest.

    Among equals, the lowest-numbered features win.
    """
    pick = min if worst else max
    return pick(combinations(ALL_FEATURES, size), key=hits.__getitem__)


@dataclass(frozen=True)
class BestFeatures:
    """The run-length method with the search inside enrolment, where no probe can steer it."""

    size: int
    resubstitution: bool = False
    encoding = ()  # no parameter changes a template

    def __post_init__(self) -> None:
        checks.one_of("size", self.size, SIZES)

    def profile(self, data: Dataset) -> str:
        """As `RunLength`'s."""
        return _ALL.profile(data)

    def encode(self, image: Picture, eye: Eye) -> Floats:
        """As `RunLength`'s."""
        return _ALL.encode(image, eye)

    def enrol(self, templates: Sequence[Floats], labels: Sequence[str]) -> ClassTemplates:
        """Choose μ for all 16 features, and then the best subset, whose ``features`` it keeps."""
        samples = np.asarray(templates)
        names = np.asarray(labels, np.str_)
        model = _ALL.enrol(samples, names)
        method = replace(_ALL, mu=model.mu)
        hits = score_subsets(method, samples, names, resubstitution=self.resubstitution)
        return model.only(best_subset(hits, self.size))


def subset_hits(model: ClassTemplates, probes: Floats, labels: Labels) -> Integers:
    """How many probes each of the `EVERY_SUBSET` recognises, for a model of all 16 features.

    Eq. 12 is a sum over features, so 16 distance matrices serve all 2516 subsets.
    """
    by_feature = model.distances_by_feature(probes)
    with_feature_0 = np.insert(by_feature, 0, 0, axis=2)
    enrolled, own = np.nonzero(labels[:, None] == model.labels)
    return _count_hits(with_feature_0[enrolled], own, _MEMBERS)


@compiled
def _count_hits(distances: Floats, own: Integers, subsets: Integers) -> Integers:
    """`distances` is (probes, classes, features), and `own` is each probe's class."""
    hits = np.zeros(len(subsets), np.int64)
    for probe, own_class in enumerate(own):
        # By how much each rival lies further off than the probe's own class.
        margins = distances[probe] - distances[probe, own_class]
        margins[own_class] = np.inf
        for index in range(len(subsets)):
            a, b, c, d = subsets[index]
            for rival in range(len(margins)):
                lead = margins[rival, a] + margins[rival, b] + margins[rival, c] + margins[rival, d]
                if lead <= 0:
                    break
            else:  # no rival came as near
                hits[index] += 1
    return hits
