"""Run methods under a protocol."""

import copy
import operator
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial

import numpy as np

from irislib._support import parallel
from irislib._support.arrays import Integers
from irislib.datasets.dataset import Dataset, require_dataset
from irislib.errors import ParameterError
from irislib.evaluation.identification.result import ANSWER, CANDIDATES, Result
from irislib.evaluation.protocols import Protocol, hold_out_copies, members, plan
from irislib.evaluation.verification.scoring import Trial
from irislib.matching.index import Index
from irislib.matching.labels import confirm_labels
from irislib.methods.base import Given, Method, Template, bind
from irislib.methods.normalised import ranks_only
from irislib.pipeline.keys import is_frozen
from irislib.pipeline.stages import Encoded, encode_all
from irislib.segmentation import Segmenter

PROBES_PER_TASK = 400
_MISS = np.array((np.inf, np.inf, np.inf, -1, -1, False, 0, 0, np.inf), ANSWER)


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

    Returns
    -------
    Result
        Rank-1 and the other rates. Changing the method or the images afterwards changes none.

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
    methods = list(methods) if isinstance(methods, Iterator) else methods
    # A table's images may be ones that irislib cannot segment, so their labels are not checked.
    tables = isinstance(methods, Iterable) and all(isinstance(each, Given) for each in methods)
    encode = partial(encode_all, data, methods, segmenter)
    return _evaluate(data, protocol, encode, check_labels=not tables)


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
    require_dataset(data)
    if len(templates) != len(data):
        raise ParameterError(
            f"templates has {len(templates)} items: give one, or None, for each of "
            f"the {len(data)} samples."
        )
    method = bind(method, data)
    given = copy.deepcopy([*templates]) if is_frozen(method) else [*templates]  # scored later

    def encoded(used: Integers) -> list[Encoded]:
        failed = data.samples[["id", "label"]].iloc[[at for at in used if given[at] is None]]
        return [Encoded(method, given, failed.assign(reason="no template"), list(data.digests))]

    return _evaluate(data, protocol, encoded, check_labels=True)[0]


def _evaluate(
    data: Dataset,
    protocol: Protocol,
    encode: Callable[[Integers], list[Encoded]],
    *,
    check_labels: bool,
) -> list[Result]:
    name, folds = plan(data, protocol)
    labels = data.samples["label"].to_numpy(object)
    if not any(set(labels[fold.gallery]) & set(labels[fold.probes]) for fold in folds):
        raise ParameterError(
            "No probe's eye is in its gallery, so none can be recognised. To keep training and "
            "testing apart, use split_by_person, and evaluate on its second set."
        )
    if check_labels:
        confirm_labels(data)
    if not (runs := encode(members(folds))):
        return []
    trial = Trial(data, members(folds), runs[0].digests, protocol, folds)
    folds = hold_out_copies(data, name, folds, trial.photographs)
    searches = [
        (gallery, part)
        for gallery, probes, strangers in folds
        for part in np.array_split(np.r_[probes, strangers], 1 + len(probes) // PROBES_PER_TASK)
    ]
    # An image may be one fold's probe and another's stranger.
    is_probe = np.concatenate([np.isin(np.r_[f.probes, f.strangers], f.probes) for f in folds])
    order = np.argsort(np.concatenate([fold.probes for fold in folds]))
    tasks = [partial(search, r.method, r.templates, labels, *s) for r in runs for s in searches]
    found = [*parallel.run(operator.call, tasks, "Comparing")]
    results = []
    for run in runs:
        answers = np.concatenate(found[: len(searches)])
        del found[: len(searches)]
        # Any other method may have changed by the time that its EER is asked for.
        scored = partial(trial.score, run) if is_frozen(run.method) else trial.score(run)
        about = data.name, name, run.segmenter, trial.images, run.failures
        searched = answers[is_probe][order], answers[~is_probe]
        results.append(Result(*about, scored, *searched, ranks_only(run.method)))
    return results


def search(
    method: Method,
    templates: list[Template | None],
    labels: np.ndarray,
    gallery: Integers,
    searched: Sequence[int] | Integers,
) -> np.ndarray:
    """An `ANSWER` for each of some images, from one gallery."""
    acquired = np.array([each is not None for each in templates])
    gallery = gallery[acquired[gallery]]
    rows = np.flatnonzero(acquired[searched])
    # Every search starts as a miss, which stands if it has no template or no gallery.
    answers = np.full(len(searched), _MISS)
    answers["position"] = searched
    answers["acquired"] = acquired[searched]
    if not len(gallery):
        return answers
    index = Index.enrol(method, [templates[at] for at in gallery], labels[gallery].tolist())
    entries_are_images = np.array_equal(index.labels, labels[gallery])
    entries = gallery if entries_are_images else np.full(len(index.labels), -1)
    image_of = dict(zip(labels[gallery], gallery, strict=True))
    examples = np.array([image_of[label] for label in index.classes])
    probes = answers["position"][rows]
    for block in index.blocks([templates[at] for at in probes], labels[probes].tolist()):
        own = rows[block.rows]
        answers["rank"][own], classes, distances = index.rank(block, CANDIDATES)
        answers["classes"][own, : classes.shape[1]] = examples[classes]
        answers["distances"][own, : classes.shape[1]] = distances
        for kind, image in (("genuine", "mate"), ("impostor", "rival")):
            entry, answers[kind][own] = block.nearest(genuine=kind == "genuine")
            answers[image][own] = np.where(answers[kind][own] < np.inf, entries[entry], -1)
    return answers
