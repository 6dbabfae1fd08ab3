"""`compare` is right, or says why it cannot tell."""

from itertools import combinations

import numpy as np
import pytest
from PIL import Image
from scipy import ndimage

import irislib
from irislib import compare
from irislib.datasets import render

FIRST, AGAIN, OTHER = (render(*which)[0] for which in [(1, 1), (1, 2), (2, 1)])


def test_it_states_its_rate_and_names_the_picture_that_fails(tmp_path):
    Image.fromarray(AGAIN).save(tmp_path / "again.png")
    same, different = compare(FIRST, tmp_path / "again.png"), compare(FIRST, OTHER)
    assert (same.verdict, different.verdict) == ("same", "different")
    assert same and same.same and not different and not (same.reasons or different.reasons)
    assert same.distance < same.threshold < different.distance
    assert "one false match in 10,000" in str(same)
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
    assert [reason.split(",")[0] for reason in answer.reasons] == ["The second image is dark"]
    assert compare(FIRST, AGAIN // 5).same


def test_blurred_strangers_are_never_the_same():
    blurred = [ndimage.gaussian_filter(render(p, 1)[0], (3, 3, 0)) for p in range(12)]
    assert {compare(a, b).verdict for a, b in combinations(blurred, 2)} == {"unsure"}
