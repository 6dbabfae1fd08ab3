"""Read pair lists and score files as the field publishes them, and find the images they name."""

import csv
import os
import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import islice
from pathlib import Path
from typing import Any
from urllib.parse import quote

import numpy as np
import pandas as pd

from irislib._support.arrays import Floats, Integers
from irislib.datasets.csv_files import INVISIBLE, MISSING, TITLE_ROWS, column_name, reading
from irislib.datasets.dataset import Dataset, some
from irislib.datasets.folders import as_text
from irislib.errors import DatasetError, ParameterError
from irislib.files import unguard

PairList = Iterable[Sequence[str]] | pd.DataFrame | str | os.PathLike[str]
"""Pairs of names, or a table or a file in which two columns name images."""

REJECTED = 1e30
"""Stands for inf in files, since other tools average neighbouring scores."""

_VALUE = re.compile(
    r"(?P<distance>(hamming_)?dist(ance)?|hamming|hd|dissimilarity)"
    r"|(match_|similarity_)?score|similarity"
)
_WHOLE = re.compile(r"[-+]?[1-9]\d*")
_THOUSANDS = re.compile(r"[-+]?[1-9]\d?\d?[.,]\d\d\d")
_FLAG = "^(is_)?(same|genuine|mated|match|target)(_eye)?$"  # a column that says if a pair is mated
_MATED = {"1": True, "1.0": True, "true": True, "yes": True}
_MATED |= {"0": False, "0.0": False, "-1": False, "false": False, "no": False}


def read_pairs(data: Dataset, pairs: PairList) -> Integers:
    """(pairs, 2) positions in the data set."""
    if isinstance(pairs, Iterable) and not isinstance(pairs, str | pd.DataFrame):
        pairs = pd.DataFrame(list(pairs), dtype=object)
    names, positions = find_pairs(data, _table(pairs))
    start = 0 if isinstance(pairs, pd.DataFrame) else int((positions >= 0).any(axis=1).argmax())
    # Titles and one header may come first, but nothing that could be a pair of absent images.
    above = ["".join(row) for row in names[:start] if all(row)]
    if len(above) < 2 and not re.search(r"[./\\]|\d.*\d.*\d", "".join(above)):
        names = names[start:]
        positions = positions[start:]
    if (positions < 0).any():
        raise DatasetError(
            f"pairs names {some(pd.unique(names[positions < 0]))}, which fit no image of "
            f"{data.name}, or several. Use its ids, such as {data.samples['id'].iloc[0]}, as text."
        )
    if len(alone := names[positions[:, 0] == positions[:, 1], 0]):
        raise ParameterError(f"pairs sets {some(alone)} against itself. Remove that pair.")
    return positions


def read_scores(source: pd.DataFrame | str | os.PathLike[str]) -> tuple[pd.DataFrame, Floats, int]:
    """A table's other columns, its values, and 1 if they are distances or −1 if scores."""
    table = _table(source)
    headings = [found for name in table if (found := _VALUE.fullmatch(str(name)))]
    if len(headings) != 1:
        raise ParameterError(
            "The table needs just one column headed distance, if lower is more alike, or score, "
            "if higher is. Give it a header such as a,b,distance."
        )
    (heading,) = headings
    values = _numbers(table.pop(heading.string))
    sign = 1 if heading["distance"] else -1
    return table, values, sign


def find_pairs(data: Dataset, table: pd.DataFrame) -> tuple[np.ndarray, Integers]:
    """The two columns that name the set's images, and each name's position, or −1."""
    headed = {"a", "b"} <= set(table)
    cells = (table[["a", "b"]] if headed else table).to_numpy(object)
    if cells.shape[1] < 2 or not len(cells):
        raise ParameterError(
            "Give a list of (id, id), or a table in which two columns name images."
        )
    positions = _locate(data, cells)
    names_images = (positions >= 0).any(axis=0)
    if names_images.sum() > 2:  # flags and row numbers can, if the files are named by numbers
        raise DatasetError(f"Three columns name images of {data.name}. Head the pair's a and b.")
    pair = np.sort(np.argsort(~names_images, kind="stable")[:2])
    _refuse_other_labels(data, table, positions[:, pair])
    return cells[:, pair], positions[:, pair]


def _refuse_other_labels(data: Dataset, table: pd.DataFrame, pairs: Integers) -> None:
    """The labels decide which pairs are mated, so a table that says otherwise has two meanings."""
    a, b = data.samples.label.to_numpy()[pairs.T]
    known = pairs.min(axis=1) >= 0
    for column, cells in table.filter(regex=_FLAG).items():
        says_mated = cells.astype(str).str.strip().str.lower().map(_MATED)
        if len(wrong := pairs[known & (says_mated == (a != b))]):
            first, second = data.samples.id[wrong[0]]
            raise DatasetError(
                f"The column {column} and the labels of {data.name} disagree on whether {first} "
                f"and {second} show one eye. Correct the labels, or remove that column."
            )


def pair_key(a: Integers, b: Integers) -> Integers:
    """One number for a pair of positions, in either order."""
    return np.asarray(np.minimum(a, b).astype(np.int64) << 32 | np.maximum(a, b))


def _locate(data: Dataset, names: np.ndarray) -> Integers:
    """The position of each name's image. A name is an id, or the end of a file's path."""
    codes, distinct = pd.factorize(names.ravel(), use_na_sentinel=False)
    plain = {name: at for at, name in enumerate(data.samples.id)}
    ids = {quote(name, errors="replace"): at for name, at in plain.items()} | plain
    ends = defaultdict(set)
    for position, path in enumerate(data.samples["path"]):
        for form in (path, path.with_suffix("")):
            for end in _ends(as_text(form)):
                ends[end].add(position)
    # A path from another machine must end in the name of the set's folder, and then an id.
    depth = max(sample_id.count("/") for sample_id in ids) + 2

    def locate(cell: Any) -> int:
        name = cell if cell in ids else unguard(f"{cell}".translate(INVISIBLE).strip())
        if name in ids:
            return ids[name]
        path = re.sub(r"^(\.\./)+", "", as_text(name.replace("\\", "/")))
        is_foreign = re.match(r"/|\w:/", path) and not os.path.lexists(name)
        found = ends[_ends(path)[-depth:][0] if is_foreign else path.casefold()]
        return min(found) if len(found) == 1 else -1

    return np.fromiter(map(locate, distinct), np.intp)[codes].reshape(names.shape)


def _ends(path: str) -> list[str]:
    """The path, and each shorter end of it, in lower case."""
    parts = path.casefold().split("/")
    return ["/".join(parts[start:]) for start in range(len(parts))]


def _table(source: object) -> pd.DataFrame:
    """A table, a file, or a folder that ``export`` wrote. A column with no name is called ""."""
    if isinstance(source, pd.DataFrame):
        return source.rename(
            columns=lambda name: column_name(name) if isinstance(name, str) else ""
        )
    if not isinstance(source, str | os.PathLike):
        raise ParameterError(f"A {type(source).__name__} holds no pairs: pass a table or a path.")
    path = Path(source).expanduser()
    files = [path / "genuine.txt", path / "impostor.txt"] if path.is_dir() else [path]
    tables = [_read(file) for file in files]
    if list(tables[0]) != list(tables[-1]):
        raise DatasetError(f"The two files of {path} differ in their columns. Give them the same.")
    table = pd.concat(tables, ignore_index=True)
    # Only the two layouts of ``export`` need no header.
    if path.is_dir() and [*table] == ["", "", ""]:
        table.columns = ["a", "b", "score"]
    elif [*table] == ["", "", "", "", ""] and (table.iloc[:, 2] == "#").all():
        table.columns = ["", "score", "", "a", "b"]
    return table


def _read(path: Path) -> pd.DataFrame:
    """A file's cells as text. A header is taken as one only if it has a value, or a and b."""
    with reading(path), path.open(encoding="utf-8-sig") as file:
        head = [line.translate(INVISIBLE).strip() for line in islice(file, 5 * TITLE_ROWS)]
        head = [*filter(None, head)]
        sep = next((s for s in "\t;|," if 2 * sum(s in line for line in head) > len(head)), " ")
        rows = [*csv.reader(head, delimiter=sep, skipinitialspace=True)]
        file.seek(0)
        names = range(max(map(len, rows), default=0) + 1)  # one more, for a separator at the end
        table = pd.read_csv(
            file, sep=sep, names=names, dtype=object, na_filter=False, skipinitialspace=True
        )
    filled = table != ""
    table = table.loc[filled.any(axis=1), filled.any()].reset_index(drop=True)
    for at, row in enumerate(table.head(TITLE_ROWS).to_numpy()):
        header = [column_name(cell.translate(INVISIBLE)) for cell in row]
        if {"a", "b"} <= set(header) or (any(header[1:]) and any(map(_VALUE.fullmatch, header))):
            table = table[at:][(table[at:] != row).any(axis=1)]  # it may be repeated
            if not header[-1] and (table.iloc[:, -1] != "").any():
                raise DatasetError(
                    f"{path} has more cells in a row than in its header. Name every column, and "
                    "write decimals with a point."
                )
            return table.set_axis(header, axis=1)
    return table.set_axis([""] * table.shape[1], axis=1)


def _numbers(cells: "pd.Series[Any]") -> Floats:
    """Either decimal mark will do. An empty cell is NaN."""
    if pd.api.types.is_numeric_dtype(cells):
        return cells.to_numpy(float, na_value=np.nan)
    texts = [f"{cell}".strip().replace("−", "-") for cell in cells.fillna("").tolist()]
    texts = ["nan" if text in MISSING else text for text in texts]
    # 1,234 beside 987 is no fraction, unless another value shows that the mark is decimal.
    if any(map(_WHOLE.fullmatch, texts)):
        for mark in ".,":
            marked = [text for text in texts if mark in text]
            if marked and all(map(_THOUSANDS.fullmatch, marked)):
                raise DatasetError(
                    f"Each {mark!r} among the {cells.name}s may mark a fraction or thousands. "
                    "Write them with no thousands separator, and with four decimals."
                )
    try:
        return np.array([float(text.replace(",", ".")) for text in texts])
    except ValueError as error:
        raise ParameterError(
            f"A {cells.name} is no number ({error}). Give numbers, under a header such as "
            "a,b,distance. A pair that failed has the distance inf, or the score -inf."
        ) from None
