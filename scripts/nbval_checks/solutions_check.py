"""A pytest plugin that tries a notebook's worked solutions, once nbval has run the notebook.

They run in the same kernel, so the lesson that they build on runs only once.
"""

from collections.abc import Iterator

import pytest
from nbformat import NotebookNode
from nbval.plugin import IPyNbFile

from irislib.course.exercises import CORRECT, UNANSWERED, WRONG, solutions

_collect_cells = IPyNbFile.collect


def _is_exercise(cell: NotebookNode) -> bool:
    return "exercise" in cell.metadata.get("tags", [])


class Solutions(pytest.Item):
    """Runs the cells again from the first exercise on, with each stub replaced by its solution."""

    def runtest(self) -> None:
        cells = [cell for cell in self.parent.nb.cells if cell.cell_type == "code"]
        exercises = [at for at, cell in enumerate(cells) if _is_exercise(cell)]
        sources = [cell.source for cell in cells]
        for at, solution in zip(exercises, solutions(self.path), strict=True):
            sources[at] = solution

        printed = "".join(self._run(source) for source in sources[exercises[0] :])

        lines = printed.splitlines()
        verdicts = [line for line in lines if line.startswith((CORRECT, WRONG, UNANSWERED))]
        assert verdicts == [CORRECT] * len(exercises)

    def _run(self, source: str) -> str:
        """What the code prints."""
        messages = []
        client = self.parent.kernel.kc
        timeout = self.config.option.nbval_cell_timeout
        reply = client.execute_interactive(source, output_hook=messages.append, timeout=timeout)
        assert reply["content"]["status"] == "ok", reply["content"]["evalue"]
        return "".join(message["content"].get("text", "") for message in messages)


def _collect(notebook: IPyNbFile) -> Iterator[pytest.Item]:
    yield from _collect_cells(notebook)
    if any(map(_is_exercise, notebook.nb.cells)):
        yield Solutions.from_parent(notebook, name="Solutions")


IPyNbFile.collect = _collect
