"""Find the files of a data set that show the same photograph."""

from collections.abc import Sequence
from contextlib import suppress
from functools import partial

import numpy as np
from scipy.cluster.hierarchy import DisjointSet
from scipy.spatial import KDTree

from irislib._support import parallel
from irislib.cache import Cache
from irislib.datasets.dataset import Dataset, require_dataset
from irislib.errors import ImageError
from irislib.pipeline.likeness import NEAR, SIDE, Likeness, is_recompressed
from irislib.pipeline.work import File, Source, each_file

_PAIRS_PER_TASK = 64
_NEIGHBOURS = 24
_BLOCKS = 4


def copy_groups(data: Dataset, digests: Sequence[str] | None = None) -> list[str]:
    """A key for each sample, equal for copies of one photograph and for nothing else.

    A copy is an identical file, or one saved again in another format, quality or size. Call this
    after encoding, which leaves in the cache all that it needs: then no image is decoded twice.
    Give each file's SHA-256 if it is fresher than ``data.digests``, as ``Encoded.digests`` is.
    """
    require_dataset(data)
    given = data.digests if digests is None else digests
    digests = [fresh or loaded for fresh, loaded in zip(given, data.digests, strict=True)]
    cache = Cache()
    key = f"copies/{data.ranges}/{digests}"
    if not (entry := cache.get(key)):
        paths = dict(zip(digests, data.samples["path"], strict=True))
        sources = [Source(path, ranges=data.ranges) for path in paths.values()]
        found = each_file(File.likeness, sources, "Looking for copies")
        readable = {
            digest: (source, likeness)
            for digest, source, (_, likeness) in zip(paths, sources, found, strict=True)
            if isinstance(likeness, Likeness)
        }
        entry = {"first": _first_copies(readable)}
        if [digest for digest, _ in found] == list(paths):
            cache.put(key, entry)
            cache.save()
    return [entry["first"].get(digest, digest) for digest in digests]


def _first_copies(files: dict[str, tuple[Source, Likeness]]) -> dict[str, str]:
    """For each digest whose photograph is also in another file, one that stands for them all."""
    digests, items = list(files), list(files.values())
    pairs = _near_pairs([likeness for _, likeness in items])
    groups, among = DisjointSet(digests), partial(_copies_among, items)
    for a, b in parallel.in_batches(among, pairs, _PAIRS_PER_TASK, "Comparing likenesses"):
        groups.merge(digests[a], digests[b])
    shared = ((group, min(group)) for group in groups.subsets() if len(group) > 1)
    return {digest: first for group, first in shared for digest in group}


def _near_pairs(found: list[Likeness]) -> list[tuple[int, int]]:
    """The pairs whose thumbnails may be `NEAR`. Means of blocks are never farther apart."""
    if not found:
        return []
    shape = (-1, _BLOCKS, SIDE // _BLOCKS, _BLOCKS, SIDE // _BLOCKS)
    means = np.reshape([each.thumbnail for each in found], shape).mean(axis=(2, 4))
    points = means.reshape(len(found), -1) / _BLOCKS
    _, nearest = KDTree(points).query(points, _NEIGHBOURS, distance_upper_bound=NEAR / 2)
    rows, places = np.nonzero(nearest < len(found))
    pairs = np.unique(np.sort(np.c_[rows, nearest[rows, places]]), axis=0)
    return [(a, b) for a, b in pairs.tolist() if a != b]


def _copies_among(
    files: list[tuple[Source, Likeness]], pairs: Sequence[tuple[int, int]]
) -> list[tuple[int, int]]:
    copies = []
    for a, b in pairs:
        (one, looks), (other, other_looks) = files[a], files[b]
        with suppress(ImageError):  # it was readable a moment ago
            if looks.gap(other_looks) <= NEAR and (
                looks.is_same(other_looks) or is_recompressed(one.path, other.path, one.ranges)
            ):
                copies.append((a, b))
    return copies
