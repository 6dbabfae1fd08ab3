"""What training is fed, and how its result is judged. Only the last test needs PyTorch."""

from unittest.mock import patch

import numpy as np
import pandas as pd
import PIL.Image
import pytest

from irislib import Eye
from irislib.datasets.synthetic import render
from irislib.segmentation.auto import network
from training import cameras, figures
from training.batches import Batches
from training.canvas import POINTS
from training.label import confirmed
from training.poses import pose
from training.sources import SYNTHETIC, source_of


@pytest.fixture(scope="module")
def sources():
    drawn = (render(person, 1) for person in range(3))
    return [source_of(image, eye, eye.mask, 1.0) for image, eye in drawn]


def test_a_batch_depends_on_its_seed_and_number_alone(sources):
    batches, again, other = (Batches({SYNTHETIC: sources}, 9, seed) for seed in (0, 0, 1))
    first = batches[3]
    again[0]
    for ours, same in zip(first, again[3], strict=True):
        np.testing.assert_array_equal(ours, same)
    assert not np.array_equal(first[0], other[3][0])
    assert 0 <= first[1].min() < first[1].max() <= 1


def test_the_labels_move_with_the_picture(sources):
    rng, checked = np.random.default_rng(0), 0
    for source in sources * 20:
        shot = pose(source, rng)
        inner, outer = shot.pupil.reach(POINTS), shot.limbus.reach(POINTS)
        pupil = (inner > 0.7) & (inner < 0.9) & (shot.opening > 0.9)
        if shot.limbus.radius > 30 and pupil.any():
            checked += 1
            assert np.median(shot.pixels[pupil]) < 35
            assert shot.usable[(inner < 0.85) | (outer > 1.06)].sum() < 0.05 * shot.usable.sum()
    assert checked > 20


@pytest.mark.parametrize(
    ("camera", "person"),
    [
        ("mmu", lambda name: int(name.split("/")[0])),
        ("ubiris2", lambda name: (int(name[1:].split("_")[0]) + 1) // 2),
    ],
)
def test_no_even_numbered_person_has_labels(camera, person):
    assert {person(name) % 2 for name in cameras.outlines(camera)} == {1}


def test_cleaning_drops_outlines_that_the_iris_code_does_not_confirm(tmp_path):
    rows, eyes = [], {}
    for person, shot in np.ndindex(5, 3):
        name = f"{person}-{shot}"
        image, eyes[name] = render(person, shot)
        PIL.Image.fromarray(image).save(tmp_path / f"{name}.png")
        rows.append((name, person, tmp_path / f"{name}.png"))
    right = eyes["2-1"]
    eyes["2-1"] = Eye(right.pupil._replace(x=right.pupil.x + 20), right.limbus, right.mask)
    kept = confirmed(pd.DataFrame(rows, columns=["id", "label", "path"]), eyes)
    assert set(eyes) - set(kept) == {"2-1"}


def test_a_refusal_counts_against_the_figures():
    shots = [(1, 1), (1, 2), (2, 1), (2, 2)]
    readings = [figures.read_eye(render(*shot, closed=shot == (2, 2))[0]) for shot in shots]
    found = figures.recognition(pd.DataFrame(shots, columns=["label", "shot"]), readings)
    assert (found["refused"], found["rank_1"]) == (25, 50)
    assert found["eer"] > 20


def test_the_exported_network_computes_what_the_trained_one_does(sources, tmp_path):
    torch = pytest.importorskip("torch")
    pytest.importorskip("onnx")
    from training.export import export
    from training.train import train

    batches = Batches({SYNTHETIC: sources}, 4, 0)
    trained = train(batches)
    trained.head.weight.data *= 30  # so brief a run leaves the maps nearly flat
    (tmp_path / "weights.onnx").write_bytes(export(trained, batches))
    pixels = render(1, 1, size=(128, 128))[0][..., 0]
    with patch.object(network, "WEIGHTS", tmp_path / "weights.onnx"), torch.no_grad():
        expected = trained(torch.from_numpy(network.planes(pixels))[None]).sigmoid()[0].numpy()
        assert np.abs(network.predict(pixels) - expected).mean() < 0.1 * expected.std()
