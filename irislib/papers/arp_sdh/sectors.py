"""ARP's rings and wedges: drawn over an eye, filled with values, and walked."""

import math
from collections.abc import Sequence
from dataclasses import replace

import matplotlib.pyplot as plt
import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection, QuadMesh
from matplotlib.colors import Normalize
from matplotlib.figure import Figure
from matplotlib.patches import Wedge
from matplotlib.patheffects import withStroke

from irislib._support.arrays import Floats, Image
from irislib.display.explorer import Explorer, choice, explorer, slider
from irislib.display.eyes import show_eye
from irislib.display.style import BLUE, GREY, RED, SKY, YELLOW
from irislib.methods.arp_sdh import ArpSdh
from irislib.methods.sdh import STATISTICS
from irislib.segmentation.eye import Eye
from irislib.segmentation.sectors import Annulus, polar_walk


def show_sectors(ax: Axes, image: Image, eye: Eye, method: ArpSdh, title: str = "") -> None:
    """Draw the iris with the method's kept sectors; the dropped rings' edges are dotted."""
    annulus = method.annulus(eye)
    radii = method.radii(annulus)
    circles = np.stack(_grid(annulus, radii, np.linspace(0, 360, 121)), axis=-1)
    spokes = np.stack(_grid(annulus, radii[[1, -2]], np.linspace(0, 360, method.sectors + 1)))
    show_eye(ax, image, title=title)
    ax.add_collection(
        LineCollection([*circles[1:-1], *spokes.T], colors=YELLOW, linewidths=0.5, alpha=0.8)
    )
    ax.add_collection(LineCollection([circles[0], circles[-1]], colors=SKY, linestyles=":"))
    _zoom(ax, annulus)


def outline_sector(ax: Axes, eye: Eye, method: ArpSdh, sector: int, colour: str = "white") -> None:
    """Outline one kept sector, numbered as in `irislib.segmentation.sectors.sector_map`."""
    annulus = method.annulus(eye)
    ring, wedge = divmod(sector, method.sectors)
    inner, outer = method.radii(annulus)[ring + 1 : ring + 3]
    span = 360 / method.sectors
    angles = -(wedge + 1) * span, -wedge * span  # the y axis points down
    outline = Wedge(annulus[:2], outer, *angles, width=outer - inner, fill=False, color=colour)
    outline.set(linewidth=1.6, zorder=3, path_effects=[withStroke(linewidth=3.4, foreground="k")])
    ax.add_artist(outline)


def paint_sectors(
    ax: Axes,
    eye: Eye,
    method: ArpSdh,
    values: Floats,
    cmap: str = "viridis",
    limits: tuple[float, float] | None = None,
) -> QuadMesh:
    """Fill each kept sector with its entry of ``values``, of shape (rings - 2, sectors)."""
    annulus = method.annulus(eye)
    sectors = method.sectors
    slices = math.ceil(90 / sectors)  # enough straight edges to look round
    angles = np.linspace(0, 360, sectors * slices + 1)
    x, y = _grid(annulus, method.radii(annulus)[1:-1], angles)
    norm = Normalize(*limits) if limits else None
    mesh = ax.pcolormesh(x, y, values.repeat(slices, axis=1), cmap=cmap, norm=norm)
    ax.set_axis_off()
    _zoom(ax, annulus)
    return mesh


def plot_scheme(rings: int, sectors: int) -> Figure:
    """The paper's Figure 5: half a disc in M rings and N wedges, with one sector named."""
    figure = plt.figure(figsize=(5, 3.6), layout="none")
    ax = figure.add_axes((0.1, 0, 0.8, 1), projection="polar")
    span = 2 * np.pi / sectors
    ring = rings // 2
    wedge = sectors // 8
    ax.bar(wedge * span, 1, span, bottom=ring, align="edge", color=BLUE, label="sector (k, i)")
    ax.bar(0, 1, np.pi, bottom=0, align="edge", color=GREY, alpha=0.3, label="dropped rings")
    ax.bar(0, 1, np.pi, bottom=rings - 1, align="edge", color=GREY, alpha=0.3)
    ax.set_xticks(np.arange(sectors // 2 + 1) * span)
    ax.set(xlim=(0, np.pi), ylim=(0, rings), yticks=range(rings + 1), yticklabels=[])
    ax.grid(color=GREY, linewidth=0.5)
    figure.suptitle(f"M = {rings} rings along ρ, N = {sectors} wedges round θ", y=0.92)
    figure.legend(loc="lower center", ncols=2, bbox_to_anchor=(0.5, 0.1))
    return figure


def partition_explorer(examples: Sequence[tuple[str, Image, Eye]], method: ArpSdh) -> Explorer:
    """The sectors over an eye, beside what is left of it when each keeps only its mean level."""
    pairs = [method.pairs(image, eye)[0] for _, image, eye in examples]
    darkest, brightest = np.quantile(np.concatenate([p.centre for p in pairs]), [0.02, 0.9])

    def draw(eye: int, rings: int, sectors: int) -> Figure:
        _, image, found = examples[eye]
        figure, (over, mosaic) = plt.subplots(1, 2, figsize=(7.6, 3.6), layout="none")
        figure.subplots_adjust(0.01, 0.01, 0.89, 0.91, wspace=0.03)
        title = f"{rings} × {sectors}: {(rings - 2) * sectors} kept sectors"
        chosen = replace(method, rings=rings, sectors=sectors, statistics=None)
        show_sectors(over, image, found, chosen, title)
        means = chosen.describe(pairs[eye])[..., STATISTICS.index("mean")]
        mesh = paint_sectors(mosaic, found, chosen, means, "cividis", (darkest, brightest))
        bar = figure.add_axes((0.9, 0.1, 0.02, 0.72))
        figure.colorbar(mesh, bar, label="grey level", extend="both")
        mosaic.set_title("Each sector's mean")
        return figure

    return explorer(
        draw,
        eye=choice((example[0], place) for place, example in enumerate(examples)),
        rings=slider(method.rings, 3, max(30, method.rings), label="rings, M"),
        sectors=slider(method.sectors, 1, max(72, method.sectors), label="sectors, N"),
    )


def plot_walk(radii: tuple[float, ...] = (20, 57, 150)) -> Figure:
    """The first stops of the polar walk on the pixel grid, at several distances from the centre."""
    figure, axes = plt.subplots(1, len(radii), figsize=(7.5, 3.6), squeeze=False)
    circles = 4
    degrees = 20
    for ax, radius in zip(axes[0], radii, strict=True):
        annulus = Annulus(0, 0, radius, radius + circles)
        walk = polar_walk(annulus)
        x, y = _grid(annulus, radius + np.arange(circles), np.arange(degrees, dtype=float))
        first = walk.first[:, :degrees]
        columns, rows = walk.columns[:-1, :degrees][first], walk.rows[:-1, :degrees][first]
        ax.bar(columns, 1, 1, bottom=-rows - 0.5, color=SKY, alpha=0.45, ec="white")
        ax.plot(x[first], -y[first], ".", color=BLUE, label="new pixel")
        ax.plot(x[~first], -y[~first], "x", color=RED, markersize=3, label="met before")
        ax.set(xlim=(radius - 2.5, radius + circles + 1.5), ylim=(-1, 9.5), aspect="equal")
        ax.set(title=f"ρ = {radius:g} px", xlabel="x (px)")
        ax.grid(False)
    axes[0, 0].set_ylabel("height above the centre (px)")
    figure.legend(*axes[0, 0].get_legend_handles_labels(), loc="outside lower center", ncols=2)
    return figure


def _grid(annulus: Annulus, radii: Floats, degrees: Floats) -> tuple[Floats, Floats]:
    angles = np.radians(degrees)
    return annulus.x + np.outer(radii, np.cos(angles)), annulus.y - np.outer(radii, np.sin(angles))


def _zoom(ax: Axes, annulus: Annulus) -> None:
    x = annulus.x
    y = annulus.y
    reach = 1.08 * annulus.outer
    ax.set(xlim=(x - reach, x + reach), ylim=(y + reach, y - reach), aspect="equal")
