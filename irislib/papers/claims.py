"""A paper's claims, each judged from measured figures, and the verdict that they add up to."""

import re
from collections import Counter
from collections.abc import Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from irislib.display.tables import literal, p_text
from irislib.errors import ParameterError
from irislib.evaluation.metrics import sign_test
from irislib.papers.judging import (
    CONTRADICTED,
    HIGHER,
    INCONCLUSIVE,
    LOWER,
    NOT_TESTED,
    REPRODUCED,
    as_good_verdict,
    contest_verdict,
    paired_gap,
    rate_gap,
)

NO_FIGURE = "–"
_WORST_FIRST = [CONTRADICTED, INCONCLUSIVE, REPRODUCED]


class Claim(NamedTuple):
    """One line of a verdict, all in words.

    Attributes
    ----------
    verdict
        "reproduced", "higher", "lower", "inconclusive", "contradicted" or "not tested".
    test
        How that follows from the figures.
    where
        The part of the paper that makes the claim.
    adverse
        Whether the verdict counts against the paper. A higher error rate does.
    """

    claim: str
    published: str
    ours: str
    verdict: str
    test: str
    where: str = ""
    adverse: bool = False

    def markdown(self) -> str:
        """The claim, its verdict and the reason."""
        return f"{_text(self.claim)}: **{_text(self.verdict)}**. {_text(self.test)}"

    def _repr_markdown_(self) -> str:
        return self.markdown()


class Verdict(NamedTuple):
    """A paper's headline, a note if any of its figures are recorded, and its claims."""

    answer: str
    evidence: str
    source: str = ""
    claims: tuple[Claim, ...] = ()

    def __str__(self) -> str:
        return f"{self.answer} {self.evidence} {self.source}".strip()

    def headline(self) -> str:
        """The answer and its evidence, in Markdown."""
        return f"**{_text(self.answer)}** {_text(self.evidence)}"

    def markdown(self) -> str:
        """The headline, and under it the table of claims."""
        lines = ["| Claim | Verdict | Published | Ours | Why |", "|---|---|---|---|---|"]
        for claim in self.claims:
            cited = f"{claim.claim} ({claim.where})" if claim.where else claim.claim
            cells = [cited, claim.verdict, claim.published, claim.ours, claim.test]
            lines.append("| {} | **{}** | {} | {} | {} |".format(*map(_text, cells)))
        return "\n".join([self.headline(), "", *lines])

    def _repr_markdown_(self) -> str:
        return f"{self.markdown()}\n\n{self.source}"


def judge(claim: str, where: str, figure: pd.DataFrame) -> Claim:
    """Judge a claim that a rate has its published value.

    Parameters
    ----------
    claim, where
        The claim in words, and the part of the paper that makes it.
    figure
        One row of what `Paper.reproduce` returns.
    """
    if len(figure) != 1 or "lower_is_better" not in figure:
        raise ParameterError(
            f"{claim!r} needs one row of what Paper.reproduce returns, and got {len(figure)}. "
            "Pick it by name, as in rows.query(\"measure == 'eer'\")."
        )
    (row,) = figure.to_dict("records")
    return judge_rate(claim, where, row)


def judge_rate(claim: str, where: str, row: dict[Any, Any]) -> Claim:
    """`judge`, for a row that is known to be one of a paper's."""
    published = row["published"]
    ours = row["measured"]
    verdict = row["verdict"]
    if verdict == NOT_TESTED:
        return Claim(claim, f"{published:g}", NO_FIGURE, verdict, _why_not_tested(row), where)
    form = ".1f" if published >= 10 else ".3g"  # a small error rate needs its decimals
    least, most = rate_gap(published, ours, row["low"], row["high"])
    test = f"Ours minus theirs lies between {least:+z{form}} and {most:+z{form}} points."
    worse = HIGHER if row["lower_is_better"] else LOWER
    return Claim(claim, f"{published:g}", f"{ours:{form}}", verdict, test, where, verdict == worse)


def _why_not_tested(row: dict[Any, Any]) -> str:
    dataset = row["dataset"]
    if pd.isna(row["n"]):
        return f"It needs a set named {dataset}. A known set must be whole and uncorrected."
    if pd.isna(row["measured"]):
        cause = row["made"] or "The pairs may be too few, or the method may give no distances."
        return f"Measuring it on {dataset} gave no number. {cause}"
    return "The published figure rates another program."


def judge_contest(
    claim: str, where: str, table: pd.DataFrame, favourite: object, *, worst: bool = False
) -> Claim:
    """Judge a claim that one setting is the best, or the `worst`.

    It is reproduced if that setting clearly beats every rival, and contradicted if a rival clearly
    beats it.

    Parameters
    ----------
    table
        Rows of ``experiments.cross`` or ``against_first``, in any order, that were measured with
        the `favourite` first. The probes of several data sets are pooled.
    """
    if table.empty:
        return Claim(claim, NO_FIGURE, NO_FIGURE, NOT_TESTED, "It was not measured.", where)
    _require_counts(claim, table)
    rivals = table[table["setting"] != table["against"]]
    if set(rivals["against"]) != {str(favourite)}:
        raise ParameterError(
            f"{claim!r} needs rivals that were each set against {favourite!r}. List it first when "
            "you measure them."
        )
    favourites_rate = rivals["rank1"] - rivals["change"]
    rivals = rivals.assign(weighted_rate=favourites_rate * rivals["probes"])
    pooled = rivals.groupby("setting")[["weighted_rate", "probes", "gained", "lost"]].sum()
    # The favourite wins a probe that its rival loses. To be the worst, it must do the opposite.
    wins = pooled["lost"]
    losses = pooled["gained"]
    if worst:
        wins, losses = losses, wins
    verdicts = wins.combine(losses, partial(contest_verdict, rivals=len(pooled)))
    # The claim stands or falls with its hardest contest.
    verdict = min(verdicts, key=_WORST_FIRST.index)
    leads = wins - losses
    closest = leads[verdicts == verdict].idxmin()
    weighted_rate = pooled["weighted_rate"][closest]
    probes, gained, lost = (int(pooled[name][closest]) for name in ("probes", "gained", "lost"))
    test = (
        f"Of {probes} probes, {lost} are recognised only by “{favourite}”, and "
        f"{gained} only by its closest rival, “{closest}” "
        f"({p_text(sign_test(gained, lost))})."
    )
    ours = f"{weighted_rate / probes:.1f}"
    return Claim(claim, NO_FIGURE, ours, verdict, test, where, verdict == CONTRADICTED)


def judge_as_good(claim: str, where: str, table: pd.DataFrame) -> Claim:
    """Judge a claim that a setting does about as well as the one that it was set against.

    Parameters
    ----------
    table
        That setting's row of ``experiments.cross``, ``against_first`` or ``robustness.curves``.
        With a row for each of several data sets, their probes are pooled.
    """
    if table.empty:
        return Claim(claim, NO_FIGURE, NO_FIGURE, NOT_TESTED, "It was not measured.", where)
    _require_counts(claim, table)
    settings = table.filter(["setting", "method", "disturbance", "level"]).drop_duplicates()
    if len(settings) > 1:
        raise ParameterError(f"{claim!r} is about one setting. Pick its rows by name.")
    gained, lost, probes = table[["gained", "lost", "probes"]].sum()
    ours = np.average(table["rank1"], weights=table["probes"])
    before = ours - 100 * (gained - lost) / probes
    least, most = paired_gap(gained, lost, probes)
    test = (
        f"On {probes} probes the rate goes from {before:.1f} to {ours:.1f}, a change of between "
        f"{least:+z.1f} and {most:+z.1f} points."
    )
    verdict = as_good_verdict(gained, lost, probes)
    adverse = verdict in (LOWER, CONTRADICTED)
    return Claim(claim, NO_FIGURE, f"{ours:.1f}", verdict, test, where, adverse)


def _require_counts(claim: str, table: pd.DataFrame) -> None:
    if "gained" not in table:
        raise ParameterError(
            f"{claim!r} needs the probes that each setting gained and lost. Give rows of "
            "experiments.cross, with rank-1 as its measure."
        )


def deciding(claims: Sequence[Claim]) -> tuple[str, Claim | None]:
    """What some claims say of their paper, and the one that decides it. The worst outcome leads."""
    tested = [claim for claim in claims if claim.verdict != NOT_TESTED]
    outcomes = {
        "does not reproduce": [claim for claim in tested if claim.adverse],
        "needs more images to be judged": [c for c in tested if c.verdict == INCONCLUSIVE],
        "reproduces": [claim for claim in tested if claim.verdict == REPRODUCED],
        "does better here than it reports": tested,
    }
    for answer, found in outcomes.items():
        if found:
            return answer, found[0]
    return "is not judged", None


def tally(claims: Sequence[Claim]) -> str:
    """How many claims got each verdict, such as "2 reproduced, 1 lower"."""
    counts = Counter(claim.verdict for claim in claims)
    return ", ".join(f"{count} {verdict}" for verdict, count in counts.most_common())


def _text(text: str) -> str:
    """Words that Markdown shows as typed. It escapes less than `literal`, for a README."""
    return re.sub(r"[\\`*_\[\]<>|$&~\n]", lambda found: literal(found[0]), text)
