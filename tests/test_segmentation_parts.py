"""Segmentation's parts against scipy, scikit-image and geometry."""

import numpy as np
import PIL.Image
import pytest
from scipy import ndimage
from skimage.morphology import reconstruction

from irislib import Circle, Eye, ImageError, ParameterError
from irislib.datasets.synthetic import render
from irislib.segmentation import fill_highlights, unwrap
from irislib.segmentation.daugman import Operator, arcs
from irislib.segmentation.masks import noise_mask
from irislib.segmentation.views import view


def pictures(count=12):
    rng = np.random.default_rng(0)
    for _ in range(count):
        noise = rng.uniform(0, 255, rng.integers(8, 60, 2))
        yield ndimage.gaussian_filter(noise, rng.uniform(0, 2)).astype(np.float32)


def test_highlight_filling_is_reconstruction_from_the_border():
    for picture in pictures():
        image = picture.astype(np.uint8)
        seed = image.copy()
        seed[1:-1, 1:-1] = 0
        expected = reconstruction(seed, image, footprint=ndimage.generate_binary_structure(2, 1))
        np.testing.assert_array_equal(fill_highlights(image), expected)
        colour = fill_highlights(np.dstack([image // 2, image, image // 3]))
        np.testing.assert_array_equal(colour[..., 1], expected)


def test_a_view_maps_circles_both_ways():
    circle = Circle(70.0, 40.0, 12.0)
    near = view(circle.disc((90, 120)).astype(np.float32), 1.7, circle._replace(radius=25))
    down, across = ndimage.center_of_mass(near.pixels)
    assert near.from_image(circle) == pytest.approx((across, down, 12 / 1.7), abs=0.05)
    assert near.to_image(near.from_image(circle)) == pytest.approx(circle)


def distance_from(x, y, shape=(120, 140)):
    rows, columns = np.indices(shape)
    return np.hypot(columns - x, rows - y).astype(np.float32)


def test_the_response_on_a_cone_is_its_slope_up_to_the_cap():
    cone, radii = 3 * distance_from(70, 60), np.arange(15.0, 40)
    np.testing.assert_allclose(Operator(arcs(90, 90)).response(cone, 70, 60, radii), 3, rtol=0.01)
    np.testing.assert_allclose(Operator(arcs(20, 40), cap=1).response(cone, 70, 60, radii), 1)


def test_a_threshold_picks_the_first_edge_and_not_the_strongest():
    distance = distance_from(66.3, 58.6)
    steps = (np.tanh(distance - 30) + 3 * np.tanh(distance - 45)).astype(np.float32)
    around = Circle(70, 60, 8)
    strongest, _ = Operator(arcs(45, 45)).search(steps, around, 20, 52)
    first, _ = Operator(arcs(45, 45), threshold=0.3).search(
        steps, around._replace(x=66, y=59, radius=1), 20, 52
    )
    assert strongest.gap(Circle(66.3, 58.6, 45)) < 0.6
    assert first.gap(Circle(66.3, 58.6, 30)) < 0.6


def test_the_strip_runs_from_pupil_to_limbus_and_anticlockwise():
    rows, columns = np.indices((100, 100), np.float32)
    eye = Eye(Circle(52, 50, 10), Circle(50, 50, 60), columns > 40)
    across, usable = unwrap(columns, eye, 2, 4)
    down, _ = unwrap(rows, eye, 2, 4)
    np.testing.assert_allclose(across[0], [74, 51.5, 29, 51.5])
    np.testing.assert_allclose(down[0], [50, 27.5, 50, 72.5])
    assert usable[0].tolist() == [True, True, False, True]
    assert not unwrap(rows, eye, 20, 4)[1][-1].any()  # past the frame


def test_the_strip_follows_ellipses():
    rows, columns = np.indices((100, 100), np.float32)
    # Radii of 8 and 12 across and up, then of 45 and 15.
    eye = Eye((50, 50, 10), (50, 50, 30), columns >= 0, squeezes=[(2 / 3, 0), (1 / 3, 90)])
    np.testing.assert_allclose(unwrap(columns, eye, 1, 4)[0], [[76.5, 50, 23.5, 50]])
    np.testing.assert_allclose(unwrap(rows, eye, 1, 4)[0], [[50, 36.5, 50, 63.5]])


def test_gaze_comes_from_the_limbus():
    circles = (50, 50, 10), (50, 50, 30)
    assert Eye(*circles).gaze == 0
    assert Eye(*circles, squeezes=[(1, 0), (0.5, 20)]).gaze == pytest.approx(60)
    with pytest.raises(ParameterError, match="squeezes"):
        Eye(*circles, squeezes=[(1, 0), (2, 0)])


def test_unwrap_takes_colour_and_files(tmp_path):
    image, eye = render(1, 1)
    PIL.Image.fromarray(image).save(tmp_path / "eye.png")
    red, _ = unwrap(image[..., 0], eye, 8, 32)
    for picture in (image, tmp_path / "eye.png"):
        np.testing.assert_array_equal(unwrap(picture, eye, 8, 32)[0], red)
    with pytest.raises(ImageError, match="read_image"):
        unwrap(image / 255, eye, 8, 32)


def test_the_papers_mask_cuts_out_the_lids_of_drawn_eyes():
    hidden, usable = [], []
    for person in range(12):
        image, truth = render(person, 1)
        ring = truth.limbus.disc(image.shape) & ~truth.pupil.disc(image.shape)
        mask = noise_mask(image[..., 0], truth.pupil, truth.limbus)
        hidden += mask[ring & ~truth.mask].tolist()
        usable += mask[truth.mask].tolist()
    assert np.mean(hidden) < 0.06 and np.mean(usable) > 0.9
