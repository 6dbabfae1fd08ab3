"""Read pair lists and score files as the field publishes them, and find the images they name."""

import csv
import os
import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from contextlib import suppress
from pathlib import Path, PurePosixPath
from typing import Any
from urllib.parse import unquote

import numpy as np
import pandas as pd

from irislib._support.arrays import Integers
from irislib.datasets.csv_files import CsvFile, HeaderError, column_name, open_csv
from irislib.datasets.dataset import Dataset, some
from irislib.datasets.folders import as_text
from irislib.errors import DatasetError, ParameterError

PairList = Iterable[Sequence[str]] | pd.DataFrame | str | os.PathLike[str]
"""Pairs of names, or a table or a CSV with the columns ``a`` and ``b``."""

REJECTED = 1e30
"""Stands for inf in files, since other tools average neighbouring scores."""

_IMAGE = r"(?:(?:image|img|file|filename|path|name|id|sample|template|iris)_?){0,2}"
_COLUMNS = {
    "a": rf"{_IMAGE}(?:a|(?<=.)1)|(?:first|probe|query|test)_?{_IMAGE}",
    "b": rf"{_IMAGE}(?:b|(?<=.)2)|(?:second|gallery|reference|ref|enroll?)_?{_IMAGE}",
    "distance": r"(?:hamming_)?dist(?:ance)?|hamming|hd|dissimilarity",
    "score": r"(?:match_|similarity_)?score|similarity",
}
_EXPORTED = re.compile(r"(genuine|impostor|bob)(\.new-\d+)?\.txt")


def read_pairs(data: Dataset, pairs: PairList) -> Integers:
    """(pairs, 2) positions in the data set."""
    if isinstance(pairs, str | os.PathLike):
        path = Path(pairs).expanduser()
        pairs = _exported(path) if _is_exported(path) else _listed(data, path)
    if isinstance(pairs, pd.DataFrame):
        table = pairs.set_axis(_header([*map(column_name, map(str, pairs))]), axis=1)
        pairs = (table[["a", "b"]] if {"a", "b"} <= set(table) else table).to_numpy()
    names = np.array(list(pairs) if isinstance(pairs, Iterable) else [], object)
    if names.ndim != 2 or names.shape[1] != 2:
        raise ParameterError("pairs must be a list of (id, id), or a CSV with the columns a and b.")
    positions = locate_images(data, names)
    if (positions < 0).any():
        raise DatasetError(
            f"pairs names {some(pd.unique(names[positions < 0]))}, which {data.name} does not "
            f"have. Use its ids, such as {data.samples['id'].iloc[0]}, or its file names, as text."
        )
    if len(alone := names[positions[:, 0] == positions[:, 1], 0]):
        raise ParameterError(f"pairs sets {some(alone)} against itself. Remove that pair.")
    return positions


def read_scores(source: pd.DataFrame | str | os.PathLike[str]) -> pd.DataFrame:
    """The columns ``a``, ``b`` and ``distance``, which is minus any score."""
    if isinstance(source, pd.DataFrame):
        table = source.set_axis(_header([*map(column_name, map(str, source))]), axis=1)
    elif not isinstance(source, str | os.PathLike):
        raise ParameterError(
            f"table is a {type(source).__name__}: pass a DataFrame or a CSV's path."
        )
    elif _is_exported(path := Path(source).expanduser()):
        table = _exported(path)
    else:
        table = pd.DataFrame()
        with suppress(HeaderError):
            table = _table(open_csv(path, "ab", ("distance", "score"), _header))
    if sorted(name for name in table if name in _COLUMNS) not in (
        ["a", "b", "distance"],
        ["a", "b", "score"],
    ):
        raise ParameterError(
            f"{'table' if isinstance(source, pd.DataFrame) else source} needs the header "
            "a,b,distance if lower is more alike, or a,b,score if higher is. Give just one of them."
        )
    given = table["distance" if "distance" in table else "score"]
    values = pd.to_numeric(given, errors="coerce").astype(float)
    if len(text := given[values.isna() & given.notna()]):
        raise ParameterError(f"table has {text.iloc[0]!r} for a {given.name}. Give numbers.")
    distances = values if "distance" in table else -values
    return table[["a", "b"]].assign(distance=distances.mask(distances >= REJECTED, np.inf))


def locate_images(data: Dataset, names: np.ndarray) -> Integers:
    """The position of each name's image, or −1. A name is an id, or the end of a file's path."""
    codes, distinct = pd.factorize(names.ravel(), use_na_sentinel=False)
    ids = {sample_id: at for at, sample_id in enumerate(data.samples["id"])}
    ends = _path_ends(data) if any(name not in ids for name in distinct) else {}

    def locate(name: str) -> int:
        if name in ids:
            return ids[name]
        parts = PurePosixPath(as_text(name.replace("\\", "/"))).parts
        # A path from another machine ends in an id.
        tails = ("/".join(parts[start:]) for start in range(len(parts)) if "." in parts[-1])
        found = ends.get("/".join(parts).casefold()) or [ids[t] for t in tails if t in ids][:1]
        if len(found) > 1:
            raise DatasetError(
                f"{name} could be any of {some(data.samples['id'].iloc[found])}. Name it by its id."
            )
        return found[0] if found else -1

    return np.array([locate(str(name)) for name in distinct], np.intp)[codes].reshape(names.shape)


def pair_key(a: Integers, b: Integers) -> Integers:
    """One number for a pair of positions, in either order."""
    return np.asarray(np.minimum(a, b).astype(np.int64) << 32 | np.maximum(a, b))


def _path_ends(data: Dataset) -> dict[str, list[int]]:
    ends = defaultdict(list)
    for position, path in enumerate(data.samples["path"]):
        for form in {path, path.with_suffix("")}:
            parts = PurePosixPath(as_text(form).casefold()).parts
            for start in range(len(parts)):
                ends["/".join(parts[start:])].append(position)
    return ends


def _header(names: list[str]) -> list[str]:
    """The same header, with the columns that irislib knows under its own names for them."""
    known = [
        next((own for own, others in _COLUMNS.items() if re.fullmatch(others, name)), name)
        for name in names
    ]
    others = [at for at, name in enumerate(known) if name and name not in _COLUMNS]
    if len(others) == 2 and len(set(known) & set(_COLUMNS)) == 1:
        known[others[0]], known[others[1]] = "ab"
    return known


def _listed(data: Dataset, path: Path) -> pd.DataFrame:
    """A list with no header that irislib knows starts with two names, or has them after a flag."""
    try:
        return _table(open_csv(path, "ab", (), _header))
    except HeaderError:
        lines = path.read_text("utf-8-sig").splitlines()
        delimiter = next((each for each in ",;\t|" if each in "".join(lines[:1])), " ")
        cells = csv.reader(map(str.strip, lines), delimiter=delimiter, skipinitialspace=True)
        table = pd.DataFrame([row for row in cells if any(row)], dtype=object)
        found = locate_images(data, table.to_numpy()) >= 0
        columns = np.flatnonzero(2 * found.sum(axis=0) > len(table) - 1)
        if len(columns) != 2:
            raise
        headed = not found[0, columns].any() and found[1:, columns].all()
        return table.iloc[int(headed) :, columns]


def _table(file: CsvFile) -> pd.DataFrame:
    columns = [name for name in file.header if name in _COLUMNS]
    table = pd.DataFrame([row.cells for row in file.rows], columns=columns).dropna(axis=1)
    for column in {"distance", "score"} & set(table):
        table[column] = [file.number(row, column) for row in file.rows]
    return table


def _is_exported(path: Path) -> bool:
    return path.is_dir() or bool(_EXPORTED.fullmatch(path.name))


def _exported(path: Path) -> pd.DataFrame:
    """What ``export`` wrote: its folder, or one of its files."""
    columns = (
        ["kind", "score", "mark", "a", "b"] if path.name[:4] == "bob." else ["a", "b", "score"]
    )
    files = [path / "genuine.txt", path / "impostor.txt"] if path.is_dir() else [path]
    kinds: dict[str, Any] = {"a": "category", "b": "category", "score": float}
    try:
        table = pd.concat(
            pd.read_csv(
                file,
                sep=r"\s+",
                names=columns,
                dtype=kinds,
                na_filter=False,
            )
            for file in files
        )
    except (OSError, ValueError) as error:
        raise DatasetError(
            f"{path} cannot be read as scores that export wrote ({error}). Give that folder, or a "
            "CSV with the header a,b,score."
        ) from None
    names = {name: unquote(name) for column in "ab" for name in table[column].unique()}
    return (
        table[["score"]]
        .assign(a=table["a"].map(names), b=table["b"].map(names))
        .reset_index(drop=True)
    )
