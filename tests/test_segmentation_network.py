"""The parts of `auto`: its geometry, its input, and the same answer on every processor."""

import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import PIL.Image
import pytest
from matplotlib import font_manager
from numpy._core._multiarray_umath import __cpu_dispatch__
from PIL import Image, ImageDraw, ImageFilter, ImageFont
from skimage.draw import ellipse

import irislib
from irislib import Circle, segment
from irislib.datasets.synthetic import render
from irislib.segmentation import Squeeze
from irislib.segmentation.auto.network import WEIGHTS, planes
from irislib.segmentation.auto.predictions import predict_close_up
from irislib.segmentation.outlines import Ellipse, fit_ellipse

DIGEST = """
import hashlib, irislib
from irislib.datasets.synthetic import render
method, digest, codes = irislib.IrisCode(), hashlib.sha256(), []
for person in range(8):
    image, _ = render(person, 1, size=(480, 360) if person % 2 else (240, 180))
    eye = irislib.segment(image)
    codes.append(method.encode(image, eye))
    outlines = repr((eye.pupil, eye.limbus, eye.squeezes)).encode()
    digest.update(image.tobytes() + outlines + eye.mask.tobytes() + codes[-1].tobytes())
digest.update(method.enrol(codes, list("abcdefgh")).distances(codes).tobytes())
print(digest.hexdigest())
"""


def tilted():
    """Radii of 40 and 20 about (70, 60), with the short axis 30° above three o'clock."""
    cover = np.zeros((120, 140))
    cover[ellipse(60, 70, 40, 20, rotation=np.radians(30))] = 1
    return cover


def test_an_ellipse_is_read_off_its_inside():
    found = fit_ellipse(tilted())
    assert found.circle == pytest.approx((70, 60, 30), abs=0.1)
    assert found.squeeze == pytest.approx((0.5, 30), rel=0.01)
    assert fit_ellipse(np.zeros((8, 8))) is None


def test_an_ellipse_has_the_same_inside_as_in_scikit_image():
    outline = Ellipse.of(Circle(70, 60, 30), Squeeze(0.5, 30))
    rows, columns = np.indices((120, 140), float)
    for inside in (
        outline.reach(columns + 1j * rows) < 1,
        outline.inside(np.arange(120), np.arange(140)),
    ):
        assert (inside != tilted()).sum() <= 2


def test_a_close_up_is_centred_on_the_iris_and_black_past_the_frame():
    iris = Circle(60.3, 200.6, 92)
    picture = PIL.Image.fromarray(np.where(iris.disc((400, 400)), 50, 200).astype(np.uint8))
    look = predict_close_up(picture, Ellipse.of(iris, Squeeze()))
    assert look.maps.from_image(Ellipse.of(iris, Squeeze())).circle == pytest.approx(
        (31.5, 31.5, 23), 0.01
    )
    assert look.pixels[64, [0, 32, 35, 108, 111]].tolist() == [0, 0, 50, 50, 200]


def test_black_bars_do_not_change_the_input_between_them():
    grey = render(1, 1)[0][..., 0].clip(min=1)
    np.testing.assert_array_equal(planes(np.pad(grey, 40))[:, 40:-40, 40:-40], planes(grey))


def test_the_weights_are_small():
    assert WEIGHTS.stat().st_size < 3_000_000


def test_threads_get_the_same_eyes():
    images = [render(person, 1)[0] for person in range(4)] * 4
    with ThreadPoolExecutor(4) as pool:
        together = [(eye.limbus, eye.mask.sum()) for eye in pool.map(segment, images)]
    assert together == [(eye.limbus, eye.mask.sum()) for eye in map(segment, images[:4])] * 4


def test_pictures_eyes_codes_and_distances_do_not_depend_on_vector_instructions(capsys):
    plain = {"NPY_DISABLE_CPU_FEATURES": " ".join(__cpu_dispatch__), "NUMBA_CPU_NAME": "generic"}
    without = subprocess.check_output([sys.executable, "-c", DIGEST], env=os.environ | plain)
    exec(DIGEST, {})
    assert capsys.readouterr().out.split() == without.decode().split()


def test_an_iris_cut_out_on_black_is_found_or_refused_as_such():
    for person in range(4):
        image, truth = render(person, 1)
        eye = segment(image * truth.limbus.disc(image.shape)[..., None])
        assert eye.limbus.gap(truth.limbus) < 0.1 * truth.limbus.radius
    with pytest.raises(irislib.SegmentationError, match="cut out"):
        segment(np.pad(image[60:120, 70:110], [(50, 50), (50, 50), (0, 0)]))


@pytest.mark.parametrize("size", [60, 120, 200])
def test_a_white_at_sign_is_no_eye(size):
    picture = Image.new("L", (320, 240), 20)
    font = ImageFont.truetype(font_manager.findfont("DejaVu Sans"), size)
    ImageDraw.Draw(picture).text((160, 120), "@", 255, font, anchor="mm")
    with pytest.raises(irislib.SegmentationError):
        segment(picture)


def test_an_eye_that_does_not_show_in_red_is_found_in_green():
    image, eye = render(1, 1)
    image[..., 0] = np.random.default_rng(0).integers(40, 50, image.shape[:2])
    with pytest.raises(irislib.SegmentationError):
        segment(image[..., 0])
    assert segment(image).pupil == pytest.approx(eye.pupil, abs=2)


def test_an_iris_that_was_taken_for_the_pupil_is_flagged():
    image, eye = render(1, 1)
    image[eye.pupil.disc(image.shape)] = 150  # a cataract
    wide = irislib.Eye(eye.limbus, eye.limbus._replace(radius=1.6 * eye.limbus.radius))
    assert "pupil not plain" in irislib.quality(image, wide).problem
    assert "pupil not plain" not in irislib.quality(*render(1, 1)).problem


def test_a_portraits_small_dim_eye_is_noticed():
    near, far = (Image.fromarray(render(person, 1, size=(400, 300))[0]) for person in (15, 35))
    far = far.resize((88, 81), Image.LANCZOS).filter(ImageFilter.GaussianBlur(1.5))
    both = (
        np.hstack([near.resize((108, 81), Image.LANCZOS), 0.6 * np.array(far)])
        .round()
        .astype(np.uint8)
    )
    with pytest.raises(irislib.SegmentationError, match="two eyes"):
        segment(np.pad(both, ((300, 600), (300, 300), (0, 0)), "edge"))
