"""Protocols: which images are enrolled, and which are probed against them."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from irislib._support import checks
from irislib._support.arrays import Integers
from irislib.datasets.dataset import Dataset, require_dataset, some
from irislib.errors import DatasetError, ParameterError
from irislib.pipeline.copies import copy_groups


class Fold(NamedTuple):
    """Positions in ``data.samples``. Strangers are searched for too, but are not enrolled."""

    gallery: Integers
    probes: Integers
    strangers: Integers = np.empty(0, np.intp)

    @property
    def searched(self) -> Integers:
        """The probes, and then the strangers."""
        return np.append(self.probes, self.strangers)


OwnFolds = Iterable[Iterable[ArrayLike]]


class Splits(NamedTuple):
    """Folds of your own, and the name that their results carry.

    A fold is ``(gallery, probes)`` or ``(gallery, probes, strangers)``. Each part is the samples'
    positions, their ids, or a boolean for every sample.
    """

    name: str
    folds: OwnFolds


Protocol = str | Splits | OwnFolds
"""One of `PROTOCOLS`, `Splits`, or bare folds, which are named "custom"."""


def split(data: Dataset, protocol: Protocol = "kfold") -> list[Fold]:
    """Divide a data set into galleries and probes.

    Outside resubstitution, no probe's gallery holds a copy of it.

    Parameters
    ----------
    protocol
        ``"kfold"``: fold k probes each class's k-th image against all the other images. A class
        with one image is enrolled but never probed.

        ``"cross-session"``: enrol the first session and probe the second. People seen only in the
        second are strangers.

        ``"resubstitution"``: probe the enrolled images themselves. It measures no generalisation.

        Or `Splits` of your own, which are refused if a probe is in its own gallery.
    """
    name, folds = folds_of(data, protocol)
    return hold_out_copies(data, name, folds, copy_groups(data))


def folds_of(data: Dataset, protocol: Protocol) -> tuple[str, list[Fold]]:
    """A protocol's name, and its folds before any copies are held out."""
    require_dataset(data)
    if isinstance(protocol, Splits):
        name = protocol.name
        folds = _own_folds(data, name, protocol.folds)
    elif isinstance(protocol, str):
        checks.one_of("protocol", protocol, PROTOCOLS)
        name = protocol
        folds = PROTOCOLS[name](data, np.flatnonzero(data.in_kfold))
    else:
        name = "custom"
        folds = _own_folds(data, name, protocol)
    if data.samples["label"].iloc[members(folds)].nunique() < 2:
        raise DatasetError(f"{data.name} has fewer than two classes to tell apart: add another.")
    return name, folds


def hold_out_copies(
    data: Dataset, name: str, folds: list[Fold], copy_keys: Sequence[object]
) -> list[Fold]:
    """The folds with no copy of a probe in its gallery, unless the protocol is resubstitution.

    Copies go before enrolment, where a model of classes would absorb them. A copy in the probe's
    own class is held out with it. A copy in another class may be the mate that another probe
    needs, so only the probe that it copies gets a gallery without it, in a fold of its own.
    """
    if name == "resubstitution":
        return folds
    labels = data.samples["label"].tolist()
    with_key = defaultdict(list)
    for position, key in enumerate(copy_keys):
        with_key[key].append(position)

    parts = []
    for fold in folds:
        held_out: set[int] = set()
        searches = defaultdict(list)  # by the copies in other classes that they must not meet
        for probe in fold.searched:
            copies = with_key[copy_keys[probe]]
            own = {copy for copy in copies if labels[copy] == labels[probe]}
            held_out |= own
            searches[tuple(copy for copy in copies if copy not in own)].append(probe)
        # Sorted, the searches with no such copy come first.
        for misfiled, searched in sorted(searches.items()):
            gallery = np.setdiff1d(fold.gallery, [*held_out, *misfiled])
            probes = np.intersect1d(fold.probes, searched)
            strangers = np.intersect1d(fold.strangers, searched)
            parts.append(Fold(gallery, probes, strangers))
    return parts


def members(folds: list[Fold]) -> Integers:
    """The positions of all the images that some folds use."""
    parts = [part for fold in folds for part in fold]
    return np.unique(np.concatenate(parts))


def people(data: Dataset) -> Integers:
    """A number for each sample's person. An eye whose person is unknown counts as a person."""
    label = data.samples["label"]
    # One image that names its person speaks for its whole class: any name sorts after "".
    person = data.samples.get("person", label).groupby(label).transform("max")
    # The two words keep a person called "1" apart from an eye called "1".
    names = ("person " + person).where(person != "", "eye " + label)
    numbers, _ = pd.factorize(names)
    return numbers


def split_by_person(data: Dataset, test: float = 0.5, seed: int = 0) -> tuple[Dataset, Dataset]:
    """A set to train on, and one with a share `test` of the people to evaluate on.

    No person is in both, since a method that has learnt one eye of a person knows their skin,
    their lids and their camera.
    """
    require_dataset(data)
    checks.rate("test", test)
    generator = np.random.default_rng(checks.whole("seed", seed, 0))
    person = people(data)
    count = person.max() + 1
    if count < 2:
        raise DatasetError(f"{data.name} shows one person, so it cannot be split: add another.")
    wanted = np.clip(round(test * count), 1, count - 1)  # each side gets somebody
    tested = np.isin(person, generator.permutation(count)[:wanted])
    return data.subset(~tested), data.subset(tested)


def has_two_sessions(data: Dataset) -> bool:
    """Whether the ``cross-session`` protocol applies."""
    try:
        folds_of(data, "cross-session")
    except DatasetError:
        return False
    return True


def _own_folds(data: Dataset, name: str, given: OwnFolds) -> list[Fold]:
    try:
        folds = [Fold(*(_positions(data, part) for part in fold)) for fold in given]
    except TypeError:
        raise ParameterError(
            "protocol must be a name, or a list of folds that are each (gallery, probes)."
        ) from None
    probes = [position for fold in folds for position in fold.probes]
    if not probes or len(set(probes)) < len(probes):
        raise ParameterError("The folds must probe at least one image, and none of them twice.")
    ids = data.samples["id"]
    labels = data.samples["label"].to_numpy()
    for number, fold in enumerate(folds, 1):
        both = np.intersect1d(fold.gallery, fold.searched)
        if both.size and name != "resubstitution":
            raise ParameterError(
                f"Fold {number} has {some(ids.iloc[both])} in its gallery and among its probes, "
                'where each would find itself. Keep them apart, or name it "resubstitution".'
            )
        if known := set(labels[fold.gallery]) & set(labels[fold.strangers]):
            raise ParameterError(
                f"Fold {number} enrols {some(sorted(known))}, who are then no strangers. "
                "List their images as probes."
            )
    return folds


def _positions(data: Dataset, part: ArrayLike) -> Integers:
    """The positions of the images that booleans, positions or ids pick out."""
    if isinstance(part, pd.Series):
        part = part.sort_index()  # booleans may come from a sorted copy of `samples`
    chosen = np.asarray(part)
    if chosen.ndim != 1:
        raise TypeError
    if chosen.dtype == bool and len(chosen) == len(data):
        return np.flatnonzero(chosen)
    are_positions = np.issubdtype(chosen.dtype, np.integer)
    known = pd.RangeIndex(len(data)) if are_positions else pd.Index(data.samples["id"])
    positions = known.get_indexer(pd.Index(chosen))
    unknown = chosen[positions < 0]
    if unknown.size:
        raise ParameterError(
            f"A fold names {some(unknown)}, which {data.name} does not have. Give "
            f"ids, positions from 0 to {len(data) - 1}, or {len(data)} booleans."
        )
    return np.unique(positions)


def _kfold(data: Dataset, used: Integers) -> list[Fold]:
    labels = data.samples["label"].iloc[used]
    turns = labels.groupby(labels).cumcount().to_numpy(copy=True)
    turns[~labels.duplicated(keep=False)] = -1  # the only image of a class is never probed
    folds = [Fold(used[turns != turn], used[turns == turn]) for turn in range(turns.max() + 1)]
    if not folds:
        raise DatasetError(
            f"No class of {data.name} has two images, so there is nothing to probe: "
            "give each eye at least two images under one label."
        )
    return folds


def _cross_session(data: Dataset, used: Integers) -> list[Fold]:
    sessions = data.samples["session"].rank(method="dense").to_numpy()
    gallery = used[sessions[used] == 1]
    later = np.flatnonzero(sessions == 2)
    labels = data.samples["label"]
    enrolled = labels.iloc[later].isin(labels.iloc[gallery]).to_numpy()
    if not enrolled.any():
        raise DatasetError(
            f"No class of {data.name} appears in both a first and a second session, which "
            'protocol "cross-session" needs: give the images a session, or use "kfold".'
        )
    return [Fold(gallery, later[enrolled], later[~enrolled])]


def _resubstitution(data: Dataset, used: Integers) -> list[Fold]:
    return [Fold(used, used)]


PROTOCOLS = {
    "kfold": _kfold,
    "cross-session": _cross_session,
    "resubstitution": _resubstitution,
}
"""Each protocol's folds, from a data set and the positions of its k-fold's images."""
