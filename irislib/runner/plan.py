"""Decide which notebooks a run executes, on what, and in which order."""

import json
import os
import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from irislib import paths
from irislib._support.parameters import Parameters, literals, require_known, typed
from irislib.datasets import Dataset, acquire, load_dataset
from irislib.datasets.loading import NAMES, locate
from irislib.errors import DatasetError, ParameterError
from irislib.files import write_csv

_SET_BY_OPTION = {"dataset": "--dataset", "datasets": "--dataset", "out": "--out"}
# A set's notebooks go into a folder of its name, beside these.
_RESERVED = ("unfinished", "tables.csv", "manifest.json", "report.html")


class Choice(NamedTuple):
    """A data set of the run, and its name or path; None if only a new CSV can describe it."""

    data: Dataset
    source: str | Path | None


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
    choices = []
    taken = {*_RESERVED}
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
        name = stem = re.sub(r'[<>:"\\|?*\x00-\x1f]', "_", data.name)
        number = 1
        while name.casefold() in taken:
            number += 1
            name = f"{stem}-{number}"
        taken.add(name.casefold())
        # The notebooks take no pattern and no name, but a CSV carries both.
        listed = labelled or name != data.name
        choices.append(Choice(replace(data, name=name), None if listed else source))
    return choices


def plan(choices: list[Choice], notebooks: dict[Path, Parameters], listings: Path) -> list[Step]:
    """The steps, in the order in which to start them.

    A notebook's parameters say how it runs: with ``dataset``, for each set; with ``pattern`` too,
    for each of the user's own; otherwise once, over all of them if it has ``datasets``.
    """
    sources = [choice.source or _list(choice.data, listings) for choice in choices]
    own, shared, each = [], [], []
    for notebook, given in notebooks.items():
        given = {
            k: v for k, v in given.items() if k not in ("pattern", "download", "mirror", "source")
        }
        declared = defaults(notebook)
        if "dataset" not in declared:
            every = {"datasets": list(sources)} if "datasets" in declared else {}
            shared.append(Step(notebook.name, notebook, given | every))
            continue
        for choice, source in zip(choices, sources, strict=True):
            name = f"{on_disk(choice.data.name)}/{notebook.name}"
            step = Step(name, notebook, given | {"dataset": source})
            if "pattern" not in declared:
                each.append(step)
            elif isinstance(source, Path):
                own.append(step)
    # The longest notebook starts early so that no core is left idle at the end, and one set goes
    # before the rest so that a parameter out of range is soon found.
    shared.sort(key=lambda step: step.notebook.stat().st_size)
    first = [step for step in each if step.parameters["dataset"] == sources[0]]
    rest = [step for step in each if step not in first]
    return [*own, *shared[-1:], *first, *shared[-2::-1], *rest]


def _list(data: Dataset, folder: Path) -> Path:
    listing = folder / f"{on_disk(data.name)}.csv"
    rows = data.samples.drop(columns="id")
    for column in {"path", "mask"} & set(rows):
        rows[column] = [os.fsencode(path or "").decode(errors="replace") for path in rows[column]]
    write_csv(rows, listing)
    return listing


def on_disk(name: str) -> str:
    """A name as the kernels, which run in UTF-8 mode, spell it on disk."""
    return os.fsdecode(name.encode())
