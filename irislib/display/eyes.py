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
_ZOOMED_REACH = 1.2  # iris radii from the centre to the edge of a zoomed panel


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
    thinned = np.s_[::step, ::step]
    # Pixel (0, 0) is centred on the origin, and the y axis points down.
    across = (-0.5, width - 0.5)
    down = (height - 0.5, -0.5)
    extent = (*across, *down)
    levels = np.clip(image[thinned], 0, 255).astype(np.uint8)
    ax.imshow(levels, cmap="gray", vmin=0, vmax=255, extent=extent)
    ax.set(xlim=across, ylim=down, title=plain(title))
    ax.set_axis_off()
    if eye is None:
        return
    if mask:
        hidden = eye.ring(image.shape) & ~eye.mask
        ax.imshow(tint(hidden[thinned]), extent=extent)
    draw_circle(ax, eye.pupil, PUPIL)
    draw_circle(ax, eye.limbus, LIMBUS)
    if zoom:
        x, y, radius = eye.limbus
        zoom_to(ax, x, y, _ZOOMED_REACH * radius)


def zoom_to(ax: Axes, x: float, y: float, reach: float) -> None:
    """Show the square that reaches so many pixels each way from a point of an image."""
    ax.set(xlim=(x - reach, x + reach), ylim=(y + reach, y - reach), aspect="equal")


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
    count = len(images)
    if eyes is None:
        eyes = [None] * count
    if titles is None:
        titles = [""] * count
    if not count == len(eyes) == len(titles):
        raise ParameterError(
            f"There are {count} images, {len(eyes)} eyes and {len(titles)} titles; "
            "give one of each for every panel."
        )
    checks.whole("columns", columns, 1)
    rows = max(1, ceil(count / columns))
    panel_shape = 1 if zoom else 0.76  # height over width: a square, or a camera's frame
    title_height = 0.25 if any(titles) else 0
    row_height = width / columns * panel_shape + title_height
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
