import numpy as np
import pytest
from scipy.ndimage import gaussian_filter
from skimage.transform import rotate

import irislib
from irislib import Eye, IrisCode, ParameterError, SegmentationError
from irislib.datasets.synthetic import render
from irislib.methods.iris_code.hamming import SHRINKAGE, hamming
from irislib.methods.iris_code.texture import texture


def distance(method, one, other):
    return method.enrol([method.encode(*one)], ["one"]).distances([method.encode(*other)])[0, 0]


def unpacked(code):
    """Signs and trust, each (columns, bits), as +1, −1 and 0."""
    bits, trusted = (code[..., None] >> np.arange(64, dtype=np.uint64)) & np.uint64(1)
    return (2.0 * bits - 1) * trusted


def slow_weight(signs):
    padded = np.pad(signs, [(0, 0), (2, 2)])
    lags = [(column, ring) for column in range(-12, 13) for ring in range(-2, 3)]
    sums = np.array([(padded * np.roll(padded, lag, (0, 1))).sum() for lag in lags])
    return (3.5 / np.sum((sums / abs(signs).sum()) ** 2)) ** 0.325


def slow_hamming(probe, entry, shifts):
    one, other = unpacked(probe), unpacked(entry)
    products = {s: np.roll(one, -s, axis=0) * other for s in range(-shifts, shifts + 1)}

    def below_chance(product):
        share = np.count_nonzero(product) / 12288
        return product.sum() / abs(product).sum() / 2 * share**SHRINKAGE

    turn = max(products, key=lambda s: products[s].sum() / abs(products[s]).sum())
    sectors = [
        max(
            (
                np.roll(products[s], s // 2, axis=0)[start : start + 32]
                for s in (turn - 1, turn, turn + 1)
                if s in products
            ),
            key=np.sum,
        )
        for start in range(0, 192, 32)
    ]
    weight = slow_weight(one) * slow_weight(other)
    plain, slid = (0.5 - weight * below_chance(p) for p in (products[turn], np.array(sectors)))
    return max(plain - max(plain - slid, 0) * np.clip((0.425 - plain) / 0.01, 0, 1), 0)


def test_the_packed_comparison_agrees_with_boolean_arrays():
    rng = np.random.default_rng(0)
    for shifts in (12, 0, 96):
        probes, masks, *noise = rng.integers(
            0, 2**64, (4, 70 if shifts == 12 else 8, 2, 192), np.uint64
        )
        # Each entry is its probe, turned, in part turned further, with bits flipped and a new mask.
        turns = rng.integers(-shifts, shifts + 1, len(probes))
        gallery = np.array([np.roll(*pair, axis=1) for pair in zip(probes, turns, strict=True)])
        gallery[:, 0] ^= (noise[0] & (noise[1] | noise[1] >> 1))[:, 0]
        gallery[::2, :, :40] = np.roll(gallery[::2, :, :40], 1, axis=2)
        gallery[:, 1] = masks[:, 1]
        distances = hamming(probes, gallery, shifts)
        expected = [slow_hamming(*pair, shifts) for pair in zip(probes, gallery, strict=True)]
        np.testing.assert_allclose(distances.diagonal(), expected, rtol=1e-5)
        # Between strangers the sketch may miss the luckiest rotation, but it cannot beat it.
        strangers = np.array([slow_hamming(probes[0], entry, shifts) for entry in gallery[1:9]])
        assert (distances[0, 1:9] > strangers - 3e-3).all()
        assert distances[0, 1:9].mean() < strangers.mean() + 0.03


@pytest.mark.parametrize("shifts", [0, 1, 12])
def test_swapping_two_codes_keeps_their_distance(shifts):
    codes = np.random.default_rng(0).integers(0, 2**64, (200, 2, 192), np.uint64)
    codes[100:, :, :150] = np.roll(codes[:100, :, :150], 1, axis=2)  # near pairs, which slide
    distances = hamming(codes, codes, shifts)
    np.testing.assert_array_equal(distances, distances.T)


def test_agreement_counts_for_less_the_fewer_bits_there_are():
    codes = np.repeat(np.random.default_rng(0).integers(0, 2**64, (1, 2, 192), np.uint64), 3, 0)
    codes[:, 1] = 0
    codes[0, 1], codes[1, 1, 0] = 2**64 - 1, 0xFF
    whole, eight_bits, none = hamming(codes[:1], codes, 12)[0]
    assert (whole, none) == (0, np.inf)
    assert 0.44 < eight_bits < 0.5


def test_blurred_strangers_lie_as_far_apart_as_sharp_ones():
    eyes, apart = [render(person, 1) for person in range(16)], []
    for sigma in (0, 3):
        codes = [IrisCode().encode(gaussian_filter(i, (sigma, sigma, 0)), eye) for i, eye in eyes]
        apart.append(IrisCode().enrol(codes, []).distances(codes)[np.triu_indices(16, 1)].mean())
    assert apart[1] == pytest.approx(apart[0], abs=0.012)


def test_the_search_undoes_a_roll_within_its_reach():
    image, eye = render(1, 1)

    def turn(picture):
        return rotate(picture, 15, center=eye.pupil[:2], preserve_range=True)

    eye = Eye(eye.pupil, eye.pupil._replace(radius=0.9 * eye.limbus.radius), eye.mask)
    turned = turn(image).astype(np.uint8), Eye(eye.pupil, eye.limbus, turn(eye.mask * 1.0) > 0.5)
    assert distance(IrisCode(), (image, eye), turned) < 0.2
    assert distance(IrisCode(rotation=4), (image, eye), turned) > 0.4


def test_what_the_mask_hides_does_not_matter():
    image, eye = render(2, 1)
    hidden = np.arange(len(image))[:, None] < eye.pupil.y
    eye = Eye(eye.pupil, eye.limbus, eye.mask & ~hidden)
    scribbled = image.copy()
    scribbled[: int(eye.pupil.y) - 3] = render(3, 1)[0][: int(eye.pupil.y) - 3]
    same = distance(IrisCode(), (image, eye), (image, eye))
    assert distance(IrisCode(), (image, eye), (scribbled, eye)) == pytest.approx(same, abs=0.005)


def test_fragile_bits_are_the_ones_that_noise_flips():
    image, eye = render(4, 1)
    noisy = np.clip(image + np.random.default_rng(0).normal(0, 4, image.shape), 0, 255)
    flipped = []
    for fragile in (0, 0.8):
        clean, other = (
            IrisCode(fragile=fragile).encode(i.astype(np.uint8), eye) for i in (image, noisy)
        )
        both = clean[1] & other[1]
        flipped.append(
            np.bitwise_count((clean[0] ^ other[0]) & both).sum() / np.bitwise_count(both).sum()
        )
    assert flipped[1] < flipped[0] / 3


def test_a_wave_is_removed_only_where_one_is_plainly_there():
    for person in range(1, 13):
        image, eye = render(person, 1)
        assert texture(image[..., 0], eye).waves == 0
    stripes = 12 * np.sin(np.arange(image.shape[1]) / 2)
    striped = (image[..., 0] + stripes).clip(0, 255).astype(np.uint8)
    assert texture(striped, eye).waves
    assert distance(IrisCode(), (image, eye), (striped, eye)) < 0.15


def test_no_texture_gives_no_code():
    image, eye = render(1, 1)
    for case in [(image * 0 + 90, eye), (image, Eye(eye.pupil, eye.limbus, eye.mask & False))]:
        with pytest.raises(SegmentationError, match="Too little texture"):
            IrisCode().encode(*case)


@pytest.mark.parametrize("wrong", [{"rotation": -1}, {"rotation": "9"}, {"fragile": np.nan}])
def test_wrong_parameters_are_named(wrong):
    with pytest.raises(ParameterError, match=next(iter(wrong))):
        IrisCode(**wrong)


@pytest.mark.parametrize(("name", "crr", "eer"), [("mmu", 0.995, 0.015), ("casia1", 0.995, 0.005)])
def test_accuracy_in_near_infrared(real_dataset, name, crr, eer):
    result = irislib.evaluate(real_dataset(name), IrisCode())
    assert result.crr >= crr
    assert result.eer <= eer
