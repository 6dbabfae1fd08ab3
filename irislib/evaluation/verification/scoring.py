"""The one scorer. Every EER, FNMR, DET curve and histogram comes from the pairs counted here."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from irislib._support import parallel
from irislib._support.arrays import Integers, Mask
from irislib.datasets.dataset import Dataset, require_dataset
from irislib.datasets.pair_lists import PairList, read_pairs
from irislib.errors import DatasetError, ParameterError
from irislib.evaluation.protocols import Fold, Protocol, members, people, plan
from irislib.evaluation.scores import Pairs
from irislib.evaluation.verification import pairs
from irislib.evaluation.verification.rates import MOST_ROWS, NO_PAIRS, Evidence, Verification
from irislib.matching.index import Index
from irislib.matching.labels import confirm_labels
from irislib.methods.base import Given, Method
from irislib.methods.normalised import learns, ranks_only
from irislib.pipeline import Encoded, encode_all
from irislib.pipeline.copies import copy_groups
from irislib.pipeline.keys import is_frozen
from irislib.segmentation import Segmenter

_ENOUGH_TO_FIT = 8  # images
_EXACT_PAIRS = 4_000_000  # the figures of more pairs come from a thinned sample
_KEPT_TAIL = 100_000  # the worst pairs, which that sample holds whole
_RANKS_ONLY = (
    "No EER or FNIR: a classifier's scores rank the eyes that it was trained on, and are no "
    "distances between images. Verify the method that gives it its vectors."
)
_UNLABELLED = "Fitted without labels for the EER, with each image as an eye of its own."
_NO_EER = (
    "No EER: pairs are scored with each image enrolled as an eye of its own, and the method fails "
    "on that ({!r}). Train it on other people, from split_by_person, and verify its vectors as "
    "Embeddings."
)


class Trial:
    """All that an experiment needs of a data set, copied out once for all its methods.

    It compares the `listed` pairs of the `used` images, or those of a protocol's `folds`, or all.
    Here, and in every result, an image goes by its position in ``data.samples``.
    """

    def __init__(
        self,
        data: Dataset,
        used: Integers,
        digests: Sequence[str],
        protocol: Protocol | None,
        folds: Sequence[Fold],
        listed: Integers | None = None,
    ) -> None:
        if isinstance(protocol, str) and protocol != "cross-session":
            folds = ()  # its pairs are all those among its images
        paired = used if listed is None else np.unique(listed)
        self.photographs = np.full(len(data), "", object)
        self.photographs[used] = copy_groups(data.subset(used), [digests[at] for at in used])
        person = np.full(len(data), -1)
        person[paired] = people(data.subset(paired))
        self.images = data.samples[["id", "label"]].reset_index(drop=True).assign(person=person)
        self._eyes = pd.factorize(self.images["label"])[0]
        self._tags = pd.util.hash_pandas_object(self.images, index=False).to_numpy()
        first = _fitted_on(data, used, folds)
        self._groups = used[first], used[~first]
        sizes = np.bincount(self._eyes[used])
        self._genuine = int(sizes @ (sizes - 1)) // 2
        total = len(used) * (len(used) - 1) // 2
        self._choice = None
        if folds:
            self._choice = pairs.across(folds, len(data))
            across = sum(len(f.gallery) * (len(f.probes) + len(f.strangers)) for f in folds)
            total = min(total, across)
        if listed is not None:
            self._choice = pairs.listed(listed, len(data))
            total = len(listed)
        self._total = total

    def score(self, encoded: Encoded) -> Evidence:
        """Compare the pairs, or say why the method has no EER."""
        method = encoded.method
        if ranks_only(method):
            return Evidence(note=_RANKS_ONLY)
        photographs = self.photographs.tolist()
        tiles = [*pairs.tiles(method, encoded.templates, photographs, self._groups, self._choice)]
        try:
            compared = [*parallel.run(self._compare, tiles, "Comparing")]
        except Exception as error:  # each library has errors of its own for a class of one
            if not learns(method) or is_frozen(method):
                raise
            # A method that fails with the true labels too is simply broken: let its error show.
            acquired = [at for at, each in enumerate(encoded.templates) if each is not None]
            templates = [encoded.templates[at] for at in acquired]
            labels = self.images["label"].iloc[acquired].tolist()
            Index.enrol(method, templates, labels).distances(templates[:1])
            return Evidence(note=_NO_EER.format(error))
        note = _UNLABELLED if learns(method) else ""
        genuine, impostor, rows, tags = zip(*compared, strict=True)
        checksum = sum(tags) % 2**64
        return Evidence(Pairs.joined(genuine), Pairs.joined(impostor), rows, checksum, note)

    def _compare(self, tile: pairs.Tile) -> tuple[Pairs, Pairs, Pairs, int]:
        """A tile's genuine and impostor pairs, its rows of `scores`, and a checksum of who met."""
        compared = tile.compare()
        same = self._eyes.take(compared.first) == self._eyes.take(compared.second)
        genuine, impostor = compared.take(same), compared.take(~same)
        if self._total > _EXACT_PAIRS:
            # A tile is a random part of all pairs, so it holds its share of the worst.
            tail = 1 + _KEPT_TAIL * len(same) // self._total
            impostor = impostor.thinned(tail, genuine=False)
            if self._genuine > MOST_ROWS:
                genuine = genuine.thinned(tail, genuine=True)
        tag = self._tags.take(compared.first) @ self._tags.take(compared.second)
        rows = compared if self._total <= MOST_ROWS else NO_PAIRS
        return genuine, impostor, rows, int(tag)


def _fitted_on(data: Dataset, used: Integers, folds: Sequence[Fold]) -> Mask:
    """Of the `used` images: the galleries if no fold probes them, or else the first session."""
    enrolled = [at for fold in folds for at in fold.gallery]
    if folds and not np.isin(members([fold[1:] for fold in folds]), enrolled).any():
        return np.isin(used, enrolled)
    sessions = data.samples["session"].to_numpy()[used]
    first: Mask = data.in_kfold[used] & (sessions == sessions.min())
    return first if min(first.sum(), (~first).sum()) >= _ENOUGH_TO_FIT else np.ones_like(first)


def verify(
    data: Dataset,
    method: Method,
    pairs: PairList | None = None,
    segmenter: Segmenter | None = None,
    protocol: Protocol | None = None,
) -> Verification:
    """Compare every pair of images once. Two copies of one photograph make no pair.

    Parameters
    ----------
    pairs
        Only these: a list of (id, id), or a table or a file in which two columns name images.
    segmenter
        As in ``evaluate``.
    protocol
        Only the pairs of a gallery's image and a probe, under "cross-session" or splits of your
        own. "kfold" is every pair of the k-fold's images.

    Returns
    -------
    Verification
        The error rates with their intervals, and the pairs' distances.

    Examples
    --------
    >>> import irislib
    >>> check = irislib.verify(irislib.load_dataset("synthetic"), irislib.IrisCode())
    >>> len(check.scores) == 120 * 119 // 2
    True
    """
    require_dataset(data)
    if not isinstance(method, Given):  # a table's images may be ones that irislib cannot segment
        confirm_labels(data)
    name = "all pairs"
    listed = None
    used: Integers = np.arange(len(data))
    folds: Sequence[Fold] = ()
    if protocol is not None and pairs is not None:
        raise ParameterError("pairs and protocol both choose the pairs. Give one of them.")
    if protocol is not None:
        name, folds = plan(data, protocol)
        used = members(folds)
    elif pairs is not None:
        name = "listed pairs"
        listed = read_pairs(data, pairs)
        used = used if learns(method) else np.unique(listed)
    labels = data.samples["label"].iloc[used]
    needs_both = DatasetError(
        f"{data.name} gives no pair of one eye, or none of two, copies aside, and verification "
        "needs both. Add images, or pairs."
    )
    if not 1 < labels.nunique() < len(labels):
        raise needs_both
    (encoded,) = encode_all(data, [method], segmenter, used)
    trial = Trial(data, used, encoded.digests, protocol, folds, listed)
    failures = encoded.failures[trial.images["person"][encoded.failures.index] >= 0]
    evidence = trial.score(encoded)
    check = Verification(data.name, name, encoded.segmenter, trial.images, failures, evidence)
    if check.has_scores and not (len(check.genuine) and len(check.impostor)):
        raise needs_both
    return check
