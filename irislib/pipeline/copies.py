"""Find the files of a data set that show the same photograph.

To compare every pair would be slow, so only those whose thumbnails are near are compared.
"""

from collections.abc import Sequence
from contextlib import suppress
from typing import NamedTuple

import numpy as np
from scipy.cluster.hierarchy import DisjointSet
from scipy.spatial import KDTree

from irislib._support import parallel
from irislib._support.arrays import Floats, Image, Integers
from irislib.cache import Cache
from irislib.datasets.dataset import Dataset, require_dataset
from irislib.errors import ImageError
from irislib.pipeline.perceptual_hash import (
    NEAR,
    SIDE,
    PerceptualHash,
    is_drawn_on,
    is_recompressed,
)
from irislib.pipeline.work import File, Source, each_file

_PAIRS_PER_TASK = 64

# The search for near thumbnails. Lengths are in a thumbnail's pixels.
_BLOCK = 8  # a whole thumbnail is reduced to the means of squares this wide,
_NEIGHBOURS = 24  # and paired with so many of its nearest
_SIDE_WIDTH = 4  # each of its four sides, where nobody draws, is a strip this wide
_SIDE_BLOCK = 2  # the same two numbers, for a side
_SIDE_NEIGHBOURS = 3
_SAME_SIDE = 0.5  # grey levels (RMS) by which JPEG moves the means of a side's blocks


class _Hashed(NamedTuple):
    """A readable file."""

    digest: str
    source: Source
    hash: PerceptualHash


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
    first_copies = cache.get(key).get("first")
    if first_copies is None:
        paths = dict(zip(digests, data.samples["path"], strict=True))  # one of identical files
        sources = [Source(path, ranges=data.ranges) for path in paths.values()]
        digests_now, hashes = each_file(File.perceptual_hash, sources, "Looking for copies")
        readable = [
            _Hashed(digest, source, found)
            for digest, source, found in zip(paths, sources, hashes, strict=True)
            if isinstance(found, PerceptualHash)
        ]
        first_copies = _first_copies(readable)
        if digests_now == [*paths]:  # or a file has changed, and the key would lie
            cache.put(key, {"first": first_copies})
            cache.save()
    return [first_copies.get(digest, digest) for digest in digests]


def _first_copies(files: list[_Hashed]) -> dict[str, str]:
    """For each file's digest, the one that stands for all the copies of its photograph."""
    if not files:
        return {}
    thumbnails = np.reshape([file.hash.thumbnail for file in files], (-1, SIDE, SIDE))
    pairs = [(files[a], files[b]) for a, b in _near_pairs(thumbnails) if a != b]
    groups = DisjointSet(file.digest for file in files)
    for one, other in parallel.in_batches(_copies_among, pairs, _PAIRS_PER_TASK, "Comparing files"):
        groups.merge(one.digest, other.digest)
    return {digest: min(groups.subset(digest)) for digest in groups}


def _near_pairs(thumbnails: Image) -> Integers:
    """The pairs whose thumbnails are near, or one of whose sides are, as beside a drawing."""
    pairs = [_neighbours(_block_means(thumbnails, _BLOCK), _NEIGHBOURS, NEAR / 2)]
    for quarter_turns in range(4):
        side = np.rot90(thumbnails, quarter_turns, axes=(1, 2))[:, :_SIDE_WIDTH]
        pairs.append(_neighbours(_block_means(side, _SIDE_BLOCK), _SIDE_NEIGHBOURS, _SAME_SIDE))
    lower_first = np.sort(np.concatenate(pairs), axis=1)
    return np.unique(lower_first, axis=0)


def _block_means(pictures: Image, block: int) -> Floats:
    """A short vector for each picture. Two are never farther apart than their pictures."""
    count, height, width = pictures.shape
    blocks = pictures.reshape(count, height // block, block, width // block, block)
    means: Floats = blocks.mean(axis=(2, 4))
    return means.reshape(count, -1)


def _neighbours(points: Floats, most: int, rms: float) -> Integers:
    """(pairs, 2): each point with its nearest ones, up to a root-mean-square difference."""
    reach = rms * np.sqrt(points.shape[1])
    _, nearest = KDTree(points).query(points, most, distance_upper_bound=reach)
    rows, places = np.nonzero(nearest < len(points))  # a larger number means that none was in reach
    return np.column_stack([rows, nearest[rows, places]])


def _copies_among(pairs: Sequence[tuple[_Hashed, _Hashed]]) -> list[tuple[_Hashed, _Hashed]]:
    copies = []
    for one, other in pairs:
        with suppress(ImageError):  # it was readable a moment ago
            if _are_copies(one, other):
                copies.append((one, other))
    return copies


def _are_copies(one: _Hashed, other: _Hashed) -> bool:
    """The hashes are asked first, since the other tests read both files again."""
    files = one.source.path, other.source.path, one.source.ranges
    if one.hash.is_same(other.hash):
        return True
    if one.hash.gap(other.hash) <= NEAR and is_recompressed(*files):
        return True
    return one.hash.is_same_in_most_places(other.hash) and is_drawn_on(*files)
