"""Machines unlike a developer's: nowhere to write, nothing compiled, or only one real set."""

import os
import runpy
import shutil
import subprocess
import sys
from pathlib import Path

import nbformat
import pandas as pd
import pytest

from irislib import paths, runner

RUNS = "import irislib; print(irislib.run_length_features([[1, 1, 1, 2]])[1])"


def test_it_works_with_nowhere_to_keep_machine_code(tmp_path):
    copy = shutil.copytree(paths.PACKAGE, tmp_path / "irislib", ignore=lambda *_: ["__pycache__"])
    # A file in a folder's place stops even root.
    for blocked in [tmp_path / "home", *(p.parent / "__pycache__" for p in copy.rglob("*.py"))]:
        blocked.touch()
    homes = dict.fromkeys(("HOME", "XDG_CACHE_HOME", "NUMBA_CACHE_DIR"), str(tmp_path / "home"))
    environment = os.environ | homes | {"PYTHONPATH": str(tmp_path)}
    command = [sys.executable, "-c", RUNS]
    run = subprocess.run(command, cwd=tmp_path, env=environment, capture_output=True, check=True)
    assert run.stdout.strip() == b"5.0"


@pytest.mark.parametrize(
    ("system", "machine", "minor", "request_for_uv"),
    [
        ("linux", "x86_64", 14, None),
        ("linux", "x86_64", 15, ">=3.11,<3.15"),
        ("linux", "x86_64", 9, ">=3.11,<3.15"),
        ("darwin", "x86_64", 14, ">=3.11,<3.14"),
    ],
)
def test_the_set_up_chooses_a_python_with_wheels(
    monkeypatch, system, machine, minor, request_for_uv
):
    script = runpy.run_path(str(Path(__file__).parents[1] / "scripts" / "platforms.py"))
    with monkeypatch.context() as patch:
        patch.setattr(sys, "platform", system)
        patch.setattr(sys, "version_info", (3, minor, 0))
        patch.setattr(script["platform"], "machine", lambda: machine)
        chosen = script["choose"]()
    assert chosen == (request_for_uv or sys.executable)


def test_one_real_set_is_measured_and_the_other_stays_in_view_as_recorded(
    real_dataset, tmp_path, monkeypatch
):
    stored = real_dataset("upol").samples["path"][0].parent
    (tmp_path / "data").mkdir()
    (tmp_path / "data" / "upol").symlink_to(stored)
    name = Path(shutil.copy(paths.NOTEBOOKS / "06_compare_to_paper.ipynb", tmp_path)).name
    monkeypatch.setenv("IRISLIB_DATA", str(tmp_path / "data"))
    monkeypatch.setattr(paths, "NOTEBOOKS", tmp_path)

    report = runner.run(out=tmp_path / "out").read_text(encoding="utf-8")

    now, reference = (pd.read_csv(d / "tables.csv") for d in (tmp_path / "out", paths.REFERENCE))
    upol = now["dataset"] == "upol"
    recorded = reference[reference["dataset"] == "upol"]
    assert now[upol].to_csv(index=False) == recorded.to_csv(index=False)
    assert set(now.loc[~upol, "verdict"]) == {"not tested"}
    assert "UBIRIS in grey</b> (recorded)" in report and "UPOL in grey</b> (rec" not in report
    cells = nbformat.read(tmp_path / "out" / name, as_version=4).cells
    said = " ".join(str(cell.get("outputs", "")) for cell in cells)
    assert "Our figures on ubiris-grey are recorded" in said
    assert "ubiris-grey (recorded)" in said
    assert "upol (recorded)" not in said + report
