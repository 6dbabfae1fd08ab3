"""Run the trained network. It computes in whole numbers, so every processor gives the same maps."""

from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from irislib._support.arrays import Floats, Image

WEIGHTS = Path(__file__).with_name("weights.onnx")
SIDE_MULTIPLE = 32
STRIDE = 2
"""Pixels of the input to a pixel of the maps."""
LOGIT_STEP = 1 / 12
"""The log odds of one level of the network's output, in which 128 stands for even odds."""

_CHANCES = np.round(1 / (1 + np.exp((128 - np.arange(256)) * LOGIT_STEP)) * 1024) / 1024
_LEVELS = np.arange(256)


def predict(pixels: Image) -> Floats:
    """(3, H / 2, W / 2) chances: inside the pupil, inside the limbus, and on usable iris.

    The first two are whole discs, even where lids or the frame hide them.
    """
    (levels,) = _session(WEIGHTS).run(None, {"planes": planes(pixels)[None]})
    return np.asarray(_CHANCES.take(levels[0]))


def planes(pixels: Image) -> Image:
    """The network's (2, H, W) input: the picture stretched, and with its histogram equalised.

    The second does not depend on the camera's tone curve, and shows a pupil in a dark iris. Pure
    black, which also fills whatever lies past the frame, has no say in either.
    """
    counts = np.bincount(pixels[::2, ::2].ravel(), minlength=256)
    counts[0] = 0
    darker = counts.cumsum()
    total = max(int(darker[-1]), 1)
    black, white = darker.searchsorted([total // 200 + 1, total - total // 50]).clip(max=255)
    stretched = 8 + (_LEVELS - black) * 232 // max(white - black, 16)
    ranked = (2 * darker - counts) * 255 // (2 * total)
    tables = np.array([stretched, ranked]).clip(0, 255).astype(np.uint8)
    tables[:, 0] = 0
    return tables.take(pixels, axis=1)


@cache
def _session(weights: Path) -> Any:
    import onnxruntime

    onnxruntime.disable_telemetry_events()  # for a program that imported it before irislib
    # irislib runs images side by side, and threads may share one session.
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    options.log_severity_level = 3
    return onnxruntime.InferenceSession(weights.read_bytes(), options, ["CPUExecutionProvider"])
