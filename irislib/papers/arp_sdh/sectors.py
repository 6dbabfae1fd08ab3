"""ARP's rings and wedges: drawn over an eye, filled with values, and walked."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import replace

import matplotlib.pyplot as plt
import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection, QuadMesh
from matplotlib.figure import Figure
from matplotlib.patches import Wedge
from matplotlib.patheffects import withStroke
from numpy.typing import ArrayLike

from irislib._support.arrays import Floats, Image
from irislib.display.explorer import Explorer, explorer, position_choice, slider
from irislib.display.eyes import show_eye, zoom_to
from irislib.display.style import BLUE, GREY, RED, SKY, YELLOW
from irislib.methods.arp_sdh import ArpSdh
from irislib.methods.sdh import STATISTICS
from irislib.segmentation.eye import Eye
from irislib.segmentation.sectors import Annulus, polar_walk

_ROUND = np.linspace(0, 360, 121)  # enough angles for a circle to look round
_REACH = 1.08  # iris radii from the centre to the edge of a panel


def show_sectors(ax: Axes, image: Image, eye: Eye, method: ArpSdh, title: str = "") -> None:
    """Draw the iris with the method's kept sectors; the dropped rings' edges are dotted."""
    annulus = method.annulus(eye)
    radii = method.radii(annulus)
    innermost, *circles, outermost = _grid(annulus, radii, _ROUND)
    wedge_borders = np.linspace(0, 360, method.sectors + 1)
    spokes = _grid(annulus, radii[[1, -2]], wedge_borders).swapaxes(0, 1)
    show_eye(ax, image, title=title)
    ax.add_collection(LineCollection([*circles, *spokes], colors=YELLOW, linewidths=0.5, alpha=0.8))
    ax.add_collection(LineCollection([innermost, outermost], colors=SKY, linestyles=":"))
    zoom_to(ax, annulus.x, annulus.y, _REACH * annulus.outer)


def outline_sector(ax: Axes, eye: Eye, method: ArpSdh, sector: int, colour: str = "white") -> None:
    """Outline one kept sector, numbered as in `irislib.segmentation.sectors.sector_map`."""
    annulus = method.annulus(eye)
    ring, wedge = divmod(sector, method.sectors)
    inner, outer = method.radii(annulus)[ring + 1 : ring + 3]  # the first ring is dropped
    span = 360 / method.sectors
    end = -wedge * span  # negative, since the y axis points down
    centre = (annulus.x, annulus.y)
    outline = Wedge(centre, outer, end - span, end, width=outer - inner, fill=False, color=colour)
    outline.set(linewidth=1.6, zorder=3, path_effects=[withStroke(linewidth=3.4, foreground="k")])
    ax.add_artist(outline)


def paint_sectors(
    ax: Axes,
    eye: Eye,
    method: ArpSdh,
    values: Floats,
    cmap: str = "viridis",
    limits: Iterable[float | None] = (None, None),
) -> QuadMesh:
    """Fill each kept sector with its entry of ``values``, of shape (rings - 2, sectors)."""
    annulus = method.annulus(eye)
    slices = math.ceil(90 / method.sectors)  # of each wedge: enough straight edges to look round
    angles = np.linspace(0, 360, method.sectors * slices + 1)
    kept_radii = method.radii(annulus)[1:-1]
    x, y = _grid(annulus, kept_radii, angles).transpose(2, 0, 1)
    low, high = limits
    mesh = ax.pcolormesh(x, y, values.repeat(slices, axis=1), cmap=cmap, vmin=low, vmax=high)
    ax.set_axis_off()
    zoom_to(ax, annulus.x, annulus.y, _REACH * annulus.outer)
    return mesh


def plot_scheme(rings: int, sectors: int) -> Figure:
    """The paper's Figure 5: half a disc in M rings and N wedges, with one sector named."""
    figure = plt.figure(figsize=(5, 3.6), layout="none")
    ax = figure.add_axes((0.1, 0, 0.8, 1), projection="polar")
    span = 2 * np.pi / sectors
    ring = rings // 2
    wedge = sectors // 8
    ax.bar(wedge * span, 1, span, bottom=ring, align="edge", color=BLUE, label="sector (k, i)")
    dropped = [0, rings - 1]
    ax.bar(0, 1, np.pi, bottom=dropped, align="edge", color=GREY, alpha=0.3, label="dropped rings")
    ax.set_xticks(np.arange(sectors // 2 + 1) * span)
    ax.set(xlim=(0, np.pi), ylim=(0, rings), yticks=range(rings + 1), yticklabels=[])
    ax.grid(color=GREY, linewidth=0.5)
    figure.suptitle(f"M = {rings} rings along ρ, N = {sectors} wedges round θ", y=0.92)
    figure.legend(loc="lower center", ncols=2, bbox_to_anchor=(0.5, 0.1))
    return figure


def partition_explorer(examples: Sequence[tuple[str, Image, Eye]], method: ArpSdh) -> Explorer:
    """The sectors over an eye, beside what is left of it when each keeps only its mean level."""
    pairs = [method.pairs(image, eye)[0] for _, image, eye in examples]
    # One scale serves all the eyes, and neither lashes nor highlights stretch it.
    limits = np.quantile(np.concatenate([each.centre for each in pairs]), [0.02, 0.9])

    def draw(eye: int, rings: int, sectors: int) -> Figure:
        _, image, found = examples[eye]
        figure, (over, mosaic) = plt.subplots(1, 2, figsize=(7.6, 3.6), layout="none")
        figure.subplots_adjust(0.01, 0.01, 0.89, 0.91, wspace=0.03)
        title = f"{rings} × {sectors}: {(rings - 2) * sectors} kept sectors"
        chosen = replace(method, rings=rings, sectors=sectors, statistics=None)
        show_sectors(over, image, found, chosen, title)
        means = chosen.describe(pairs[eye])[..., STATISTICS.index("mean")]
        mesh = paint_sectors(mosaic, found, chosen, means, "cividis", limits)
        bar = figure.add_axes((0.9, 0.1, 0.02, 0.72))
        figure.colorbar(mesh, bar, label="grey level", extend="both")
        mosaic.set_title("Each sector's mean")
        return figure

    return explorer(
        draw,
        eye=position_choice(name for name, _, _ in examples),
        rings=slider(method.rings, 3, max(30, method.rings), label="rings, M"),
        sectors=slider(method.sectors, 1, max(72, method.sectors), label="wedges, N"),
    )


def plot_walk(radii: tuple[float, ...] = (20, 57, 150)) -> Figure:
    """The first stops of the polar walk on the pixel grid, at several distances from the centre."""
    circles = 4
    degrees = 20
    shown = np.s_[:circles, :degrees]
    figure, (axes,) = plt.subplots(1, len(radii), figsize=(7.5, 3.6), squeeze=False)
    for ax, radius in zip(axes, radii, strict=True):
        annulus = Annulus(0, 0, radius, radius + circles)
        walk = polar_walk(annulus)
        is_new = walk.first[shown]
        columns = walk.columns[shown][is_new]
        heights = -walk.rows[shown][is_new]
        ax.bar(columns, 1, 1, bottom=heights - 0.5, color=SKY, alpha=0.45, ec="white")
        # The angles are negated, since here the y axis points up.
        stops = _grid(annulus, radius + np.arange(circles), -np.arange(degrees))
        ax.plot(*stops[is_new].T, ".", color=BLUE, label="new pixel")
        ax.plot(*stops[~is_new].T, "x", color=RED, markersize=3, label="met before")
        ax.set(xlim=(radius - 2.5, annulus.outer + 1.5), ylim=(-1, 9.5), aspect="equal")
        ax.set(title=f"ρ = {radius:g} px", xlabel="x (px)")
        ax.grid(False)
    axes[0].set_ylabel("height above the centre (px)")
    figure.legend(handles=ax.lines, loc="outside lower center", ncols=2)
    return figure


def _grid(annulus: Annulus, radii: ArrayLike, degrees: ArrayLike) -> Floats:
    """The point (x, y) of an image at each radius and angle: (radii, angles, 2)."""
    angles = np.radians(degrees)
    directions = np.column_stack([np.cos(angles), -np.sin(angles)])  # the y axis points down
    centre = (annulus.x, annulus.y)
    points: Floats = np.add(centre, np.multiply.outer(radii, directions))
    return points
