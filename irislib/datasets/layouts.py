"""Tell from the names of folders and files which eye, person and session each image shows.

A folder is an eye, unless the names say otherwise. Where they could mean two things, nothing is
guessed: the error gives the pattern for each.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from itertools import chain, count
from pathlib import Path, PurePosixPath
from typing import NamedTuple, NoReturn

from irislib.datasets import naming
from irislib.datasets.dataset import Sample, natural_key, some
from irislib.datasets.folders import number_shots, short_ids
from irislib.datasets.naming import Role
from irislib.errors import DatasetError

_SESSION = r"[^/\d]*(?P<session>\d+)"


class _Folder(NamedTuple):
    """The levels of a path to images, and what each stands for."""

    names: tuple[str, ...]
    roles: tuple[Role, ...]

    def having(self, *roles: Role) -> tuple[str, ...]:
        return tuple(n for n, role in zip(self.names, self.roles, strict=True) if role in roles)

    @property
    def label(self) -> str:
        return "/".join(self.having("name", "side"))

    @property
    def person(self) -> str:
        return naming.owner(self.having("name"), self.having("side"))


def label_by_layout(images: Sequence[Path], root: Path) -> tuple[list[Sample], str]:
    """The samples among the images under `root`, and a phrase on how they were grouped."""
    ids = short_ids(images)
    parts = [PurePosixPath(sample_id).parent.parts for sample_id in ids]
    folders = _read_folders(set(parts))
    places = [folders[names] for names in parts]
    samples = [
        Sample(sample_id, place.label, 1, -1, path, place.person)
        for sample_id, place, path in zip(ids, places, images, strict=True)
    ]
    if found := naming.published_naming(ids):
        return _as_published(samples, found[1], root), f"the file names of {found[0]}"
    if not any(place.having("name") for place in places):
        samples, how = _by_file_name(samples, root)
    else:
        _refuse_loose(samples)
        _refuse_two_readings(samples, places, root)
        samples, how = _by_folder(samples, root)
    samples = _with_sessions(samples, places)
    if splits := sorted({name for place in places for name in place.having("split")}):
        how += f", across {some(splits)}"
    return number_shots(samples), how


def _read_folders(paths: set[tuple[str, ...]]) -> dict[tuple[str, ...], _Folder]:
    """A name has a role only if its siblings do: among alice and bob, `test` and `r` are eyes."""
    siblings = defaultdict(set)
    for names in paths:
        for level, name in enumerate(names):
            siblings[names[:level]].add(name)
    # S1 and S2 are sessions below many subjects, but subjects below a few groups.
    s_numbers = ({n for n in names if naming.role(n) == "s-number"} for names in siblings.values())
    holders = [*filter(None, s_numbers)]
    distinct = len({*chain(*holders)})
    s_is_session = len(holders) >= distinct and sum(map(len, holders)) > distinct
    plain = {above for above, names in siblings.items() if "name" in map(naming.role, names)}
    folders = {}
    for names in paths:
        roles: list[Role] = []
        for level, name in enumerate(names):
            role = "name" if names[:level] in plain else naming.role(name)
            if role == "s-number":
                role = "session" if s_is_session and "name" in roles else "name"
            roles.append(role)
        folders[names] = _Folder(names, tuple(roles))
    return folders


def _as_published(samples: list[Sample], named: list[naming.Named], root: Path) -> list[Sample]:
    pairs = list(zip(samples, named, strict=True))
    homes = defaultdict(set)
    for sample, name in pairs:
        homes[name].add(PurePosixPath(sample.id).parent)
    repeated = [sorted(found) for found in homes.values() if len(found) > 1]
    if 2 * len(repeated) > len(homes):
        raise DatasetError(
            f"{root} holds several editions of a set, with the same file names in "
            f"{some(repeated[0])}. Give the folder of one edition."
        )
    # Folders that already hold an eye each are kept: a file may have been moved on purpose.
    labels = Counter((s.label, name.label) for s, name in pairs)
    usual = {folder: eye for (folder, eye), _ in reversed(labels.most_common())}
    owners = {name.label: name.person for name in named}
    filed = "" not in usual and sorted(usual.values()) == sorted(owners)
    return [
        sample._replace(
            label=sample.label if filed else name.label,
            person=owners[usual[sample.label]] if filed else name.person,
            session=name.session,
            shot=name.shot,
        )
        for sample, name in pairs
    ]


def _by_file_name(samples: list[Sample], root: Path) -> tuple[list[Sample], str]:
    """Label images that lie in no eye's folder."""
    stems = _stems(sample.id for sample in samples)
    eyes = [eye for stem in stems if (eye := naming.person_and_side(stem))]
    if len(eyes) == len(samples) > len(set(eyes)):
        return [
            sample._replace(label=f"{person}/{side}", person=person)
            for sample, (person, side) in zip(samples, eyes, strict=True)
        ], "the person and the side in the file names"
    prefixes = {re.split(r"[_ -](?=[^_ -]*$)", stem)[0] for stem in stems}
    if all(s.label for s in samples) and 1 < len(prefixes) < len(set(stems)):
        side = rf"(?:^|/)(?P<side>{'|'.join(sorted({re.escape(s.label) for s in samples}))})/"
        _ask(
            f"{root} has a folder for each side, with files such as {samples[0].id}",
            {
                "the file names start with the person": side + r"(?:.*/)?(?P<person>[^/]+)[_ -]",
                "all are one person's": side,
            },
        )
    return samples, "folder"


def _by_folder(samples: list[Sample], root: Path) -> tuple[list[Sample], str]:
    """Split each folder by the sides in its file names, if any folder holds both."""
    classes = defaultdict(list)
    for sample in samples:
        if not sample.person:
            classes[sample.label].append(sample.id)
    sides: dict[str, str] = {}
    mixed = []
    for ids in classes.values():
        found = naming.sides(_stems(ids))
        if any(found):
            sides.update(zip(ids, found, strict=True))
        if {"L", "R"}.issubset(found):
            mixed += found
    # Random names hold a stray l or r now and then.
    if not mixed or 2 * mixed.count("") > len(mixed):
        return samples, "folder"
    if unmarked := [sample_id for sample_id, side in sides.items() if not side]:
        raise DatasetError(
            f"The file names in {root} mark left and right eyes, but not in {some(unmarked)}. "
            "Mark those too, or list the set in a CSV. If a folder does hold a single eye, give "
            'the pattern "^(?P<label>.+)/"'
        )
    return [
        sample._replace(label=f"{sample.label}/{side}", person=sample.label)
        if (side := sides.get(sample.id))
        else sample
        for sample in samples
    ], "folder and the side in the file names"


def _with_sessions(samples: list[Sample], places: list[_Folder]) -> list[Sample]:
    """Sessions keep their numbers. Dates, and names that share a number, are counted by eye."""
    visits = ["/".join(place.having("session")) for place in places]
    if not any(visits):
        visits = [naming.session_in(stem) for stem in _stems(sample.id for sample in samples)]
    # Such as {"day#"} for day1 and day_2, and {"###"} for dates.
    forms = {re.sub(r"[_ .-]?\d+", "#", visit.casefold()) for visit in visits if visit}
    keeps_numbers = len(forms) == 1 and forms.pop().count("#") == 1
    seen = defaultdict(set)
    for sample, visit in zip(samples, visits, strict=True):
        seen[sample.label].add(visit)

    def session(label: str, visit: str) -> int:
        if keeps_numbers:
            return int(re.sub(r"\D", "", visit) or 1)
        return sorted(seen[label], key=natural_key).index(visit) + 1

    return [s._replace(session=session(s.label, v)) for s, v in zip(samples, visits, strict=True)]


def _refuse_loose(samples: list[Sample]) -> None:
    if loose := [sample.path for sample in samples if not sample.label]:
        raise DatasetError(
            f"{loose[0].parent} has images beside the class folders, in no class: "
            f"{some(path.name for path in loose)}. Move them, or list the set in a CSV."
        )


def _refuse_two_readings(samples: list[Sample], places: list[_Folder], root: Path) -> None:
    classes = {place.label: place for place in places}
    enclosing = len(samples[0].path.relative_to(root).parts) - len(places[0].names) - 1
    start = "^" + "[^/]+/" * enclosing
    has_sides = all(naming.sides(_stems(sample.id for sample in samples)))

    def pattern(place: _Folder, without: int | None = None) -> str:
        text = start + _pattern(place, without)
        return text + naming.SIDE_PATTERN if has_sides and not place.having("side") else text

    spellings: dict[str, _Folder] = {}
    for label, place in classes.items():
        parents = map(str, PurePosixPath(label).parents)
        if above := next(filter(None, map(classes.get, parents)), None):
            _ask(
                f"{root} has images both in {above.label} and below it, in {label}",
                {"they show one eye": pattern(above), "each folder is an eye": "^(?P<label>.+)/"},
            )
        twin = spellings.setdefault(re.sub(r"(?<!\d)0+(?=\d)", "", label.casefold()), place)
        if twin.having("split", "session") != place.having("split", "session"):
            raise DatasetError(
                f"{root} has the folders {'/'.join(twin.names)} and {'/'.join(place.names)}, which "
                "may be one eye or two. Name them alike, or list the set in a CSV."
            )
    for first, second, outer, inner in _crossed(classes.values()):
        readings = {
            "each folder is an eye": pattern(first),
            f"the outer one, {first.names[outer]}, tells who it is": pattern(first, inner),
            f"the inner one, {first.names[inner]}, tells who it is": pattern(first, outer),
        }
        siblings = {name for place in classes.values() for name in place.names[inner : inner + 1]}
        if sides := sorted(name for name in siblings if naming.role(name) == "side"):
            person = "/".join(["[^/]+"] * inner)
            only_sides = f"{start}(?P<person>{person})/(?P<side>{'|'.join(sides)})/|(?P<skip>.)"
            readings = {f"only {' and '.join(sides)} hold eyes": only_sides} | readings
        _ask(
            f"{root} has the folders {first.label} and {second.label}, which may be one eye or two",
            readings,
        )


def _crossed(places: Iterable[_Folder]) -> Iterable[tuple[_Folder, _Folder, int, int]]:
    """Sibling folders whose names recur elsewhere, as in 7/1, 7/2 and 8/1, or repeat the parent's.

    Names that never recur, as in ward-a/7, ward-a/8 and ward-b/9, are plainly different eyes.
    """
    parents = defaultdict(set)
    children: dict[tuple[str, ...], dict[str, tuple[_Folder, int, int]]] = defaultdict(dict)
    for place in places:
        names = place.having("name")
        levels = [level for level, role in enumerate(place.roles) if role == "name"]
        for at in range(1, len(names)):
            if not naming.owner(names[at : at + 1], ()):
                parents[at, names[at]].add(names[:at])
                children[names[:at]][names[at]] = place, levels[at - 1], levels[at]
    for above, below in children.items():
        for name, (place, outer, inner) in below.items():
            recurs = len(parents[len(above), name]) > 1
            if len(below) > 1 and (recurs or re.match(rf"{re.escape(above[-1])}[_ -]", name)):
                yield place, next(below[other][0] for other in below if other != name), outer, inner


def _pattern(place: _Folder, without: int | None) -> str:
    """A pattern that labels by this path's names and side, less the level `without`."""
    pieces: list[str] = []
    groups = chain(["person" if place.having("side") else "label"], map("part{}".format, count(2)))
    for level, (name, role) in enumerate(zip(*place, strict=True)):
        if role in ("name", "side") and level != without:
            pieces.append(f"(?P<{'side' if role == 'side' else next(groups)}>[^/]+)")
        elif role != "split" and _SESSION not in pieces and re.fullmatch(r"\D*0?\d", name):
            pieces.append(_SESSION)
        else:
            pieces.append("[^/]+")
    return "/".join(pieces) + "/"


def _ask(doubt: str, readings: dict[str, str]) -> NoReturn:
    choices = "".join(f'\n  if {case}: --pattern "{text}"' for case, text in readings.items())
    raise DatasetError(f"{doubt}. Say which with a pattern (pattern= in Python):{choices}")


def _stems(ids: Iterable[str]) -> list[str]:
    return [PurePosixPath(sample_id).stem for sample_id in ids]
