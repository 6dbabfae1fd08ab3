"""From a new install to the first comparison of two images."""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

from PIL import Image

from benchmarks.timing import Row, duration, race
from irislib.datasets import render


def first_comparison(quick: bool) -> list[Row]:
    with tempfile.TemporaryDirectory() as folder:
        files = [Path(folder, f"{shot}.jpg") for shot in (1, 2)]
        for shot, file in enumerate(files, 1):
            Image.fromarray(render(1, shot, size=(640, 480))[0]).save(file)

        def compare() -> None:
            # An empty cache of machine code is what a new install has.
            empty = dict.fromkeys(
                ("NUMBA_CACHE_DIR", "IRISLIB_CACHE"), tempfile.mkdtemp(dir=folder)
            )
            command = [sys.executable, "-m", "irislib", "compare", *files]
            subprocess.run(command, env=os.environ | empty, check=True, capture_output=True)

        def imports() -> None:
            modules = "import numpy, scipy.ndimage, pandas, PIL.Image"
            subprocess.run([sys.executable, "-c", modules], check=True)

        ours, baseline = race(compare, imports, rounds=1 if quick else 5)
    rival = f"importing NumPy, SciPy, pandas and Pillow: {duration(baseline)}"
    work = "A new install to the first comparison"
    return [Row(work, duration(ours), rival, ours / baseline, "× its time", at_most=8)]
