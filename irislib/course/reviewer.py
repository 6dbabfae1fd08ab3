"""Judge overlays one by one, and correct their circles."""

import time
from collections.abc import Callable, Sequence
from functools import partial
from html import escape
from pathlib import Path

import ipywidgets as widgets
import matplotlib.pyplot as plt
from matplotlib.figure import Figure

from irislib.datasets import Dataset, verdicts
from irislib.datasets.records import CIRCLE_COLUMNS, record_of
from irislib.display.explorer import Explorer
from irislib.display.eyes import show_eye
from irislib.errors import DatasetError, IrisError, ParameterError
from irislib.evaluation import review
from irislib.segmentation import Eye

GLANCE_SECONDS = 0.6
"""A click this soon after the picture changed was aimed at the one before."""


class Reviewer(Explorer):
    """An explorer with a verdict's buttons and a circle's sliders, at the first unreviewed image.

    Each verdict goes to `path` at once: by default ``reviews/<name>.csv`` in the data folder,
    where Table VIII and ``load_dataset(..., corrections=True)`` look for it.
    """

    def __init__(self, data: Dataset, eyes: Sequence[Eye | None], path: Path | None = None) -> None:
        self._data, self._eyes, self._path = data, eyes, path or review.own_file(data)
        self._positions = list(data.samples.index[data.in_kfold])
        own, seen = review.score(data, eyes, [self._path]), review.read_verdicts(self._path)["id"]
        waiting = (own["verdict"] == "unreviewed") | ~own["id"].isin(seen)
        self.sliders = {
            name: widgets.FloatSlider(
                description=name.replace("_", " "),
                step=0.5,
                readout_format=".1f",
                continuous_update=False,
                style={"description_width": "7em"},
                layout={"width": "auto", "max_width": "50em"},
            )
            for name in CIRCLE_COLUMNS
        }
        self._shown, self._ready_at, self._repeat_until, self._loading = 0, 0.0, 0.0, False
        first = int(waiting.to_numpy().argmax()) + 1
        number = widgets.BoundedIntText(first, min=1, max=len(own), description="image")
        super().__init__(self._overlay, {"number": number})
        for each in self.sliders.values():
            each.observe(lambda _: None if self._loading else self.redraw(), "value")
        actions: dict[str, Callable[[], str]] = {
            "Accept": partial(self._judge, "right"),
            "Reject": partial(self._judge, "wrong"),
            "Undo": self._undo,
        }
        self.buttons = {text: widgets.Button(description=text) for text in actions}
        for text, button in self.buttons.items():
            button.on_click(partial(self._click, actions[text]))
        buttons = widgets.Box(list(self.buttons.values()), layout={"flex_flow": "row wrap"})
        # The message goes last, so that the controls stay under the pointer when it changes.
        below = buttons, *self.sliders.values(), self.message
        self.widget.children = (self.widget.children[0], self.picture, *below)

    def _overlay(self, number: int) -> Figure:
        position = self._positions[number - 1]
        sample = self._data.subset([position])
        image = sample.image(0)
        if number != self._shown:
            self._load_circles(position, *image.shape[:2])
        self._shown, eye = number, self._eye()
        own = review.score(sample, [eye], [self._path]).iloc[0]
        title = f"{own['id']}: {own['verdict']} ({number} of {len(self._positions)})"
        if self._eyes[position] is None:
            title += "\nNo eye was found: move these circles onto it, or reject it"
        elif self._moved():
            title += "\nMoved: Accept keeps these circles as a correction"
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
        eye = self._eyes[position] or Eye((*middle, side / 10), (*middle, side / 4))
        if saved := review.corrections(self._data, self._path).get(position):
            eye = verdicts.circles_of(saved)
        self._loading = True
        for each, value, most in zip(
            self.sliders.values(), (*eye.pupil, *eye.limbus), (width, height, side) * 2, strict=True
        ):
            with each.hold_trait_notifications():
                each.min, each.max, each.value = min(0, value), max(most, value), value
        self._loading = False

    def _eye(self) -> Eye:
        try:
            return verdicts.circles_of({name: each.value for name, each in self.sliders.items()})
        except ParameterError:
            raise ParameterError(
                "the pupil must lie inside the limbus, and have a size. Move a slider back."
            ) from None

    def _moved(self) -> bool:
        found, eye = self._eyes[self._positions[self._shown - 1]], self._eye()
        return not found or max(found.pupil.gap(eye.pupil), found.limbus.gap(eye.limbus)) > 0.05

    def _click(self, action: Callable[[], str], _button: widgets.Button) -> None:
        if time.monotonic() < self._repeat_until:
            return  # the second half of a double click
        try:
            self.message.value = escape(action())
        except (IrisError, OSError) as error:
            # Jupyter hides a callback's errors, and the verdict would pass for saved.
            self.message.value = f"<b>Not saved:</b> {escape(str(error))}"

    def _judge(self, verdict: str) -> str:
        position, moved = self._positions[self._shown - 1], self._moved()
        if time.monotonic() < self._ready_at:
            raise DatasetError("the picture was not yet on screen. Look, and click again.")
        sample_id, correction = self._data.samples["id"][position], {}
        if moved:
            correction = record_of(self._eyes[position])
            correction["image"] = verdicts.image_key(self._data, position)
        review.record(self._path, sample_id, self._eye(), verdict, **correction)
        self._go_to(self._shown + 1)
        return f"Saved: {sample_id} is {'corrected' if moved and verdict == 'right' else verdict}."

    def _undo(self) -> str:
        ids = self._data.samples["id"][self._positions].str.strip().tolist()
        last = review.read_verdicts(self._path)["id"].tolist()[-1:]
        if not last or last[0] not in ids:
            return "There is no verdict on these images to take back."
        review.undo(self._path)
        self._go_to(ids.index(last[0]) + 1)
        return f"The verdict on {last[0]} was taken back."

    def _go_to(self, number: int) -> None:
        control, self._shown = self.controls["number"], 0
        if control.value == min(number, control.max):
            self.redraw()
        control.value = number
        self._repeat_until = time.monotonic() + GLANCE_SECONDS
