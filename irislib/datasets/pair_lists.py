"""Find the images that a list of pairs, or a table of scores, names."""

import os
import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any
from urllib.parse import unquote

import numpy as np
import pandas as pd

from irislib._support.arrays import Floats, Integers
from irislib.datasets.csv_files import INVISIBLE, column_name
from irislib.datasets.dataset import Dataset, some
from irislib.datasets.folders import as_text
from irislib.datasets.pair_files import DISTANCE_HEADINGS, VALUE_HEADINGS, read_numbers, read_table
from irislib.errors import DatasetError, ParameterError
from irislib.files import unguard

PairList = Iterable[Sequence[str]] | pd.DataFrame | str | os.PathLike[str]
"""Pairs of names, or a table or a file in which two columns name images."""

REJECTED = 1e30
"""Stands for inf in files, since other tools average neighbouring scores."""

_NO_IMAGE = -1  # the position for a name that fits no image, or several
_LIKE_FILE_NAMES = re.compile(r"[./\\]|\d.*\d.*\d")  # a header has two digits at most: img1, img2
_FLAG = "^(is_)?(same|genuine|mated|match|target)(_eye)?$"  # a column that says if a pair is mated
_MATED = {
    "1": True, "1.0": True, "true": True, "yes": True,
    "0": False, "0.0": False, "-1": False, "false": False, "no": False,
}  # fmt: skip


def read_pairs(data: Dataset, pairs: PairList) -> Integers:
    """(pairs, 2) positions in the data set."""
    table = read_table(pairs)
    names, positions = find_pairs(data, table)
    if isinstance(pairs, str | os.PathLike) and (top := _titles(names, positions)):
        # Only now is the header known, and with it which column is a flag.
        header = table.iloc[top - 1].map(column_name)
        _refuse_other_labels(data, table.set_axis(header, axis=1), positions)
        names = names[top:]
        positions = positions[top:]
    unknown = names[positions == _NO_IMAGE]
    if unknown.size:
        raise DatasetError(
            f"pairs names {some(pd.unique(unknown))}, which fit no image of {data.name}, or "
            f"several. Use its ids, such as {data.samples.id[0]}, as text."
        )
    a, b = positions.T
    alone = names[a == b, 0]
    if alone.size:
        raise ParameterError(f"pairs sets {some(alone)} against itself. Remove that pair.")
    return positions


def _titles(names: np.ndarray, positions: Integers) -> int:
    """How many of a file's first rows are titles and a header, and not pairs of absent images."""
    first_pair = (positions != _NO_IMAGE).any(axis=1).argmax()
    headers = [a + b for a, b in names[:first_pair] if a and b]  # a title fills only one cell
    if len(headers) > 1 or any(map(_LIKE_FILE_NAMES.search, headers)):
        return 0
    return int(first_pair)


def read_scores(source: pd.DataFrame | str | os.PathLike[str]) -> tuple[pd.DataFrame, Floats, int]:
    """A table's other columns, its values, and 1 if they are distances or −1 if scores."""
    table = read_table(source)
    try:
        (heading,) = (name for name in table if name in VALUE_HEADINGS)
    except ValueError:
        raise ParameterError(
            "The table needs just one column headed distance, if lower is more alike, or score, "
            "if higher is. Give it a header such as a,b,distance."
        ) from None
    values = read_numbers(table.pop(heading))
    sign = 1 if heading in DISTANCE_HEADINGS else -1
    return table, values, sign


def find_pairs(data: Dataset, table: pd.DataFrame) -> tuple[np.ndarray, Integers]:
    """The two columns that name the set's images, and each name's position, or −1."""
    candidates = table[["a", "b"]] if {"a", "b"}.issubset(table) else table
    rows, columns = candidates.shape
    if not rows or columns < 2:
        raise ParameterError(
            "Give a list of (id, id), or a table in which two columns name images."
        )
    names = candidates.to_numpy(object)
    positions = _ImageNames(data).positions(names)
    names_images = (positions != _NO_IMAGE).any(axis=0)
    if names_images.sum() > 2:  # flags and row numbers can, if the files are named by numbers
        raise DatasetError(f"Three columns name images of {data.name}. Head the pair's a and b.")
    # If fewer than two do, the first of the others stands in, to be shown in the error.
    best_first = np.argsort(~names_images, kind="stable")
    pair = np.sort(best_first[:2])
    positions = positions[:, pair]
    _refuse_other_labels(data, table, positions)
    return names[:, pair], positions


def _refuse_other_labels(data: Dataset, table: pd.DataFrame, pairs: Integers) -> None:
    """The labels decide which pairs are mated, so a table that says otherwise has two meanings."""
    first_labels, second_labels = data.samples.label.to_numpy()[pairs.T]
    is_non_mated = first_labels != second_labels
    is_known = (pairs != _NO_IMAGE).all(axis=1)
    for column, cells in table.filter(regex=_FLAG).items():
        says_mated = cells.astype(str).str.strip().str.lower().map(_MATED)
        contradicted = pairs[is_known & (says_mated == is_non_mated)]
        if contradicted.size:
            first, second = data.samples.id[contradicted[0]]
            raise DatasetError(
                f"The column {column} and the labels of {data.name} disagree on whether {first} "
                f"and {second} show one eye. Correct the labels, or remove that column."
            )


def pair_key(a: Integers, b: Integers) -> Integers:
    """One number for a pair of positions, in either order: the lower is in the upper 32 bits."""
    lower = np.minimum(a, b, dtype=np.int64)
    key: Integers = lower << 32 | np.maximum(a, b)
    return key


class _ImageNames:
    """What a set's images may be called: by id, or by the end of the file's path."""

    def __init__(self, data: Dataset) -> None:
        self._ids = {sample_id: position for position, sample_id in enumerate(data.samples.id)}
        self._ends = defaultdict(set)
        for position, path in enumerate(data.samples.path):
            for end in _ends(path) + _ends(path.with_suffix("")):
                self._ends[end].add(position)
        # A path from another machine must end in the name of the set's folder, and then an id.
        self._foreign_levels = max(sample_id.count("/") for sample_id in self._ids) + 2

    def positions(self, names: np.ndarray) -> Integers:
        """The position of each name's image. A name that recurs is looked up once."""
        codes, distinct = pd.factorize(names.ravel(), use_na_sentinel=False)
        found = np.fromiter(map(self._position, distinct), np.intp)
        return found[codes].reshape(names.shape)

    def _position(self, cell: Any) -> int:
        name = unguard(f"{cell}".translate(INVISIBLE).strip())
        for spelling in (cell, name, unquote(name)):  # ``export`` writes a space as %20
            if spelling in self._ids:
                return self._ids[spelling]
        path = re.sub(r"^(\.\./)+", "", as_text(name.replace("\\", "/")))
        end = path.casefold()
        is_absolute = re.match(r"/|\w:/", path)
        if is_absolute and not os.path.lexists(name):
            end = "/".join(end.split("/")[-self._foreign_levels :])
        fitting = self._ends[end]
        return min(fitting) if len(fitting) == 1 else _NO_IMAGE


def _ends(path: Path) -> list[str]:
    """The path, and each shorter end of it, in lower case."""
    parts = as_text(path).casefold().split("/")
    return ["/".join(parts[start:]) for start in range(len(parts))]
