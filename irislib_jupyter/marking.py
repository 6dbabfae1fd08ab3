"""How nbgrader runs a hand-in. Marking and a student's Validate button both take these steps.

Only the text of the student's cells is taken, and put into a new copy of the assignment. So every
given cell is there, in its place, and nothing in a hand-in can stop nbgrader.
"""

import ast
import copy
import hashlib
import os
import re
import symtable
import tempfile
from collections import defaultdict
from contextlib import suppress
from itertools import takewhile
from pathlib import Path
from typing import Any, TypeAlias
from unittest import mock

import nbformat
from IPython.core.inputtransformer2 import TransformerManager
from nbformat.v4 import new_code_cell, new_markdown_cell
from nbgrader import preprocessors as steps
from nbgrader.utils import is_grade, is_locked, is_solution

from irislib_jupyter import OUR_CHECK

Cell: TypeAlias = Any
Notebook: TypeAlias = Any
Resources = dict[str, Any]

GIVEN = "irislib_given"
"""The key in a hand-out's metadata that holds its cells as they were given, for Validate."""

MARKED = "irislib_marked"
"""The key in a marked notebook's metadata that holds the `digest` of the hand-in."""

PUT_BACK = "Your changes to the parameters were undone: marking uses the given ones."
TIMEOUT = 120  # seconds for each cell
BLANK = {"python": "# Replace each ... above with your answer."}

_INSTALLER = r"\b(pip3?|conda|(micro)?mamba|uv)\b"
_NO_INSTALLS = {"PIP_DRY_RUN": "1", "PIP_NO_INDEX": "1"}  # for a pip that Python code starts


class WrongNotebook(Exception):
    """The hand-in is not this assignment, and so has no mark."""


class RememberGiven(steps.NbGraderPreprocessor):
    """The last step in making a hand-out. A student has no other copy of the given cells."""

    def preprocess(self, notebook: Notebook, resources: Resources) -> tuple[Notebook, Resources]:
        notebook.metadata[GIVEN] = copy.deepcopy(notebook.cells)
        return notebook, resources


class RebuildToMark(steps.NbGraderPreprocessor):
    """Put a student's work into the assignment as the lecturer keeps it."""

    def preprocess(self, handed_in: Notebook, resources: Resources) -> tuple[Notebook, Resources]:
        about = resources["nbgrader"]
        folder = Path(self.config.CourseDirectory.root, "source", about["assignment"])
        source = nbformat.read(folder / f"{about['notebook']}.ipynb", 4)
        notebook, _ = steps.ClearSolutions(parent=self).preprocess(source, resources)
        whole = {grade_id(cell): cell.source for cell in notebook.cells}
        notebook.cells = rebuilt(_without_secrets(notebook, self), handed_in.cells)
        for cell in filter(is_locked, notebook.cells):
            cell.source = whole[grade_id(cell)]
        notebook.metadata[MARKED] = digest(handed_in)
        return notebook, resources


class RebuildToValidate(steps.NbGraderPreprocessor):
    """Put a student's work into the assignment as it was handed out."""

    def preprocess(self, notebook: Notebook, resources: Resources) -> tuple[Notebook, Resources]:
        given = notebook.metadata.get(GIVEN) or self._shipped_like(notebook)
        notebook.cells = rebuilt(nbformat.from_dict(given), notebook.cells)
        for cell in filter(is_grade, notebook.cells):
            if re.search(r"(?m)^check\(", cell.source):
                cell.source = OUR_CHECK + cell.source
        return notebook, resources

    def _shipped_like(self, notebook: Notebook) -> list[Cell]:
        """For a notebook from the book or from Colab, the assignment that irislib makes of it."""
        from irislib.runner.handout import assignment
        from irislib.runner.plan import series

        clear = steps.ClearSolutions(parent=self).preprocess
        shipped = [_without_secrets(clear(assignment(path), {})[0], self) for path in series()]
        given = max(shipped, key=lambda cells: len(_recognised(cells, notebook.cells)))
        if {*map(grade_id, notebook.cells)} <= {*map(grade_id, given)}:
            return given
        # It has exercises that irislib does not know, so it has to stand for itself.
        firsts: dict[object, Cell] = {}
        for place, cell in enumerate(notebook.cells):
            firsts.setdefault(grade_id(cell) or place, copy.deepcopy(cell))
        return list(firsts.values())


class Execute(steps.Execute):
    """Run a hand-in with a cache of its own. A test is passed if any of its trials is."""

    def preprocess(self, notebook: Notebook, resources: Resources) -> tuple[Notebook, Resources]:
        tests = {grade_id(cell): cell for cell in notebook.cells if _is_test(cell)}
        runs = defaultdict(list)
        for cell in notebook.cells:
            if (name := cell.metadata.get("trial_of", grade_id(cell))) in tests:
                cell.source = tests[name].source
                runs[name].append(cell)
        with (
            tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as cache,
            mock.patch.dict(os.environ, _NO_INSTALLS, IRISLIB_CACHE=cache),
        ):
            super().preprocess(notebook, resources)
        notebook.cells = [cell for cell in notebook.cells if "trial_of" not in cell.metadata]
        for name, test in tests.items():
            passed = (run for run in runs[name] if not _errors(run))
            test.outputs = next(passed, runs[name][-1]).outputs
        if any("put_back" in cell.metadata for cell in notebook.cells):
            for error in (error for test in tests.values() for error in _errors(test)):
                error.traceback.append(PUT_BACK)  # Validate shows this, and the feedback does not
        return notebook, resources


def digest(notebook: Notebook) -> str:
    """Tells one submission from another."""
    return hashlib.sha256(ascii([cell.source for cell in notebook.cells]).encode()).hexdigest()


def _without_secrets(notebook: Notebook, parent: steps.NbGraderPreprocessor) -> list[Cell]:
    for step in (steps.ClearHiddenTests, steps.ClearMarkScheme):
        notebook, _ = step(parent=parent).preprocess(notebook, {})
    return list(notebook.cells)


def rebuilt(given: list[Cell], handed_in: list[Cell]) -> list[Cell]:
    """The given cells in their order, with the student's edits, and their own cells among them.

    A cell that the student wrote or edited has ``students`` in its metadata.
    """
    if not _recognised(given, handed_in):
        raise WrongNotebook("This notebook has neither the assignment's title nor its tests.")
    asked = {place: _names_set(cell) for place, cell in enumerate(given) if is_solution(cell)}
    edits, before, after = _sorted_out(given, handed_in)
    cells = after[-1]
    for place, cell in enumerate(given):
        versions = [_students(cell, text) for text in edits[place]]
        for version in versions if place in asked else []:
            version.metadata.answers = place
        if versions and not is_locked(cell):
            last = versions.pop()
            cell.source = last.source
            cell.metadata.update(last.metadata)
        elif versions and not is_grade(cell):
            cell.metadata.put_back = True  # the student's version runs first, for its imports
        cells += [*before[place], *versions, cell, *after[place]]
    for place, names in asked.items():
        _add_trials(cells, given, place, names)
    return cells


def _sorted_out(
    given: list[Cell], handed_in: list[Cell]
) -> tuple[dict[int, list[str]], dict[int, list[Cell]], dict[int, list[Cell]]]:
    """By each given cell's place: its edited texts, and the student's cells before and after it."""
    edits = defaultdict(list)
    before: dict[int, list[Cell]] = defaultdict(list)
    after: dict[int, list[Cell]] = defaultdict(list)
    own: list[Cell] = []
    previous = -1
    for cell in handed_in:
        place = _place_of(cell, given)
        if place is None:
            own.append(_students(cell, cell.source))
            continue
        original = given[place]
        if is_solution(original) or is_grade(original):
            before[place] += own
        else:
            after[previous] += own
        if _meaning(cell.source) != _meaning(original.source):
            edits[place].append(cell.source)
        own = []
        previous = place
    after[previous] += own
    return edits, before, after


def _add_trials(cells: list[Cell], given: list[Cell], place: int, asked: set[str]) -> None:
    """Try an exercise's tests after each cell that answers it, wherever the student put that."""

    def is_answer(cell: Cell) -> bool:
        if "answers" in cell.metadata:
            return bool(cell.metadata.answers == place)
        return "students" in cell.metadata and bool(asked & _names_set(cell))

    blank = given[place]
    answers = list(filter(is_answer, cells))
    if answers and not is_answer(blank) and _index(cells, answers[0]) < _index(cells, blank):
        # The blank would overwrite the answer, so it runs before it.
        cells.insert(_index(cells, answers[0]), new_code_cell(blank.source))
        blank.source = "# Answered in a cell of your own."
    until_next_answer = takewhile(lambda cell: not is_solution(cell), given[place + 1 :])
    tests = list(filter(_is_test, until_next_answer))
    for answer in answers:
        following = _index(cells, answer) + 1
        if cells[following : following + len(tests)] != tests:
            trials = [new_code_cell(metadata={"trial_of": grade_id(test)}) for test in tests]
            cells[following:following] = trials


def _index(cells: list[Cell], cell: Cell) -> int:
    return next(at for at, each in enumerate(cells) if each is cell)


def _is_test(cell: Cell) -> bool:
    return bool(is_grade(cell) and not is_solution(cell) and cell.cell_type == "code")


def _place_of(cell: Cell, given: list[Cell]) -> int | None:
    """Which given cell this is, or is a copy of. Some editors lose the ids and the metadata."""
    for mark in (grade_id, lambda each: each.get("id"), lambda each: _meaning(each.source)):
        marks = [mark(each) if each.cell_type == cell.cell_type else None for each in given]
        if mark(cell) and mark(cell) in marks:
            return marks.index(mark(cell))
    return None


def _recognised(given: list[Cell], handed_in: list[Cell]) -> set[str]:
    """The title and the tests, as far as a hand-in has them. Other notebooks have neither."""
    telling = {_meaning(cell.source) for cell in [given[0], *filter(is_grade, given)]}
    return telling & {_meaning(cell.source) for cell in handed_in}


def grade_id(cell: Cell) -> str | None:
    name: str | None = cell.metadata.get("nbgrader", {}).get("grade_id")
    return name


def _meaning(text: str) -> str:
    """Python without its comments and layout, or any other text as it is."""
    with suppress(SyntaxError, ValueError):
        return ast.unparse(ast.parse(text)) or text
    return text


def _names_set(cell: Cell) -> set[str]:
    """The variables and functions that a cell of code defines."""
    if cell.cell_type == "code":
        with suppress(SyntaxError, ValueError):
            table = symtable.symtable(TransformerManager().transform_cell(cell.source), "", "exec")
            return {symbol.get_name() for symbol in table.get_symbols() if symbol.is_local()}
    return set()


def _students(like: Cell, text: str) -> Cell:
    if like.cell_type != "code":
        return new_markdown_cell(text, metadata={"students": True})
    return new_code_cell(without_installs(text), metadata={"students": True})


def without_installs(text: str) -> str:
    """A line that installed a package on Colab would change what everyone is marked with."""
    if re.match(r"\s*%%(bash|sh|script|system|sx|!)", text) and re.search(_INSTALLER, text):
        return re.sub(r"(?m)^", "# ", text)
    magic = rf"[%!](?P<line>.*{_INSTALLER}.*)"
    # IPython supplies a missing %.
    bare = rf"(?P<bare>{_INSTALLER} +(pip +)?(install|uninstall|remove|update)\b.*)"
    return re.sub(rf"(?m)^([ \t]*)(?:{magic}|{bare})", r"\1pass  # \g<line>\g<bare>", text)


def _errors(cell: Cell) -> list[Any]:
    return [output for output in cell.get("outputs", []) if output.output_type == "error"]
