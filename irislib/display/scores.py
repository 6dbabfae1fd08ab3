"""Charts of a method's results. None of them shows an eye."""

from collections.abc import Mapping
from itertools import cycle

import matplotlib.pyplot as plt
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure, SubFigure
from matplotlib.ticker import MaxNLocator
from scipy.special import ndtri

from irislib._support.arrays import Floats
from irislib.display.explorer import Explorer, choice, explorer, slider
from irislib.display.style import GENUINE, GREY, IMPOSTOR, plain
from irislib.evaluation import Result, Verification

# Line styles repeat what the colours say, for readers who cannot tell them apart.
LINES = ("-", "--", "-.", ":", (0, (6, 6)), (0, (1, 4)))
_DET_TICKS = np.array([0.01, 0.1, 1, 5, 20, 50, 90])
_DET_FLOOR = 5e-5


def plot_det(ax: Axes, results: Mapping[str, Verification]) -> None:
    """DET curves on normal-deviate axes, with a dot at each EER. Zero lies along the edge."""
    for (name, result), style in zip(results.items(), cycle(LINES)):
        # FNMR changes only at genuine scores, so these few points draw the whole staircase.
        thresholds = np.r_[-np.inf, result.genuine.values[np.isfinite(result.genuine.values)]]
        fmr = np.r_[result.impostor.share_within(thresholds), 1]
        fnmr = 1 - result.genuine.share_within(thresholds)
        x, y = _deviate(fmr), _deviate(np.r_[fnmr, fnmr[-1]])
        label = plain(name) + (" (no EER)" if np.isnan(result.eer) else "")
        (line,) = ax.step(x, y, ls=style, where="post", label=label)
        eer = _deviate(np.array([result.eer]))
        ax.scatter(eer, eer, 18, color=line.get_color(), zorder=3)
    limits = ndtri([_DET_FLOOR * 0.8, 0.95])
    ax.plot(limits, limits, color=GREY, linewidth=0.5)
    labels = [f"{tick:g}" for tick in _DET_TICKS]
    ax.set_xticks(ndtri(_DET_TICKS / 100), labels, fontsize="small")
    ax.set_yticks(ndtri(_DET_TICKS / 100), labels, fontsize="small")
    ax.set(xlim=limits, ylim=limits)
    ax.set(xlabel="False matches, FMR (%)", ylabel="False non-matches, FNMR (%)")


def plot_histograms(ax: Axes, result: Verification) -> None:
    """Genuine and impostor distances, each as a share of its own comparisons."""
    edges = np.linspace(*_span(result), 61)
    for scores, name, colour in (
        (result.genuine, "Same eye", GENUINE),
        (result.impostor, "Different eyes", IMPOSTOR),
    ):
        shares = 100 * np.diff(np.nan_to_num(scores.share_within(edges)))
        ax.stairs(shares, edges, fill=True, alpha=0.6, color=colour, label=name)
    ax.set(xlabel="Distance", ylabel="Comparisons (%)")


def compare_methods(results: Mapping[str, Result], title: str = "") -> Figure:
    """CMC, DET and open-set curves above each method's score histograms."""
    figure = plt.figure(figsize=(9.5, 5.8), layout="constrained")
    upper, lower = figure.subfigures(2, 1, squeeze=False, height_ratios=(4, 3)).flat
    cmc, det, open_set = upper.subplots(1, 3)
    for result, style in zip(results.values(), cycle(LINES)):
        cmc.plot(100 * result.cmc(10), ls=style)
        open_set.step("fpir", "fnir", data=100 * result.open_set(), ls=style, where="post")
    cmc.set(title="Identification", xlabel="Rank", ylabel="Probes identified (%)")
    cmc.xaxis.set_major_locator(MaxNLocator(5, integer=True))
    plot_det(det, results)
    det.set_title("Verification")
    open_set.set(title="Open set", xlim=(0.1, 100), ylim=(-2, 102))
    open_set.set_xscale("log")  # after the limits: there may be no positive rate to scale by
    open_set.set_xticks([0.1, 1, 10, 100], ["0.1", "1", "10", "100"])
    open_set.set(xlabel="Strangers identified, FPIR (%)", ylabel="Enrolled missed, FNIR (%)")
    _legend(upper, det, len(results), 4)
    (histograms,) = lower.subplots(1, len(results), squeeze=False)
    for ax, (name, result) in zip(histograms, results.items(), strict=True):
        plot_histograms(ax, result)
        ax.set_title(plain(name))
    lower.legend(*histograms[0].get_legend_handles_labels(), loc="outside lower center", ncols=2)
    figure.suptitle(plain(title))
    return figure


def plot_verification(checks: Mapping[str, Verification], title: str = "") -> Figure:
    """The DET curves of several methods. The equal error rate is where one meets the diagonal."""
    figure, ax = plt.subplots(figsize=(5.2, 5), layout="constrained")
    plot_det(ax, checks)
    _legend(figure, ax, len(checks), 2)
    figure.suptitle(plain(title))
    return figure


def threshold_explorer(results: Mapping[str, Verification]) -> Explorer:
    """Slide a threshold across a method's histograms, and watch its point on the DET curve."""

    def draw(method: str, threshold: float) -> Figure:
        result, (low, high) = results[method], _span(results[method])
        threshold = low + threshold / 100 * (high - low)
        fmr = result.impostor.share_within([threshold])
        fnmr = 1 - result.genuine.share_within([threshold])
        figure = plt.figure(figsize=(8.5, 3.4), layout="none")  # a layout would double the redraw
        left, right = figure.subplots(1, 2, width_ratios=(5, 3))
        figure.subplots_adjust(0.08, 0.15, 0.98, 0.89, wspace=0.25)
        plot_histograms(left, result)
        left.axvline(threshold, color="black")
        left.set_ylim(0, 1.15 * left.get_ylim()[1])
        left.legend(loc="upper right", ncols=2, frameon=True, framealpha=1, edgecolor="white")
        left.set_title(f"Accept at or below {threshold:.3g}")
        plot_det(right, {method: result})
        right.plot(_deviate(fmr), _deviate(fnmr), "o", color="black", clip_on=False)
        right.set_title(f"FMR {fmr[0]:.2%}, FNMR {fnmr[0]:.2%}")
        return figure

    share = slider(50, 0, 100, label="threshold (% of range)")
    return explorer(draw, method=choice(results), threshold=share)


def _legend(figure: Figure | SubFigure, det: Axes, curves: int, columns: int) -> None:
    lines = det.lines[:curves]  # named outright, as a label that starts with _ would be left out
    names = [str(line.get_label()) for line in lines]
    figure.legend(lines, names, loc="outside lower center", ncols=columns)


def _span(result: Verification) -> tuple[float, float]:
    """A range of distances that a few far outliers cannot stretch."""
    ends = []
    for scores in (result.genuine, result.impostor):
        finite = np.isfinite(scores.values)
        if finite.any():
            values, below = scores.values[finite], np.cumsum(scores.counts[finite])
            ends += [values[0], values[np.searchsorted(below, 0.99 * below[-1])]]
    low, high = min(ends, default=0.0), max(ends, default=0.0)
    margin = 0.05 * (high - low) or 0.5
    return float(low - margin), float(high + margin)


def _deviate(rates: Floats) -> Floats:
    return np.asarray(ndtri(np.clip(rates, _DET_FLOOR, 0.95)))
