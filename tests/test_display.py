"""The display basics that every notebook uses."""

from base64 import b64decode
from io import BytesIO

import matplotlib as mpl
import matplotlib.pyplot as plt
import pandas as pd
import pytest
from IPython.core.interactiveshell import InteractiveShell
from IPython.utils.capture import capture_output
from nbconvert.filters import markdown2html

from irislib.datasets.synthetic import render
from irislib.display.explorer import choice, explorer, slider
from irislib.display.eyes import contact_sheet, show_eye
from irislib.display.style import save_chart
from irislib.display.tables import literal, show_table
from irislib.errors import ParameterError

mpl.use("agg")
AWKWARD = r"<b>*a_b*</b> $\nonsense$"


def line(slope, colour="red"):
    if slope == 5:
        raise ParameterError("<five> is too steep")
    figure, ax = plt.subplots(figsize=(2, 2))
    ax.plot([0, 1], [0, slope], color=colour)
    return figure


def test_an_explorer_redraws_and_leaves_no_figure_open():
    plt.close("all")
    view = explorer(line, slope=slider(1, 0, 5), colour=choice(["red", "blue"]))
    first = view.picture.value
    view.controls["colour"].value = "blue"
    assert view.picture.value != first
    view.controls["colour"].value = "red"
    assert view.picture.value == first
    assert not plt.get_fignums()


def test_an_explorers_saved_picture_has_a_caption_above_the_live_one():
    view = explorer(line, slope=slider(1, 0, 5))
    saved = plt.imread(BytesIO(b64decode(view._repr_mimebundle_()["image/png"])))
    live = plt.imread(BytesIO(view.picture.value))
    assert (saved[-len(live) :] == live).all()
    assert saved[: -len(live)].min() < 0.6


def test_an_explorer_hides_no_error():
    with pytest.raises(ParameterError):
        explorer(line, slope=slider(5, 0, 5))
    view = explorer(line, slope=slider(1, 0, 5))
    view.controls["slope"].value = 5
    assert "&lt;five&gt; is too steep" in view.message.value
    view.controls["slope"].value = 2
    assert not view.message.value


@pytest.mark.parametrize("size", [(240, 180), (1200, 900)])
def test_circles_are_drawn_in_the_pixels_of_the_image(size):
    image, eye = render(1, 1, size=size)
    figure, ax = plt.subplots()
    show_eye(ax, image, eye, mask=True)
    assert [(*patch.center, patch.radius) for patch in ax.patches] == [eye.pupil, eye.limbus]
    assert ax.images[0].get_extent() == [-0.5, size[0] - 0.5, size[1] - 0.5, -0.5]
    plt.close(figure)


def test_a_contact_sheet_takes_failures_and_any_title():
    image, eye = render(1, 1)
    figure = contact_sheet([image, image[..., 0], None], [eye, None, None], [AWKWARD] * 3)
    figure.canvas.draw()  # mathtext would raise here
    assert [len(ax.images) for ax in figure.axes] == [1, 1, 0, 0]
    plt.close(figure)
    with pytest.raises(ParameterError, match="2 titles"):
        contact_sheet([image], titles=["a", "b"])


def test_charts_are_saved_only_when_there_is_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    figure = line(1)
    save_chart(figure, "", "nowhere")
    save_chart(figure, "run", "line")
    plt.close(figure)
    assert list(tmp_path.rglob("*.png")) == [tmp_path / "run" / "charts" / "line.png"]


def test_a_table_shows_every_row_and_keeps_text_as_text():
    InteractiveShell.instance()
    with capture_output() as shown:
        show_table(pd.DataFrame({"label": [AWKWARD] * 200, "rate": [1 / 3] * 199 + [None]}))
    InteractiveShell.clear_instance()
    html = shown.outputs[0].data["text/html"]
    assert "<b>" not in html
    assert html.count("&lt;b&gt;") == 200
    assert html.count("<td>0.33</td>") == 199


def test_literal_text_is_not_markdown():
    html = markdown2html(literal(AWKWARD + " [link](x)"))
    assert not any(tag in html for tag in ("<b>", "<em>", "<a "))
    assert "nonsense" in html
