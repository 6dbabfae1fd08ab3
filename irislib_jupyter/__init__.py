"""An extension that has a Jupyter server save each of irislib's explorers as its picture.

A widget lives only as long as its kernel, and would reopen as an error. This lies outside the
package irislib so that a server need not load NumPy and the rest as it starts.
"""

from typing import Any

WIDGET_VIEW = "application/vnd.jupyter.widget-view+json"
CAPTION = "Explorer: run all the cells to use its controls."

# Marking runs this before each check, which undoes any `check` of the student's own.
OUR_CHECK = "from irislib.course import check\n"


def keep_pictures(model: dict[str, Any], **_: object) -> None:
    """Take the widget out of each explorer's output, in a notebook that is about to be saved."""
    if model["type"] == "notebook":
        for cell in model["content"]["cells"]:
            for bundle in (output.get("data", {}) for output in cell.get("outputs", [])):
                if "".join(bundle.get("text/plain", "")) == CAPTION:
                    bundle.pop(WIDGET_VIEW, None)


def _jupyter_server_extension_points() -> list[dict[str, str]]:
    return [{"module": __name__}]


def _load_jupyter_server_extension(server: Any) -> None:
    server.contents_manager.register_pre_save_hook(keep_pictures)
