"""The noise mask: the ring between the circles, less eyelids, eyelashes and highlights.

Its loops are compiled, since the same steps in NumPy add over a tenth to the paper's tables.
Its numbers were tuned on UBIRIS, UPOL and MMU.
"""

import numpy as np
from scipy import ndimage

from irislib._support.arrays import Floats, Image, Mask
from irislib._support.jit import compiled
from irislib.segmentation.outlines import Circle
from irislib.segmentation.views import blur, log_levels, view

_RADIUS = 48  # the iris is rescaled to this radius, in pixels
_BANDS = 8  # the usual level is measured at so many depths, from the pupil to the limbus
_WHITE = 245  # a grey level that may have been clipped
# These are in standard deviations of the iris's own texture.
_GLINT = 4.0
_SHADOW = -5.0
_QUARTILES_APART = 1.35  # in standard deviations, for a normal distribution


def noise_mask(grey: Image, pupil: Circle, limbus: Circle) -> Mask:
    """True on usable iris, with the shape of `grey`.

    Everything is judged against this iris's own look in the zone that lids seldom cover, from the
    pupil's centre to half a radius below it.
    """
    near = view(grey, limbus.radius / _RADIUS, limbus._replace(radius=1.25 * limbus.radius))
    levels = log_levels(near.pixels)
    inner, outer = near.from_image(pupil), near.from_image(limbus)
    rows, columns = np.ogrid[: levels.shape[0], : levels.shape[1]]
    # How far each pixel lies outside the pupil, and outside the limbus.
    past, within = (np.sqrt((columns - x) ** 2 + (rows - y) ** 2) - r for x, y, r in (inner, outer))
    depth = (past / np.maximum(past - within, 1)).astype(np.float32)  # 0 at pupil, 1 at limbus
    zone = slice(max(int(inner.y - 0.1 * _RADIUS) + 1, 0), int(inner.y + 0.5 * _RADIUS) + 1)

    surprise, spread = _surprise(blur(levels, 0.6), depth, zone)
    # Closing fills thin, dark lines, so what it adds is the lashes.
    lines = blur((ndimage.grey_closing(levels, 5) - levels) * (depth > 0.05), 1.0)
    edge, above, lashes, below = _cues(blur(levels, 1.0), surprise, spread, lines, depth, zone)
    top = lash_fringe(lashes, upper_lid(edge, above, *outer) + 0.5)
    last = len(edge) - 1  # upside down, the lower lid is an upper one
    flipped = edge[::-1].copy(), below[::-1].copy()
    bottom = last - upper_lid(*flipped, outer.x, last - outer.y, outer.radius) - 0.5
    clear = _clear(near.pixels, surprise, depth, top, bottom)

    # The pixels on a circle itself are partly pupil or sclera.
    margin = 0.01 * limbus.radius
    circles = np.array([pupil, limbus]) + np.array([(0, 0, margin), (0, 0, -margin / 2)])
    return _paint(clear, near.corner.real, near.corner.imag, near.step, circles, *grey.shape)


@compiled
def _surprise(levels: Floats, depth: Floats, zone: slice) -> tuple[Floats, float]:
    """Each level less the median at its depth in the rows of `zone`, in spreads; the spread."""
    rows, columns = levels.shape
    even = slice(zone.start + zone.start % 2, max(zone.stop, 0), 2)
    samples = levels[even, ::2].ravel()
    bands = np.floor(depth[even, ::2] * _BANDS).ravel()
    medians = np.zeros(_BANDS)
    spreads = np.zeros(_BANDS)
    for band in range(_BANDS):
        values = np.sort(samples[bands == band])
        if len(values):
            medians[band] = values[len(values) // 2]
            spreads[band] = (
                values[len(values) * 3 // 4] - values[len(values) // 4]
            ) / _QUARTILES_APART
    # The floor keeps a smooth iris from making every speck a surprise.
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
def _cues(
    smooth: Floats, surprise: Floats, spread: float, lines: Floats, depth: Floats, zone: slice
) -> tuple[Floats, Floats, Floats, Floats]:
    """Each pixel's evidence for a lid's margin, the upper lid, lashes, and the lower lid."""
    rows, columns = depth.shape
    in_ring = (depth > 0.08) & (depth < 0.92)
    usual = lines[zone].ravel()[in_ring[zone].ravel()]
    roughness = 0.01 + (np.partition(usual, len(usual) // 2)[len(usual) // 2] if len(usual) else 0)
    edge, above, lashes, below = np.zeros((4, rows, columns), np.float32)
    for y in range(rows):
        before, after = smooth[max(y - 1, 0)], smooth[min(y + 1, rows - 1)]
        for x in range(columns):
            # Both lids' margins get brighter downwards: from lashes to iris, and from iris to skin.
            slope = max(after[x] - before[x], 0) / 2 if depth[y, x] > 0.15 else 0.0
            edge[y, x] = slope / np.sqrt(slope**2 + (0.75 * spread) ** 2)
            line = lines[y, x] / roughness
            lashes[y, x] = min(line, 4.8) - 2.4 if depth[y, x] > 0.05 else -1.0
            if in_ring[y, x]:
                # Darkness counts half, since the upper lid's shadow leaves the texture usable.
                unlike = max(surprise[y, x], -0.5 * surprise[y, x]) + 1.5 * max(line - 1, 0)
                above[y, x] = (min(unlike, 4.0) - 2.0) * (2.8 / _RADIUS)
                below[y, x] = (min(unlike, 4.0) - 3.2) * (2.2 / _RADIUS)
    return edge, above, lashes, below


@compiled
def _clear(pixels: Floats, surprise: Floats, depth: Floats, top: Floats, bottom: Floats) -> Mask:
    """True between the lids, except in deep shadow and on or beside a highlight."""
    rows, columns = pixels.shape
    height = np.arange(rows)[:, None]
    clear = ((surprise > _SHADOW) | (depth < 0.1)) & (top < height) & (height < bottom)
    for y in range(rows):
        for x in range(columns):
            # On a pale iris even pure white is not far from the usual level.
            least = _GLINT / 2 if pixels[y, x] > _WHITE else _GLINT
            if surprise[y, x] > least and 0 <= depth[y, x] <= 0.92:
                clear[max(y - 1, 0) : y + 2, max(x - 1, 0) : x + 2] = False
    return clear


@compiled
def _paint(
    clear: Mask, left: float, top: float, step: float, circles: Floats, height: int, width: int
) -> Mask:
    """The ring at the image's own resolution, where the view `clear` is True."""
    mask = np.zeros((height, width), np.bool_)
    x0, y0, radius = circles[1]
    start = max(int(x0 - radius), 0)
    xs = np.arange(start, min(int(x0 + radius) + 2, width))
    outer, inner = (xs - x0) ** 2, (xs - circles[0, 0]) ** 2
    columns = np.minimum(((xs + 0.5 - left) / step).astype(np.intp), clear.shape[1] - 1)
    for y in range(max(int(y0 - radius), 0), min(int(y0 + radius) + 2, height)):
        row = clear[min(int((y + 0.5 - top) / step), len(clear) - 1)]
        line = mask[y, start:]
        for n in range(len(xs)):
            line[n] = (
                (outer[n] + (y - y0) ** 2 <= radius**2)
                & (inner[n] + (y - circles[0, 1]) ** 2 > circles[0, 2] ** 2)
                & row[np.uintp(columns[n])]
            )
    return mask


@compiled
def upper_lid(edge: Floats, hidden: Floats, x0: float, y0: float, radius: float) -> Floats:
    """The row, in each column, of the best parabola over the limbus (x0, y0, radius).

    A parabola gains `edge` at the pixels on it, and `hidden` at all those above it.
    """
    rows, columns = edge.shape
    margin = int(2.5 * radius)
    # What a lid gains in each column by lying at each row, which may be outside the picture.
    gain = np.zeros((columns, rows + 2 * margin), np.float32)
    for x in range(columns):
        above = 0.0
        for y in range(rows):
            above += hidden[y, x]
            gain[x, margin + y] = above + edge[y, x]
        gain[x, margin + rows :] = above
    across = (np.arange(columns) - x0) / radius
    start = int(y0 - 1.25 * radius)
    best = (start, 0.0, 0.0)
    best_score = -np.inf
    scores = np.empty(int(1.3 * radius), np.float32)
    for tilt in np.linspace(-0.36, 0.36, 13):
        for bend in np.linspace(0.0, 0.42, 7):
            scores.fill(-(tilt**2) * radius)  # among equals, a level lid wins
            for x in range(max(int(x0 - radius), 0), min(int(x0 + radius), columns), 2):
                highest = start + radius * (tilt * across[x] + bend * across[x] ** 2)
                first = max(margin + int(np.floor(highest + 0.5)), 0)
                for drop in range(min(len(scores), gain.shape[1] - first)):
                    scores[drop] += gain[np.uintp(x), np.uintp(first + drop)]
            for drop in range(len(scores)):
                if scores[drop] > best_score:
                    best = (start + drop, tilt, bend)
                    best_score = scores[drop]
    row, tilt, bend = best
    return np.asarray(row + radius * (tilt * across + bend * across**2))


@compiled
def lash_fringe(lashes: Floats, lid: Floats) -> Floats:
    """Lower a lid, column by column, to where the sum of `lashes` below it is largest."""
    rows, columns = lashes.shape
    fringe = lid.copy()
    for x in range(columns):
        total = best = 0.0
        for y in range(max(int(np.floor(lid[x])) + 1, 0), rows):
            total += lashes[y, x]
            if total > best:
                best = total
                fringe[x] = y
    return fringe
