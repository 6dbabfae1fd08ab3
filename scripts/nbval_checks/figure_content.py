"""Say what a figure draws, in terms that depend on no font and hardly on the processor.

Pixels differ between machines. So each PNG gets a summary of its words, its colours and its data,
in data coordinates, and two pictures are compared by their summaries.
"""

import functools
import json
import zlib
from base64 import b64decode, b64encode
from collections.abc import Iterator
from io import BytesIO
from itertools import zip_longest

import numpy as np
import PIL.Image
from matplotlib import collections, image, lines, patches, text, ticker
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.category import StrCategoryLocator
from matplotlib.colors import to_hex
from matplotlib.figure import FigureBase
from matplotlib.legend import Legend
from numpy.typing import ArrayLike

TOLERANCE = 0.005
"""How far a number may move, as a share of the range of its curve or picture."""

_KEY = "Content"
_POINTS, _TILES = 32, 8
Fact = tuple[str, str | list[float]]


def stamp_every_png() -> None:
    """From now on, store each figure's summary in the PNG that matplotlib makes of it."""
    print_png = FigureCanvasAgg.print_png

    @functools.wraps(print_png)
    def stamped(canvas: FigureCanvasAgg, file: object, *, metadata=None, **options) -> None:
        summary = zlib.compress(json.dumps(list(facts(canvas.figure))).encode(), 9)
        metadata = (metadata or {}) | {_KEY: b64encode(summary).decode()}
        print_png(canvas, file, metadata=metadata, **options)

    FigureCanvasAgg.print_png = stamped


def difference(saved: bytes, drawn: bytes) -> str | None:
    """The first thing that two PNGs disagree on, or None if they draw the same."""
    stamps = [PIL.Image.open(BytesIO(png)).info.get(_KEY) for png in (saved, drawn)]
    if not all(stamps):
        return "it has no summary of its content"
    before, after = (json.loads(zlib.decompress(b64decode(stamp))) for stamp in stamps)
    for (what, old), (now, new) in zip_longest(before, after, fillvalue=("nothing", "")):
        if what != now or not _agree(old, new):
            return f"{what} {old!r} has become {now} {new!r}"
    return None


def _agree(old: str | list[float], new: str | list[float]) -> bool:
    if isinstance(old, str) or len(old) != len(new) or not old:
        return old == new
    return np.allclose(new, old, rtol=1e-4, atol=TOLERANCE * np.ptp(old) + 1e-6)


def facts(artist: Artist) -> Iterator[Fact]:
    """What an artist and its children show. Whatever the layout decides is left out."""
    if not artist.get_visible():
        return
    match artist:
        case FigureBase():
            for child in (*artist.texts, *artist.legends, *artist.axes):
                yield from facts(child)
        case Axes():
            yield from _axes(artist)
        case Legend():
            yield "legend", " | ".join(t.get_text() for t in (artist.get_title(), *artist.texts))
        case text.Text():
            yield "text", artist.get_text()
        case lines.Line2D():
            look = to_hex(artist.get_color()), artist.get_linestyle(), str(artist.get_marker())
            yield "line", " ".join(look)
            yield from _points("line", artist.get_xydata())
        case image.AxesImage():
            yield "picture", artist.get_cmap().name
            yield from _picture(artist.to_rgba(artist.get_array()))
        case patches.Patch():
            yield "shape", f"{to_hex(artist.get_facecolor())} {to_hex(artist.get_edgecolor())}"
            outline = artist.get_patch_transform().transform(artist.get_path().vertices)
            yield from _points("shape", outline)
        case collections.QuadMesh():
            yield from _picture(artist.to_rgba(np.atleast_2d(artist.get_array())))
        case collections.Collection():
            outlines = [np.empty((0, 2)), *(path.vertices for path in artist.get_paths())]
            yield from _points("outlines", np.concatenate(outlines))
            yield from _points("marks", artist.get_offsets())
            yield "sizes", _means(getattr(artist, "get_sizes", list)())
            yield "colours", _means(np.r_[artist.get_facecolor(), artist.get_edgecolor()])


def _axes(ax: Axes) -> Iterator[Fact]:
    yield "title", "".join(map(ax.get_title, ("left", "center", "right")))
    for axis in (ax.xaxis, ax.yaxis):
        yield "axis", f"{axis.get_label_text()}, {axis.get_scale()}, {axis.get_inverted()}"
        # Automatic ticks, and limits that follow the panel's shape, depend on the font.
        if isinstance(axis.get_major_locator(), ticker.FixedLocator | StrCategoryLocator):
            yield "ticks", " | ".join(label.get_text() for label in axis.get_ticklabels())
        if ax.get_aspect() == "auto" or ax.get_adjustable() == "box":
            yield "limits", _means(axis.get_view_interval())
    for child in (*ax.images, *ax.collections, *ax.lines, *ax.patches, *ax.texts, ax.get_legend()):
        if child is not None:
            yield from facts(child)


def _points(what: str, points: ArrayLike) -> Iterator[Fact]:
    for name, values in zip("xy", np.reshape(points, (-1, 2)).T, strict=True):
        yield f"the {name} of the {what}", _means(values)


def _picture(colours: np.ndarray) -> Iterator[Fact]:
    """The mean colour of each tile, and its roughness, which a blur or a shuffle changes."""
    rough = np.abs(np.diff(colours, axis=1, prepend=colours[:, :1])).mean(axis=2)
    planes = [*np.moveaxis(colours, 2, 0), rough]
    # 0 and 1 are the range that the tolerance is a share of.
    yield "picture", [0, 1, *(x for plane in planes for x in _shrink(plane, _TILES, _TILES))]


def _means(values: ArrayLike) -> list[float]:
    """The means of a few stretches, so that a point more or fewer changes little."""
    values = np.ma.masked_invalid(np.ma.asarray(values, float)).filled(0).reshape(1, -1)
    return _shrink(values, 1, _POINTS) if values.size else []


def _shrink(plane: np.ndarray, rows: int, columns: int) -> list[float]:
    size = min(columns, plane.shape[1]), min(rows, plane.shape[0])
    small = PIL.Image.fromarray(plane.astype(np.float32)).resize(
        size, PIL.Image.Resampling.BILINEAR
    )
    return [float(f"{value:.5g}") for value in np.asarray(small).flat]
