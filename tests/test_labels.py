"""The irises confirm a grouping that was guessed from names."""

import warnings
from functools import cache
from itertools import product

import pandas as pd
import pytest
from PIL import Image

import irislib
from irislib import DatasetError, IrisCode, cli, datasets, load_dataset
from irislib.matching.labels import confirm_labels

render = cache(datasets.render)


def lay_out(folder, template, picture=lambda eye, shot: render(eye, shot)[0]):
    """Four people's two eyes, four times each."""
    for p, e, shot in product(range(4), (0, 1), range(1, 5)):
        side, place = ("Lt", "Rt")[e], ("in", "out")[shot > 2]
        path = folder / template.format(p=p, eye=2 * p + e, side=side, shot=shot, place=place)
        path.parent.mkdir(parents=True, exist_ok=True)
        Image.fromarray(picture(2 * p + e, shot)).save(path, compress_level=0)
    return folder


@pytest.mark.parametrize(
    ("template", "fault", "pattern"),
    [
        ("{p}/{side}_{shot}.png", "hold two eyes", r"(?P<person>\d)/(?P<side>.t)"),
        ("e{eye}{place}/{shot}.png", "share their eye", r"e(?P<label>\d).*/"),
    ],
)
def test_a_misread_layout_stops_every_figure(template, fault, pattern, tmp_path, capsys):
    data = load_dataset(folder := lay_out(tmp_path / "eyes", template))
    for measure in (irislib.evaluate, irislib.verify, irislib.Gallery):
        with pytest.raises(DatasetError, match=fault) as error:
            measure(data, irislib.ArpSdh())
    shown = [line.split(" (class")[0].strip() for line in str(error.value).splitlines()[1:3]]
    assert irislib.compare(*shown).same == ("share" in fault)
    assert cli.main(["run", "--dataset", str(folder), "--out", str(tmp_path / "out")]) == 1
    assert "--pattern" in capsys.readouterr().err
    assert irislib.verify(load_dataset(folder, pattern), IrisCode()).eer == 0
    assert irislib.verify(load_dataset(folder, "^(?P<label>.+)/"), IrisCode()).eer > 0.02


def test_two_clean_halves_do_not_excuse_the_whole(tmp_path):
    data = load_dataset(lay_out(tmp_path, "e{eye}{place}/{shot}.png"))
    inside = data.samples["label"].str.endswith("in")
    for half in inside, ~inside:
        confirm_labels(data.subset(half))
    with pytest.raises(DatasetError, match="share their eye"):
        confirm_labels(data)


def test_a_table_of_vectors_has_no_image_segmented(tmp_path, monkeypatch):
    data = load_dataset(lay_out(tmp_path, "e{eye}/{shot}.png", lambda e, s: render(70 + e, s)[0]))
    monkeypatch.setattr(irislib.segmentation, "segment", lambda *_: pytest.fail("it segmented"))
    vectors = irislib.Embeddings(pd.get_dummies(data.samples.set_index("id")["label"]))
    assert irislib.evaluate(data, vectors).crr == 1
    assert irislib.verify(data, vectors).eer == 0


def test_a_few_slips_stop_nothing(tmp_path):
    lay_out(tmp_path, "e{eye}/{shot}.png")
    for old, new in [("e0/1", "e1/0"), ("e2/1", "e3/0"), ("e4/1", "e5/0"), ("e6/1", "e9/1")]:
        (tmp_path / new).parent.mkdir(exist_ok=True)
        (tmp_path / f"{old}.png").rename(tmp_path / f"{new}.png")
    with warnings.catch_warnings(action="error"):
        confirm_labels(load_dataset(tmp_path))


def test_a_weak_camera_is_said_once_and_stops_nothing(tmp_path):
    # No picture matches another, as if the texture were all noise.
    folder = lay_out(tmp_path, "e{eye}/{shot}.png", lambda e, s: render(4 * e + s, 1)[0])
    data = load_dataset(folder)
    with pytest.warns(UserWarning, match="could not be confirmed") as caught:
        irislib.evaluate(data, IrisCode())
        irislib.verify(data, IrisCode())
    assert len(caught) == 1
    assert list(irislib.audit(data)["kind"]) == ["too weak to judge"]


def test_a_stranger_in_every_class_stops(tmp_path):
    lay_out(tmp_path, "e{eye}/{shot}.png", lambda e, s: render(e + 50 * (s == 2), s)[0])
    with pytest.raises(DatasetError, match="of 8 classes examined hold another eye's image"):
        irislib.verify(load_dataset(tmp_path), IrisCode())


def test_the_command_names_doubtful_files_beside_its_figures(tmp_path, capsys):
    folder = lay_out(tmp_path / "eyes", "e{eye}/{shot}.png")
    (folder / "e0/1.png").rename(folder / "e1/0.png")
    assert cli.main(["evaluate", str(folder), "--out", str(tmp_path / "out")]) == 0
    assert "1 of the kind 'misfiled'" in capsys.readouterr().out
    assert "misfiled,e1/0.png,e0/" in (tmp_path / "out" / "doubts.csv").read_text()
