"""Turn off onnxruntime's telemetry, which it starts as it is imported.

Every import of irislib does this first, so it holds in workers and in training too.
"""

import os

os.environ["ORT_DISABLE_TELEMETRY"] = "1"
