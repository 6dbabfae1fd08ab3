"""Signs of life during slow work. In a notebook they leave nothing behind."""

import os
import sys
from collections.abc import Callable, Iterable, Iterator
from typing import TypeVar

from tqdm import tqdm

Item = TypeVar("Item")


class NotebookLine:
    """A file whose text is one updatable output. Text on stderr would stay, as a pink band."""

    encoding = "utf-8"

    def __init__(self) -> None:
        self._update: Callable[..., None] | None = None

    def write(self, text: str) -> None:
        """Replace the line. Blanks remove it."""
        from IPython.display import DisplayHandle

        if text == "\r" or os.environ.get("IRISLIB_HEADLESS"):
            return
        shown = {"text/plain": text.strip()} if text.strip() else {}
        if self._update:
            self._update(shown, raw=True)
        elif shown:
            handle = DisplayHandle()  # type: ignore[no-untyped-call]
            handle.display(shown, raw=True)  # type: ignore[no-untyped-call]
            self._update = handle.update

    def flush(self) -> None:
        """Nothing is held back."""


def in_notebook() -> bool:
    """Whether this process is a Jupyter kernel."""
    shell = sys.modules["IPython"].get_ipython() if "IPython" in sys.modules else None
    return hasattr(shell, "kernel")


def progress(items: Iterable[Item], title: str, total: int) -> Iterator[Item]:
    """Show a bar after a second, in a terminal or a notebook, but never in a log."""
    watched = in_notebook() or (sys.stderr and sys.stderr.isatty())
    if watched and not os.environ.get("TQDM_DISABLE"):
        line = NotebookLine() if in_notebook() else sys.stderr
        shape = "{l_bar}{bar:20}| {remaining} left"
        items = tqdm(items, title, total, False, line, mininterval=0.5, delay=1, bar_format=shape)
    yield from items
