"""Trace the eyelids and the fringe of lashes across a window on the iris."""

import numpy as np

from irislib._support.arrays import Floats
from irislib._support.jit import compiled


@compiled
def upper_lid(edge: Floats, hidden: Floats, x0: float, y0: float, radius: float) -> Floats:
    """The row, in each column, of the best parabola over the limbus (x0, y0, radius).

    A parabola gains `edge` at the pixels on it, and `hidden` at all those above it.
    """
    rows, columns = edge.shape
    margin = int(2.5 * radius)
    gain = np.zeros((columns, rows + 2 * margin), np.float32)
    for x in range(columns):
        above = 0.0
        for y in range(rows):
            above += hidden[y, x]
            gain[x, margin + y] = above + edge[y, x]
        gain[x, margin + rows :] = above
    across = (np.arange(columns) - x0) / radius
    start = int(y0 - 1.25 * radius)
    best, best_score = (start, 0.0, 0.0), -np.inf
    scores = np.empty(int(1.3 * radius), np.float32)
    for tilt in np.linspace(-0.36, 0.36, 13):
        for bend in np.linspace(0.0, 0.42, 7):
            scores.fill(-(tilt**2) * radius)
            for x in range(max(int(x0 - radius), 0), min(int(x0 + radius), columns), 2):
                highest = start + radius * (tilt * across[x] + bend * across[x] ** 2)
                first = max(margin + int(np.floor(highest + 0.5)), 0)
                for drop in range(min(len(scores), gain.shape[1] - first)):
                    scores[drop] += gain[np.uintp(x), np.uintp(first + drop)]
            for drop in range(len(scores)):
                if scores[drop] > best_score:
                    best, best_score = (start + drop, tilt, bend), scores[drop]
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
                best, fringe[x] = total, y
    return fringe
