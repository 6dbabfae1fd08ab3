"""The output folder: no file of the user's is lost or hidden, and git sees no eye."""

import errno
import json
import subprocess

import pytest
from PIL import Image

import irislib
from irislib import ParameterError, cli, load_dataset
from irislib.datasets import render
from irislib.files import atomic_write, file_digest
from irislib.output import Output


def seen_by_git(folder):
    subprocess.run(["git", "init", "-q", folder], check=True)
    listed = subprocess.check_output(["git", "ls-files", "-zo", "--exclude-standard"], cwd=folder)
    return set(listed.decode().split("\0")) - {""}


@pytest.fixture
def eyes(tmp_path):
    for name, which in {"a/[1] #x.png": (1, 1), "a/2.png": (1, 2), "b/1.png": (2, 1)}.items():
        (tmp_path / "eyes" / name).parent.mkdir(parents=True, exist_ok=True)
        Image.fromarray(render(*which)[0]).save(tmp_path / "eyes" / name)
    return tmp_path / "eyes"


@pytest.mark.parametrize(
    ("out", "used"),
    [("out", "out"), ("a/out", "a/out"), ("a", "a/irislib-output"), (".", "irislib-output")],
)
def test_output_neither_joins_nor_hides_a_data_set(out, used, tmp_path):
    for name in ("a/1.png", "b/1.png"):
        atomic_write(tmp_path / name, name.encode())
    for _ in range(2):
        assert Output.at(tmp_path / out).write("chart.png", b"") == tmp_path / used / "chart.png"
    assert list(load_dataset(tmp_path).samples.id) == ["a/1.png", "b/1.png"]
    assert seen_by_git(tmp_path) == {"a/1.png", "b/1.png"}


def test_evaluate_writes_beside_a_file_of_the_users(eyes, tmp_path, capsys):
    atomic_write(tmp_path / "paper" / "methods.tex", b"mine")
    for _ in range(2):
        assert cli.main(["evaluate", str(eyes), "--out", str(tmp_path / "paper")]) == 0
        assert "methods.new-1.tex" in capsys.readouterr().err
    texts = {path.name: path.read_text() for path in (tmp_path / "paper").glob("*.tex")}
    assert texts.keys() == {"methods.tex", "methods.new-1.tex"}
    assert texts["methods.tex"] == "mine" and "tabular" in texts["methods.new-1.tex"]


def test_a_painted_mask_stays_where_it_is(eyes, tmp_path):
    irislib.measure(eyes, tmp_path / "out", ["masks"])
    mask = tmp_path / "out" / "masks" / "a" / "2.png.png"
    original = mask.read_bytes()
    mask.write_bytes(b"painted")
    with pytest.warns(UserWarning, match="kept as it was"):
        irislib.measure(eyes, tmp_path / "out", ["masks"])
    assert mask.read_bytes() == b"painted"
    assert mask.with_name("2.png.new-1.png").read_bytes() == original


@pytest.mark.parametrize("existing", [False, True])
def test_git_sees_the_users_files_and_no_eye(existing, eyes, tmp_path):
    out, mine = tmp_path / "repository" / "out", {"notes.txt", "overlays/notes.txt"}
    if existing:
        atomic_write(out / ".gitignore", b"*.log")
    irislib.measure(eyes, out, ["masks", "strips", "overlays"])
    Output.at(out).write("07.ipynb", b"eyes", shows_eyes=True)
    for name in (*mine, "a.log", ".ipynb_checkpoints/07-checkpoint.ipynb"):
        atomic_write(out / name, b"")
    others = {"measures.csv"} if existing else {"a.log"}
    assert seen_by_git(out.parent) - {"out/.gitignore"} == {f"out/{n}" for n in mine | others}
    assert ("out/.gitignore" in seen_by_git(out.parent)) == existing


def test_a_full_disk_leaves_the_old_file(tmp_path):
    Output.at(tmp_path).write("measures.csv", b"old").write_bytes(b"labelled")
    with (
        pytest.raises(ParameterError, match=r"measures\.csv \(No space"),
        Output.at(tmp_path).open("measures.csv", aside="earlier") as file,
    ):
        file.write(b"half")
        raise OSError(errno.ENOSPC, "No space left on device")
    assert [p.read_bytes() for p in tmp_path.glob("*") if p.suffix] == [b"labelled"]


def test_the_record_of_a_run_of_release_0_2_0_is_read(tmp_path):
    atomic_write(tmp_path / "tables.csv", b"old")
    record = json.dumps({"tables.csv": [file_digest(tmp_path / "tables.csv")]}, indent=1)
    atomic_write(tmp_path / ".irislib-run" / "files.json", record.encode())
    for content in (b"new", b"newer"):
        Output.at(tmp_path, ".irislib-run/files.json").write("tables.csv", content)
        assert (tmp_path / "tables.csv").read_bytes() == content


def test_a_linked_subfolder_is_rewritten_in_place(tmp_path):
    (tmp_path / "elsewhere").mkdir()
    output = Output.at(tmp_path / "out")
    (output.folder / "charts").symlink_to(tmp_path / "elsewhere")
    for content in (b"old", b"new"):
        assert output.write("charts/a.png", content).read_bytes() == content
    assert [path.name for path in (tmp_path / "elsewhere").iterdir()] == ["a.png"]
