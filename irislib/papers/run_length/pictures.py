"""The run-length method at work on one eye."""

import math
from collections.abc import Sequence
from functools import cache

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


def block_explorer(data: Dataset, eyes: Sequence[Eye | None], method: RunLength) -> Explorer:
    """Qstep and μ over a method's strip of any of the first 50 eyes, with one block's matrix."""
    offered = {position: eye for position, eye in enumerate(eyes[:50]) if eye is not None}
    strip_of = cache(lambda position: method.strip(data.image(position), offered[position]))
    blocks = len(corners(method.blocks))
    return explorer(
        lambda eye, **settings: _draw_block(method, *strip_of(eye), **settings),
        eye=choice((data.samples["id"].iloc[position], position) for position in offered),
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
    shades = 255 * (levels - 1) / (qstep - 1)
    alpha = noise_shares(usable)
    weights = np.asarray((method.block_weights or block_weights)(alpha, mu))
    top, left = corners(method.blocks)[block - 1]
    where = np.s_[top : top + BLOCK, left : left + BLOCK]
    figure, axes = plt.subplot_mosaic("ss;ww;bm", figsize=(8, 5.6), layout="none")
    figure.subplots_adjust(0.02, 0.09, 0.98, 0.95, wspace=0, hspace=0.25)

    show_eye(axes["s"], shades, title=f"the strip in {qstep} levels; noise is tinted")
    axes["s"].imshow(tint(~usable))
    sns.heatmap(
        weights.reshape(method.blocks), vmin=0, vmax=1, cbar=False, square=True, ax=axes["w"]
    )
    axes["w"].set(title=f"block weights at μ = {mu:g}: dark 0, light 1", xticks=[], yticks=[])
    for name, corner, side in (
        ("s", (left - 0.5, top - 0.5), BLOCK),
        ("w", divmod(block - 1, method.blocks[1])[::-1], 1),
    ):
        axes[name].add_patch(Rectangle(corner, side, side, fill=False, ec=SKY, lw=2.5))
    title = f"α = {alpha[block - 1]:.2f}, weight {weights[block - 1]:.2f}"
    show_eye(axes["b"], shades[where], title=title)

    matrix = pd.DataFrame(run_length_matrix(levels[where], angle)).reindex(range(qstep))
    counts = matrix.fillna(0).rename(index=lambda i: i + 1, columns=lambda j: j + 1)
    scale = {"norm": PowerNorm(0.5, 0, 100), "cmap": "Blues", "cbar_kws": {"label": "runs"}}
    sns.heatmap(counts, xticklabels=2, yticklabels=math.ceil(qstep / 4), ax=axes["m"], **scale)
    title = f"its {matrix.sum().sum():.0f} runs at {angle}°"
    axes["m"].set(title=title, xlabel="length j", ylabel="level i")
    return figure
