"""report.html, as text and in a browser."""

import json
import re
import shutil

import pandas as pd
import pytest
from matplotlib.figure import Figure

from irislib.display.style import save_chart
from irislib.files import write_csv
from irislib.papers import published
from irislib.runner.report import MOST_ROWS, write_report

MARKUP = '<b id="label">Zoë & {{ 7 * 7 }}</b>'


def lay_out(out, measure, **changes):
    tables = [published.compare(paper, measure) for paper in ("arp-sdh", "run-length")]
    write_csv(pd.concat(tables), out / "tables.csv")
    dataset = {"name": MARKUP, "known": None, "images": 9, "classes": 3, "whole": False}
    manifest = {
        "irislib": "0.1.0",
        "commit": None,
        "python": "3.12.1",
        "platform": "Linux x86_64",
        "libraries": {"numpy": "2.0"},
        "parameters": {"pattern": "(?P<label>.*)"},
        "datasets": [dataset | {"note": "", "checksum": "f" * 64} | changes],
        "notebooks": ["06_compare_to_paper.ipynb"],
        "failed": {},
    }
    (out / "manifest.json").write_text(json.dumps(manifest))


@pytest.fixture
def run(tmp_path):
    lay_out(tmp_path, lambda f: None if f.table == "IV" else published.proportion(370, 384))
    failures = pd.DataFrame({"id": [MARKUP, "001"], "reason": "x" * 200})
    write_csv(failures, tmp_path / "failures" / "own.csv")
    predictions = {"id": ["a", "b", "c"], "label": ["NA", "01", "2"], "predicted": ["NA", "1", ""]}
    write_csv(pd.DataFrame(predictions), tmp_path / "predictions" / "own-arp-sdh.csv")
    write_csv(pd.DataFrame({"x": range(MOST_ROWS + 1)}), tmp_path / "experiments" / "long.csv")
    save_chart(Figure((9, 3)), tmp_path, "wide")
    return tmp_path


def test_the_page_holds_every_figure_and_failure(run):
    page = write_report(run).read_text(encoding="utf-8")

    sections = re.findall(r'<h2 id="(\w+)"', page)
    assert sections == ["verdicts", "figures", "charts", "failures", "run"]
    assert page.count('<td class="n">') == len(pd.read_csv(run / "tables.csv"))
    assert "96.35<small>93.97 to 97.82</small>" in page
    assert "Table 1, held out" in page and "Table 1, resubstitution" in page
    assert "own-arp-sdh: 2 of 3" in page and "<td>001</td>" in page
    assert f"The first {MOST_ROWS} rows" in page and f"<td>{MOST_ROWS}</td>" not in page
    assert 'class="notice"' not in page


def test_only_charts_are_embedded(run):
    shutil.copy(run / "charts" / "wide.png", run / "eye.png")
    page = write_report(run).read_text(encoding="utf-8")
    assert page.count("<img") == 1
    assert str(run) not in page


def test_a_run_that_measured_nothing_says_so(tmp_path):
    lay_out(tmp_path, lambda figure: None, name="upol", known="upol", note="incomplete")
    page = write_report(tmp_path).read_text(encoding="utf-8")
    assert "No published figure was measured" in page
    assert "upol: incomplete" in page


def test_in_a_browser_it_is_offline_fits_a_phone_and_keeps_text_as_text(browser, run):
    page = browser.new_page(viewport={"width": 360, "height": 700}, offline=True)
    requested = []
    page.on("request", lambda request: requested.append(request.url))
    page.goto(write_report(run).as_uri())
    page.evaluate("document.querySelectorAll('details').forEach(d => d.open = true)")

    assert [url for url in requested if not url.startswith("data:")] == [page.url]
    assert page.evaluate("document.documentElement.scrollWidth") == 360
    assert page.evaluate("document.images[0].naturalWidth") > 0
    assert page.locator("#label").count() == 0
    assert page.inner_text("body").count(MARKUP) == 3
