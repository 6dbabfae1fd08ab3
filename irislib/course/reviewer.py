"""Judge overlays one by one, and correct their circles."""

import time
from collections.abc import Callable, Sequence
from functools import partial
from html import escape
from pathlib import Path

import ipywidgets as widgets
import matplotlib.pyplot as plt
from matplotlib.figure import Figure

from irislib.datasets import Dataset
from irislib.datasets.sheets import CIRCLE_COLUMNS
from irislib.display.explorer import Explorer
from irislib.display.eyes import show_eye
from irislib.errors import DatasetError, IrisError
from irislib.evaluation import corrections, review
from irislib.segmentation import Eye

GLANCE_SECONDS = 0.6
"""A click this soon after the picture changed was aimed at the one before."""


class Reviewer(Explorer):
    """An explorer with a verdict's buttons and a circle's sliders, at the first unreviewed image.

    Each verdict goes to `path` at once: by default ``reviews/<name>.csv`` in the data folder,
    where Table VIII looks for it. Saved circles go to the listing `listing`, beside it.
    """

    def __init__(self, data: Dataset, eyes: Sequence[Eye | None], path: Path | None = None) -> None:
        self._data, self._eyes, self._path = data, eyes, path or review.own_file(data)
        self.listing = self._path.with_stem(f"{self._path.stem}-circles")
        self._positions = list(data.samples.index[data.in_kfold])
        self._saved = corrections.read(data, self.listing)
        self._judged: list[int] = []
        own = review.score(data, eyes, [self._path])["verdict"]
        first = int((own == "unreviewed").to_numpy().argmax()) + 1
        self.sliders = {
            name: widgets.FloatSlider(
                description=name.replace("_", " "),
                step=0.5,
                readout_format=".1f",
                continuous_update=False,
            )
            for name in CIRCLE_COLUMNS
        }
        self._shown, self._ready_at, self._loading = 0, 0.0, False
        number = widgets.BoundedIntText(first, min=1, max=len(own), description="image")
        super().__init__(self._overlay, {"number": number})
        for each in self.sliders.values():
            each.observe(lambda _: None if self._loading else self.redraw(), "value")
        actions: dict[str, Callable[[], str]] = {
            "Accept": partial(self._judge, "right"),
            "Reject": partial(self._judge, "wrong"),
            "Undo": self._undo,
            "Save circles": self._save_circles,
        }
        self.buttons = {text: widgets.Button(description=text) for text in actions}
        for text, button in self.buttons.items():
            button.on_click(partial(self._click, actions[text]))
        rows = (self.buttons.values(), self.sliders.values())
        boxes = (widgets.Box(list(row), layout={"flex_flow": "row wrap"}) for row in rows)
        # The message goes last, so that the buttons stay under the pointer when it changes.
        self.widget.children = (self.widget.children[0], self.picture, *boxes, self.message)

    def _overlay(self, number: int) -> Figure:
        position = self._positions[number - 1]
        sample = self._data.subset([position])
        image = sample.image(0)
        if number != self._shown:
            self._load_circles(position, *image.shape[:2])
        self._shown, eye = number, self._eye()
        own = review.score(sample, [eye], [self._path]).iloc[0]
        title = f"{own['id']}: {own['verdict']} ({number} of {len(self._positions)})"
        if self._eyes[position] is None and position not in self._saved:
            title += "\nNo eye was found: these circles are only a start"
        figure, ax = plt.subplots(figsize=(4.6, 3.9), layout="none")
        figure.subplots_adjust(left=0, right=1, bottom=0, top=0.88)
        show_eye(ax, image, eye, title=title)
        return figure

    def _frame(self) -> bytes:
        before, self._ready_at = self._shown, float("inf")  # stays so if the drawing fails
        png = super()._frame()
        self._ready_at = time.monotonic() + GLANCE_SECONDS * (self._shown != before)
        return png

    def _load_circles(self, position: int, height: int, width: int) -> None:
        middle, side = (width / 2, height / 2), min(height, width)
        start = Eye((*middle, side / 10), (*middle, side / 4))
        eye = self._saved.get(position) or self._eyes[position] or start
        self._loading = True
        for each, value, most in zip(
            self.sliders.values(), (*eye.pupil, *eye.limbus), (width, height, side) * 2, strict=True
        ):
            with each.hold_trait_notifications():
                each.min, each.max, each.value = min(0, value), max(most, value), value
        self._loading = False

    def _eye(self) -> Eye:
        numbers = [each.value for each in self.sliders.values()]
        return Eye(numbers[:3], numbers[3:])

    def _click(self, action: Callable[[], str], _button: widgets.Button) -> None:
        try:
            if time.monotonic() < self._ready_at:
                raise DatasetError("the picture was not yet on screen. Look, and click again.")
            self.message.value = escape(action())
        except (IrisError, OSError) as error:
            # Jupyter hides a callback's errors, and the verdict would pass for saved.
            self.message.value = f"<b>Not saved:</b> {escape(str(error))}"

    def _judge(self, verdict: str) -> str:
        sample_id = self._data.samples["id"][self._positions[self._shown - 1]]
        review.record(self._path, sample_id, self._eye(), verdict)
        self._judged.append(self._shown)
        self._go_to(self._shown + 1)
        return f"Saved: {sample_id} is {verdict}."

    def _undo(self) -> str:
        if not self._judged:
            return "You have given no verdict here yet."
        review.undo(self._path)
        self._go_to(self._judged.pop())
        return "The last verdict was taken back."

    def _save_circles(self) -> str:
        position = self._positions[self._shown - 1]
        corrections.save(self._data, self.listing, position, self._eye())
        self._saved[position] = self._eye()
        return f"Saved. To use your circles, load the data set {self.listing}"

    def _go_to(self, number: int) -> None:
        control = self.controls["number"]
        if control.value == min(number, control.max):
            self.redraw()
        control.value = number
        self._ready_at = max(self._ready_at, time.monotonic() + GLANCE_SECONDS)
