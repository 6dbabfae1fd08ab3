"""The run-length paper's experiments and our controls, each measured under two protocols."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pandas as pd

from irislib._support.arrays import Floats, Integers, Mask
from irislib.datasets import Dataset
from irislib.errors import DatasetError
from irislib.evaluation.experiments import title
from irislib.evaluation.metrics import mcnemar, wilson
from irislib.evaluation.protocols import Fold, split
from irislib.methods.run_length import ALL_FEATURES, RunLength
from irislib.methods.run_length.model import (
    FLOOR,
    ClassTemplates,
    Labels,
    identified,
)
from irislib.methods.run_length.search import SIZES, best_subsets
from irislib.pipeline.stages import encode_all

PROTOCOLS = ("resubstitution", "kfold")
PAPER = RunLength()
VARIANT = RunLength(features=ALL_FEATURES, spread="pooled")
PAPER_SUBSETS = ((16,), (8, 15), (1, 10, 15), (1, 4, 9, 10))
QSTEPS = (2, 3, 4, 6, 8, 16, 32, 64)
MUS = (0, 2, 5, 10, 20)

_ALL = RunLength(features=ALL_FEATURES)
_ENCODINGS = [
    *(RunLength(qstep=qstep) for qstep in QSTEPS),
    RunLength(enhancement="global"),
    RunLength(enhancement="none"),
]


class _Trial(NamedTuple):
    """A model, with the positions and the templates of the probes that it is to recognise."""

    model: ClassTemplates
    positions: Integers
    probes: Floats


@dataclass(frozen=True, eq=False)
class Study:
    """Experiments on one data set, each of which changes one thing in the method as published.

    Each returns a row for every ``setting`` and ``protocol``, with ``hits`` out of ``n`` probes,
    and ``measured``, ``low`` and ``high`` in per cent. An image that cannot be segmented is a miss,
    and so is a tie. μ is chosen in each fold's gallery, as ``evaluate`` would choose it, except
    that `readings` and the searches choose it once for all 16 features.
    """

    data: Dataset

    def qsteps(self) -> pd.DataFrame:
        """The paper's Figure 3, for its four features."""
        return pd.DataFrame(
            self._row(str(qstep), protocol, self._trials(protocol, RunLength(qstep=qstep)))
            for protocol in PROTOCOLS
            for qstep in QSTEPS
        )

    def single_features(self) -> pd.DataFrame:
        """The paper's Figure 4: each feature alone."""
        return self._subsets([(feature,) for feature in ALL_FEATURES])

    def combinations(self) -> pd.DataFrame:
        """The subsets that the paper found best, and the best that a search of each gallery finds.

        ``chosen`` lists the subsets that the searches found, fold by fold.
        """
        templates, rows = self._templates[PAPER], []
        for protocol in PROTOCOLS:
            trials = self._trials(protocol, _ALL)
            found = [
                best_subsets(
                    replace(PAPER, mu=trial.model.mu),
                    templates[fold.gallery],
                    self._labels[fold.gallery],
                    resubstitution=protocol == "resubstitution",
                )
                for fold, trial in zip(self._folds[protocol], trials, strict=True)
            ]
            for size, subsets in zip(SIZES, zip(*found, strict=True), strict=True):
                narrowed = [_only(t, subset) for t, subset in zip(trials, subsets, strict=True)]
                row = self._row(f"best {size} of 16", protocol, narrowed)
                rows.append(row | {"chosen": " ".join(map(_joined, subsets))})
        named = self._subsets(PAPER_SUBSETS).assign(chosen="")
        return pd.concat([named, pd.DataFrame(rows)], ignore_index=True)

    def weights(self) -> pd.DataFrame:
        """Fixed values of μ against no weights at all, for the paper's method and for our variant.

        ``p`` is McNemar's test against "no weights", which ignores the noise mask when matching.
        """
        noiseless = self._templates[PAPER].copy()
        noiseless[:, 0] = 0
        rows = []
        for name, method in {"as published": PAPER, "our variant": VARIANT}.items():
            for protocol in PROTOCOLS:
                fixed = replace(method, mu=0)
                plain = self._trials(protocol, fixed, noiseless)
                trials = self._trials(protocol, fixed)
                settings = {"no weights": plain} | {
                    f"μ = {mu}": [t._replace(model=replace(t.model, mu=mu)) for t in trials]
                    for mu in MUS
                }
                baseline = self._correct(plain)
                for setting, each in settings.items():
                    p = mcnemar(self._correct(each), baseline).p_value
                    row = self._row(setting, protocol, each)
                    rows.append({"method": name} | row | {"p": float(f"{p:.2g}")})
        return pd.DataFrame(rows)

    def controls(self) -> pd.DataFrame:
        """The paper's method beside Gaussian noise in place of its features, and other spreads."""
        noise = self._templates[PAPER].copy()
        noise[:, 1:] = np.random.default_rng(0).standard_normal(noise[:, 1:].shape)
        noise[:, 0] = 0  # the lids' shape says something about the person
        rows = []
        for protocol in PROTOCOLS:
            settings = {
                "as published": self._trials(protocol, PAPER),
                "noise for features": self._trials(protocol, PAPER, templates=noise),
                f"σ floor {FLOOR / 10:g}": self._trials(protocol, PAPER, floor=FLOOR / 10),
                f"σ floor {FLOOR * 5:g}": self._trials(protocol, PAPER, floor=FLOOR * 5),
                "pooled σ": self._trials(protocol, replace(PAPER, spread="pooled")),
                "all 16 features": self._trials(protocol, _ALL),
                "all 16, pooled σ": self._trials(protocol, VARIANT),
            }
            rows += [self._row(name, protocol, trials) for name, trials in settings.items()]
        return pd.DataFrame(rows)

    def readings(self) -> pd.DataFrame:
        """Each feature alone under other readings of the text, named in the column ``reading``.

        The paper's weakest feature scores 45.68% and its strongest 98.64%. Does any reading?
        """
        rows = []
        for protocol in PROTOCOLS:
            usual = self._trials(protocol, _ALL)
            unenhanced = self._trials(protocol, replace(_ALL, enhancement="none"))
            readings = {
                "the class's σ": usual,
                "pooled σ": self._trials(protocol, VARIANT),
                "the probe's σ": list(map(_with_probe_sigma, usual)),
                "global stretch": self._trials(protocol, replace(_ALL, enhancement="global")),
                "no stretch": unenhanced,
                "no stretch, the probe's σ": list(map(_with_probe_sigma, unenhanced)),
            }
            for reading, trials in readings.items():
                for feature in ALL_FEATURES:
                    alone = [_only(trial, (feature,)) for trial in trials]
                    rows.append({"reading": reading} | self._row(str(feature), protocol, alone))
        return pd.DataFrame(rows)

    @cached_property
    def _labels(self) -> Labels:
        return self.data.samples["label"].to_numpy(np.str_)

    @cached_property
    def _templates(self) -> dict[RunLength, Floats]:
        """Each encoding's templates, with NaN for an image that failed."""
        failed = np.full((17, 60), np.nan, np.float32)
        return {
            method: np.array([failed if each is None else each for each in encoded.templates])
            for method, encoded in zip(_ENCODINGS, encode_all(self.data, _ENCODINGS), strict=True)
        }

    @cached_property
    def _probe_counts(self) -> dict[str, int]:
        return {p: sum(len(fold.probes) for fold in split(self.data, p)) for p in PROTOCOLS}

    @cached_property
    def _folds(self) -> dict[str, list[Fold]]:
        """Each protocol's folds, without the images that failed."""
        acquired = np.flatnonzero(np.isfinite(self._templates[PAPER][:, 0, 0]))
        folds = {
            protocol: [
                Fold(gallery, np.intersect1d(fold.probes, acquired))
                for fold in split(self.data, protocol)
                if len(gallery := np.intersect1d(fold.gallery, acquired))
            ]
            for protocol in PROTOCOLS
        }
        if not all(folds.values()):
            raise DatasetError(
                f"Too few images of {self.data.name} could be segmented to enrol anyone. "
                "Notebook 02 lists the reasons."
            )
        return folds

    def _trials(
        self,
        protocol: str,
        method: RunLength,
        templates: Floats | None = None,
        floor: float = FLOOR,
    ) -> list[_Trial]:
        templates = (
            self._templates[replace(method.encoding, features=PAPER.features)]
            if templates is None
            else templates
        )
        settings = tuple(method.features), method.spread, method.weights, method.mu
        return [
            _Trial(
                ClassTemplates.fit(templates[gallery], self._labels[gallery], *settings),
                probes,
                templates[probes],
            )
            for gallery, probes, _ in self._folds[protocol]
        ]

    def _subsets(self, subsets: Sequence[tuple[int, ...]]) -> pd.DataFrame:
        return pd.DataFrame(
            self._row(_joined(subset), protocol, self._trials(protocol, RunLength(subset)))
            for protocol in PROTOCOLS
            for subset in subsets
        )

    def _correct(self, trials: list[_Trial]) -> Mask:
        correct = np.zeros(len(self.data), np.bool_)
        for model, positions, probes in trials:
            genuine = self._labels[positions, None] == model.labels
            correct[positions] = identified(model.distances(probes), genuine)
        return correct

    def _row(self, setting: str, protocol: str, trials: list[_Trial]) -> dict[str, object]:
        hits, n = int(self._correct(trials).sum()), self._probe_counts[protocol]
        measured, low, high = (round(100 * rate, 2) for rate in (hits / n, *wilson(hits, n)))
        names = {"dataset": title(self.data), "setting": setting, "protocol": protocol}
        return {**names, "hits": hits, "n": n, "measured": measured, "low": low, "high": high}


def _joined(subset: tuple[int, ...]) -> str:
    return "+".join(map(str, subset))


def _only(trial: _Trial, subset: tuple[int, ...]) -> _Trial:
    return trial._replace(model=trial.model.only(subset))


def _with_probe_sigma(trial: _Trial) -> _Trial:
    """For one feature, its σ over the probe's blocks scales all classes alike, as 1 would."""
    return trial._replace(model=replace(trial.model, spreads=np.ones_like(trial.model.spreads)))
