"""Folders as people and the field's publishers lay them out."""

import itertools
import re

import numpy as np
import PIL.Image
import pytest

from irislib import DatasetError, load_dataset
from irislib.datasets.summary import describe


def lay_out(folder, template):
    """Three people's two eyes, in two sessions of two shots. Each file holds its truth."""
    for p, e, s, n in itertools.product((1, 2, 3), (1, 2), (1, 2), (1, 2)):
        name = template.format(
            p=p, e=e, s=s, n=n, eye=2 * p + e, k=2 * s + n - 2, L="LR"[e - 1], l="lr"[e - 1],
            side=("left", "right")[e - 1], split=("train", "test")[s - 1], who="abc"[p - 1],
            day=f"2024-0{p}-1{s}", light=("sun", "lamp")[s - 1],
        )  # fmt: skip
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(f"{p} {e} {s} {n}")
    return folder


def agrees(data, column, *fields):
    """Whether a column divides the files just as these fields of their truth do."""
    truth = [tuple(path.read_text().split()[at] for at in fields) for path in data.samples.path]
    pairs = set(zip(data.samples[column], truth, strict=True))
    return len(data) == 24 and len(pairs) == len(set(truth)) == data.samples[column].nunique()


@pytest.mark.parametrize(
    ("template", "known"),
    [
        ("{eye}/{k}.png", ""),
        ("S{eye}/{k}.png", ""),
        ("ward{p}/S{eye}/{k}.png", ""),
        ("ward-{who}/{eye}/photos/{k}.png", ""),
        ("{split}/{eye}/{k}.png", ""),
        ("{eye}/{split}/{k}.png", ""),
        ("{eye}/session{s}/{n}.png", "session"),
        ("{eye}/S{s}/{n}.png", "session"),
        ("{eye}/{day}/{n}.png", "session"),
        ("{eye}/day{s}_{n}.png", "session"),
        ("Session {s}/{p}/{side}/{n}.png", "person session"),
        ("{side}/{p}/{k}.png", "person"),
        ("{p}_{L}/{k}.png", "person"),
        ("{p}/{p}_{L}/{k}.png", "person"),
        ("{who}/{side}Eye{k}.png", "person"),
        ("{p}/name{l}{k}.bmp", "person"),
        ("{split}/{p}/{k}-{side}.png", "person"),
        ("{p:03}{L}_{k}.png", "person"),  # UPOL
        ("{p:03}/{k:02}_{L}.bmp", "person"),  # IIT Delhi
        ("{p}/{p:02}0{e}0{k}.bmp", "person"),  # MMU 2
        ("{p:03}0{e}0{k}.bmp", "person"),
        ("{p:03}/{L}/S2{p:03}{L}0{k}.jpg", "person"),  # CASIA-Iris-Lamp
        ("S5{p:03}{L}0{k}.jpg", "person"),
        ("{eye:03}/{s}/{eye:03}_{s}_{n}.bmp", "session"),  # CASIA V1
        ("Sessao_{s}/{eye}/Img_{eye}_{s}_{n}.jpg", "session"),  # UBIRIS.v1
        ("C{eye}_S{s}_I{n}.tiff", "person session"),  # UBIRIS.v2
        ("{p:03}/IMG_{p:03}_{L}_{k}.JPG", "person"),  # UTIRIS
    ],
)
def test_eyes_people_and_sessions_come_from_a_plain_path(template, known, tmp_path):
    data = load_dataset(lay_out(tmp_path, template))
    assert agrees(data, "label", 0, 1)
    assert agrees(data, "person", 0) == ("person" in known)
    assert agrees(data, "session", 2) == ("session" in known)


@pytest.mark.parametrize(
    "template",
    [
        "{p}/{e}/{k}.png",
        "{p}/eye{e}/{k}.png",
        "{eye}/{s}/{n}.png",
        "{light}/{eye}/{n}.png",
        "S{s}/{eye}/{n}.png",
        "{eye}/{eye}_{light}/{n}.png",
        "{light}/{side}/{p}/{n}.png",
        "{p}/{side}/{s}/{n}.png",
        "{p}/{light}/{L}{n}.png",
        "{side}/{who}_{k}.png",
    ],
)
def test_two_readings_stop_the_load_and_one_printed_pattern_is_right(template, tmp_path):
    lay_out(tmp_path / "outer", template)
    with pytest.raises(DatasetError, match="Say which") as error:
        load_dataset(tmp_path)
    patterns = re.findall(r'--pattern "(.*)"', str(error.value))
    assert len(patterns) >= 2
    assert sum(agrees(load_dataset(tmp_path, text), "label", 0, 1) for text in patterns) == 1


@pytest.mark.parametrize(
    ("template", "extra", "cause"),
    [
        ("{eye}/{k}.png", "3/more/1.png", "both in 3 and below it"),
        ("{p}/{k}_{L}.png", "1/9.png", "but not in 1/9.png"),
        ("{split}/{eye}/{k}.png", "val/03/1.png", "one eye or two. Name them alike"),
    ],
)
def test_one_stray_file_is_not_guessed_at(template, extra, cause, tmp_path):
    lay_out(lay_out(tmp_path, template), extra)
    with pytest.raises(DatasetError, match=cause):
        load_dataset(tmp_path)


def test_a_role_is_only_a_name_among_other_names(tmp_path):
    for name in ("test", "r", "ann"):
        lay_out(tmp_path, name + "/{k}.png")
    assert set(load_dataset(tmp_path).samples.label) == {"test", "r", "ann"}


def test_folders_that_hold_an_eye_each_keep_their_labels_and_a_moved_file(tmp_path):
    lay_out(tmp_path, "{p:03}/{L}/S1{p:03}{L}0{k}.jpg")
    (tmp_path / "001/L/S1001L01.jpg").rename(tmp_path / "002/R/S1001L01.jpg")
    moved = load_dataset(tmp_path).samples.set_index("id").loc["002/R/S1001L01.jpg"]
    assert (moved.label, moved.person) == ("002/R", "S1002")


def test_two_editions_are_not_mixed(tmp_path):
    for edition in ("large", "small"):
        lay_out(tmp_path / edition, "Img_{eye}_{s}_{n}.jpg")
    with pytest.raises(DatasetError, match=r"several editions.*large, small"):
        load_dataset(tmp_path)


@pytest.mark.parametrize(
    "derived",
    ["masks/{p}/{k}_{L}.png", "{p}/{k}_{L}m.png", "Normalized_Images/{eye}_{k}.bmp"],
)
def test_masks_and_strips_are_named_and_left_out(derived, tmp_path):
    for path in lay_out(tmp_path, derived).rglob("*.png"):
        PIL.Image.fromarray(255 * np.tri(40, dtype=np.uint8)).save(path)
    data = load_dataset(lay_out(tmp_path, "{p}/{k}_{L}.bmp"))
    assert agrees(data, "label", 0, 1)
    assert len(data.ignored) == 24
    assert "grouped by folder and the side in the file names; 3 people" in describe(data)
