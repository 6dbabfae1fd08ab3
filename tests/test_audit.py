"""Each kind of slip, planted in a clean set."""

from functools import cache

import PIL.Image
import pytest

import irislib
from irislib.datasets import synthetic

render = cache(synthetic.render)


def audit(folder, planted, **options):
    """Audit five eyes of three shots each, and the (person, shot) planted under each name."""
    clean = {f"{p}/{shot}.png": (p, shot) for p in range(1, 6) for shot in (1, 2, 3)}
    for name, eye in (clean | planted).items():
        (folder / name).parent.mkdir(exist_ok=True)
        PIL.Image.fromarray(render(*eye)[0]).save(folder / name, compress_level=0)
    (folder / "5" / "broken.png").touch()
    found = irislib.audit(irislib.load_dataset(folder), **options)
    return [(kind, one, other.split("/")[0]) for kind, one, other in found.to_numpy()]


@pytest.mark.parametrize(
    ("planted", "expected"),
    [
        ({}, []),
        ({"1/copy.jpg": (1, 2)}, [("copy", "1/copy.jpg", "1")]),
        ({"2/4.png": (1, 4)}, [("misfiled", "2/4.png", "1")]),
        ({"2/4.png": (1, 1)}, [("misfiled", "2/4.png", "1"), ("copy", "2/4.png", "1")]),
        ({"3/4.png": (9, 1), "3/5.png": (9, 2)}, [("two eyes", "3/4.png", "3")]),
        ({"3/4.png": (9, 1), "3/5.png": (8, 1)}, [("two eyes", "3/4.png", "3")]),
    ],
)
def test_a_slip_is_listed_once_and_nothing_else_is(planted, expected, tmp_path):
    assert audit(tmp_path, planted) == expected


def test_two_labels_for_one_eye(tmp_path):
    ((kind, one, other),) = audit(tmp_path, {"6/1.png": (1, 4), "6/2.png": (1, 5)})
    assert (kind, {one.split("/")[0], other}) == ("same eye", {"1", "6"})


def test_wrong_circles_are_odd_and_cast_no_doubt_on_labels(tmp_path):
    image, truth = render(1, 1)

    def segmenter(pixels):
        if (pixels == image).all():
            return irislib.Eye(truth.pupil._replace(radius=6), truth.pupil)
        return irislib.segment(pixels)

    assert [row[:2] for row in audit(tmp_path, {}, segmenter=segmenter)] == [
        ("odd circles", "1/1.png")
    ]
