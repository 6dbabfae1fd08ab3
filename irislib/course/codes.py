"""Pictures of an iris code, and of the ways in which notebook 08 spoils an image."""

from collections.abc import Sequence

import matplotlib.pyplot as plt
import numpy as np
from matplotlib.figure import Figure

from irislib._support.arrays import Floats, Image, Mask
from irislib.display.eyes import contact_sheet
from irislib.display.style import GENUINE, IMPOSTOR
from irislib.evaluation.robustness import DISTURBANCES, misplace
from irislib.segmentation import Eye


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
