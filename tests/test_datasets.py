"""Folders, patterns, CSVs and known sets, as people really keep them."""

import dataclasses
import hashlib
import unicodedata
from pathlib import Path

import pytest

from irislib import DatasetError, ParameterError, load_dataset
from irislib.datasets import KNOWN, synthetic
from irislib.datasets.summary import caveat, describe

FILES = ["001/2.png", "001/10.PNG", "NA/a b.jpg", "NA/é.tif", "NA/f.bmp"]
LISTING = "path,label\n001/10.PNG,001\n001/2.png,001\nNA/a b.jpg,NA\nNA/é.tif,NA\nNA/f.bmp,NA\n"
ROWS = [
    ["001/2.png", "001", 1, 1],
    ["001/10.PNG", "001", 1, 2],
    ["NA/a b.jpg", "NA", 1, 1],
    ["NA/f.bmp", "NA", 1, 2],
    ["NA/é.tif", "NA", 1, 3],
]


def make(folder, names):
    """Loading reads no pixels, so each file holds just its name."""
    for name in names:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(name.encode())
    return folder


def rows(data):
    return data.samples.drop(columns=["path", "person"]).to_numpy().tolist()


def load_listing(folder, text):
    (make(folder, FILES) / "list.csv").write_bytes(
        text if isinstance(text, bytes) else text.encode()
    )
    return load_dataset(folder / "list.csv")


def test_a_folder_for_each_class(tmp_path):
    data = load_dataset(make(tmp_path / "my eyes", FILES))
    assert rows(data) == ROWS
    assert data.digests[0] == hashlib.sha256(b"001/2.png").hexdigest()
    assert (data.name, data.known, data.whole) == ("my eyes", None, False)


def test_litter_and_enclosing_folders_change_nothing(tmp_path):
    litter = ["Thumbs.db", "001/.DS_Store", "001/._2.png", "__MACOSX/NA/f.bmp"]
    earlier_run = ["results/.irislib-run/lock", "results/charts/a.png"]
    make(tmp_path / "outer" / "inner", FILES + litter)
    data = load_dataset(make(tmp_path, earlier_run))
    assert rows(data) == ROWS
    assert data.ignored == ("results/",)


def test_classes_at_any_depth_in_natural_order(tmp_path):
    data = load_dataset(make(tmp_path, ["10/left/a.png", "2/right/a.png", "2/left/a.png"]))
    assert list(data.samples.label) == ["2/left", "2/right", "10/left"]


def test_links_are_followed_but_not_in_circles(tmp_path):
    make(tmp_path, ["set/a/1.png", "elsewhere/1.png"])
    (tmp_path / "set" / "b").symlink_to(tmp_path / "elsewhere")
    (tmp_path / "set" / "a" / "loop").symlink_to(tmp_path / "set")
    (tmp_path / "set" / "a" / "2.png").symlink_to(tmp_path / "gone")
    assert list(load_dataset(tmp_path / "set").samples.id) == ["a/1.png", "a/2.png", "b/1.png"]


@pytest.mark.parametrize(
    ("names", "cause"),
    [
        (["a/1.zip", "b/1.zip"], "no images, only a/1.zip"),
        (["a/1.png", "a/1.dng", "b/1.png", "c/1.NEF"], r"does not read: [^,]*1.NEF\. Export"),
        (["a/1.png", "a/2.png"], "single class.*pattern"),
        (["a/1.png", "b/1.png", "logo.png"], "in no class: logo.png"),
    ],
)
def test_a_folder_that_is_no_data_set(names, cause, tmp_path):
    with pytest.raises(DatasetError, match=cause):
        load_dataset(make(tmp_path, names))


def test_a_misspelt_name_lists_the_right_ones():
    with pytest.raises(DatasetError, match=r"upoll is neither.*upol, mmu"):
        load_dataset("upoll")


def test_a_pattern_reads_names_or_paths(tmp_path):
    make(tmp_path, ["day2/007_L_10.png", "day2/007_L_9.PNG", "day1/007_R_1.png"])
    by_name = load_dataset(tmp_path, r"^(?P<person>\d+)_(?P<side>[LR])_(?P<shot>\d+)\.png")
    assert [row[1:] for row in rows(by_name)] == [
        ["007/L", 1, 9],
        ["007/L", 1, 10],
        ["007/R", 1, 1],
    ]
    by_path = load_dataset(tmp_path, r"(?P<session>\w+)/(?P<label>\d+_.)")
    assert [row[1:] for row in rows(by_path)] == [["007_L", 2, 1], ["007_L", 2, 2], ["007_R", 1, 1]]


@pytest.mark.parametrize(
    ("pattern", "error", "cause"),
    [
        ("*.png", ParameterError, "not a regular expression"),
        (r"(?P<shot>\d+)", ParameterError, "no named group for the label"),
        (r"(?P<label>\d+)", DatasetError, "does not match 3 of the 5 images.*a b.jpg"),
    ],
)
def test_a_pattern_that_does_not_fit(pattern, error, cause, tmp_path):
    with pytest.raises(error, match=cause):
        load_dataset(make(tmp_path, FILES), pattern)


@pytest.mark.parametrize(
    "text",
    [
        LISTING,
        "\ufeff" + LISTING.replace(",", ";").replace("\n", "\r\n").replace("/", "\\"),
        LISTING.replace(",", "\t").replace("\n", "\r"),
        LISTING.replace("path,label", " Path , LABEL ").replace("\n", "\n\n,\n"),
        "sep=,\nMy eyes,,\n" + LISTING.replace("\n", ",,\n").replace("label,,", "label,session,"),
        unicodedata.normalize("NFD", LISTING),
    ],
    ids=["clean", "excel", "tabs", "blank rows", "title", "decomposed accents"],
)
def test_a_csv_gives_what_the_folder_does(text, tmp_path):
    assert rows(load_listing(tmp_path, text)) == ROWS


def test_labels_that_look_alike_are_one_class(tmp_path):
    labels = ["a b", "a\u00a0b", "a  b\u200b", "c", "c\0"]
    text = "".join(f"{file},{label}\n" for file, label in zip(FILES, labels, strict=True))
    assert set(load_listing(tmp_path, f"path,label\n{text}").samples.label) == {"a b", "c"}


def test_a_csv_with_absolute_paths_sessions_and_shots(tmp_path):
    text = f"shot,label,session,path\n7,a,S2,{tmp_path / FILES[0]}\n3.0,b,01,./{FILES[1]}\n"
    assert rows(load_listing(tmp_path, text)) == [["2.png", "a", 2, 7], ["10.PNG", "b", 1, 3]]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (LISTING.encode("cp1252"), "CSV UTF-8"),
        (LISTING.replace("label", "person"), "no header.*'path,person'"),
        (LISTING.replace("label", "label,Label"), "two columns named label"),
        (LISTING.replace("2.png,001", "2.png,"), "line 3: the label is empty"),
        (LISTING.replace("2.png,001", "2.png,Doe, J"), "line 3: more cells"),
        (LISTING.replace("2.png,001", '2.png,"001'), "runs over several lines"),
        (LISTING.replace("2.png", "3.png"), r"not there: .*3\.png \(line 3\)"),
        (LISTING + "001/2.png,NA\n", "line 7: .* already listed on line 3"),
        ("path,label,session\n001/2.png,a,01/02/2024\n", "line 2: the session is '01/02/2024'"),
        ("path,label\n", "lists no images"),
        ("path,label\n001/2.png,a\n", "single class"),
    ],
)
def test_an_ambiguous_csv_names_the_cause(text, cause, tmp_path):
    with pytest.raises(DatasetError, match=cause):
        load_listing(tmp_path, text)


def test_the_description_shows_the_grouping_and_what_is_odd(tmp_path):
    make(tmp_path, [*FILES, "lone/1.png", "NA/notes.txt"])
    (tmp_path / "NA" / "f.bmp").write_bytes(b"001/2.png")
    text = describe(load_dataset(tmp_path))
    for part in ("6 images in 3 classes of 1 to 3", "class 001: 001/2.png, 001/10.PNG"):
        assert part in text
    for part in ("001/2.png = NA/f.bmp", "never probed: lone", "NA/notes.txt"):
        assert part in text


@pytest.fixture
def ubiris(tmp_path, monkeypatch):
    monkeypatch.setenv("IRISLIB_DATA", str(tmp_path))
    names = [f"x/Img_{person}_1_{shot}.JPG" for person in range(1, 242) for shot in range(1, 6)]
    return make(tmp_path / "ubiris-grey", [*names, "Img_1_1_6.jpg", "Img_1_2_1.jpg"])


def test_a_known_set_is_whole_only_with_its_classes_and_shots(ubiris):
    data = load_dataset("ubiris-grey")
    assert (len(data), data.in_kfold.sum()) == (1207, 1205)
    assert caveat(data) == "unverified copy"
    assert not data.subset(data.in_kfold).whole
    (ubiris / "x" / "Img_7_1_2.JPG").unlink()
    assert load_dataset("ubiris-grey").whole
    (ubiris / "x" / "Img_8_1_2.JPG").unlink()
    assert caveat(load_dataset("ubiris-grey")) == "incomplete, unverified copy"


def test_two_versions_of_a_known_image_are_refused_but_a_spare_copy_is_not(ubiris):
    (ubiris / "Img_1_1_1.jpg").write_bytes(b"x/Img_1_1_1.JPG")
    assert len(load_dataset("ubiris-grey")) == 1207
    (ubiris / "Img_1_1_1.jpg").write_bytes(b"another")
    with pytest.raises(DatasetError, match="both are named as image 1/1/1"):
        load_dataset("ubiris-grey")


def test_the_sets_checksum_follows_its_images_but_not_its_place(tmp_path):
    here, there = (make(tmp_path / name, FILES) for name in ("here", "there"))
    assert load_dataset(here).checksum == load_dataset(there).checksum
    (there / FILES[0]).write_bytes(b"another")
    assert load_dataset(here).checksum != load_dataset(there).checksum


def test_a_folder_with_a_known_name_is_not_that_set(tmp_path):
    data = load_dataset(make(tmp_path / "upol", FILES))
    assert (data.name, data.known) == ("own-upol", None)


def test_an_absent_set_says_how_to_get_it(tmp_path, monkeypatch):
    monkeypatch.setenv("IRISLIB_DATA", str(tmp_path))
    with pytest.raises(DatasetError, match="irislib data add mmu"):
        load_dataset("mmu")


def test_a_subset_keeps_digests_aligned(tmp_path):
    data = load_dataset(make(tmp_path, FILES))
    part = data.subset([3, 0])
    assert part.digests == (data.digests[3], data.digests[0])
    assert rows(part) == [ROWS[3], ROWS[0]]
    assert list(part.samples.index) == [0, 1]
    assert len(data.subset([])) == 0


def test_a_damaged_or_missing_synthetic_image_is_drawn_again(tmp_path, monkeypatch):
    monkeypatch.setenv("IRISLIB_CACHE", str(tmp_path))
    monkeypatch.setattr(synthetic, "SAMPLES", synthetic.SAMPLES[:2])
    before = load_dataset("synthetic")
    before.samples.path[0].write_bytes(b"damaged")
    assert load_dataset("synthetic").digests == before.digests
    before.samples.path[1].unlink()
    assert load_dataset("synthetic").digests == before.digests
    monkeypatch.delattr(synthetic, "render")  # a whole set is not drawn again
    assert load_dataset("synthetic").digests == before.digests


@pytest.mark.parametrize("name", ["ubiris-grey", "upol", "mmu", "casia1", "casia-interval"])
def test_the_real_sets_are_named_without_their_files(name, real_dataset):
    data = real_dataset(name)
    assert data.samples.id.str.fullmatch(r"[1-9]\d*/(left|right|1|2)/[1-9]\d?").all()
    assert (data.samples.person == data.samples.id.str.split("/").str[0]).all()
    if data.verified:
        assert set(data.samples.id) <= set(KNOWN[name].checksums())
    if data.whole:
        assert data.samples.label[data.in_kfold].value_counts().max() in (3, 5, 7, 26)


def test_labels_that_differ_only_in_case_are_ambiguous(tmp_path):
    make(tmp_path, ["1_L_1.png", "1_l_2.png", "2_R_1.png"])
    with pytest.raises(DatasetError, match="label 1/l, and others have 1/L"):
        load_dataset(tmp_path, r"(?P<person>\d+)_(?P<side>[LR])")


def test_two_sessions_with_one_number_are_not_merged(tmp_path):
    listing = "path,label,session\n001/2.png,a,A1\n001/10.PNG,a,{}\nNA/f.bmp,b,1\n"
    assert set(load_listing(tmp_path, listing.format("a01")).samples.session) == {1}
    with pytest.raises(DatasetError, match="line 3: the sessions A1 and B1"):
        load_listing(tmp_path, listing.format("B1"))
    with pytest.raises(DatasetError, match="the sessions am1 and pm1"):
        load_dataset(
            make(tmp_path / "named", ["7_am1.png", "7_pm1.png"]), r"(?P<eye>\d)_(?P<session>\w+)"
        )


def test_a_mask_from_a_sorted_table_chooses_the_rows_that_it_names(tmp_path):
    data = load_dataset(make(tmp_path, FILES))
    firsts = data.subset(data.samples.sort_values("shot").shot == 1)
    assert list(firsts.samples.id) == ["001/2.png", "NA/a b.jpg"]
    for rows_given in ([5], [True, False], ["001/2.png"]):
        with pytest.raises(ParameterError, match="5 booleans"):
            data.subset(rows_given)


def test_a_known_set_with_sides_and_sessions_has_distinct_ids():
    naming = r"(?P<person>\d+)(?P<side>[LR])_(?P<session>\d)_(?P<shot>\d)"
    known = dataclasses.replace(KNOWN["upol"], naming=naming)
    samples = known.recognise(map(Path, ["07L_1_1.png", "07L_2_1.png", "07R_1_1.png"]))
    assert [sample.id for sample in samples] == ["7/left/1/1", "7/left/2/1", "7/right/1/1"]
