"""Nothing leaves the machine."""

import os
import subprocess
import sys

SEGMENT_IN_WORKERS = """
import joblib, irislib
from irislib.datasets import render
image, _ = render(1, 1)
irislib.segment(image)
joblib.Parallel(2, "loky")([joblib.delayed(irislib.segment)(image)])
"""


def test_onnxruntime_keeps_no_device_id_and_queues_no_event(tmp_path):
    # Its telemetry stays off by itself where it sees a CI system's variables.
    environment = {name: os.environ[name] for name in os.environ.keys() & {"PATH", "SYSTEMROOT"}}
    environment |= {"HOME": str(tmp_path / "home"), "IRISLIB_CACHE": str(tmp_path / "cache")}
    (tmp_path / "home").mkdir()
    subprocess.run([sys.executable, "-c", SEGMENT_IN_WORKERS], env=environment, check=True)
    assert not [path for path in (tmp_path / "home").rglob("*") if "onnx" in path.name.lower()]
