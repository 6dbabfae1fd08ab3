"""Decide which notebooks a run executes, on what, and in which order."""

import json
import os
import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import count
from pathlib import Path
from typing import NamedTuple

from irislib import paths
from irislib._support.parameters import Parameters, literals, require_known, typed
from irislib.datasets import Dataset, acquire, load_dataset
from irislib.datasets.loading import NAMES, locate
from irislib.errors import DatasetError, ParameterError

_SET_BY_OPTION = {"dataset": "--dataset", "datasets": "--dataset", "out": "--out"}
# A set's notebooks go into a folder of its name, beside these.
_RESERVED = ("unfinished", "notebooks", "tables.csv", "manifest.json", "report.html")

Sources = Sequence[str | os.PathLike[str]]


class Choice(NamedTuple):
    """A data set of the run, and what a notebook passes to ``load_dataset`` to get it."""

    data: Dataset
    source: str | Path | Parameters


class Step(NamedTuple):
    """One execution of a notebook. `name` is where it is saved, within the run's folder."""

    name: str
    notebook: Path
    parameters: Parameters


def series() -> list[Path]:
    """The notebooks in their order, in which ``07b_…`` follows ``07_…``."""
    return sorted(paths.NOTEBOOKS.glob("[0-9][0-9]*_*.ipynb"))


def _number(notebook: Path) -> str:
    return notebook.name.split("_")[0]


def is_users(notebook: Path) -> bool:
    """Whether a notebook is the user's own, and not one of the series."""
    return notebook.parent != paths.NOTEBOOKS


def select(only: Sources) -> list[Path]:
    """The notebooks that ``--only`` names, by their number in the series or by their path."""
    numbered = {_number(notebook): notebook for notebook in series()}
    chosen: dict[str, Path] = {}
    for name in map(str, only):
        notebook = numbered.get(name) or numbered.get(f"0{name}") or Path(name).resolve()
        if notebook.suffix != ".ipynb" or not notebook.is_file():
            raise ParameterError(
                f"--only {name} is no notebook. Give the path of an .ipynb file, or a number of "
                f"the series: {', '.join(numbered)}."
            )
        if chosen.setdefault(notebook.name, notebook) != notebook:
            raise ParameterError(f"Two of the notebooks are named {notebook.name}. Rename one.")
        if is_users(notebook) and "out" not in defaults(notebook):
            raise ParameterError(
                f'{name} cannot be told where to write. Add the parameter out = ""'
            )
    return list(chosen.values())


def own_sets(notebook: Path) -> list[str | Path]:
    """The sets that a user's notebook names. A path is relative to it, as it is in Jupyter."""
    declared = defaults(notebook)
    named = declared.get("datasets", declared.get("dataset", []))
    names = map(str, named if isinstance(named, list | tuple) else [named])
    beside = {name: notebook.parent / name for name in names}
    return [path if name not in NAMES and path.exists() else name for name, path in beside.items()]


def cells(notebook: Path) -> list[tuple[str, list[str]]]:
    """Each cell's text and tags."""
    try:
        found = json.loads(notebook.read_bytes())["cells"]
    except (ValueError, KeyError):
        raise ParameterError(f"{notebook} is damaged. Save it again from Jupyter.") from None
    return [("".join(cell["source"]), cell["metadata"].get("tags", [])) for cell in found]


def _tagged(notebook: Path, tag: str) -> list[str]:
    return [text for text, tags in cells(notebook) if tag in tags]


def defaults(notebook: Path) -> Parameters:
    """The names and values in a notebook's ``parameters`` cell."""
    tagged = _tagged(notebook, "parameters")
    found = literals(tagged[0]) if len(tagged) == 1 else {}
    # A value derived from another would keep its default when the other is overridden.
    if not found or ... in found.values():
        raise ParameterError(
            f"{notebook} needs exactly one cell tagged 'parameters', with lines of the form "
            "name = literal. Move anything computed to the next cell."
        )
    return found


def assign(
    given: Mapping[str, object], datasets: Sources, only: Sequence[Path] = ()
) -> dict[Path, Parameters]:
    """The notebooks of the run, each with the given parameters that it takes."""
    own = any(name not in NAMES for name in datasets)
    if "pattern" in given and not own:
        raise ParameterError("A pattern labels your own images. Give --dataset FOLDER with it.")
    for name, option in _SET_BY_OPTION.items():
        if name in given:
            raise ParameterError(f"Set {name} with {option}, not as a parameter.")
    declared = {notebook: defaults(notebook) for notebook in only or series()}
    for notebook in [n for n in declared if not own and _is_for_own_sets(n)]:
        if only:
            raise ParameterError(f"{notebook.name} is for your own images. Give --dataset FOLDER.")
        del declared[notebook]
    known = {"pattern"}.union(*declared.values()) - {*_SET_BY_OPTION}
    for name in given.keys() - known:
        if takers := [_number(each) for each in series() if name in defaults(each)]:
            raise ParameterError(
                f"No notebook of this run has the parameter {name!r}. These have it: "
                f"{', '.join(takers)}. Choose one of them with --only."
            )
    require_known(given, known)
    return {notebook: typed(given, values) for notebook, values in declared.items()}


def choose(datasets: Sources, settings: Parameters) -> dict[str | Path, Choice]:
    """Load each set, under a name that no other has. The keys are those of `place`.

    The parameters ``download`` and ``source`` take effect here, since every notebook needs the set.
    """
    choices: dict[str | Path, Choice] = {}
    pattern = str(settings.get("pattern", ""))
    for source in dict.fromkeys(map(place, datasets)):
        if isinstance(source, str) and source != "synthetic":
            if settings.get("source"):
                acquire.add(source, str(settings["source"]))
            elif settings.get("download"):
                acquire.download(source, str(settings.get("mirror", "")))
        labelled = pattern if isinstance(source, Path) and source.is_dir() else None
        data = load_dataset(source, labelled)
        distinct_files = data.samples.assign(file=data.digests).groupby("label")["file"].nunique()
        if distinct_files.max() < 2:
            raise DatasetError(
                f"Every class of {source} has a single image, copies aside, so there is nothing to "
                "recognise. Give some eye two images, or check the labels with: irislib data show"
            )
        stem = re.sub(r'[<>:"\\|?*\x00-\x1f]', "_", data.name)
        taken = {*_RESERVED, *(choice.data.name.casefold() for choice in choices.values())}
        names = (f"{stem}-{number}" if number > 1 else stem for number in count(1))
        name = next(name for name in names if name.casefold() not in taken)
        spelt_out: Parameters = {"path": source, "pattern": labelled, "name": name}
        plain = not labelled and name == data.name
        choices[source] = Choice(replace(data, name=name), source if plain else spelt_out)
    return choices


def place(source: str | os.PathLike[str]) -> str | Path:
    """A known set's name, or the absolute path of any other."""
    return str(source) if source in NAMES else locate(source)


def plan(sets: Mapping[Path, list[Choice]], notebooks: dict[Path, Parameters]) -> list[Step]:
    """The steps, in the order in which to start them. `sets` has each notebook's own.

    A notebook's parameters say how it runs: with ``dataset``, for each set; with ``pattern`` too,
    for each of the user's own; otherwise once, over all of them if it has ``datasets``. One that
    runs once goes first if a cell of it is tagged ``start-early``.
    """
    shared: list[Step] = []
    each: list[Step] = []
    last: list[Step] = []
    for notebook, given in notebooks.items():
        if not is_users(notebook):
            given = {k: v for k, v in given.items() if k not in ("pattern", "download", "source")}
        if variant := given.get("variant"):  # a user's notebook runs in a folder of its own
            given["variant"] = str(Path(str(variant)).expanduser().absolute())
        declared = defaults(notebook)
        choices = sets[notebook]
        if "datasets" in declared:
            given["datasets"] = [choice.source for choice in choices]
        if "dataset" not in declared:
            shared.append(Step(notebook.name, notebook, given))
            continue
        for data, source in choices:
            if not (_is_for_own_sets(notebook) and isinstance(source, str)):
                name = f"{on_disk(data.name)}/{notebook.name}"
                step = Step(name, notebook, given | {"dataset": source})
                queue = last if data is choices[-1].data else each
                queue.append(step)
    # The early ones fill the cache and compile the loops that the others need. The set that they
    # reach last comes next, which doubles no work and soon shows a bad parameter.
    early = [step for step in reversed(shared) if _tagged(step.notebook, "start-early")]
    return early + last + [step for step in shared if step not in early] + each


def _is_for_own_sets(notebook: Path) -> bool:
    return not is_users(notebook) and "pattern" in defaults(notebook)


def on_disk(name: str) -> str:
    """A name as the kernels, which run in UTF-8 mode, spell it on disk."""
    return os.fsdecode(name.encode())
