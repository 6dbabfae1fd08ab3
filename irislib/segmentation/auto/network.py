"""Run the trained network. It computes in whole numbers, so every processor gives the same maps."""

from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from irislib._support.arrays import Floats, Image

WEIGHTS = Path(__file__).with_name("weights.onnx")
SIDE_MULTIPLE = 32  # the sides of the network's input must be multiples of this
STRIDE = 2  # pixels of the input to a pixel of the maps
LOGIT_STEP = 1 / 12  # the log odds of one level of its output, in which 128 stands for even odds

_LEVELS = np.arange(256)
# The chance that each level stands for. Rounded, since processors differ in an exponential.
_CHANCES: Floats = np.round(1 / (1 + np.exp((128 - _LEVELS) * LOGIT_STEP)) * 1024) / 1024

# The stretch of the input. The network was trained with these, so they change only with it.
_DARKEST_ONE_IN = 200  # pixels lie below what is taken for black
_BRIGHTEST_ONE_IN = 50  # pixels lie above what is taken for white
_STRETCHED_BLACK = 8
_STRETCHED_RANGE = 232
_LEAST_RANGE = 16  # grey levels; stretching a flatter picture would show only its noise


def predict(pixels: Image) -> Floats:
    """(3, H / 2, W / 2) chances: inside the pupil, inside the limbus, and on usable iris.

    The first two are whole discs, even where lids or the frame hide them.
    """
    (levels,) = _session(WEIGHTS).run(None, {"planes": planes(pixels)[None]})
    chances: Floats = _CHANCES.take(levels[0])
    return chances


def planes(pixels: Image) -> Image:
    """The network's (2, H, W) input: the picture stretched, and with its histogram equalised.

    The second does not depend on the camera's tone curve, and shows a pupil in a dark iris. Pure
    black, which also fills whatever lies past the frame, has no say in either.
    """
    counts = np.bincount(pixels[::2, ::2].ravel(), minlength=256)
    counts[0] = 0
    up_to = counts.cumsum()  # the pixels at each level or below it
    total = max(up_to[-1], 1)
    ranks = [total // _DARKEST_ONE_IN + 1, total - total // _BRIGHTEST_ONE_IN]
    black, white = up_to.searchsorted(ranks).clip(max=255)
    grey_range = max(white - black, _LEAST_RANGE)

    # What each of the 256 levels becomes. A level's rank is that of its middle pixel.
    stretched = _STRETCHED_BLACK + (_LEVELS - black) * _STRETCHED_RANGE // grey_range
    equalised = (2 * up_to - counts) * 255 // (2 * total)
    tables: Image = np.clip([stretched, equalised], 0, 255).astype(np.uint8)
    tables[:, 0] = 0
    return tables.take(pixels, axis=1)


@cache
def _session(weights: Path) -> Any:
    import onnxruntime  # here, so that only `auto` waits for it

    onnxruntime.disable_telemetry_events()  # for a program that imported it before irislib
    # irislib runs images side by side, and threads may share one session.
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    options.log_severity_level = 3
    return onnxruntime.InferenceSession(weights.read_bytes(), options, ["CPUExecutionProvider"])
