"""Controls that redraw a picture.

``ipywidgets.interact`` can stall a headless run and swallows errors. Here a callback only replaces
the bytes of an image, and the first frame is saved as a plain picture for readers with no kernel.
"""

from base64 import b64encode
from collections.abc import Callable, Iterable
from functools import partial
from html import escape
from io import BytesIO
from itertools import count
from typing import Self

import ipywidgets as widgets
import matplotlib.pyplot as plt
from matplotlib.figure import Figure
from PIL import ImageDraw, ImageOps
from PIL.PngImagePlugin import PngImageFile, PngInfo

from irislib.errors import IrisError
from irislib_jupyter import CAPTION, WIDGET_VIEW


class Explorer:
    """What `explorer` returns. End a cell with it to show it.

    Attributes
    ----------
    controls : dict of widgets, by the name of the argument that each sets
    picture : the image widget, whose ``value`` is the current PNG
    message : says why the latest redraw failed, if it did
    widget : the box that holds them all
    """

    def __init__(self, draw: Callable[..., Figure], controls: dict[str, widgets.Widget]) -> None:
        self._draw = draw
        self.controls = controls
        self.picture = widgets.Image(
            value=self._frame(),
            format="png",
            layout={"max_width": "100%", "align_self": "flex-start"},
        )
        self.message = widgets.HTML()
        self._panel = widgets.Box([*controls.values()], layout={"flex_flow": "row wrap"})
        self.widget = widgets.VBox([self._panel, self.message, self.picture])
        for name, control in controls.items():
            control.description = control.description or name.replace("_", " ")
            control.style.description_width = "initial"
            control.observe(self.redraw, "value")

    def redraw(self, _change: object = None) -> None:
        """Draw again with the controls' present values."""
        try:
            self.picture.value = self._frame()
            self.message.value = ""
        except Exception as error:
            # Jupyter hides a callback's errors, and the old picture would pass for the new one.
            self.message.value = f"<b>Not redrawn:</b> {escape(str(error))}"
            if not isinstance(error, IrisError):
                raise

    def with_steps(self, name: str) -> Self:
        """Add Previous and Next buttons to one of its `choice` controls."""
        control = self.controls[name]

        def step(by: int, _button: widgets.Button) -> None:
            control.index = (control.index + by) % len(control.options)

        for text, by in (("Previous", -1), ("Next", 1)):
            button = widgets.Button(description=text)
            button.on_click(partial(step, by))
            self._panel.children += (button,)
        return self

    def _frame(self) -> bytes:
        figure = self._draw(**{name: control.value for name, control in self.controls.items()})
        plt.close(figure)
        png = BytesIO()
        figure.savefig(png, format="png", pil_kwargs={"compress_level": 3})
        return png.getvalue()

    def _repr_mimebundle_(self, **_: object) -> dict[str, object]:
        # A viewer shows just one of these, so the picture must carry its own caption.
        frame = PngImageFile(BytesIO(self.picture.value))
        notes = PngInfo()
        for key, text in frame.text.items():  # `make test` compares figures by these
            notes.add_text(key, text)
        still = ImageOps.expand(frame, (0, 24, 0, 0), "white")
        ImageDraw.Draw(still).text((4, 3), CAPTION, "dimgrey", font_size=14)
        png = BytesIO()
        still.save(png, "png", pnginfo=notes)
        picture = b64encode(png.getvalue()).decode("ascii")
        view = {"version_major": 2, "version_minor": 0, "model_id": self.widget.model_id}
        return {WIDGET_VIEW: view, "text/plain": CAPTION, "image/png": picture}


def explorer(draw: Callable[..., Figure], **controls: widgets.Widget) -> Explorer:
    """Show ``draw(**values)``, and draw it again whenever a control changes.

    Parameters
    ----------
    draw
        Takes each control's value by name and returns a figure, without showing it.
    controls
        From `slider` or `choice`, or any widget that has a ``value`` and a ``description``.
    """
    return Explorer(draw, controls)


def slider(
    value: float, low: float, high: float, step: float = 1, label: str = ""
) -> widgets.Widget:
    """A slider that reports when it is let go; of whole numbers if all four numbers are."""
    whole = all(isinstance(number, int) for number in (value, low, high, step))
    kind = widgets.IntSlider if whole else widgets.FloatSlider
    # Wide enough that a pointer can reach each of a hundred values.
    options = {"description": label, "continuous_update": False, "layout": {"width": "30em"}}
    return kind(value, min=low, max=high, step=step, **options)


def choice(options: Iterable[object], label: str = "") -> widgets.Widget:
    """A drop-down list of values or of (text, value) pairs, with the first chosen."""
    as_wide_as_its_text = {"width": "max-content", "max_width": "98%"}
    return widgets.Dropdown(options=list(options), description=label, layout=as_wide_as_its_text)


def position_choice(names: Iterable[str]) -> widgets.Widget:
    """A drop-down list of names, whose value is the position of the chosen one."""
    return choice(zip(names, count()))
