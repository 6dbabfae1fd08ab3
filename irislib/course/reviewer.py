"""Accept or reject overlays one by one."""

from collections.abc import Sequence
from functools import partial
from html import escape
from pathlib import Path

import ipywidgets as widgets
import matplotlib.pyplot as plt
from matplotlib.figure import Figure

from irislib.datasets import Dataset
from irislib.display.explorer import Explorer
from irislib.display.eyes import show_eye
from irislib.errors import DatasetError, IrisError
from irislib.evaluation import review
from irislib.images import read_image
from irislib.segmentation import Eye


class Reviewer(Explorer):
    """An explorer with Accept and Reject buttons, which opens at the first unreviewed image.

    Each verdict goes to `path` at once: by default ``reviews/<name>.csv`` in the data folder,
    where Table VIII looks for it.
    """

    def __init__(self, data: Dataset, eyes: Sequence[Eye | None], path: Path | None = None) -> None:
        self._data, self._eyes, self._path = data, eyes, path or review.own_file(data)
        own = review.score(data, eyes, [self._path])
        self._verdicts = dict(zip(own["id"], own["verdict"], strict=True))
        ids = data.samples["id"]
        self._positions = [p for p in ids.index[data.in_kfold] if eyes[p] is not None]
        if not self._positions:
            raise DatasetError(f"No eye was found in {data.name}, so there is nothing to review.")
        waiting = (
            number
            for number, position in enumerate(self._positions, 1)
            if self._verdicts[ids[position]] == "unreviewed"
        )
        number = widgets.BoundedIntText(
            next(waiting, 1), min=1, max=len(self._positions), description="image"
        )
        super().__init__(self._overlay, {"number": number})
        self.buttons = {
            "right": widgets.Button(description="Accept", icon="check"),
            "wrong": widgets.Button(description="Reject", icon="times"),
        }
        for verdict, button in self.buttons.items():
            button.on_click(partial(self._judge, verdict))
        self.widget.children += (widgets.HBox(list(self.buttons.values())),)

    def _sample(self, number: int) -> tuple[str, Path, Eye]:
        position = self._positions[number - 1]
        sample, eye = self._data.samples.loc[position], self._eyes[position]
        assert eye is not None
        return str(sample["id"]), Path(str(sample["path"])), eye

    def _overlay(self, number: int) -> Figure:
        sample_id, path, eye = self._sample(number)
        figure, ax = plt.subplots(figsize=(4.6, 3.7), layout="none")
        figure.subplots_adjust(left=0, right=1, bottom=0, top=0.92)
        title = f"{sample_id}: {self._verdicts[sample_id]} ({number} of {len(self._positions)})"
        show_eye(ax, read_image(path), eye, title=title)
        return figure

    def _judge(self, verdict: str, _button: widgets.Button) -> None:
        number = self.controls["number"]
        sample_id, _, eye = self._sample(number.value)
        try:
            review.record(self._path, sample_id, eye, verdict)
        except (IrisError, OSError) as error:
            # Jupyter hides a callback's errors, and the verdict would pass for saved.
            self.message.value = f"<b>Not saved:</b> {escape(str(error))}"
            return
        self._verdicts[sample_id] = verdict
        if number.value < number.max:
            number.value += 1
        else:
            self.redraw()
