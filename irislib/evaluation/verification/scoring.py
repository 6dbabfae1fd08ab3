"""The one scorer. Every EER, FNMR, DET curve and histogram comes from the pairs counted here."""

import math
from collections.abc import Sequence
from itertools import compress
from typing import Any

import numpy as np
import pandas as pd

from irislib._support import parallel
from irislib._support.arrays import Integers, Mask
from irislib.datasets.dataset import Dataset, require_dataset
from irislib.datasets.pair_lists import PairList, read_pairs
from irislib.errors import DatasetError, ParameterError
from irislib.evaluation.protocols import Fold, Protocol, folds_of, members, people
from irislib.evaluation.scores import Pairs
from irislib.evaluation.verification import pairs
from irislib.evaluation.verification.rates import MOST_ROWS, NO_PAIRS, Evidence, Verification
from irislib.matching.index import Index
from irislib.matching.labels import confirm_labels
from irislib.methods.arp_sdh import ArpSdh
from irislib.methods.base import Given, Method
from irislib.methods.distances import Distances
from irislib.methods.embeddings import Embeddings
from irislib.methods.iris_code import IrisCode
from irislib.methods.normalised import Normalised, learns, ranks_only
from irislib.methods.run_length import RunLength
from irislib.pipeline import Encoded, encode_all
from irislib.pipeline.copies import copy_groups
from irislib.segmentation import Segmenter

_ENOUGH_TO_FIT = 8  # a session with fewer images is too small to fit a method on alone
_EXACT_PAIRS = 4_000_000  # the figures of more pairs come from a thinned sample
_KEPT_TAIL = 100_000  # the worst pairs, which that sample holds whole

_OUR_METHODS = (ArpSdh, RunLength, IrisCode, Embeddings, Distances)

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


class Scorer:
    """Scores some pairs of a data set, for any method. It copies out all that it needs of the set.

    The pairs are the `listed` ones, or those of a `protocol`'s folds, or all among the `used`
    images. Here, and in every result, an image goes by its position in ``data.samples``.
    """

    def __init__(
        self,
        data: Dataset,
        used: Integers,
        digests: Sequence[str],
        protocol: Protocol | None,
        folds: list[Fold],
        listed: Integers | None = None,
    ) -> None:
        if isinstance(protocol, str) and protocol != "cross-session":
            folds = []  # its pairs are all those among its images
        count = len(data)
        paired = used
        self._choice = None
        self._total = math.comb(len(used), 2)
        if folds:
            self._choice = pairs.across(folds, count)
            across = sum(fold.gallery.size * fold.searched.size for fold in folds)
            self._total = min(self._total, across)
        if listed is not None:
            paired = np.unique(listed)
            self._choice = pairs.listed(listed, count)
            self._total = len(listed)

        keys = copy_groups(data.subset(used), [digests[at] for at in used])
        self.copy_keys = np.full(count, -1)
        _, self.copy_keys[used] = np.unique(keys, return_inverse=True)
        person = np.full(count, -1)
        person[paired] = people(data.subset(paired))
        self._eyes, _ = pd.factorize(data.samples["label"])
        named = data.samples[["id", "label"]].reset_index(drop=True)
        self.images = named.assign(eye=self._eyes, person=person)
        self._hashes = pd.util.hash_pandas_object(self.images, index=False).to_numpy()
        first = _fitted_on(data, used, folds)
        self._groups = used[first], used[~first]

    def score(self, encoded: Encoded) -> Evidence:
        """Compare the pairs, or say why the method has no EER."""
        method = encoded.method
        if ranks_only(method):
            return Evidence(note=_RANKS_ONLY)
        tiles = [
            *pairs.tiles(method, encoded.templates, self.copy_keys, self._groups, self._choice)
        ]
        try:
            compared = [*parallel.run(self._compare, tiles, "Comparing")]
        except Exception as error:  # each library has errors of its own for a class of one
            if not learns(method):
                raise
            self._try_true_labels(encoded)
            return Evidence(note=_NO_EER.format(error))
        genuine, impostor, rows, checksums = zip(*compared, strict=True)
        return Evidence(
            genuine=Pairs.joined(genuine),
            impostor=Pairs.joined(impostor),
            rows=rows,
            tiles=tiles if self._total > MOST_ROWS and is_repeatable(method) else (),
            checksum=sum(checksums) % 2**64,
            note=_UNLABELLED if learns(method) else "",
        )

    def _try_true_labels(self, encoded: Encoded) -> None:
        """A method that fails with the true labels too is simply broken: let its error show."""
        acquired = [template is not None for template in encoded.templates]
        templates = list(compress(encoded.templates, acquired))
        labels = self.images["label"][acquired].tolist()
        Index.enrol(encoded.method, templates, labels).distances(templates[:1])

    def _compare(self, tile: pairs.Tile) -> tuple[Pairs, Pairs, Pairs, int]:
        """A tile's genuine and impostor pairs, its rows of `scores`, and a checksum of who met."""
        compared = tile.compare()
        same = self._eyes.take(compared.first) == self._eyes.take(compared.second)
        impostor = compared.take(~same)
        if self._total > _EXACT_PAIRS:
            # A tile is a random part of all pairs, so it holds its share of the worst.
            tail = 1 + _KEPT_TAIL * len(same) // self._total
            impostor = impostor.thinned(tail, genuine=False)
        checksum = self._hashes.take(compared.first) @ self._hashes.take(compared.second)
        rows = compared if self._total <= MOST_ROWS else NO_PAIRS
        return compared.take(same), impostor, rows, int(checksum)


def is_repeatable(method: Any) -> bool:
    """Whether a bound method will give the same distances later: it matches by our code alone.

    Code of the user's may read a variable that has changed by then.
    """
    if type(method) is Normalised:
        return is_repeatable(method.method)
    if type(method) not in _OUR_METHODS:
        return False
    functions = [name for name, value in vars(method).items() if callable(value)]
    # A function that only makes templates has done its work by then.
    return all(name in dict(method.encoding) for name in functions)


def _fitted_on(data: Dataset, used: Integers, folds: list[Fold]) -> Mask:
    """Of the `used` images: the galleries if no fold probes them, or else the first session."""
    enrolled = [at for fold in folds for at in fold.gallery]
    if folds and not any(np.isin(fold.searched, enrolled).any() for fold in folds):
        return np.isin(used, enrolled)
    sessions = data.samples["session"].to_numpy()[used]
    first: Mask = data.in_kfold[used] & (sessions == sessions.min())
    if min(first.sum(), (~first).sum()) < _ENOUGH_TO_FIT:
        return np.ones_like(first)
    return first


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
    folds: list[Fold] = []
    if protocol is not None:
        if pairs is not None:
            raise ParameterError("pairs and protocol both choose the pairs. Give one of them.")
        name, folds = folds_of(data, protocol)
        used = members(folds)
    elif pairs is not None:
        name = "listed pairs"
        listed = read_pairs(data, pairs)
        if not learns(method):  # one that does needs the other images, to give the same distances
            used = np.unique(listed)
    labels = data.samples["label"].iloc[used]
    needs_both = DatasetError(
        f"{data.name} gives no pair of one eye, or none of two, copies aside, and verification "
        "needs both. Add images, or pairs."
    )
    if not 1 < labels.nunique() < len(labels):
        raise needs_both
    (encoded,) = encode_all(data, [method], segmenter, used)
    scorer = Scorer(data, used, encoded.digests, protocol, folds, listed)
    in_a_pair = scorer.images["person"] >= 0
    failures = encoded.failures[in_a_pair[encoded.failures.index]]
    evidence = scorer.score(encoded)
    check = Verification(data.name, name, encoded.segmenter, scorer.images, failures, evidence)
    if check.has_scores and not (check.genuine and check.impostor):
        raise needs_both
    return check
