"""Turn a name, a folder or a CSV into a data set."""

import os
from dataclasses import replace
from pathlib import Path
from typing import Any

from irislib import paths
from irislib._support import notebook
from irislib.datasets import folders
from irislib.datasets.dataset import Dataset, assemble
from irislib.datasets.known import KNOWN, load_known
from irislib.datasets.labelling import label_by_pattern
from irislib.datasets.layouts import label_by_layout
from irislib.datasets.listings import read_listing
from irislib.datasets.synthetic_set import load_synthetic
from irislib.datasets.verdicts import corrected
from irislib.errors import DatasetError, ParameterError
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
    if isinstance(name_or_path, dict):
        given = name_or_path
        data = _load(given.get("path"), given.get("pattern") or pattern)
        data = replace(data, name=str(given.get("name", data.name)))
    else:
        data = _load(name_or_path, pattern)
    if corrections is True:
        return corrected(data)
    if corrections:
        return corrected(data, corrections)
    return data


def _load(source: object, pattern: object) -> Dataset:
    if not isinstance(source, str | os.PathLike) or not source:
        raise ParameterError(f"The data set is {source!r}. Give a name, a folder or a CSV.")
    if not isinstance(pattern, str | None):
        raise ParameterError(f"The pattern is {pattern!r}. Give the regular expression as text.")
    if source != "synthetic":
        _warn_papermill()
    path = None if source in NAMES else locate(source)
    if path and path.is_dir():
        return _load_folder(path, pattern)
    if pattern:
        raise ParameterError(f"A pattern labels a folder, and {source} is none. Omit it.")
    if path:
        return _load_listing(path)
    if source == "synthetic":
        return load_synthetic()
    known = KNOWN[str(source)]
    data = load_known(known, known.folder.absolute())
    return _with_two_classes(data, known.folder, known.how_to_get)


def _warn_papermill() -> None:
    """Plain papermill saves a notebook wherever it is told to, and a kernel cannot see where."""
    shell = notebook.shell()
    by_irislib_run = "IRISLIB_HEADLESS" in os.environ
    if shell and not by_irislib_run and notebook.is_unattended(shell) and in_repository(Path.cwd()):
        shell.kernel.log.warning(  # this goes to the terminal, and not into the notebook
            "irislib: this notebook's outputs may show real eyes, and this folder is in a git "
            "repository. If the executed notebook is saved, keep it out of git."
        )


def locate(path: str | os.PathLike[str]) -> Path:
    """The absolute path of the user's own set, from the current folder or the data folder."""
    given = os.path.expanduser(path)  # noqa: PTH111 (Path.expanduser raises on "~eyes")
    for candidate in (given, paths.data_folder() / given):
        if os.path.exists(candidate):  # noqa: PTH110 (Path.exists raises on an overlong name)
            return Path(os.path.abspath(candidate))  # noqa: PTH100 (Path.resolve follows links)
    raise DatasetError(
        f"{path} is neither a folder, a CSV nor the name of a data set. "
        f"Check the path, or choose from {', '.join(NAMES)}."
    )


def _load_folder(folder: Path, pattern: str | None) -> Dataset:
    images, others = folders.find_photographs(folder)
    folders.refuse_unread_formats(images, others)
    if pattern:
        samples = label_by_pattern(images, folder, pattern)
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
    return _with_two_classes(data, folder, remedy)


def _load_listing(listing: Path) -> Dataset:
    if listing.suffix.lower() not in (".csv", ".tsv", ".txt"):
        raise DatasetError(
            unread.explain(listing)
            or f"{listing} is neither a folder nor a CSV. Unpack an archive, save a workbook as "
            "'CSV UTF-8', or give the folder that holds the images."
        )
    data = read_listing(listing, _own_name(listing.stem))
    return _with_two_classes(data, listing, "Give each eye a label of its own.")


def _with_two_classes(data: Dataset, source: Path, remedy: str) -> Dataset:
    if data.samples.label.nunique() < 2:
        raise DatasetError(
            f"{source} holds a single class ({len(data)} images), and recognition needs at "
            f"least two. {remedy}"
        )
    return data


def _own_name(stem: str) -> str:
    """The user's set never takes a known set's name, so it is never compared with a paper."""
    name = folders.as_text(stem).strip(". ") or "images"
    return f"own-{name}" if name.casefold() in NAMES else name
