"""People, circles and masks in a listing."""

import numpy as np
import pytest

from irislib import DatasetError, load_dataset
from irislib.datasets.records import CIRCLE_COLUMNS

LISTING = f"""path,label,person,{",".join(CIRCLE_COLUMNS)},mask,problem
b.png,7R,007,,,,,,,,no eye
a.png,7L,007,100.5,90,20.125,101,91.25,60,masks/a.png,
c.png,7L,,1204,90,20,1204,90,60,,
"""


@pytest.fixture
def load(tmp_path):
    (tmp_path / "masks").mkdir()
    for name in ("a.png", "b.png", "c.png", "masks/a.png"):
        (tmp_path / name).write_text(name)

    def load(text):
        (tmp_path / "list.csv").write_text(text)
        return load_dataset(tmp_path / "list.csv")

    return load


def with_decimal_commas(text):
    return text.replace(",", ";").replace(".", ",").replace(",png", ".png")


@pytest.mark.parametrize(
    "text",
    [
        LISTING,
        with_decimal_commas(LISTING),
        LISTING.replace("pupil_x", "Pupil X"),
        LISTING.replace("007,,,,,,,", "007," + "NA," * 6),
    ],
)
def test_circles_masks_and_people_follow_their_rows(text, load, tmp_path):
    samples = load(text).samples
    assert list(samples.id) == ["a.png", "c.png", "b.png"]
    assert list(samples.person) == ["007"] * 3
    assert list(samples["mask"]) == [tmp_path / "masks" / "a.png", None, None]
    expected = [[100.5, 90, 20.125, 101, 91.25, 60], [1204, 90, 20, 1204, 90, 60], [np.nan] * 6]
    np.testing.assert_array_equal(samples[list(CIRCLE_COLUMNS)], expected)


def test_a_plain_listing_gains_only_an_empty_person(load):
    samples = load("path,label\na.png,1\nb.png,2\n").samples
    assert list(samples.columns) == ["id", "label", "session", "shot", "path", "person"]
    assert list(samples.person) == ["", ""]


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("100.5", "", "line 3: pupil_x is empty"),
        ("100.5", "inf", "line 3: pupil_x is 'inf', not a number"),
        ("20.125", "70", "line 3: The pupil .* is not inside"),
        ("20.125", "-3", "line 3: .* radius above 0"),
        ("1204,90,60,,", "1204,90,60,5,,", "line 4: more cells"),
        ("1204", '"1,204"', "line 4: .* a fraction or thousands"),
        ("limbus_y", "y", "no column limbus_y"),
        ("masks/a.png", "masks/b.png", "line 3: the mask .* is not there"),
        ("masks/a.png", "c.png", "line 3: .* listed as an image on line 4"),
        ("c.png,7L,", "c.png,7L,8", "line 4: the eye 7L belongs to 8"),
        ("no eye", '"no eye', "line 2: a cell runs over several lines"),
    ],
)
def test_a_faulty_row_is_named(old, new, cause, load):
    with pytest.raises(DatasetError, match=cause):
        load(LISTING.replace(old, new, 1))


def test_an_unlabelled_listing_asks_for_labels(load):
    with pytest.raises(DatasetError, match="Fill in `label`"):
        load(LISTING.replace("7L", "").replace("7R", ""))


def test_the_checksum_covers_circles_and_masks(load, tmp_path):
    data = load(LISTING)
    before = data.checksum
    assert load(LISTING.replace("100.5", "100.6")).checksum != before
    (tmp_path / "masks" / "a.png").write_text("redrawn")
    assert load(LISTING).checksum != before


def test_labels_that_differ_only_in_case_are_refused(tmp_path):
    for name in "ab":
        (tmp_path / f"{name}.png").write_text(name)
    (tmp_path / "eyes.csv").write_text("path,label\na.png,1/left\nb.png,1/LEFT\n")
    with pytest.raises(DatasetError, match="one eye or two"):
        load_dataset(tmp_path / "eyes.csv")
