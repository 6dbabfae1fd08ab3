"""Which Pythons the lock has wheels for: choose one for this machine, or check them all.

Choosing runs before anything is installed, so it uses the standard library alone.
"""

import argparse
import os
import platform
import subprocess
import sys
import tempfile
from pathlib import Path

OLDEST = 11
NEWEST = {
    "x86_64-manylinux_2_28": 14,
    "aarch64-manylinux_2_28": 14,
    "aarch64-apple-darwin": 14,
    "x86_64-apple-darwin": 13,
    "x86_64-pc-windows-msvc": 14,
}
"""The last minor version of Python 3 on each platform that docs/install.md names."""


def choose() -> str:
    """This Python if it will do, and otherwise a request from which uv finds or fetches one."""
    intel_mac = (sys.platform, platform.machine()) == ("darwin", "x86_64")
    newest = NEWEST["x86_64-apple-darwin"] if intel_mac else max(NEWEST.values())
    return (
        sys.executable
        if OLDEST <= sys.version_info[1] <= newest
        else f">=3.{OLDEST},<3.{newest + 1}"
    )


def check(uv: str) -> None:
    """Install the locked versions for each platform and Python, from wheels alone, as a dry run."""
    failed = []
    with tempfile.TemporaryDirectory() as scratch:
        locked = Path(scratch, "locked.txt")
        export = ["export", "--frozen", "--no-dev", "--no-emit-project", "--no-hashes"]
        subprocess.check_call([uv, "--quiet", *export, "--output-file", locked])
        install = [uv, "--quiet", "pip", "install", "--dry-run", "--only-binary=:all:", "--no-deps"]
        install += ["--python", sys.executable, "--target", Path(scratch, "none"), "-r", locked]
        for target, newest in NEWEST.items():
            for minor in range(OLDEST, newest + 1):
                where = ["--python-platform", target, "--python-version", f"3.{minor}"]
                if subprocess.call(
                    [*install, *where], env={**os.environ, "MACOSX_DEPLOYMENT_TARGET": "14.0"}
                ):
                    failed.append(f"Python 3.{minor} on {target}")
    if failed:
        sys.exit(f"The lock lacks a wheel for {', '.join(failed)}.")
    print(f"The lock has wheels for every Python on all {len(NEWEST)} platforms.")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--check", metavar="UV", help="check every platform with this uv program")
    options = parser.parse_args()
    if options.check:
        check(options.check)
    else:
        print(choose())
