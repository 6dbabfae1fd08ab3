"""Whether this process runs a notebook, and whether anybody is there."""

import sys
from typing import Any


def shell() -> Any:
    """The IPython shell of the notebook's kernel. None in a script or a terminal."""
    if "ipykernel" not in sys.modules:  # IPython is slow to import
        return None
    from IPython.core.getipython import get_ipython

    found = get_ipython()
    return found if hasattr(found, "kernel") else None


def is_unattended(shell: Any) -> bool:
    """Whether a program such as papermill runs the cells: it lets none ask for input."""
    request = shell.get_parent()["content"]
    return not request.get("allow_stdin")
