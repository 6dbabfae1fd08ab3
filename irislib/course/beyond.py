"""Figures for the robustness and cross-session experiments."""

from collections.abc import Sequence

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from irislib._support.arrays import Floats, Image, Mask
from irislib.display.eyes import contact_sheet
from irislib.display.scores import LINES
from irislib.display.style import BLUE, GENUINE, GREY, IMPOSTOR, plain
from irislib.evaluation.robustness import DISTURBANCES, misplace
from irislib.segmentation import Eye

HEADINGS = (
    "probes",
    "rank-1",
    "low",
    "high",
    "EER",
    "failure to acquire",
    "FNMR at FMR 1%",
    "FNMR at FMR 0.1%",
    "FNIR at FPIR 1%",
    "d′",
)
"""The columns of `summarise`, as a reader would write them."""

_MARKERS = "os^Dv"


def plot_slides(
    code: tuple[Mask, Mask], degrees: Floats, same: Sequence[float], different: Sequence[float]
) -> Figure:
    """A code's two planes of bits, above its distance to two others at each rotation."""
    bits, usable = code
    figure, (top, ax) = plt.subplots(2, figsize=(7, 4.4), height_ratios=(1, 2.4))
    shades = np.where(usable, bits, 0.6).reshape(-1, bits.shape[-1])
    top.imshow(shades, cmap="gray", interpolation="nearest")
    top.set(title="A code: two bits for each point of the strip, grey where masked")
    top.set_axis_off()
    ax.plot(degrees, same, color=GENUINE, label="Same eye")
    ax.plot(degrees, different, "--", color=IMPOSTOR, label="Different eyes")
    ax.set(xlabel="Slide (degrees)", ylabel="Hamming distance")
    ax.legend()
    return figure


def show_disturbances(image: Image, eye: Eye) -> Figure:
    """One eye under the last level of each disturbance. It shows an eye, so never save it."""
    images, eyes, titles = [image], list[Eye | None]([eye]), ["clean"]
    for name, (_, _, levels, spoil) in DISTURBANCES.items():
        images.append(spoil(image, eye, levels[-1]) if spoil else image)
        eyes.append(None if spoil else misplace(eye, levels[-1]))
        titles.append(name)
    return contact_sheet(images, eyes, titles, columns=6, width=9)


def plot_robustness(curves: pd.DataFrame) -> Figure:
    """`robustness.curves` with a ``dataset`` column: a row of panels for each set."""
    sets, names = curves["dataset"].unique(), curves["disturbance"].unique()
    size = 10, 0.9 + 1.7 * len(sets)
    figure, grid = plt.subplots(
        len(sets), len(names), figsize=size, sharex="col", sharey=True, squeeze=False
    )
    for row, dataset in zip(grid, sets, strict=True):
        row[0].set(ylabel=f"{plain(dataset)}\nRank-1 (%)", ylim=(-4, 104))
        for ax, name in zip(row, names, strict=True):
            panel = curves[(curves["dataset"] == dataset) & (curves["disturbance"] == name)]
            for number, (method, curve) in enumerate(panel.groupby("method", sort=False)):
                style = _MARKERS[number % len(_MARKERS)] + LINES[number % len(LINES)]
                (line,) = ax.plot(curve["level"], curve["rank1"], style, ms=4, label=plain(method))
                band = curve["level"], curve["low"], curve["high"]
                ax.fill_between(*band, color=line.get_color(), alpha=0.12, linewidth=0)
    for top, bottom, name in zip(grid[0], grid[-1], names, strict=True):
        top.set_title(plain(name).capitalize())
        bottom.set_xlabel(DISTURBANCES[name].unit if name in DISTURBANCES else "Level")
    figure.suptitle("Spoilt probes against a clean gallery")
    figure.legend(*grid[0, 0].get_legend_handles_labels(), loc="outside lower center", ncols=4)
    return figure


def plot_ablations(table: pd.DataFrame) -> Figure:
    """`sessions.ablations` with a ``dataset`` column: what each change does across sessions."""
    sets = table["dataset"].unique()
    figure, grid = plt.subplots(
        len(sets), 3, figsize=(10, 0.6 + 2.3 * len(sets)), sharex=True, squeeze=False
    )
    for axes, dataset in zip(grid, sets, strict=True):
        rows = table[table["dataset"] == dataset]
        whole, together = rows["region"] == "whole", rows["statistic"] == "all"
        panels = {
            "statistic": ("One statistic alone", whole & (rows["normalisation"] == "none")),
            "normalisation": ("Light normalised", whole & together),
            "region": ("Local normalisation, by region", rows["normalisation"] == "local"),
        }
        for ax, (column, (title, chosen)) in zip(axes, panels.items(), strict=True):
            part = rows[chosen]
            y, cross = np.arange(len(part)), part["cross_session"]
            error = np.abs([cross - part["low"], part["high"] - cross])
            ax.plot(part["same_session"], y, "s", color=GREY, mfc="white", label="Same session")
            ax.errorbar(cross, y, xerr=error, fmt="o", color=BLUE, label="Second session")
            ax.set_yticks(y, part[column])
            ax.set(title=title, xlim=(-3, 103), ylim=(len(part) - 0.5, -0.5))
        axes[0].set_ylabel(plain(dataset))
    for ax in grid[-1]:
        ax.set_xlabel("ARP + SDH rank-1 (%)")
    figure.legend(*grid[0, 0].get_legend_handles_labels(), loc="outside lower center", ncols=2)
    return figure
