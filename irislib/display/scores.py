"""Charts of a method's results. None of them shows an eye."""

from collections.abc import Mapping
from itertools import cycle

import matplotlib.pyplot as plt
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from numpy.typing import ArrayLike
from scipy.special import ndtri

from irislib._support.arrays import Floats
from irislib.display.explorer import Explorer, choice, explorer, slider
from irislib.display.style import GENUINE, GREY, IMPOSTOR, plain
from irislib.evaluation import Result, Verification

# Line styles repeat what the colours say, for readers who cannot tell them apart.
LINES = ("-", "--", "-.", ":", (0, (6, 6)), (0, (1, 4)))
_DET_TICKS = {"0.01": 1e-4, "0.1": 1e-3, "1": 0.01, "5": 0.05, "20": 0.2, "50": 0.5, "90": 0.9}
# A rate of 0 or 1 has no normal deviate, so rates are drawn no further out than these.
_DET_FLOOR = 5e-5
_DET_CEILING = 0.95
_DET_EDGE = 4e-5  # a little under the floor, so that a curve along it shows


def plot_det(ax: Axes, results: Mapping[str, Verification]) -> dict[str, Line2D]:
    """DET curves on normal-deviate axes, with a dot at each EER. Zero lies along the edge.

    A DET curve is the ROC curve with the FNMR in place of 1 − FNMR. Returns each by its name.
    """
    curves = {}
    for (name, result), style in zip(results.items(), cycle(LINES)):
        # FNMR changes only at genuine scores, so these few points draw the whole staircase.
        genuine = result.genuine.values
        thresholds = np.append(-np.inf, genuine[np.isfinite(genuine)])
        fmr = result.impostor.share_within(thresholds)
        fnmr = result.genuine.share_beyond(thresholds)
        # The last stair runs on to the right edge.
        x = _deviate([*fmr, 1])
        y = _deviate([*fnmr, fnmr[-1]])
        (line,) = ax.step(x, y, ls=style, where="post")
        eer = _deviate(result.eer)
        ax.scatter(eer, eer, 18, color=line.get_color(), zorder=3)
        if np.isnan(result.eer):
            name = f"{name} (no EER)"
        curves[plain(name)] = line
    limits = ndtri([_DET_EDGE, _DET_CEILING])
    ax.plot(limits, limits, color=GREY, linewidth=0.5)
    ticks = ndtri([*_DET_TICKS.values()])
    ax.set_xticks(ticks, _DET_TICKS, fontsize="small")
    ax.set_yticks(ticks, _DET_TICKS, fontsize="small")
    ax.set(
        xlim=limits,
        ylim=limits,
        xlabel="False matches, FMR (%)",
        ylabel="False non-matches, FNMR (%)",
    )
    return curves


def plot_histograms(ax: Axes, result: Verification) -> None:
    """Genuine (mated) and impostor (non-mated) distances, as shares of their own kind."""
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
    cmc.locator_params("x", nbins=5, integer=True, steps=None)
    curves = plot_det(det, results)
    det.set_title("Verification")
    names = {"xlabel": "Strangers identified, FPIR (%)", "ylabel": "Enrolled missed, FNIR (%)"}
    open_set.set(title="Open set", xlim=(0.1, 100), ylim=(-2, 102), **names)
    open_set.set_xscale("log")  # after the limits: there may be no positive rate to scale by
    open_set.set_xticks([0.1, 1, 10, 100], ["0.1", "1", "10", "100"])
    upper.legend(curves.values(), curves, loc="outside lower center", ncols=4)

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
    curves = plot_det(ax, checks)
    figure.legend(curves.values(), curves, loc="outside lower center", ncols=2)
    figure.suptitle(plain(title))
    return figure


def threshold_explorer(results: Mapping[str, Verification]) -> Explorer:
    """Slide a threshold across a method's histograms, and watch its point on the DET curve."""

    def draw(method: str, threshold: float) -> Figure:
        result = results[method]
        distance = float(np.interp(threshold, (0, 100), _span(result)))
        fmr = result.impostor.share_within(distance)
        fnmr = result.genuine.share_beyond(distance)
        # Fixed positions: solving a layout would double the time of a redraw.
        figure, (left, right) = plt.subplots(
            1, 2, width_ratios=(5, 3), figsize=(8.5, 3.4), layout="none"
        )
        figure.subplots_adjust(0.08, 0.15, 0.98, 0.89, wspace=0.25)
        plot_histograms(left, result)
        left.axvline(distance, color="black")
        _, top = left.get_ylim()
        left.set(title=f"Accept at or below {distance:.3g}", ylim=(0, 1.15 * top))
        left.legend(loc="upper right", ncols=2, frameon=True, framealpha=1, edgecolor="white")
        plot_det(right, {method: result})
        right.plot(_deviate(fmr), _deviate(fnmr), "o", color="black", clip_on=False)
        right.set_title(f"FMR {fmr:.2%}, FNMR {fnmr:.2%}")
        return figure

    share = slider(50, 0, 100, label="threshold (% of range)")
    return explorer(draw, method=choice(results), threshold=share)


def _span(result: Verification) -> tuple[float, float]:
    """A range of distances that a few far outliers cannot stretch."""
    ends: list[float] = []
    for scores in (result.genuine, result.impostor):
        finite = np.isfinite(scores.values)
        if finite.any():
            values = scores.values[finite]
            counts = scores.counts[finite]
            ends.extend(np.quantile(values, [0, 0.99], weights=counts, method="inverted_cdf"))
    low = min(ends, default=0.0)
    high = max(ends, default=0.0)
    margin = 0.05 * (high - low) or 0.5  # the second if all the distances are equal
    return low - margin, high + margin


def _deviate(rates: ArrayLike) -> Floats:
    """Where rates lie on a DET chart's axes."""
    deviates: Floats = ndtri(np.clip(rates, _DET_FLOOR, _DET_CEILING))
    return deviates
