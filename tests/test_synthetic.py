"""The synthetic eyes: repeatable, true to their labels, and different from person to person."""

import numpy as np
import pytest

from irislib.datasets.synthetic import SAMPLES, render
from irislib.errors import ParameterError
from irislib.segmentation import Circle, unwrap


def test_a_picture_depends_on_its_arguments_alone():
    first = render(1, 1)[0]
    others = [render(2, 1), render(1, 2), render(1, 1, session=2), render(1, 1, seed=1)]
    assert not any(np.array_equal(first, image) for image, _ in others)
    np.testing.assert_array_equal(render(1, 1)[0], first)


@pytest.mark.parametrize(("person", "session", "shot"), SAMPLES[::11])
def test_the_circles_lie_on_the_edges_in_the_picture(person, session, shot):
    image, eye = render(person, shot, session)
    sides = np.abs(np.arange(180) - eye.limbus.y)[:, None] < 0.3 * eye.limbus.radius

    def brightness(circle, start, stop):
        x, y, radius = circle
        inner, outer = (Circle(x, y, radius + step).disc(image.shape) for step in (start, stop))
        return np.median(image[outer & ~inner & sides])

    assert brightness(eye.pupil, -2.5, -1) < 0.6 * brightness(eye.pupil, 1, 2.5)
    assert brightness(eye.limbus, -3.5, -2) < 0.6 * brightness(eye.limbus, 2, 3.5)
    ring = eye.limbus.disc(image.shape) & ~eye.pupil.disc(image.shape)
    assert not (eye.mask & ~ring).any()
    assert 0.6 < eye.mask.sum() / ring.sum() <= 1
    assert image[eye.mask].min(axis=1).max() < 250  # no highlight


def test_the_texture_tells_people_apart():
    def texture(person, shot):
        image, eye = render(person, shot)
        lower_half = unwrap(image[..., 0], eye, 16, 180)[0][2:-4, 90:]
        return lower_half - lower_half.mean(axis=1, keepdims=True)

    def likeness(a, b):
        return max(np.corrcoef(a.flat, np.roll(b, k, 1).flat)[0, 1] for k in range(-5, 6))

    gallery = [texture(person, 1) for person in range(6)]
    for person in range(6):
        probe = texture(person, 2)
        assert np.argmax([likeness(probe, entry) for entry in gallery]) == person


def test_size_scales_the_same_scene():
    small, large = render(3, 1), render(3, 1, size=(480, 360))
    assert large[0].shape == (360, 480, 3)
    assert large[1].limbus == pytest.approx(2 * np.array(small[1].limbus))
    assert np.abs(large[0][::2, ::2] - small[0].astype(float)).mean() < 5


def test_a_closed_eye_shows_no_iris():
    image, eye = render(1, 1, closed=True)
    assert not eye.mask.any()
    assert np.median(image[eye.pupil.disc(image.shape)]) > 60


@pytest.mark.parametrize(
    "bad", [{"person": -1}, {"shot": 1.5}, {"size": 240}, {"size": (8, 8)}, {"size": (10**5, 99)}]
)
def test_bad_arguments_are_named(bad):
    with pytest.raises(ParameterError, match=next(iter(bad))):
        render(**{"person": 1, "shot": 1} | bad)
