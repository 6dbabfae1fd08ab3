"""Run methods under a protocol."""

from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from itertools import islice
from typing import NamedTuple

import numpy as np
import pandas as pd

from irislib._support import parallel
from irislib._support.arrays import Floats, Integers
from irislib.datasets import Dataset
from irislib.errors import ParameterError
from irislib.evaluation.checks.labels import confirm_labels
from irislib.evaluation.identification.result import Result
from irislib.evaluation.index import Index
from irislib.evaluation.protocols import Fold, Protocol, hold_out_copies, members, people, plan
from irislib.evaluation.verification.scoring import Trial
from irislib.methods.base import Method, Template, bind
from irislib.pipeline.copies import copy_groups
from irislib.pipeline.stages import Encoded, encode_all
from irislib.segmentation import Segmenter

CANDIDATES = 5
_PROBES_PER_TASK = 400
_MISS = {"rank": np.inf, "genuine": np.inf, "impostor": np.inf, "mate": -1, "rival": -1}
_NO_CANDIDATES = pd.DataFrame({"rank": [1], "candidate": [""], "distance": [0.0]}).iloc[:0]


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
    trial = Trial.of(data, protocol, name, folds)
    return _evaluate(data, trial, folds, encode_all(trial.data, methods, segmenter))


def evaluate_templates(
    data: Dataset,
    method: Method,
    templates: Sequence[Template | None],
    protocol: Protocol = "kfold",
) -> Result:
    """Run a protocol on ready templates, for controls and parameter searches.

    Parameters
    ----------
    templates
        One for each row of ``data.samples``, or None for a failure.
    """
    if len(templates) != len(data.samples):
        raise ParameterError(
            f"templates has {len(templates)} items: give one, or None, for each of "
            f"the {len(data.samples)} samples."
        )
    name, folds = plan(data, protocol)
    confirm_labels(data)
    trial = Trial.of(data, protocol, name, folds)
    given = [templates[position] for position in members(folds)]
    failed = trial.data.samples[[each is None for each in given]]
    failures = failed[["id", "label"]].assign(reason="no template")
    encoded = Encoded(bind(method, data), given, failures, list(trial.data.digests))
    return _evaluate(data, trial, folds, [encoded])[0]


class _Images(NamedTuple):
    """The acquired images among some positions of a data set."""

    positions: Integers
    labels: list[str]
    templates: list[Template]


_Task = tuple[Method, _Images, _Images, _Images]
_Found = tuple[list[pd.DataFrame], list[pd.DataFrame], list[Floats]]


def _evaluate(data: Dataset, trial: Trial, folds: list[Fold], runs: list[Encoded]) -> list[Result]:
    """Each of the `runs` has a template for each of the folds' `members`."""
    used, photographs = members(folds), np.full(len(data), "", object)
    photographs[used] = copy_groups(trial.data, runs[0].digests if runs else None)
    folds = hold_out_copies(data, trial.name, folds, list(photographs))
    labels = data.samples["label"].tolist()
    tasks = [[*_tasks(run, used, folds, labels)] for run in runs]
    found = iter([*parallel.run(_search, [task for own in tasks for task in own], "Comparing")])
    probed = np.sort(np.concatenate([fold.probes for fold in folds]))
    probes = data.samples.assign(person=people(data)).iloc[probed]
    return [
        _result(trial, probes, run, used, [*islice(found, len(own))])
        for run, own in zip(runs, tasks, strict=True)
    ]


def _tasks(run: Encoded, used: Integers, folds: list[Fold], labels: list[str]) -> Iterator[_Task]:
    """A method, a gallery, and some of its probes and strangers."""
    templates = dict(zip(used.tolist(), run.templates, strict=True))

    def acquired(positions: Integers) -> _Images:
        kept = [at for at in positions.tolist() if templates[at] is not None]
        own = [templates[at] for at in kept]
        return _Images(np.array(kept, np.intp), [labels[at] for at in kept], own)

    for fold in folds:
        gallery, parts = acquired(fold.gallery), 1 + len(fold.probes) // _PROBES_PER_TASK
        searched = np.array_split(fold.probes, parts), np.array_split(fold.strangers, parts)
        for probes, strangers in zip(*searched, strict=True) if gallery.labels else ():
            yield run.method, gallery, acquired(probes), acquired(strangers)


def _search(task: _Task) -> _Found:
    """The probes' answers, their candidates, and each stranger's nearest distance."""
    method, gallery, probes, strangers = task
    index = Index.enrol(method, gallery.templates, gallery.labels)
    entries_are_images = index.labels.tolist() == gallery.labels
    entries = gallery.positions if entries_are_images else np.full(len(index.labels), -1)
    answers, candidates = [], []
    for block in index.blocks(probes.templates, probes.labels):
        positions = probes.positions[block.rows]
        rank, classes, distances = index.rank(block, CANDIDATES)
        mate, to_mate = block.nearest(genuine=True)
        rival, to_rival = block.nearest(genuine=False)
        columns = {
            "rank": rank,
            "genuine": to_mate,
            "impostor": to_rival,
            "mate": np.where(to_mate < np.inf, entries[mate], -1),
            "rival": np.where(to_rival < np.inf, entries[rival], -1),
        }
        answers.append(pd.DataFrame(columns, positions))
        row, place = np.nonzero(distances < np.inf)
        listed = {"rank": place + 1, "candidate": index.classes[classes[row, place]]}
        candidates.append(
            pd.DataFrame(listed | {"distance": distances[row, place]}, positions[row])
        )
    blocks = index.blocks(strangers.templates, strangers.labels)
    return answers, candidates, [block.distances.min(axis=1) for block in blocks]


def _result(
    trial: Trial, samples: pd.DataFrame, run: Encoded, used: Integers, found: list[_Found]
) -> Result:
    answers = [table for tables, _, _ in found for table in tables]
    candidates = [table for _, tables, _ in found for table in tables]
    strangers = [distances for _, _, each in found for distances in each]
    listed = pd.concat([_NO_CANDIDATES, *candidates]).sort_index(kind="stable")
    best = listed[listed["rank"] == 1].reindex(samples.index)
    # Every probe starts as a miss, which stands if no task reached it.
    outcomes = pd.concat([pd.DataFrame(_MISS, samples.index), *answers]).groupby(level=0).last()
    failures = run.failures.set_axis(used[run.failures.index])
    probes = samples[["id", "label"]].assign(
        predicted=best["candidate"].fillna(""), distance=best["distance"], **outcomes
    )
    listed.insert(0, "id", samples["id"].loc[listed.index].to_numpy())
    return Result(
        trial.data.name,
        trial.name,
        run.segmenter,
        probes.assign(acquired=~probes.index.isin(failures.index)),
        listed.astype({"candidate": str}).reset_index(drop=True),
        np.sort(np.concatenate([[], *strangers])),
        failures,
        len(failures) / len(used),
        samples["person"].to_numpy(),
        partial(trial.score, run),
    )
