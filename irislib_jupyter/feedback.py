"""What a class gets back from nbgrader: a page of feedback for each hand-in, and the marks."""

import re
import shutil
import sys
import tempfile
from pathlib import Path
from typing import Any

import nbformat
import pandas as pd
from nbformat.v4 import new_output
from nbgrader.plugins import ExportPlugin
from nbgrader.preprocessors import NbGraderPreprocessor
from nbgrader.utils import is_grade, is_solution, is_task

from irislib.files import write_csv
from irislib_jupyter import WIDGET_VIEW
from irislib_jupyter.marking import MARKED, PUT_BACK, Cell, Notebook, Resources, digest

TEMPLATES = Path(__file__).with_name("templates")

_COLUMNS = [
    "assignment", "duedate", "timestamp", "student_id", "last_name", "first_name", "email",
    "raw_score", "late_submission_penalty", "score", "max_score", "note",
]  # fmt: skip
_OLD_NAME = "handed_in_as.txt"
_HEADING = re.compile(r"(?m)^\*\*(\d+)\.\s*([^*]*?)\.?\*\*")  # as in "**2. From one to many.**"


def prepare_hand_in(notebooks: list[str], **_: object) -> None:
    """Before marking, remove the old feedback, and undo a name such as "03_partition (1)"."""
    handed_in = Path(notebooks[0])
    course = handed_in.parents[3]
    shutil.rmtree(course.joinpath("feedback", *handed_in.parts[-3:-1]), ignore_errors=True)
    wanted = list((course / "source" / handed_in.parent.name).glob("*.ipynb"))
    known = tuple(path.stem for path in course.glob("source/*/*.ipynb"))
    if len(notebooks) != 1 or len(wanted) != 1 or handed_in.name == wanted[0].name:
        return
    is_another = handed_in.name.startswith(known) and wanted[0].stem not in handed_in.name
    if not is_another:
        notebooks[0] = str(handed_in.rename(handed_in.with_name(wanted[0].name)))
        handed_in.with_name(_OLD_NAME).write_text(handed_in.stem, encoding="utf-8")
        print(f"Renamed {handed_in} to {wanted[0].name}", file=sys.stderr)


def copy_under_old_name(notebooks: list[str], **_: object) -> None:
    """The exchange looks for a student's feedback under the name that they handed in."""
    for notebook in map(Path, notebooks):
        page = notebook.parents[3].joinpath("feedback", *notebook.parts[-3:]).with_suffix(".html")
        if notebook.with_name(_OLD_NAME).is_file() and page.is_file():
            stem = Path(notebook.with_name(_OLD_NAME).read_text(encoding="utf-8")).name
            shutil.copyfile(page, page.with_name(f"{stem}.html"))


class ExercisesFirst(NbGraderPreprocessor):
    """Name each exercise, and leave out the lesson, but for the student's own cells in it."""

    def preprocess(self, notebook: Notebook, resources: Resources) -> tuple[Notebook, Resources]:
        cells = notebook.cells
        if any("put_back" in cell.metadata for cell in cells):
            resources["nbgrader"]["note"] = PUT_BACK
        question = None
        count = 0
        for cell in cells:
            if is_solution(cell) or is_task(cell):
                count += 1
                opening = question or cell
                opening.metadata.heading = _take_name(question, count)
                question = None
            elif cell.cell_type == "markdown" and "students" not in cell.metadata:
                question = cell

        exercises: list[Cell] = []
        lesson: list[Cell] = []
        name = ""
        for cell in cells:
            name = cell.metadata.exercise = cell.metadata.get("heading", name)
            is_marked = is_solution(cell) or is_task(cell) or is_grade(cell)
            if is_marked or "heading" in cell.metadata:
                exercises.append(cell)
            elif "students" in cell.metadata:
                (exercises if name else lesson).append(cell)
        if lesson:
            lesson[0].metadata.heading = "Your cells in the lesson"
        notebook.cells = exercises + lesson
        return notebook, resources


def _take_name(question: Cell | None, count: int) -> str:
    """An exercise's name. Its question loses that heading, and whatever stands before it."""
    headings = list(_HEADING.finditer(question.source)) if question else []
    if question is None or not headings:
        return f"Exercise {count}"
    question.source = question.source[headings[-1].end() :].strip()
    number, title = headings[-1].groups()
    return f"Exercise {number}: {title}" if title else f"Exercise {number}"


class PlainOutputs(NbGraderPreprocessor):
    """Leave out of the feedback all tracebacks, which quote hidden tests, and your folders."""

    def preprocess(self, notebook: Notebook, resources: Resources) -> tuple[Notebook, Resources]:
        notebook.metadata.pop("widgets", None)
        for cell in notebook.cells:
            if cell.cell_type == "code":
                cell.outputs = [self._plain(output) for output in cell.outputs]
        return notebook, resources

    def _plain(self, output: Any) -> Any:
        if output.output_type == "error":
            output = new_output("stream", text=_one_line(output))
        if output.output_type == "stream":
            output.text = self._without_folders(output.text)
            return output
        output.data.pop(WIDGET_VIEW, None)
        for kind in output.data:
            if kind.startswith("text/"):
                output.data[kind] = self._without_folders(output.data[kind])
        return output

    def _without_folders(self, text: str) -> str:
        course = self.config.CourseDirectory.root
        folders = [course, sys.prefix, sys.base_prefix, Path.home(), tempfile.gettempdir()]
        for folder in sorted(map(str, folders), key=len, reverse=True):
            text = re.sub(rf"{re.escape(folder)}\b", "…", text)
        return text


def _one_line(error: Any) -> str:
    # The later lines of NumPy's assertions give the right answer.
    message: str = error.evalue.strip().partition("\n")[0]
    if error.ename == "AssertionError":
        return message or "Not quite."
    if error.ename in ("CellTimeoutError", "KeyboardInterrupt"):
        return "This cell ran for too long, and was stopped."
    return f"{error.ename}: {message}"


class ExportHandedIn(ExportPlugin):
    """nbgrader's columns and a note, for the assignments that were handed in.

    A hand-in that has not been marked gets no score, where nbgrader would give it zero.
    """

    def export(self, gradebook: Any) -> None:
        course = Path(self.config.CourseDirectory.root)
        folders = list(course.glob("submitted/[!.]*/[!.]*"))
        for folder in folders:  # nbgrader meets a student only when it finds a notebook of theirs
            gradebook.update_or_create_student(folder.parent.name)
        assignments = [*map(str, self.assignment)] or [folder.name for folder in folders]
        students = [*map(str, self.student)] or [each.id for each in gradebook.students]
        rows = [
            self._row(gradebook, course, assignment, student)
            for assignment in gradebook.assignments
            for student in gradebook.students
            if assignment.name in assignments and student.id in students
        ]
        write_csv(pd.DataFrame(rows, columns=_COLUMNS), self.to or "grades.csv")

    def _row(self, gradebook: Any, course: Path, assignment: Any, student: Any) -> dict[str, Any]:
        row = {name: getattr(student, name) for name in ("last_name", "first_name", "email")}
        row |= {"assignment": assignment.name, "student_id": student.id}
        row |= {"duedate": assignment.duedate, "max_score": assignment.max_score}
        handed_in = course / "submitted" / student.id / assignment.name
        marked = list((course / "autograded" / student.id / assignment.name).glob("*.ipynb"))
        if not handed_in.exists() and not marked:
            return row | {"raw_score": 0.0, "score": 0.0, "note": "not handed in"}
        if not marked or any(_has_changed(handed_in / path.name, path) for path in marked):
            note = "changed since it was marked" if marked else "not marked"
            self.log.warning("%s of %s: %s", assignment.name, student.id, note)
            return row | {"note": note}
        submission = gradebook.find_submission(assignment.name, student.id)
        penalty = submission.late_submission_penalty
        row |= {"timestamp": submission.timestamp, "late_submission_penalty": penalty}
        row |= {"raw_score": submission.score, "score": max(0.0, submission.score - penalty)}
        others = {path.name for path in handed_in.glob("*.ipynb")} - {path.name for path in marked}
        if others:
            row["note"] = f"also handed in, and not marked: {', '.join(sorted(others))}"
        return row


def _has_changed(handed_in: Path, marked: Path) -> bool:
    recorded = nbformat.read(marked, 4).metadata.get(MARKED)
    if not recorded or not handed_in.exists():
        return False
    try:
        return bool(digest(nbformat.read(handed_in, 4)) != recorded)
    except (ValueError, nbformat.ValidationError):  # it was whole when it was marked
        return True
