"""The noise mask: the ring between the circles, less eyelids, eyelashes and highlights.

Each pixel is compared with this iris's own look in a *clear zone* that lids seldom cover. A
pixel's *depth* is 0 on the pupil's edge and 1 on the limbus. Its *z-score* is its level less the
usual level at that depth, in standard deviations of the iris's texture.

The loops are compiled, since the same steps in NumPy add over a tenth to the paper's tables.
Every number here was tuned on UBIRIS, UPOL and MMU.
"""

import numpy as np
from scipy import ndimage

from irislib._support.arrays import Floats, Image, Mask
from irislib._support.jit import compiled
from irislib.segmentation.outlines import Circle
from irislib.segmentation.views import View, blur, log_levels, view

_RADIUS = 48  # the iris is rescaled to this radius. The pixels below are those of that copy.
_WINDOW = 1.25  # how far the copy reaches from the iris's centre, in iris radii
_MARGIN = 0.01  # left out beside the pupil, in iris radii; and half as much beside the limbus

# The usual look of the iris.
_ZONE_TOP = 0.1 * _RADIUS  # the clear zone starts so many pixels above the pupil's centre,
_ZONE_BOTTOM = 0.5 * _RADIUS  # and ends so many below it
_BANDS = 8  # the usual level is measured at so many depths
_LEVEL_BLUR = 0.6  # σ in pixels, before a z-score is taken
_QUARTILES_APART = 1.35  # in standard deviations, for a normal distribution
_LEAST_SPREAD = 0.08  # keeps a smooth iris from giving every speck a high z-score
_RING_STARTS = 0.08  # the depth from which a pixel is surely not pupil,
_RING_ENDS = 0.92  # and up to which it is surely not sclera

# Lashes. A dark line's strength is counted in multiples of the clear zone's median.
_LASH_WIDTH = 5  # pixels; a dark line that is narrower may be a lash
_LASH_BLUR = 1.0  # σ in pixels, which joins lashes into a fringe
_LASHES_START = 0.05  # the depth from which they are sought
_LEAST_ROUGHNESS = 0.01  # added to that median, for a smooth iris
_LASH = 2.4  # a stronger line speaks for a lash, and a weaker one against
_STRONGEST_LASH = 4.8  # no pixel counts for more

# The margin of a lid.
_EDGE_BLUR = 1.0  # σ in pixels
_EDGES_START = 0.15  # the depth from which a slope is not the pupil's own edge
_SOFT_EDGE = 0.75  # in standard deviations a pixel. Steeper edges count little more than this.

# The skin of a lid. A pixel's oddness is its z-score, plus something for lines.
_DARK_WEIGHT = 0.5  # darkness counts half, since the upper lid's shadow leaves the texture usable
_LINE_WEIGHT = 1.5  # of a line's strength above the usual
_MOST_ODDNESS = 4.0  # no pixel counts for more
_UPPER_LID_ODDNESS = 2.0  # an odder pixel speaks for the upper lid, and a plainer one against
_LOWER_LID_ODDNESS = 3.2
_UPPER_LID_WEIGHT = 2.8 / _RADIUS  # of a pixel under the lid, against one on its margin
_LOWER_LID_WEIGHT = 2.2 / _RADIUS

# The parabolas that are tried for a lid, in iris radii.
_TILTS = np.linspace(-0.36, 0.36, 13)  # the drop from the middle to the right edge of the iris
_BENDS = np.linspace(0.0, 0.42, 7)  # the drop from the middle to both edges
_HIGHEST_LID = 1.25  # above the iris's centre
_LID_TRAVEL = 1.3  # from there down to the lowest
_PADDING = 2.5  # rows above and below the picture, where a parabola may run

# Highlights and shadows, as z-scores.
_HIGHLIGHT = 4.0
_WHITE_HIGHLIGHT = 2.0  # on a pale iris, even pure white is not far from the usual level
_WHITE = 245  # a grey level that may have been clipped
_SHADOW = -5.0
_SHADOWS_START = 0.1  # the depth from which darkness is not the pupil's


def noise_mask(grey: Image, pupil: Circle, limbus: Circle) -> Mask:
    """True on usable iris, with the shape of `grey`."""
    near = view(grey, limbus.radius / _RADIUS, limbus.scaled(_WINDOW))
    clear = _clear(near.pixels, near.from_image(pupil), near.from_image(limbus))

    # The pixels on a circle itself are partly pupil or sclera.
    margin = _MARGIN * limbus.radius
    inner = pupil.x, pupil.y, pupil.radius + margin
    outer = limbus.x, limbus.y, limbus.radius - margin / 2
    mask = _enlarged(clear, near, grey.shape)
    _cut_to_ring(mask, *inner, *outer)
    return mask


def _enlarged(mask: Mask, near: View, shape: tuple[int, ...]) -> Mask:
    """A mask of the view, in the pixels of an image of this shape."""
    rows, columns = map(np.arange, shape)
    across = (columns + 0.5 - near.corner.real) / near.step
    down = (rows + 0.5 - near.corner.imag) / near.step
    widened = mask.take(across.astype(int), axis=1, mode="clip")
    return widened.take(down.astype(int), axis=0, mode="clip")


@compiled
def _cut_to_ring(
    mask: Mask, x1: float, y1: float, r1: float, x2: float, y2: float, r2: float
) -> None:
    """Set the mask to False within the circle (x1, y1, r1), and beyond the circle (x2, y2, r2)."""
    rows, columns = mask.shape
    xs = np.arange(columns)
    across_inner = (xs - x1) ** 2
    across_outer = (xs - x2) ** 2
    for y in range(rows):
        for x in range(columns):
            past_inner = across_inner[x] + (y - y1) ** 2 > r1**2
            within_outer = across_outer[x] + (y - y2) ** 2 <= r2**2
            mask[y, x] &= past_inner & within_outer


def _clear(pixels: Floats, pupil: Circle, limbus: Circle) -> Mask:
    """True between the lids, except under lashes, in deep shadow and around a highlight."""
    height, width = pixels.shape
    rows, columns = np.ogrid[:height, :width]
    past_pupil, past_limbus = (
        np.sqrt((columns - x) ** 2 + (rows - y) ** 2) - radius for x, y, radius in (pupil, limbus)
    )
    depth = (past_pupil / np.maximum(past_pupil - past_limbus, 1)).astype(np.float32)
    zone_top = max(int(pupil.y - _ZONE_TOP) + 1, 0)
    zone_bottom = max(int(pupil.y + _ZONE_BOTTOM) + 1, 0)

    levels = log_levels(pixels)
    z_scores, spread = _z_scores(blur(levels, _LEVEL_BLUR), depth, zone_top, zone_bottom)
    edge = _edges(blur(levels, _EDGE_BLUR), depth, spread)
    # Closing fills thin, dark lines, so what it adds is the lashes.
    lines = ndimage.grey_closing(levels, _LASH_WIDTH) - levels
    lines = blur(lines * (depth > _LASHES_START), _LASH_BLUR)
    lashes, upper_skin, lower_skin = _lid_evidence(z_scores, lines, depth, zone_top, zone_bottom)

    # Half a pixel more leaves out the lid's margin itself.
    upper_lid = _fit_lid(edge, upper_skin, *limbus) + 0.5
    top = _below_lashes(lashes, upper_lid)
    # Upside down, the lower lid is an upper one.
    last = height - 1
    flipped = edge[::-1].copy(), lower_skin[::-1].copy()
    bottom = last - _fit_lid(*flipped, limbus.x, last - limbus.y, limbus.radius) - 0.5

    between_lids = (top < rows) & (rows < bottom)
    lit = (z_scores > _SHADOW) | (depth < _SHADOWS_START)
    clear: Mask = between_lids & lit
    _cut_highlights(clear, pixels, z_scores, depth)
    return clear


@compiled
def _quantile(values: Floats, share: float) -> float:
    """The value that this share of the values lie below; 0 if there are none."""
    if not values.size:
        return 0.0
    rank = int(share * values.size)
    return float(np.partition(values, rank)[rank])


@compiled
def _z_scores(
    levels: Floats, depth: Floats, zone_top: int, zone_bottom: int
) -> tuple[Floats, float]:
    """Each pixel's z-score, and the standard deviation that is its unit."""
    # The even rows and columns of the clear zone are plenty.
    even = slice(zone_top + zone_top % 2, zone_bottom, 2)
    samples = levels[even, ::2].ravel()
    bands = np.floor(depth[even, ::2] * _BANDS).ravel()
    medians = np.empty(_BANDS)
    spreads = np.empty(_BANDS)
    for band in range(_BANDS):
        in_band = samples[bands == band]
        medians[band] = _quantile(in_band, 0.5)
        between_quartiles = np.float32(_quantile(in_band, 0.75) - _quantile(in_band, 0.25))
        spreads[band] = between_quartiles / _QUARTILES_APART
    # The first and the last band may hold some pupil or sclera.
    spread = np.hypot(spreads[1:-1].mean(), _LEAST_SPREAD)

    rises = medians[1:] - medians[:-1]
    rows, columns = levels.shape
    z_scores = np.empty_like(levels)
    for y in range(rows):
        for x in range(columns):
            # The usual level runs straight from the middle of one band to that of the next.
            place = min(max(depth[y, x] * _BANDS - 0.5, 0.5), _BANDS - 1.5)
            band = int(place)
            usual = medians[band] + (place - band) * rises[band]
            z_scores[y, x] = (levels[y, x] - usual) / spread
    return z_scores, spread


@compiled
def _edges(levels: Floats, depth: Floats, spread: float) -> Floats:
    """Each pixel's evidence for the margin of a lid, from 0 to 1.

    Both margins get brighter downwards: from lashes to iris, and from iris to skin.
    """
    rows, columns = levels.shape
    edge = np.empty_like(levels)
    for y in range(rows):
        above = levels[max(y - 1, 0)]
        below = levels[min(y + 1, rows - 1)]
        for x in range(columns):
            slope = max(below[x] - above[x], 0) / 2 * (depth[y, x] > _EDGES_START)
            edge[y, x] = slope / np.sqrt(slope**2 + (_SOFT_EDGE * spread) ** 2)
    return edge


@compiled
def _lid_evidence(
    z_scores: Floats, lines: Floats, depth: Floats, zone_top: int, zone_bottom: int
) -> tuple[Floats, Floats, Floats]:
    """Each pixel's evidence for lashes, for the upper lid and for the lower. Below 0 is against."""
    in_ring = (depth > _RING_STARTS) & (depth < _RING_ENDS)
    zone = slice(zone_top, zone_bottom)
    usual_lines = lines[zone].ravel()[in_ring[zone].ravel()]
    roughness = _LEAST_ROUGHNESS + _quantile(usual_lines, 0.5)

    rows, columns = depth.shape
    lashes, upper, lower = np.zeros((3, rows, columns), np.float32)
    for y in range(rows):
        for x in range(columns):
            strength = lines[y, x] / roughness
            for_a_lash = min(strength, _STRONGEST_LASH) - _LASH
            lashes[y, x] = for_a_lash if depth[y, x] > _LASHES_START else -1.0
            if in_ring[y, x]:
                z = z_scores[y, x]
                oddness = max(z, -_DARK_WEIGHT * z) + _LINE_WEIGHT * max(strength - 1, 0)
                oddness = min(oddness, _MOST_ODDNESS)
                upper[y, x] = (oddness - _UPPER_LID_ODDNESS) * _UPPER_LID_WEIGHT
                lower[y, x] = (oddness - _LOWER_LID_ODDNESS) * _LOWER_LID_WEIGHT
    return lashes, upper, lower


@compiled
def _fit_lid(edge: Floats, skin: Floats, x0: float, y0: float, radius: float) -> Floats:
    """The row, in each column, of the best parabola over the limbus (x0, y0, radius).

    A parabola gains `edge` at the pixels on it, and `skin` at all those above it.
    """
    rows, columns = edge.shape
    padding = int(_PADDING * radius)
    padded_rows = rows + 2 * padding
    # What a lid gains in each column by lying at each row.
    gain = np.zeros((columns, padded_rows), np.float32)
    for x in range(columns):
        skin_above = 0.0
        for y in range(rows):
            skin_above += skin[y, x]
            gain[x, padding + y] = skin_above + edge[y, x]
        gain[x, padding + rows :] = skin_above

    across = (np.arange(columns) - x0) / radius
    every_other_column = range(max(int(x0 - radius), 0), min(int(x0 + radius), columns), 2)
    highest = int(y0 - _HIGHEST_LID * radius)
    drops = int(_LID_TRAVEL * radius)
    scores = np.empty(drops, np.float32)  # of one shape, as it drops row by row from the highest
    best_score = -np.inf
    for tilt in _TILTS:
        for bend in _BENDS:
            shape = radius * (tilt * across + bend * across**2)
            scores.fill(-(tilt**2) * radius)  # among equals, a level lid wins
            for x in every_other_column:
                row = int(np.floor(highest + shape[x] + 0.5))
                first = max(padding + row, 0)
                for drop in range(min(drops, padded_rows - first)):
                    # Unsigned indices skip numba's test for negative ones.
                    scores[drop] += gain[np.uintp(x), np.uintp(first + drop)]
            best_drop = scores.argmax()
            if scores[best_drop] > best_score:
                best_score = scores[best_drop]
                lid: Floats = highest + best_drop + shape
    return lid


@compiled
def _below_lashes(lashes: Floats, lid: Floats) -> Floats:
    """Lower a lid, column by column, to where the sum of `lashes` below it is largest."""
    fringe = lid.copy()
    for x, margin in enumerate(lid):
        total = best = 0.0
        first = max(int(np.floor(margin)) + 1, 0)
        for y in range(first, len(lashes)):
            total += lashes[y, x]
            if total > best:
                best = total
                fringe[x] = y
    return fringe


@compiled
def _cut_highlights(clear: Mask, pixels: Floats, z_scores: Floats, depth: Floats) -> None:
    """Set `clear` to False on each pixel of a highlight, and on its eight neighbours."""
    for (y, x), z in np.ndenumerate(z_scores):
        least = _WHITE_HIGHLIGHT if pixels[y, x] > _WHITE else _HIGHLIGHT
        if z > least and 0 <= depth[y, x] <= _RING_ENDS:
            clear[max(y - 1, 0) : y + 2, max(x - 1, 0) : x + 2] = False
