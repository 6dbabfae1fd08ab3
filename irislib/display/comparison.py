"""Why `compare` gave its answer, in one figure. It shows both eyes."""

from pathlib import PurePath
from textwrap import fill
from typing import Any

import matplotlib.pyplot as plt
import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import ListedColormap
from matplotlib.figure import Figure
from matplotlib.patches import Patch

from irislib.display.eyes import show_eye
from irislib.display.style import GENUINE, GREY, IMPOSTOR, plain, shorten
from irislib.evaluation.experiments import recorded
from irislib.images import Picture
from irislib.matching.one_to_one import Comparison, Photograph, decide, encode_both, rests_of
from irislib.methods.iris_code import BANDS, DEPTHS
from irislib.methods.iris_code.hamming import COLUMNS, at_each_turn, code_weights, to_distance
from irislib.methods.iris_code.rule import PARTS
from irislib.segmentation import Segmenter

_STATES = {"agree": GENUINE, "differ": IMPOSTOR, "hidden": "#E6E6E6"}
_CARRIER = "black"
_BELOW: dict[str, Any] = {"loc": "upper center", "bbox_to_anchor": (0.5, -0.2), "ncols": 3}
_SHIFTS_SHOWN = COLUMNS // 6  # 60° each way
_BIN = 0.005  # the width of the bins that notebook 08b counted the strangers in


def explain_comparison(
    a: Picture, b: Picture, fmr: float = 1e-4, segmenter: Segmenter = "auto"
) -> Figure:
    """Draw what ``compare`` found in two images, or image files. It takes the same arguments.

    Returns
    -------
    Figure
        Both eyes with their outlines and masks; the bits that agree, differ or are hidden, with
        any part that carries a doubtful match; the Hamming distance at each turn; and this pair
        beside strangers. Keep it out of git: it shows eyes.
    """
    first, second = encode_both(a, b, fmr, segmenter)
    return draw_comparison(first, second, decide(first, second, fmr))


def draw_comparison(first: Photograph, second: Photograph, answer: Comparison) -> Figure:
    """`explain_comparison`, for an answer that is at hand."""
    figure = plt.figure(figsize=(9, 7), layout="constrained")
    axes = figure.subplot_mosaic("aabbcc;dddeee", per_subplot_kw={"c": {"polar": True}})
    for panel, each in {"a": first, "b": second}.items():
        folder_and_file = "/".join(PurePath(each.name).parts[-2:])
        title = shorten(folder_and_file, 30)
        show_eye(axes[panel], each.image, each.eye, mask=True, zoom=True, title=title)
    _plot_bits(axes["c"], first, second, answer)
    _plot_turns(axes["d"], first, second, answer)
    _plot_strangers(axes["e"], answer)
    lines = (fill(line.strip(), 110) for line in str(answer).splitlines())
    figure.suptitle(plain("\n".join(lines)), fontsize=10)
    return figure


def _plot_bits(ax: Axes, first: Photograph, second: Photograph, answer: Comparison) -> None:
    """The middle filter's bits where they lie on the first iris, from the pupil outwards."""
    rests = rests_of(first, second, answer.distance)
    is_near = answer.distance <= answer.threshold
    carrier = rests.carrier if is_near else None
    part = [*PARTS].index(carrier) if carrier else 0  # with no carrier, `kept` is not used
    # A 64-bit word holds the bits of one angle. Its bytes are unpacked from the highest.
    words = np.array([rests.differing[0], rests.compared[0], rests.kept[0, part]], ">u8")
    bits = np.unpackbits(words[..., None].view(np.uint8), axis=2)
    # Each row of a filter gives two bits, and the middle filter's follow the first's.
    (_, first_rows), (_, middle_rows), _ = BANDS
    middle_filter = 2 * first_rows + np.arange(2 * middle_rows)
    outwards = middle_filter[DEPTHS[middle_filter].argsort(kind="stable")]
    differing, compared, kept = bits[..., outwards].astype(bool)

    states = np.where(compared, differing, 2)  # each bit's place in _STATES
    keys = dict(_STATES)
    title = "One filter's bits"
    if carrier:
        states[compared & ~kept & ~differing] = len(keys)
        keys[f"agree in {carrier}"] = _CARRIER
        title = "What carries the match"

    angles = (np.arange(COLUMNS + 1) - 0.5) * 2 * np.pi / COLUMNS
    radii = np.linspace(0.35, 1, len(outwards) + 1)
    colours = ListedColormap([*keys.values()])
    ax.pcolormesh(angles, radii, states.T, cmap=colours, vmin=0, vmax=len(keys) - 1)
    ax.set(ylim=(0, 1), title=title)
    ax.set_axis_off()
    patches = [Patch(color=colour, label=state) for state, colour in keys.items()]
    ax.legend(handles=patches, loc="upper center", bbox_to_anchor=(0.5, 0), ncols=2, handlelength=1)


def _plot_turns(ax: Axes, first: Photograph, second: Photograph, answer: Comparison) -> None:
    turns, _, agreements = at_each_turn(first.code, second.code, _SHIFTS_SHOWN)
    weight = code_weights(np.array([first.code, second.code])).prod()
    distances = to_distance(agreements, weight)
    order = turns.argsort()
    ax.plot(turns[order] * 360 / COLUMNS, distances[order], color=GENUINE, label="turned whole")
    ax.plot(answer.rotation, answer.distance, "ko", label="this pair")
    ax.axhline(answer.threshold, color="black", ls="--", label="threshold")
    ax.set(title="The distance at each turn", xlabel="Turn (degrees)", ylabel="Distance")
    ax.legend(**_BELOW)


def _plot_strangers(ax: Axes, answer: Comparison) -> None:
    counts = recorded("experiments/strangers.csv").groupby("distance")["pairs"].sum()
    shares = 100 * counts / counts.sum()
    ax.bar(shares.index, shares, _BIN, align="edge", color=GREY, log=True, label="strangers")
    ax.axvline(answer.threshold, color="black", ls="--", label="threshold")
    ax.axvline(answer.distance, color=GENUINE, lw=2.5, label="this pair")
    ax.set(title="Beside the strangers of the real sets")
    ax.set(xlabel="Distance", ylabel="Pairs (%)", xlim=(min(answer.distance, 0.3) - 0.02, 0.53))
    ax.legend(**_BELOW)
