"""One look for every figure, in the colour-blind-safe palette of Okabe and Ito."""

from io import BytesIO
from pathlib import Path

import matplotlib as mpl
import matplotlib.pyplot as plt
from cycler import cycler
from matplotlib.figure import Figure
from matplotlib.image import AxesImage

from irislib.output import EYE_PICTURES, Output

BLUE = "#0072B2"
ORANGE = "#E69F00"
GREEN = "#009E73"
RED = "#D55E00"
PURPLE = "#CC79A7"
SKY = "#56B4E9"
YELLOW = "#F0E442"
GREY = "#666666"
PALETTE = (BLUE, ORANGE, GREEN, RED, PURPLE, SKY, GREY, YELLOW)

# A colour keeps its meaning throughout the series.
PUBLISHED = "#000000"
GENUINE = BLUE
IMPOSTOR = ORANGE
PUPIL = YELLOW
LIMBUS = SKY
MASKED = PURPLE


def use_style() -> None:
    """Apply the style to every figure made from now on."""
    mpl.rcParams.update(
        {
            "axes.axisbelow": True,
            "axes.grid": True,
            "axes.prop_cycle": cycler(color=PALETTE),
            "axes.spines.right": False,
            "axes.spines.top": False,
            "axes.titlesize": 10,
            "figure.constrained_layout.use": True,
            "figure.dpi": 90,
            "figure.facecolor": "white",
            "figure.figsize": (7, 3.6),
            "figure.titlesize": 11,
            "font.size": 10,
            "grid.color": "#E6E6E6",
            "legend.fontsize": 9,
            "legend.frameon": False,
        }
    )


def plain(text: object) -> str:
    """A label or file name, escaped so that matplotlib does not read it as mathematics."""
    return str(text).replace("$", r"\$")


def shorten(text: str, width: int) -> str:
    """A name that fits a title. Its end stays, since that is where file names differ."""
    if len(text) <= width:
        return text
    return f"…{text[1 - width :]}"


def save_chart(figure: Figure, out: str | Path, name: str) -> None:
    """Write ``<out>/charts/<name>.png``; an empty ``out`` writes nothing.

    Charts get published. So a figure that holds a picture, which may be an eye or a strip, goes to
    ``<out>/eye-pictures`` instead: git ignores that folder, and the report leaves it out.
    """
    if not out:
        return
    png = BytesIO()
    # The report takes its captions from here.
    title = figure.get_suptitle().replace(r"\$", "$")
    figure.savefig(png, format="png", dpi=120, metadata={"Software": None, "Title": title or name})
    folder = EYE_PICTURES if figure.findobj(AxesImage) else "charts"
    Output.at(out).write(f"{folder}/{name}.png", png.getvalue())


def show_chart(figure: Figure, out: str | Path, name: str) -> None:
    """`save_chart`, and then show it in the notebook."""
    save_chart(figure, out, name)
    plt.show()
