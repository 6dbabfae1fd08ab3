"""Sum and difference histograms, and their statistics as maps of the iris."""

from collections.abc import Mapping, Sequence
from itertools import cycle, product

import matplotlib.pyplot as plt
import numpy as np
from matplotlib.figure import Figure

from irislib._support.arrays import Floats, Image
from irislib.display.explorer import Explorer, choice, explorer, slider
from irislib.display.eyes import show_eye
from irislib.display.style import BLUE, GREY, ORANGE, SKY
from irislib.methods import sdh
from irislib.methods.arp_sdh import ArpSdh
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
    names = {offset: f"V{number}" for number, offset in enumerate(sdh.V1_TO_V4, 1)} | {(0, 0): "y"}
    edge = np.linspace(-0.5, 0.5, 9)
    outline = np.r_[edge + 0.5j, edge[::-1] - 0.5j]
    for down, right in product((-1, 0, 1), repeat=2):
        name = names.get((down, right), "")
        colour = {"": "#EEEEEE", "y": ORANGE}.get(name, SKY)
        cell = np.r_[0, outline] + right - 1j * down  # the centre, then the outline
        polar = (4 + cell.imag) * np.exp(1j * (np.pi / 2 + cell.real / 4))
        for ax, points, text in ((grid, cell, f"{name}\n({down}, {right})"), (bent, polar, name)):
            ax.fill(points[1:].real, points[1:].imag, color=colour, ec="white", lw=2)
            ax.text(points[0].real, points[0].imag, text.strip(), ha="center", va="center")
            ax.set_axis_off()
    bent.text(0, 2.05, "↓ pupil", ha="center", color=GREY)
    grid.set(aspect="equal", title="On the pixel grid")
    bent.set(aspect="equal", title="Up is outwards, onwards is anticlockwise", ylim=(2, 5.7))
    return figure


def sector_explorer(examples: Sequence[tuple[str, Image, Eye]], method: ArpSdh) -> Explorer:
    """One sector of the first channel: its histograms, its statistics, and one of them as a map."""
    names = method.statistic_names
    pairs = [method.pairs(image, eye)[0] for _, image, eye in examples]
    values = np.array([method.describe(each) for each in pairs])
    limits = np.quantile(values, [0.02, 0.95], axis=(0, 1, 2))

    def draw(eye: int, ring: int, wedge: int, statistic: str) -> Figure:
        _, image, found = examples[eye]
        sector = (ring - 1) * method.sectors + wedge
        column = names.index(statistic)
        # Fixed positions: solving a layout would double the time of a redraw.
        figure = plt.figure(figsize=(8, 5.2), layout="none")
        where, chart = (figure.add_axes((left, 0.44, 0.31, 0.5)) for left in (0.01, 0.33))
        show_sectors(where, image, found, method, f"Ring {ring}, wedge {wedge}")
        shown = values[eye, ..., column]
        mesh = paint_sectors(chart, found, method, shown, limits=tuple(limits[:, column]))
        figure.colorbar(mesh, figure.add_axes((0.65, 0.48, 0.015, 0.42)), extend="both")
        chart.set_title(statistic)
        for ax in (where, chart):
            outline_sector(ax, found, method, sector)
        rows = zip(names, values[eye, ring - 1, wedge], strict=True)
        listing = "\n".join(f"{name!s:<12.12}{value:>9.3f}" for name, value in rows)
        spacing = min(1.8, 16 / len(names))  # so that a long list still fits
        figure.text(0.76, 0.69, listing, family="monospace", va="center", linespacing=spacing)
        p_s, p_d = sdh.histograms(pairs[eye], method.radii(method.annulus(found)), method.sectors)
        sums, differences = (figure.add_axes((left, 0.1, 0.38, 0.29)) for left in (0.09, 0.59))
        sums.fill_between(sdh.SUMS, p_s[sector], step="mid", color=BLUE)
        sums.set(xlabel="sum (grey levels)", ylabel="probability", xlim=(0, 510), ylim=(0, 0.2))
        differences.fill_between(sdh.DIFFERENCES, p_d[sector], step="mid", color=ORANGE)
        differences.set(xlabel="difference (grey levels)", xlim=(-30, 30), ylim=(0, 0.6))
        return figure

    return explorer(
        draw,
        eye=choice((example[0], place) for place, example in enumerate(examples)),
        ring=slider((method.rings - 1) // 2, 1, method.rings - 2),
        wedge=slider(0, 0, method.sectors - 1),
        statistic=choice(names),
    )


def plot_statistics(image: Image, eye: Eye, method: ArpSdh) -> Figure:
    """Each statistic of the first channel, as a map of the iris."""
    values = method.describe(method.pairs(image, eye)[0])
    names = method.statistic_names
    rows = 1 + len(names) // 4
    figure = plt.figure(figsize=(8, 2.3 * rows))
    show_eye(figure.add_subplot(rows, 4, 1), image, eye, zoom=True, title="the iris")
    for column, name in enumerate(names):
        ax = figure.add_subplot(rows, 4, column + 2)
        mesh = paint_sectors(ax, eye, method, values[..., column])
        figure.colorbar(mesh, location="bottom", shrink=0.8, pad=0).ax.tick_params(labelsize=8)
        ax.set_title(name)
    return figure
