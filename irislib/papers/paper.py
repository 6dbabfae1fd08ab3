"""What a paper is: its published figures, the rows that set ours beside them, and its verdict."""

import json
import os
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from difflib import SequenceMatcher
from functools import cached_property
from itertools import product, starmap
from pathlib import Path
from typing import NamedTuple

import pandas as pd

from irislib import paths
from irislib.datasets import KNOWN, Dataset
from irislib.errors import ParameterError
from irislib.output import Output
from irislib.papers.claims import NO_FIGURE, Claim, Verdict, deciding, judge_rate, tally
from irislib.papers.judging import NOT_TESTED, rate_verdict
from irislib.papers.measurement import Measurement
from irislib.papers.published import FIGURE_COLUMNS, Figure, read_published

_OURS = ["measured", "low", "high", "n"]
COLUMNS = (*FIGURE_COLUMNS, *_OURS, "verdict", "counted")
_WORDS = ["section", "figure", "claim", "where", "lower_is_better"]
# A column that is empty throughout would otherwise have no type.
_TYPES = {
    "table": "str", "rings": "Int64", "distance": "string", "n": "Int64",
    "published": "float", "measured": "float", "low": "float", "high": "float",
}  # fmt: skip
_NEARLY_ITS_NAME = 0.85  # difflib's ratio: one wrong letter in seven


class Judged(NamedTuple):
    """What a paper's notebook leaves for the report, as ``published/<name>.json``."""

    title: str
    note: str
    verdict: Verdict
    rows: pd.DataFrame

    @classmethod
    def read(cls, path: Path) -> "Judged":
        title, note, (answer, evidence, source, claims), rows = json.loads(path.read_bytes())
        verdict = Verdict(answer, evidence, source, tuple(starmap(Claim, claims)))
        return cls(title, note, verdict, pd.DataFrame(rows).astype(_TYPES))

    def as_json(self) -> bytes:
        rows = json.loads(self.rows.to_json(orient="records"))
        return f"{json.dumps([self.title, self.note, self.verdict, rows], indent=1)}\n".encode()


@dataclass(frozen=True)
class Paper:
    """A paper whose figures are measured again.

    Attributes
    ----------
    source
        Its CSV, or a folder that holds ``published.csv``. The manual lists the columns.
    title
        Its name, as it would begin a sentence.
    measure
        Given a set and the figures that were published on it, returns a `Measurement` for each.
    evidence
        Given the rows of `shown`, returns sentences to add to the headline.
    note
        The report's description of it: its authors, its method, and what you tuned.
    condition
        What you had to assume, as it would end the sentence "It reproduces, …".
    """

    source: str | os.PathLike[str]
    title: str
    measure: Callable[[Dataset, list[Figure]], Iterable[Measurement]]
    evidence: Callable[[pd.DataFrame], str] = lambda rows: ""
    note: str = ""
    condition: str = ""

    @cached_property
    def published(self) -> pd.DataFrame:
        """Its CSV, with defaults for the columns that it leaves out."""
        return read_published(self._csv)

    @cached_property
    def figures(self) -> list[Figure]:
        """Every figure that the paper's text gives, once for each reading of it."""
        table = self.published[FIGURE_COLUMNS].astype(object)
        return [Figure(*row) for row in table.where(table.notna(), None).to_numpy()]

    @property
    def file(self) -> str:
        """Where a notebook leaves the paper's rows, within its output folder."""
        return f"{self._stem}.csv"

    def fits(self, data: Dataset) -> bool:
        """Whether this is one of the paper's sets. A known set must be whole and uncorrected."""
        if data.known and (not data.whole or "pupil_x" in data.samples):
            return False
        return bool(self._published_on(data))

    def reproduce(self, datasets: Iterable[Dataset], out: str | Path = "") -> pd.DataFrame:
        """Measure what these sets allow, and return it as `shown`.

        The rows and their `verdict` are written into `out`, where a run's report finds them.
        """
        datasets = list(datasets)
        self._refuse_misspelt_sets(datasets)
        measured: dict[Figure, Measurement] = {}
        for data in filter(self.fits, datasets):
            own = self._published_on(data)
            found = list(self.measure(data, own))
            sound = [isinstance(each, Measurement) and each.is_sound() for each in found]
            if len(found) != len(own) or not all(sound):
                raise ParameterError(
                    f"measure returned {found} for the {len(own)} figures on {data.name}. Return a "
                    "Measurement for each: a rate inside its interval, as fractions from 0 to 1."
                )
            measured |= zip(own, found, strict=True)
        rows = self.rows(measured)
        if out:
            Output.at(out).write(self.file, rows)
        made = [measured[figure].made if figure in measured else "" for figure in self.figures]
        shown = self.shown(rows).assign(made=made)
        self.conclude(shown, out=out)
        return shown

    def rows(self, measured: Mapping[Figure, Measurement]) -> pd.DataFrame:
        """The paper's rows of tables.csv, in per cent."""
        ours = [in_per_cent(figure, measured.get(figure)) for figure in self.figures]
        rows = self.published.join(pd.DataFrame(ours, columns=_OURS)).astype(_TYPES)
        rates = rows[["published", "measured", "low", "high"]].to_numpy()
        rows["verdict"] = [rate_verdict(*each) for each in rates]
        rows.loc[~rows["comparable"], "verdict"] = NOT_TESTED
        return rows[list(COLUMNS)]

    def shown(self, rows: pd.DataFrame) -> pd.DataFrame:
        """The paper's `rows`, with the reference run's in place of those that were not measured.

        It adds ``recorded``, ``made``, ``lower_is_better``, and the CSV's words for each figure.
        """
        rows = rows.join(self.published[_WORDS]).assign(recorded=False, made="")
        if reference := self._reference:
            earlier = rows[FIGURE_COLUMNS].merge(reference.rows, "left")
            stands_in = rows["measured"].isna() & earlier["measured"].notna()
            rows.update(earlier.loc[stands_in, [*_OURS, "verdict"]])
            rows["recorded"] = stands_in
        return rows

    def verdict(self, rows: pd.DataFrame | None = None) -> Verdict:
        """What `conclude` makes of these rows alone.

        With no rows, one of irislib's own papers gives the whole verdict of the reference run.
        """
        if rows is not None:
            return self.conclude(rows)
        if reference := self._reference:
            source = "This verdict is recorded from an earlier run on the real images."
            return reference.verdict._replace(source=source)
        return self.conclude(self.reproduce([]))

    def conclude(
        self,
        rows: pd.DataFrame,
        claims: Iterable[Claim] = (),
        evidence: str = "",
        out: str | Path = "",
    ) -> Verdict:
        """Judge the paper, and leave the verdict in `out` for the report.

        Parameters
        ----------
        rows
            From `reproduce`. Each counted figure is a main claim, and the headline rests on these.
        claims
            Its other claims, from `judge`, `judge_contest` and `judge_as_good`. The headline rests
            on them only if no figure is counted.
        evidence
            The headline's words, in place of the usual ones.
        """
        counted = rows[rows["counted"]].to_dict("records")
        rates = [judge_rate(row["claim"], row["where"], row) for row in counted]
        claims = (*rates, *claims)
        main = rates or claims
        answer, decisive = deciding(main)
        headline = f"{self.title} {answer}"
        if decisive:
            if not decisive.adverse and any(claim.verdict == NOT_TESTED for claim in main):
                headline += ", as far as it was tested"
            if self.condition:
                headline += f", {self.condition}"
            evidence = f"{evidence or _summary(decisive, claims)} {self.evidence(rows)}"
        elif main:
            evidence = main[0].test  # it says why nothing was tested
        else:
            evidence = "None of its figures is counted."
        evidence = " ".join(evidence.split())  # a notebook's text comes in several lines

        source = ""
        if sets := " and ".join(rows.loc[rows["recorded"], "dataset"].unique()):
            source = f"Our figures on {sets} are recorded from an earlier run."
        verdict = Verdict(f"{headline}.", evidence, source, claims)
        if out:
            judged = Judged(self.title, self.note, verdict, rows)
            Output.at(out).write(f"{self._stem}.json", judged.as_json())
        return verdict

    @cached_property
    def _csv(self) -> Path:
        path = Path(self.source).absolute()
        return path / "published.csv" if path.is_dir() else path

    @property
    def _stem(self) -> str:
        name = self._csv.stem
        if name == "published":
            name = self._csv.parent.name
        return f"published/{name.replace('_', '-')}"

    @property
    def _reference(self) -> Judged | None:
        """What the reference run found. A paper from elsewhere has none, whatever its name."""
        path = paths.REFERENCE / f"{self._stem}.json"
        if self._csv.is_relative_to(paths.PACKAGE) and path.is_file():
            return Judged.read(path)
        return None

    def _published_on(self, data: Dataset) -> list[Figure]:
        return [figure for figure in self.figures if figure.dataset == (data.known or data.name)]

    def _refuse_misspelt_sets(self, datasets: list[Dataset]) -> None:
        """A set that no figure is on, beside a missing one of nearly its name, is a slip."""
        missing = set(self.published["dataset"]).difference(KNOWN, (data.name for data in datasets))
        for name, data in product(sorted(missing), datasets):
            likeness = SequenceMatcher(None, name.casefold(), data.name.casefold()).ratio()
            if likeness == 1 or (likeness >= _NEARLY_ITS_NAME and not self._published_on(data)):
                raise ParameterError(
                    f"{self._csv} has figures on {name}, and the set here is named {data.name}. "
                    "Write that in the CSV, or give that set."
                )


def in_per_cent(figure: Figure, found: Measurement | None) -> tuple[float | None, ...]:
    """A measurement as tables.csv has it. One that gave no number keeps its count of trials."""
    if found is None:
        return None, None, None, None
    rates = [found.measured, found.low, found.high]
    if any(map(pd.isna, rates)):
        return None, None, None, found.n
    decimals = 2 if figure.published >= 1 else 4
    return *(round(100 * float(rate), decimals) for rate in rates), found.n


def _summary(decisive: Claim, claims: tuple[Claim, ...]) -> str:
    summary = f"On “{decisive.claim}” it reports {decisive.published}%. We get {decisive.ours}%."
    if decisive.published == NO_FIGURE:
        summary = f"“{decisive.claim}” is {decisive.verdict}. {decisive.test}"
    count = len(claims)
    if count > 1:
        summary += f" Of its {count} claims: {tally(claims)}."
    return summary
