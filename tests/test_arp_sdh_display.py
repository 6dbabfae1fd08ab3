"""What notebooks 03 to 06 draw, checked where a picture could mislead."""

from dataclasses import replace

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest

import irislib
from irislib import ArpSdh, DatasetError, papers
from irislib.course import examples, few_classes
from irislib.datasets.synthetic import render
from irislib.display import plot_rates
from irislib.papers.arp_sdh import PAPER
from irislib.papers.arp_sdh.misses import contests, miss_explorer, plot_missed
from irislib.papers.arp_sdh.sectors import outline_sector, paint_sectors
from irislib.segmentation.sectors import sector_map


@pytest.fixture(autouse=True)
def close_figures():
    yield
    plt.close("all")


@pytest.fixture(scope="module")
def data():
    return irislib.load_dataset("synthetic")


def test_outlines_and_paint_lie_on_the_sectors_they_name():
    image, eye = render(person=1, shot=1)
    method = ArpSdh(5, 7)
    numbers = sector_map(image.shape, method.annulus(eye), 5, 7)
    _, ax = plt.subplots()

    mesh = paint_sectors(ax, eye, method, np.arange(21.0).reshape(3, 7))

    corners = np.asarray(mesh.get_coordinates())
    x, y = ((corners[:-1, :-1] + corners[1:, 1:]) / 2).round().astype(int).transpose(2, 0, 1)
    assert np.mean(numbers[y, x] == mesh.get_array()) > 0.98
    for sector in (0, 9, 20):
        outline_sector(ax, eye, method, sector)
        rows, columns = np.nonzero(numbers == sector)
        assert ax.patches[-1].get_path().contains_point((columns.mean(), rows.mean()))


@pytest.mark.parametrize(("distance", "power"), [("manhattan", 1), ("euclidean", 2)])
def test_the_sectors_blame_adds_up_to_the_margin_of_each_miss(data, distance, power):
    method = ArpSdh(4, 3, distance=distance)
    result = irislib.evaluate(data, method)

    found = contests(data, method, result)

    assert len(found) == (result.probes["acquired"] & ~result.correct).sum() > 0
    for contest in found:
        row = result.probes.loc[contest.probe]
        margin = row["genuine"] ** power - row["impostor"] ** power
        assert contest.blame.sum() == pytest.approx(margin, abs=1e-4)


def test_the_miss_explorer_redraws(data):
    method = ArpSdh(4, 3)
    shown = miss_explorer(data, method, irislib.evaluate(data, method))
    before = shown.picture.value
    shown.controls["probe"].index = 1
    assert shown.picture.value != before
    shown.controls["probe"].index = 0
    assert shown.picture.value == before


def test_unreadable_images_are_shown_as_misses_and_never_as_examples(data, tmp_path):
    data = few_classes(data, classes=2, shots=3)
    files = [tmp_path / "gone.png", *data.samples["path"][1:]]
    data = replace(data, samples=data.samples.assign(path=files))

    figure = plot_missed(data, ArpSdh(), irislib.evaluate(data, ArpSdh()))

    assert figure.axes[0].get_title() == "1/1/1\nno answer"
    assert examples(data, "auto")[0].id == "1/1/2"
    with pytest.raises(DatasetError, match="No eye was found"):
        examples(data.subset([0]), "auto")


def test_rows_are_named_apart_and_grey_is_marked():
    for paper in papers.all_papers():
        assert not paper.published.duplicated(["section", "figure"]).any()
    ninth = PAPER.published.query("table == 'IX'")["figure"]
    assert ["grey" in name for name in ninth] == [True, True, False]


def test_a_rate_and_its_published_figure_lie_on_their_settings_line():
    table = pd.DataFrame(
        {
            "dataset": ["a", "a", "b"],
            "setting": ["first", "second", "second"],
            "rank1": [90, 80, 70],
            "published": [91, 81, 71],
        }
    ).assign(low=0, high=100)
    figure = plot_rates(table, "")
    assert [tick.get_text() for tick in figure.axes[0].get_yticklabels()] == ["first", "second"]
    drawn = [
        [point for point in line.get_xydata().tolist() if np.isfinite(point[0])]
        for line in figure.axes[1].lines
    ]
    assert sorted(filter(None, drawn)) == [[[0, 1], [100, 1]], [[70, 1]], [[71, 1]]]
