"""What a data set is: a table of labelled image files, with a digest of each."""

import hashlib
import re
from collections import Counter, defaultdict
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
from irislib.errors import ParameterError
from irislib.files import digest_if_readable
from irislib.images import file_range, read_image, warn_of_frames
from irislib.images.depth import camera_ranges
from irislib.images.unread import has_frames

_PLAIN_FORMATS = (".bmp", ".jpg", ".jpeg")  # one frame, and never more than 8 bits a channel
_FILES_PER_TASK = 64
_READING_THREADS = 4  # hashing releases the GIL


class Sample(NamedTuple):
    """One row of `Dataset.samples`."""

    id: str
    label: str
    session: int
    shot: int | None  # `assemble` numbers those that have none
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
        if self.kfold:
            return np.array(self.samples.eval(self.kfold), bool)
        return np.ones(len(self), bool)

    @property
    def checksum(self) -> str:
        """One SHA-256 over every image's bytes and all that `samples` says of it, masks too."""
        rows = self.samples.drop(columns="path").assign(digest=self.digests)
        if "mask" in rows:
            rows["mask"] = rows["mask"].map(_digest, na_action="ignore")
        return hashlib.sha256(rows.to_csv(lineterminator="\n").encode()).hexdigest()

    def image(self, position: int) -> Image:
        """Read a sample's image as the methods see it: at its camera's gain."""
        return read_image(self.samples.path.iloc[position], self.ranges)

    def subset(self, rows: ArrayLike) -> "Dataset":
        """The images chosen by a boolean mask or by positions. A subset is never `whole`."""
        if isinstance(rows, pd.Series) and rows.dtype == bool:
            rows = rows.sort_index()  # a mask made from a sorted copy of `samples`
        chosen = np.atleast_1d(rows)
        if not chosen.size:
            chosen = chosen.astype(int)  # NumPy takes an empty list for floats
        try:
            positions = np.arange(len(self))[chosen]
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
        ids_by_digest = defaultdict(list)
        for digest, sample_id in zip(self.digests, self.samples.id, strict=True):
            ids_by_digest[digest].append(sample_id)
        return [ids for ids in ids_by_digest.values() if len(ids) > 1]


def require_dataset(data: object) -> None:
    if not isinstance(data, Dataset):
        raise ParameterError(f"data is a {type(data).__name__}: pass load_dataset(name_or_path).")


def natural_key(text: str) -> tuple[list[str | int], str]:
    """A sort key that puts 2 before 10."""
    parts = re.split(r"(\d+)", text.casefold())  # text and numbers, by turns
    return [int(part) if part.isdecimal() else part for part in parts], text


def assemble(name: str, samples: Iterable[Sample]) -> Dataset:
    """Put samples in their natural order and take the digest of each file."""
    ordered = _with_shots(samples)
    ordered.sort(key=lambda sample: (natural_key(sample.label), sample.session, sample.shot))
    files = [sample.path for sample in ordered]
    digests = digests_of(files)
    # Only some formats can be deep or hold several frames. The others need not be opened.
    unusual = {
        digest: file
        for digest, file in zip(digests, files, strict=True)
        if file.suffix.lower() not in _PLAIN_FORMATS
    }
    ranges, with_frames = remembered(f"headers/{[*unusual]}", lambda: _read_headers(unusual))
    warn_of_frames([unusual[digest] for digest in with_frames])
    return Dataset(name, pd.DataFrame(ordered, columns=Sample._fields), digests, ranges=ranges)


def _with_shots(samples: Iterable[Sample]) -> list[Sample]:
    """The samples in order of id. One with no shot gets its place in its class and session."""
    seen: Counter[tuple[str, int]] = Counter()
    numbered = []
    for sample in sorted(samples, key=lambda sample: natural_key(sample.id)):
        sitting = sample.label, sample.session
        seen[sitting] += 1
        if sample.shot is None:
            sample = sample._replace(shot=seen[sitting])
        numbered.append(sample)
    return numbered


def some(names: Iterable[object], limit: int = 3) -> str:
    """The first few of many names, for a message."""
    every = [str(name) for name in names]
    shown = ", ".join(every[:limit])
    left_out = len(every) - limit
    return f"{shown} and {left_out} more" if left_out > 0 else shown


def _read_headers(files: dict[str, Path]) -> tuple[tuple[int, ...], list[str]]:
    """Of files by their digests: each camera's range, and the digests of those with more frames."""
    paths = list(files.values())
    whites = parallel.in_batches(_file_ranges, paths, _FILES_PER_TASK, "Finding gain")
    with_frames = [digest for digest, path in files.items() if has_frames(path)]
    return camera_ranges(whites), with_frames


def _file_ranges(files: Iterable[Path]) -> list[int]:
    return [white for file in files if (white := file_range(file))]


def digests_of(files: Iterable[Path]) -> tuple[str, ...]:
    """The SHA-256 of each file."""
    with ThreadPoolExecutor(_READING_THREADS) as pool:
        return tuple(pool.map(_digest, files))


def _digest(path: Path) -> str:
    # An unreadable file stays in the set, to be named and counted as a failure when it is read.
    return digest_if_readable(path) or hashlib.sha256(f"unreadable {path!a}".encode()).hexdigest()
