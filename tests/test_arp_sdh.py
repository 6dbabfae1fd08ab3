"""ArpSdh as a whole: its parameters, its templates, and what it recognises."""

from dataclasses import fields, replace

import numpy as np
import pytest

import irislib
from irislib import ArpSdh, Circle, ParameterError
from irislib.datasets.synthetic import render
from irislib.evaluation import evaluate_templates
from irislib.evaluation.metrics import wilson
from irislib.images import luminance
from irislib.pipeline.stages import encode_all

OTHER_ENCODING = {
    "rings": 7,
    "sectors": 5,
    "colour": True,
    "span": "disc",
    "centre": "limbus",
    "neighbours": "cartesian",
    "rounding": "down",
    "homogeneity_limit": 3,
    "fill": True,
    "grey": "red",
    "borders": lambda inner, outer, rings: np.geomspace(inner, outer, rings + 1),
    "statistics": lambda p_s, p_d: {"peak": p_d.max(axis=1)},
}
OTHER_MATCHING = {"distance": "euclidean", "scaling": "z-score", "k": 3, "circles": "printed"}


@pytest.fixture(scope="module")
def sample():
    return render(person=2, shot=1)


@pytest.fixture(scope="module")
def data():
    return irislib.load_dataset("synthetic")


@pytest.mark.parametrize(("rings", "sectors"), [(3, 1), (6, 18), (11, 7), (200, 360)])
def test_any_partition_gives_a_finite_template(sample, rings, sectors):
    template = ArpSdh(rings, sectors).encode(*sample)
    assert template.shape == ((rings - 2) * sectors * 7,)
    assert np.isfinite(template).all()


def test_colour_is_each_channel_described_alone(sample):
    image, eye = sample
    template = ArpSdh(6, 18, colour=True).encode(image, eye)
    assert template.shape == (1512,)
    for channel in range(3):
        alone = ArpSdh(6, 18).encode(image[..., channel], eye)
        np.testing.assert_array_equal(template.reshape(72, 3, 7)[:, channel].ravel(), alone)


def test_grey_is_luminance_unless_told_otherwise(sample):
    image, eye = sample
    assert np.array_equal(ArpSdh().encode(image, eye), ArpSdh().encode(luminance(image), eye))
    assert np.array_equal(
        ArpSdh(grey="red").encode(image, eye), ArpSdh().encode(image[..., 0], eye)
    )


def test_every_parameter_changes_either_the_template_or_only_the_matching(sample):
    assert {*OTHER_ENCODING, *OTHER_MATCHING} == {field.name for field in fields(ArpSdh)}
    default = ArpSdh().encode(*sample)
    for name, value in (OTHER_ENCODING | OTHER_MATCHING).items():
        variant = ArpSdh(**{name: value})
        same = np.array_equal(variant.encode(*sample), default)
        assert same == (variant.encoding == ArpSdh().encoding) == (name in OTHER_MATCHING), name


def test_variants_encoded_together_equal_those_encoded_apart(sample):
    variants = [ArpSdh(), *(ArpSdh(**{name: value}) for name, value in OTHER_ENCODING.items())]
    for variant, template in zip(variants, ArpSdh.encode_together(variants, *sample), strict=True):
        np.testing.assert_array_equal(template, variant.encode(*sample))


def test_moving_the_eye_in_the_frame_changes_nothing(sample):
    image, eye = sample
    pupil, limbus = (Circle(x + 9, y + 30, radius) for x, y, radius in (eye.pupil, eye.limbus))
    moved = np.pad(image, ((30, 0), (9, 0), (0, 0)), "edge")
    template = ArpSdh().encode(moved, replace(eye, pupil=pupil, limbus=limbus, mask=None))
    np.testing.assert_array_equal(template, ArpSdh().encode(image, eye))


@pytest.mark.parametrize(
    ("known", "fill", "grey", "segmentation"),
    [
        ("ubiris-grey", True, "red", "ubiris"),
        ("upol", False, "luminance", "upol"),
        ("mmu", False, "luminance", "auto"),
    ],
)
def test_the_data_set_settles_only_what_was_left_open(data, known, fill, grey, segmentation):
    data = replace(data, known=known)
    assert ArpSdh().for_dataset(data) == ArpSdh(fill=fill, grey=grey)
    assert ArpSdh().profile(data) == segmentation
    chosen = ArpSdh(fill=not fill, grey="luminance")
    assert chosen.for_dataset(data) == chosen


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("rings", 2),
        ("rings", 6.0),
        ("rings", "12"),
        ("sectors", 361),
        ("sectors", True),
        ("colour", "false"),
        ("distance", "cosine"),
        ("k", 0),
    ],
)
def test_a_bad_parameter_is_named(name, value):
    with pytest.raises(ParameterError, match=f"{name}="):
        ArpSdh(**{name: value})


def test_unsuitable_input_is_refused(sample):
    image, eye = sample
    with pytest.raises(ParameterError, match="colour=False"):
        ArpSdh(colour=True).encode(image[..., 0], eye)
    for wrong in (image / 255, image[..., :2], image[:0]):
        with pytest.raises(irislib.ImageError, match="read_image"):
            ArpSdh().encode(wrong, eye)
    with pytest.raises(ParameterError, match="radius above 0"):
        ArpSdh().encode(image, replace(eye, pupil=Circle(np.nan, 5, 5)))


def test_true_labels_are_learnt_and_shuffled_ones_give_chance(data):
    templates = encode_all(data, [ArpSdh()])[0].templates
    assert evaluate_templates(data, ArpSdh(), templates).crr > 0.7

    rng = np.random.default_rng(0)
    results = []
    for _ in range(10):
        shuffled = data.samples.assign(label=rng.permutation(data.samples["label"].to_numpy()))
        results.append(evaluate_templates(replace(data, samples=shuffled), ArpSdh(), templates))
    low, high = wilson(sum(r.hits for r in results), sum(r.n for r in results), confidence=0.999)
    assert low < 1 / data.samples["label"].nunique() < high


def test_ubiris_in_colour_agrees_with_its_grey_edition(real_dataset):
    colour, grey = real_dataset("ubiris-colour-sample"), real_dataset("ubiris-grey")
    grey = grey.subset(grey.samples["id"].isin(colour.samples["id"]))

    in_colour = encode_all(colour, [ArpSdh(6, colour=True)])[0].templates
    in_grey = encode_all(grey, [ArpSdh(6)])[0].templates

    means = np.reshape(in_colour, (10, 72, 3, 7))[..., 0]
    gaps = abs(means - np.reshape(in_grey, (10, 72, 1, 7))[..., 0]).mean(axis=(0, 1))
    assert gaps[0] < 3 < gaps[1:].min()  # the grey edition is the red channel
