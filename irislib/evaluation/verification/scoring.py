"""The one scorer. Every EER, FNMR, DET curve and histogram comes from the pairs counted here."""

from collections.abc import Sequence
from functools import partial

import numpy as np
import pandas as pd

from irislib._support import parallel
from irislib._support.arrays import Integers, Mask
from irislib.datasets.dataset import Dataset
from irislib.datasets.pair_lists import PairList, read_pairs
from irislib.errors import DatasetError, ParameterError
from irislib.evaluation import metrics
from irislib.evaluation.protocols import Fold, Protocol, members, people, plan
from irislib.evaluation.scores import EXACT_PAIRS, Scores
from irislib.evaluation.verification import pairs
from irislib.evaluation.verification.bootstrap import Tally, Thinned
from irislib.evaluation.verification.rates import MOST_ROWS, Evidence, Verification
from irislib.matching.index import Index
from irislib.matching.labels import confirm_labels
from irislib.methods.base import Method, fits
from irislib.pipeline import Encoded, encode_all
from irislib.pipeline.copies import copy_groups
from irislib.pipeline.keys import is_frozen
from irislib.segmentation import Segmenter

_ENOUGH_TO_FIT = 8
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
        self.photographs, person = np.full(len(data), "", object), np.full(len(data), -1)
        self.photographs[used] = copy_groups(data.subset(used), [digests[at] for at in used])
        person[paired] = people(data.subset(paired))
        self.images = data.samples[["id", "label"]].reset_index(drop=True).assign(person=person)
        self._eyes = pd.factorize(self.images["label"])[0]
        self._tags = pd.util.hash_pandas_object(self.images, index=False).to_numpy()
        first = _fitted_on(data, used, folds)
        self._groups = used[first], used[~first]
        sizes = np.bincount(self._eyes[used])
        self._genuine, self._total = int(sizes @ (sizes - 1)) // 2, len(used) * (len(used) - 1) // 2
        self._choice = pairs.across(folds, len(data)) if folds else None
        if listed is not None:
            self._choice = pairs.listed(listed, len(data))
            self._genuine, self._total = int(np.equal(*self._eyes[listed.T]).sum()), len(listed)
        across = sum(len(f.gallery) * (len(f.probes) + len(f.strangers)) for f in folds)
        self._keeps_distances = min(self._total, across or self._total) <= MOST_ROWS

    def score(self, encoded: Encoded) -> Evidence:
        """Compare the pairs, or say why a method that learns from labels has no EER."""
        method, photographs = encoded.method, self.photographs.tolist()
        tiles = [*pairs.tiles(method, encoded.templates, photographs, self._groups, self._choice)]
        tally = partial(self._tally, self.images.index.isin(encoded.failures.index))
        genuine = impostor = Tally()
        kept, checksum = [], 0
        try:
            for compared, same, different, tag in parallel.run(tally, tiles, "Comparing"):
                genuine, impostor = genuine.plus(same), impostor.plus(different)
                checksum = (checksum + tag) % 2**64
                if self._keeps_distances:
                    kept.append(compared)
        except Exception as error:  # each library has errors of its own for a class of one
            if not fits(method) or is_frozen(method):
                raise
            return Evidence(Tally(), Tally(), np.nan, 0, [], [], _NO_EER.format(error))
        again = tiles if not kept and is_frozen(method) else []
        note = _UNLABELLED if fits(method) else ""
        eer = metrics.eer(genuine.scores, impostor.scores)
        return Evidence(genuine, impostor, eer, checksum, kept, again, note)

    def _tally(self, failed: Mask, tile: pairs.Tile) -> tuple[pairs.Compared, Tally, Tally, int]:
        """A tile's pairs, both kinds' tallies, and a checksum of who met."""
        a, b, distances = compared = tile.compare()
        same, exact = self._eyes.take(a) == self._eyes.take(b), self._total <= EXACT_PAIRS

        def tally(own: Integers, total: int, genuine: bool) -> Tally:
            found = distances[own]
            rejected = own[found == np.inf]
            return Tally(
                Scores.of(found, None if exact else "up" if genuine else "down"),
                int(np.sum(failed[a[rejected]] | failed[b[rejected]])),
                (Thinned.of(compared, own, total, genuine=genuine),),
            )

        genuine = tally(np.flatnonzero(same), self._genuine, genuine=True)
        impostor = tally(np.flatnonzero(~same), self._total - self._genuine, genuine=False)
        return compared, genuine, impostor, int(self._tags.take(a) @ self._tags.take(b))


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
    confirm_labels(data)
    name, listed = "all pairs", None
    used: Integers = np.arange(len(data))
    folds: Sequence[Fold] = ()
    if protocol is not None and pairs is not None:
        raise ParameterError("pairs and protocol both choose the pairs. Give one of them.")
    if protocol is not None:
        name, folds = plan(data, protocol)
        used = members(folds)
    elif pairs is not None:
        name, listed = "listed pairs", read_pairs(data, pairs)
        used = used if fits(method) else np.unique(listed)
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
    if check.note.startswith("No EER"):
        # A method that fails with the true labels too is simply broken: let its error show.
        shown = labels.drop(encoded.failures.index)
        templates = [encoded.templates[at] for at in shown.index]
        Index.enrol(encoded.method, templates, shown.tolist()).distances(templates[:1])
    elif np.isnan(check.eer):
        raise needs_both
    return check
