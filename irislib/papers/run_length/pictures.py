"""Pictures of the run-length method at work on one eye."""

from collections.abc import Sequence
from functools import lru_cache

import matplotlib.pyplot as plt
import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import PowerNorm
from matplotlib.figure import Figure
from matplotlib.patches import Rectangle
from matplotlib.ticker import MaxNLocator

from irislib._support.arrays import Floats, Image, Integers, Mask
from irislib.datasets import Dataset
from irislib.display.explorer import Explorer, choice, explorer, slider
from irislib.display.eyes import show_eye, tint
from irislib.display.style import ORANGE
from irislib.images import luminance
from irislib.methods.run_length import RunLength
from irislib.methods.run_length.strip import (
    BLOCK,
    NOISY_BLOCK,
    block_weights,
    corners,
    noise_shares,
    quantise,
)
from irislib.methods.run_length.texture import run_length_matrix
from irislib.segmentation import Eye

_EYES_OFFERED = 50
_GRID = RunLength().blocks
_CORNERS = corners(_GRID)


def plot_runs(block: Integers) -> Figure:
    """A small block with its levels written in, beside its matrices at 0° and 90°."""
    figure, axes = plt.subplots(1, 3, figsize=(8, 2.7))
    _numbers(axes[0], block, "gray")
    axes[0].set(title="grey levels", xticks=[], yticks=[])
    for ax, angle, direction in zip(axes[1:], (0, 90), ("rows", "columns"), strict=True):
        _numbers(ax, run_length_matrix(block, angle), "Blues")
        ax.set(title=f"runs along the {direction} ({angle}°)", xlabel="length j", ylabel="level i")
    return figure


def plot_strips(image: Image, eye: Eye) -> Figure:
    """The eye, and its strip as unwrapped, as enhanced and as quantised."""
    figure, axes = plt.subplot_mosaic("ea;eb;ec", figsize=(9, 3.7), width_ratios=(1, 2))
    show_eye(axes["e"], luminance(image), eye, mask=True, zoom=True)
    raw, usable = RunLength(enhancement="none").strip(image, eye)
    enhanced, _ = RunLength().strip(image, eye)
    _strip(axes["a"], raw, (0, 255), "unwrapped, pupil at the top; noise is tinted")
    axes["a"].imshow(tint(~usable))
    _strip(axes["b"], enhanced, (0, 255), "enhanced")
    _strip(axes["c"], quantise(enhanced, 4), (1, 4), "quantised to four levels")
    return figure


def plot_weight_curves(mus: Sequence[float]) -> Figure:
    """Eq. 1 and the 95% rule."""
    figure, ax = plt.subplots(figsize=(6, 2.8))
    alpha = np.linspace(0, 1, 401)
    for mu in mus:
        ax.plot(alpha, block_weights(alpha, mu), label=f"μ = {mu:g}")
    ax.set(xlabel=f"share of noisy pixels, α (neglected from {NOISY_BLOCK})", ylabel="block weight")
    figure.legend(loc="outside right center")
    return figure


def block_explorer(data: Dataset, eyes: Sequence[Eye | None]) -> Explorer:
    """Qstep and μ over the strip of any of the first 50 eyes, with one block's matrix."""
    offered = {
        position: eye for position, eye in enumerate(eyes[:_EYES_OFFERED]) if eye is not None
    }

    @lru_cache
    def strip_of(position: int) -> tuple[Floats, Mask]:
        image = data.image(position)
        return RunLength().strip(image, offered[position])

    def draw(eye: int, qstep: int, mu: float, block: int, angle: int) -> Figure:
        return _draw_block(*strip_of(eye), qstep, mu, block - 1, angle)

    return explorer(
        draw,
        eye=choice((data.samples["id"].iloc[position], position) for position in offered),
        qstep=slider(4, 2, 32, label="Qstep"),
        mu=slider(5.0, 0, 20, 0.5, label="μ"),
        block=slider(35, 1, len(_CORNERS)),
        angle=choice([("0°", 0), ("90°", 90)]),
    )


def _draw_block(
    strip: Floats, usable: Mask, qstep: int, mu: float, index: int, angle: int
) -> Figure:
    levels, alpha = quantise(strip, qstep), noise_shares(usable)
    weights = block_weights(alpha, mu)
    top, left = _CORNERS[index]
    block = levels[top : top + BLOCK, left : left + BLOCK]

    # Placed by hand, since a layout engine would double the time of a redraw.
    figure = plt.figure(figsize=(8, 5.6), layout="none")
    ax = figure.add_axes((0.04, 0.74, 0.92, 0.2))
    _strip(ax, levels, (1, qstep), f"the strip in {qstep} levels; noise is tinted")
    ax.imshow(tint(~usable))
    ax.add_patch(Rectangle((left - 0.5, top - 0.5), BLOCK, BLOCK, fill=False, ec=ORANGE, lw=2))

    ax = figure.add_axes((0.04, 0.48, 0.92, 0.2))
    _strip(ax, weights.reshape(_GRID), (0, 1), f"block weights at μ = {mu:g}: black 0, white 1")
    row, column = divmod(index, _GRID[1])
    ax.add_patch(Rectangle((column - 0.5, row - 0.5), 1, 1, fill=False, ec=ORANGE, lw=2))

    ax = figure.add_axes((0.04, 0.07, 0.24, 0.33))
    _strip(ax, block, (1, qstep), f"α = {alpha[index]:.2f}, weight {weights[index]:.2f}")

    matrix = run_length_matrix(block, angle)
    matrix = np.pad(matrix, ((0, qstep - len(matrix)), (0, 0)))
    ax = figure.add_axes((0.37, 0.09, 0.52, 0.31))
    _counts(ax, matrix, "Blues", aspect="auto")
    ax.images[0].set_norm(PowerNorm(0.5, 0, 100))
    figure.colorbar(ax.images[0], figure.add_axes((0.91, 0.09, 0.015, 0.31)), label="runs")
    title = f"its {matrix.sum()} runs at {angle}°"
    ax.set(title=title, xlabel="length j", ylabel="level i")
    return figure


def _strip(ax: Axes, values: Floats | Integers, limits: tuple[int, int], title: str) -> None:
    ax.imshow(values, cmap="gray", vmin=limits[0], vmax=limits[1], interpolation="nearest")
    ax.set(title=title, xticks=[], yticks=[])
    ax.spines[:].set_visible(True)


def _counts(ax: Axes, values: Integers, colours: str, aspect: str = "equal") -> None:
    """A matrix whose rows and columns count from 1."""
    rows, columns = values.shape
    ax.imshow(values, cmap=colours, extent=(0.5, columns + 0.5, rows + 0.5, 0.5))
    ax.set(aspect=aspect)
    ax.grid(False)
    ax.xaxis.set_major_locator(MaxNLocator(6, integer=True))
    ax.yaxis.set_major_locator(MaxNLocator(4, integer=True))


def _numbers(ax: Axes, values: Integers, colours: str) -> None:
    _counts(ax, values, colours)
    shades = ax.images[0].to_rgba(values)[..., :3].mean(axis=2)
    for (row, column), value in np.ndenumerate(values):
        ink = "black" if shades[row, column] > 0.5 else "white"
        ax.text(column + 1, row + 1, str(value), color=ink, ha="center", va="center")
