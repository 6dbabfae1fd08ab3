"""`compare` is right, or says why it cannot tell."""

import subprocess
from itertools import combinations
from pathlib import Path

import numpy as np
import pytest
from matplotlib.figure import Figure
from PIL import Image
from scipy import ndimage

import irislib
from benchmarks import answers
from benchmarks.overlays import OVERLAYS, lay_over
from irislib import cli, compare
from irislib.datasets import render
from irislib.display import explain_comparison
from irislib.matching.one_to_one import Photograph, decide

FIRST, AGAIN, OTHER = (render(*which)[0] for which in [(1, 1), (1, 2), (2, 1)])


def test_it_states_its_rate_and_names_the_picture_that_fails(tmp_path):
    Image.fromarray(AGAIN).save(tmp_path / "again.png")
    same, different = compare(FIRST, tmp_path / "again.png"), compare(FIRST, OTHER)
    assert (same.verdict, different.verdict) == ("same", "different")
    assert same and same.same and not different and not (same.reasons or different.reasons)
    assert same.distance < same.threshold < different.distance
    assert "one false match in 10,000" in str(same)
    assert "bare irises" in str(same)
    assert compare(FIRST, OTHER, 1e-5).threshold < same.threshold
    with pytest.raises(irislib.SegmentationError, match="The second image"):
        compare(FIRST, render(1, 1, closed=True)[0])


def test_the_rotation_is_anticlockwise_from_the_first():
    turned = ndimage.rotate(FIRST, 12, reshape=False, mode="nearest")
    assert compare(FIRST, turned).rotation == pytest.approx(12, abs=2)
    assert compare(turned, FIRST).rotation == pytest.approx(-12, abs=2)


@pytest.mark.parametrize(
    ("change", "reason"),
    [
        (np.fliplr, "matches when mirrored"),
        (np.flipud, "matches when mirrored"),
        (lambda image: ndimage.rotate(image, 45, reshape=False, mode="nearest"), "° clockwise"),
    ],
)
def test_one_eye_another_way_up_is_unsure(change, reason):
    answer = compare(FIRST, change(AGAIN))
    assert answer.verdict == "unsure" and not answer
    assert reason in answer.reasons[0] and reason in str(answer)


def test_a_poor_picture_is_named_and_proves_no_difference():
    answer = compare(FIRST, OTHER // 5)
    assert answer.verdict == "unsure"
    assert len(answer.reasons) == 1 and answer.reasons[0].startswith("The second image")
    measured = irislib.quality(OTHER // 5, irislib.segment(OTHER // 5)).problem
    assert "dark" in measured and measured in answer.reasons[0]
    assert compare(FIRST, AGAIN // 5).same


def test_blurred_strangers_are_never_the_same():
    blurred = [ndimage.gaussian_filter(render(p, 1)[0], (3, 3, 0)) for p in range(12)]
    shown = [Photograph.of(image, "", "auto") for image in blurred]
    assert {decide(a, b, 1e-4).verdict for a, b in combinations(shown, 2)} == {"unsure"}


def covered(person, shot, overlay):
    image, eye = render(person, shot)
    return lay_over(image[..., 0], eye.limbus, overlay)


@pytest.mark.parametrize("kind", ["mild bands", "strong bands", "grids", "blinds", "a watermark"])
def test_one_pattern_makes_no_strangers_alike_and_no_eye_different(kind):
    for overlay in OVERLAYS[kind][-2:]:
        shown = [Photograph.of(covered(p, 1, overlay), "", "auto") for p in range(1, 7)]
        assert not any(decide(a, b, 1e-4) for a, b in combinations(shown, 2))
        allowed = {"same"} if kind == "mild bands" else {"same", "unsure"}
        assert decide(shown[0], Photograph.of(AGAIN, "", "auto"), 1e-4).verdict in allowed


def faint(person, shot, overlay):
    """As faint as a brown iris is in infrared, so that the pattern outweighs it."""
    image, eye = render(person, shot, size=(320, 240))
    return lay_over(30 + 0.45 * image[..., 0], eye.limbus, overlay)


@pytest.mark.parametrize("kind", ["a patterned lens", "a reflected room", "a ring of lamps"])
def test_no_single_part_carries_a_match(kind):
    shown = [Photograph.of(faint(p, 1, OVERLAYS[kind][0]), "", "auto") for p in range(1, 11)]
    given = [decide(a, b, 1e-4) for a, b in combinations(shown, 2)]
    near = [answer for answer in given if answer.distance <= answer.threshold]
    assert near and {answer.verdict for answer in near} == {"unsure"}
    assert decide(shown[0], Photograph.of(faint(1, 2, OVERLAYS[kind][0]), "", "auto"), 1e-4).same


def test_a_pasted_wedge_is_no_match_and_the_figure_shows_where_it_lies():
    (image, eye), (other, _) = render(1, 1), render(2, 1)
    y, x = np.indices(image.shape[:2])
    left = abs(y - eye.pupil.y) < 1.5 * (eye.pupil.x - x)
    pasted = np.where(left[..., None], image, np.flipud(np.roll(other, 7, axis=1)))

    figure = explain_comparison(image, pasted, segmenter=lambda _: eye)

    assert figure.get_suptitle().startswith("unsure") and "one third" in figure.get_suptitle()
    carriers = figure.axes[2].collections[0].get_array() == 3
    assert carriers[:, 76:116].mean() > 0.5 and not carriers[:, np.r_[:40, -40:0]].any()


def test_a_ring_that_is_taken_for_the_limbus_proves_no_difference():
    image, eye = render(1, 1, size=(320, 240))
    ring = irislib.Eye(
        eye.pupil.moved(1, 9), (eye.limbus.x + 9, eye.limbus.y, 0.6 * eye.limbus.radius)
    )
    circles = iter([eye, ring])
    moved = np.roll(image, 9, axis=1)  # or the two would be alike at the same places in the frame
    answer = compare(image, moved, segmenter=lambda _: next(circles))
    assert answer.verdict == "unsure" and "ring of light" in answer.reasons[0]


def test_a_shared_watermark_is_noticed_after_one_picture_is_resized():
    first, second = (covered(person, 1, OVERLAYS["a watermark"][3]) for person in (1, 3))
    resized = Image.fromarray(second).resize((360, 270), Image.Resampling.BICUBIC)
    assert "watermark" in str(compare(first, resized))


def test_the_manuals_tables_are_the_benchmarks():
    assert answers.PAGE.read_text(encoding="utf-8") == answers.page()


def test_pixels_that_are_not_square_hide_no_difference():
    size = round(0.88 * FIRST.shape[1]), FIRST.shape[0]
    first, again, other = (np.array(Image.fromarray(e).resize(size)) for e in (FIRST, AGAIN, OTHER))
    assert (compare(first, again).verdict, compare(first, other).verdict) == ("same", "different")


def test_an_outline_that_is_off_proves_no_difference():
    image, eye = render(1, 1)
    x, y, r = eye.limbus
    circles = iter([eye, irislib.Eye(eye.pupil, (x + 0.1 * r, y + 0.2 * r, 1.2 * r))])
    answer = compare(image, image, segmenter=lambda _: next(circles))
    assert answer.verdict == "unsure" and answer.distance > answer.threshold


def test_the_figure_puts_a_change_where_it_lies_on_the_iris():
    image, eye = render(1, 1)
    y, x = np.indices(image.shape[:2])
    outer = (
        np.hypot(x - eye.limbus.x, y - eye.limbus.y) > (eye.limbus.radius + eye.pupil.radius) / 2
    )
    changed = np.where((outer & (x < eye.limbus.x))[..., None], np.flipud(image), image)

    figure = explain_comparison(image, changed, segmenter=lambda _: eye)

    assert figure.get_suptitle().startswith("same eye: distance")
    differ = figure.axes[2].collections[0].get_array() == 1
    left, right = differ[:, 76:116], differ[:, np.r_[:20, -20:0]]
    assert left[-8:].mean() > 0.1 and left[:6].mean() < 0.05 and right.mean() < 0.02


@pytest.mark.parametrize("repository", [False, True])
def test_the_picture_loses_no_file_and_shows_git_no_eye(repository, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    Image.fromarray(FIRST).save("a.png")
    Image.fromarray(AGAIN).save("b.png")
    if repository:
        subprocess.run(["git", "init", "-q"], check=True)
    before = Path("a.png").read_bytes()

    for again in range(2):
        if repository or again:  # the real figure is slow, so it is drawn only once
            monkeypatch.setattr("irislib.runner.picture.draw_comparison", lambda *_: Figure((1, 1)))
        assert cli.main(["compare", "a.png", "b.png", "--picture", "why.png"]) == 0
    said = capsys.readouterr().out
    (picture,) = Path().rglob("why*.png")
    assert said.startswith("same eye") and f"Written to {picture}" in said
    picture.write_bytes(edited := picture.read_bytes() + b"a note of the user's")
    assert cli.main(["compare", "a.png", "b.png", "--picture", "why.png"]) == 0
    assert picture.with_stem("why.yours-1").read_bytes() == edited != picture.read_bytes()
    assert cli.main(["compare", "a.png", "b.png", "--picture", "a.png"]) == (not repository)
    assert Path("a.png").read_bytes() == before
    if repository:
        assert subprocess.check_output(["git", "status", "-suall"]) == b"?? a.png\n?? b.png\n"
