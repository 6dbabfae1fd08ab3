"""Run methods under a protocol."""

from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from itertools import islice
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from irislib._support import parallel
from irislib._support.arrays import Floats, Integers
from irislib.datasets import Dataset
from irislib.errors import ParameterError
from irislib.evaluation.checks.labels import confirm_labels
from irislib.evaluation.identification.result import Result
from irislib.evaluation.index import Index
from irislib.evaluation.protocols import (
    Fold,
    Protocol,
    Splits,
    hold_out_copies,
    members,
    people,
    plan,
)
from irislib.evaluation.verification.scoring import Trial
from irislib.methods.base import Method, Template, bind
from irislib.pipeline.copies import copy_groups
from irislib.pipeline.stages import Encoded, encode_all
from irislib.segmentation import Segmenter

CANDIDATES = 5
_PROBES_PER_TASK = 400
_Columns = dict[str, ArrayLike]


def evaluate(
    data: Dataset, method: Method, protocol: Protocol = "kfold", segmenter: Segmenter | None = None
) -> Result:
    """Segment, encode, enrol and probe.

    Parameters
    ----------
    data
        From ``load_dataset``.
    method
        Anything with ``encode`` and ``enrol``.
    protocol
        ``"kfold"``, ``"cross-session"`` or ``"resubstitution"``, or splits of your own; see
        ``evaluation.split``.
    segmenter
        A profile's name, or a function from an image to an `Eye`. By default, the method's own
        profile for this set. Circles that the set's listing gives come before either.

    Examples
    --------
    >>> import irislib
    >>> result = irislib.evaluate(irislib.load_dataset("synthetic"), irislib.IrisCode())
    >>> list(result.predictions)
    ['id', 'label', 'predicted', 'distance']
    """
    return evaluate_many(data, [method], protocol, segmenter)[0]


def evaluate_many(
    data: Dataset,
    methods: Iterable[Method],
    protocol: Protocol = "kfold",
    segmenter: Segmenter | None = None,
) -> list[Result]:
    """Evaluate several methods, decoding and segmenting each image once for them all."""
    name, folds = plan(data, protocol)
    labels = data.samples["label"].to_numpy()
    if not any(set(labels[fold.gallery]) & set(labels[fold.probes]) for fold in folds):
        raise ParameterError(
            "No probe's eye is in its gallery, so none can be recognised. To keep training and "
            "testing apart, use split_by_person, and evaluate on its second set."
        )
    confirm_labels(data)
    needed, trial = members(folds), Trial.of(data, protocol, name, folds)
    encoded = encode_all(trial.data, methods, segmenter)
    if not encoded:
        return []
    digests = np.full(len(data.samples), "", object)
    digests[needed] = copy_groups(trial.data, encoded[0].digests)
    runs = [_Run(each, needed) for each in encoded]
    return _evaluate(data, runs, trial, hold_out_copies(data, name, folds, list(digests)))


def evaluate_templates(
    data: Dataset,
    method: Method,
    templates: Sequence[Template | None],
    protocol: Protocol = "kfold",
    *,
    folds: Sequence[Fold] | None = None,
) -> Result:
    """Run a protocol on ready templates, for controls and parameter searches.

    Parameters
    ----------
    templates
        One for each row of ``data.samples``, or None for a failure.
    folds
        Galleries and probes of your own, as if passed as the protocol.
    """
    if len(templates) != len(data.samples):
        raise ParameterError(
            f"templates has {len(templates)} items: give one, or None, for each of "
            f"the {len(data.samples)} samples."
        )
    if folds is not None:
        protocol = Splits("custom" if protocol == "kfold" else str(protocol), folds)
    name, folds = plan(data, protocol)
    confirm_labels(data)
    needed, trial = members(folds), Trial.of(data, protocol, name, folds)
    given = [templates[position] for position in needed]
    failed = trial.data.samples[[each is None for each in given]]
    failures = failed[["id", "label"]].assign(reason="no template")
    run = _Run(Encoded(bind(method, data), given, failures, list(trial.data.digests)), needed)
    return _evaluate(data, [run], trial, hold_out_copies(data, name, folds))[0]


class _Run(NamedTuple):
    """A method's templates of the images at some positions of a data set."""

    encoded: Encoded
    positions: Integers


class _Images(NamedTuple):
    """The acquired images among some positions of a data set."""

    positions: Integers
    labels: list[str]
    templates: list[Template]


class _Task(NamedTuple):
    method: Method
    gallery: _Images
    probes: _Images
    strangers: _Images


class _Found(NamedTuple):
    """What one task leaves behind. Its tables are plain columns, since pandas holds the GIL."""

    probes: list[_Columns]
    candidates: list[_Columns]
    strangers: list[Floats]


def _evaluate(data: Dataset, runs: list[_Run], trial: Trial, folds: Sequence[Fold]) -> list[Result]:
    labels = data.samples["label"].tolist()
    tasks = [[task for fold in folds for task in _tasks(run, fold, labels)] for run in runs]
    found = parallel.run(_search, [task for own in tasks for task in own], "Comparing")
    probed = np.sort(np.concatenate([fold.probes for fold in folds]))
    probes = data.samples.assign(person=people(data)).iloc[probed]
    results = [
        _result(trial, probes, run, islice(found, len(own)))
        for run, own in zip(runs, tasks, strict=True)
    ]
    next(found, None)  # lets joblib and the progress bar finish
    return results


def _tasks(run: _Run, fold: Fold, labels: list[str]) -> Iterator[_Task]:
    templates = dict(zip(run.positions.tolist(), run.encoded.templates, strict=True))

    def acquired(positions: Integers) -> _Images:
        kept = [at for at in positions.tolist() if templates[at] is not None]
        own = [templates[at] for at in kept]
        return _Images(np.array(kept, np.intp), [labels[at] for at in kept], own)

    gallery = acquired(fold.gallery)
    if gallery.labels:
        parts = 1 + len(fold.probes) // _PROBES_PER_TASK
        for probes, strangers in zip(
            np.array_split(fold.probes, parts), np.array_split(fold.strangers, parts), strict=True
        ):
            yield _Task(run.encoded.method, gallery, acquired(probes), acquired(strangers))


def _search(task: _Task) -> _Found:
    gallery, probes = task.gallery, task.probes
    index = Index.enrol(task.method, gallery.templates, gallery.labels)
    entries_are_images = index.labels.tolist() == gallery.labels
    entries = gallery.positions if entries_are_images else np.full(len(index.labels), -1)
    rows, candidates = [], []
    for block in index.blocks(probes.templates, probes.labels):
        positions = probes.positions[block.rows]
        rank, classes, distances = index.rank(block, CANDIDATES)
        mate, to_mate = block.nearest(genuine=True)
        rival, to_rival = block.nearest(genuine=False)
        comparable = distances < np.inf
        columns: _Columns = {
            "position": positions,
            "predicted": np.where(comparable[:, 0], index.classes[classes[:, 0]], ""),
            "distance": np.where(comparable[:, 0], distances[:, 0], np.nan),
            "rank": rank,
            "genuine": to_mate,
            "impostor": to_rival,
            "mate": np.where(to_mate < np.inf, entries[mate], -1),
            "rival": np.where(to_rival < np.inf, entries[rival], -1),
        }
        rows.append(columns)
        row, place = np.nonzero(comparable)
        listed: _Columns = {
            "position": positions[row],
            "rank": place + 1,
            "candidate": index.classes[classes[comparable]],
            "distance": distances[comparable],
        }
        candidates.append(listed)
    strangers = index.blocks(task.strangers.templates, task.strangers.labels)
    nearest = [block.distances.min(axis=1) for block in strangers]
    return _Found(rows, candidates, nearest)


def _result(trial: Trial, samples: pd.DataFrame, run: _Run, found: Iterable[_Found]) -> Result:
    # Every probe starts as a miss with no answer, which stands if no task reaches it.
    unanswered = {"predicted": "", "distance": np.nan, "rank": np.inf}
    unanswered |= {"genuine": np.inf, "impostor": np.inf, "mate": -1, "rival": -1}
    rows: list[_Columns] = [{"position": samples.index}]
    rows[0] |= {name: np.full(len(samples), value) for name, value in unanswered.items()}
    kinds = {"position": int, "rank": int, "candidate": str, "distance": float}
    candidates: list[_Columns] = [{name: np.empty(0, kind) for name, kind in kinds.items()}]
    strangers: list[Floats] = [np.empty(0)]
    for part in found:
        rows += part.probes
        candidates += part.candidates
        strangers += part.strangers
    answers = _table(rows)
    probes = samples[["id", "label"]].join(answers[~answers.index.duplicated(keep="last")])
    failures = run.encoded.failures.set_axis(run.positions[run.encoded.failures.index])
    probes["acquired"] = ~probes.index.isin(failures.index)
    listed = _table(candidates).sort_index(kind="stable")
    listed.insert(0, "id", samples["id"].loc[listed.index].to_numpy())
    return Result(
        trial.data.name,
        trial.name,
        run.encoded.segmenter,
        probes,
        listed.reset_index(drop=True),
        np.sort(np.concatenate(strangers)),
        failures,
        len(failures) / len(run.positions),
        samples["person"].to_numpy(),
        partial(trial.score, run.encoded),
    )


def _table(parts: list[_Columns]) -> pd.DataFrame:
    columns = {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}
    positions = columns.pop("position")
    return pd.DataFrame(columns, positions)
