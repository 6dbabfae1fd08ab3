import hashlib
import random
import shutil
import warnings
from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace

import pandas as pd
import pytest
from matplotlib.figure import Figure
from PIL import Image

import irislib
from irislib import DatasetError, Eye, cli, course, paths
from irislib.course.reviewer import Reviewer
from irislib.datasets import verdicts
from irislib.datasets.records import eye_of, found_eye, image_key
from irislib.evaluation import review
from irislib.files import atomic_write
from irislib.pipeline.stages import segment_all

SAMPLES = Path(__file__).parent / "samples"


@pytest.fixture
def four():
    data = irislib.load_dataset("synthetic").subset([0, 1, 2, 3])
    return data, list(segment_all(data))


@pytest.fixture(autouse=True)
def clock(monkeypatch):
    """Time stands still, except when a test lets the reader look."""
    now = SimpleNamespace(seconds=0)
    now.monotonic = lambda: now.seconds
    monkeypatch.setattr(course.reviewer, "time", now)


def read_verdicts(file):
    return pd.DataFrame(verdicts.read_rows(file), columns=verdicts.COLUMNS)


def click(reviewer, button):
    course.reviewer.time.seconds += 1
    reviewer.buttons[button].click()


def nudged(eye, share):
    limbus = eye.limbus._replace(x=eye.limbus.x + share * eye.limbus.radius)
    return Eye(eye.pupil, limbus, eye.mask)


def test_a_verdict_holds_only_for_the_same_circles(four, tmp_path):
    data, eyes = four
    file = tmp_path / "verdicts.csv"
    for sample_id, eye, verdict in zip(
        data.samples["id"], eyes, ["right", "wrong"] * 2, strict=True
    ):
        review.record(file, sample_id, eye, verdict)

    def verdicts(eyes):
        return review.score(data, eyes, [file])["verdict"].tolist()

    assert verdicts([nudged(eye, 0.02) for eye in eyes]) == ["right", "wrong"] * 2
    assert verdicts([nudged(eye, 0.03) for eye in eyes]) == ["unreviewed"] * 4
    assert verdicts([None] * 4) == ["wrong"] * 4


@pytest.mark.usefixtures("titles")
def test_clicks_are_saved_at_once_survive_a_restart_and_can_be_changed(four, tmp_path, monkeypatch):
    monkeypatch.setenv("IRISLIB_DATA", str(tmp_path))
    first = Reviewer(*four)
    click(first, "Accept")
    click(first, "Reject")
    assert review.score(*four)["verdict"].tolist() == ["right", "wrong", "unreviewed", "unreviewed"]

    second = Reviewer(*four)
    assert second.controls["number"].value == 3
    second.controls["number"].value = 1
    click(second, "Reject")
    assert review.score(*four)["verdict"].tolist()[:2] == ["wrong", "wrong"]


@pytest.mark.usefixtures("titles")
def test_a_verdict_is_saved_once_on_the_picture_shown_and_can_be_undone(four, tmp_path):
    file = tmp_path / "verdicts.csv"
    reviewer = Reviewer(*four, file)
    click(reviewer, "Accept")
    reviewer.buttons["Accept"].click()
    assert reviewer.message.value.startswith("Saved")
    course.reviewer.time.seconds += 1
    reviewer.controls["number"].value = 4
    reviewer.buttons["Reject"].click()
    assert "Not saved" in reviewer.message.value
    click(reviewer, "Reject")
    reviewer.buttons["Reject"].click()
    assert read_verdicts(file)["id"].tolist() == ["1/1/1", "1/1/4"]
    for _ in range(3):
        click(reviewer, "Undo")
    assert read_verdicts(file).empty
    assert reviewer.controls["number"].value == 1


@pytest.mark.usefixtures("titles")
def test_a_correction_is_one_click_is_counted_and_is_used_until_it_is_undone(tmp_path, monkeypatch):
    monkeypatch.setenv("IRISLIB_DATA", str(tmp_path))
    data = irislib.load_dataset("synthetic").subset([0, 1, 2, 3])
    eyes = [*segment_all(data)[:3], None]
    reviewer = Reviewer(data, eyes)
    click(reviewer, "Accept")
    for number, radius in [(2, 11), (4, 12), (2, 13)]:
        reviewer.controls["number"].value = number
        reviewer.sliders["pupil_radius"].value = radius
        click(reviewer, "Accept")
    assert list(review.score(data, eyes)["verdict"]) == ["right", "wrong", "unreviewed", "wrong"]

    def corrected():
        whole = irislib.load_dataset("synthetic", corrections=True)
        assert (whole.name, whole.samples["id"][1]) == ("synthetic", "1/1/2")
        return segment_all(whole.subset([0, 1, 2, 3]))

    assert [eye.pupil.radius for eye in corrected()][:2] == [eyes[0].pupil.radius, 13]
    assert corrected()[3].pupil.radius == 12 and corrected()[1].squeezes[1] == eyes[1].squeezes[1]
    assert corrected()[1].mask[eyes[1].pupil.disc(eyes[1].mask.shape)].sum() < 13**2 * 3
    assert list(review.score(data, corrected())["verdict"]).count("right") == 3

    again = Reviewer(data, corrected())
    assert again.controls["number"].value == 3
    again.controls["number"].value = 2
    click(again, "Accept")
    assert corrected()[1].pupil.radius == 13
    later = Reviewer(data, eyes)
    for radius in (13, 11):
        click(later, "Undo")
        assert (later.sliders["pupil_radius"].value, corrected()[1].pupil.radius) == (13, radius)

    swapped = replace(data, name="renamed", digests=data.digests[::-1])
    assert (list(review.corrections(data)), list(review.corrections(swapped))) == ([1, 3], [2, 0])
    assert not review.corrections(replace(data, digests=("0" * 64,) * 4))


def test_a_pupil_outside_its_limbus_is_named_and_not_saved(four, tmp_path):
    reviewer = Reviewer(*four, tmp_path / "verdicts.csv")
    reviewer.sliders["pupil_radius"].value = 100
    assert "Move a slider back" in reviewer.message.value
    click(reviewer, "Accept")
    assert "Move a slider back" in reviewer.message.value and not list(tmp_path.iterdir())


def test_a_listing_of_circles_from_release_0_2_0_opens_whole(four, tmp_path, monkeypatch):
    monkeypatch.setenv("IRISLIB_DATA", str(tmp_path))
    text = (SAMPLES / "synthetic-circles.csv").read_text()
    listing = tmp_path / "reviews" / "synthetic-circles.csv"
    atomic_write(
        listing, text.replace("/eyes", str(four[0].samples["path"][0].parents[1])).encode()
    )
    data = irislib.load_dataset(listing)
    eyes = segment_all(data)
    assert list(data.samples["label"]) == ["1", "1", "2", "2"]
    assert (eyes[1].pupil, eyes[0].pupil) == ((120.5, 90.25, 13), four[1][0].pupil)
    click(Reviewer(data, eyes), "Accept")
    assert review.score(data, eyes)["verdict"][0] == "right"


def test_a_damaged_file_is_named_and_never_overwritten(four, tmp_path):
    file = tmp_path / "verdicts.csv"
    reviewer = Reviewer(*four, file)
    file.write_text("my,own\nnotes,here\n")
    click(reviewer, "Accept")
    assert "Not saved" in reviewer.message.value
    assert file.read_text() == "my,own\nnotes,here\n"
    with pytest.raises(DatasetError, match=r"verdicts\.csv"):
        review.score(*four, [file])


@pytest.mark.parametrize(("name", "count"), [("ubiris", 1205), ("upol", 384)])
def test_every_image_of_the_papers_kfold_has_one_recorded_verdict(name, count):
    rows = read_verdicts(paths.DATA / "model-labelled" / f"{name}.csv")
    assert len(rows) == rows["id"].nunique() == count


@pytest.mark.parametrize("name", ["ubiris-grey", "upol"])
def test_todays_circles_are_the_reviewed_ones(real_dataset, name):
    data = real_dataset(name)
    data = data.subset(data.samples.index[data.in_kfold][::12])
    verdicts = review.score(
        data, segment_all(data, irislib.ArpSdh().profile(data)), [review.recorded_file(data)]
    )
    assert "unreviewed" not in set(verdicts["verdict"])


VERSION_1 = (SAMPLES / "verdicts-v1.csv").read_text(encoding="utf-8")
ROWS = [
    ["1/1/1", 120.25, 90.5, 20, 121, 90, 60.75, "right"],
    ["7/left/2", 100, 80, 18.5, 101, 81, 55, "wrong"],
    ["=Zoë/a.png", 99, -2.5, 30, 99, 70, 50, "wrong"],
    ["1/1/1", 120.25, 90.5, 20, 121, 90, 60.75, "wrong"],
]


@pytest.mark.parametrize(
    "text",
    [
        VERSION_1,
        VERSION_1.replace(",", ";").replace(".", ",").replace(",png", ".png").replace("\n", "\r\n"),
        VERSION_1.replace(",", "\t").replace("verdict", "Verdict").replace("right", "Right"),
        VERSION_1.replace("verdict", "verdict,Notes").replace("right", 'right,"lid,\nlashes"'),
    ],
    ids=["version 1", "semicolons", "tabs and capitals", "notes"],
)
def test_a_resaved_file_keeps_everything_through_a_verdict_and_its_undoing(text, tmp_path):
    file = tmp_path / "verdicts.csv"
    file.write_bytes(text.encode())
    review.record(file, "-a;b,c.png", Eye((9.125, 9, 2), (9, 9, 5)), "right")
    added = ["-a;b,c.png", 9.12, 9, 2, 9, 9, 5, "right"]
    assert read_verdicts(file).to_numpy().tolist() == [*ROWS, added]
    review.undo(file, verdicts.read_rows(file)[-1]["line"])
    assert file.read_bytes() == text.encode()

    data = irislib.load_dataset("synthetic").subset([0])
    reviewer = Reviewer(data, segment_all(data), file)
    reviewer.sliders["pupil_radius"].value = 12.5
    click(reviewer, "Accept")
    assert read_verdicts(file).to_numpy().tolist()[:-1] == ROWS
    assert review.corrections(data, file)[0]["pupil_radius"] == 12.5


@pytest.mark.parametrize(
    "date",
    ["1/1/2001", "01/01/01", "1/1/01", "2001-01-01 00:00:00", "1.1.2001", "1-Jan-01", "36892"],
)
def test_an_id_that_became_a_date_is_named(date, tmp_path):
    file = tmp_path / "verdicts.csv"
    file.write_bytes(VERSION_1.replace("1/1/1", date).encode())
    with pytest.raises(DatasetError, match=f"line 2: the id {date} looks like a date"):
        read_verdicts(file)


def test_version_2_of_the_verdicts_opens_whole():
    rows = verdicts.read_rows(SAMPLES / "verdicts-v2.csv")
    assert [(row["id"], row["verdict"], bool(row["image"])) for row in rows] == [
        ("1/1/1", "right", False),
        ("1/1/2", "right", True),
    ]
    assert eye_of(rows[1]).pupil.radius == 13 != found_eye(rows[1]).pupil.radius


def test_version_3_of_the_verdicts_opens_whole_under_other_ids(four):
    digests = tuple(hashlib.sha256(name.encode()).hexdigest() for name in "xyba")
    data, file = replace(four[0], digests=digests), SAMPLES / "verdicts-v3.csv"
    rows = verdicts.read_rows(file)
    eyes = [eye_of(rows[0]), None, found_eye(rows[1]), eye_of(rows[0])]
    assert list(review.score(data, eyes, [file]).verdict) == [
        "unreviewed",
        "wrong",
        "wrong",
        "right",
    ]
    assert review.corrections(data, file)[2]["pupil_radius"] == 13


def test_in_version_2_a_later_verdict_by_id_keeps_or_withdraws_a_correction(four, tmp_path):
    data = replace(four[0], digests=("0319892bd1e1536a", "1", "2", "3"))
    file = shutil.copy(SAMPLES / "verdicts-v2.csv", tmp_path)
    row = verdicts.read_rows(file)[1]
    review.record(file, "1/1/2", eye_of(row), "right")
    assert list(review.corrections(data, file)) == [0]
    review.record(file, "1/1/2", found_eye(row), "right")
    assert not review.corrections(data, file)


@pytest.fixture
def own(tmp_path, monkeypatch):
    """A folder of two eyes, whose first and fourth files are broken."""
    monkeypatch.setenv("IRISLIB_DATA", str(tmp_path / "data"))
    for at, path in enumerate(irislib.load_dataset("synthetic").samples["path"][3:9]):
        content = b"cut %d" % at if at in (0, 3) else path.read_bytes()
        atomic_write(tmp_path / "eyes" / str(at // 3) / f"{at}.png", content)
    return tmp_path / "eyes"


@pytest.mark.usefixtures("titles")
def test_corrections_follow_a_renamed_set_and_are_counted(own):
    with pytest.warns(UserWarning, match="No correction is for the images of eyes"):
        data = irislib.load_dataset(own, corrections=True)
    reviewer = Reviewer(data, segment_all(data))
    reviewer.search.value = "1/4.png"
    reviewer.sliders["pupil_radius"].value += 2
    click(reviewer, "Accept")
    (own / "1" / "4.png").rename(own / "0" / "9.png")
    renamed = irislib.load_dataset(own.rename(own.with_name("photos")), corrections=True)
    assert "Corrections applied: 1, to 0/9.png." in irislib.datasets.describe(renamed)


def test_the_command_stops_if_no_correction_applies(own, capsys):
    assert cli.main(["evaluate", str(own), "--corrections"]) == 1
    printed = capsys.readouterr()
    assert "No correction is for the images" in printed.err and not printed.out


@pytest.mark.usefixtures("titles")
def test_no_verdict_is_saved_on_a_file_that_changed_under_the_reviewer(own):
    data = irislib.load_dataset(own)
    reviewer = Reviewer(data, segment_all(data))
    shutil.copy(own / "0" / "2.png", own / "0" / "1.png")
    reviewer.search.value = "0/1.png"
    click(reviewer, "Accept")
    assert (
        "0/1.png has changed" in reviewer.message.value
        and not verdicts.own_files(data)[-1].exists()
    )


@pytest.fixture
def titles(monkeypatch):
    """The title of each picture that a reviewer draws. None is rendered, which is slow."""
    drawn = []
    monkeypatch.setattr(course.reviewer, "show_eye", lambda *_, title: drawn.append(title))
    monkeypatch.setattr(Figure, "savefig", lambda *_, **__: None)
    return drawn


def test_the_title_gives_a_shipped_verdict_as_model_labelled(four, titles, tmp_path, monkeypatch):
    review.record(tmp_path / "shipped.csv", "1/1/1", four[1][0], "right")
    monkeypatch.setattr(review, "recorded_file", lambda _: tmp_path / "shipped.csv")
    Reviewer(*four, tmp_path / "own.csv")
    assert titles == ["1/1/1: model-labelled right (1 of 4)"]


@pytest.mark.filterwarnings("ignore:No correction")
@pytest.mark.parametrize("seed", range(2))
def test_any_clicks_restarts_and_renames_save_what_a_plain_model_says(seed, own, titles):
    chance, broken, eyeless = random.Random(seed), (0, 3), 5
    searched = [*segment_all(irislib.load_dataset(own))[:eyeless], None]
    log = []  # (position, verdict, the pupil's radius if it was moved)

    def standing():
        radii = {}
        for at, verdict, radius in log:
            if verdict == "right" or radius:
                radii[at] = radius if verdict == "right" else None
        return {at: radius for at, radius in radii.items() if radius}

    def start(corrections):
        data = irislib.load_dataset(own, corrections=corrections)
        eyes = list(segment_all(data))
        eyes[eyeless] = eyes[eyeless] if corrections and eyeless in standing() else None
        reviewer = Reviewer(data, eyes)
        return reviewer, reviewer.controls["number"].value - 1

    reviewer, at = start(False)
    radius = None
    actions = ["Accept", "Accept", "Accept", "Reject", "Undo", "Reset", "move", "move", "touch"]
    for step in range(60):
        action = chance.choice([*actions, "find", "restart"])
        slider, stays = reviewer.sliders["pupil_radius"], True
        if action == "move" and at not in broken:
            slider.value = radius = round(slider.value * 2) / 2 + 1
        elif action == "touch":
            reviewer.sliders["limbus_x"].value = round(reviewer.sliders["limbus_x"].value * 2) / 2
        elif action == "find":
            at, stays = chance.randrange(6), False
            reviewer.search.value = ""  # it may still hold this id
            reviewer.search.value = f"{at // 3}/{at}.png"
        elif action == "restart":
            own, stays = own.rename(own.with_name(f"eyes{step}")), False
            reviewer, at = start(chance.random() < 0.5)
        elif action != "move":
            click(reviewer, action)
            if action == "Reset":
                radius = None
            elif action == "Undo":
                if log and (not radius or radius == standing().get(at)):
                    at, _, radius = log.pop()
                    stays = bool(radius)
            elif action == "Accept" and not searched[at] and not radius:
                assert "Not saved" in reviewer.message.value
            else:
                log.append((at, "right" if action == "Accept" else "wrong", radius))
                at, stays = min(at + 1, 5), False
        radius = radius if stays else standing().get(at)

        assert titles[-1].startswith(f"{at // 3}/{at}.png")
        is_saved = bool(radius) and radius == standing().get(at)
        assert ("Corrected" in titles[-1]) == is_saved
        assert ("Moved" in titles[-1]) == (bool(radius) and not is_saved)
        data = irislib.load_dataset(own)
        assert {n: row["pupil_radius"] for n, row in review.corrections(data).items()} == standing()
        last = {n: "wrong" if moved else verdict for n, verdict, moved in log}
        expected = [last.get(n, "unreviewed") if searched[n] else "wrong" for n in range(6)]
        assert list(review.score(data, searched)["verdict"]) == expected


@pytest.mark.usefixtures("titles")
def test_a_correction_whose_image_was_saved_again_is_named_and_can_be_kept(own):
    data = irislib.load_dataset(own)
    reviewer = Reviewer(data, segment_all(data))
    for sample_id in ("0/1.png", "1/4.png"):
        reviewer.search.value = sample_id
        reviewer.sliders["pupil_radius"].value = 14
        click(reviewer, "Accept")
    Image.open(own / "1" / "4.png").save(own / "1" / "4.png", compress_level=9)
    with pytest.warns(UserWarning, match=r"not used.*: 1/4\.png \(.*eyes\.csv, line 3\)\."):
        assert irislib.load_dataset(own, corrections=True).samples["corrected"].sum() == 1

    file = verdicts.own_files(data)[-1]
    file.write_text(file.read_text().replace(image_key(data.digests[4]), ""))
    with warnings.catch_warnings(action="error"):
        eyes = segment_all(irislib.load_dataset(own, corrections=True))
    assert eyes[1].pupil.radius == eyes[4].pupil.radius == 14


@pytest.mark.usefixtures("titles")
def test_undo_never_loses_circles_and_takes_back_one_verdict_at_a_time(four, tmp_path):
    file = tmp_path / "verdicts.csv"
    reviewer = Reviewer(*four, file)
    for radius in (11, 12):
        reviewer.sliders["pupil_radius"].value = radius
        click(reviewer, "Accept")
    reviewer.sliders["pupil_radius"].value = 13
    click(reviewer, "Undo")
    assert reviewer.sliders["pupil_radius"].value == 13 and len(read_verdicts(file)) == 2

    click(reviewer, "Reset")
    click(reviewer, "Undo")
    assert list(review.corrections(four[0], file)) == [0]
    click(reviewer, "Accept")
    assert review.corrections(four[0], file)[1]["pupil_radius"] == 12

    for _ in range(2):
        click(reviewer, "Accept")
    click(reviewer, "Undo")
    reviewer.buttons["Undo"].click()
    assert len(read_verdicts(file)) == 3


def test_an_unknown_id_gets_a_message(four, tmp_path):
    reviewer = Reviewer(*four, tmp_path / "verdicts.csv")
    reviewer.search.value = "<b>7"
    assert "&lt;b&gt;7" in reviewer.message.value and reviewer.controls["number"].value == 1
