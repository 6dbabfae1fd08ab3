"""Nothing leaves the machine."""

import os
import subprocess
import sys

SEGMENT_IN_WORKERS = """
import joblib, irislib
data = irislib.load_dataset("synthetic").subset(range(2))
with joblib.parallel_config("loky", n_jobs=2):
    assert len(irislib.measure(data).dropna()) == 2
irislib.segment(data.image(0))
"""


def test_onnxruntime_keeps_no_device_id_and_queues_no_event(tmp_path):
    # Its telemetry stays off by itself where it sees a CI system's variables.
    environment = {name: os.environ[name] for name in os.environ.keys() & {"PATH", "SYSTEMROOT"}}
    environment |= {"HOME": str(tmp_path / "home"), "IRISLIB_CACHE": str(tmp_path / "cache")}
    (tmp_path / "home").mkdir()
    subprocess.run([sys.executable, "-c", SEGMENT_IN_WORKERS], env=environment, check=True)
    assert not [path for path in (tmp_path / "home").rglob("*") if "onnx" in path.name.lower()]
