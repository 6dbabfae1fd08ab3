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
from irislib.evaluation import experiments, wilson
from irislib.output import Output
from irislib.papers.claims import AGREES, FAILS, NOT_RUN, Claim, Verdict, agreeing, inside, judge
from irislib.papers.published import Figure, read_published


class Measurement(NamedTuple):
    """A fraction from 0 to 1, its 95% interval, and the number of trials behind it."""

    measured: float
    low: float
    high: float
    n: int


COLUMNS = (*Figure._fields, *Measurement._fields, "verdict", "counted")
_TYPES = {"table": "str", "rings": "Int64", "distance": "string", "n": "Int64"}
_TYPES |= dict.fromkeys(("published", "measured", "low", "high"), "float")


def proportion(count: int, n: int) -> Measurement:
    """``count`` out of ``n``, with its Wilson interval."""
    return Measurement(count / n, *wilson(count, n), n)


class Judged(NamedTuple):
    """What a paper's notebook leaves for the report, as ``published/<name>.json``."""

    title: str
    note: str
    verdict: Verdict
    rows: pd.DataFrame

    @classmethod
    def read(cls, path: Path) -> "Judged":
        title, note, (*headline, claims), rows = json.loads(path.read_bytes())
        verdict = Verdict._make([*headline, tuple(map(Claim._make, claims))])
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
        What a reader of the tables should know.
    """

    source: str | os.PathLike[str]
    title: str
    measure: Callable[[Dataset, list[Figure]], Iterable[Measurement]]
    evidence: Callable[[pd.DataFrame], str] = lambda rows: ""
    note: str = ""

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
            if len(found) != len(own) or not all(map(_is_measurement, found)):
                raise ParameterError(
                    f"measure returned {found} for the {len(own)} figures on {data.name}. Return a "
                    "Measurement for each, with the rate and its interval as fractions from 0 to 1."
                )
            measured |= zip(own, found, strict=True)
        rows = self.rows(measured)
        if out:
            Output.at(out).write(self.file, rows)
        self._save(shown := self.shown(rows), self.verdict(shown), out)
        return shown

    def rows(self, measured: Mapping[Figure, Measurement]) -> pd.DataFrame:
        """The paper's rows of tables.csv, in per cent. What was not measured is "not run"."""
        ours = [_in_per_cent(figure, measured.get(figure)) for figure in self.figures]
        rows = self.published.join(pd.DataFrame(ours, columns=Measurement._fields)).astype(_TYPES)
        worse = (rows["measured"] > rows["published"]) == rows["lower_is_better"]
        rows["verdict"] = worse.map({True: "worse", False: "better"})
        rows.loc[inside(rows["published"], rows["low"], rows["high"]), "verdict"] = "matches"
        rows.loc[rows["measured"].isna(), "verdict"] = NOT_RUN
        return rows[list(COLUMNS)]

    def shown(self, tables: pd.DataFrame | None = None) -> pd.DataFrame:
        """The paper's rows of a tables.csv, with the reference run's in place of those not run.

        It adds the columns ``recorded``, ``section``, ``figure`` and ``lower_is_better``.
        """
        reference = experiments.recorded("tables.csv") if self._recorded else None
        rows, before = self._own(tables), self._own(reference)
        recorded = rows["measured"].isna() & before["measured"].notna()
        rows[recorded] = before[recorded]
        about = self.published[["counted", "section", "figure", "lower_is_better"]]
        return rows.join(about).assign(recorded=recorded)

    def verdict(self, rows: pd.DataFrame | None = None) -> Verdict:
        """The verdict on the rows of `shown`, in which each counted figure is a claim.

        irislib's own papers have claims that need more than these rows. Their notebooks judge
        those and `conclude`, and this returns what they concluded in the reference run.
        """
        if self._recorded:
            source = "This verdict is recorded from an earlier run on the real images."
            return Judged.read(self._recorded).verdict._replace(source=source)
        rows = self.shown() if rows is None else rows
        counted, claims, sentences = rows[rows["counted"]], [], []
        for at, row in zip(counted.index, counted.to_dict("records"), strict=True):
            findings = agreeing(rows.loc[[at]], "measured")
            claims.append(claim := judge(row["figure"], f"{row['published']:g}", AGREES, findings))
            if claim.verdict == FAILS:
                sentences.append(
                    f"For {claim.claim} it reports {claim.published}%, and we get {claim.ours}, "
                    f"which is {row['verdict']}."
                )
        answer = "does not reproduce as published" if sentences else "reproduces"
        if len(absent := counted.loc[counted["verdict"] == NOT_RUN, "dataset"]):
            answer += "" if sentences else ", as far as it was run"
            answer = "is not judged" if len(absent) == len(counted) else answer
            sentences.append(
                f"Not every figure on {', '.join(absent.unique())} was measured. That needs a set "
                "of just that name, and a known set must be whole."
            )
        added = self.evidence(rows) if len(absent) < len(counted) else ""
        evidence = " ".join([*sentences, added]).strip()
        return Verdict(f"{self.title} {answer}.", evidence, "", tuple(claims))

    def conclude(
        self, rows: pd.DataFrame, claims: Iterable[Claim], evidence: str, out: str | Path = ""
    ) -> Verdict:
        """Replace the verdict in `out` with one on claims of your own, the main claim first."""
        claims, source = tuple(claims), ""
        if len(sets := rows.loc[rows["recorded"], "dataset"].unique()):
            source = f"Our figures on {' and '.join(sets)} are recorded from an earlier run."
        answer = f"{self.title}'s main claim {claims[0].verdict}."
        answer = f"{self.title} is not judged." if claims[0].verdict == NOT_RUN else answer
        verdict = Verdict(answer, " ".join(evidence.split()), source, claims)
        self._save(rows, verdict, out)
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

    def _save(self, rows: pd.DataFrame, verdict: Verdict, out: str | Path) -> None:
        if out:
            judged = Judged(self.title, self.note, verdict, rows)
            Output.at(out).write(self.file.removesuffix("csv") + "json", judged.as_json())

    def _own(self, tables: pd.DataFrame | None) -> pd.DataFrame:
        keys, mine = list(Figure._fields), self.rows({}).drop(columns="counted")
        if tables is None or tables.empty:
            return mine
        known = tables[mine.columns].astype(_TYPES).drop_duplicates(keys)
        return mine[keys].merge(known, "left").fillna({"verdict": NOT_RUN})


def _is_measurement(found: object) -> bool:
    """NaN passes: it stands for a rate that the scores are too few to show."""
    return isinstance(found, Measurement) and not any(x < 0 or x > 1 for x in found[:3])


def _in_per_cent(figure: Figure, found: Measurement | None) -> tuple[float | None, ...]:
    if found is None or any(map(pd.isna, found[:3])):
        return None, None, None, None
    decimals = 2 if figure.published >= 1 else 4
    return *(round(100 * float(value), decimals) for value in found[:3]), found.n
