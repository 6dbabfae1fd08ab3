"""Accept or reject overlays one by one, and correct their circles."""

import time
from collections.abc import Callable, Sequence
from functools import partial
from html import escape
from pathlib import Path
from typing import NamedTuple

import ipywidgets as widgets
import matplotlib.pyplot as plt
import numpy as np
from matplotlib.figure import Figure

from irislib._support.arrays import Image
from irislib.datasets import Dataset, verdicts
from irislib.datasets.records import CIRCLE_COLUMNS, found_eye, image_key, record_of
from irislib.display import read_or_none
from irislib.display.explorer import Explorer
from irislib.display.eyes import show_eye
from irislib.errors import DatasetError, IrisError, ParameterError
from irislib.evaluation import review
from irislib.files import file_digest
from irislib.segmentation import Eye

GLANCE_SECONDS = 0.6
"""A click this soon after the picture changed was aimed at the one before."""

_STEP = 0.5  # of a slider, in pixels
_SLIDER = {
    "step": _STEP,
    "readout_format": ".1f",
    "continuous_update": False,
    "style": {"description_width": "7em"},
    "layout": {"width": "auto", "max_width": "50em"},
}
_BUTTON = {"layout": {"width": "6em"}}


class _Shown(NamedTuple):
    """The image on screen. With the sliders, this is all that a click depends on."""

    number: int
    sample: Dataset
    image: Image | None
    found: Eye | None
    """What the search gave, before any correction."""
    saved: Eye | None
    """The correction that stands."""


class Reviewer(Explorer):
    """An explorer with a verdict's buttons and a circle's sliders, at the first unreviewed image.

    Each verdict goes to `path` at once: by default ``reviews/<name>.csv`` in the data folder,
    where Table VIII and ``load_dataset(..., corrections=True)`` look for it.
    """

    def __init__(self, data: Dataset, eyes: Sequence[Eye | None], path: Path | None = None) -> None:
        self._data = data.subset(data.in_kfold)
        self._eyes = eyes
        self._path = path
        self._positions = np.flatnonzero(data.in_kfold)
        self._ids = self._data.samples["id"].tolist()
        self._ready_at = 0.0  # when the reader can have seen the picture
        self._repeat_until = 0.0  # until when a click is the second half of a double one
        self._loading = False  # whether the sliders are being set, which needs no redraw
        self.sliders = {
            name: widgets.FloatSlider(description=name.replace("_", " "), **_SLIDER)
            for name in CIRCLE_COLUMNS
        }
        files = self._files()
        seen = [at for at, _ in verdicts.history(self._data, files)]
        own = review.score(data, eyes, files)["verdict"]
        # An image with no eye is "wrong" before anybody has looked at it.
        is_waiting = (own == "unreviewed") | ~own.index.isin(seen)
        first = int(is_waiting.argmax()) + 1
        self._load(first)
        number = widgets.BoundedIntText(first, min=1, max=len(self._ids), description="image")
        self.search = widgets.Combobox(description="go to id", options=self._ids)
        super().__init__(self._overlay, {"number": number})
        self.search.observe(self._find, "value")
        for each in self.sliders.values():
            each.observe(lambda _: None if self._loading else self.redraw(), "value")
        actions: dict[str, Callable[[], str]] = {
            "Accept": partial(self._save, "right"),
            "Reject": partial(self._save, "wrong"),
            "Reset": self._reset,
            "Undo": self._undo,
        }
        self.buttons = {text: widgets.Button(description=text, **_BUTTON) for text in actions}
        for text, button in self.buttons.items():
            button.on_click(partial(self._click, actions[text]))
        # Side by side, all of it fits a laptop's screen. The message goes last, so that the
        # controls stay under the pointer when it changes.
        buttons = widgets.HBox([*self.buttons.values()])
        controls = [number, self.search, buttons, *self.sliders.values(), self.message]
        self.widget.children = [self.picture, widgets.VBox(controls, layout={"flex": "1 1 22em"})]
        self.widget.layout.flex_flow = "row wrap"

    def _files(self) -> list[Path]:
        return [self._path] if self._path else verdicts.own_files(self._data)

    def _load(self, number: int) -> None:
        at = number - 1  # the reader counts from 1
        sample = self._data.subset([at])
        row = sample.samples.iloc[0].to_dict()
        found = self._eyes[self._positions[at]]
        if row.get("corrected"):
            found = found_eye(row)
        saved = None
        if correction := verdicts.corrections(sample, self._path).get(0):
            saved = Eye(*verdicts.circles_of(correction))
        self._shown = _Shown(number, sample, read_or_none(sample, 0), found, saved)
        self._set_sliders(saved or found)

    def _set_sliders(self, eye: Eye | None) -> None:
        image = self._shown.image
        height, width = (100, 100) if image is None else image.shape[:2]
        side = min(height, width)
        self._placeholder = None
        if eye is None:  # offer two circles in the middle, for the reader to move
            middle = (width / 2, height / 2)
            eye = self._placeholder = Eye((*middle, side / 10), (*middle, side / 4))
        self._start = dict(zip(CIRCLE_COLUMNS, (*eye.pupil, *eye.limbus), strict=True))
        highest = (width, height, side) * 2
        self._loading = True
        for (name, value), most in zip(self._start.items(), highest, strict=True):
            # The range narrows last, or the browser would clip the old value and send that back.
            slider = self.sliders[name]
            slider.min = min(slider.min, value)
            slider.max = max(slider.max, value)
            slider.value = value
            slider.min = min(0, value)
            slider.max = max(most, value)
        self._loading = False

    def _eye(self) -> Eye:
        """The circles that the sliders give."""
        circles = {}
        for name, start in self._start.items():
            value = self.sliders[name].value
            # A mere touch snaps a slider to its nearest step, which is no move.
            circles[name] = value if abs(value - start) > _STEP / 2 else start
        try:
            return Eye(*verdicts.circles_of(circles))
        except ParameterError:
            raise ParameterError(
                "the pupil must lie inside the limbus, and have a size. Move a slider back."
            ) from None

    def _is_on(self, eye: Eye | None) -> bool:
        """Whether the sliders give this eye's circles."""
        if eye is None:
            return False
        return verdicts.gap(self._eye(), (eye.pupil, eye.limbus)) < verdicts.UNMOVED

    def _obstacle(self) -> str:
        """Why the circles on screen cannot be accepted, if they cannot."""
        if self._shown.image is None:
            return "The file cannot be read: reject it"
        if self._is_on(self._placeholder):
            return "No eye was found: place the circles, or reject it"
        return ""

    def _is_moved(self) -> bool:
        """Whether the circles on screen are the reader's, and not the search's."""
        return not self._obstacle() and not self._is_on(self._shown.found)

    def _overlay(self, number: int) -> Figure:
        if number != self._shown.number:
            self._load(number)
        shown = self._shown
        eye = self._eye()
        note = self._obstacle()
        eyes = [None if note else eye]
        sample_id = self._ids[number - 1]
        (verdict,) = review.score(shown.sample, eyes, self._files())["verdict"]
        if self.search.value != sample_id:
            self.search.value = ""  # so that the same id can be sought again
        if verdict == "unreviewed":
            shipped_file = review.recorded_file(self._data)
            (shipped,) = review.score(shown.sample, eyes, [shipped_file])["verdict"]
            if shipped != "unreviewed":
                verdict = f"model-labelled {shipped}"
        if self._is_on(shown.saved):
            note = "Corrected: Reset shows the circles that were found"
        elif self._is_moved():
            note = "Moved: Accept keeps these circles as a correction"
        figure, ax = plt.subplots(figsize=(4.6, 3.9), layout="none")
        figure.subplots_adjust(left=0, right=1, bottom=0, top=0.88)
        title = f"{sample_id}: {verdict} ({number} of {len(self._data)})\n{note}".strip()
        if shown.image is None:
            blank = np.full((3, 4), 220, np.uint8)
            show_eye(ax, blank, title=title)
        else:
            show_eye(ax, shown.image, eye, title=title)
        return figure

    def _frame(self) -> bytes:
        is_new = self.controls["number"].value != self._shown.number
        self._ready_at = float("inf")  # stays so if the drawing fails
        png = super()._frame()
        self._ready_at = time.monotonic() + (GLANCE_SECONDS if is_new else 0)
        return png

    def _click(self, action: Callable[[], str], _button: widgets.Button) -> None:
        if time.monotonic() < self._repeat_until:
            return  # the second half of a double click
        try:
            self.message.value = escape(action()) or self.message.value
        except (IrisError, OSError) as error:
            # Jupyter hides a callback's errors, and the verdict would pass for saved.
            self.message.value = f"<b>Not saved:</b> {escape(str(error))}"

    def _save(self, verdict: str) -> str:
        shown = self._shown
        eye = self._eye()
        obstacle = self._obstacle()
        sample = shown.sample.samples.iloc[0]
        sample_id = sample["id"]
        (digest,) = shown.sample.digests
        if time.monotonic() < self._ready_at:
            raise DatasetError("the picture was not yet on screen. Look, and click again.")
        if obstacle and verdict == "right":
            raise DatasetError(f"{obstacle}.")
        if shown.image is not None and file_digest(sample["path"]) != digest:
            raise DatasetError(f"{sample_id} has changed. Run the notebook again from its top.")
        moved = self._is_moved()
        before = record_of(shown.found) if moved else {}
        in_use = self._files()[-1]
        verdicts.record(in_use, sample_id, eye, verdict, **before, image=image_key(digest))
        self._after_saving(shown.number + 1)
        outcome = "corrected" if moved and verdict == "right" else verdict
        return f"Saved: {sample_id} is {outcome}."

    def _reset(self) -> str:
        self._set_sliders(self._shown.found)
        self.redraw()
        return ""

    def _undo(self) -> str:
        if self._is_moved() and not self._is_on(self._shown.saved):
            return "Nothing was undone: these circles are not saved. Accept or Reset them first."
        rows = verdicts.history(self._data, self._files())
        if not rows:
            return "There is no verdict on these images to take back."
        at, row = rows[-1]
        verdicts.undo(row["file"], row["line"])
        self._after_saving(at + 1)
        if row.get("found"):  # the circles were the reader's work, so they stay on screen
            self._set_sliders(Eye(*verdicts.circles_of(row)))
            self.redraw()
        return f"The verdict on {self._ids[at]} was taken back."

    def _find(self, _change: object) -> None:
        if self.search.value in self._ids:
            self._go_to(self._ids.index(self.search.value) + 1)
        elif self.search.value:
            self.message.value = escape(f"No image here has the id {self.search.value}.")

    def _after_saving(self, number: int) -> None:
        self._go_to(number)
        self._repeat_until = time.monotonic() + GLANCE_SECONDS

    def _go_to(self, number: int) -> None:
        # No image has the number 0, so even the same one is loaded again.
        self._shown = self._shown._replace(number=0)
        control = self.controls["number"]
        if control.value == min(number, control.max):
            self.redraw()  # the control will not change, and so will not ask for it
        control.value = number
