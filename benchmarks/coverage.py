"""How often the 95% intervals hold the truth, and the paired test raises a false alarm.

python -m benchmarks.coverage

It records its figures in coverage.csv, and writes the table of docs/verification.md from them.
"""

from collections.abc import Iterator
from itertools import product
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
from joblib import Parallel, delayed, parallel_config

from benchmarks.pages import DOCS, with_tables
from irislib import Dataset, Embeddings, IrisCode, load_dataset, verify
from irislib.evaluation import Verification, evaluate, metrics
from irislib.evaluation.scores import Scores

RECORD = Path(__file__).with_name("coverage.csv")
PAGE = DOCS / "verification.md"

DRAWS = 200  # sets for each case
FMR = 0.01
NOISES = 0.3, 0.55, 0.9  # of a good, a fair and a poor method

Row = dict[str, object]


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


def simulated(population: Population, people: int, draws: int) -> Row:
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


def simulated_cases() -> Iterator[tuple[str, Population, int]]:
    """Each case's row on the page, its population, and its number of people."""
    for people, noise, bad in product((10, 30, 100), NOISES, (0, 0.01, 0.02)):
        yield f"Simulated, {people} people", Population(noise, bad), people
    for people, noise in product((3, 8, 30), NOISES):
        sets = "3 to 30 people, nine in ten of whom blink once"
        yield sets, Population(noise, 0, blinking=0.9), people
    for people, noise, shots in product((3, 5), NOISES, (2, 5)):
        sets = "3 or 5 people with 2 or 5 images, a tenth of them bad"
        yield sets, Population(noise, 0.1, shots=shots), people


def of_ubiris(data: Dataset, protocol: str) -> Row:
    """Draws of 40 people, against the whole set's rates."""
    whole = evaluate(data, IrisCode(), protocol)
    people = whole.probes["label"].unique()
    rows = []
    for seed in range(1000, 1000 + DRAWS):
        chosen = np.random.default_rng(seed).choice(people, 40, replace=False)
        part = evaluate(data.subset(data.samples["label"].isin(chosen)), IrisCode(), protocol)
        low, high = part.interval
        rank1 = {"rank-1 held": low <= whole.crr <= high}
        rows.append(holds(part.verification, whole.eer, whole.fnmr_at(FMR)) | rank1)
    about = {"people": 40, "true EER": 100 * whole.eer}
    return about | dict(100 * pd.DataFrame(rows).mean())


def measure() -> pd.DataFrame:
    ubiris = load_dataset("ubiris-grey")  # first, so that its absence stops us at once
    cases = list(simulated_cases())
    measured = Parallel(-1)(delayed(simulated)(each, people, DRAWS) for _, each, people in cases)
    rows = [{"sets": sets} | row for (sets, _, _), row in zip(cases, measured, strict=True)]
    for protocol, name in [("kfold", "k-fold"), ("cross-session", "cross-session")]:
        rows.append({"sets": f"40 people of UBIRIS, {name}"} | of_ubiris(ubiris, protocol))
    return pd.DataFrame(rows)


def span(rates: pd.DataFrame) -> str:
    """The least and the greatest of some rates, as in 96–99.5."""
    measured = rates.melt()["value"].dropna()
    if measured.empty:
        return ""
    ends = sorted({measured.min(), measured.max()})
    return "–".join(f"{end:g}" for end in ends)


def page() -> str:
    """docs/verification.md, with its table as the record has it."""
    columns = {
        "EER held, %": ["EER held"],
        "FNMR at an FMR of 1% held, %": ["FNMR held"],
        "Rank-1 held, %": ["rank-1 held"],
        "False alarms of `against`, %": ["EER alarms", "FNMR alarms"],
    }
    rows = {
        sets: {heading: span(cases[rates]) for heading, rates in columns.items()}
        for sets, cases in pd.read_csv(RECORD).groupby("sets", sort=False)
    }
    return with_tables(PAGE, {"Sets": pd.DataFrame(rows).T})


if __name__ == "__main__":
    measure().round(2).to_csv(RECORD, index=False)
    PAGE.write_text(page(), encoding="utf-8")
    print(f"Written to {RECORD} and {PAGE}")
