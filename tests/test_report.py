"""report.html, as text and in a browser."""

import html
import json
import re
import shutil

import pandas as pd
import pytest
from matplotlib.figure import Figure

from irislib import paths
from irislib.display import save_chart
from irislib.files import write_csv
from irislib.output import Output
from irislib.papers import all_papers, proportion
from irislib.runner.report import MOST_ROWS, write_report

MARKUP = '<b id="label">Zoë & {{ 7 * 7 }}</b>'


def lay_out(out, measured, **changes):
    tables = []
    for paper in all_papers():
        figures = filter(measured, paper.figures)
        tables.append(paper.rows(dict.fromkeys(figures, proportion(370, 384))))
        verdict = paper.verdict()
        others = verdict.claims[paper.published["counted"].sum() :]
        paper.conclude(paper.shown(tables[-1]), others, verdict.evidence, out)
    write_csv(pd.concat(tables), out / "tables.csv")
    dataset = {"name": "mine", "known": None, "own": True, "images": 9, "classes": 3}
    manifest = {
        "irislib": "0.1.0",
        "commit": None,
        "python": "3.12.1",
        "platform": "Linux x86_64",
        "libraries": {"numpy": "2.0"},
        "parameters": {"pattern": MARKUP},
        "datasets": [dataset | {"whole": False, "note": "", "checksum": "f" * 64} | changes],
        "notebooks": ["06_compare_to_paper.ipynb"],
        "failed": {},
        "charts": [f"charts/{path.name}" for path in sorted(out.glob("charts/*"), reverse=True)],
    }
    (out / "manifest.json").write_text(json.dumps(manifest))


@pytest.fixture
def run(tmp_path):
    Output.at(tmp_path)
    for name, title in (("b", "Drawn first"), ("a", "Drawn second")):
        figure = Figure((9, 3))
        figure.suptitle(title)
        save_chart(figure, tmp_path, name)
    lay_out(tmp_path, lambda figure: figure.dataset in ("upol", "mmu"))
    failures = pd.DataFrame({"id": [MARKUP, "001"], "reason": "x" * 200})
    write_csv(failures, tmp_path / "failures" / "mine.csv")
    doubts = pd.DataFrame({"kind": "copy", "id": range(MOST_ROWS + 1), "other": "a"})
    write_csv(doubts, tmp_path / "doubts" / "mine.csv")
    predictions = {"id": ["a", "b", "c"], "label": ["NA", "01", "2"], "predicted": ["NA", "1", ""]}
    write_csv(pd.DataFrame(predictions), tmp_path / "predictions" / "mine-arp-sdh.csv")
    standings = pd.read_csv(paths.REFERENCE / "experiments" / "standings.csv")
    mine = standings.query("dataset == 'mmu'").assign(dataset="mine")
    mine.loc[mine["method"] == "ARP + SDH", ["eer", "eer_low", "eer_high"]] = 45, 40, 50
    write_csv(mine, tmp_path / "experiments" / "standings.csv")
    return tmp_path


def test_the_page_starts_with_the_headlines_and_then_the_readers_own_images(run):
    page = write_report(run).read_text(encoding="utf-8")

    assert re.findall(r'<h2 id="(\w+)"', page) == [
        "yours",
        "papers",
        "charts",
        "misses",
        "run",
    ]
    assert page.split("<h2")[0].count('class="headline"') == 2
    yours = page.split('<h2 id="papers"')[0]
    assert "Best: Iris code." in yours and "<th>EER without failures</th>" in yours
    assert yours.count("worse than all") == 1
    assert "Failed: 2 of 9 images" in yours and page.count("<td>001</td>") == 1
    assert f"The first {MOST_ROWS} rows" in yours and f"<td>{MOST_ROWS}</td>" not in page
    assert "biometrics.idealtest.org" in page
    assert "mine-arp-sdh: 2 of 3" in page and "may name\npeople" in page
    assert re.findall("<figcaption>(.*)<", page) == ["Drawn first", "Drawn second"]


def test_every_figure_is_there_and_recorded_ones_are_marked(run):
    page = write_report(run).read_text(encoding="utf-8")
    assert page.count('data-name="Trials"') == len(pd.read_csv(run / "tables.csv"))
    assert "96.35 (93.97–97.82)" in page
    assert "<b>Held out</b>" in page and "<b>Resubstitution</b>" in page
    assert "UBIRIS in grey</b> (recorded)" in page and "UPOL in grey</b> (recorded)" not in page
    assert page.count("Our figures on ubiris-grey are recorded") == 1


def test_only_charts_are_embedded(run):
    shutil.copy(run / "charts" / "a.png", run / "eye.png")
    page = write_report(run).read_text(encoding="utf-8")
    assert page.count("<img") == 2
    assert str(run) not in page


def test_a_run_without_the_papers_sets_shows_the_recorded_reproduction_first(tmp_path):
    lay_out(tmp_path, lambda figure: False, name="upol", known="upol", own=False, note="incomplete")
    page = write_report(tmp_path).read_text(encoding="utf-8")
    assert re.findall(r'<h2 id="(\w+)"', page)[:3] == ["papers", "measured", "run"]
    top = html.unescape(re.sub("<.*?>", "", page.split('<h2 id="measured"')[0]))
    for verdict in (paper.verdict() for paper in all_papers()):
        assert f"{verdict.answer} {verdict.evidence}" in " ".join(top.split())
        assert all(claim.ours in top and claim.test in top for claim in verdict.claims)
    assert "upol: incomplete" in page
    absent = sum(f.dataset == "ubiris-colour" for paper in all_papers() for f in paper.figures)
    assert page.count('"Trials">–<') == absent


def test_in_a_browser_it_is_offline_fits_a_phone_and_keeps_text_as_text(browser, run):
    page = browser.new_page(viewport={"width": 360, "height": 700}, offline=True)
    requested = []
    page.on("request", lambda request: requested.append(request.url))
    page.goto(write_report(run).as_uri())
    page.evaluate("document.querySelectorAll('details').forEach(d => d.open = true)")

    assert [url for url in requested if not url.startswith("data:")] == [page.url]
    assert page.evaluate("document.documentElement.scrollWidth") == 360
    for headline in page.locator(".headline").all():
        box = headline.bounding_box()
        assert box["y"] + box["height"] < 2 * 700
    chart = page.locator("img").first
    assert chart.bounding_box()["width"] < 360
    chart.click()
    assert chart.evaluate("image => image.width == image.naturalWidth")
    assert page.evaluate("document.documentElement.scrollWidth") == 360
    assert page.locator("#label").count() == 0
    assert page.inner_text("body").count(MARKUP) == 2
