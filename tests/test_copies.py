"""A photograph that was saved again is a copy. The next shot of the same eye is not."""

import numpy as np
import PIL.Image
import pytest
from scipy import ndimage

import irislib
from irislib.datasets.synthetic import render
from irislib.evaluation import split
from irislib.pipeline import work
from irislib.pipeline.copies import copy_groups


def save(pixels, path, scale=1, **options):
    path.parent.mkdir(exist_ok=True)
    picture = PIL.Image.fromarray(pixels)
    picture.resize([round(scale * side) for side in picture.size]).save(path, **options)


@pytest.fixture
def folder(tmp_path):
    for person in (1, 2):
        for shot in (1, 2):
            save(render(person, shot)[0], tmp_path / str(person) / f"{shot}.png")
    return tmp_path


@pytest.mark.parametrize(
    ("suffix", "options"),
    [
        ("bmp", {}),
        ("jpg", {"quality": 95}),
        ("jpg", {"quality": 60}),
        ("jpg", {"quality": 15}),
        ("webp", {}),
        ("png", {"scale": 0.5}),
        ("jpg", {"scale": 2}),
    ],
)
def test_a_resaved_copy_never_meets_its_original(suffix, options, folder):
    save(render(1, 1)[0], folder / "1" / f"1a.{suffix}", **options)
    data = irislib.load_dataset(folder)
    groups = copy_groups(data)
    assert [groups.index(key) for key in groups] == [0, 0, 2, 3, 4]
    for fold in split(data):
        assert not {groups[at] for at in fold.probes} & {groups[at] for at in fold.gallery}


@pytest.mark.parametrize("suffix", ["bmp", "jpg"])
def test_a_photograph_with_circles_and_a_mask_drawn_on_it_is_a_copy(suffix, folder):
    image, eye = render(1, 1)
    discs = [circle.disc(image.shape) for circle in (eye.pupil, eye.limbus)]
    image[discs[1] & ~discs[0] & ~eye.mask] = 255, 0, 0
    for disc in discs:
        image[disc & ~ndimage.binary_erosion(disc, iterations=2)] = 0, 255, 0
    save(image, folder / "1" / f"1a.{suffix}", quality=90)
    groups = copy_groups(irislib.load_dataset(folder))
    assert [groups.index(key) for key in groups] == [0, 0, 2, 3, 4]


def test_near_shots_and_other_irises_in_the_same_frame_are_not_copies(tmp_path):
    image, eye = render(1, 1)
    grey, random = image[..., 0], np.random.default_rng(0)
    for number, shift in enumerate([0, 0.5]):
        moved = ndimage.shift(grey.astype(float), shift, order=1, mode="nearest")
        shot = (moved + random.normal(0, 3, grey.shape)).clip(0, 255).astype(np.uint8)
        save(shot, tmp_path / "a" / f"{number}.jpg", quality=95 - 20 * number)
        drawn = np.where(eye.mask, random.normal(100, 6, grey.shape), 0).astype(np.uint8)
        save(drawn, tmp_path / "b" / f"{number}.png")
    assert len(set(copy_groups(irislib.load_dataset(tmp_path)))) == 4


def test_evaluating_finds_copies_with_no_second_decoding(folder, monkeypatch):
    monkeypatch.setenv("IRISLIB_CACHE", str(folder / ".cache"))
    save(render(1, 1)[0], folder / "1" / "1a.bmp")
    (folder / "2" / "broken.png").write_bytes(b"broken")
    data, read = irislib.load_dataset(folder, "^(?P<label>.+)/"), []
    monkeypatch.setattr(
        work, "read_image", lambda path, *more: read.append(path) or irislib.read_image(path, *more)
    )
    result = irislib.evaluate(data, irislib.IrisCode())
    assert list(result.probes.mate[:2]) == [2, 2]
    assert all(read.count(path) == 1 for path in data.samples.path[:-1])


@pytest.mark.parametrize("name", ["ubiris-grey", "mmu", "casia1", "casia-interval"])
def test_real_consecutive_shots_are_not_copies(name, real_dataset):
    data = real_dataset(name)
    assert len(set(copy_groups(data))) == len(set(data.digests))
