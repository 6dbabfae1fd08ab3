"""Turn a name, a folder or a CSV into a data set."""

import hashlib
import io
import os
import sys
from dataclasses import replace
from importlib.metadata import version
from pathlib import Path
from typing import Any

import PIL.Image
from joblib import Parallel, delayed

from irislib import paths
from irislib.datasets import folders, synthetic
from irislib.datasets.dataset import Dataset, Sample, assemble, require_two_classes
from irislib.datasets.known import KNOWN, load_known
from irislib.datasets.layouts import label_by_layout
from irislib.datasets.listings import read_listing
from irislib.datasets.verdicts import corrected
from irislib.errors import DatasetError, ParameterError
from irislib.files import atomic_write, file_digest
from irislib.images import unread
from irislib.output import in_repository

NAMES = ("synthetic", *KNOWN)


def load_dataset(
    name_or_path: str | os.PathLike[str] | dict[str, Any],
    pattern: str | None = None,
    corrections: bool | str | os.PathLike[str] = False,
) -> Dataset:
    r"""Load a data set by name, from a folder, or from a CSV.

    Parameters
    ----------
    name_or_path : str or path
        One of ``synthetic``, ``ubiris-grey``, ``ubiris-colour``, ``upol``, ``mmu``, ``casia1`` and
        ``casia-interval``; or a folder, whose subfolders and file names tell the eyes, sides and
        sessions apart; or a CSV with the columns ``path`` and ``label``, and optionally
        ``session``, ``shot``, ``person``, the columns of an eye, and ``mask``. A notebook has
        one parameter for a set, so this may be a dict of its ``path``, ``pattern`` and ``name``.
    pattern : str, optional
        For a folder whose file names hold the labels: a regular expression with named groups,
        such as ``(?P<person>\d+)_(?P<side>[LR])_(?P<shot>\d+)``. The groups ``session`` and
        ``shot`` are numbers, ``skip`` leaves an image out, and all the others together are the
        label. It is sought in each file's name or, if it contains ``/``, in the path below the
        folder.
    corrections : bool or path, optional
        Use the circles that you moved and accepted in notebook 02, or those in a file of verdicts.

    Raises
    ------
    DatasetError
        If there are no images, there is a single class, or the labels are ambiguous.

    Examples
    --------
    >>> list(load_dataset("synthetic").samples.columns)
    ['id', 'label', 'session', 'shot', 'path', 'person']
    """
    given: Any = name_or_path if isinstance(name_or_path, dict) else {"path": name_or_path}
    data = _load(given.get("path", ""), given.get("pattern") or pattern)
    data = replace(data, name=str(given.get("name", data.name)))
    return corrected(data, None if corrections is True else corrections) if corrections else data


def _load(name_or_path: str | os.PathLike[str], pattern: str | None) -> Dataset:
    if not isinstance(name_or_path, str | os.PathLike) or name_or_path == "":
        raise ParameterError(f"The data set is {name_or_path!r}. Give a name, a folder or a CSV.")
    if not isinstance(pattern, str | None):
        raise ParameterError(f"The pattern is {pattern!r}. Give the regular expression as text.")
    if name_or_path != "synthetic":
        _warn_papermill()
    source = None if name_or_path in NAMES else locate(name_or_path)
    if source and source.is_dir():
        return _load_folder(source, pattern)
    if pattern:
        raise ParameterError(f"A pattern labels a folder, and {name_or_path} is none. Omit it.")
    if source:
        return _load_listing(source)
    if known := KNOWN.get(str(name_or_path)):
        data = load_known(known, known.folder.absolute())
        return require_two_classes(data, known.folder, known.how_to_get)
    return _load_synthetic()


def _warn_papermill() -> None:
    """Plain papermill saves a notebook wherever it is told to, and a kernel cannot see where."""
    if "ipykernel" not in sys.modules or "IRISLIB_HEADLESS" in os.environ:  # `irislib run` sets it
        return
    from IPython.core.getipython import get_ipython

    shell: Any = get_ipython()
    unattended = hasattr(shell, "kernel") and not shell.get_parent()["content"].get("allow_stdin")
    if unattended and in_repository(Path.cwd()):
        shell.kernel.log.warning(  # this goes to the terminal, and not into the notebook
            "irislib: this notebook's outputs may show real eyes, and this folder is in a git "
            "repository. If the executed notebook is saved, keep it out of git."
        )


def locate(path: str | os.PathLike[str]) -> Path:
    """The absolute path of the user's own set, from the current folder or the data folder."""
    given = Path(os.path.expanduser(path))  # noqa: PTH111 (Path.expanduser raises on "~eyes")
    for candidate in (given, paths.data_folder() / given):
        if os.path.exists(candidate):  # noqa: PTH110 (Path.exists raises on an overlong name)
            return Path(os.path.normpath(candidate.absolute()))
    raise DatasetError(
        f"{path} is neither a folder, a CSV nor the name of a data set. "
        f"Check the path, or choose from {', '.join(NAMES)}."
    )


def _load_folder(folder: Path, pattern: str | None) -> Dataset:
    images, others = folders.find_photographs(folder)
    folders.refuse_unread_formats(images, others)
    if pattern:
        samples = folders.label_by_pattern(images, folder, pattern)
        layout = "the pattern"
        remedy = "Check that the pattern's named groups tell the eyes apart."
    else:
        samples, layout = label_by_layout(images, folder)
        remedy = (
            "Put each eye's images in a folder of their own or, if the file names hold the "
            f"labels, give a pattern such as {folders.PATTERN_EXAMPLE}"
        )
    skipped = set(images).difference(sample.path for sample in samples)
    ignored = folders.names_below(folder, [*others, *sorted(skipped)])
    data = assemble(_own_name(folder.name), samples)
    data = replace(data, ignored=ignored, layout=layout, labels_guessed=not pattern)
    return require_two_classes(data, folder, remedy)


def _load_listing(listing: Path) -> Dataset:
    if listing.suffix.lower() not in (".csv", ".tsv", ".txt"):
        raise DatasetError(
            unread.explain(listing)
            or f"{listing} is neither a folder nor a CSV. Unpack an archive, save a workbook as "
            "'CSV UTF-8', or give the folder that holds the images."
        )
    data = read_listing(listing, _own_name(listing.stem))
    return require_two_classes(data, listing, "Give each eye a label of its own.")


def _own_name(stem: str) -> str:
    """The user's set never takes a known set's name, so it is never compared with a paper."""
    name = folders.as_text(stem).strip(". ") or "images"
    return f"own-{name}" if name.casefold() in NAMES else name


def _load_synthetic() -> Dataset:
    """The set is kept as PNG files in the cache. Missing or damaged ones are rendered again."""
    parts = [file_digest(Path(synthetic.__file__)), *map(version, ("numpy", "scipy", "numba"))]
    generator = hashlib.sha256(" ".join(parts).encode()).hexdigest()[:16]
    folder = paths.cache_folder().absolute() / "synthetic" / generator
    try:
        samples = Parallel(n_jobs=-1, backend="threading")(
            delayed(_stored)(folder, *triple) for triple in synthetic.SAMPLES
        )
    except OSError as error:
        raise DatasetError(
            f"The synthetic eyes cannot be written to {folder} ({error.strerror}). "
            "Set IRISLIB_CACHE to a folder that you can write to."
        ) from None
    return assemble("synthetic", samples)


def _stored(folder: Path, person: int, session: int, shot: int) -> Sample:
    path = folder / str(person) / f"{session}_{shot}.png"
    seal = path.with_name(f".{path.name}.sha256")
    if not (path.is_file() and seal.is_file() and seal.read_bytes() == file_digest(path).encode()):
        png = io.BytesIO()
        image, _ = synthetic.render(person, shot, session)
        PIL.Image.fromarray(image).save(png, "PNG", compress_level=1)
        atomic_write(path, png.getvalue())
        atomic_write(seal, hashlib.sha256(png.getvalue()).hexdigest().encode())
    return Sample(f"{person}/{session}/{shot}", str(person), session, shot, path, str(person))
