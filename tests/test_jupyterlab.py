"""An explorer, as a reader meets it: in JupyterLab, in a browser."""

import json
import os
import subprocess
import sys
import time

import nbformat
import pytest
from playwright.sync_api import expect

from irislib import paths

NOTEBOOK = "03_partition.ipynb"
PATIENCE_MS = 240_000  # a first run compiles the loops, perhaps beside other tests


@pytest.fixture
def lab(tmp_path):
    """The address of the notebook, up to its explorer, in a JupyterLab on loopback."""
    notebook = nbformat.read(paths.NOTEBOOKS / NOTEBOOK, as_version=4)
    last = next(n for n, cell in enumerate(notebook.cells) if "explorer(\n" in cell.source)
    notebook.cells = [cell for cell in notebook.cells[: last + 1] if cell.cell_type == "code"]
    nbformat.write(notebook, tmp_path / NOTEBOOK)
    folders = ("JUPYTER_RUNTIME_DIR", "JUPYTER_CONFIG_DIR", "JUPYTER_DATA_DIR", "IPYTHONDIR")
    environment = os.environ | {name: str(tmp_path / name) for name in folders}
    options = [
        "--no-browser",
        "--allow-root",
        "--ip=127.0.0.1",
        "--port=0",
        "--expose-app-in-browser",
        "--LabApp.news_url=None",
        "--LabApp.extension_manager=readonly",
        "--LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate",
    ]
    command = [sys.executable, "-m", "jupyterlab", *options]
    with subprocess.Popen(command, cwd=tmp_path, env=environment) as server:
        try:
            # The server writes its page of directions after the file that holds its address.
            runtime = tmp_path / "JUPYTER_RUNTIME_DIR"
            for _ in range(PATIENCE_MS // 200):
                if any(runtime.glob("*.html")) or server.poll() is not None:
                    break
                time.sleep(0.2)
            about = json.loads(next(runtime.glob("jpserver-*.json")).read_bytes())
            yield f"{about['url']}lab/tree/{NOTEBOOK}?token={about['token']}"
        finally:
            server.terminate()


def test_moving_a_slider_changes_the_picture(browser, lab):
    page = browser.new_page(viewport={"width": 1200, "height": 2400})
    page.set_default_timeout(PATIENCE_MS)
    page.goto(lab)
    page.get_by_text("| Idle").wait_for()
    page.evaluate("window.jupyterapp.commands.execute('notebook:run-all-cells')")

    handle, picture = page.locator(".noUi-handle").first, page.locator("img.widget-image")
    handle.wait_for()
    expect(picture).not_to_have_js_property("naturalWidth", 0, timeout=PATIENCE_MS)
    source, before = picture.get_attribute("src"), pixels(picture)
    handle.focus()
    page.keyboard.press("ArrowRight")

    expect(picture).not_to_have_attribute("src", source, timeout=PATIENCE_MS)
    assert pixels(picture) != before
    assert page.locator(".jp-RenderedText[data-mime-type$='stderr']").count() == 0


def pixels(picture):
    return picture.evaluate("async img => (await fetch(img.src)).text()")
