"""Files that are no photographs of one eye are named for what they are."""

import re

import numpy as np
import pytest
from PIL import Image

import irislib
from irislib import IrisError, load_dataset
from irislib.datasets import render
from irislib.files import atomic_write


@pytest.mark.parametrize(
    ("name", "head", "kind"),
    [
        ("eye.iso", b"IIR\x00020\x00", "ISO/IEC 19794-6.*Export"),
        ("eye.bin", b"IIR\x00010\x00", "ISO/IEC 19794-6.*Export"),
        ("eye.mp4", b"\0\0\0 ftypisom", "a video.*frames"),
        ("eye.mov", b"\0\0\0\x14ftypqt  ", "a video.*frames"),
        ("eye.avi", b"RIFF\0\n\0\0AVI LIST", "a video.*frames"),
        ("eye.webm", b"\x1aE\xdf\xa3", "a video.*frames"),
    ],
)
def test_a_record_or_a_video_is_named_by_whatever_meets_it(name, head, kind, tmp_path):
    atomic_write(tmp_path / name, head.ljust(500, b"\0"))
    with pytest.raises(IrisError, match=kind):
        irislib.read_image(tmp_path / name)
    for function in (irislib.measure, load_dataset):
        for given in (tmp_path, tmp_path / name):
            with pytest.raises(IrisError, match=kind):
                function(given)


@pytest.mark.parametrize("suffix", [".tiff", ".gif", ".png"])
def test_the_frames_that_are_not_read_are_spoken_of_every_time(suffix, tmp_path):
    first, *rest = (Image.fromarray(render(1, shot)[0][..., 0]) for shot in (1, 2))
    file = tmp_path / f"frames{suffix}"
    first.save(file, save_all=True, append_images=rest)
    for work in (irislib.measure, irislib.measure, irislib.segment):
        with pytest.warns(UserWarning, match=f"first frame.*{file.name}"):
            work(file)


@pytest.mark.filterwarnings("error")
def test_a_thumbnail_is_no_frame(tmp_path):
    picture = Image.fromarray(render(1, 1)[0])
    picture.save(tmp_path / "a.tiff", save_all=True, append_images=[picture.reduce(4)])
    assert len(irislib.measure(tmp_path)) == 1


def test_measure_leaves_masks_out_and_says_so(tmp_path):
    image, eye = render(1, 1)
    Image.fromarray(image).save(tmp_path / "1.png")
    Image.fromarray(eye.mask).save(tmp_path / "1_mask.png")
    with pytest.warns(UserWarning, match="1_mask.png"):
        assert [path.name for path in irislib.measure(tmp_path)["path"]] == ["1.png"]


def test_the_first_pattern_on_offer_leaves_fingerprints_out(tmp_path):
    rng = np.random.default_rng(0)
    for person in "123":
        for part in ("left", "right", "Fingerprint"):
            (tmp_path / person / part).mkdir(parents=True)
            noise = rng.integers(0, 256, (20, 20), np.uint8)
            Image.fromarray(noise).save(tmp_path / person / part / "1.png")
    with pytest.raises(IrisError) as stop:
        load_dataset(tmp_path)
    data = load_dataset(tmp_path, re.findall('--pattern "(.*)"', str(stop.value))[0])
    assert list(data.samples["label"]) == [f"{p}/{s}" for p in "123" for s in ("left", "right")]
    assert data.ignored == tuple(f"{person}/Fingerprint/1.png" for person in "123")
