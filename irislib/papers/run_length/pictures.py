"""The run-length method at work on one eye."""

import math
from collections.abc import Sequence
from functools import cache
from typing import Any

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from matplotlib.colors import PowerNorm
from matplotlib.figure import Figure
from matplotlib.patches import Rectangle

from irislib._support.arrays import Floats, Mask
from irislib.datasets import Dataset
from irislib.display.explorer import Explorer, choice, explorer, slider
from irislib.display.eyes import show_eye, tint
from irislib.display.style import SKY
from irislib.methods.run_length import RunLength
from irislib.methods.run_length.strip import BLOCK, block_weights, corners, noise_shares, quantise
from irislib.methods.run_length.texture import run_length_matrix
from irislib.segmentation import Eye

_OUTLINE: dict[str, Any] = {"fill": False, "edgecolor": SKY, "linewidth": 2.5}


def block_explorer(data: Dataset, eyes: Sequence[Eye | None], method: RunLength) -> Explorer:
    """Qstep and μ over a method's strip of any of the first 50 eyes, with one block's GLRLM."""
    offered = {position: eye for position, eye in enumerate(eyes[:50]) if eye is not None}
    ids = data.samples["id"]
    blocks = math.prod(method.blocks)

    @cache
    def strip_of(position: int) -> tuple[Floats, Mask]:
        return method.strip(data.image(position), offered[position])

    return explorer(
        lambda eye, **settings: _draw_block(method, *strip_of(eye), **settings),
        eye=choice((ids[position], position) for position in offered),
        qstep=slider(method.qstep, 2, max(32, method.qstep), label="Qstep"),
        mu=slider(5.0, 0, 20, 0.5, label="μ"),
        block=slider(1 + blocks // 3, 1, blocks),
        angle=choice([("0°", 0), ("90°", 90)]),
    )


def _draw_block(
    method: RunLength, strip: Floats, usable: Mask, qstep: int, mu: float, block: int, angle: int
) -> Figure:
    import seaborn as sns

    levels = quantise(strip, qstep, method.rounding)
    shades = np.interp(levels, (1, qstep), (0, 255))
    alpha = noise_shares(usable)
    weigh = method.block_weights or block_weights
    weights = np.asarray(weigh(alpha, mu))
    at = block - 1  # the slider counts from 1
    row, column = divmod(at, method.blocks[1])
    top, left = corners(method.blocks)[at]
    pixels = np.s_[top : top + BLOCK, left : left + BLOCK]
    # Fixed positions: solving a layout would double the time of a redraw.
    figure, axes = plt.subplot_mosaic("ss;ww;bm", figsize=(8, 5.6), layout="none")
    figure.subplots_adjust(0.02, 0.09, 0.98, 0.95, wspace=0, hspace=0.25)
    strip_ax, weights_ax, block_ax, matrix_ax = (axes[name] for name in "swbm")

    show_eye(strip_ax, shades, title=f"the strip in {qstep} levels; noise is tinted")
    strip_ax.imshow(tint(~usable))
    strip_ax.add_patch(Rectangle((left - 0.5, top - 0.5), BLOCK, BLOCK, **_OUTLINE))

    grid = weights.reshape(method.blocks)
    sns.heatmap(grid, vmin=0, vmax=1, cbar=False, square=True, ax=weights_ax)
    weights_ax.set(title=f"block weights at μ = {mu:g}: dark 0, light 1", xticks=[], yticks=[])
    weights_ax.add_patch(Rectangle((column, row), 1, 1, **_OUTLINE))

    show_eye(block_ax, shades[pixels], title=f"α = {alpha[at]:.2f}, weight {weights[at]:.2f}")

    matrix = run_length_matrix(levels[pixels], angle)
    # Levels and lengths count from 1, and a level with no run still has its row.
    counts = pd.DataFrame(matrix).reindex(range(qstep), fill_value=0)
    counts = counts.rename(index=lambda i: i + 1, columns=lambda j: j + 1)
    scale = {"norm": PowerNorm(0.5, 0, 100), "cmap": "Blues", "cbar_kws": {"label": "runs"}}
    sns.heatmap(counts, xticklabels=2, yticklabels=math.ceil(qstep / 4), ax=matrix_ax, **scale)
    matrix_ax.set(title=f"its {matrix.sum()} runs at {angle}°", xlabel="length j", ylabel="level i")
    return figure
