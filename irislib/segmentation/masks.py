"""The noise mask: the ring between the circles, less eyelids, eyelashes and highlights."""

import numpy as np

from irislib.arrays import Floats, Image, Mask
from irislib.jit import compiled
from irislib.segmentation.eye import Circle
from irislib.segmentation.filters import blur, closing, erode
from irislib.segmentation.lids import lash_fringe, upper_lid
from irislib.segmentation.views import log_levels, view

_RADIUS = 48
_BANDS = 8
_WHITE = 245
_GLINT, _SHADOW = 4.0, -5.0  # in standard deviations of the iris's own texture


def noise_mask(grey: Image, pupil: Circle, limbus: Circle) -> Mask:
    """True on usable iris, with the shape of `grey`.

    Everything is judged against this iris's own look in the zone that lids seldom cover, from the
    pupil's centre to half a radius below it.
    """
    near = view(grey, limbus.radius / _RADIUS, limbus._replace(radius=1.25 * limbus.radius))
    levels = log_levels(near.pixels)
    inner, outer = near.from_image(pupil), near.from_image(limbus)
    depth = _depth(np.array([inner, outer]), *levels.shape)
    rows = np.arange(len(levels))[:, None]
    ring = (depth > 0.08) & (depth < 0.92)
    open_zone = (rows > inner.y - 0.1 * _RADIUS) & (rows < inner.y + 0.5 * _RADIUS)

    surprise, spread = _surprise(blur(levels, 0.6), depth, open_zone[:, 0])
    lines = blur((closing(levels, 2) - levels) * (depth > 0.05), 1.0)
    usual = np.sort(lines[ring & open_zone])
    lines /= 0.01 + (usual[len(usual) // 2] if len(usual) else 0)
    # Darkness counts half, since the upper lid's shadow leaves the texture usable.
    foreign = np.minimum(np.maximum(surprise, -0.5 * surprise) + 1.5 * np.maximum(lines - 1, 0), 4)
    # Both lids' margins get brighter downwards: from lashes to iris, and from iris to skin.
    slope = np.maximum(np.gradient(blur(levels, 1.0), axis=0), 0) * (depth > 0.15)
    edge = (slope / np.sqrt(slope**2 + (0.75 * spread) ** 2)).astype(np.float32)

    top = upper_lid(edge, ring * (foreign - 2.0) * (2.8 / _RADIUS), *outer)
    top = lash_fringe(np.where(depth > 0.05, np.minimum(lines, 4.8) - 2.4, -1), top + 0.5)
    last = len(levels) - 1
    hidden = ring * (foreign - 3.2) * (2.2 / _RADIUS)
    bottom = last - upper_lid(
        edge[::-1].copy(), hidden[::-1].copy(), outer.x, last - outer.y, outer.radius
    )
    # On a pale iris even pure white is not far from the usual level.
    bright = surprise > np.where(near.pixels > _WHITE, _GLINT / 2, _GLINT)
    glints = erode((~bright | (depth < 0) | (depth > 0.92)).astype(np.float32), 1) == 0
    clear = (rows > top) & (rows < bottom - 0.5) & ~glints & ((surprise > _SHADOW) | (depth < 0.1))

    margin = 0.01 * limbus.radius
    circles = np.array([pupil, limbus]) + np.array([(0, 0, margin), (0, 0, -margin / 2)])
    return _paint(clear, near.left, near.top, near.step, circles, grey.shape[0], grey.shape[1])


@compiled
def _depth(circles: Floats, rows: int, columns: int) -> Floats:
    """Each pixel's place across the iris: 0 on the pupil's edge and 1 on the limbus."""
    depth = np.empty((rows, columns), np.float32)
    for y in range(rows):
        for x in range(columns):
            inner = np.sqrt((x - circles[0, 0]) ** 2 + (y - circles[0, 1]) ** 2) - circles[0, 2]
            outer = circles[1, 2] - np.sqrt((x - circles[1, 0]) ** 2 + (y - circles[1, 1]) ** 2)
            depth[y, x] = inner / max(inner + outer, 1.0)
    return depth


@compiled
def _surprise(levels: Floats, depth: Floats, open_rows: Mask) -> tuple[Floats, float]:
    """Each level less the open iris's median at its depth, in units of the spread also returned."""
    rows, columns = levels.shape
    samples = np.empty((_BANDS, rows * columns // 4 + rows + columns), np.float32)
    counts = np.zeros(_BANDS, np.int64)
    for y in range(0, rows, 2):
        for x in range(0, columns, 2):
            if open_rows[y] and 0 <= depth[y, x] < 1:
                band = int(depth[y, x] * _BANDS)
                samples[band, counts[band]] = levels[y, x]
                counts[band] += 1
    medians, spreads = np.zeros(_BANDS), np.zeros(_BANDS)
    for band in range(_BANDS):
        if not counts[band]:
            continue
        values = np.sort(samples[band, : counts[band]])
        medians[band] = values[len(values) // 2]
        spreads[band] = (values[len(values) * 3 // 4] - values[len(values) // 4]) / 1.35
    spread = np.hypot(spreads[1:-1].mean(), 0.08)
    surprise = np.empty((rows, columns), np.float32)
    for y in range(rows):
        for x in range(columns):
            place = min(max(depth[y, x] * _BANDS - 0.5, 0.5), _BANDS - 1.5)
            band = int(place)
            expected = medians[band] + (place - band) * (medians[band + 1] - medians[band])
            surprise[y, x] = (levels[y, x] - expected) / spread
    return surprise, spread


@compiled
def _paint(
    clear: Mask, left: float, top: float, step: float, circles: Floats, height: int, width: int
) -> Mask:
    """The ring at the image's own resolution, where the view `clear` is True."""
    mask = np.zeros((height, width), np.bool_)
    x0, y0, radius = circles[1]
    for y in range(max(int(y0 - radius), 0), min(int(y0 + radius) + 2, height)):
        row = clear[min(int((y + 0.5 - top) / step), len(clear) - 1)]
        for x in range(max(int(x0 - radius), 0), min(int(x0 + radius) + 2, width)):
            mask[y, x] = (
                (x - x0) ** 2 + (y - y0) ** 2 <= radius**2
                and (x - circles[0, 0]) ** 2 + (y - circles[0, 1]) ** 2 > circles[0, 2] ** 2
                and row[min(int((x + 0.5 - left) / step), len(row) - 1)]
            )
    return mask
