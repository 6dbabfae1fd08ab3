"""Sum and difference histograms, and their statistics as maps of the iris."""

from collections.abc import Mapping
from itertools import cycle

import matplotlib.pyplot as plt
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from irislib._support.arrays import Floats, Image, Integers
from irislib.display.eyes import show_eye
from irislib.display.style import BLUE, GREY, ORANGE, SKY
from irislib.methods.arp_sdh import ArpSdh
from irislib.methods.sdh import (
    DIFFERENCES,
    STATISTICS,
    SUMS,
    V1_TO_V4,
    histograms,
    sector_statistics,
)
from irislib.papers.arp_sdh.sectors import outline_sector, paint_sectors, show_sectors
from irislib.segmentation.eye import Eye


def plot_twins(patches: Mapping[str, Floats]) -> Figure:
    """Named patches, with histograms of their grey levels and of neighbours' differences."""
    figure, axes = plt.subplots(
        1, len(patches) + 2, figsize=(8, 2.4), width_ratios=[*[2] * len(patches), 3, 3]
    )
    *_, levels, differences = axes
    for ax, (name, patch), style in zip(axes, patches.items(), cycle(("-", "--")), strict=False):
        show_eye(ax, patch, title=name)
        look = {"histtype": "step", "linewidth": 1.5, "linestyle": style, "label": name}
        levels.hist(patch.ravel(), range(0, 257, 16), **look)
        differences.hist(np.diff(patch).ravel(), range(-124, 125, 8), **look)
    levels.set(xlabel="grey level", ylabel="pixels")
    differences.set(xlabel="pixel less its neighbour", ylabel="pairs")
    figure.legend(*levels.get_legend_handles_labels(), loc="outside upper right", ncols=2)
    return figure


def plot_neighbours() -> Figure:
    """The paper's Figure 7, and the same neighbourhood bent round the pupil."""
    figure, (grid, bent) = plt.subplots(1, 2, figsize=(6.5, 3))
    names = {offset: f"V{number}" for number, offset in enumerate(V1_TO_V4, 1)} | {(0, 0): "y"}
    edge = np.linspace(-0.5, 0.5, 9)
    outline = np.r_[edge + 0.5j, edge[::-1] - 0.5j]
    for down in (-1, 0, 1):
        for right in (-1, 0, 1):
            name = names.get((down, right), "")
            colour = {"": "#EEEEEE", "y": ORANGE}.get(name, SKY)
            cell = np.r_[0, outline] + right - 1j * down  # the centre, then the outline
            polar = (4 + cell.imag) * np.exp(1j * (np.pi / 2 + cell.real / 4))
            for ax, points, text in (
                (grid, cell, f"{name}\n({down}, {right})"),
                (bent, polar, name),
            ):
                ax.fill(points[1:].real, points[1:].imag, color=colour, ec="white", lw=2)
                ax.text(points[0].real, points[0].imag, text.strip(), ha="center", va="center")
    bent.text(0, 2.05, "↓ pupil", ha="center", color=GREY)
    for ax, title in (
        (grid, "On the pixel grid"),
        (bent, "Up is outwards, onwards is anticlockwise"),
    ):
        ax.set(aspect="equal", title=title)
        ax.set_axis_off()
    bent.set_ylim(2, 5.7)
    return figure


def plot_sector(
    image: Image, eye: Eye, method: ArpSdh, sector: int, statistic: str = "contrast"
) -> Figure:
    """One sector of the first channel: its histograms, its statistics, and one of them as a map."""
    pairs = method.pairs(image, eye)[0]
    values = sector_statistics(pairs, method.rings, method.sectors, method.homogeneity_limit)
    p_sum, p_difference = histograms(pairs, method.rings, method.sectors, sector)

    # Fixed positions: solving a layout would double the time of an explorer's redraw.
    figure = plt.figure(figsize=(8, 5.2), layout="none")
    where = figure.add_axes((0.01, 0.44, 0.33, 0.5))
    show_sectors(
        where,
        image,
        eye,
        method,
        f"Ring {sector // method.sectors + 1}, wedge {sector % method.sectors}",
    )
    chart = figure.add_axes((0.36, 0.44, 0.33, 0.5))
    shown = values[..., STATISTICS.index(statistic)]
    paint_sectors(chart, method.annulus(eye), shown)
    chart.set_title(f"{statistic}: {shown.min():.3g} (dark) to {shown.max():.4g} (bright)")
    for ax in (where, chart):
        outline_sector(ax, eye, method, sector)
    rows = zip(STATISTICS, values.reshape(-1, len(STATISTICS))[sector], strict=True)
    listing = "\n".join(f"{name:<12}{value:>9.3f}" for name, value in rows)
    figure.text(0.73, 0.69, listing, family="monospace", va="center", linespacing=1.8)
    _histogram(figure.add_axes((0.09, 0.1, 0.38, 0.29)), SUMS, p_sum, "sum", BLUE)
    right = figure.add_axes((0.59, 0.1, 0.38, 0.29))
    _histogram(right, DIFFERENCES, p_difference, "difference", ORANGE)
    return figure


def plot_statistics(image: Image, eye: Eye, method: ArpSdh) -> Figure:
    """Each of the seven statistics of the first channel, as a map of the iris."""
    pairs = method.pairs(image, eye)[0]
    values = sector_statistics(pairs, method.rings, method.sectors, method.homogeneity_limit)
    figure, axes = plt.subplots(2, 4, figsize=(8, 4.6))
    show_eye(axes.flat[0], image, eye, zoom=True, title="the iris")
    for ax, name, shown in zip(axes.flat[1:], STATISTICS, np.moveaxis(values, 2, 0), strict=True):
        mesh = paint_sectors(ax, method.annulus(eye), shown)
        figure.colorbar(mesh, location="bottom", shrink=0.8, pad=0).ax.tick_params(labelsize=8)
        ax.set_title(name)
    return figure


def _histogram(ax: Axes, bins: Integers, probability: Floats, name: str, colour: str) -> None:
    start, stop = np.flatnonzero(probability)[[0, -1]] + (0, 1)
    edges = np.append(bins[start:stop], bins[stop - 1] + 1) - 0.5
    ax.stairs(probability[start:stop], edges, fill=True, color=colour)
    ax.set(xlabel=f"{name} (grey levels)", ylabel="probability")
    ax.locator_params(nbins=4)
