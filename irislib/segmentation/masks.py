"""The noise mask: the ring between the circles, less eyelids, eyelashes and highlights."""

import numpy as np

from irislib.arrays import Floats, Image, Mask
from irislib.jit import compiled
from irislib.segmentation.eye import Circle
from irislib.segmentation.filters import blur, erode
from irislib.segmentation.views import View, log_levels, view

P = dict(R=48, floor=0.05, z0=2.2, zc=4.0, region=1.0, cap=1.0, neg=0.3, lash=4.0, glint=4.5, mu=0.03, ml=0.02, sig=1.2, negl=0.0, regionl=1.0, bias=0.0)


def noise_mask(grey: Image, pupil: Circle, limbus: Circle) -> Mask:
    """True on usable iris, with the shape of `grey`."""
    near = view(grey, limbus.radius / P["R"], limbus._replace(radius=1.25 * limbus.radius))
    levels = log_levels(near.pixels)
    inner, outer = near.from_image(pupil), near.from_image(limbus)
    surprise, depth, spread = _surprise(blur(levels, 0.6), np.array([inner, outer]), P["floor"])
    ring = (depth > 0.08) & (depth < 0.92)
    foreign = np.where(ring, np.minimum(np.abs(surprise), P["zc"]) - P["z0"], 0) / P["R"]
    slope = np.gradient(blur(levels, P["sig"]), axis=0) * (4 / spread)
    slope = np.where(depth > 0.15, slope / np.sqrt(slope**2 + P["cap"] ** 2 * 4), 0)
    rows = len(levels)
    upper = _lid(np.maximum(slope, -P["neg"] * slope), P["region"] * foreign, outer.x, outer.y, outer.radius)
    lower = _lid(np.maximum(slope, -P["negl"] * slope)[::-1], P["regionl"] * foreign[::-1], outer.x, rows - 1 - outer.y, outer.radius)
    upper, lower = upper + P["mu"] * P["R"], rows - 1 - lower - P["ml"] * P["R"]
    glints = -erode(-np.where(ring, surprise, 0).astype(np.float32), 1) > P["glint"]
    lashes = (surprise < -P["lash"]) & (depth > 0.1)
    y = np.arange(rows)[:, None]
    clear = (y > upper) & (y < lower) & ~glints & ~lashes
    return _paint(clear, np.array([near.left, near.top, near.step]), np.array([pupil, limbus]), *grey.shape)


@compiled
def _surprise(levels: Floats, circles: Floats, floor: float) -> tuple[Floats, Floats, float]:
    rows, columns = levels.shape
    bands = 8
    depth = np.empty((rows, columns), np.float32)
    samples = np.empty((bands, rows * columns // 4 + rows + columns), np.float32)
    counts = np.zeros(bands, np.int64)
    for y in range(rows):
        for x in range(columns):
            inner = np.sqrt((x - circles[0, 0]) ** 2 + (y - circles[0, 1]) ** 2) - circles[0, 2]
            outer = circles[1, 2] - np.sqrt((x - circles[1, 0]) ** 2 + (y - circles[1, 1]) ** 2)
            depth[y, x] = inner / max(inner + outer, 1.0)
            drop = (y - circles[0, 1]) / circles[1, 2]
            if x % 2 == 0 and y % 2 == 0 and 0 <= depth[y, x] < 1 and -0.1 < drop < 0.5:
                band = int(depth[y, x] * bands)
                samples[band, counts[band]] = levels[y, x]
                counts[band] += 1
    typical, spreads = np.zeros(bands), np.zeros(bands)
    for band in range(bands):
        if counts[band]:
            values = np.sort(samples[band, : counts[band]])
            typical[band] = values[len(values) // 2]
            spreads[band] = (values[len(values) * 3 // 4] - values[len(values) // 4]) / 1.35
    spread = np.hypot(spreads[1:-1].mean(), floor)
    surprise = np.empty((rows, columns), np.float32)
    for y in range(rows):
        for x in range(columns):
            at = min(max(depth[y, x] * bands - 0.5, 0.5), bands - 1.5)
            band = int(at)
            expected = typical[band] + (at - band) * (typical[band + 1] - typical[band])
            surprise[y, x] = (levels[y, x] - expected) / spread
    return surprise, depth, spread


@compiled
def _lid(edge: Floats, foreign: Floats, x0: float, y0: float, radius: float) -> Floats:
    rows, columns = edge.shape
    margin = int(2.5 * radius)
    gain = np.zeros((columns, rows + 2 * margin), np.float32)
    for x in range(columns):
        hidden = 0.0
        for y in range(rows):
            hidden += foreign[y, x]
            gain[x, margin + y] = hidden + edge[y, x]
        gain[x, margin + rows :] = hidden
    across = (np.arange(columns) - x0) / radius
    first, count = int(y0 - 1.25 * radius), int(1.3 * radius)
    best, best_score = np.zeros(columns), -np.inf
    scores = np.empty(count, np.float32)
    for tilt in np.linspace(-0.36, 0.36, 13):
        for bend in np.linspace(0.0, 0.42, 7):
            curve = first + radius * (tilt * across + bend * across**2)
            scores.fill(-2 * tilt**2 * radius / 2)
            for x in range(max(int(x0 - radius), 0), min(int(x0 + radius), columns), 2):
                column = gain[x, max(margin + round(curve[x]), 0) :]
                for k in range(min(count, len(column))):
                    scores[k] += column[k]
            if scores.max() > best_score:
                best, best_score = curve + scores.argmax(), scores.max()
    return best


@compiled
def _paint(clear: Mask, frame: Floats, circles: Floats, height: int, width: int) -> Mask:
    mask = np.zeros((height, width), np.bool_)
    x0, y0, radius = circles[1]
    for y in range(max(int(y0 - radius), 0), min(int(y0 + radius) + 2, height)):
        row = clear[min(int((y + 0.5 - frame[1]) / frame[2]), len(clear) - 1)]
        for x in range(max(int(x0 - radius), 0), min(int(x0 + radius) + 2, width)):
            mask[y, x] = (
                (x - x0) ** 2 + (y - y0) ** 2 <= radius**2
                and (x - circles[0, 0]) ** 2 + (y - circles[0, 1]) ** 2 > circles[0, 2] ** 2
                and row[min(int((x + 0.5 - frame[0]) / frame[2]), len(row) - 1)]
            )
    return mask
