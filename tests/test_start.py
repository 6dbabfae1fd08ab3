"""What is loaded, and when."""

import ast
import subprocess
import sys
from pathlib import Path

import irislib
from irislib import cli
from irislib.evaluation.protocols import PROTOCOLS
from irislib.pipeline.measuring import PICTURES

PROGRAM = """
import os, sys
from irislib import cli

for arguments in ["--help"], ["evaluate", "synthetic", "--protocol", "none"]:
    try:
        cli.main(arguments)
    except SystemExit:
        pass
assert "numpy" not in sys.modules
assert "irislib._support.source" in sys.modules and os.environ["ORT_DISABLE_TELEMETRY"] == "1"

import irislib
irislib.methods.Normalised, irislib.evaluation.summarise
from irislib import *
assert "sklearn" not in sys.modules and "matplotlib" not in sys.modules
"""


def test_help_loads_no_numpy_and_the_public_names_no_scikit_learn():
    subprocess.run([sys.executable, "-c", PROGRAM], check=True, stdout=subprocess.DEVNULL)


def test_type_checkers_see_the_public_names():
    stub = ast.parse(Path(irislib.__file__).with_suffix(".pyi").read_text(encoding="utf-8"))
    assert ast.literal_eval(stub.body[-1].value) == irislib.__all__


def test_the_command_offers_every_protocol_and_picture():
    assert (tuple(PROTOCOLS), PICTURES) == (cli._PROTOCOLS, cli._PICTURES)
