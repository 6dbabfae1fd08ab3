"""Execute one notebook with papermill, and notice the failures that papermill lets pass."""

import logging
import os
import subprocess
import sys
import tempfile
from collections.abc import Iterator, Mapping
from pathlib import Path
from threading import Event, Thread
from typing import Any

import nbformat
import papermill
from jupyter_client.kernelspec import KernelSpecManager
from jupyter_client.manager import AsyncKernelManager
from jupyter_client.provisioning.local_provisioner import LocalProvisioner

from irislib import errors
from irislib.errors import IrisError, RunError
from irislib.files import atomic_write

_WIDGET_VIEW = "application/vnd.jupyter.widget-view+json"
_WIDGET_STATE = "application/vnd.jupyter.widget-state+json"

# Failures come back as values, so papermill's own account of them is noise.
logging.getLogger("papermill").setLevel(logging.CRITICAL)


def execute(
    source: Path, target: Path, parameters: Mapping[str, object], stop: Event | None = None
) -> IrisError | None:
    """Run `source` in a new kernel of this very Python, and save it with its outputs as `target`.

    Return why it stopped, if it did. Safe to call from several threads. Setting `stop` kills the
    kernel within a second or two.
    """
    # papermill reads braces in a path as a template, so it sees only a temporary one.
    with tempfile.TemporaryDirectory(prefix="irislib-", ignore_cleanup_errors=True) as scratch:
        copy = Path(scratch, source.name)
        copy.write_bytes(source.read_bytes())
        name = str(copy).replace("{", "{{").replace("}", "}}")
        try:
            papermill.execute_notebook(
                name,
                name,
                {key: _for_kernel(value) for key, value in parameters.items()},
                kernel_name="python3",
                language="python",
                progress_bar=False,
                request_save_on_cell_execute=False,
                start_timeout=300,
                kernel_manager_class=_kernel_manager(scratch, stop or Event()),
            )
        except papermill.PapermillExecutionError:
            pass  # the saved notebook holds the error
        except RuntimeError as error:
            return RunError(f"The kernel stopped: {error}. If memory ran out, use --jobs 1.")
        notebook = nbformat.read(copy, as_version=4)  # type: ignore[no-untyped-call]
    failure = next(_failures(notebook), None)
    _strip_widgets(notebook)
    atomic_write(target, nbformat.writes(notebook).encode())  # type: ignore[no-untyped-call]
    return failure


def _kernel_manager(scratch: str, stop: Event) -> type[AsyncKernelManager]:
    environment = {
        **os.environ,
        "IPYTHONDIR": scratch,  # no start-up files, and no history shared between kernels
        "IRISLIB_HEADLESS": "1",  # nobody is watching a progress bar
        "MPLBACKEND": "module://matplotlib_inline.backend_inline",
        "PYTHONSAFEPATH": "1",  # a random.py in the user's folder must not replace Python's
        "PYTHONUTF8": "1",
    }

    class ThisPython(AsyncKernelManager):
        def __init__(self, **options: Any) -> None:
            # With no folders to search, "python3" can only mean the running interpreter.
            super().__init__(kernel_spec_manager=KernelSpecManager(kernel_dirs=[]), **options)

        async def start_kernel(self, **options: Any) -> None:  # type: ignore[override]
            quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
            await super().start_kernel(**options | quiet, env=environment)
            Thread(target=_kill_on, args=(stop, self.provisioner), daemon=True).start()

    return ThisPython


def _kill_on(stop: Event, provisioner: LocalProvisioner) -> None:
    """Papermill blocks its thread until the notebook ends, so another must end the kernel."""
    while (process := provisioner.process) and process.poll() is None:
        if stop.wait(0.2):
            process.kill()
            return


def _for_kernel(value: object) -> object:
    """The kernel runs in UTF-8 mode, so a path must reach it as that mode would spell it."""
    if isinstance(value, list):
        return [_for_kernel(item) for item in value]
    if isinstance(value, Path):
        value = str(value)
    if isinstance(value, str) and sys.getfilesystemencoding() == "ascii":
        return value.encode(errors="surrogateescape").decode()
    return value


def _failures(notebook: nbformat.NotebookNode) -> Iterator[IrisError]:
    code = [cell for cell in notebook.cells if cell.cell_type == "code" and cell.source.strip()]
    widgets = notebook.metadata.get("widgets", {}).get(_WIDGET_STATE, {}).get("state", {})
    # papermill passes over sys.exit(0), and an error inside interact lands in a widget.
    for holder in [*code, *(widget["state"] for widget in widgets.values())]:
        for output in holder.get("outputs", []):
            if output["output_type"] == "error":
                name, message = output["ename"], output["evalue"]
                yield vars(errors).get(name, RunError)(
                    message if name in vars(errors) else f"{name}: {message}"
                )
    if any(cell.execution_count is None for cell in code):
        yield RunError("Not every cell was run.")


def _strip_widgets(notebook: nbformat.NotebookNode) -> None:
    """Leave each explorer's picture, which shows without a kernel; dead widgets hide it."""
    notebook.metadata.pop("widgets", None)
    for cell in notebook.cells:
        for output in cell.get("outputs", []):
            output.get("data", {}).pop(_WIDGET_VIEW, None)
