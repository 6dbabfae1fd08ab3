"""Protocols: which images are enrolled, and which are probed against them."""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from irislib._support.arrays import Integers
from irislib.datasets.dataset import Dataset, require_dataset
from irislib.errors import DatasetError, ParameterError

PROTOCOLS = ("kfold", "cross-session", "resubstitution")


class Fold(NamedTuple):
    """Positions in ``data.samples``. Strangers are searched for too, but are not enrolled."""

    gallery: Integers
    probes: Integers
    strangers: Integers = np.empty(0, np.intp)


def split(
    data: Dataset, protocol: str = "kfold", digests: Sequence[str] | None = None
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
    digests
        A checksum of each file, by default ``data.digests``. Outside resubstitution, no probe's
        gallery holds a file identical to it.
    """
    require_dataset(data)
    if protocol not in PROTOCOLS:
        raise ParameterError(f"protocol {protocol!r} is unknown: choose {', '.join(PROTOCOLS)}.")
    used = np.flatnonzero(data.in_kfold)
    if protocol == "resubstitution":
        folds = [Fold(used, used)]
    else:
        folds = _kfold(data, used) if protocol == "kfold" else [_cross_session(data, used)]
        labels = data.samples["label"].tolist()
        twins = _twins(data.digests if digests is None else digests)
        folds = [part for fold in folds for part in _without_twins(fold, labels, twins)]
    if data.samples["label"].iloc[used].nunique() < 2:
        raise DatasetError(f"{data.name} has fewer than two classes to tell apart: add another.")
    return folds


def has_two_sessions(data: Dataset) -> bool:
    """Whether the ``cross-session`` protocol applies."""
    try:
        _cross_session(data, np.flatnonzero(data.in_kfold))
    except DatasetError:
        return False
    return True


def _kfold(data: Dataset, used: Integers) -> list[Fold]:
    classes = data.samples.iloc[used].groupby("label")
    turn = np.where(classes["id"].transform("size") > 1, classes.cumcount(), -1)
    if not (turn >= 0).any():
        raise DatasetError(
            f"No class of {data.name} has two images, so there is nothing to probe: "
            "give each eye at least two images under one label."
        )
    return [Fold(used[turn != k], used[turn == k]) for k in range(turn.max() + 1)]


def _cross_session(data: Dataset, used: Integers) -> Fold:
    sessions = data.samples["session"].rank(method="dense").to_numpy()
    gallery, later = used[sessions[used] == 1], np.flatnonzero(sessions == 2)
    labels = data.samples["label"]
    enrolled = labels.iloc[later].isin(labels.iloc[gallery]).to_numpy()
    if not enrolled.any():
        raise DatasetError(
            f"No class of {data.name} appears in both a first and a second session, which "
            'protocol "cross-session" needs: give the images a session, or use "kfold".'
        )
    return Fold(gallery, later[enrolled], later[~enrolled])


def _twins(digests: Sequence[str]) -> dict[int, list[int]]:
    """For each file that has copies, the positions of them all."""
    copies = defaultdict(list)
    for position, digest in enumerate(digests):
        if digest:
            copies[digest].append(position)
    return {position: group for group in copies.values() if len(group) > 1 for position in group}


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
