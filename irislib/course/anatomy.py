"""A synthetic eye with its parts named."""

import matplotlib.pyplot as plt
import numpy as np
from matplotlib.figure import Figure

from irislib._support.arrays import Image
from irislib.display.eyes import show_eye
from irislib.images import red_channel
from irislib.segmentation import Eye


def plot_anatomy(image: Image, eye: Eye) -> Figure:
    """Point out the parts of an eye whose true circles and mask are known."""
    x, y, radius = eye.limbus
    pupil = eye.pupil
    rows = np.flatnonzero(eye.mask[:, round(x)])
    in_pupil = red_channel(image) * pupil.disc(image.shape)
    glint = np.unravel_index(in_pupil.argmax(), in_pupil.shape)
    collarette = pupil.radius + 0.35 * (radius - pupil.radius)
    left = {
        "upper lid and lashes": (x - 0.5 * radius, rows[0]),
        "sclera, the white": (x - 1.3 * radius, y + 0.22 * radius),
        "limbus, the iris's edge": (x - 0.87 * radius, y + 0.5 * radius),
        "lower lid": (x - 0.5 * radius, y + 1.15 * radius),
    }
    right = {
        "the lamp, mirrored\nin the cornea": (float(glint[1]), float(glint[0])),
        "pupil": (pupil.x + 0.4 * pupil.radius, pupil.y + 0.4 * pupil.radius),
        "collarette": (pupil.x + 0.8 * collarette, pupil.y + 0.6 * collarette),
        "fibres and crypts": (x + 0.45 * radius, y + 0.65 * radius),
    }
    figure, ax = plt.subplots(figsize=(8, 3.6))
    show_eye(ax, image)
    line = {"arrowstyle": "-|>", "facecolor": "white", "edgecolor": "black", "shrinkB": 0}
    for parts, side, align in ((left, -0.03, "right"), (right, 1.03, "left")):
        for height, (name, point) in zip((0.85, 0.6, 0.38, 0.15), parts.items(), strict=True):
            note = ax.annotate(name, point, (side, height), "data", "axes fraction", line)
            note.set(ha=align, va="center")
    return figure
