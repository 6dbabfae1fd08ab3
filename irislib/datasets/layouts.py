"""Tell from the names of folders and files which eye, person and session each image shows.

A folder is an eye, unless the names say otherwise. Where they could mean two things, nothing is
guessed: `ambiguities` stops the load.
"""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from statistics import mode

from irislib.datasets import ambiguities, naming
from irislib.datasets.dataset import Sample, natural_key, some
from irislib.datasets.folders import short_ids
from irislib.errors import DatasetError


@dataclass
class _File:
    """An image, and what its names have told so far. The functions below fill it in."""

    id: str
    path: Path
    stem: str
    folder: naming.Folder
    label: str
    person: str
    visit: str  # the name of its session, such as day2 or a date
    side: str = ""  # L or R, if the file's own name says so
    session: int = 1
    shot: int | None = None


def label_by_layout(images: Sequence[Path], root: Path) -> tuple[list[Sample], str]:
    """A sample for each of the images under `root`, and a phrase on how they were grouped."""
    files = _by_folder(images)
    grouping = _label(files, root)
    samples = [Sample(f.id, f.label, f.session, f.shot, f.path, f.person) for f in files]
    return samples, grouping


def _label(files: list[_File], root: Path) -> str:
    for title, expression in naming.PUBLISHED.items():
        if named := _published_names(files, expression):
            _label_as_published(files, named, root)
            return f"the file names of {title}"

    if any("name" in file.folder.roles for file in files):
        _refuse_ambiguous(files, root)
        grouping = _split_by_side(files, root)
    else:
        grouping = _label_by_file_name(files, root)
    _number_sessions(files)
    if splits := {file.folder.joined("split") for file in files} - {""}:
        grouping += f", across {some(sorted(splits))}"
    return grouping


def _by_folder(images: Sequence[Path]) -> list[_File]:
    """The first reading: each image has the label, person and visit of its folder."""
    ids = {path: PurePosixPath(sample_id) for path, sample_id in short_ids(images).items()}
    folders = naming.read_folders({relative.parent for relative in ids.values()})
    files = []
    for path, relative in ids.items():
        folder = folders[relative.parent]
        file = _File(
            id=str(relative),
            path=path,
            stem=relative.stem,
            folder=folder,
            label=folder.label,
            person=folder.person,
            visit=folder.visit,
        )
        files.append(file)
    return files


def _classes(files: Iterable[_File]) -> Iterable[list[_File]]:
    by_label = defaultdict(list)
    for file in files:
        by_label[file.label].append(file)
    return by_label.values()


def _published_names(files: list[_File], expression: str) -> list[naming.Named]:
    """What each file's name says by a published set's way of naming. Empty unless all follow it."""
    named = []
    for file in files:
        name = naming.published_name(expression, file.path.name, file.folder)
        if not name:
            return []
        named.append(name)
    return named


def _label_as_published(files: list[_File], named: list[naming.Named], root: Path) -> None:
    """Take eye, person, session and shot from the files' names, as the set's owners mean them."""
    pairs = list(zip(files, named, strict=True))
    folders_of_name = defaultdict(set)
    eyes_in_folder = defaultdict(list)
    for file, name in pairs:
        folders_of_name[name].add(file.folder.path)
        eyes_in_folder[file.label].append((name.label, name.person))

    repeated = [folders for folders in folders_of_name.values() if len(folders) > 1]
    if len(repeated) > len(folders_of_name) / 2:
        raise DatasetError(
            f"{root} holds several editions of a set, with the same file names in "
            f"{some(sorted(repeated[0]))}. Give the folder of one edition."
        )

    # Folders that already hold an eye each keep their labels: a file may be moved on purpose.
    usual_eye = {label: mode(eyes) for label, eyes in eyes_in_folder.items()}
    every_eye = {(name.label, name.person) for name in named}
    keeps_folders = "" not in usual_eye and sorted(usual_eye.values()) == sorted(every_eye)
    for file, name in pairs:
        file.session = name.session
        file.shot = name.shot
        if keeps_folders:
            _, file.person = usual_eye[file.label]
        else:
            file.label = name.label
            file.person = name.person


def _refuse_ambiguous(files: list[_File], root: Path) -> None:
    if loose := [file.path for file in files if not file.label]:
        raise DatasetError(
            f"{loose[0].parent} has images beside the class folders, in no class: "
            f"{some(path.name for path in loose)}. Move them, or list the set in a CSV."
        )
    first = files[0]
    # A pattern starts at `root`, so it must step over the outer folders that all images share.
    shared_levels = len(first.path.relative_to(root).parent.parts) - len(first.folder.levels)
    sides_in_names = all(naming.sides([file.stem for file in files]))
    classes = {file.label: file.folder for file in files}
    ambiguities.Tree(root, classes, shared_levels, sides_in_names).refuse_ambiguous()


def _label_by_file_name(files: list[_File], root: Path) -> str:
    """Label images that lie in no eye's folder, such as ``007_L_2.png``."""
    eyes = [naming.person_and_side(file.stem) for file in files]
    some_eye_recurs = len(set(eyes)) < len(eyes)
    if some_eye_recurs and ("", "") not in eyes:
        for file, (person, side) in zip(files, eyes, strict=True):
            file.label = f"{person}/{side}"
            file.person = person
        return "the person and the side in the file names"

    # left/ann_1.png, left/ann_2.png and left/bob_1.png are probably not one eye.
    stems = {file.stem for file in files}
    prefixes = {re.sub(r"[_ -][^_ -]*$", "", stem) for stem in stems}
    if all(file.label for file in files) and 1 < len(prefixes) < len(stems):
        ambiguities.ask_whose_sides(root, files[0].id)
    return "folder"


def _split_by_side(files: list[_File], root: Path) -> str:
    """Split each folder by the sides in its file names, if any folder holds both."""
    with_sides = []
    sides_where_both = []
    for members in _classes(file for file in files if not file.person):
        sides = naming.sides([file.stem for file in members])
        for file, side in zip(members, sides, strict=True):
            file.side = side
        if any(sides):
            with_sides += members
        if "L" in sides and "R" in sides:
            sides_where_both += sides

    # Random names hold a stray l or r now and then, so at least half must have a side.
    if not sides_where_both or sides_where_both.count("") > len(sides_where_both) / 2:
        return "folder"
    if unmarked := [file.id for file in with_sides if not file.side]:
        raise DatasetError(
            f"The file names in {root} mark left and right eyes, but not in {some(unmarked)}. "
            "Mark those too, or list the set in a CSV. If a folder does hold a single eye, give "
            f'the pattern "{ambiguities.EACH_FOLDER}"'
        )
    for file in with_sides:
        file.person = file.label
        file.label = f"{file.label}/{file.side}"
    return "folder and the side in the file names"


def _number_sessions(files: list[_File]) -> None:
    """Visits such as day1 and day_3 keep their numbers. Dates and mixed names are counted."""
    if not any(file.visit for file in files):
        for file in files:
            file.visit = naming.visit_in(file.stem)
    # With a # for each number, this is "day#" for day1 and day_3, and "###" for dates.
    forms = {re.sub(r"[_ .-]?\d+", "#", file.visit.casefold()) for file in files}
    keeps_numbers = "".join(forms).count("#") == 1  # one form, with one number
    for members in _classes(files):
        visits = sorted({file.visit for file in members}, key=natural_key)
        for file in members:
            if keeps_numbers:
                file.session = int(re.sub(r"\D", "", file.visit) or 1)
            else:
                file.session = visits.index(file.visit) + 1
