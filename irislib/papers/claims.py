"""A paper's claims, each judged from measured figures by a stated test, and its verdict."""

import re
from typing import Any, NamedTuple

import pandas as pd

from irislib.display import literal
from irislib.evaluation import wilson

HOLDS, FAILS, NOT_RUN = "holds", "does not hold", "not run"
ROUNDING = 0.005
"""A published percentage may lie this far from the rate that its authors measured."""

AGREES = "The published figure lies inside our 95% interval."
LEADS = "It clearly wins at least half of the comparisons, and clearly loses none."


class Claim(NamedTuple):
    """One line of a verdict, all in words. ``test`` says how ``verdict`` follows from ``ours``."""

    claim: str
    published: str
    ours: str
    verdict: str
    test: str


class Verdict(NamedTuple):
    """A paper's headline, a note if any of its figures are recorded, and its claims."""

    answer: str
    evidence: str
    source: str = ""
    claims: tuple[Claim, ...] = ()

    def __str__(self) -> str:
        return f"{self.answer} {self.evidence} {self.source}".strip()

    def markdown(self, *, tests: bool = True) -> str:
        """The headline, and under it the table of claims."""
        columns = Claim._fields if tests else Claim._fields[:-1]
        lines = [[name.capitalize() for name in columns], ["---"] * len(columns)]
        for claim in self.claims:
            cells = {name: _text(getattr(claim, name)) for name in columns}
            lines.append([*(cells | {"verdict": f"**{cells['verdict']}**"}).values()])
        table = "\n".join(f"| {' | '.join(line)} |" for line in lines)
        return f"**{_text(self.answer)}** {_text(self.evidence)}\n\n{table}"

    def _repr_markdown_(self) -> str:
        return f"{self.markdown()}\n\n{self.source}"


def judge(claim: str, published: str, test: str, findings: pd.DataFrame) -> Claim:
    """Judge a claim under each reading of the paper that was tried.

    Parameters
    ----------
    findings
        A row for each figure that bears on it: ``ours`` in words, and whether it ``passed`` the
        `test`. A column ``reading`` may name the readings, as in "with scaling". A reading
        passes if all of its rows do.

    Returns
    -------
    Claim
        It holds if every reading passes, and "holds only" under those that pass if some do.
    """
    if findings.empty:
        return Claim(claim, published, "–", NOT_RUN, test)
    readings = findings.assign(reading=findings.get("reading", "")).groupby("reading", sort=False)
    passed = readings["passed"].all()
    verdict = f"holds only {', or '.join(passed.index[passed])}" if passed.any() else FAILS
    ours = (f"{' and '.join(rows['ours'])} {name}".strip() for name, rows in readings)
    return Claim(claim, published, "; ".join(ours), HOLDS if passed.all() else verdict, test)


def agreeing(rates: pd.DataFrame, column: str = "rank1") -> pd.DataFrame:
    """Findings for `AGREES`, from a rate in per cent with ``low``, ``high`` and ``published``.

    Where ``probes`` gives their number, it says if a single image would change the outcome.
    """
    rates, texts = rates.dropna(subset=column), []
    for row in rates.to_dict("records"):
        form = ".1f" if row["published"] >= 10 else ".3g"
        text = f"{row[column]:{form}} ({row['low']:{form}}–{row['high']:{form}})"
        texts.append(text.replace(")", "; one image decides)") if _is_narrow(row, column) else text)
    passed = inside(rates["published"], rates["low"], rates["high"])
    return rates.assign(ours=texts, passed=passed)


def leading(rates: pd.DataFrame, *, worst: bool = False) -> pd.DataFrame:
    """Findings for `LEADS`: is a setting the best, or the `worst`, among its rivals?

    `rates` stacks tables of ``experiments.cross`` that have that setting first, one for each
    ``dataset`` and any ``reading``. A comparison is clear if McNemar's p is under 0.05.
    """
    findings = []
    for name, rows in rates.assign(reading=rates.get("reading", "")).groupby("reading", sort=False):
        first = ~rows["dataset"].duplicated()
        rivals = rows[~first]
        lead = rivals["change"] if worst else -rivals["change"]
        wins, losses = (((rivals["p"] < 0.05) & side).sum() for side in (lead > 0, lead < 0))
        nearest = rivals.groupby("dataset", sort=False)["rank1"].agg("min" if worst else "max")
        pairs = zip(rows.loc[first, "rank1"], nearest, strict=True)
        ours = " and ".join(f"{own:.1f} against {rival:.1f}" for own, rival in pairs)
        findings.append((name, ours, 2 * wins >= len(rivals) and not losses))
    return pd.DataFrame(findings, columns=["reading", "ours", "passed"])


def inside(published: pd.Series, low: pd.Series, high: pd.Series) -> pd.Series:
    """Whether each published percentage lies in our interval, rounding aside."""
    return published.between(low - ROUNDING, high + ROUNDING)


def _is_narrow(row: dict[Any, Any], column: str) -> bool:
    if "probes" not in row:
        return False
    n = int(row["probes"])
    hits = round(row[column] * n / 100)
    ends = 100 * pd.DataFrame([wilson(k, n) for k in (hits - 1, hits, hits + 1) if 0 <= k <= n])
    return inside(pd.Series(row["published"], ends.index), ends[0], ends[1]).nunique() > 1


def _text(text: str) -> str:
    """Words that Markdown shows as typed."""
    return re.sub(r"[\\`*_\[\]<>|$&~\n]", lambda found: literal(found[0]), text)
