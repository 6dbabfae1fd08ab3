"""The output folder: no file of the user's is lost or hidden, and git sees no eye."""

import errno
import subprocess
from pathlib import Path

import matplotlib.pyplot as plt
import nbformat
import pandas as pd
import papermill
import pytest
from PIL import Image

import irislib
from irislib import ParameterError, cli, load_dataset
from irislib.datasets import render
from irislib.display import explain_comparison, save_chart
from irislib.files import atomic_write, files_below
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
    assert seen_by_git(tmp_path) == {"a/1.png", "b/1.png", f"{used}/chart.png"}


def test_a_file_that_irislib_never_wrote_stops_the_command(eyes, tmp_path, capsys):
    atomic_write(tmp_path / "paper" / "methods.tex", b"mine")
    assert cli.main(["evaluate", str(eyes), "--out", str(tmp_path / "paper")]) == 1
    assert "methods.tex is there already" in capsys.readouterr().err
    assert [path.read_text() for path in (tmp_path / "paper").glob("*.tex")] == ["mine"]


def test_each_edit_is_moved_aside_and_the_name_holds_the_newest(tmp_path):
    Output.at(tmp_path).write("a/b.csv", b"0")
    for number in (1, 2):
        (tmp_path / "a" / "b.csv").write_text(f"edit {number}")
        with pytest.warns(UserWarning, match=f"b.yours-{number}.csv"):
            Output.at(tmp_path).write("a/b.csv", b"%d" % number)
    texts = {path.name: path.read_text() for path in (tmp_path / "a").iterdir()}
    assert texts == {"b.csv": "2", "b.yours-1.csv": "edit 1", "b.yours-2.csv": "edit 2"}


def test_a_result_that_is_no_longer_made_does_not_keep_its_name(tmp_path):
    output = Output.at(tmp_path)
    for name in ("kept.csv", "old/gone.csv", "edited.csv"):
        output.write(name, b"ours")
    (tmp_path / "edited.csv").write_text("edit")
    with pytest.warns(UserWarning, match="edited.yours-1.csv"):
        output.remove_all_but(["kept.csv"])
    assert set(files_below(tmp_path)) == {"kept.csv", "edited.yours-1.csv"}


def test_two_writers_know_each_others_files(tmp_path):
    one, other = Output.at(tmp_path), Output.at(tmp_path)
    for number, output in enumerate([one, other, one, other]):
        output.write("chart.png", b"%d" % number)
    assert [path.read_bytes() for path in files_below(tmp_path).values()] == [b"3"]


def test_git_sees_the_users_files_and_no_eye_even_after_a_rename(eyes, tmp_path):
    out = tmp_path / "repository" / "out"
    atomic_write(out / "notes.txt", b"")
    irislib.measure(eyes, out, ["masks", "strips", "overlays"])
    (out / "overlays").rename(out / "first try")
    assert seen_by_git(out.parent) == {"out/notes.txt", "out/measures.csv"}


@pytest.mark.parametrize("name", ["eye.png", "mine/eye.png"])
def test_git_is_never_told_to_ignore_a_folder_of_the_users(name, tmp_path):
    atomic_write(tmp_path / "mine" / "thesis.tex", b"")
    with pytest.raises(ParameterError, match="holds files of yours"):
        Output.at(tmp_path).write(name, b"", shows_eyes=True)
    assert seen_by_git(tmp_path) == {"mine/thesis.tex"}


def test_a_full_disk_leaves_the_old_file(tmp_path):
    Output.at(tmp_path).write("measures.csv", b"old").write_bytes(b"labelled")
    with (
        pytest.raises(ParameterError, match=r"measures\.csv \(No space"),
        Output.at(tmp_path).open("measures.csv") as file,
    ):
        file.write(b"half")
        raise OSError(errno.ENOSPC, "No space left on device")
    assert [p.read_bytes() for p in tmp_path.glob("*") if p.suffix] == [b"labelled"]


@pytest.mark.parametrize("release", ["0.3.0", "0.4.0"])
def test_a_folder_of_an_earlier_release_is_known_by_its_record(release, tmp_path):
    record = Path(__file__).with_name("samples") / f"output-record-{release}.jsonl"
    atomic_write(tmp_path / ".irislib-run" / "written.jsonl", record.read_bytes())
    for name, content in {"a.csv": b"second", "overlays/é.png": b"eye", "b.csv": b"edit"}.items():
        atomic_write(tmp_path / name, content)
    output = Output.at(tmp_path)
    output.write("a.csv", b"new")
    output.write("overlays/é.png", b"new", shows_eyes=True)
    with pytest.warns(UserWarning, match="Your edited b.csv"):
        output.write("b.csv", b"new")
    assert seen_by_git(tmp_path) == {"a.csv", "b.csv", "b.yours-1.csv"}
    assert all(map(Output.at(tmp_path).may_replace, ["a.csv", "b.csv", "overlays/é.png"]))


def test_a_linked_subfolder_is_rewritten_in_place(tmp_path):
    (tmp_path / "elsewhere").mkdir()
    output = Output.at(tmp_path / "out")
    (output.folder / "charts").symlink_to(tmp_path / "elsewhere")
    for content in (b"old", b"new"):
        assert output.write("charts/a.png", content).read_bytes() == content
    assert [path.name for path in (tmp_path / "elsewhere").iterdir()] == ["a.png"]


@pytest.mark.parametrize("picture_first", [False, True])
@pytest.mark.usefixtures("undrawn")
def test_a_comparisons_picture_hides_nothing_else_from_git(picture_first, eyes, tmp_path):
    out = tmp_path / "repository" / "measured"
    out.parent.mkdir()
    assert not seen_by_git(out.parent)
    commands = [
        ["measure", eyes, "--out", out],
        ["compare", eyes / "a/2.png", eyes / "b/1.png", "--picture", out / "why.png"],
    ]
    for command in commands[::-1] if picture_first else commands:
        assert cli.main([*map(str, command)]) == 0
    assert len(list(out.rglob("why.png"))) == 1
    assert seen_by_git(out.parent) == {"measured/measures.csv"}


@pytest.mark.usefixtures("undrawn")
def test_a_comparisons_picture_never_joins_a_class(eyes):
    before = load_dataset(eyes)
    command = ["compare", eyes / "a/2.png", eyes / "b/1.png", "--picture", eyes / "a/why.png"]
    assert cli.main([*map(str, command)]) == 0
    (eyes / "a/why.png").rename(eyes / "b/2.png")
    assert load_dataset(eyes).digests == before.digests
    assert load_dataset(eyes).ignored == ("b/2.png",)


@pytest.mark.usefixtures("undrawn")
def test_a_figure_that_shows_an_eye_is_no_chart(tmp_path):
    image = render(1, 1)[0]
    save_chart(explain_comparison(image, render(1, 2)[0]), tmp_path, "why")
    save_chart(plt.figure().add_subplot().imshow(image / 255).figure, tmp_path, "mine")
    save_chart(plt.figure().add_subplot().plot([1, 2])[0].figure, tmp_path, "line")
    plt.close("all")
    assert seen_by_git(tmp_path) == {"charts/line.png"}
    assert set(files_below(tmp_path / "eye-pictures")) == {"why.png", "mine.png"}


def test_plain_papermill_in_a_repository_says_once_that_a_notebook_may_show_eyes(
    eyes, tmp_path, capfd, monkeypatch
):
    seen_by_git(tmp_path)
    code = "import irislib\nfor name in 'synthetic', 'eyes':\n    irislib.load_dataset(name)"
    kernel = {"kernelspec": {"name": "python3", "display_name": "", "language": "python"}}
    notebook = nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell(code)], metadata=kernel)
    nbformat.write(notebook, tmp_path / "in.ipynb")
    monkeypatch.delenv("IRISLIB_HEADLESS", raising=False)
    papermill.execute_notebook(tmp_path / "in.ipynb", None, cwd=tmp_path, progress_bar=False)
    assert capfd.readouterr().err.count("keep it out of git") == 1


def test_a_painted_mask_keeps_the_name_that_a_listing_knows(eyes, tmp_path):
    file = irislib.measure(load_dataset(eyes), tmp_path / "out", ["masks"]).attrs["file"]
    mask = tmp_path / "out" / "masks" / "a" / "2.png.png"
    with Image.open(mask) as picture:
        picture.paste(0, (0, 0, picture.width // 2, picture.height))
        picture.save(mask)
    table = pd.read_csv(file)
    table.loc[table["path"].str.endswith("a/2.png"), "mask"] = "masks/a/2.png.png"
    table.to_csv(listing := tmp_path / "out" / "mine.csv", index=False)
    painted = irislib.measure(listing)["usable_area"]
    with pytest.warns(UserWarning, match="painted are kept: masks/a/2.png.png"):
        unpainted = irislib.measure(load_dataset(eyes), tmp_path / "out", ["masks"])["usable_area"]
    assert irislib.measure(listing)["usable_area"].equals(painted)
    assert painted.min() < 0.6 < unpainted.min()


@pytest.mark.usefixtures("undrawn")
def test_a_table_leaves_nothing_of_an_earlier_sets(eyes, tmp_path):
    load_dataset("synthetic").samples[:12].to_csv(tmp_path / "two.csv")
    assert cli.main(["evaluate", str(tmp_path / "two.csv"), "--out", str(tmp_path / "out")]) == 0
    assert len(list((tmp_path / "out").rglob("*cross-session*"))) == 2
    assert cli.main(["evaluate", str(eyes), "--out", str(tmp_path / "out")]) == 0
    assert list((tmp_path / "out").rglob("*cross-session*")) == []
    assert len(list((tmp_path / "out").glob("scores/*/genuine.txt"))) == 4
