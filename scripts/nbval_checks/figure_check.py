"""A pytest plugin that has nbval compare pictures too, by their content."""

from base64 import b64decode

from figure_content import difference
from nbval.plugin import IPyNbCell

_compare_text = IPyNbCell.compare_outputs


def _pictures(outputs: list[dict]) -> list[bytes]:
    bundles = (output.get("data", {}) for output in outputs)
    return [b64decode(bundle["image/png"]) for bundle in bundles if "image/png" in bundle]


def _compare(cell: IPyNbCell, drawn: list[dict], saved: list[dict]) -> bool:
    if not _compare_text(cell, drawn, saved):
        return False
    changes = [*filter(None, map(difference, _pictures(saved), _pictures(drawn)))]
    cell.comparison_traceback += [
        f"A figure has changed: {change}. If you meant that, run: make notebooks"
        for change in changes
    ]
    return not changes


IPyNbCell.compare_outputs = _compare
