"""What `measure` writes gives back the same eyes."""

import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from PIL import Image

import irislib
from irislib import DatasetError, Eye, IrisCode, load_dataset, measure, verify
from irislib.datasets import render
from irislib.datasets.records import EYE_COLUMNS
from irislib.pipeline import segment_all


@pytest.fixture(scope="module")
def eyes(tmp_path_factory):
    """Two eyes, each from the front and from the side."""
    folder = tmp_path_factory.mktemp("eyes")
    for person, width in [(1, 480), (1, 370), (2, 480), (2, 370)]:
        (folder / str(person)).mkdir(exist_ok=True)
        picture = Image.fromarray(render(person, width, size=(480, 360))[0]).resize((width, 360))
        picture.save(folder / str(person) / f"{width}.png")
    return folder


@pytest.fixture
def study(eyes, tmp_path):
    """A folder with a copy of the eyes, which a test may change."""
    shutil.copytree(eyes, tmp_path / "study" / "eyes")
    return tmp_path / "study"


def upper_half(image):
    if image.shape[1] == 480 and image.sum() == render(2, 480, size=(480, 360))[0].sum():
        raise irislib.SegmentationError("Not this one.")
    eye = irislib.segment(image)
    return Eye(eye.pupil, eye.limbus, eye.mask & (np.arange(360) < 180)[:, None], eye.squeezes)


@pytest.mark.parametrize("segmenter", ["auto", "ubiris", upper_half])
def test_an_unedited_file_gives_the_images_own_distances_wherever_it_goes(segmenter, study):
    data = load_dataset(study / "eyes")
    expected = verify(data, IrisCode(), segmenter=segmenter).scores
    table = measure(data, study / "out", segmenter=segmenter)
    moved = study.rename(study.with_name("moved"))
    copied = shutil.copytree(moved, study.with_name("copied"))
    listed = load_dataset(copied / "out" / "measures.csv")
    assert all(path.is_relative_to(copied) for path in listed.samples["path"])
    pd.testing.assert_frame_equal(verify(listed, IrisCode()).scores, expected, atol=0.003)
    again = measure(listed, copied / "again")
    np.testing.assert_allclose(again[["gaze", "usable_area"]], table[["gaze", "usable_area"]], 1e-3)
    assert len(segment_all(load_dataset(copied / "again" / "measures.csv")).failures) == (
        segmenter == upper_half
    )


def test_an_edited_row_gets_its_circles_and_a_mask_to_suit(study):
    file = measure(load_dataset(study / "eyes"), study / "out").attrs["file"]
    before, table = segment_all(load_dataset(file)), pd.read_csv(file)
    table.loc[0, "pupil_radius"] += 15
    table.loc[1, "pupil_x":"limbus_radius"] = np.nan
    table.round(2).to_csv(file, sep=";", decimal=",", index=False)
    edited, searched, *others = segment_all(load_dataset(file))
    assert edited.pupil.radius == pytest.approx(before[0].pupil.radius + 15, abs=0.01)
    assert edited.squeezes[0].ratio == 1 and edited.gaze > 25
    assert edited.mask.any() and not (edited.mask & edited.pupil.disc(edited.mask.shape)).any()
    for eye, old in zip([searched, *others], before[1:], strict=True):
        assert eye.squeezes == old.squeezes and np.array_equal(eye.mask, old.mask)

    table.assign(found=table["found"].str[:200]).to_csv(file, index=False)
    with pytest.raises(DatasetError, match="line 2: found is damaged"):
        load_dataset(file)


def test_version_2_opens_whole(tmp_path):
    for name, which in {"a.png": (1, 1), "b.png": (2, 1)}.items():
        Image.fromarray(render(*which)[0]).save(tmp_path / name)
    sample = Path(__file__).with_name("samples") / "measures-v2.csv"
    stored = pd.read_csv(sample).iloc[0]
    eye = segment_all(load_dataset(shutil.copy(sample, tmp_path)))[0]
    assert (*eye.limbus, *eye.squeezes[1]) == (
        *stored["limbus_x":"limbus_radius"],
        *stored["limbus_ratio":"limbus_angle"],
    )
    assert eye.mask[:90].any() and not eye.mask[90:].any()


@pytest.mark.parametrize("version", [3, 4])
def test_versions_3_and_4_open_whole(version, tmp_path):
    for name in "ab":
        (tmp_path / f"{name}.png").write_text(name)  # bytes that are the same everywhere
    sample = Path(__file__).with_name("samples") / f"measures-v{version}.csv"
    (tmp_path / "b.png").rename(tmp_path / "c.png")
    stored = pd.read_csv(sample)
    with pytest.warns(UserWarning, match=r"c\.png"):
        samples = load_dataset(shutil.copy(sample, tmp_path)).samples
    assert list(samples["id"]) == ["a.png", "c.png"]
    assert samples[list(EYE_COLUMNS)].to_dict() == stored[list(EYE_COLUMNS)].to_dict()


def test_circles_are_never_put_on_another_picture(study):
    file = measure(load_dataset(study / "eyes"), study / "out").attrs["file"]
    loaded, one = load_dataset(file), study / "eyes" / "1"
    shutil.copy(study / "eyes" / "2" / "370.png", one / "370.png")
    with pytest.raises(DatasetError, match=r"370\.png has changed since the set was loaded"):
        segment_all(loaded)
    with pytest.raises(DatasetError, match=r"other pictures .* \.\./eyes/1/370\.png \(line 2\)\."):
        load_dataset(file)

    table = pd.read_csv(file)
    table.loc[0, "image"] = ""
    table.to_csv(file, index=False)
    assert segment_all(load_dataset(file))[0].pupil.x == table["pupil_x"][0]


def test_a_failed_image_may_be_replaced_by_a_good_one(study):
    image = study / "eyes" / "1" / "370.png"
    good = image.read_bytes()
    image.write_bytes(good[:100])
    file = measure(load_dataset(study / "eyes"), study / "out").attrs["file"]
    image.write_bytes(good)
    assert segment_all(load_dataset(file)).failures.empty


def test_the_file_finds_a_set_that_was_renamed_or_that_it_is_put_beside(study, tmp_path):
    shutil.copy(study / "eyes" / "1" / "370.png", study / "eyes" / "1" / "twin.png")
    before = load_dataset(study / "eyes")
    file = measure(before, study / "out").attrs["file"]
    (study / "eyes").rename(study / "photos")
    with pytest.warns(UserWarning, match=r"have moved.*photos.1.370\.png \(line 2\)"):
        assert load_dataset(file).digests == before.digests
    (tmp_path / "far").mkdir()
    (study / "photos").rename(tmp_path / "far" / "away")
    with pytest.raises(DatasetError, match="not there"):
        load_dataset(file)
    with pytest.warns(UserWarning, match="have moved"):
        after = load_dataset(shutil.copy(file, tmp_path / "far"))
    assert list(after.samples["id"]) == list(before.samples["id"])


@pytest.mark.parametrize("link_first", [True, False])
def test_it_loads_from_both_sides_of_a_link(link_first, study, tmp_path, monkeypatch):
    real, link = tmp_path / "disk" / "deep" / "out", study / "link"
    real.mkdir(parents=True)
    link.symlink_to(real)
    data = load_dataset(study / "eyes")
    measure(data, link if link_first else real)
    monkeypatch.chdir(link)
    pd.read_csv("measures.csv").drop(columns="image").to_csv("by-path.csv")
    for file in ("measures.csv", "by-path.csv", link / "by-path.csv"):
        assert load_dataset(file).digests == data.digests


def test_a_column_of_the_users_own_may_be_called_image(study):
    (study / "eyes.csv").write_text("path,label,image\neyes/1/370.png,1,a\neyes/2/370.png,2,b\n")
    assert segment_all(load_dataset(study / "eyes.csv")).failures.empty
