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
_RESERVED = ("unfinished", "tables.csv", "manifest.json", "report.html")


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


def defaults(notebook: Path) -> Parameters:
    """The names and values in a notebook's ``parameters`` cell."""
    cells = json.loads(notebook.read_bytes())["cells"]
    tagged = [cell for cell in cells if "parameters" in cell["metadata"].get("tags", [])]
    found = literals("".join(tagged[0]["source"])) if len(tagged) == 1 else {}
    # A value derived from another would keep its default when the other is overridden.
    if not found or ... in found.values():
        raise ParameterError(
            f"{notebook} needs exactly one cell tagged 'parameters', with lines of the form "
            "name = literal. Move anything computed to the next cell."
        )
    return found


def assign(
    given: Mapping[str, object], datasets: Sequence[str | os.PathLike[str]]
) -> dict[Path, Parameters]:
    """The notebooks of the run, each with the given parameters that it takes."""
    own = any(name not in NAMES for name in datasets)
    if "pattern" in given and not own:
        raise ParameterError("A pattern labels your own images. Give --dataset FOLDER with it.")
    for name in given.keys() & _SET_BY_OPTION:
        raise ParameterError(f"Set {name} with {_SET_BY_OPTION[name]}, not as a parameter.")
    declared = {n: defaults(n) for n in series() if own or "pattern" not in defaults(n)}
    require_known(given, set().union(*declared.values()) - {*_SET_BY_OPTION})
    return {notebook: typed(given, values) for notebook, values in declared.items()}


def choose(datasets: Sequence[str | os.PathLike[str]], settings: Parameters) -> list[Choice]:
    """Load each set, under a name that no other has.

    Notebook 01's ``download`` and ``source`` take effect here, since every notebook needs the set.
    """
    choices: list[Choice] = []
    pattern = str(settings.get("pattern", ""))
    for source in dict.fromkeys(str(s) if s in NAMES else locate(s) for s in datasets):
        if isinstance(source, str) and source != "synthetic":
            if settings.get("source"):
                acquire.add(source, str(settings["source"]))
            elif settings.get("download"):
                acquire.download(source, str(settings.get("mirror", "")))
        labelled = pattern if isinstance(source, Path) and source.is_dir() else None
        data = load_dataset(source, labelled)
        if data.samples.assign(id=data.digests).groupby("label").id.nunique().max() < 2:
            raise DatasetError(
                f"Every class of {source} has a single image, copies aside, so there is nothing to "
                "recognise. Give some eye two images, or check the labels with: irislib data show"
            )
        stem = re.sub(r'[<>:"\\|?*\x00-\x1f]', "_", data.name)
        taken = {*_RESERVED, *(choice.data.name.casefold() for choice in choices)}
        names = (f"{stem}-{number}" if number > 1 else stem for number in count(1))
        name = next(name for name in names if name.casefold() not in taken)
        spelt_out: Parameters = {"path": source, "pattern": labelled, "name": name}
        plain = not labelled and name == data.name
        choices.append(Choice(replace(data, name=name), source if plain else spelt_out))
    return choices


def plan(choices: list[Choice], notebooks: dict[Path, Parameters]) -> list[Step]:
    """The steps, in the order in which to start them.

    A notebook's parameters say how it runs: with ``dataset``, for each set; with ``pattern`` too,
    for each of the user's own; otherwise once, over all of them if it has ``datasets``.
    """
    shared, each = [], []
    for notebook, given in notebooks.items():
        given = {k: v for k, v in given.items() if k not in ("pattern", "download", "source")}
        declared = defaults(notebook)
        if "datasets" in declared:
            given["datasets"] = [choice.source for choice in choices]
        if "dataset" not in declared:
            shared.append(Step(notebook.name, notebook, given))
        for data, source in choices if "dataset" in declared else ():
            if "pattern" not in declared or not isinstance(source, str):
                name = f"{on_disk(data.name)}/{notebook.name}"
                each.append(Step(name, notebook, given | {"dataset": source}))
    # 08 fills the cache that the later ones read, while 07 compiles loops that 08 needs last. The
    # set that 08 reaches last comes next, which doubles no work and soon shows a bad parameter.
    early = [step for step in reversed(shared) if step.name.startswith(("07_", "08_"))]
    early += [step for step in each if step.parameters["dataset"] == choices[-1].source]
    return early + [step for step in shared + each if step not in early]


def on_disk(name: str) -> str:
    """A name as the kernels, which run in UTF-8 mode, spell it on disk."""
    return os.fsdecode(name.encode())
