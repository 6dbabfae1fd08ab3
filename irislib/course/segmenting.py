"""Pictures of the search for an iris's two boundaries."""

from collections.abc import Sequence

import matplotlib.pyplot as plt
import numpy as np
from matplotlib.figure import Figure

from irislib._support.arrays import Floats, Image
from irislib.course.examples import Example
from irislib.display.explorer import Explorer, explorer, position_choice, slider
from irislib.display.eyes import contact_sheet, draw_circle, show_eye
from irislib.display.style import GREY, LIMBUS, PUPIL
from irislib.images import red_channel
from irislib.segmentation import Circle, Eye, Prediction, fill_highlights, views
from irislib.segmentation.daugman import Operator, arcs

RADIUS = 50  # of the iris in a close-up, in pixels
_REACH = 1.8  # iris radii from the centre to the edge of a close-up
_RADII = np.arange(6.0, 1.5 * RADIUS)  # that the explorer tries
_IS_INNER = _RADII < 0.7 * RADIUS  # those that may be the pupil's


def close_up(image: Image, eye: Eye) -> tuple[Floats, Eye]:
    """The red channel around an iris, rescaled so that its radius is 50 pixels, and its eye."""
    return views.close_up(red_channel(image), eye, RADIUS, _REACH)


def operator_explorer(examples: Sequence[Example]) -> Explorer:
    """Move the centre of Daugman's operator, and change its arcs and its smoothing."""
    close_ups = [close_up(image, eye) for _, image, eye in examples]
    # The chart keeps one scale, which has room for the highest peak of any of the eyes.
    sharpest = Operator(arcs(30, 45), 1)
    responses = [
        sharpest.response(grey, eye.pupil.x, eye.pupil.y, _RADII) for grey, eye in close_ups
    ]
    top = 1.1 * np.max(responses)

    def draw(eye: int, right: int, down: int, above: int, below: int, sigma: float) -> Figure:
        grey, found = close_ups[eye]
        x = found.pupil.x + right
        y = found.pupil.y + down
        operator = Operator(arcs(above, below, 2.5), sigma)
        response = operator.response(grey, x, y, _RADII)
        figure, (picture, curve) = plt.subplots(1, 2, figsize=(7.5, 3), layout="none")
        figure.subplots_adjust(left=0.01, right=0.98, bottom=0.17, top=0.88, wspace=0.25)
        show_eye(picture, grey)
        curve.plot(_RADII, response, color=GREY)
        for name, colour, where in (("inner", PUPIL, _IS_INNER), ("outer", LIMBUS, ~_IS_INNER)):
            radius = _RADII[where][response[where].argmax()]
            draw_circle(picture, Circle(x, y, radius), colour, ":")
            dots = complex(x, y) + radius * np.exp(1j * operator.angles)
            picture.plot(dots.real, dots.imag, ".", color=colour, markersize=3)
            curve.axvline(radius, color=colour, label=f"best {name}: {radius:.0f}")
        picture.plot(x, y, "+", color=PUPIL)
        curve.set(xlabel="radius (pixels)", ylabel="grey levels gained per pixel")
        curve.set(xlim=_RADII[[0, -1]], ylim=(-0.4 * top, top))
        curve.legend(loc="lower center", bbox_to_anchor=(0.5, 1), ncols=2)
        return figure

    return explorer(
        draw,
        eye=position_choice(example.id for example in examples),
        right=slider(0, -20, 20, label="centre, right"),
        down=slider(0, -20, 20, label="centre, down"),
        above=slider(30, 5, 90, 5, label="arc above (°)"),
        below=slider(45, 5, 90, 5, label="arc below (°)"),
        sigma=slider(1.5, 0.5, 6.0, 0.5, label="σ"),
    )


def plot_looks(looks: Sequence[Prediction]) -> Figure:
    """For each prediction of ``auto_looks``, the window that the network saw and its three maps."""
    panels = []
    titles = []
    for look in looks:
        panels += [look.pixels, 255 * look.pupil, 255 * look.limbus, 255 * look.usable]
        titles += [f"the {look.name}", "pupil", "inside the limbus", "usable iris"]
    return contact_sheet(panels, titles=titles, width=7.5, zoom=True)


def plot_filling(images: Sequence[Image]) -> Figure:
    """Images above, and the same with their highlights filled below."""
    panels = [*images, *map(fill_highlights, images)]
    count = len(images)
    titles = ["as taken"] * count + ["filled"] * count
    return contact_sheet(panels, titles=titles, columns=count, width=7.5, zoom=True)
