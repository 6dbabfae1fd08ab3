"""Eyes with their circles and masks drawn on."""

from collections.abc import Sequence
from math import ceil

import matplotlib.pyplot as plt
import numpy as np
from matplotlib import patches
from matplotlib.axes import Axes
from matplotlib.colors import to_rgba
from matplotlib.figure import Figure

from irislib._support import checks
from irislib._support.arrays import Floats, Image, Mask
from irislib.display.style import LIMBUS, MASKED, PUPIL, plain
from irislib.errors import ParameterError
from irislib.segmentation import Circle, Eye

_MOST_PIXELS_ACROSS = 1000  # more than any panel shows; it keeps large photographs quick to draw


def show_eye(
    ax: Axes,
    image: Image | Floats,
    eye: Eye | None = None,
    *,
    mask: bool = False,
    zoom: bool = False,
    title: str = "",
) -> None:
    """Draw an image on the scale 0 to 255, with axes in its own pixels.

    Parameters
    ----------
    eye
        Its two circles are drawn over the image.
    mask
        Tint what lies between the circles but is not usable iris.
    zoom
        Show only the iris and a margin.
    title
        Shown as typed, never as mathematics.
    """
    height, width = image.shape[:2]
    step = ceil(max(height, width) / _MOST_PIXELS_ACROSS)
    extent = (-0.5, width - 0.5, height - 0.5, -0.5)
    shown = np.clip(image[::step, ::step], 0, 255).astype(np.uint8)
    ax.imshow(shown, cmap="gray", vmin=0, vmax=255, extent=extent)
    ax.set(xlim=extent[:2], ylim=extent[2:], title=plain(title))
    ax.set_axis_off()
    if eye is None:
        return
    if mask:
        hidden = eye.ring(image.shape) & ~eye.mask
        ax.imshow(tint(hidden[::step, ::step]), extent=extent)
    draw_circle(ax, eye.pupil, PUPIL)
    draw_circle(ax, eye.limbus, LIMBUS)
    if zoom:
        x, y, radius = eye.limbus
        reach = 1.2 * radius
        ax.set(xlim=(x - reach, x + reach), ylim=(y + reach, y - reach))


def draw_circle(ax: Axes, circle: Circle, colour: str, linestyle: str = "-") -> None:
    """Outline a circle, leaving the axes' limits alone."""
    centre = (circle.x, circle.y)
    ax.add_artist(
        patches.Circle(centre, circle.radius, fill=False, color=colour, lw=1.2, ls=linestyle)
    )


def tint(where: Mask) -> Floats:
    """An RGBA layer for ``imshow``: translucent colour where True, clear elsewhere."""
    return np.where(where[..., None], to_rgba(MASKED, 0.65), 0).astype(np.float32)


def contact_sheet(
    images: Sequence[Image | Floats | None],
    eyes: Sequence[Eye | None] | None = None,
    titles: Sequence[str] | None = None,
    *,
    columns: int = 4,
    width: float = 8.0,
    mask: bool = False,
    zoom: bool = False,
) -> Figure:
    """A grid of eyes, ``width`` inches wide. An image that is None is marked as unreadable."""
    eyes = [None] * len(images) if eyes is None else eyes
    titles = [""] * len(images) if titles is None else titles
    if not len(images) == len(eyes) == len(titles):
        raise ParameterError(
            f"There are {len(images)} images, {len(eyes)} eyes and {len(titles)} titles; "
            "give one of each for every panel."
        )
    checks.whole("columns", columns, 1)
    rows = max(1, ceil(len(images) / columns))
    row_height = width / columns * (1 if zoom else 0.76) + (0.25 if any(titles) else 0)
    figure, axes = plt.subplots(
        rows, columns, figsize=(width, rows * row_height), squeeze=False, layout="constrained"
    )
    for ax in axes.flat:
        ax.set_axis_off()
    for ax, image, eye, title in zip(axes.flat, images, eyes, titles, strict=False):
        if image is None:
            ax.text(0.5, 0.5, "unreadable", ha="center", va="center")
        else:
            show_eye(ax, image, eye, mask=mask, zoom=zoom)
        ax.set_title(plain(title), fontsize=9)
    return figure
