"""Install irislib as a user would, into a clean environment, and use it in an empty folder.

From git, the libraries are the locked versions. The wheel goes beside Colab's Jupyter packages,
with every other library that irislib asks for at its lowest version, and runs the notebooks there.
As on Colab, plain pip also installs it from a running kernel, which then runs a notebook.
"""

import argparse
import csv
import json
import os
import re
import secrets
import shutil
import subprocess
import sys
import tempfile
import time
import urllib.error
import urllib.request
from pathlib import Path

import nbformat

ROOT = Path(__file__).resolve().parent.parent
COLAB = ROOT / "scripts" / "colab.txt"
ORIGINS = ("colab", "wheel", "git")


def repository_of_head(folder: Path) -> Path:
    """A repository whose one commit holds HEAD's files. Nothing installs from a shallow clone."""
    subprocess.check_call(["git", "init", "--quiet", folder])
    git = ["git", "-C", folder, "-c", "user.name=check", "-c", "user.email=check@example.invalid"]
    subprocess.check_call(["git", "archive", "--output", folder / "head.zip", "HEAD"], cwd=ROOT)
    shutil.unpack_archive(folder / "head.zip", folder)
    (folder / "head.zip").unlink()
    subprocess.check_call([*git, "add", "--all", "--force"])
    subprocess.check_call([*git, "commit", "--quiet", "--no-gpg-sign", "--message", "HEAD"])
    return folder


def build_wheel(uv: str, folder: Path) -> Path:
    subprocess.check_call([uv, "--quiet", "build", "--out-dir", folder, ROOT])
    return next(folder.glob("*.whl"))


def new_environment(uv: str, scratch: Path) -> Path:
    """Make an empty environment, and return the folder of its programs."""
    environment = scratch / "environment"
    subprocess.check_call([uv, "--quiet", "venv", "--python", sys.executable, environment])
    return environment / ("Scripts" if os.name == "nt" else "bin")


def pip(uv: str, programs: Path, *arguments: str | Path) -> str:
    command = [uv, "pip", *arguments, "--python", programs.parent]
    return subprocess.check_output(command, text=True)


def install_locked(uv: str, requirement: str, scratch: Path) -> Path:
    """Install with the locked libraries, so that a failure is irislib's own."""
    programs, locked = new_environment(uv, scratch), scratch / "locked.txt"
    export = ["export", "--frozen", "--no-emit-project", "--no-hashes", "--extra", "teaching"]
    subprocess.check_call([uv, "--quiet", *export, "--output-file", locked], cwd=ROOT)
    pip(uv, programs, "install", "--quiet", "--constraints", locked, requirement)
    return programs


def install_lowest(uv: str, wheel: Path, scratch: Path) -> Path:
    """Install beside Colab's Jupyter packages, which must stay as they are."""
    programs = new_environment(uv, scratch)
    pinned = re.findall(r"\S+==\S+", COLAB.read_text(encoding="utf-8").split("# The other")[0])
    pip(uv, programs, "install", "--quiet", *pinned)
    lowest = ["--resolution", "lowest-direct", "--requirements", ROOT / "pyproject.toml"]
    pip(uv, programs, "install", "--quiet", *lowest, wheel)
    replaced = set(pinned) - set(pip(uv, programs, "freeze", "--quiet").split())
    assert not replaced, f"Installing irislib replaced {replaced}"
    return programs


def check_colab_resolves(uv: str) -> None:
    """On Colab's own Python, irislib needs no other version of any library that Colab has."""
    colab = ["--python-version", "3.13", "--python-platform", "x86_64-manylinux_2_35"]
    colab += ["--python", sys.executable, "--only-binary", ":all:", "--constraints", COLAB]
    subprocess.check_output([uv, "--quiet", "pip", "compile", *colab, ROOT / "pyproject.toml"])


def check_colab_line(uv: str, wheel: Path, scratch: Path) -> None:
    """The book's line replaces nothing that Colab has, and a notebook with an explorer follows."""
    programs = new_environment(uv, scratch)
    # Exactly Colab's versions, but for any that are too new for this Python.
    pinned = re.findall(r"\S+==\S+", COLAB.read_text(encoding="utf-8"))
    pip(uv, programs, "install", "--quiet", "pip", *(each.replace("==", "<=") for each in pinned))
    before = set(pip(uv, programs, "freeze", "--quiet").split())

    notebook = nbformat.read(next(ROOT.glob("notebooks/03_*.ipynb")), as_version=4)
    loaded = "import PIL.Image, matplotlib.pyplot, pandas  # as Colab's kernel has"
    notebook.cells[:0] = map(nbformat.v4.new_code_cell, [loaded, f"%pip install {wheel.name}"])
    nbformat.write(notebook, scratch / "colab.ipynb")
    shutil.copy(wheel, scratch)
    execute = ["-m", "nbconvert", "--execute", "--inplace", "--log-level=WARN", "colab.ipynb"]
    environment = os.environ | {"JUPYTER_PREFER_ENV_PATH": "1", "IRISLIB_CACHE": str(scratch)}
    subprocess.check_call([programs / "python", *execute], cwd=scratch, env=environment)
    replaced = before - set(pip(uv, programs, "freeze", "--quiet").split())
    assert not replaced, f"The book's line replaced {replaced} under a running kernel"


def check_files(environment: Path) -> None:
    """The package carries the data and the reference results."""
    bundled = next(environment.rglob("irislib/bundled"))
    for folder in ("data", "results/reference"):
        for path in (ROOT / folder).rglob("*.*"):
            assert (bundled / path.relative_to(ROOT)).is_file(), f"{path} was not installed"


def check_run(irislib: Path, folder: Path) -> None:
    """`irislib run` executes the series and writes the tables and the report."""
    subprocess.check_call([irislib, "run"], cwd=folder)
    out = folder / "results" / "latest"
    manifest = json.loads((out / "manifest.json").read_bytes())
    assert [data["name"] for data in manifest["datasets"]] == ["synthetic"]
    series = {path.name for path in (ROOT / "notebooks").glob("*.ipynb") if path.name[:2] != "09"}
    assert {path.name for path in out.rglob("*.ipynb")} == series
    rows = csv.DictReader((out / "tables.csv").read_text(encoding="utf-8").splitlines())
    assert {row["verdict"] for row in rows} == {"not tested"}
    assert "synthetic" in (out / "report.html").read_text(encoding="utf-8")


def check_compare(irislib: Path, folder: Path) -> None:
    """The segmenter's weights were installed, and answer."""
    draw = "from PIL import Image; from irislib.datasets import render; "
    draw += "[Image.fromarray(render(1, n)[0]).save(f'{n}.png') for n in (1, 2)]"
    subprocess.check_call([irislib.with_name("python"), "-c", draw], cwd=folder)
    answer = subprocess.check_output([irislib, "compare", "1.png", "2.png"], cwd=folder)
    assert answer.startswith(b"same eye"), answer


def served_names(runtime: Path, token: str) -> set[str] | None:
    """The files that the lab shows, or None until it answers. It names its port before that."""
    if not any(runtime.glob("jpserver-*-open.html")):
        return None
    port = json.loads(next(runtime.glob("jpserver-*.json")).read_bytes())["port"]
    direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    try:
        with direct.open(f"http://127.0.0.1:{port}/api/contents?token={token}") as answer:
            return {entry["name"] for entry in json.load(answer)["content"]}
    except urllib.error.URLError:
        return None


def check_lab(irislib: Path, folder: Path) -> None:
    """`irislib lab` serves a copy of all the notebooks."""
    token = secrets.token_hex()
    runtime = folder.parent / "runtime"
    environment = os.environ | {"JUPYTER_TOKEN": token, "JUPYTER_RUNTIME_DIR": str(runtime)}
    options = ["--no-browser", "--allow-root", "--ip=127.0.0.1", "--port=0", "--log-level=ERROR"]
    with subprocess.Popen([irislib, "lab", *options], cwd=folder, env=environment) as lab:
        try:
            deadline = time.monotonic() + 120
            while (served := served_names(runtime, token)) is None:
                assert lab.poll() is None and time.monotonic() < deadline, "the lab did not start"
                time.sleep(0.2)
        finally:
            lab.terminate()
    shipped = {path.name for path in (ROOT / "notebooks").glob("*.ipynb")}
    assert served == shipped | {"solutions", "bibliography.md"}, served
    assert {path.name for path in folder.glob("*/*.ipynb")} == shipped
    assert (folder / "irislib-notebooks" / ".gitignore").read_text() == "*\n"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--uv", default="uv", help="the uv program")
    parser.add_argument("--only", choices=ORIGINS)
    options = parser.parse_args()
    uv = str(Path(options.uv).absolute()) if Path(options.uv).is_file() else options.uv
    for origin in [options.only] if options.only else ORIGINS:
        with tempfile.TemporaryDirectory() as name:
            scratch = Path(name)
            if origin == "colab":
                check_colab_resolves(uv)
                check_colab_line(uv, build_wheel(uv, scratch / "built"), scratch)
                print("Installed as on Colab: it works.", flush=True)
                continue
            if origin == "wheel":
                programs = install_lowest(uv, build_wheel(uv, scratch), scratch)
            else:
                repository = repository_of_head(scratch / "repository")
                programs = install_locked(uv, f"git+{repository.as_uri()}", scratch)
            irislib = programs / "irislib"
            folder = scratch / "empty földer"
            folder.mkdir()
            for variable in ("IRISLIB_DATA", "IRISLIB_CACHE"):
                os.environ[variable] = str(scratch / variable)
            check_files(scratch / "environment")
            check_lab(irislib, folder)
            check_compare(irislib, folder)
            if origin == "wheel":  # git gives the same files, and the series is slow
                check_run(irislib, folder)
        print(f"Installed from {origin}: it works.", flush=True)


if __name__ == "__main__":
    main()
