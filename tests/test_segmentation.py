"""`segment` on drawn eyes whose circles and masks are known, and on things that are not eyes."""

from contextlib import suppress
from io import BytesIO

import numpy as np
import PIL.Image
import pytest
import skimage.data
from scipy import ndimage

import irislib
from irislib import Circle, ImageError, ParameterError, SegmentationError, quality, segment
from irislib.course import true_masks
from irislib.datasets.synthetic import render
from irislib.images import luminance
from irislib.pipeline.stages import segment_all
from irislib.segmentation import auto_looks, checked


def error(eye, pupil, limbus):
    return max(eye.pupil.gap(pupil), eye.limbus.gap(limbus)) / limbus.radius


def moved(circle, right=0, down=0, scale=1):
    x, y = (circle.x + 0.5) * scale - 0.5, (circle.y + 0.5) * scale - 0.5
    return Circle(x + right, y + down, circle.radius * scale)


def rescaled(scale):
    def alter(image, eye):
        size = round(image.shape[1] * scale), round(image.shape[0] * scale)
        return np.array(PIL.Image.fromarray(image).resize(size)), lambda c: moved(c, scale=scale)

    return alter


def taller_than_the_frame(image, eye):
    x, y, radius = eye.limbus
    top, left = max(int(y - 0.85 * radius), 0), max(int(x - 1.3 * radius), 0)
    crop = image[top : int(y + 0.85 * radius), left : int(x + 1.3 * radius)]
    return crop, lambda c: moved(c, -left, -top)


def a_tenth_of_the_frame(image, eye):
    extra = int(20 * eye.limbus.radius) - image.shape[1]
    margins = ((100, extra * 3 // 4 - 100), (extra - 200, 200), (0, 0))
    return np.pad(image, margins, mode="edge"), lambda c: moved(c, extra - 200, 100)


def black_margins(image, eye):
    return np.pad(image, ((30, 70), (90, 10), (0, 0))), lambda c: moved(c, 90, 30)


def round_black_frame(image, eye):
    hole = eye.limbus._replace(radius=1.2 * eye.limbus.radius).disc(image.shape)
    return image * hole[..., None], moved


def mirrored(image, eye):
    return image[:, ::-1], lambda c: c._replace(x=image.shape[1] - 1 - c.x)


def gamma(power):
    return lambda image, eye: ((255 * (image / 255) ** power).astype(np.uint8), moved)


def compressed(image, eye):
    file = BytesIO()
    PIL.Image.fromarray(image).save(file, "JPEG", quality=40)
    return np.asarray(PIL.Image.open(file)), moved


def ring_of_lamps(image, eye):
    lit = image.copy()
    x, y, radius = eye.pupil
    for angle in np.arange(8) * np.pi / 4:
        lamp = Circle(
            x + 0.5 * radius * np.cos(angle), y + 0.5 * radius * np.sin(angle), radius / 9
        )
        lit[lamp.disc(image.shape)] = 255
    return lit, moved


def lit_from_one_side(image, eye):
    return (image * np.linspace(0.25, 1, image.shape[1])[:, None]).astype(np.uint8), moved


def a_wide_pupil_between_black_bars(image, eye):
    """In infrared, where the iris is nearly as pale as the sclera."""
    grey = (255 * (image[..., 0] / 255) ** 0.3).astype(np.uint8)
    wide = eye.pupil._replace(radius=0.62 * eye.limbus.radius)
    grey[wide.disc(grey.shape) & (eye.mask | eye.pupil.disc(grey.shape))] = 15
    grey[:, np.abs(np.arange(grey.shape[1]) - eye.limbus.x) > 1.4 * eye.limbus.radius] = 0
    return np.dstack([grey] * 3), lambda c: wide if c == eye.pupil else c


def a_twentieth_of_the_frame(image, eye):
    margins = ((300, 1100), (1500, 500), (0, 0))
    return np.pad(image, margins, constant_values=150), lambda c: moved(c, 1500, 300)


ALTERATIONS = {
    "grey": lambda image, eye: (luminance(image), moved),
    "smaller": rescaled(0.6),
    "larger": rescaled(4),
    "darker": gamma(1.6),
    "lighter": gamma(0.6),
    **{
        alter.__name__: alter
        for alter in (
            taller_than_the_frame,
            a_tenth_of_the_frame,
            black_margins,
            round_black_frame,
            mirrored,
            compressed,
            ring_of_lamps,
            lit_from_one_side,
            a_wide_pupil_between_black_bars,
            a_twentieth_of_the_frame,
        )
    },
}


@pytest.fixture(scope="module")
def drawn():
    return [render(person, shot=1, seed=5) for person in range(1, 13)]


def test_auto_finds_the_drawn_circles_and_mask(drawn):
    eyes = [(segment(image), truth) for image, truth in drawn]
    errors = [error(eye, truth.pupil, truth.limbus) for eye, truth in eyes]
    assert max(errors) < 0.1
    assert np.median(errors) < 0.04
    overlaps = [(e.mask & t.mask).sum() / (e.mask | t.mask).sum() for e, t in eyes]
    rings = [
        t.mask.sum() / (e.limbus.disc(t.mask.shape) & ~e.pupil.disc(t.mask.shape)).sum()
        for e, t in eyes
    ]
    assert np.mean(overlaps) > max(0.88, np.mean(rings) + 0.03)


@pytest.mark.parametrize("name", ALTERATIONS)
def test_auto_needs_no_settings(drawn, name):
    for image, truth in drawn[:6]:
        altered, move = ALTERATIONS[name](image, truth)
        eye = segment(altered)
        assert error(eye, move(truth.pupil), move(truth.limbus)) < 0.1
        assert (eye.mask.shape, eye.mask.dtype) == (altered.shape[:2], bool)


def test_the_mask_lies_between_the_circles_and_leaves_out_a_highlight(drawn):
    image, truth = drawn[0]
    x, y, radius = truth.limbus
    spot = Circle(x - 0.7 * radius, y + 0.2 * radius, 3).disc(image.shape)
    assert segment(image).mask[spot].mean() > 0.9
    eye = segment(np.where(spot[..., None], 255, image))
    assert not eye.mask[spot].any()
    given = checked(image, irislib.Eye(truth.pupil, truth.limbus._replace(radius=0.9 * radius)))[1]
    ring = given.limbus.disc(image.shape) & ~given.pupil.disc(image.shape)
    assert not (given.mask & ~ring).any()
    assert (given.mask == truth.mask)[ring].mean() > 0.93


@pytest.mark.parametrize(("size", "angle"), [((184, 180), 0), ((240, 138), 90)])
def test_an_eye_seen_at_40_degrees_gives_ellipses_and_the_same_code(drawn, size, angle):
    method = irislib.IrisCode()
    for image, _ in drawn[:4]:
        squeezed = np.array(PIL.Image.fromarray(image).resize(size))
        ahead, aside = segment(image), segment(squeezed)
        assert ahead.gaze < 15
        assert aside.gaze == pytest.approx(40, abs=10)
        assert abs((aside.squeezes[1].angle - angle + 90) % 180 - 90) < 10
        book = method.enrol([method.encode(image, ahead)], ["ahead"])
        as_circles = irislib.Eye(aside.pupil, aside.limbus, aside.mask)
        followed, ignored = book.distances(
            [method.encode(squeezed, e) for e in (aside, as_circles)]
        )
        assert followed < 0.25 < ignored


def test_a_frame_through_the_iris_leaves_the_limbus_where_it_is(drawn):
    for image, truth in drawn[:4]:
        x, y, radius = truth.limbus
        for part in (image[:, : int(x + 0.75 * radius)], image[: int(y + 0.75 * radius)]):
            assert error(segment(part), truth.pupil, truth.limbus) < 0.1


@pytest.mark.parametrize("gap", [0, 340, 1200])
def test_two_eyes_are_refused_as_two(drawn, gap):
    (left, _), (right, _) = drawn[:2]
    face = np.hstack([np.pad(left, ((0, 0), (0, gap), (0, 0)), "edge"), right[:, ::-1]])
    with pytest.raises(SegmentationError, match=r"two eyes.*Crop"):
        segment(np.pad(face, ((gap // 2, gap // 2), (0, 0), (0, 0)), "edge"))


def test_a_tiny_iris_is_refused_with_its_own_remedy(drawn):
    tiny, _ = rescaled(0.2)(*drawn[0])
    with pytest.raises(SegmentationError, match="less than 28 pixels wide"):
        segment(tiny)


def test_the_looks_show_the_frame_and_then_the_iris_close_up(drawn):
    image, truth = drawn[0]
    frame, *_, close_up = auto_looks(image)
    assert (frame.name, close_up.name) == ("frame", "close-up")
    for look in (frame, close_up):
        area = (look.limbus > 0.5).sum() * (2 * look.step) ** 2
        assert area == pytest.approx(np.pi * truth.limbus.radius**2, rel=0.1)
    assert auto_looks(render(1, 1, closed=True)[0])[0].name == "frame"  # though it is refused


def not_eyes():
    rng = np.random.default_rng(0)
    yield from (np.full((120, 160), level, np.uint8) for level in (0, 128, 255))
    yield from (rng.integers(0, 256, shape, np.uint8) for shape in [(240, 320), (150, 200, 3)])
    for sigma in (1, 3):
        clouds = ndimage.gaussian_filter(rng.normal(size=(240, 320)), sigma)
        yield np.clip(128 + 50 * clouds / clouds.std(), 0, 255).astype(np.uint8)
    yield np.tile(np.arange(256, dtype=np.uint8), (200, 1))
    yield np.where(Circle(150, 120, 50).disc((240, 320)), 30, 200).astype(np.uint8)
    yield from (render(person, 1, closed=True)[0] for person in range(1, 7))
    for name in ("astronaut", "brick", "camera", "coffee", "coins", "moon", "page", "rocket"):
        yield getattr(skimage.data, name)()


def test_what_is_not_an_open_eye_is_refused():
    for image in not_eyes():
        with pytest.raises(SegmentationError, match=r"blank|no open eye"):
            segment(image)


@pytest.mark.parametrize("profile", irislib.segmentation.PROFILES)
def test_any_picture_gives_an_eye_or_a_segmentation_error(profile):
    rng = np.random.default_rng(1)
    pictures = [render(person, 1, size=(320, 240))[0][..., 0] for person in (1, 2)]
    for _ in range(25):
        shape = rng.integers(1, 260, 2)
        blobs = ndimage.gaussian_filter(rng.normal(size=shape), rng.uniform(0, 12))
        pictures.append(np.where(blobs > 0, *rng.integers(0, 256, 2)).astype(np.uint8))
    accepted = []
    for number, image in enumerate(pictures):
        with suppress(SegmentationError):
            assert segment(image, profile).mask.shape == image.shape
            accepted.append(number)
    # A paper's profile assumes that there is an eye, so it may put circles on blobs too.
    assert (accepted if profile == "auto" else accepted[:2]) == [0, 1]


def test_wrong_arguments_name_the_remedy(drawn):
    image = drawn[0][0]
    with pytest.raises(ParameterError, match="auto, ubiris, upol, mmu"):
        segment(image, "casia")
    for wrong in ([1, 2], image / 255, image[..., :2], image[0, 0]):
        with pytest.raises(ImageError, match="read_image"):
            segment(wrong)
    with pytest.raises(SegmentationError, match="too small"):
        segment(image[:20, :20])


def plain_eye(shape, pupil, limbus):
    levels = np.select([pupil.disc(shape), limbus.disc(shape)], [20.0, 100.0], 210.0)
    return ndimage.gaussian_filter(levels, shape[1] / 300).astype(np.uint8)


@pytest.mark.parametrize(
    ("profile", "shape", "pupil", "limbus"),
    [
        ("ubiris", (150, 200), Circle(112, 70, 12), Circle(110, 72, 46)),
        ("upol", (576, 768), Circle(380, 280, 70), Circle(390, 288, 265)),
        ("mmu", (240, 320), Circle(140, 110, 24), Circle(142, 112, 55)),
    ],
)
def test_a_papers_profile_suits_its_camera(profile, shape, pupil, limbus):
    image = plain_eye(shape, pupil, limbus)
    image[pupil._replace(radius=pupil.radius / 6).disc(shape)] = 255
    if profile == "upol":
        image *= Circle(384, 288, 310).disc(shape)
    assert error(segment(image, profile), pupil, limbus) < 0.04


def test_quality_follows_dilation_cover_and_blur(drawn):
    image, truth = drawn[0]
    sharp = quality(image, truth)
    assert (
        quality(ndimage.gaussian_filter(image, (2, 2, 0)), truth).sharpness < 0.7 * sharp.sharpness
    )
    pupil, limbus = Circle(100, 89.5, 20), Circle(100, 89.5, 60)
    half = limbus.disc(image.shape) & ~pupil.disc(image.shape)
    half[:90] = False
    assert quality(image, irislib.Eye(pupil, limbus, half)).dilation == pytest.approx(1 / 3)
    assert quality(image, irislib.Eye(pupil, limbus, half)).usable_area == pytest.approx(0.5, 0.01)
    assert quality(image, irislib.Eye(pupil, limbus, half & False))[:2] == (0, 0)


def of_even_people(data):
    """Training saw no even-numbered person of MMU or Interval, and nothing of CASIA V1."""
    return data.subset(data.samples["person"].astype(int) % 2 == 0)


@pytest.mark.parametrize("name", ["casia-interval", "mmu", "casia1"])
def test_altered_copies_of_real_eyes_not_trained_on_give_the_same_circles(real_dataset, name):
    same = []
    for path in of_even_people(real_dataset(name)).samples["path"][:200:40]:
        image = np.dstack([luminance(irislib.read_image(path))] * 3)
        eye = segment(image)
        for alter in ALTERATIONS.values():
            altered, move = alter(image, eye)
            try:
                same.append(error(segment(altered), move(eye.pupil), move(eye.limbus)) < 0.1)
            except SegmentationError:
                same.append(False)
    assert np.mean(same) > 0.95


def test_masks_overlap_the_published_ones_on_people_not_trained_on(real_dataset):
    data = of_even_people(real_dataset("mmu"))
    if not (masks := true_masks(data)):
        pytest.skip("mmu-masks is not on this machine")
    pairs = zip(masks.values(), (eye.mask for eye in segment_all(data)), strict=True)
    assert np.mean([(true & ours).sum() / (true | ours).sum() for true, ours in pairs]) >= 0.89
