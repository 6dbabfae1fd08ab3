"""Execute notebooks with papermill, and notice the failures that papermill lets pass."""

import json
import logging
import os
import tempfile
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from subprocess import DEVNULL
from threading import Event, Thread
from typing import Any

import nbformat
import papermill
from jupyter_client.kernelspec import KernelSpecManager
from jupyter_client.manager import KernelManager
from jupyter_core.utils import run_sync

from irislib import errors
from irislib._support.parameters import Parameters
from irislib.errors import IrisError, RunError
from irislib.files import atomic_write
from irislib_jupyter import WIDGET_VIEW

_WIDGET_STATE = "application/vnd.jupyter.widget-state+json"
_PAPERMILL = {
    "kernel_name": "python3",
    "language": "python",
    "progress_bar": False,
    "request_save_on_cell_execute": False,
    "start_timeout": 300,
}
_FORGET = """
import ipywidgets, warnings
ipywidgets.Widget.close_all()
warnings.simplefilter("default", UserWarning)  # or a warning would show in one notebook only
get_ipython().reset()
"""

# Failures come back as values, so papermill's own account of them is noise.
logging.getLogger("papermill").setLevel(logging.CRITICAL)


class Kernel(KernelManager):
    """A kernel of this very Python. Setting `stop` kills it, from any thread.

    Between notebooks it forgets every variable but keeps its imports, which take seconds.
    Given a `home`, it works in that folder and imports from it, as Jupyter would.
    """

    def __init__(self, stop: Event | None = None, home: Path | None = None) -> None:
        # With no folders to search, "python3" can only mean the running interpreter.
        super().__init__(kernel_spec_manager=KernelSpecManager(kernel_dirs=[]))
        self.client_class = "jupyter_client.asynchronous.AsyncKernelClient"
        self._client: Any = None
        self._stop = stop or Event()
        self._home = home
        self._scratch = tempfile.TemporaryDirectory(prefix="irislib-", ignore_cleanup_errors=True)

    def start_kernel(self, **options: Any) -> None:
        environment = os.environ | {
            "IPYTHONDIR": self._scratch.name,  # no start-up files, and no shared history
            "IRISLIB_HEADLESS": "1",  # nobody is watching a progress bar
            "MPLBACKEND": "module://matplotlib_inline.backend_inline",
            "OPENBLAS_NUM_THREADS": "1",  # its idle threads would spin against the other kernels
            "PYTHONSAFEPATH": "" if self._home else "1",  # or a random.py would replace Python's
            "PYTHONUTF8": "1",
        }
        # Importing, compiling and plotting make many objects, and Python would keep scanning them.
        options["extra_arguments"].append(
            "--IPKernelApp.exec_lines=__import__('gc').set_threshold(50_000)"
        )
        options |= {"stdout": DEVNULL, "stderr": DEVNULL, "cwd": self._home, "env": environment}
        super().start_kernel(**options)
        Thread(target=self._kill_on_stop, args=[self.provisioner], daemon=True).start()

    def _kill_on_stop(self, provisioner: Any) -> None:
        while (process := provisioner.process) and process.poll() is None:
            if self._stop.wait(0.2):
                process.kill()

    def close(self) -> None:
        """End the kernel, and delete its files."""
        if self.has_kernel:
            self.shutdown_kernel(now=True)
        self._scratch.cleanup()

    def client(self, **options: Any) -> Any:
        self._client = super().client(**options)  # papermill would leave it open
        return self._client

    def execute(self, source: Path, target: Path, given: Parameters) -> IrisError | None:
        """Run `source`, save it with its outputs as `target`, and return why it failed, if so."""
        copy = Path(self._scratch.name, source.name)
        copy.write_bytes(source.read_bytes())
        name = str(copy).replace("{", "{{").replace("}", "}}")  # papermill reads a template
        # The kernel runs in UTF-8 mode, so a path must reach it as that mode would spell it.
        text = json.dumps(given, default=os.fspath, ensure_ascii=False)
        as_bytes = text.encode(errors="surrogateescape")
        parameters = json.loads(as_bytes.decode(errors="surrogateescape"))
        try:
            with suppress(papermill.PapermillExecutionError):  # the saved notebook holds the error
                papermill.execute_notebook(name, name, parameters, km=self, **_PAPERMILL)
            run_sync(self._client.execute_interactive)(_FORGET, silent=True, timeout=60)
        except (RuntimeError, TimeoutError) as error:
            return RunError(f"The kernel stopped: {error}. If memory ran out, use --jobs 1.")
        finally:
            if self._client:
                self._client.stop_channels()
        notebook = nbformat.read(copy, as_version=4)  # type: ignore[no-untyped-call]
        failure = next(_failures(notebook), None)
        # Leave each explorer's picture, which shows without a kernel; a dead widget hides it.
        notebook.metadata.pop("widgets", None)
        for cell in notebook.cells:
            for output in cell.get("outputs", []):
                output.get("data", {}).pop(WIDGET_VIEW, None)
        atomic_write(target, nbformat.writes(notebook).encode())  # type: ignore[no-untyped-call]
        return failure


def _failures(notebook: nbformat.NotebookNode) -> Iterator[IrisError]:
    code = [cell for cell in notebook.cells if cell.cell_type == "code" and cell.source.strip()]
    widgets = notebook.metadata.get("widgets", {}).get(_WIDGET_STATE, {}).get("state", {})
    # papermill passes over sys.exit(0), and an error inside interact lands in a widget.
    for holder in [*code, *(widget["state"] for widget in widgets.values())]:
        for output in holder.get("outputs", []):
            if output["output_type"] == "error":
                name = output["ename"]
                text = output["evalue"]
                ours = getattr(errors, name, None)
                yield ours(text) if ours else RunError(f"{name}: {text}")
    if any(cell.execution_count is None for cell in code):
        yield RunError("Not every cell was run.")
