"""The manual: its snippets run, its links lead somewhere, and its figures are today's."""

import re
import runpy
import tomllib
from pathlib import Path

import matplotlib.pyplot as plt
import pytest

from benchmarks import answers, coverage
from irislib.evaluation import experiments
from irislib.matching.one_to_one import THRESHOLDS
from irislib.runner.plan import series
from irislib.segmentation.measures import LIMITS

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted((ROOT / "docs").glob("*.md"))]


def text(path):
    return path.read_text(encoding="utf-8")


def snippets(page):
    return re.findall(r"^```python\n(.*?)^```", text(page), re.MULTILINE | re.DOTALL)


@pytest.mark.filterwarnings("ignore:FigureCanvasAgg is non-interactive")
@pytest.mark.parametrize("page", [*filter(snippets, PAGES)], ids=lambda page: page.stem)
def test_the_snippets_of_a_page_run_in_order(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("IRISLIB_DATA", str(tmp_path))
    code = "\n".join(snippets(page))
    # Each step of the sweep starts a kernel and runs a notebook, so one must do.
    code = code.replace('product([4, 12], ["min-max", "none"])', '[(4, "none")]')
    with plt.rc_context():
        exec(code, {"__name__": "__main__"})
    plt.close("all")


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_links_lead_to_a_file_and_a_heading(page):
    for file, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", text(page)):
        target = page.parent / file if file else page
        assert target.exists(), file
        if anchor:
            headings = re.findall(r"^#+ (.*)", text(target).lower(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", h).replace(" ", "-") for h in headings], file


def test_every_figure_in_the_readme_and_the_results_is_the_reference_runs():
    pages = runpy.run_path(str(ROOT / "scripts" / "write_results.py"))["pages"]()
    assert {path.name for path in pages} == {"README.md", "results.md"}
    for path, expected in pages.items():
        assert text(path) == expected, "Edit scripts/templates/, and run scripts/write_results.py"


@pytest.mark.parametrize("benchmark", [answers, coverage], ids=lambda each: each.PAGE.stem)
def test_a_pages_tables_are_those_that_its_benchmark_recorded(benchmark):
    assert text(benchmark.PAGE) == benchmark.page()


@pytest.mark.parametrize("fmr", THRESHOLDS)
def test_compares_threshold_is_the_strictest_that_a_real_set_asks_for(fmr):
    strictest = experiments.recorded("experiments/thresholds.csv")[f"threshold_for_{fmr:g}"].min()
    assert strictest - 0.003 < THRESHOLDS[fmr] <= strictest


def test_the_documented_limits_of_quality_are_the_real_ones():
    page = text(ROOT / "docs" / "quality.md")
    for problem, (_, least, most) in LIMITS.items():
        assert f"`{problem}` {f'below {least}' if least else f'above {most}'}" in page


def test_the_manual_lists_every_notebook():
    listed = re.findall(r"/(\w+\.ipynb)\)", text(ROOT / "docs" / "notebooks.md"))
    assert listed == [path.name for path in series()]


def test_conda_is_asked_for_what_pip_is():
    listed = re.findall(r"- (\S+>=\S+)", text(ROOT / "environment.yml"))
    as_on_pypi = {re.sub(r"-(base|core)", "", each).replace("_", "-") for each in listed}
    required = tomllib.loads(text(ROOT / "pyproject.toml"))["project"]["dependencies"]
    assert as_on_pypi == {each for each in required if "darwin" not in each}
