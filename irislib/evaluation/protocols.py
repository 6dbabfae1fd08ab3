"""Protocols: which images are enrolled, and which are probed against them."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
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


class Splits(NamedTuple):
    """Folds of your own, and the name that their results carry.

    A fold is ``(gallery, probes)`` or ``(gallery, probes, strangers)``. Each part is the samples'
    positions, their ids, or a boolean for every sample.
    """

    name: str
    folds: Iterable[Iterable[ArrayLike]]


Protocol = str | Splits | Iterable[Iterable[ArrayLike]]
"""One of `PROTOCOLS`, `Splits`, or bare folds, which are named "custom"."""


def split(
    data: Dataset, protocol: Protocol = "kfold", digests: Sequence[str] | None = None
) -> list[Fold]:
    """Divide a data set into galleries and probes.

    Parameters
    ----------
    protocol
        ``"kfold"``: fold k probes each class's k-th image against all the other images. A class
        with one image is enrolled but never probed.

        ``"cross-session"``: enrol the first session and probe the second. People seen only in the
        second are strangers.

        ``"resubstitution"``: probe the enrolled images themselves. It measures no generalisation.

        Or `Splits` of your own, which are refused if a probe is in its own gallery.
    digests
        A key for each file that is equal for copies, by default from ``copy_groups``. Outside
        resubstitution, no probe's gallery holds a copy of it.
    """
    name, folds = plan(data, protocol)
    return hold_out_copies(data, name, folds, copy_groups(data) if digests is None else digests)


def plan(data: Dataset, protocol: Protocol) -> tuple[str, list[Fold]]:
    """A protocol's name, and its folds before any copies are held out."""
    require_dataset(data)
    if isinstance(protocol, str) or not isinstance(protocol, Iterable):
        checks.one_of("protocol", protocol, PROTOCOLS)
        name = protocol
        folds = PROTOCOLS[protocol](data, np.flatnonzero(data.in_kfold))
    else:
        name, given = protocol if isinstance(protocol, Splits) else ("custom", protocol)
        folds = _own_folds(data, name, given)
    if data.samples["label"].iloc[members(folds)].nunique() < 2:
        raise DatasetError(f"{data.name} has fewer than two classes to tell apart: add another.")
    return name, folds


def hold_out_copies(data: Dataset, name: str, folds: list[Fold], keys: Iterable[str]) -> list[Fold]:
    """The folds with no copy of a probe in its gallery, unless the protocol is resubstitution."""
    if name == "resubstitution":
        return folds
    copies = defaultdict(list)
    for position, key in enumerate(keys):
        copies[key].append(position)
    twins = {at: group for key, group in copies.items() if key and group[1:] for at in group}
    labels = data.samples["label"].tolist()
    return [part for fold in folds for part in _without_twins(fold, labels, twins)]


def members(folds: Iterable[Iterable[Integers]]) -> Integers:
    """The positions of all the images that some folds use."""
    return np.unique(np.concatenate([part for fold in folds for part in fold])).astype(np.intp)


def people(data: Dataset) -> Integers:
    """A number for each sample's person. An eye whose person is unknown counts as a person."""
    label = data.samples["label"]
    person = data.samples.get("person", label).groupby(label).transform("max")
    return pd.factorize(("person " + person).where(person != "", "eye " + label))[0]


def split_by_person(data: Dataset, test: float = 0.5, seed: int = 0) -> tuple[Dataset, Dataset]:
    """A set to train on, and one with a share `test` of the people to evaluate on.

    No person is in both, since a method that has learnt one eye of a person knows their skin,
    their lids and their camera.
    """
    require_dataset(data)
    checks.rate("test", test)
    person = people(data)
    order = np.random.default_rng(checks.whole("seed", seed, 0)).permutation(person.max() + 1)
    if len(order) < 2:
        raise DatasetError(f"{data.name} shows one person, so it cannot be split: add another.")
    tested = np.isin(person, order[: np.clip(round(test * len(order)), 1, len(order) - 1)])
    return data.subset(~tested), data.subset(tested)


def has_two_sessions(data: Dataset) -> bool:
    """Whether the ``cross-session`` protocol applies."""
    try:
        _cross_session(data, np.flatnonzero(data.in_kfold))
    except DatasetError:
        return False
    return True


def _own_folds(data: Dataset, name: str, given: Iterable[Iterable[ArrayLike]]) -> list[Fold]:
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
        both = np.intersect1d(fold.gallery, np.r_[fold.probes, fold.strangers])
        if len(both) and name != "resubstitution":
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
    chosen = np.asarray(part.sort_index() if isinstance(part, pd.Series) else part)
    if chosen.ndim != 1:
        raise TypeError
    if chosen.dtype == bool and len(chosen) == len(data):
        return np.flatnonzero(chosen)
    known = pd.RangeIndex(len(data)) if chosen.dtype.kind in "iu" else pd.Index(data.samples["id"])
    positions = known.get_indexer(pd.Index(chosen))
    if (positions < 0).any():
        raise ParameterError(
            f"A fold names {some(chosen[positions < 0])}, which {data.name} does not have. Give "
            f"ids, positions from 0 to {len(data) - 1}, or {len(data)} booleans."
        )
    return np.unique(positions)


def _kfold(data: Dataset, used: Integers) -> list[Fold]:
    classes = data.samples.iloc[used].groupby("label")
    turn = np.where(classes["id"].transform("size") > 1, classes.cumcount(), -1)
    if not (turn >= 0).any():
        raise DatasetError(
            f"No class of {data.name} has two images, so there is nothing to probe: "
            "give each eye at least two images under one label."
        )
    return [Fold(used[turn != k], used[turn == k]) for k in range(turn.max() + 1)]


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


PROTOCOLS: dict[str, Callable[[Dataset, Integers], list[Fold]]] = {
    "kfold": _kfold,
    "cross-session": _cross_session,
    "resubstitution": lambda data, used: [Fold(used, used)],
}
"""Each protocol's folds, from a data set and the positions of its k-fold's images."""


def _without_twins(fold: Fold, labels: list[str], twins: dict[int, list[int]]) -> list[Fold]:
    """Take copies of probes out before enrolment, where a class-level model would absorb them.

    A copy in the probe's own class is held out with it. A copy in another class may be the mate
    that another probe needs, so only the probe that it copies gets a gallery without it. The
    rest of the fold comes first.
    """
    held_out: list[int] = []
    groups = defaultdict(list)
    for probe in [*fold.probes, *fold.strangers]:
        copies = twins.get(probe, [])
        held_out += [copy for copy in copies if labels[copy] == labels[probe]]
        groups[tuple(copy for copy in copies if labels[copy] != labels[probe])].append(probe)
    return [
        Fold(
            np.setdiff1d(fold.gallery, [*held_out, *foreign]),
            np.intersect1d(fold.probes, searched),
            np.intersect1d(fold.strangers, searched),
        )
        for foreign, searched in sorted(groups.items())
    ]
