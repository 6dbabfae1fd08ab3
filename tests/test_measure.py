"""`measure`, its stored CSV, and the commands that need no notebook."""

import json
import ntpath
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from PIL import Image
from scipy import ndimage

import irislib
from irislib import cli, measure, quality
from irislib.datasets import render
from irislib.files import atomic_write
from irislib.pipeline import segment_all

STORED = Path(__file__).with_name("samples") / "measures-v1.csv"


@pytest.fixture
def folder(tmp_path):
    """Flat and nested at once, with a blink and a broken file."""
    eyes = tmp_path / "eyes"
    (eyes / "deep" / "er").mkdir(parents=True)
    for name, which in {"=a.png": (1, 1), "b.png": (1, 2), "deep/er/b.png": (2, 1)}.items():
        Image.fromarray(render(*which)[0]).save(eyes / name)
    Image.fromarray(render(2, 2, closed=True)[0]).save(eyes / "deep" / "blink.png")
    (eyes / "cut.png").write_bytes(b"no picture")
    return eyes


def test_each_image_gets_its_circles_or_its_problem(folder):
    table = measure(folder).set_index("path")
    good, truth = table.loc[folder / "b.png"], render(1, 2)[1]
    assert good["pupil_x":"limbus_radius"].tolist() == pytest.approx(
        [*truth.pupil, *truth.limbus], abs=2.5
    )
    assert good["problem"] == ""
    failed = table[table["pupil_x"].isna()]
    assert [path.name for path in failed.index] == ["cut.png", "blink.png"]
    assert failed["problem"].str.len().min() > 20


def test_each_kind_of_bad_image_moves_its_measure():
    image, eye = render(1, 1)
    assert quality(image, eye).problem == ""
    dark = quality(image // 8, eye)
    assert dark.exposure == pytest.approx(image[eye.mask, 0].mean() / 8, abs=0.6)
    assert "dark" in dark.problem
    assert "low contrast" in quality(image // 16 + 100, eye).problem
    assert "blurred" in quality(ndimage.gaussian_filter(image, (3, 3, 0)), eye).problem
    assert "small" in quality(*render(1, 1, size=(80, 60))).problem
    hidden = irislib.Eye(eye.pupil, eye.limbus, eye.mask & (np.arange(240) < eye.pupil.x - 20))
    assert "covered" in quality(image, hidden).problem


def test_the_csv_loads_once_labelled_and_is_never_overwritten(folder, capsys):
    out = folder / "out"
    command = ["measure", str(folder), "--out", str(out), "--masks", "--strips", "--overlays"]
    assert cli.main(command) == cli.main(command) == 0
    assert capsys.readouterr().out.count("5 images: 2 failed") == 2
    assert [path.name for path in out.glob("*.csv")] == ["measures.csv"]
    mask = irislib.read_image(out / "masks" / "deep" / "er" / "b.png.png") > 0
    assert np.array_equal(mask, irislib.segment(folder / "deep" / "er" / "b.png").mask)
    assert irislib.read_image(out / "strips" / "b.png.png").shape == (64, 512)
    assert len(list((out / "overlays").rglob("*.png"))) == 3

    with pytest.raises(irislib.DatasetError, match="label"):
        irislib.load_dataset(out / "measures.csv")
    table = pd.read_csv(out / "measures.csv").assign(label=list("aacbb"))
    assert list(table) == list(pd.read_csv(STORED.with_stem("measures-v4")))
    table.loc[0, "pupil_radius"] = 9.5
    table.to_csv(out / "measures.csv", index=False)
    assert segment_all(irislib.load_dataset(out / "measures.csv"))[0].pupil.radius == 9.5

    edited = (out / "measures.csv").read_bytes()
    measure(folder, out)
    assert (out / "measures.yours-1.csv").read_bytes() == edited


def test_version_1_of_the_csv_opens_whole(folder):
    data = irislib.load_dataset(shutil.copy(STORED, folder))
    assert list(data.samples["label"]) == ["001", "001", "002", "002"]
    eyes = segment_all(data)
    assert (eyes[1].pupil, eyes[1].limbus) == ((121.5, 96.25, 19.1), (120.75, 95.5, 55.0))
    assert list(eyes.failures["id"]) == ["deep/blink.png"]


def test_evaluate_prints_the_table_and_writes_what_a_paper_needs(tmp_path, capsys):
    samples = irislib.load_dataset("synthetic").samples.head(24)
    samples[["path", "label"]].to_csv(tmp_path / "my_eyes.csv", index=False)
    out = tmp_path / "out"
    assert cli.main(["evaluate", str(tmp_path / "my_eyes.csv"), "--out", str(out)]) == 0
    printed = capsys.readouterr().out
    assert "too few" in printed and "The equal error rate is" in printed
    table = pd.read_csv(out / "methods.csv").set_index("method")
    expected = irislib.verify(irislib.load_dataset(tmp_path / "my_eyes.csv"), irislib.ArpSdh())
    assert table.loc["ARP + SDH", "eer"] == pytest.approx(100 * expected.eer, abs=1e-4)
    latex = (out / "methods.tex").read_text()
    assert latex.isascii() and r"FMR 0.1\%" in latex and r"my\_eyes, kfold" in latex
    manifest = json.loads((out / "manifest.json").read_text())
    assert (manifest["irislib"], manifest["datasets"][0]["images"]) == (irislib.__version__, 24)
    assert (out / "charts" / "det.png").is_file()
    assert len((out / "scores" / "iris-code" / "bob.txt").read_text().splitlines()) == 24 * 23 / 2


def test_compare_answers_in_one_line(folder, capsys):
    for other, start in [("b.png", "same eye"), ("deep/er/b.png", "different eyes")]:
        assert cli.main(["compare", str(folder / "=a.png"), str(folder / other)]) == 0
        assert capsys.readouterr().out.startswith(start)
    assert cli.main(["compare", str(folder / "b.png"), str(folder / "deep" / "blink.png")]) == 1
    assert "blink.png" in capsys.readouterr().err


def test_measure_takes_one_image_or_several_places(folder, tmp_path, capsys):
    assert cli.main(["measure", str(folder / "b.png")]) == 0
    assert "limbus_radius" in capsys.readouterr().out
    places = [str(folder / "b.png"), str(folder / "deep")]
    assert cli.main(["measure", *places, "--out", str(tmp_path / "out"), "--masks"]) == 0
    assert len(pd.read_csv(tmp_path / "out" / "measures.csv")) == 3
    assert len(list((tmp_path / "out" / "masks").rglob("b.png.png"))) == 2


def test_a_mask_counts_only_inside_the_ring(folder, tmp_path):
    image, eye = render(1, 2)
    kept = quality(image, eye).usable_area
    inverted = irislib.Eye(eye.pupil, eye.limbus, ~eye.mask)
    assert quality(image, inverted).usable_area == pytest.approx(1 - kept, abs=0.02)
    Image.fromarray(~eye.mask).save(tmp_path / "mask.png")
    rows = {"path": [folder / "b.png", folder / "=a.png"], "label": ["a", "b"], "mask": "mask.png"}
    pd.DataFrame(rows).to_csv(tmp_path / "masked.csv")
    assert "covered" in measure(tmp_path / "masked.csv")["problem"][0]
    listed = segment_all(irislib.load_dataset(tmp_path / "masked.csv"))[0]
    assert not listed.mask[:, :20].any()


@pytest.mark.parametrize("name", ["measures.csv", "strip-masks/b.png.png"])
def test_a_file_of_the_users_in_the_way_stops_it_before_any_work(name, folder, tmp_path):
    measure(folder, tmp_path / "out")
    out = tmp_path / "out" if "/" in name else tmp_path / "theirs"
    atomic_write(out / name, b"mine")
    with pytest.raises(irislib.ParameterError, match=r"Move (it|them) away"):
        measure(folder, out, "strips", segmenter=lambda _: pytest.fail("The work began."))
    assert (out / name).read_bytes() == b"mine"


def test_an_image_that_now_fails_keeps_no_picture_of_an_earlier_run(folder, tmp_path):
    measure(folder, tmp_path / "out", ["overlays", "masks"])
    (folder / "b.png").write_bytes(b"")
    measure(folder, tmp_path / "out", "overlays")
    left = {path.name for path in (tmp_path / "out" / "overlays").glob("*.png")}
    assert left == {"=a.png.png"} and (tmp_path / "out" / "masks" / "=a.png.png").is_file()


def test_images_on_two_drives_are_measured_together(folder, tmp_path, monkeypatch):
    # Windows' own function, as it answers for a path on each of two drives.
    monkeypatch.setattr("os.path.commonpath", lambda _: ntpath.commonpath(["C:/a", "D:/a"]))
    places = [folder / "b.png", folder / "deep" / "er" / "b.png"]
    file = measure(places, tmp_path / "out", "masks").attrs["file"]
    assert list(pd.read_csv(file)["path"]) == [*map(str, places)]
    assert len(list((tmp_path / "out" / "masks").rglob("b.png.png"))) == 2
