"""The runner, the command line and the lab, on stand-in notebooks that take no time."""

import json
import os
import re
import subprocess
import sys
import time

import filelock
import nbformat
import pytest
from nbformat.v4 import new_code_cell, new_notebook

from irislib import ParameterError, cli, paths
from irislib._support import source
from irislib._support.parameters import typed
from irislib.errors import RunError
from irislib.papers.paper import COLUMNS
from irislib.runner import lab, plan, steps
from irislib.runner.kernel import Kernel

DEFAULTS = """dataset = "synthetic"
subject = "1"  # a comment with = in it
flag = True
rings = 12
sigma = 1.5
features = (1, 4)
variant = ""
out = ""
"""
WRITE = """
import os, pathlib, sys, time
def write(name, text):
    pathlib.Path(out, name).parent.mkdir(parents=True, exist_ok=True)
    pathlib.Path(out, name).write_text(text, encoding="utf-8")
"""
PER_SET = """
if subject == "broken":
    raise KeyError("no such subject")
name = dataset["name"] if isinstance(dataset, dict) else pathlib.Path(dataset).stem
write(f"predictions/{name}-{subject}.csv", "id,label,predicted,distance")
"""
TABLES = f"""
if gate := os.environ.get("GATE"):
    pathlib.Path(gate).touch()
    time.sleep(600)
    pathlib.Path(gate).with_name('woke').touch()
for paper, table in (("arp-sdh", "III"), ("run-length", "RLM 1")):
    row = f"{{table}},upol,False,12,manhattan,crr,96.10,,,,,not run,True"
    write(f"published/{{paper}}.csv", "{",".join(COLUMNS)}\\n" + row + "\\n")
"""


def notebook(path, defaults, *cells):
    tagged = [new_code_cell(defaults, metadata={"tags": ["parameters"]})] if defaults else []
    path.parent.mkdir(exist_ok=True)
    nbformat.write(new_notebook(cells=[*tagged, *map(new_code_cell, cells)]), path)
    return path


def folder_of_eyes(folder, names=("a/1.png", "a/2.png", "b/1.png")):
    for name in names:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(name.encode())
    return folder


def contents(folder):
    files = (path for path in folder.rglob("*") if path.is_file())
    return {
        path.relative_to(folder).as_posix(): path.read_bytes()
        for path in files
        if not {".irislib-run", ".gitignore"} & set(path.parts)
    }


@pytest.fixture
def series(tmp_path, monkeypatch):
    folder = tmp_path / "series"
    notebook(folder / "01_each.ipynb", DEFAULTS, WRITE, PER_SET)
    notebook(folder / "06_all.ipynb", 'datasets = ["synthetic"]\nout = ""', WRITE, TABLES)
    monkeypatch.setattr(paths, "NOTEBOOKS", folder)
    monkeypatch.setenv("IRISLIB_DATA", str(tmp_path / "no data"))
    monkeypatch.chdir(tmp_path)
    folder_of_eyes(tmp_path / "eyes")
    return folder


@pytest.fixture
def no_kernels(monkeypatch):
    """Run the stand-ins in this process, for tests of a run's files. A kernel takes a second."""

    def execute(self, source, target, given):
        names = plan.defaults(source) | json.loads(json.dumps(dict(given), default=str))
        target.parent.mkdir(exist_ok=True)
        target.write_bytes(source.read_bytes())
        try:
            for cell in plan.cells(source)[1:]:
                exec(cell.text, names)
        except KeyError as error:
            return RunError(f"KeyError: {error}")
        return None

    monkeypatch.setattr(Kernel, "execute", execute)


def command(series, *arguments):
    start = "import pathlib, sys; from irislib import cli, paths; "
    start += "paths.NOTEBOOKS = pathlib.Path(sys.argv[1]); sys.exit(cli.main(sys.argv[2:]))"
    return [sys.executable, "-c", start, series, *arguments]


def test_parameters_reach_this_python_with_the_types_of_their_defaults(
    kernel, tmp_path, monkeypatch
):
    rival = tmp_path / "kernels" / "python3"
    rival.mkdir(parents=True)
    spec = {"argv": ["no-such-python"], "display_name": "Another", "language": "python"}
    (rival / "kernel.json").write_text(json.dumps(spec))
    monkeypatch.setenv("JUPYTER_PATH", str(tmp_path))
    show = "import sys; print(repr([subject, flag, rings, sigma, features, sys.prefix]))"
    path = notebook(tmp_path / "a.ipynb", DEFAULTS, show)
    given = {"subject": "001", "flag": "false", "rings": "6", "sigma": "2", "features": "(9, 10)"}
    target = tmp_path / "{braces}" / "a.ipynb"

    assert kernel.execute(path, target, typed(given, plan.defaults(path))) is None
    printed = nbformat.read(target, as_version=4).cells[-1].outputs[0].text
    assert printed == f"{['001', False, 6, 2.0, [9, 10], sys.prefix]}\n"


@pytest.mark.parametrize(
    ("name", "value", "cause"),
    [
        ("ring", "6", "Did you mean rings"),
        ("rings", "6.5", "rings=.* takes a whole number"),
        ("rings", True, "rings=.* takes a whole number"),
        ("flag", "maybe", "true or false"),
        ("sigma", "nan", "takes a number"),
        ("features", "1,x", "takes a list"),
        ("subject", 1, "takes text"),
        ("out", "here", "--out"),
    ],
)
def test_a_bad_parameter_is_refused(name, value, cause, series):
    with pytest.raises(ParameterError, match=cause):
        plan.assign({name: value}, [])


@pytest.mark.parametrize(
    ("defaults", "cause"), [("", "one cell tagged"), ("a = 1\nb = 2 * a", "name = literal")]
)
def test_a_notebook_that_would_ignore_its_parameters_is_refused(defaults, cause, tmp_path):
    with pytest.raises(ParameterError, match=cause):
        plan.defaults(notebook(tmp_path / "a.ipynb", defaults, "pass"))


def test_the_series_takes_what_the_runner_injects():
    assert plan.series() == sorted(paths.NOTEBOOKS.glob("*.ipynb"))
    for path in plan.series()[1:]:
        defaults = plan.defaults(path)
        assert defaults.get("datasets", [defaults.get("dataset")]) == ["synthetic"], path.name
        assert defaults["out"] == "", path.name


def test_a_lettered_notebook_follows_its_number(series):
    for name in ("07_a", "06b_more", "notes"):
        notebook(series / f"{name}.ipynb", DEFAULTS)
    assert [each.path.stem for each in plan.assign({}, [])] == [
        "01_each",
        "06_all",
        "06b_more",
        "07_a",
    ]


@pytest.mark.parametrize(
    ("code", "kind"),
    [
        ("import sys; sys.exit(0)", "SystemExit"),
        ("import ipywidgets; ipywidgets.interact(lambda x: 1 / x, x=0)", "ZeroDivisionError"),
        ("import os; os._exit(0)", "The kernel stopped"),
    ],
)
def test_a_notebook_cannot_fail_quietly(code, kind, kernel, tmp_path):
    path = notebook(tmp_path / "a.ipynb", DEFAULTS, code, "print('the end')")
    assert str(kernel.execute(path, tmp_path / "b.ipynb", {})).startswith(kind)


def test_a_notebook_sees_nothing_of_the_one_before_it(shared_kernel, tmp_path):
    warn = "import warnings; warnings.warn_explicit('careful', UserWarning, 'f', 1, registry=seen)"
    cells = "import irislib; irislib.check_parameters(); seen = vars(irislib).setdefault('s', {})"
    path = notebook(
        tmp_path / "a.ipynb", DEFAULTS, cells, warn, "print('mine' in dir(), flag)", "mine = 1"
    )
    for given, printed in [({"flag": "false"}, "False False\n"), ({}, "False True\n")]:
        assert shared_kernel.execute(path, tmp_path / "b.ipynb", given) is None
        ran = nbformat.read(tmp_path / "b.ipynb", as_version=4).cells
        assert ran[0].execution_count == 1 and ran[-2].outputs[0].text == printed
        assert "careful" in ran[-3].outputs[0].text


def test_each_set_gets_a_name_of_its_own_and_keeps_its_pattern(series, tmp_path):
    notebook(series / "09_own.ipynb", 'dataset = "synthetic"\npattern = ""\nout = ""')
    sets = [folder_of_eyes(tmp_path / name) for name in ("x/eyes", "y/Eyes", "unfinished")]
    settings = {"pattern": r"(?P<label>\d)"}
    notebooks = plan.assign(settings, sets)
    chosen = plan.Sets([*sets, sets[0]], settings)
    todo = plan.schedule(notebooks, chosen)

    sources = {step.name: step.parameters.get("dataset") for step in todo}
    names = ["eyes", "Eyes-2", "unfinished-2"]
    each = {f"{name}/{each}.ipynb" for name in names for each in ("01_each", "09_own")}
    assert sources.keys() == each | {"06_all.ipynb"}
    reloaded = plan.load_dataset(sources["Eyes-2/01_each.ipynb"])
    assert (reloaded.name, reloaded.checksum) == ("Eyes-2", chosen.loaded[1].checksum)


def test_a_later_run_replaces_only_what_is_ours(series, no_kernels, tmp_path, capsys):
    out = tmp_path / "out"
    arguments = ["run", "--dataset", "eyes", "--out", "out", "-p", "subject"]
    assert cli.main([*arguments, "old"]) == 0
    printed = capsys.readouterr().out
    assert printed.index("class a: a/1.png, a/2.png") < printed.index("Notebooks to run: 2")
    assert (out / "tables.csv").read_text().splitlines()[1:] == [
        f"{table},upol,False,12,manhattan,crr,96.10,,,,,not run,True" for table in ("III", "RLM 1")
    ]
    manifest = (out / "manifest.json").read_text()
    assert json.loads(manifest)["parameters"] == {"subject": "old"}
    assert str(tmp_path) not in manifest
    (out / "predictions" / "mine.csv").write_text("mine")
    (out / "eyes" / "01_each.ipynb").write_text("annotated")
    before = contents(out)

    assert cli.main([*arguments, "broken"]) == 1
    assert "01_each.ipynb stopped: KeyError: 'no such subject'" in capsys.readouterr().err
    assert contents(out).items() >= before.items()
    assert (out / "unfinished" / "eyes" / "01_each.ipynb").exists()

    assert cli.main([*arguments, "new"]) == 0
    assert {path.name for path in (out / "predictions").iterdir()} == {"eyes-new.csv", "mine.csv"}
    assert (out / "eyes" / "01_each.yours-1.ipynb").read_text() == "annotated"
    assert not (out / "unfinished").exists()


def test_a_partial_run_keeps_the_rest_and_says_that_it_is_older(series, no_kernels, tmp_path):
    out, arguments = tmp_path / "out", ["run", "--dataset", "eyes", "--out", "out"]
    assert cli.main([*arguments, "-p", "subject", "old"]) == 0
    before = contents(out)
    kept = ["eyes/01_each.ipynb", "predictions/eyes-old.csv"]

    for _ in range(2):  # the second finds the first one's account of the earlier run
        assert cli.main([*arguments, "--only", "6"]) == 0
        after = contents(out)
        assert after.keys() == before.keys() and all(after[name] == before[name] for name in kept)
        manifest = json.loads(after["manifest.json"])
        assert manifest["notebooks"] == ["06_all.ipynb"] and manifest["parameters"] == {}
        (earlier,) = manifest["earlier"]
        assert earlier["files"] == kept and earlier["parameters"] == {"subject": "old"}
        (line,) = re.findall("<p>eyes-old: .*?</p>", after["report.html"].decode(), re.DOTALL)
        assert "from an earlier run" in line and "subject = old" in line

    assert cli.main([*arguments, "--only", "01"]) == 0
    assert contents(out)["tables.csv"] == before["tables.csv"]


def test_a_killed_run_leaves_earlier_results_and_resumes(series, no_kernels, tmp_path, capsys):
    arguments = ["run", "--dataset", "eyes", "--out", "out", "--jobs", "2"]
    assert cli.main(arguments) == 0
    before = contents(tmp_path / "out")
    environment = os.environ | {"GATE": str(tmp_path / "gate")}
    with subprocess.Popen(
        command(series, *arguments), env=environment, stdout=subprocess.PIPE
    ) as run:
        assert any(b"01_each.ipynb: done" in line for line in run.stdout)
        while not (tmp_path / "gate").exists() and run.poll() is None:
            time.sleep(0.05)
        run.kill()
    assert contents(tmp_path / "out") == before

    assert cli.main(arguments) == 0
    assert capsys.readouterr().out.count("01_each.ipynb: kept from before") == 1
    after = contents(tmp_path / "out")
    assert after.keys() == before.keys()
    assert after["tables.csv"] == before["tables.csv"]


def test_a_finished_notebook_is_kept_only_while_nothing_changes(
    series, tmp_path, monkeypatch, capsys
):
    def write_only(kernel, source, target, parameters):
        target.write_text("executed")

    def resumed(context="data", rings=6):
        step = plan.Step("a.ipynb", plan.Notebook.read(series / "01_each.ipynb"), {"rings": rings})
        steps.execute([step], tmp_path / "work", context, jobs=1)
        return "kept from before" in capsys.readouterr().out

    monkeypatch.setattr(Kernel, "execute", write_only)
    monkeypatch.setattr(source, "fingerprint", lambda: "code")
    assert [resumed(), resumed()] == [False, True]
    next((tmp_path / "work").glob("*/*/a.ipynb")).write_text("damaged")
    assert [resumed(), resumed("other data"), resumed(rings=7), resumed()] == [0, 0, 0, 1]
    notebook(series / "01_each.ipynb", DEFAULTS, "'edited'")
    assert not resumed()
    folder_of_eyes(paths.data_folder(), ["reviews/upol.csv"])
    assert not resumed()
    monkeypatch.setattr(source, "fingerprint", lambda: "edited code")
    assert not resumed()


def test_a_value_out_of_range_stops_the_other_notebooks(series, tmp_path, monkeypatch, capsys):
    monkeypatch.setenv("GATE", str(tmp_path / "gate"))  # notebook 06 would sleep for ten minutes
    refuse = "class ParameterError(Exception): ...\nraise ParameterError('rings is too small')"
    notebook(series / "01_each.ipynb", DEFAULTS, refuse)
    assert cli.main(["run", "--dataset", "eyes", "--jobs", "2"]) == 1
    assert capsys.readouterr().err.endswith("irislib: eyes/01_each.ipynb: rings is too small\n")
    assert not (tmp_path / "woke").exists()


def test_accents_work_without_a_utf8_locale(series, tmp_path):
    folder_of_eyes(tmp_path / "Zoë {1}", ["é/1.png", "é/2.png", "ü/1.png"])
    ascii_only = {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    arguments = ["run", "--dataset", "Zoë {1}", "--pattern", "(?P<label>.)/", "--out", "résultats"]
    notebook(series / "09_own.ipynb", 'dataset = "synthetic"\npattern = ""\nout = ""', "pass")
    arguments += ["--jobs", "1"]  # so that one kernel serves every notebook
    subprocess.run(command(series, *arguments), env=os.environ | ascii_only, check=True)
    written = contents(tmp_path / "résultats")
    assert {"Zoë {1}/01_each.ipynb", "predictions/Zoë {1}-1.csv"} <= written.keys()
    assert json.loads(written["manifest.json"])["datasets"][0]["name"] == "Zoë {1}"


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("run -p ring 6", "Did you mean rings"),
        ("run -p rings 6 -p rings 7", "two values"),
        ("run --pattern x", "--dataset FOLDER"),
        ("run --only 99", "a number of the series: 01, 06"),
        ("run --only series", "is no notebook"),
        ("run --only 06 -p rings 6", "These have it: 01."),
        ("run -p variant absent.py", "absent.py is no Python file"),
        ("run --jobs 0", "1 or more"),
        ("run --dataset upol", "irislib data download upol"),
        ("run --dataset eyes/a", "single class"),
        ("run --dataset eyes --out eyes/a/1.png", "Cannot write"),
        ("run --dataset eyes --out theirs", "is there already"),
        ("run --dataset eyes --out busy", "Another run"),
        ("data add upol absent.zip", "does not exist"),
        ("data add iitd eyes", "not a known data set"),
        ("data show eyes/a/1.png", "neither a folder nor a CSV"),
    ],
)
def test_a_mistake_gives_one_line_before_any_work(arguments, cause, series, tmp_path, capsys):
    folder_of_eyes(tmp_path, ["theirs/tables.csv", "busy/.irislib-run/.gitignore"])
    before = contents(tmp_path)
    with filelock.FileLock(tmp_path / "busy" / ".irislib-run" / "lock"):
        assert cli.main(arguments.split()) == 1
    (message,) = capsys.readouterr().err.splitlines()
    assert cause in message
    assert contents(tmp_path) == before


def test_a_set_of_nothing_but_copies_is_refused_before_any_work(series, tmp_path, capsys):
    for name in ("a/1.png", "a/2.png", "b/1.png"):
        (tmp_path / "copies" / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / "copies" / name).write_text(name[0])
    assert cli.main(["run", "--dataset", "copies"]) == 1
    assert "single image, copies aside" in capsys.readouterr().err


def test_data_list_says_how_to_get_each_set(series, capsys):
    assert cli.main(["data", "list"]) == 0
    printed = capsys.readouterr().out
    assert printed.count("absent") == 6
    assert "irislib data add casia1" in printed


def test_the_lab_updates_its_copy_but_never_a_changed_notebook(series, tmp_path):
    copy = tmp_path / "copy"
    assert lab.copy_notebooks(copy) == []
    assert (copy / ".gitignore").read_text() == "*\n"
    (copy / "01_each.ipynb").write_text("my work")
    for path in series.iterdir():
        path.write_text("a new release")
    for _ in range(2):
        assert lab.copy_notebooks(copy) == ["01_each.ipynb"]
        assert (copy / "01_each.ipynb").read_text() == "my work"
        assert (copy / "06_all.ipynb").read_text() == "a new release"


def test_a_run_names_the_edited_copy_that_it_passes_over_and_can_run_it(series, tmp_path, capsys):
    lab.copy_notebooks(lab.COPY)
    merely_run = nbformat.read(lab.COPY / "06_all.ipynb", as_version=4)
    merely_run.cells[0].execution_count = 1
    merely_run.cells.append(new_code_cell(""))
    nbformat.write(merely_run, lab.COPY / "06_all.ipynb")
    edit = "write('mine.csv', pathlib.Path(variant).read_text())"
    notebook(lab.COPY / "01_each.ipynb", DEFAULTS, WRITE, edit)
    (tmp_path / "mine.py").write_text("import irislib; method = irislib.ArpSdh(6)")
    arguments = ["run", "--dataset", "eyes", "--out", "out", "-p", "variant", "mine.py"]

    assert cli.main(arguments) == 0
    (advice,) = re.findall("--only .*", capsys.readouterr().out)
    assert not (tmp_path / "out" / "mine.csv").exists()
    assert cli.main([*arguments, *advice.split()]) == 0
    assert "--only" not in capsys.readouterr().out
    assert "ArpSdh(6)" in (tmp_path / "out" / "mine.csv").read_text()
    assert str(tmp_path) not in (tmp_path / "out" / "manifest.json").read_text()


def test_a_notebook_starts_early_by_its_tag(series):
    path = notebook(series / "08_slow.ipynb", 'out = ""')
    tagged = nbformat.read(path, as_version=4)
    tagged.cells[0].metadata.tags.append("start-early")
    nbformat.write(tagged, path)
    assert plan.schedule(plan.assign({}, []), plan.Sets(["eyes"], {}))[0].notebook.path == path


def test_the_lab_of_a_checkout_opens_a_copy(series, tmp_path, monkeypatch):
    opened = []
    monkeypatch.setattr("jupyterlab.labapp.LabApp.launch_instance", opened.extend)
    monkeypatch.setattr(os, "environ", os.environ.copy())
    lab.launch()
    assert opened[0] == str(tmp_path / "irislib-notebooks")


@pytest.mark.parametrize(
    ("dataset", "out"), [("eyes", "eyes"), ("eyes", "eyes/a"), ("eyes", "other")]
)
def test_a_run_never_writes_among_somebodys_images(dataset, out, series, tmp_path, capsys):
    folder_of_eyes(tmp_path / "other")
    before = sorted(tmp_path.rglob("*"))
    assert cli.main(["run", "--dataset", dataset, "--out", out]) == 1
    assert "holds images of yours" in capsys.readouterr().err
    assert sorted(tmp_path.rglob("*")) == before
