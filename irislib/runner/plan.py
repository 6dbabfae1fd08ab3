"""Decide which notebooks a run executes, on what, and in which order."""

import json
import os
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from irislib import paths
from irislib._support.parameters import Parameters, literals, require_known, typed
from irislib.datasets import Dataset, acquire, load_dataset
from irislib.datasets.known import KNOWN, present
from irislib.datasets.loading import NAMES, locate
from irislib.errors import DatasetError, ParameterError

_SET_BY_OPTION = {"dataset": "--dataset", "datasets": "--dataset", "out": "--out"}
# The run itself loads the sets with these, so the notebooks of the series need not.
_FOR_LOADING = ("pattern", "download", "source")
# A set's notebooks go into a folder of its name, beside these.
_RESERVED = ("unfinished", "notebooks", "tables.csv", "manifest.json", "report.html")

Sources = Sequence[str | os.PathLike[str]]
Place = str | Path
"""A known set's name, or the absolute path of any other."""


class Cell(NamedTuple):
    """One cell of a notebook."""

    text: str
    tags: list[str]
    is_code: bool


@dataclass
class Notebook:
    """A notebook of a run, with its own `defaults` and the parameters that it is `given`."""

    path: Path
    cells: list[Cell]
    defaults: Parameters
    given: Parameters

    @classmethod
    def read(cls, path: Path) -> "Notebook":
        """A notebook that has been given nothing yet."""
        return cls(path, cells(path), defaults(path), {})

    @property
    def name(self) -> str:
        """Its file's name."""
        return self.path.name

    @property
    def is_users(self) -> bool:
        """Whether it is the user's own, and not one of the series."""
        return self.path.parent != paths.NOTEBOOKS

    @property
    def is_for_own_sets(self) -> bool:
        """Whether it is one of the series that looks at the user's own images."""
        return not self.is_users and "pattern" in self.defaults

    @property
    def starts_early(self) -> bool:
        """Whether it is slow, or fills the cache for others."""
        return any("start-early" in cell.tags for cell in self.cells)

    @property
    def named_sets(self) -> list[Place]:
        """The sets that its parameters name. A path is relative to it, as it is in Jupyter."""
        named = self.defaults.get("datasets", self.defaults.get("dataset", []))
        if not isinstance(named, list | tuple):
            named = [named]
        sets = []
        for name in map(str, named):
            beside = self.path.parent / name
            sets.append(beside if name not in NAMES and beside.exists() else name)
        return sets


class Choice(NamedTuple):
    """A data set of the run, and what a notebook passes to ``load_dataset`` to get it."""

    data: Dataset
    source: Place | Parameters


class Step(NamedTuple):
    """One execution of a notebook. `name` is where it is saved, within the run's folder."""

    name: str
    notebook: Notebook
    parameters: Parameters


def series() -> list[Path]:
    """The notebooks in their order, in which ``07b_…`` follows ``07_…``."""
    return sorted(paths.NOTEBOOKS.glob("[0-9][0-9]*_*.ipynb"))


def cells(notebook: Path) -> list[Cell]:
    """A notebook's cells, without their outputs."""
    try:
        found = json.loads(notebook.read_bytes())["cells"]
    except (ValueError, KeyError):
        raise ParameterError(f"{notebook} is damaged. Save it again from Jupyter.") from None
    return [
        Cell("".join(cell["source"]), cell["metadata"].get("tags", []), cell["cell_type"] == "code")
        for cell in found
    ]


def defaults(notebook: Path) -> Parameters:
    """The names and values in a notebook's ``parameters`` cell."""
    tagged = [cell.text for cell in cells(notebook) if "parameters" in cell.tags]
    found = literals(*tagged) if len(tagged) == 1 else {}
    # A value derived from another would keep its default when the other is overridden.
    if not found or ... in found.values():
        raise ParameterError(
            f"{notebook} needs exactly one cell tagged 'parameters', with lines of the form "
            "name = literal. Move anything computed to the next cell."
        )
    return found


def assign(given: Mapping[str, object], datasets: Sources, only: Sources = ()) -> list[Notebook]:
    """The notebooks of the run, each with the given parameters that it takes."""
    has_own_sets = not set(NAMES).issuperset(datasets)
    if "pattern" in given and not has_own_sets:
        raise ParameterError("A pattern labels your own images. Give --dataset FOLDER with it.")
    for name, option in _SET_BY_OPTION.items():
        if name in given:
            raise ParameterError(f"Set {name} with {option}, not as a parameter.")

    numbered = {path.name.split("_")[0]: path for path in series()}
    notebooks = []
    known = {"pattern"}
    for notebook in map(Notebook.read, _select(only, numbered) or numbered.values()):
        if notebook.is_users and "out" not in notebook.defaults:
            raise ParameterError(
                f'{notebook.name} cannot be told where to write. Add the parameter out = ""'
            )
        if has_own_sets or not notebook.is_for_own_sets:
            notebook.given = typed(given, notebook.defaults)
            notebooks.append(notebook)
            known.update(notebook.defaults)
        elif only:
            raise ParameterError(f"{notebook.name} is for your own images. Give --dataset FOLDER.")

    for name in given.keys() - known:
        if takers := [number for number, path in numbered.items() if name in defaults(path)]:
            raise ParameterError(
                f"No notebook of this run has the parameter {name!r}. These have it: "
                f"{', '.join(takers)}. Choose one of them with --only."
            )
    require_known(given, known.difference(_SET_BY_OPTION))
    return notebooks


def _select(only: Sources, numbered: dict[str, Path]) -> list[Path]:
    """The notebooks that ``--only`` names, by their number in the series or by their path."""
    chosen: dict[str, Path] = {}
    for name in map(str, only):
        path = numbered.get(name) or numbered.get(f"0{name}") or Path(name).resolve()
        if path.suffix != ".ipynb" or not path.is_file():
            raise ParameterError(
                f"--only {name} is no notebook. Give the path of an .ipynb file, or a number of "
                f"the series: {', '.join(numbered)}."
            )
        if chosen.setdefault(path.name, path) != path:
            raise ParameterError(f"Two of the notebooks are named {path.name}. Rename one.")
    return [*chosen.values()]


class Sets:
    """The data sets of a run. Each is loaded once, under a name that no other has."""

    def __init__(self, asked_for: Sources, settings: Parameters) -> None:
        self.loaded: list[Dataset] = []
        self._asked_for = asked_for
        self._settings = settings
        self._choices: dict[Place, Choice] = {}
        self._taken = set(_RESERVED)

    def of(self, notebook: Notebook) -> list[Choice]:
        """The sets that a notebook runs on."""
        sources = self._asked_for or (notebook.named_sets if notebook.is_users else self._usual)
        places = dict.fromkeys(str(each) if each in NAMES else locate(each) for each in sources)
        for place in places:
            if place not in self._choices:
                self._choices[place] = self._load(place)
        return [self._choices[place] for place in places]

    @cached_property
    def _usual(self) -> Sources:
        if names := present():
            return names
        print(
            "No real data set is on this machine, so this run uses synthetic eyes and fills none\n"
            "of the papers' tables. To get the real images:"
        )
        for name, known in KNOWN.items():
            print(f"  {name}: {known.how_to_get}")
        return ["synthetic"]

    def _load(self, place: Place) -> Choice:
        pattern = None
        if isinstance(place, str):
            self._acquire(place)
        elif place.is_dir():
            pattern = str(self._settings.get("pattern", ""))
        data = load_dataset(place, pattern)
        distinct_files = data.samples[["label"]].assign(file=data.digests).drop_duplicates()
        if distinct_files["label"].is_unique:
            raise DatasetError(
                f"Every class of {place} has a single image, copies aside, so there is nothing to "
                "recognise. Give some eye two images, or check the labels with: irislib data show"
            )
        name = self._free_name(data.name)
        source: Place | Parameters = place
        if pattern or name != data.name:
            source = {"path": place, "pattern": pattern, "name": name}
        data = replace(data, name=name)
        self.loaded.append(data)
        return Choice(data, source)

    def _acquire(self, name: str) -> None:
        """Act on the parameters ``source`` and ``download``: every notebook needs the set."""
        if name not in KNOWN:
            return
        if source := self._settings.get("source"):
            acquire.add(name, str(source))
        elif self._settings.get("download"):
            acquire.download(name, str(self._settings.get("mirror", "")))

    def _free_name(self, wanted: str) -> str:
        """A name for a set's folder that every file system takes, and that is not yet in use."""
        stem = re.sub(r'[<>:"\\|?*\x00-\x1f]', "_", wanted)
        name = stem
        number = 1
        while name.casefold() in self._taken:
            number += 1
            name = f"{stem}-{number}"
        self._taken.add(name.casefold())
        return name


def schedule(notebooks: list[Notebook], sets: Sets) -> list[Step]:
    """The steps, in the order in which to start them.

    A notebook's parameters say how it runs: with ``dataset``, for each set; with ``pattern`` too,
    for each of the user's own; otherwise once, over all of them if it has ``datasets``. One that
    runs once goes first if a cell of it is tagged ``start-early``.
    """
    early: list[Step] = []
    on_last_set: list[Step] = []
    once: list[Step] = []
    on_other_sets: list[Step] = []
    for notebook in notebooks:
        given = notebook.given
        if not notebook.is_users:
            given = {name: value for name, value in given.items() if name not in _FOR_LOADING}
        if variant := given.get("variant"):  # a user's notebook runs in a folder of its own
            given["variant"] = str(Path(str(variant)).expanduser().absolute())
        choices = sets.of(notebook)
        if "datasets" in notebook.defaults:
            given["datasets"] = [choice.source for choice in choices]
        if "dataset" not in notebook.defaults:
            queue = early if notebook.starts_early else once
            queue.append(Step(notebook.name, notebook, given))
            continue
        for data, source in choices:
            if notebook.is_for_own_sets and isinstance(source, str):
                continue
            name = f"{on_disk(data.name)}/{notebook.name}"
            queue = on_last_set if data is choices[-1].data else on_other_sets
            queue.append(Step(name, notebook, {**given, "dataset": source}))
    # The early ones fill the cache and compile the loops that the others need. The set that they
    # reach last comes next, which doubles no work and soon shows a bad parameter.
    return [*reversed(early), *on_last_set, *once, *on_other_sets]


def on_disk(name: str) -> str:
    """A name as the kernels, which run in UTF-8 mode, spell it on disk."""
    return os.fsdecode(name.encode())
