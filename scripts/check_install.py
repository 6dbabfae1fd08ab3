"""Install irislib as a user would, into a clean environment, and use it in an empty folder.

The libraries are the locked versions, so that a failure here is irislib's own.
"""

import argparse
import csv
import json
import os
import secrets
import shutil
import subprocess
import sys
import tempfile
import time
import urllib.error
import urllib.request
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent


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


def install(uv: str, origin: str, scratch: Path) -> Path:
    """Install from a freshly built wheel or from the git HEAD, and return the command."""
    environment, locked = scratch / "environment", scratch / "locked.txt"
    export = ["export", "--frozen", "--no-emit-project", "--no-hashes", "--output-file", locked]
    subprocess.check_call([uv, "--quiet", *export], cwd=ROOT)
    if origin == "git":
        requirement = f"git+{repository_of_head(scratch / 'repository').as_uri()}"
    else:
        subprocess.check_call([uv, "--quiet", "build", "--out-dir", scratch, ROOT])
        requirement = str(next(scratch.glob("*.whl")))
    subprocess.check_call([uv, "--quiet", "venv", "--python", sys.executable, environment])
    target = ["--python", environment, "--compile-bytecode", "--constraints", locked]
    subprocess.check_call([uv, "--quiet", "pip", "install", *target, requirement])
    return environment / ("Scripts" if os.name == "nt" else "bin") / "irislib"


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
    assert {row["verdict"] for row in rows} == {"not run"}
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
    parser.add_argument("--only", choices=["wheel", "git"])
    options = parser.parse_args()
    uv = str(Path(options.uv).absolute()) if Path(options.uv).is_file() else options.uv
    for origin in [options.only] if options.only else ["wheel", "git"]:
        with tempfile.TemporaryDirectory() as name:
            scratch = Path(name)
            irislib = install(uv, origin, scratch)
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
