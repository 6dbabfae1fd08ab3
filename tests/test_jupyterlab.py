"""The widgets as a reader meets them: in ``irislib lab``, in a browser."""

import json
import os
import shutil
import subprocess
import sys
import time

import nbformat
import pytest
from nbformat.v4 import new_code_cell, new_notebook
from PIL import Image
from playwright.sync_api import expect

from irislib.datasets import render
from irislib.datasets.verdicts import read_rows
from irislib.files import atomic_write

PATIENCE_MS = 240_000  # a first run compiles the loops, perhaps beside other tests
START = """
import irislib
from irislib import course, pipeline
from irislib.papers.arp_sdh import partition_explorer
data = irislib.load_dataset("synthetic").subset(range(6))
"""
EXPLORER = 'partition_explorer(course.examples(data, "auto"), irislib.ArpSdh())'
REVIEWER = "course.Reviewer(data, pipeline.segment_all(data))"
NO_GLANCE = "course.reviewer.GLANCE_SECONDS = 0"  # so that a test may click at once
PROGRESS = """
import time
from joblib import parallel_config
from irislib._support import parallel
with parallel_config(n_jobs=1):
    slow = list(parallel.run(time.sleep, [0.4] * 10, "Dawdling"))
"""
OPEN_ALONE = """async path => {
    const app = window.jupyterapp;
    await app.restored;
    for (const open of [...app.shell.widgets("main")]) open.dispose();
    const [earlier] = app.serviceManager.sessions.running();  // its kernel has done the imports
    const kernel = earlier && {id: earlier.kernel.id};
    const panel = await app.commands.execute("docmanager:open", {path, kernel});
    await panel.context.ready;
    await panel.sessionContext.ready;
    void app.commands.execute("notebook:run-all-cells");
}"""


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    """The folder in which the server starts."""
    return tmp_path_factory.mktemp("home")


@pytest.fixture(scope="module")
def page(home, browser):
    """One JupyterLab for all the tests, since it takes seconds to start and to load."""
    folders = ("JUPYTER_RUNTIME_DIR", "JUPYTER_CONFIG_DIR", "JUPYTER_DATA_DIR", "IPYTHONDIR")
    environment = os.environ | {name: str(home / name) for name in (*folders, "IRISLIB_DATA")}
    environment.pop("TQDM_DISABLE", None)
    command = [sys.executable, "-m", "irislib", "lab", "--no-browser", "--allow-root"]
    command += ["--ip=127.0.0.1", "--port=0", "--expose-app-in-browser"]
    with subprocess.Popen(command, cwd=home, env=environment) as server:
        try:
            # The server writes its page of directions after the file that holds its address.
            runtime = home / "JUPYTER_RUNTIME_DIR"
            for _ in range(PATIENCE_MS // 200):
                if any(runtime.glob("*.html")) or server.poll() is not None:
                    break
                time.sleep(0.2)
            about = json.loads(next(runtime.glob("jpserver-*.json")).read_bytes())
            page = browser.new_page()
            page.set_default_timeout(PATIENCE_MS)
            page.goto(f"{about['url']}lab?token={about['token']}")
            yield page
        finally:
            server.terminate()


@pytest.fixture
def lab(home, page, tmp_path):
    """A function that opens a notebook of some cells, runs them all, and returns its file."""

    def run(*cells):
        kernel = {"kernelspec": {"name": "python3", "display_name": "Python 3"}}
        notebook = new_notebook(cells=[*map(new_code_cell, (START, *cells))], metadata=kernel)
        file = home / "irislib-notebooks" / f"{tmp_path.name}.ipynb"
        nbformat.write(notebook, file)
        page.set_viewport_size({"width": 1200, "height": 1600})
        page.wait_for_function("window.jupyterapp !== undefined")
        page.evaluate(OPEN_ALONE, file.name)
        return file

    shutil.rmtree(home / "IRISLIB_DATA" / "reviews", ignore_errors=True)
    return run


def click(page, name, answer):
    page.get_by_role("button", name=name).click()
    expect(page.locator(".widget-html-content")).to_contain_text(answer, timeout=PATIENCE_MS)


def test_neither_a_double_click_nor_a_typed_number_judges_an_unseen_picture(lab, page, home):
    # Longer than in use, so that a busy machine cannot make the second click look deliberate.
    lab("course.reviewer.GLANCE_SECONDS = 3", REVIEWER)
    accept, number = page.get_by_role("button", name="Accept"), page.locator("input[type=number]")
    refused = page.get_by_text("the picture was not yet on screen")

    def judged():
        file = home / "IRISLIB_DATA" / "reviews" / "synthetic.csv"
        return [row["id"] for row in read_rows(file)]

    accept.wait_for()
    page.wait_for_timeout(3100)
    accept.dblclick()
    page.get_by_text("Saved: 1/1/1 is right").wait_for()
    page.wait_for_timeout(1000)
    assert refused.count() == 0
    assert judged() == ["1/1/1"]

    page.wait_for_timeout(3100)
    page.get_by_role("button", name="Undo").click()
    page.get_by_text("taken back").wait_for()
    page.wait_for_timeout(3100)
    number.click(click_count=3)
    page.keyboard.type("4")
    page.get_by_role("button", name="Reject").click()
    refused.wait_for()
    assert judged() == []

    page.wait_for_timeout(3100)
    accept.click()
    page.get_by_text("Saved: 1/1/4 is right").wait_for()
    assert judged() == ["1/1/4"]


def test_a_correction_survives_a_restart_can_be_undone_and_is_evaluated(lab, page):
    count = 'print("corrected:", irislib.load_dataset("synthetic", corrections=True).samples'
    count += '.filter(["pupil_x"]).count().sum())'
    evaluate = 'whole = irislib.load_dataset("synthetic", corrections=True).subset(range(12))\n'
    evaluate += "print(irislib.evaluate(whole, irislib.IrisCode()))"
    lab(NO_GLANCE, REVIEWER, count, evaluate)

    def restart(corrected):
        page.evaluate("window.jupyterapp.shell.currentWidget.sessionContext.restartKernel()")
        page.evaluate("window.jupyterapp.commands.execute('notebook:run-all-cells')")
        page.get_by_text(f"corrected: {corrected}").wait_for()

    page.get_by_text("segmenter auto").wait_for()
    for handle in page.locator(".noUi-handle").all():
        handle.click()
    click(page, "Accept", "1/1/1 is right")
    page.locator("input[list]").fill("1/1/1")
    expect(page.locator("input[type=number]")).to_have_value("1")
    page.locator(".noUi-handle").nth(2).focus()
    for _ in range(6):
        page.keyboard.press("ArrowRight")
    click(page, "Accept", "1/1/1 is corrected")
    restart(corrected=1)
    page.get_by_text("synthetic, kfold, segmenter listed circles, or auto").wait_for()
    expect(page.locator("input[type=number]")).to_have_value("2")
    click(page, "Undo", "1/1/1 was taken back")
    restart(corrected=0)


def test_a_broken_file_and_a_smaller_picture_leave_the_circles_where_they_were(lab, page, tmp_path):
    for label, size in [("a", (640, 480)), ("b", (240, 180))]:
        atomic_write(tmp_path / "eyes" / label / "1.png", label.encode())
        Image.fromarray(render(1, 1, size=size)[0]).save(tmp_path / "eyes" / label / "2.png")
    lab(f"data = irislib.load_dataset({str(tmp_path / 'eyes')!r})", NO_GLANCE, REVIEWER)
    page.set_viewport_size({"width": 1366, "height": 650})

    click(page, "Accept", "The file cannot be read")
    click(page, "Reject", "a/1.png is wrong")
    for sample_id in ["b/2.png", "a/2.png", "b/2.png"]:
        page.locator("input[list]").fill(sample_id)
        click(page, "Accept", f"{sample_id} is right")

    page.locator("input[list]").fill("c/1.png")
    message, picture = (
        page.get_by_text("No image here has the id"),
        page.locator("img.widget-image"),
    )
    picture.evaluate("picture => picture.scrollIntoView({block: 'center'})")
    for part in (message, picture):
        expect(part).to_be_in_viewport(ratio=0.99, timeout=30_000)


def test_a_slider_redraws_and_the_saved_notebook_reopens_with_a_picture(lab, page):
    file = lab(PROGRESS, EXPLORER)
    bar = page.locator(".jp-OutputArea-output", has_text="Dawdling")
    bar.wait_for()
    handle, picture = page.locator(".noUi-handle").first, page.locator("img.widget-image")
    handle.wait_for()
    expect(bar).to_have_count(0)
    expect(picture).not_to_have_js_property("naturalWidth", 0, timeout=PATIENCE_MS)
    source, before = picture.get_attribute("src"), pixels(picture)
    handle.focus()
    page.keyboard.press("ArrowRight")

    expect(picture).not_to_have_attribute("src", source, timeout=PATIENCE_MS)
    assert pixels(picture) != before
    assert page.locator(".jp-RenderedText[data-mime-type$='stderr']").count() == 0

    page.evaluate("window.jupyterapp.commands.execute('docmanager:save')")
    page.evaluate("window.jupyterapp.serviceManager.sessions.shutdownAll()")
    page.reload()
    page.locator(".jp-RenderedImage img").wait_for()
    assert page.get_by_text("Error displaying widget").count() == 0
    saved = nbformat.read(file, as_version=4)
    assert "Dawdling" not in str(saved.cells[1].outputs)


def pixels(picture):
    return picture.evaluate("async img => (await fetch(img.src)).text()")
