"""The published figures, the verdicts, and the measurement of Tables III to IX."""

from dataclasses import replace

import pandas as pd
import pytest

import irislib
from irislib import ArpSdh, paths
from irislib.files import write_csv
from irislib.papers import published
from irislib.papers.arp_sdh import arp_sdh_tables, open_points
from irislib.papers.published import Figure, proportion

FIGURES = published.figures("arp-sdh")


@pytest.fixture(scope="module")
def data():
    return irislib.load_dataset("synthetic")


def test_every_figure_is_listed_once():
    counts = pd.Series([figure.table for figure in FIGURES]).value_counts().to_dict()
    assert counts == {"III": 10, "IV": 10, "V": 10, "VI": 10, "VII": 8, "VIII": 2, "IX": 3}
    assert len({figure[:-1] for figure in FIGURES}) == len(FIGURES)


def test_each_published_rate_is_a_whole_number_of_images():
    # A slip in copying the tables would almost never land on such a fraction.
    for figure in FIGURES:
        if figure.measure in ("crr", "frr"):
            n = 384 if figure.dataset == "upol" else 1204
            exact = 100 * round(figure.published * n / 100) / n
            assert exact == pytest.approx(figure.published, abs=0.01), figure


@pytest.mark.parametrize(
    ("measure", "low", "high", "expected"),
    [
        ("crr", 49, 51, "matches"),
        ("crr", 50, 52, "matches"),
        ("crr", 48, 50, "matches"),
        ("crr", 51, 52, "better"),
        ("crr", 48, 49, "worse"),
        ("frr", 51, 52, "worse"),
        ("far", 48, 49, "better"),
    ],
)
def test_verdicts(measure, low, high, expected):
    figure = Figure("V", "upol", False, 12, "manhattan", measure, 50)
    assert published.verdict(figure, low, high) == expected


def test_rows_are_written_in_percent_and_read_back(tmp_path, monkeypatch):
    monkeypatch.setattr(paths, "REFERENCE", tmp_path)
    assert set(published.recorded("arp-sdh")["verdict"]) == {"not run"}

    rows = published.compare("arp-sdh", {FIGURES[0]: proportion(90, 100)}.get)
    write_csv(rows, tmp_path / "tables.csv")

    assert (tmp_path / "tables.csv").read_text().splitlines()[:3] == [
        "table,dataset,colour,rings,distance,measure,published,measured,low,high,n,verdict",
        "III,ubiris-grey,False,6,euclidean,crr,93.52,90.0,82.56,94.48,100,matches",
        "III,ubiris-grey,False,8,euclidean,crr,94.85,,,,,not run",
    ]
    pd.testing.assert_frame_equal(published.recorded("arp-sdh"), rows)
    assert published.recorded("run-length").empty


def test_synthetic_and_incomplete_sets_fill_no_row(data):
    rows = arp_sdh_tables.measure_tables([data, replace(data, known="upol", whole=False)])
    assert set(rows["verdict"]) == {"not run"}
    assert rows["measured"].isna().all()


def test_each_row_is_measured_with_its_own_settings(data):
    rows = arp_sdh_tables.measure_tables([replace(data, known="upol", whole=True)])

    assert ((rows["verdict"] != "not run") == (rows["dataset"] == "upol")).all()
    cells = rows[rows["table"].isin(["V", "VI"])]
    methods = [ArpSdh(row.rings, 18, row.colour, row.distance) for row in cells.itertuples()]
    expected = [round(100 * result.crr, 2) for result in irislib.evaluate_many(data, methods)]
    assert cells["measured"].tolist() == expected
    assert len(set(expected)) > 1
    assert rows.query("table == 'VIII' and dataset == 'upol'")["measured"].item() == 0  # unreviewed


def test_a_whole_colour_ubiris_fills_its_rows_by_itself(real_dataset):
    sample = real_dataset("ubiris-colour-sample")
    assert set(arp_sdh_tables.measure_tables([sample])["verdict"]) == {"not run"}

    rows = arp_sdh_tables.measure_tables([replace(sample, whole=True)])

    filled = rows[rows["verdict"] != "not run"]
    assert filled["table"].value_counts().to_dict() == {"IV": 10, "VII": 2, "IX": 1}
    assert set(filled["dataset"]) == {"ubiris-colour"}
    assert (filled.query("measure == 'crr'")["measured"] >= 90).all()


def test_with_equal_classes_far_is_the_mistakes_shared_among_the_other_classes(data):
    result = irislib.evaluate(data, ArpSdh(rings=3, sectors=1))
    mistaken = int((result.probes["acquired"] & ~result.correct).sum())
    others = data.samples["label"].nunique() - 1

    far = arp_sdh_tables.false_acceptance(result)

    assert mistaken > 0
    assert far[:3] == pytest.approx([x / others for x in proportion(mistaken, result.n)[:3]])


def test_open_points_are_measured_against_the_defaults(data):
    rows = open_points.measure(data).set_index("reading")

    assert rows.loc["our defaults", "measured"] == round(
        100 * irislib.evaluate(data, ArpSdh()).crr, 2
    )
    assert rows.loc["grey from luminance", ["change", "p"]].tolist() == [0, 1]
    assert rows.loc["Euclidean, no scaling", "change"] < 0
    assert rows.loc["Euclidean, no scaling", "p"] < 0.05
