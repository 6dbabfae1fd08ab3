"""Atomic writes, and CSVs that survive a spreadsheet."""

import csv
import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from irislib import ParameterError, load_dataset
from irislib.files import atomic_write, output_folder, read_csv, write_csv


def test_any_text_comes_back_and_none_is_a_formula(tmp_path):
    random = np.random.default_rng(0)
    alphabet = list("=+-@'\" \t\r\n,;01aé")
    labels = ["001", "NA", "nan", "1e3", "True", "", "=1+1", "'=1+1"]
    labels += ["".join(random.choice(alphabet, random.integers(1, 5))) for _ in range(500)]
    frame = pd.DataFrame({"label": labels, "=distance": random.normal(size=len(labels))})
    frame.loc[0, "=distance"] = np.nan
    write_csv(frame, tmp_path / "a.csv")

    pd.testing.assert_frame_equal(read_csv(tmp_path / "a.csv"), frame, rtol=1e-12)
    with (tmp_path / "a.csv").open(encoding="utf-8-sig", newline="") as file:
        header, *rows = csv.reader(file)
    cells = header + [row[0] for row in rows]
    assert not [cell for cell in cells if re.match(r"[\t\r]|\s*[-=+@]", cell)]


def test_a_plain_table_is_written_plainly(tmp_path):
    write_csv(pd.DataFrame({"id": ["1/2"], "x": [-1.5], "ok": [True]}), tmp_path / "new" / "a.csv")
    assert (tmp_path / "new" / "a.csv").read_bytes() == b"id,x,ok\n1/2,-1.5,True\n"


def test_a_failed_write_leaves_the_old_file_and_nothing_else(tmp_path, monkeypatch):
    atomic_write(tmp_path / "a", b"old")

    def fill_the_disk(path, content):
        with path.open("wb") as file:
            file.write(content[:1])
        raise OSError("full")

    monkeypatch.setattr(Path, "write_bytes", fill_the_disk)
    with pytest.raises(OSError, match="full"):
        atomic_write(tmp_path / "a", b"new")
    assert [path.read_bytes() for path in tmp_path.iterdir()] == [b"old"]


@pytest.mark.parametrize(
    ("out", "used"),
    [("out", "out"), ("a/out", "a/out"), ("a", "a/irislib-output"), (".", "irislib-output")],
)
def test_output_neither_joins_nor_hides_a_data_set(out, used, tmp_path):
    for name in ("a/1.png", "b/1.png"):
        atomic_write(tmp_path / name, name.encode())
    for _ in range(2):
        folder = output_folder(tmp_path / out)
        atomic_write(folder / "charts" / "chart.png", b"chart")
    assert folder == tmp_path / used
    assert list(load_dataset(tmp_path).samples.id) == ["a/1.png", "b/1.png"]
    assert list(tmp_path.rglob(".gitignore")) == [folder / ".gitignore"]


def test_a_folder_with_other_files_is_not_hidden_from_git(tmp_path):
    (tmp_path / "paper.tex").touch()
    assert output_folder(tmp_path) == tmp_path
    assert not (tmp_path / ".gitignore").exists()
    with pytest.raises(ParameterError, match=r"Cannot write to .*paper\.tex"):
        output_folder(tmp_path / "paper.tex")
