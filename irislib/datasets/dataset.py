"""What a data set is: a table of labelled image files, with a digest of each."""

import hashlib
import re
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from irislib._support import parallel
from irislib._support.arrays import Image, Mask
from irislib.cache import remembered
from irislib.errors import DatasetError, ParameterError
from irislib.files import digest_if_readable
from irislib.images import file_range, read_image, warn_of_frames
from irislib.images.formats import camera_ranges
from irislib.images.unread import has_frames

_SHALLOW = (".bmp", ".jpg", ".jpeg")  # one frame, and never more than 8 bits a channel


class Sample(NamedTuple):
    """One row of `Dataset.samples`."""

    id: str
    label: str
    session: int
    shot: int
    path: Path
    person: str = ""


@dataclass(frozen=True, eq=False, repr=False)
class Dataset:
    """Labelled eye images, as `irislib.load_dataset` finds them.

    Attributes
    ----------
    name : str
        Names the set in tables and file names.
    samples : DataFrame
        A row for each image: ``id``, ``label``, ``session``, ``shot``, ``path`` and ``person``,
        in natural order of label, session and shot. A label names one eye, which is one class.
        ``person`` is ``""`` where the names give none. A listing may add the columns of an eye,
        from ``pupil_x`` on (NaN in a row with none), and ``mask`` (a path or None).
    digests : tuple of str
        The SHA-256 of each image file, aligned with `samples`.
    known : str or None
        Which published set this is. None for synthetic eyes and the user's own images.
    kfold : str
        A query on `samples` that picks the images of the k-fold; empty for all of them.
    whole : bool
        Whether this is a known set with all its classes and shots, and so comparable to a paper.
    verified : bool
        Whether this is a known set and every file matches the recorded checksum.
    ignored : tuple of str
        Files in the set's folder that are not among its images, system litter aside. A folder
        of irislib's own output is one entry, which ends in ``/``.
    layout : str
        What the files of the user's own folder were grouped by.
    ranges : tuple of int
        The level that stands for white in each camera's deep files. It sets the gain in `image`.
    labels_guessed : bool
        Whether the labels were guessed from names, so that the iris code must confirm them.
    """

    name: str
    samples: pd.DataFrame
    digests: tuple[str, ...]
    known: str | None = None
    kfold: str = ""
    whole: bool = False
    verified: bool = False
    ignored: tuple[str, ...] = ()
    layout: str = ""
    ranges: tuple[int, ...] = ()
    labels_guessed: bool = False

    def __len__(self) -> int:
        return len(self.samples)

    def __repr__(self) -> str:
        return f"<Dataset {self.name}: {len(self)} images, {self.samples.label.nunique()} classes>"

    @property
    def in_kfold(self) -> Mask:
        """Which images the k-fold uses."""
        return np.array(self.samples.eval(self.kfold) if self.kfold else [True] * len(self), bool)

    @property
    def checksum(self) -> str:
        """One SHA-256 over every image's bytes and all that `samples` says of it, masks too."""
        rows = self.samples.drop(columns="path").assign(digest=list(self.digests))
        if "mask" in rows:
            rows["mask"] = [_digest(path) if path else "" for path in rows["mask"]]
        return hashlib.sha256(rows.to_csv(lineterminator="\n").encode()).hexdigest()

    def image(self, position: int) -> Image:
        """Read a sample's image as the methods see it: at its camera's gain."""
        return read_image(self.samples["path"].iloc[position], self.ranges)

    def subset(self, rows: ArrayLike) -> "Dataset":
        """The images chosen by a boolean mask or by positions. A subset is never `whole`."""
        if isinstance(rows, pd.Series) and rows.dtype == bool:
            rows = rows.sort_index()  # a mask made from a sorted copy of `samples`
        chosen = np.atleast_1d(rows)
        try:
            positions = np.arange(len(self))[chosen if chosen.size else slice(0)]
        except IndexError:
            raise ParameterError(
                f"rows does not fit {self.name}: give {len(self)} booleans, "
                f"or positions from 0 to {len(self) - 1}."
            ) from None
        return replace(
            self,
            samples=self.samples.iloc[positions].reset_index(drop=True),
            digests=tuple(self.digests[position] for position in positions),
            whole=False,
        )

    def identical_files(self) -> list[list[str]]:
        """The ids of each group of files that have the same bytes."""
        groups: dict[str, list[str]] = {}
        for digest, sample_id in zip(self.digests, self.samples.id, strict=True):
            groups.setdefault(digest, []).append(sample_id)
        return [ids for ids in groups.values() if len(ids) > 1]


def require_dataset(data: object) -> None:
    if not isinstance(data, Dataset):
        raise ParameterError(f"data is a {type(data).__name__}: pass load_dataset(name_or_path).")


def natural_key(text: str) -> tuple[list[str | int], str]:
    """A sort key that puts 2 before 10."""
    parts = re.split(r"(\d+)", text.casefold())
    return [int(part) if index % 2 else part for index, part in enumerate(parts)], text


def assemble(name: str, samples: Iterable[Sample]) -> Dataset:
    """Put samples in their natural order and take the digest of each file."""
    ordered = sorted(
        samples, key=lambda s: (natural_key(s.label), s.session, s.shot, natural_key(s.id))
    )
    files = [sample.path for sample in ordered]
    digests = digests_of(files)
    deep = {d: f for d, f in zip(digests, files, strict=True) if f.suffix.lower() not in _SHALLOW}
    ranges, with_frames = remembered(f"headers/{[*deep]}", lambda: _read_headers(deep))
    warn_of_frames([deep[digest] for digest in with_frames])
    return Dataset(name, pd.DataFrame(ordered, columns=Sample._fields), digests, ranges=ranges)


def require_two_classes(data: Dataset, source: Path, remedy: str) -> Dataset:
    if data.samples.label.nunique() < 2:
        raise DatasetError(
            f"{source} holds a single class ({len(data)} images), and recognition needs at "
            f"least two. {remedy}"
        )
    return data


def some(names: Iterable[object], limit: int = 3) -> str:
    """The first few of many names, for a message."""
    every = [str(name) for name in names]
    rest = f" and {len(every) - limit} more" if len(every) > limit else ""
    return ", ".join(every[:limit]) + rest


def _read_headers(files: dict[str, Path]) -> tuple[tuple[int, ...], list[str]]:
    """Of files by their digests: each camera's range, and the digests of those with more frames."""
    paths = list(files.values())
    whites = parallel.in_batches(lambda part: [*map(file_range, part)], paths, 64, "Finding gain")
    with_frames = [digest for digest, path in files.items() if has_frames(path)]
    return camera_ranges(filter(None, whites)), with_frames


def digests_of(files: Iterable[Path]) -> tuple[str, ...]:
    with ThreadPoolExecutor(4) as pool:
        return tuple(pool.map(_digest, files))


def _digest(path: Path) -> str:
    # An unreadable file stays in the set, to be named and counted as a failure when it is read.
    return digest_if_readable(path) or hashlib.sha256(f"unreadable {path!a}".encode()).hexdigest()
