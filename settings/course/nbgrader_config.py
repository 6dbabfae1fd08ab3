"""The course's settings for nbgrader, and the steps that irislib adds to it."""

import os
import sysconfig
from pathlib import Path

from nbgrader import preprocessors as steps
from nbgrader.converters import GenerateAssignment

from irislib_jupyter import feedback, marking

COURSE = Path(__file__).resolve().parent

c = get_config()
c.CourseDirectory.course_id = "iris"
c.CourseDirectory.root = str(COURSE)
c.CourseDirectory.db_url = f"sqlite:///{COURSE}/gradebook.db"
# Otherwise a "python3" kernel of some other environment may come first.
os.environ["JUPYTER_PREFER_ENV_PATH"] = "1"
# nbgrader runs the program alembic, and the environment may not have been activated.
os.environ["PATH"] = os.pathsep.join([sysconfig.get_path("scripts"), *os.get_exec_path()])

# Handing out
c.ClearSolutions.code_stub = marking.BLANK
c.LockCells.lock_readonly_cells = False  # students may try other parameters
c.GenerateAssignment.preprocessors = [
    *GenerateAssignment.preprocessors.default(),
    marking.RememberGiven,
]

# Otherwise a second submission keeps the first one's notebook, mark or feedback.
c.ExchangeCollect.update = True
c.Autograde.force = True
c.GenerateFeedback.force = True

# Marking
c.Execute.timeout = marking.TIMEOUT  # seconds for each cell
c.IgnorePattern.enabled = True
c.IgnorePattern.pattern = "^"  # a warning is not a wrong answer
c.Autograde.pre_convert_hook = feedback.prepare_hand_in
c.Autograde.sanitize_preprocessors = [
    marking.RebuildToMark,
    steps.ClearOutput,
    steps.OverwriteKernelspec,
    steps.OverwriteCells,
    steps.CheckCellMetadata,
]
c.Autograde.autograde_preprocessors = [
    marking.Execute,
    steps.IgnorePattern,
    steps.LimitOutput,
    steps.SaveAutoGrades,
    steps.AssignLatePenalties,
    steps.CheckCellMetadata,
]

# Handing back
c.GenerateFeedback.post_convert_hook = feedback.copy_under_old_name
c.GenerateFeedback.preprocessors = [
    steps.GetGrades,
    steps.ClearHiddenTests,
    steps.ClearMarkScheme,
    feedback.PlainOutputs,
    feedback.ExercisesFirst,
]
c.HTMLExporter.extra_template_basedirs = [str(feedback.TEMPLATES)]
c.ExportApp.plugin_class = feedback.ExportHandedIn
