"""A notebook's own check of its parameters, under plain papermill and at a keyboard."""

import dataclasses

import nbformat
import papermill
import pytest
from jupyter_client.manager import start_new_kernel
from nbformat.v4 import new_code_cell, new_notebook

import irislib
from irislib import paths
from irislib._support.parameters import typed
from irislib.files import read_csv
from irislib.runner import plan

DEFAULTS = 'flag = True\nfeatures = (8, 15)\nsets = ["a"]\nfill = None\nrings = 12'
CHECK = "import irislib\nirislib.check_parameters()"


def run(folder, given, heading=""):
    tagged = new_code_cell(heading + DEFAULTS, metadata={"tags": ["parameters"]})
    cells = [tagged, new_code_cell(CHECK), new_code_cell("print([flag, features, sets, fill])")]
    about = {"kernelspec": {"name": "python3", "display_name": "Python", "language": "python"}}
    nbformat.write(new_notebook(cells=cells, metadata=about), folder / "a.ipynb")
    return papermill.execute_notebook(folder / "a.ipynb", None, given, progress_bar=False)


def test_plain_papermill_gives_each_value_the_type_of_its_default(tmp_path):
    # As text, which is how papermill's command passes these.
    given = {"flag": "false", "features": "1,4,9", "sets": "upol", "fill": "false"}
    (output,) = run(tmp_path, given, heading="# Parameters\n").cells[-1].outputs
    assert output.text == "[False, [1, 4, 9], ['upol'], False]\n"


def test_plain_papermill_stops_at_a_misspelt_name(tmp_path):
    with pytest.raises(papermill.PapermillExecutionError, match=r"'ring'\. Did you mean rings"):
        run(tmp_path, {"ring": 6})


@pytest.mark.parametrize(
    ("text", "default", "value"),
    [
        ("None", None, None),
        ("2.5", None, 2.5),
        ("red", None, "red"),
        ("none", "min-max", "none"),
        (16, (1, 4), [16]),
        ("eyes (old)", ["synthetic"], ["eyes (old)"]),
    ],
)
def test_a_value_is_read_by_its_default(text, default, value):
    assert typed({"name": text}, {"name": default}) == {"name": value}


def test_a_student_may_edit_rerun_and_add_names():
    passed = '# Parameters\nflag = "false"\nrings = 6\nmine = 1'
    cells = [DEFAULTS, passed, CHECK, "assert flag is False", "rings = 8\nmore = 2", CHECK]
    cells += ["assert rings == 8", DEFAULTS, CHECK, "assert flag and rings == 12"]
    manager, client = start_new_kernel()
    try:
        for cell in cells:
            # As JupyterLab asks, and papermill does not.
            reply = client.execute(cell, allow_stdin=True, reply=True, timeout=240)
            assert reply["content"]["status"] == "ok", cell
    finally:
        client.stop_channels()
        manager.shutdown_kernel(now=True)


def test_notebook_05_has_every_argument_of_the_method_and_uses_it(shared_kernel, tmp_path):
    path = paths.NOTEBOOKS / "05_classify.ipynb"
    functions = {"borders", "statistics"}
    arguments = {field.name for field in dataclasses.fields(irislib.ArpSdh)} - functions
    assert all(plan.defaults(path)[name] == getattr(irislib.ArpSdh(), name) for name in arguments)
    method = irislib.ArpSdh(
        6,
        9,
        False,
        "euclidean",
        "z-score",
        3,
        "disc",
        "limbus",
        "cartesian",
        "down",
        3,
        True,
        "red",
        "printed",
    )
    given = {name: str(getattr(method, name)) for name in arguments}

    assert shared_kernel.execute(path, tmp_path / "05.ipynb", given | {"out": tmp_path}) is None

    expected = irislib.evaluate(irislib.load_dataset("synthetic"), method).predictions
    written = read_csv(tmp_path / "predictions" / "synthetic-arp-sdh.csv")
    assert written["distance"].tolist() == pytest.approx(expected["distance"].tolist(), abs=1e-3)
    (rate,) = read_csv(next(tmp_path.glob("rates/*-arp-sdh-*")), given).to_dict("records")
    assert rate.items() >= given.items() and rate["low"] < rate["rank1"] < rate["high"]


@pytest.mark.parametrize("method", [irislib.ArpSdh, irislib.RunLength])
def test_one_word_for_rounding_suits_both_methods(method):
    assert method(rounding="half-up") == method(rounding="nearest")
