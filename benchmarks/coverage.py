"""How often the 95% intervals hold the truth, and the paired test cries wolf.

python -m benchmarks.coverage [DRAWS]
"""

import sys
from collections.abc import Iterator
from itertools import product
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
from joblib import Parallel, delayed, parallel_config

from irislib import Dataset, Embeddings, IrisCode, load_dataset, verify
from irislib.datasets.known import present
from irislib.evaluation import Verification, evaluate, metrics
from irislib.evaluation.scores import Scores

FMR = 0.01
NOISES = 0.3, 0.55, 0.9  # of a good, a fair and a poor method


class Population(NamedTuple):
    """Eyes as points. Some people are harder than others, and a bad image fails or is noise.

    A share `blinking` of the people fail alike: each in just one image.
    """

    noise: float
    bad: float
    blinking: float = 0
    shots: int = 5

    def vectors(self, people: int, rng: np.random.Generator, eyes: int = 0) -> np.ndarray:
        """(people, shots, 16). Two calls with one seed for the `eyes` show the same people."""
        own = np.random.default_rng([eyes, people])
        centres, scales = own.normal(size=(people, 1, 16)), own.lognormal(0, 0.2, (people, 1, 1))
        points = centres + self.noise * scales * rng.normal(size=(people, self.shots, 16))
        luck = rng.random((people, self.shots, 1))
        points = np.where(luck < self.bad, rng.normal(size=points.shape), points)
        blinks = np.flatnonzero(rng.random(people) < self.blinking)
        points[blinks, rng.integers(self.shots, size=len(blinks))] = np.nan
        return np.where(luck < self.bad / 2, np.nan, points)

    def truth(self) -> tuple[float, float]:
        """The EER and the FNMR, from 300,000 people's pairs."""
        rng, same, other = np.random.default_rng(0), [], []
        for seed in range(3):
            points = self.vectors(100_000, rng, 10**6 + seed)
            same.append(np.linalg.norm(points[:, 0] - points[:, 1], axis=1))
            other.append(np.linalg.norm(points[1:, 0] - points[:-1, 1], axis=1))
        scores = [Scores.of(np.nan_to_num(np.concatenate(d), nan=np.inf)) for d in (same, other)]
        return metrics.eer(*scores), metrics.fnmr_at(*scores, FMR)

    def draw(self, people: int, seed: int) -> tuple[Dataset, Embeddings, Embeddings]:
        """A set, and two methods that are equally good."""
        labels = np.repeat(np.arange(people), self.shots).astype(str)
        ids = [str(number) for number in range(len(labels))]
        samples = pd.DataFrame({"id": ids, "label": labels, "session": 1, "path": Path("none")})
        rng = np.random.default_rng([seed, people, 1])
        one, other = (
            Embeddings(
                pd.DataFrame(self.vectors(people, rng, seed).reshape(-1, 16), ids), "euclidean"
            )
            for _ in range(2)
        )
        return Dataset("simulated", samples, tuple(ids)), one, other


def holds(check: Verification, eer: float, fnmr: float) -> dict[str, float]:
    (low, high), (least, most) = check.eer_interval, check.fnmr_interval(FMR)
    held = np.nan if np.isnan(least) else float(least <= fnmr <= most)  # too few pairs give none
    return {"EER held": low <= eer <= high, "FNMR held": held, "width": high - low}


def simulated(population: Population, people: int, draws: int) -> dict[str, object]:
    rows = []
    eer, fnmr = population.truth()
    for seed in range(1000, 1000 + draws):
        data, one, other = population.draw(people, seed)
        with parallel_config(n_jobs=1):
            check, rival = verify(data, one), verify(data, other)
        alarms = {
            "EER alarms": check.against(rival).p_value < 0.05,
            "FNMR alarms": check.against(rival, FMR).p_value < 0.05,
        }
        rows.append(holds(check, eer, fnmr) | alarms)
    about = population._asdict() | {"people": people, "true EER": 100 * eer}
    return about | dict(100 * pd.DataFrame(rows).mean())


def ubiris(draws: int) -> Iterator[dict[str, object]]:
    """Draws of 40 people, against the whole set's rates."""
    data = load_dataset("ubiris-grey")
    for protocol in ("kfold", "cross-session"):
        whole, rows = evaluate(data, IrisCode(), protocol), []
        people = whole.probes["label"].unique()
        for seed in range(1000, 1000 + draws):
            chosen = np.random.default_rng(seed).choice(people, 40, replace=False)
            part = evaluate(data.subset(data.samples["label"].isin(chosen)), IrisCode(), protocol)
            rank1 = {"rank-1 held": part.interval[0] <= whole.crr <= part.interval[1]}
            rows.append(holds(part.verification, whole.eer, whole.fnmr_at(FMR)) | rank1)
        about = {"case": f"UBIRIS, {protocol}", "people": 40, "true EER": 100 * whole.eer}
        yield about | dict(100 * pd.DataFrame(rows).mean())


if __name__ == "__main__":
    draws = int(sys.argv[1]) if sys.argv[1:] else 200
    cases = product(NOISES, (0, 0.01, 0.02), (10, 30, 100))
    sets = [(Population(noise, bad), people) for noise, bad, people in cases]
    cases = product(NOISES, (3, 8, 30))
    sets += [(Population(noise, 0, blinking=0.9), people) for noise, people in cases]
    cases = product(NOISES, (2, 5), (3, 5))
    sets += [(Population(noise, 0.1, shots=shots), people) for noise, shots, people in cases]
    rows = Parallel(-1)(delayed(simulated)(*each, draws) for each in sets)
    rows += ubiris(draws) if "ubiris-grey" in present() else []
    print(pd.DataFrame(rows).to_string(index=False, float_format="{:.4g}".format, na_rep="–"))
