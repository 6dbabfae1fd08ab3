"""A student's settings for nbgrader, which have Validate run a notebook as marking does."""

import os

from nbgrader.preprocessors import ClearOutput, IgnorePattern
from nbgrader.validator import Validator

from irislib_jupyter import marking

c = get_config()
c.ClearSolutions.code_stub = marking.BLANK
c.Execute.timeout = marking.TIMEOUT
c.IgnorePattern.pattern = "^"  # a warning is not a wrong answer
c.Validator.ignore_checksums = True  # the given cells are put back
# This list has no setting.
Validator.preprocessors = [marking.RebuildToValidate, ClearOutput, marking.Execute, IgnorePattern]
# Otherwise a "python3" kernel of some other environment may come first.
os.environ["JUPYTER_PREFER_ENV_PATH"] = "1"
