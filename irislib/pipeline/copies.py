"""Find the files of a data set that show the same photograph."""

from collections.abc import Sequence
from contextlib import suppress
from functools import partial

import numpy as np
from scipy.cluster.hierarchy import DisjointSet
from scipy.spatial import KDTree

from irislib._support import parallel
from irislib._support.arrays import Floats, Image, Integers
from irislib.cache import Cache
from irislib.datasets.dataset import Dataset, require_dataset
from irislib.errors import ImageError
from irislib.pipeline.likeness import NEAR, SIDE, Likeness, is_drawn_on, is_recompressed
from irislib.pipeline.work import File, Source, each_file

_PAIRS_PER_TASK = 64
_NEIGHBOURS = 24  # by the whole thumbnail
_NEIGHBOURS_BY_A_SIDE = 3
_SAME_SIDE = 0.5  # grey levels (RMS) by which JPEG moves the means of a side's blocks


def copy_groups(data: Dataset, digests: Sequence[str] | None = None) -> list[str]:
    """A key for each sample, equal for copies of one photograph and for nothing else.

    A copy is an identical file, or one saved again in another format, quality or size, or with
    circles and a mask drawn on it. Call this after encoding, which leaves in the cache all that it
    needs: then no image is decoded twice.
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
    digests = list(files)
    items = list(files.values())
    pairs = _near_pairs([likeness for _, likeness in items])
    groups = DisjointSet(digests)
    among = partial(_copies_among, items)
    for a, b in parallel.in_batches(among, pairs, _PAIRS_PER_TASK, "Comparing likenesses"):
        groups.merge(digests[a], digests[b])
    shared = ((group, min(group)) for group in groups.subsets() if len(group) > 1)
    return {digest: first for group, first in shared for digest in group}


def _near_pairs(found: list[Likeness]) -> list[tuple[int, int]]:
    """The pairs whose thumbnails are near, or one of whose sides are, as beside a drawing."""
    if not found:
        return []
    thumbnails = np.reshape([each.thumbnail for each in found], (-1, SIDE, SIDE))
    pairs = [_neighbours(_block_means(thumbnails, 8), _NEIGHBOURS, NEAR / 2)]
    for quarter_turns in range(4):
        side = np.rot90(thumbnails, quarter_turns, axes=(1, 2))[:, :4]
        pairs.append(_neighbours(_block_means(side, 2), _NEIGHBOURS_BY_A_SIDE, _SAME_SIDE))
    distinct = np.unique(np.sort(np.concatenate(pairs)), axis=0)
    return [(a, b) for a, b in distinct.tolist() if a != b]


def _block_means(pictures: Image, block: int) -> Floats:
    """A short vector for each picture. Two are never farther apart than their pictures."""
    count, height, width = pictures.shape
    blocks = pictures.reshape(count, height // block, block, width // block, block)
    return np.asarray(blocks.mean(axis=(2, 4)).reshape(count, -1))


def _neighbours(points: Floats, most: int, rms: float) -> Integers:
    """(pairs, 2): each point with its nearest ones, up to a root-mean-square difference."""
    reach = rms * np.sqrt(points.shape[1])
    _, nearest = KDTree(points).query(points, most, distance_upper_bound=reach)
    rows, places = np.nonzero(nearest < len(points))
    return np.asarray(np.c_[rows, nearest[rows, places]])


def _copies_among(
    files: list[tuple[Source, Likeness]], pairs: Sequence[tuple[int, int]]
) -> list[tuple[int, int]]:
    copies = []
    for a, b in pairs:
        with suppress(ImageError):  # it was readable a moment ago
            if _are_copies(*files[a], *files[b]):
                copies.append((a, b))
    return copies


def _are_copies(one: Source, looks: Likeness, other: Source, other_looks: Likeness) -> bool:
    files = one.path, other.path, one.ranges
    if looks.gap(other_looks) <= NEAR and (looks.is_same(other_looks) or is_recompressed(*files)):
        return True
    return looks.is_same_in_most_places(other_looks) and is_drawn_on(*files)
