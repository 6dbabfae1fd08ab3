"""The site that `make book` wrote, as a reader meets it in a browser."""

import importlib
import re
import runpy
import threading
import warnings
import zipfile
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import nbformat
import pytest
from playwright.sync_api import expect

from irislib import paths
from irislib.course.exercises import solutions
from irislib.papers import all_papers

ROOT = Path(__file__).parents[2]
SITE = ROOT / "results" / "book"
SERIES = sorted(paths.NOTEBOOKS.glob("*.ipynb"))
PHONE = {"width": 360, "height": 740}

SQUEEZED_CELLS = """[...document.querySelectorAll("table.dataframe td, td.prose")]
    .filter(td => td.offsetParent && (parseFloat(getComputedStyle(td).paddingLeft) < 5
        || td.innerText.length > 40 && td.offsetWidth < 120))
    .map(td => td.innerText)"""

expect.set_options(timeout=20_000)


@pytest.fixture(scope="module")
def address():
    """Served from below the root, as on GitHub Pages."""
    handler = partial(SimpleHTTPRequestHandler, directory=SITE.parent)
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}/{SITE.name}/"
        server.shutdown()


@pytest.fixture
def page(browser, address):
    """A page on which any error, missing file or request for another site fails the test."""
    page, faults = browser.new_page(base_url=address), []

    def refuse(route):
        faults.append(route.request.url)
        route.abort()

    page.route(lambda url: not url.startswith(address), refuse)
    page.on("response", lambda answer: answer.status >= 400 and faults.append(answer.url))
    page.on("pageerror", lambda error: faults.append(error))
    yield page
    assert faults == []


def test_the_front_page_gives_the_verdicts_and_next_leads_through_the_course(page):
    page.set_viewport_size({"width": 360, "height": 700})
    page.goto("index.html")
    answers = [paper.verdict().answer.replace("'", "’") for paper in all_papers()]
    for text in ("Start with the first notebook", *answers):
        box = page.get_by_text(text).first.bounding_box()
        assert box["y"] + box["height"] < 1400, text
    assert "irislib compare" in page.locator("article").inner_text()
    assert page.locator("article img").first.evaluate("image => image.naturalWidth") > 0
    for notebook in SERIES:
        page.locator("a.right-next").click()
        expect(page).to_have_url(re.compile(f"{notebook.stem}.html"))
        expect(page.locator("details.solution")).to_have_count(len(solutions(notebook)))
    page.locator("a.left-prev").click()
    expect(page).to_have_url(re.compile(f"{SERIES[-2].stem}.html"))


def test_search_finds_a_notebook_and_a_function(page):
    for word, found in (("dartboard", "03_partition"), ("unwrap", "#irislib.segmentation.unwrap")):
        page.goto("index.html")
        page.locator(".search-button-field:visible").click()
        page.keyboard.type(f"{word}\n")
        expect(page.locator(f"ul.search a[href*='{found}']").first).to_be_visible()


def test_a_chapter_has_a_formula_an_explorer_a_folded_solution_and_a_download(page):
    (notebook,) = paths.NOTEBOOKS.glob("03_*.ipynb")
    page.goto(f"notebooks/{notebook.stem}.html")
    expect(page.locator("div.math mjx-mfrac").first).to_be_visible()
    expect(page.locator(".cell:has(img) + .note").first).to_contain_text("irislib lab")

    solution = page.locator("details.solution").first
    expect(solution.locator("pre")).to_be_hidden()
    solution.get_by_text("Solution").first.click()
    expect(solution.locator("pre")).to_be_visible()
    assert solution.locator("pre").inner_text().strip() == solutions(notebook)[0]

    with page.expect_download() as download:
        page.get_by_role("link", name="Download this notebook").click()
    assert download.value.suggested_filename == notebook.name
    assert download.value.path().read_bytes() == notebook.read_bytes()


def test_every_page_fits_a_dark_phone_and_draws_its_formulas(page):
    page.set_viewport_size(PHONE)
    page.emulate_media(color_scheme="dark")
    for path in [*SITE.glob("*.html"), *SITE.glob("[!_]*/*.html")]:
        page.goto(path.relative_to(SITE).as_posix())
        expect(page.locator(".math:not(:has(mjx-container))")).to_have_count(0)
        assert page.locator("mjx-merror").count() == 0, path
        assert page.evaluate("document.documentElement.scrollWidth") <= PHONE["width"], path
        if page.locator("article").count() and path.name != "search.html":
            expect(page.locator("p.install")).to_contain_text("%pip install")
        assert page.evaluate(SQUEEZED_CELLS) == [], path
        assert (
            page.locator("article img[alt$='.png'], article a:text-matches('[.]md$')").count() == 0
        ), path
        assert page.locator("html").get_attribute("data-theme") == "dark"
    page.locator("button.primary-toggle:visible").click()
    page.get_by_role("link", name="Bibliography").click()
    expect(page).to_have_url(re.compile("bibliography.html"))


@pytest.mark.parametrize(
    ("query", "first"),
    [
        *((term, "glossary") for term in ("EER", "false match", "Hamming distance", "ROC", "FNMR")),
        *((name, "datasets") for name in ("UPOL", "ubiris", "CASIA")),
    ],
)
def test_the_page_that_defines_a_term_is_found_first(page, query, first):
    page.goto(f"search.html?q={query}")
    expect(page.locator("ul.search a").first).to_have_attribute("href", re.compile(first))


def test_the_package_and_the_notebooks_can_be_downloaded(page):
    page.goto("downloads.html")
    for link, inside in [
        ("The package", "irislib/cli.py"),
        ("The notebooks alone", SERIES[0].name),
    ]:
        with page.expect_download() as download:
            page.get_by_role("link", name=link).click()
        names = zipfile.ZipFile(download.value.path()).namelist()
        assert any(name.endswith(inside) for name in names)


def test_every_function_says_what_it_returns_and_links_to_it(page):
    for path in SITE.glob("api/*.html"):
        page.goto(f"api/{path.name}")
        silent = page.locator("dl:is(.function, .method) > dt:not(:has(.sig-return))")
        assert silent.all_inner_texts() == []
    page.goto("api/irislib.html")
    for name, kind in {
        "verify": "Verification",
        "compare": "Comparison",
        "evaluate": "Result",
    }.items():
        entry = page.locator(f"dl:has(> [id='irislib.{name}'])")
        expect(entry.locator(".sig-return a")).to_have_attribute("href", re.compile(f"{kind}$"))
        expect(entry).to_contain_text("Returns")
    page.goto("api/irislib.evaluation.html")
    expect(page.locator("article")).to_contain_text("dataset, protocol, segmenter")


def test_on_github_the_book_gains_its_address_and_launch_buttons(tmp_path, monkeypatch):
    monkeypatch.setenv("GITHUB_REPOSITORY", "owner/name")
    build = runpy.run_path(str(ROOT / "book" / "build.py"))
    (tmp_path / "notebooks").mkdir()
    nbformat.write(
        nbformat.v4.new_notebook(
            cells=[nbformat.v4.new_markdown_cell("# A")],
            metadata=nbformat.read(SERIES[0], 4).metadata,
        ),
        tmp_path / "notebooks" / "a.ipynb",
    )
    (tmp_path / "index.md").write_text("# Title\n\n```{toctree}\nnotebooks/a\n```\n")
    with warnings.catch_warnings(action="ignore"):
        assert build["render"](tmp_path, tmp_path / "site")
    html = (tmp_path / "site" / "notebooks" / "a.html").read_text(encoding="utf-8")
    assert "colab.research.google.com/github/owner/name/blob/main/notebooks/a.ipynb" in html
    assert "%pip install git+https://github.com/owner/name" in html


def test_the_reference_has_every_public_name():
    pages = list(SITE.glob("api/*.html"))
    assert {"irislib", "irislib.evaluation.experiments"} <= {path.stem for path in pages}
    for path in pages:
        html = path.read_text(encoding="utf-8")
        for name in getattr(importlib.import_module(path.stem), "__all__", ()):
            assert re.search(rf'#(module-)?irislib[\w.]*\.{name}"', html), (path.stem, name)


@pytest.mark.filterwarnings("ignore::PendingDeprecationWarning")  # Sphinx's, about its extensions
@pytest.mark.parametrize(
    ("link", "sound"), [("#title", True), ("absent.md", False), ("index.md#absent", False)]
)
def test_a_broken_link_fails_the_build(link, sound, tmp_path):
    (tmp_path / "source").mkdir()
    (tmp_path / "source" / "index.md").write_text(f"# Title\n\n[A link]({link})\n")
    render = runpy.run_path(str(ROOT / "book" / "build.py"))["render"]
    assert render(tmp_path / "source", tmp_path / "site") is sound
