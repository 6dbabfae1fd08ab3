"""Run the notebooks through papermill, and collect what they write into one folder."""

from irislib.runner.series import run

__all__ = ["run"]
