"""Atomic writes, and CSVs that survive a spreadsheet."""

import csv
import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from irislib.files import atomic_write, read_csv, write_csv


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
