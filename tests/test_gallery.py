"""Open-set identification, and the threshold behind it."""

import shutil

import numpy as np
import pytest
from PIL import Image
from scipy.stats import norm

from benchmarks.overlays import OVERLAYS, lay_over
from irislib import ArpSdh, Gallery, IrisCode, RunLength, audit, load_dataset, read_image
from irislib.datasets.synthetic import render
from irislib.errors import DatasetError, ParameterError, SegmentationError
from irislib.matching.gallery import open_set_threshold
from irislib.methods import Normalised


@pytest.fixture(scope="module")
def enrolled():
    data = load_dataset("synthetic")
    return data.subset((data.samples["session"] == 1) & (data.samples["shot"] <= 3))


@pytest.fixture(scope="module")
def gallery(enrolled):
    return Gallery(enrolled, IrisCode())


def test_most_enrolled_eyes_are_named_and_none_wrongly(gallery):
    answers = {str(person): gallery.identify(render(person, 4)[0]) for person in range(1, 13)}
    assert all(answer.label in (label, None) for label, answer in answers.items())
    assert sum(map(bool, answers.values())) >= 9
    for answer in answers.values():
        distances = [candidate.distance for candidate in answer.nearest]
        assert distances == sorted(distances)
        assert len({candidate.label for candidate in answer.nearest}) == 5
        assert len(answer.candidates) == sum(np.array(distances) <= gallery.threshold)


def test_strangers_get_no_match(gallery):
    answers = [gallery.identify(render(person, 1)[0]) for person in range(101, 121)]
    assert [repr(answer) for answer in answers].count("no match") >= 19


def test_a_file_and_its_pixels_give_the_same_answer(gallery, enrolled):
    path = enrolled.samples["path"][4]
    assert gallery.identify(str(path), top=2) == gallery.identify(read_image(path), top=2)
    assert gallery.identify(path).label == enrolled.samples["label"][4]


def test_a_blank_is_an_error_rather_than_a_stranger(gallery):
    with pytest.raises(SegmentationError):
        gallery.identify(np.full((180, 240), 128, np.uint8))


@pytest.fixture
def folder(enrolled, tmp_path):
    for sample in enrolled.samples.itertuples():
        (tmp_path / sample.label).mkdir(exist_ok=True)
        shutil.copy(sample.path, tmp_path / sample.label / f"{sample.shot}.png")
    return tmp_path


@pytest.mark.parametrize("method", [IrisCode(), RunLength()], ids=["by image", "by class"])
@pytest.mark.parametrize("slip", [shutil.copy, shutil.move])
def test_a_misfiled_photograph_is_named_and_left_out(slip, method, folder):
    slip(folder / "1" / "1.png", folder / "2" / "9.png")
    data = load_dataset(folder)
    with pytest.warns(UserWarning, match=r"2/9\.png shows the eye of 1/"):
        gallery = Gallery(data, method)
    assert list(gallery.doubts.id) == ["2/9.png"]
    assert gallery.threshold == Gallery(data.subset(data.samples.id != "2/9.png"), method).threshold
    assert gallery.identify(folder / "2" / "9.png").nearest[0].label == "1"


def test_an_eye_under_two_labels_names_nobody_and_leaves_the_threshold_alone(folder, gallery):
    shutil.copytree(folder / "1", folder / "again")
    with pytest.warns(UserWarning, match="shows the eye of"):
        twice = Gallery(load_dataset(folder), IrisCode())
    answer = twice.identify(folder / "1" / "1.png")
    assert not answer
    assert {candidate.label for candidate in answer.candidates} == {"1", "again"}
    assert twice.threshold == gallery.threshold


@pytest.mark.parametrize("method", [IrisCode(), Normalised(IrisCode())], ids=["plain", "wrapped"])
def test_a_patterned_lens_gives_no_stranger_its_wearers_name(method, tmp_path):
    def picture(person, shot, lens=True):
        image, eye = render(person, shot, size=(320, 240))
        overlay = OVERLAYS["a patterned lens"][2] if lens else lambda *_: 0
        return lay_over(30 + 0.45 * image[..., 0], eye.limbus, overlay)

    for person in range(1, 9):
        (tmp_path / str(person)).mkdir()
        for shot in (1, 2):
            pixels = picture(person, shot, lens=person < 3)
            Image.fromarray(pixels).save(tmp_path / str(person) / f"{shot}.png")
    data = load_dataset(tmp_path)
    gallery = Gallery(data, method)
    assert gallery.doubts.empty and audit(data).empty
    assert gallery.identify(picture(1, 3)).label == "1"
    assert not any(gallery.identify(picture(person, 1)) for person in range(101, 109))


@pytest.mark.parametrize(("searches", "entries"), [(6, 6), (30, 30), (300, 300), (4000, 40)])
@pytest.mark.parametrize("centre", [0, 10], ids=["signed", "positive"])
def test_the_threshold_keeps_to_its_rate_at_any_size(searches, entries, centre):
    rng = np.random.default_rng(0)
    rates = []
    for _ in range(60):
        nearest = norm.ppf(rng.beta(1, entries, searches))  # the least of so many normal scores
        threshold = open_set_threshold(centre + nearest, 0.01, range(searches))
        rates.append(1 - norm.sf(threshold - centre) ** entries)
    assert np.mean(rates) < 0.012
    assert searches < 100 or np.mean(rates) > 0.005


def test_many_shots_of_two_eyes_are_not_many_observations():
    rng = np.random.default_rng(0)
    pairs, rates = np.repeat(np.arange(40), 8), []
    for _ in range(200):
        nearest = rng.normal(10, 1, 40)[pairs] + rng.normal(0, 0.1, len(pairs))
        thresholds = [open_set_threshold(nearest, 0.01, keys) for keys in (pairs, range(320))]
        rates.append(norm.cdf(thresholds, 10, np.hypot(1, 0.1)))
    by_pair, by_shot = np.mean(rates, axis=0)
    assert 0.002 < by_pair < 0.01 < by_shot


def test_a_laxer_rate_gives_a_laxer_threshold(gallery, enrolled):
    assert Gallery(enrolled, IrisCode(), fpir=0.5).threshold > gallery.threshold


def test_what_cannot_work_is_refused(gallery, enrolled):
    with pytest.raises(ParameterError, match="fpir"):
        Gallery(enrolled, IrisCode(), fpir=5)
    with pytest.raises(ParameterError, match="top"):
        gallery.identify(enrolled.samples["path"][0], top=0)
    with pytest.raises(DatasetError, match="two classes"):
        Gallery(enrolled.subset([0, 1]), IrisCode())
    with pytest.raises(DatasetError, match="enrol more"):
        Gallery(enrolled.subset([0, 3]), IrisCode())


def test_a_tiny_gallery_never_gets_a_threshold_below_every_distance(enrolled):
    assert open_set_threshold(np.array([0.40, 0.40, 0.45]), 0.005, range(3)) > 0
    tiny = Gallery(enrolled.subset([0, 1, 3]), ArpSdh())
    assert tiny.identify(enrolled.samples["path"][0]).label == "1"
    assert not tiny.identify(render(101, 1)[0])


class FitsItself:
    """A student's method that is its own model, and that writes to the image."""

    def encode(self, image, eye):
        template = IrisCode().encode(image, eye)
        image[:] = 0
        return template

    def enrol(self, templates, labels):
        self.labels, self.distances = labels, IrisCode().enrol(templates, labels).distances
        return self


def test_a_method_can_spoil_neither_another_gallery_nor_the_callers_image(enrolled):
    method, image = FitsItself(), render(1, 4)[0]
    first = Gallery(enrolled.subset(range(12)), method)
    Gallery(enrolled.subset(range(12, 24)), method)
    assert first.identify(image).label == "1"
    np.testing.assert_array_equal(image, render(1, 4)[0])


def test_a_profile_may_be_given_by_name(enrolled):
    method = FitsItself()
    method.profile = "sideways"
    with pytest.raises(ParameterError, match="'sideways' is unknown"):
        Gallery(enrolled, method)
