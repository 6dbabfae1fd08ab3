"""Put a known set into the data folder: download it, or add what its owners sent."""

import logging
import os
import shutil
import tempfile
from itertools import count
from pathlib import Path

from irislib import paths
from irislib.datasets.archives import unpack_images
from irislib.datasets.dataset import Dataset, Sample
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
        _store(known, [each for source in sources for each in _samples_in(source, known, scratch)])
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
    if stored_samples(known):
        data = load_known(known, known.folder)
        if data.whole and data.verified:
            return data
    kept = paths.data_folder() / f".downloads/{name}"
    with _scratch() as scratch:
        samples = []
        for url in known.downloads:
            owners, _, file_name = url.rpartition("/")
            address = f"{mirror.rstrip('/') or owners}/{file_name}"
            archive = kept / file_name
            try:
                _fetch(address, archive)
                samples += _samples_in(archive, known, scratch)
            except (OSError, ValueError, DatasetError) as error:
                archive.unlink(missing_ok=True)
                raise DatasetError(
                    f"{address} could not be downloaded ({_cause(error)}). Try again, or add the "
                    f"files by hand. {known.how_to_add}"
                ) from error
        _store(known, samples)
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


def _scratch() -> tempfile.TemporaryDirectory[str]:
    """A temporary folder on the data folder's disk, which has room for a set."""
    folder = paths.data_folder().absolute()
    folder.mkdir(parents=True, exist_ok=True)
    return tempfile.TemporaryDirectory(prefix=".adding-", dir=folder)


def _samples_in(source: str | os.PathLike[str], known: KnownSet, scratch: str) -> list[Sample]:
    """The set's images in a folder, or in an archive, which is unpacked below `scratch`."""
    folder = Path(source).expanduser().absolute()
    if not folder.exists():
        raise DatasetError(f"{folder} does not exist. Give an archive or a folder.")
    if not folder.is_dir():
        archive = folder
        folder = Path(tempfile.mkdtemp(dir=scratch))
        unpack_images(archive, folder)
    images, _ = find_images(folder)
    # UBIRIS's archive holds all three editions, each in a folder of its name.
    of_edition = [path for path in images if known.edition in path.relative_to(folder).parts]
    samples = known.recognise(of_edition or images)
    if not samples:
        raise DatasetError(
            f"{source} holds no image named like {known.example}, so it is not {known.name}. "
            "For other images, use: irislib run --dataset FOLDER"
        )
    if found := known.other_edition([sample.path for sample in samples]):
        remedy = f"Load it by its path, or add {known.edition}"
        for other in KNOWN.values():
            if other.edition == found:
                remedy = f"Add it as {other.name}"
        raise DatasetError(
            f"{source} holds {found}, not {known.name}, which is {known.edition}. {remedy}."
        )
    return samples


def _store(known: KnownSet, samples: list[Sample]) -> None:
    """Copy these into the set's folder: all of them or, if one clashes, none."""
    places = {sample.id: sample.path for sample in stored_samples(known)}
    if known.other_edition([*places.values()]):
        aside = (known.folder.with_name(f"{known.name}-other-edition-{n}") for n in count(1))
        known.folder.rename(next(folder for folder in aside if not folder.exists()))
        places = {}
    recorded = known.checksums()
    levels = len(Path(known.example).parts)  # MMU's folders are part of its images' names
    held = {sample_id: file_digest(place) for sample_id, place in places.items()}
    copies = {}
    for sample in samples:
        digest = file_digest(sample.path)
        earlier = held.get(sample.id)
        if earlier == digest:
            continue
        if earlier and digest != recorded.get(sample.id):
            raise DatasetError(
                f"There are two different versions of {sample.id} of {known.name}, so nothing was "
                f"added. Give only one. To replace the stored set, first move {known.folder} away."
            )
        new_place = known.folder.joinpath(*sample.path.parts[-levels:])
        copies[places.setdefault(sample.id, new_place)] = sample.path
        held[sample.id] = digest
    for place, path in copies.items():
        atomic_write(place, path.read_bytes())
