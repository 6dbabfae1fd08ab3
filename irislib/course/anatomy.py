"""A synthetic eye with its parts named."""

from typing import Any

import matplotlib.pyplot as plt
import numpy as np
from matplotlib.figure import Figure

from irislib._support.arrays import Image
from irislib.display.eyes import show_eye
from irislib.images import red_channel
from irislib.segmentation import Circle, Eye

_COLLARETTE = 0.35  # of the way from the pupil to the limbus
_ARROW = {"arrowstyle": "-|>", "facecolor": "white", "edgecolor": "black", "shrinkB": 0}
_HEIGHTS = (0.85, 0.6, 0.38, 0.15)  # of the names in a margin, as shares of the picture


def plot_anatomy(image: Image, eye: Eye) -> Figure:
    """Point out the parts of an eye whose true circles and mask are known."""
    # The upper lid ends where the mask begins, and the lamp is the brightest spot in the pupil.
    top_row = eye.mask[:, round(eye.limbus.x)].argmax()
    in_pupil = red_channel(image) * eye.pupil.disc(image.shape)
    row, column = np.unravel_index(in_pupil.argmax(), in_pupil.shape)
    reach = np.interp(_COLLARETTE, (0, 1), (eye.pupil.radius, eye.limbus.radius))
    collarette = eye.pupil._replace(radius=reach)
    left: dict[str, Any] = {
        "upper lid and lashes": (eye.limbus.x - eye.limbus.radius / 2, top_row),
        "sclera, the white": _point(eye.limbus, -1.3, 0.22),
        "limbus, the iris's edge": _point(eye.limbus, -0.87, 0.5),
        "lower lid": _point(eye.limbus, -0.5, 1.15),
    }
    right: dict[str, Any] = {
        "the lamp, mirrored\nin the cornea": (column, row),
        "pupil": _point(eye.pupil, 0.4, 0.4),
        "collarette": _point(collarette, 0.8, 0.6),
        "fibres and crypts": _point(eye.limbus, 0.45, 0.65),
    }
    figure, ax = plt.subplots(figsize=(8, 3.6))
    show_eye(ax, image)
    for parts, side, align in ((left, -0.03, "right"), (right, 1.03, "left")):
        for height, (name, point) in zip(_HEIGHTS, parts.items(), strict=True):
            margin = (side, height)
            ax.annotate(name, point, margin, "data", "axes fraction", _ARROW, ha=align, va="center")
    return figure


def _point(circle: Circle, right: float, down: float) -> tuple[float, float]:
    """A place, in radii from a circle's centre."""
    return circle.x + right * circle.radius, circle.y + down * circle.radius
