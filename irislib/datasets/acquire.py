"""Put a known set into the data folder: download it, or add what its owners sent."""

import logging
import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import count
from pathlib import Path

from irislib import paths
from irislib.datasets.archives import unpack_images
from irislib.datasets.dataset import Dataset
from irislib.datasets.folders import find_images
from irislib.datasets.known import KNOWN, KnownSet, known_set, load_known, stored_samples
from irislib.errors import DatasetError
from irislib.files import atomic_write, file_digest

_CONNECT_AND_READ_SECONDS = (4, 15)


def add(name: str, *sources: str | os.PathLike[str]) -> Dataset:
    """Copy a known set's images from ZIP or tar archives, or folders, into the data folder.

    A set may arrive in parts. The sources are left as they are, and so are images already
    stored, except that one with the recorded checksum replaces one without. A stored set of
    the wrong edition is moved aside, to ``NAME-other-edition-1``.
    """
    known = known_set(name)
    with _scratch() as scratch:
        folders = [_as_folder(Path(source), scratch / str(n)) for n, source in enumerate(sources)]
        _store(known, [_find_set(known, *pair) for pair in zip(folders, sources, strict=True)])
    return load_known(known, known.folder)


def download(name: str, mirror: str = "") -> Dataset:
    """Download a set that its owners publish openly, unless it is here, whole and verified.

    Nothing reaches the set's folder until every archive has arrived; those that did arrive are
    kept for the next attempt.

    Parameters
    ----------
    mirror : str
        The address of another folder that holds the same archives.
    """
    known = known_set(name)
    if not known.downloads:
        raise DatasetError(f"{name} has no open download. {known.how_to_add}")
    if stored_samples(known) and (data := load_known(known, known.folder)).whole and data.verified:
        return data
    kept = paths.data_folder() / ".downloads" / name
    with _scratch() as scratch:
        parts = []
        for url in known.downloads:
            archive = kept / url.rpartition("/")[2]
            address = f"{mirror.rstrip('/')}/{archive.name}" if mirror else url
            try:
                _fetch(address, archive)
                parts.append(_find_set(known, _as_folder(archive, scratch / archive.name), address))
            except (OSError, ValueError, DatasetError) as error:
                archive.unlink(missing_ok=True)
                raise DatasetError(
                    f"{address} could not be downloaded ({_cause(error)}). Try again, or add the "
                    f"files by hand. {known.how_to_add}"
                ) from error
        _store(known, parts)
    shutil.rmtree(kept, ignore_errors=True)
    return load_known(known, known.folder)


def _fetch(address: str, archive: Path) -> None:
    import pooch  # slow to import, and seldom needed

    pooch.get_logger().setLevel(logging.WARNING)
    # The archives' hashes are not published, so the images are checked instead.
    downloader = pooch.HTTPDownloader(progressbar=True, timeout=_CONNECT_AND_READ_SECONDS)
    pooch.retrieve(address, None, fname=archive.name, path=archive.parent, downloader=downloader)


def _cause(error: Exception) -> str:
    if isinstance(error, DatasetError):
        return "what arrived is not the archive"
    response = getattr(error, "response", None)
    if response is not None:
        return f"the server answered {response.status_code}"
    return getattr(error, "strerror", None) or f"no connection, or it broke: {type(error).__name__}"


@contextmanager
def _scratch() -> Iterator[Path]:
    """A temporary folder on the data folder's disk, which has room for a set."""
    paths.data_folder().mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=".adding-", dir=paths.data_folder()) as scratch:
        yield Path(scratch).absolute()


def _as_folder(source: Path, scratch: Path) -> Path:
    source = source.expanduser().absolute()
    if source.is_dir():
        return source
    if not source.exists():
        raise DatasetError(f"{source} does not exist. Give an archive or a folder.")
    scratch.mkdir()
    unpack_images(source, scratch)
    return scratch


def _find_set(known: KnownSet, folder: Path, source: object) -> Dataset:
    images = [image for image in find_images(folder)[0] if known.match(image)]
    homes = {parent for image in images for parent in image.parents}
    named = sorted(p for p in homes if p.name == known.edition and p.is_relative_to(folder))
    if not images:
        raise DatasetError(
            f"{source} holds no image named like {known.example}, so it is not {known.name}. "
            "For other images, use: irislib run --dataset FOLDER"
        )
    part = load_known(known, named[0] if named else folder)
    if found := known.other_edition(part.samples.path):
        fits = [other.name for other in KNOWN.values() if other.edition == found]
        remedy = f"Add it as {fits[0]}" if fits else f"Load it by its path, or add {known.edition}"
        raise DatasetError(
            f"{source} holds {found}, not {known.name}, which is {known.edition}. {remedy}."
        )
    return part


def _store(known: KnownSet, parts: list[Dataset]) -> None:
    if known.other_edition(sample.path for sample in stored_samples(known)):
        aside = (known.folder.with_name(f"{known.name}-other-edition-{n}") for n in count(1))
        known.folder.rename(next(folder for folder in aside if not folder.exists()))
    recorded = known.checksums()
    places = {sample.id: sample.path for sample in stored_samples(known)}
    held = {sample_id: file_digest(place) for sample_id, place in places.items()}
    depth = len(Path(known.example).parts)
    copies = {}
    for part in parts:
        for sample_id, path, digest in zip(
            part.samples.id, part.samples.path, part.digests, strict=True
        ):
            if held.get(sample_id) == digest:
                continue
            if sample_id in held and digest != recorded.get(sample_id):
                raise DatasetError(
                    f"There are two different versions of {sample_id} of {known.name}, so nothing "
                    f"was added. To replace the stored set, first move {known.folder} away."
                )
            place = places.setdefault(sample_id, known.folder.joinpath(*path.parts[-depth:]))
            copies[place] = path
            held[sample_id] = digest
    for place, path in copies.items():
        atomic_write(place, path.read_bytes())
