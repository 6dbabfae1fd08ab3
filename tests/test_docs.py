"""The manual: its snippets run, its links lead somewhere, and its names and figures are today's."""

import ast
import importlib
import os
import re
import runpy
import subprocess
import sys
from pathlib import Path

import nbformat
import pytest

from irislib import paths
from irislib.evaluation import experiments
from irislib.evaluation.verification.one_to_one import THRESHOLDS
from irislib.segmentation.measures import LIMITS

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted((ROOT / "docs").glob("*.md"))]


def text(path):
    return path.read_text(encoding="utf-8")


def snippets(page):
    return re.findall(r"^```python\n(.*?)^```", text(page), re.MULTILINE | re.DOTALL)


def reference():
    """The names that docs/api.md lists for each module."""
    parts = re.split(r"^## `(.*)`$", text(ROOT / "docs" / "api.md"), flags=re.MULTILINE)[1:]
    return {
        module: set(
            re.findall(r"`(\w+)`", " ".join(re.findall(r"^\|(.*?)\|", table, re.MULTILINE)))
        )
        for module, table in zip(parts[::2], parts[1::2], strict=True)
    }


@pytest.mark.parametrize("page", [*filter(snippets, PAGES)], ids=lambda page: page.stem)
def test_the_snippets_of_a_page_run_in_order(page, tmp_path):
    (tmp_path / "page.py").write_text("\n".join(snippets(page)), encoding="utf-8")
    environment = os.environ | {
        "IRISLIB_DATA": str(tmp_path),
        "MPLBACKEND": "agg",
        "PYTHONUTF8": "1",
    }
    command = [sys.executable, "page.py"]
    run = subprocess.run(command, cwd=tmp_path, env=environment, capture_output=True, check=False)
    assert run.returncode == 0, run.stderr.decode()[-3000:]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_links_lead_to_a_file_and_a_heading(page):
    for file, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", text(page)):
        target = page.parent / file if file else page
        assert target.exists(), file
        if anchor:
            headings = re.findall(r"^#+ (.*)", text(target).lower(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", h).replace(" ", "-") for h in headings], file


@pytest.mark.parametrize("module", reference())
def test_the_reference_lists_exactly_the_public_names(module):
    assert reference()[module] == set(importlib.import_module(module).__all__)


def test_the_notebooks_import_only_what_the_reference_lists():
    public, used = reference(), set()
    for path in paths.NOTEBOOKS.glob("*.ipynb"):
        cells = nbformat.read(path, as_version=4).cells
        tree = ast.parse("\n".join(cell.source for cell in cells if cell.cell_type == "code"))
        modules, names = {"irislib": "irislib"}, []
        for node in ast.walk(tree):
            if isinstance(node, ast.Import):
                used |= {each.name for each in node.names if each.name.startswith("irislib")}
            elif isinstance(node, ast.ImportFrom) and node.module.startswith("irislib"):
                for each in node.names:
                    if (full := f"{node.module}.{each.name}") in public:
                        modules[each.name] = full
                    else:
                        names.append((node.module, each.name))
        for node in ast.walk(tree):
            if isinstance(node, ast.Attribute) and getattr(node.value, "id", "") in modules:
                names.append((modules[node.value.id], node.attr))
        assert [pair for pair in names if pair[1] not in public.get(pair[0], ())] == [], path.name
        used |= {module for module, _ in names}
    assert used <= set(public)


def test_every_figure_in_the_readme_and_the_results_is_the_reference_runs():
    pages = runpy.run_path(str(ROOT / "scripts" / "write_results.py"))["pages"]()
    assert {path.name for path in pages} == {"README.md", "results.md"}
    for path, expected in pages.items():
        assert text(path) == expected, "Edit scripts/templates/, and run scripts/write_results.py"


@pytest.mark.parametrize("fmr", THRESHOLDS)
def test_compares_threshold_is_the_strictest_that_a_real_set_asks_for(fmr):
    strictest = experiments.recorded("experiments/thresholds.csv")[f"threshold_for_{fmr:g}"].min()
    assert strictest - 0.002 < THRESHOLDS[fmr] <= strictest


def test_the_documented_limits_of_quality_are_the_real_ones():
    page = text(ROOT / "docs" / "quality.md")
    for problem, (_, least, most) in LIMITS.items():
        assert f"`{problem}` {f'below {least}' if least else f'above {most}'}" in page
