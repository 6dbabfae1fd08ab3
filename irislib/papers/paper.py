"""What a paper is: its published figures, the rows that set ours beside them, and its verdict."""

import difflib
import json
import os
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

import pandas as pd

from irislib import paths
from irislib.datasets import KNOWN, Dataset
from irislib.errors import ParameterError
from irislib.evaluation import experiments
from irislib.output import Output
from irislib.papers.claims import NO_FIGURE, Claim, Verdict, deciding, judge, tally
from irislib.papers.judging import NOT_TESTED, rate_verdict
from irislib.papers.measurement import Measurement
from irislib.papers.published import Figure, read_published

_OURS = ("measured", "low", "high", "n")
COLUMNS = (*Figure._fields, *_OURS, "verdict", "counted")
_TYPES = {"table": "str", "rings": "Int64", "distance": "string", "n": "Int64"}
_TYPES |= dict.fromkeys(("published", "measured", "low", "high"), "float")


class Judged(NamedTuple):
    """What a paper's notebook leaves for the report, as ``published/<name>.json``."""

    title: str
    note: str
    verdict: Verdict
    rows: pd.DataFrame

    @classmethod
    def read(cls, path: Path) -> "Judged":
        title, note, (*headline, claims), rows = json.loads(path.read_bytes())
        verdict = Verdict._make([*headline, tuple(Claim(*claim) for claim in claims)])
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
        table = self.published[list(Figure._fields)]
        return list(map(Figure._make, table.astype(object).where(table.notna(), None).to_numpy()))

    @property
    def file(self) -> str:
        """Where a notebook leaves the paper's rows, within its output folder."""
        name = self._csv.parent.name if self._csv.stem == "published" else self._csv.stem
        return f"published/{name.replace('_', '-')}.csv"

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

    def shown(self, tables: pd.DataFrame | None = None) -> pd.DataFrame:
        """The paper's rows of a tables.csv, with the reference run's in place of those not run.

        It adds ``recorded``, ``made``, ``lower_is_better``, and the CSV's words for each figure.
        """
        rows = self._own(tables)
        before = self._own(experiments.recorded("tables.csv") if self._recorded else None)
        recorded = rows["measured"].isna() & before["measured"].notna()
        rows[recorded] = before[recorded]
        about = self.published[
            ["counted", "section", "figure", "claim", "where", "lower_is_better"]
        ]
        return rows.join(about).assign(recorded=recorded, made="")

    def verdict(self, rows: pd.DataFrame | None = None) -> Verdict:
        """What `conclude` makes of these rows alone.

        With no rows, one of irislib's own papers gives the whole verdict of the reference run.
        """
        if rows is None and self._recorded:
            source = "This verdict is recorded from an earlier run on the real images."
            return Judged.read(self._recorded).verdict._replace(source=source)
        return self.conclude(self.shown() if rows is None else rows)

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
        counted = [
            judge(row["claim"], row["where"], rows.loc[[at]])
            for at, row in rows[rows["counted"]].to_dict("index").items()
        ]
        claims = (*counted, *claims)
        main = counted or claims
        answer, decisive = deciding(main)
        parts = [f"{self.title} {answer}"]
        if decisive:
            if not decisive.adverse and any(claim.verdict == NOT_TESTED for claim in main):
                parts.append("as far as it was tested")
            parts.append(self.condition)
            evidence = f"{evidence or _summary(decisive, claims)} {self.evidence(rows)}"
        else:
            evidence = main[0].test if main else "None of its figures is counted."
        source = ""
        if sets := " and ".join(rows.loc[rows["recorded"], "dataset"].unique()):
            source = f"Our figures on {sets} are recorded from an earlier run."
        headline = ", ".join(filter(None, parts)) + "."
        verdict = Verdict(headline, " ".join(evidence.split()), source, claims)
        if out:
            judged = Judged(self.title, self.note, verdict, rows)
            Output.at(out).write(self.file.removesuffix("csv") + "json", judged.as_json())
        return verdict

    @cached_property
    def _csv(self) -> Path:
        path = Path(self.source).absolute()
        return path / "published.csv" if path.is_dir() else path

    @property
    def _recorded(self) -> Path | None:
        """The reference run's verdict. A paper from elsewhere has none, whatever its name."""
        path = (paths.REFERENCE / self.file).with_suffix(".json")
        return path if path.is_file() and self._csv.is_relative_to(paths.PACKAGE) else None

    def _published_on(self, data: Dataset) -> list[Figure]:
        return [figure for figure in self.figures if figure.dataset == (data.known or data.name)]

    def _refuse_misspelt_sets(self, datasets: list[Dataset]) -> None:
        """A set that no figure is on, beside a missing one of nearly its name, is a slip."""
        unused = {d.name.casefold(): d.name for d in datasets if not self._published_on(d)}
        given = {data.name for data in datasets}
        for name in sorted(set(self.published["dataset"]) - given - set(KNOWN)):
            near = difflib.get_close_matches(name.casefold(), unused, 1, 0.85)
            if near := near or [each for each in given if each.casefold() == name.casefold()]:
                raise ParameterError(
                    f"{self._csv} has figures on {name}, and the set here is named "
                    f"{unused.get(near[0], near[0])}. Write that in the CSV, or give that set."
                )

    def _own(self, tables: pd.DataFrame | None) -> pd.DataFrame:
        keys = list(Figure._fields)
        mine = self.rows({}).drop(columns="counted")
        if tables is None or tables.empty:
            return mine
        known = tables[mine.columns].astype(_TYPES).drop_duplicates(keys)
        return mine[keys].merge(known, "left").fillna({"verdict": NOT_TESTED})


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
    return f"{summary} Of its {len(claims)} claims: {tally(claims)}." if claims[1:] else summary
