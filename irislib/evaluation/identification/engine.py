"""Run methods under a protocol."""

import copy
import operator
from collections.abc import Iterable, Iterator, Sequence
from functools import partial

import numpy as np

from irislib._support import parallel
from irislib._support.arrays import Integers
from irislib.datasets.dataset import Dataset
from irislib.errors import ParameterError
from irislib.evaluation.identification.result import CANDIDATES, MISS, Result
from irislib.evaluation.protocols import Fold, Protocol, folds_of, hold_out_copies, members
from irislib.evaluation.verification.scoring import Scorer, is_repeatable
from irislib.matching.index import Index
from irislib.matching.labels import confirm_labels
from irislib.methods.base import Given, Method, Template, bind
from irislib.methods.normalised import ranks_only
from irislib.pipeline.stages import Encoded, encode_all
from irislib.segmentation import Segmenter

PROBES_PER_TASK = 400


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
    name, folds = _recognisable_folds(data, protocol)
    if isinstance(methods, Iterator):
        methods = list(methods)
    # A table's images may be ones that irislib cannot segment, so their labels are not checked.
    if not (isinstance(methods, Iterable) and all(isinstance(each, Given) for each in methods)):
        confirm_labels(data)
    runs = encode_all(data, methods, segmenter, members(folds))
    return _identify(data, protocol, name, folds, runs) if runs else []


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
    name, folds = _recognisable_folds(data, protocol)
    if len(templates) != len(data):
        raise ParameterError(
            f"templates has {len(templates)} items: give one, or None, for each of "
            f"the {len(data)} samples."
        )
    confirm_labels(data)
    method = bind(method, data)
    templates = list(templates)
    if is_repeatable(method):  # it is scored later, when the caller may have changed them
        templates = copy.deepcopy(templates)
    failed = [at for at in members(folds) if templates[at] is None]
    failures = data.samples[["id", "label"]].iloc[failed].assign(reason="no template")
    run = Encoded(method, templates, failures, list(data.digests))
    (result,) = _identify(data, protocol, name, folds, [run])
    return result


def _recognisable_folds(data: Dataset, protocol: Protocol) -> tuple[str, list[Fold]]:
    name, folds = folds_of(data, protocol)
    labels = data.samples["label"].to_numpy(object)
    if all(set(labels[fold.gallery]).isdisjoint(labels[fold.probes]) for fold in folds):
        raise ParameterError(
            "No probe's eye is in its gallery, so none can be recognised. To keep training and "
            "testing apart, use split_by_person, and evaluate on its second set."
        )
    return name, folds


def _identify(
    data: Dataset, protocol: Protocol, name: str, folds: list[Fold], runs: list[Encoded]
) -> list[Result]:
    """Search each fold's gallery for its probes, with each method's templates."""
    scorer = Scorer(data, members(folds), runs[0].digests, protocol, folds)
    folds = hold_out_copies(data, name, folds, scorer.copy_keys.tolist())
    labels = data.samples["label"].to_numpy(object)
    searches = [
        partial(search, run, labels, fold.gallery, part)
        for run in runs
        for fold in folds
        for part in np.array_split(fold.searched, 1 + fold.probes.size // PROBES_PER_TASK)
    ]
    found = np.concatenate([*parallel.run(operator.call, searches, "Comparing")])
    # An image may be one fold's probe and another's stranger.
    is_probe = np.concatenate([np.isin(fold.searched, fold.probes) for fold in folds])

    results = []
    for run, answers in zip(runs, np.split(found, len(runs)), strict=True):
        # Scoring every pair doubles the time, so it waits until an EER is asked for, if it can.
        scored = partial(scorer.score, run) if is_repeatable(run.method) else scorer.score(run)
        probes = answers[is_probe]
        result = Result(
            dataset=data.name,
            protocol=name,
            segmenter=run.segmenter,
            _images=scorer.images,
            _failures=run.failures,
            _scored=scored,
            _probes=probes[probes["position"].argsort()],
            _strangers=answers[~is_probe],
            _ranks_only=ranks_only(run.method),
        )
        results.append(result)
    return results


def search(run: Encoded, labels: np.ndarray, gallery: Integers, searched: Integers) -> np.ndarray:
    """An `ANSWER` for each of some images, from one gallery."""
    acquired = np.array([template is not None for template in run.templates])
    # Every search starts as a miss, which stands if it has no template or no gallery.
    answers = np.full(len(searched), MISS)
    answers["position"] = searched
    answers["acquired"] = acquired[searched]
    gallery = gallery[acquired[gallery]]
    if not gallery.size:
        return answers

    enrolled = labels[gallery].tolist()
    index = Index.enrol(run.method, [run.templates[at] for at in gallery], enrolled)
    # An answer names images by their positions. An entry has none if it is a whole class.
    entries_are_images = np.array_equal(index.labels, enrolled)
    image_of_entry = gallery if entries_are_images else np.full(index.labels.size, -1)
    an_image = dict(zip(enrolled, gallery, strict=True))
    image_of_class = np.array([an_image[label] for label in index.classes])

    rows = np.flatnonzero(answers["acquired"])
    probes = searched[rows]
    for block in index.blocks([run.templates[at] for at in probes], labels[probes]):
        own = rows[block.rows]
        ranks, classes, distances = index.rank(block, CANDIDATES)
        places = slice(classes.shape[1])  # a gallery may have fewer classes than CANDIDATES
        answers["rank"][own] = ranks
        answers["classes"][own, places] = image_of_class[classes]
        answers["distances"][own, places] = distances
        for genuine, distance, image in (True, "genuine", "mate"), (False, "impostor", "rival"):
            entry, nearest = block.nearest(genuine=genuine)
            answers[distance][own] = nearest
            answers[image][own] = np.where(nearest < np.inf, image_of_entry[entry], -1)
    return answers
