"""Sum and difference histograms, and their statistics as maps of the iris."""

from collections.abc import Mapping, Sequence
from itertools import cycle, product

import matplotlib.pyplot as plt
import numpy as np
from matplotlib.figure import Figure

from irislib._support.arrays import Floats, Image
from irislib.display.explorer import Explorer, choice, explorer, position_choice, slider
from irislib.display.eyes import show_eye
from irislib.display.style import BLUE, GREY, ORANGE, SKY
from irislib.methods import sdh
from irislib.methods.arp_sdh import ArpSdh
from irislib.papers.arp_sdh.sectors import outline_sector, paint_sectors, show_sectors
from irislib.segmentation.eye import Eye

# The panels of `sector_explorer`: left, bottom, width and height, as shares of the figure.
_PANELS = [
    (0.01, 0.44, 0.31, 0.5),  # the eye
    (0.33, 0.44, 0.31, 0.5),  # the map of one statistic
    (0.65, 0.48, 0.015, 0.42),  # its scale
    (0.09, 0.1, 0.38, 0.29),  # the sums
    (0.59, 0.1, 0.38, 0.29),  # the differences
]


def plot_twins(patches: Mapping[str, Floats]) -> Figure:
    """Named patches, with histograms of their grey levels and of neighbours' differences."""
    widths = [2 for _ in patches] + [3, 3]
    figure, axes = plt.subplots(1, len(widths), figsize=(8, 2.4), width_ratios=widths)
    *pictures, levels, differences = axes
    for ax, (name, patch), style in zip(pictures, patches.items(), cycle(("-", "--"))):
        show_eye(ax, patch, title=name)
        look = {"histtype": "step", "linewidth": 1.5, "linestyle": style, "label": name}
        levels.hist(patch.ravel(), range(0, 257, 16), **look)
        differences.hist(np.diff(patch).ravel(), range(-124, 125, 8), **look)
    levels.set(xlabel="grey level", ylabel="pixels")
    differences.set(xlabel="pixel less its neighbour", ylabel="pairs")
    figure.legend(handles=levels.patches, loc="outside upper right", ncols=2)
    return figure


def plot_neighbours() -> Figure:
    """The paper's Figure 7, and the same neighbourhood bent round the pupil."""
    figure, (grid, bent) = plt.subplots(1, 2, figsize=(6.5, 3))
    roles = {offset: (f"V{number}", SKY) for number, offset in enumerate(sdh.V1_TO_V4, 1)}
    roles[0, 0] = ("y", ORANGE)
    # A point is the complex number x + iy. The square's long sides have many, so that they bend.
    lower_side = np.linspace(-0.5 - 0.5j, 0.5 - 0.5j, 9)
    centre_and_square = np.r_[0, lower_side, -lower_side]
    for down, right in product((-1, 0, 1), repeat=2):
        name, colour = roles.get((down, right), ("", "#EEEEEE"))
        flat = centre_and_square + complex(right, -down)
        # Its height becomes the radius, 4 pixels from the pupil's centre, and its x the angle.
        curved = 1j * (4 + flat.imag) * np.exp(0.25j * flat.real)
        for ax, points, text in ((grid, flat, f"{name}\n({down}, {right})"), (bent, curved, name)):
            centre = points[0]
            outline = points[1:]
            ax.fill(outline.real, outline.imag, color=colour, ec="white", lw=2)
            ax.text(centre.real, centre.imag, text.strip(), ha="center", va="center")
            ax.set_axis_off()
    bent.text(0, 2.05, "↓ pupil", ha="center", color=GREY)
    grid.set(aspect="equal", title="On the pixel grid")
    bent.set(aspect="equal", title="Up is outwards, onwards is anticlockwise", ylim=(2, 5.7))
    return figure


def sector_explorer(examples: Sequence[tuple[str, Image, Eye]], method: ArpSdh) -> Explorer:
    """One sector of the first channel: its histograms, its statistics, and one of them as a map."""
    names = method.statistic_names
    pairs = [method.pairs(image, eye)[0] for _, image, eye in examples]
    values = np.array([method.describe(each) for each in pairs])  # eye, ring, wedge, statistic

    def draw(eye: int, ring: int, wedge: int, statistic: str) -> Figure:
        _, image, found = examples[eye]
        kept_ring = ring - 1  # the first ring is dropped
        sector = kept_ring * method.sectors + wedge
        # Fixed positions: solving a layout would double the time of a redraw.
        figure = plt.figure(figsize=(8, 5.2), layout="none")
        where, chart, bar, sums, differences = map(figure.add_axes, _PANELS)

        show_sectors(where, image, found, method, f"Ring {ring}, wedge {wedge}")
        maps = values[..., names.index(statistic)]
        limits = np.quantile(maps, [0.02, 0.95])  # one scale for all the eyes, without outliers
        mesh = paint_sectors(chart, found, method, maps[eye], limits=limits)
        figure.colorbar(mesh, bar, extend="both")
        chart.set_title(statistic)
        for ax in (where, chart):
            outline_sector(ax, found, method, sector)

        rows = zip(names, values[eye, kept_ring, wedge], strict=True)
        listing = "\n".join(f"{name!s:<12.12}{value:>9.3f}" for name, value in rows)
        spacing = min(1.8, 16 / len(names))  # so that a long list still fits
        figure.text(0.76, 0.69, listing, family="monospace", va="center", linespacing=spacing)

        radii = method.radii(method.annulus(found))
        p_s, p_d = sdh.histograms(pairs[eye], radii, method.sectors)
        sums.fill_between(sdh.SUMS, p_s[sector], step="mid", color=BLUE)
        sums.set(xlabel="sum (grey levels)", ylabel="probability", xlim=(0, 510), ylim=(0, 0.2))
        differences.fill_between(sdh.DIFFERENCES, p_d[sector], step="mid", color=ORANGE)
        differences.set(xlabel="difference (grey levels)", xlim=(-30, 30), ylim=(0, 0.6))
        return figure

    return explorer(
        draw,
        eye=position_choice(name for name, _, _ in examples),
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
        bar = figure.colorbar(mesh, location="bottom", shrink=0.8, pad=0)
        bar.ax.tick_params(labelsize=8)
        ax.set_title(name)
    return figure
