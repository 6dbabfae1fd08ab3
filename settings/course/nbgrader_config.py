"""The course's settings for nbgrader, and the steps that it adds to marking and to feedback."""

import os
import re
import shutil
import sys
import sysconfig
import tempfile
from collections import defaultdict
from pathlib import Path

import nbformat
from nbconvert.preprocessors import ClearMetadataPreprocessor, CSSHTMLHeaderPreprocessor
from nbformat.v4 import new_code_cell, new_markdown_cell, new_output
from nbgrader import preprocessors as steps
from nbgrader.plugins import CsvExportPlugin
from nbgrader.utils import is_grade, is_locked, is_solution

COURSE = Path(__file__).resolve().parent
OLD_NAME = "handed_in_as.txt"

c = get_config()
c.CourseDirectory.course_id = "iris"
c.CourseDirectory.root = str(COURSE)
c.CourseDirectory.db_url = f"sqlite:///{COURSE}/gradebook.db"
c.ClearSolutions.code_stub = {"python": "# Replace each ... above with your answer."}
c.Execute.timeout = 120  # seconds for each cell
# Students may try other parameters. Marking puts the originals back.
c.LockCells.lock_readonly_cells = False
# Otherwise a warning from a right answer would cost its mark.
c.IgnorePattern.enabled = True
c.IgnorePattern.pattern = "^"
# Otherwise a "python3" kernel of some other environment may come first.
os.environ["JUPYTER_PREFER_ENV_PATH"] = "1"
# nbgrader runs the program alembic, and the environment may not have been activated.
os.environ["PATH"] = os.pathsep.join([sysconfig.get_path("scripts"), *os.get_exec_path()])


def restore_name(notebooks, **_):
    """Give a hand-in's only notebook, such as "03_partition (1).ipynb", the name that it had."""
    handed_in = Path(notebooks[0])
    wanted = list((COURSE / "source" / handed_in.parent.name).glob("*.ipynb"))
    known = tuple(path.stem for path in COURSE.glob("source/*/*.ipynb"))
    if len(notebooks) != 1 or len(wanted) != 1 or handed_in.name == wanted[0].name:
        return
    is_another = handed_in.name.startswith(known) and wanted[0].stem not in handed_in.name
    if not is_another:
        notebooks[0] = str(handed_in.rename(handed_in.with_name(wanted[0].name)))
        handed_in.with_name(OLD_NAME).write_text(handed_in.stem, encoding="utf-8")
        print(f"Renamed {handed_in} to {wanted[0].name}", file=sys.stderr)


def copy_under_old_name(notebooks, **_):
    """The exchange looks for a student's feedback under the name that they handed in."""
    for notebook in map(Path, notebooks):
        page = COURSE.joinpath("feedback", *notebook.parts[-3:]).with_suffix(".html")
        if notebook.with_name(OLD_NAME).is_file() and page.is_file():
            stem = Path(notebook.with_name(OLD_NAME).read_text(encoding="utf-8")).name
            shutil.copyfile(page, page.with_name(f"{stem}.html"))


class Rebuild(steps.NbGraderPreprocessor):
    """Put a student's work into a new copy of the assignment.

    Only the text of their cells is taken. So every given cell is there, in its place, and nothing
    in a hand-in can stop nbgrader.
    """

    def preprocess(self, handed_in, resources):
        about = resources["nbgrader"]
        source = COURSE / "source" / about["assignment"] / f"{about['notebook']}.ipynb"
        notebook = nbformat.read(source, as_version=4)
        notebook, _ = steps.ClearSolutions(parent=self).preprocess(notebook, resources)
        notebook.cells = rebuilt(notebook.cells, handed_in.cells)
        return notebook, resources


def rebuilt(given, handed_in):
    """The given cells in their order, with the student's edits, and their own cells among them."""
    edits, before, after = sorted_out(given, handed_in)
    cells = after[-1]
    for place, cell in enumerate(given):
        cells += before[place]
        *earlier, cell.source = edits[place] or [cell.source]
        for text in earlier:  # the cell was duplicated or split, and any copy may be the answer
            cells += [plain_cell(cell, text), *trials(given, place)]
        cells += [cell, *after[place]]
    return cells


def sorted_out(given, handed_in):
    """By each given cell's place: its edited texts, and the student's cells before and after it."""
    edits, before, after = defaultdict(list), defaultdict(list), defaultdict(list)
    own, previous = [], -1
    for cell in handed_in:
        place = place_of(cell, given)
        if place is None:
            own.append(plain_cell(cell, without_installs(cell.source)))
            continue
        original = given[place]
        if is_solution(original) or is_grade(original):
            before[place] += own
        else:
            after[previous] += own
        if not is_locked(original) and cell.source != original.source:
            edits[place].append(without_installs(cell.source))
        own, previous = [], place
    after[previous] += own
    return edits, before, after


def place_of(cell, given):
    """Which given cell this is, or is a copy of. Some editors change the ids of cells."""
    for mark in (grade_id, lambda each: each.get("id"), lambda each: each.source):
        marks = [mark(each) for each in given]
        if mark(cell) and mark(cell) in marks:
            return marks.index(mark(cell))
    return None


def grade_id(cell):
    return cell.metadata.get("nbgrader", {}).get("grade_id")


def plain_cell(like, text):
    return new_code_cell(text) if like.cell_type == "code" else new_markdown_cell(text)


def without_installs(text):
    """A line that installed a package on Colab would change what everyone is marked with."""
    return re.sub(r"(?m)^([ \t]*)[%!](.*\b(pip3?|conda|mamba)\b.*)", r"\1pass  # \2", text)


def trials(given, place):
    """Unmarked copies of the tests that follow an answer."""
    copies = []
    for cell in given[place + 1 :]:
        if is_solution(cell):
            break
        if is_grade(cell) and cell.cell_type == "code":
            copies.append(new_code_cell(cell.source, metadata={"trial_of": grade_id(cell)}))
    return copies


def failed(cell):
    return any(output.output_type == "error" for output in cell.outputs)


class ExecuteAlone(steps.Execute):
    """Run a hand-in with a cache of its own. A test is passed if any of its trials is."""

    def preprocess(self, notebook, resources):
        with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as cache:
            os.environ["IRISLIB_CACHE"] = cache
            notebook, resources = super().preprocess(notebook, resources)
        tried = [cell for cell in notebook.cells if "trial_of" in cell.metadata]
        notebook.cells = [cell for cell in notebook.cells if "trial_of" not in cell.metadata]
        passed = {cell.metadata.trial_of: cell.outputs for cell in tried if not failed(cell)}
        for cell in notebook.cells:
            if grade_id(cell) in passed and failed(cell):
                note = new_output("stream", text="An earlier copy of your answer was marked.\n")
                cell.outputs = [note, *passed[grade_id(cell)]]
        return notebook, resources


class PlainOutputs(steps.NbGraderPreprocessor):
    """Leave out of the feedback all tracebacks, which quote hidden tests, and your folders."""

    def preprocess(self, notebook, resources):
        notebook.metadata.pop("widgets", None)
        for cell in (cell for cell in notebook.cells if cell.cell_type == "code"):
            cell.outputs = [plain_output(output) for output in cell.outputs]
        return notebook, resources


def plain_output(output):
    if output.output_type == "error":
        # The later lines of NumPy's assertions give the right answer.
        message = output.evalue.strip().partition("\n")[0]
        if output.ename == "AssertionError":
            message = message or "Not quite."
        elif output.ename in ("CellTimeoutError", "KeyboardInterrupt"):
            message = "This cell ran for too long, and was stopped."
        else:
            message = f"{output.ename}: {message}"
        output = new_output("stream", text=message)
    if output.output_type == "stream":
        output.text = without_folders(output.text)
    else:
        output.data.pop("application/vnd.jupyter.widget-view+json", None)
        for kind in [kind for kind in output.data if kind.startswith("text/")]:
            output.data[kind] = without_folders(output.data[kind])
    return output


def without_folders(text):
    folders = [COURSE, sys.prefix, sys.base_prefix, Path.home(), tempfile.gettempdir()]
    for folder in sorted(map(str, folders), key=len, reverse=True):
        text = re.sub(rf"{re.escape(folder)}\b", "…", text)
    return text


class ExportHandedIn(CsvExportPlugin):
    """Leave out the assignments that nobody has handed in."""

    def export(self, gradebook):
        handed_in = [each.name for each in gradebook.assignments if each.num_submissions]
        self.assignment = self.assignment or handed_in
        super().export(gradebook)


c.Autograde.pre_convert_hook = restore_name
c.Autograde.sanitize_preprocessors = [
    Rebuild,
    steps.ClearOutput,
    steps.OverwriteKernelspec,
    steps.OverwriteCells,
    steps.CheckCellMetadata,
]
c.Autograde.autograde_preprocessors = [
    ExecuteAlone,
    steps.IgnorePattern,
    ClearMetadataPreprocessor,
    steps.LimitOutput,
    steps.SaveAutoGrades,
    steps.AssignLatePenalties,
    steps.CheckCellMetadata,
]
c.GenerateFeedback.post_convert_hook = copy_under_old_name
c.GenerateFeedback.preprocessors = [
    steps.GetGrades,
    steps.ClearHiddenTests,
    steps.ClearMarkScheme,
    PlainOutputs,
    CSSHTMLHeaderPreprocessor,
]
c.ExportApp.plugin_class = ExportHandedIn
