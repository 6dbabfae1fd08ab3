"""Trace an eyelid and its lashes across a window on the iris. Flip the window for the lower lid."""

import numpy as np

from irislib.arrays import Floats
from irislib.jit import compiled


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
    best, best_score = np.zeros(columns), -np.inf
    scores = np.empty(int(1.3 * radius), np.float32)
    for tilt in np.linspace(-0.36, 0.36, 13):
        for bend in np.linspace(0.0, 0.42, 7):
            highest = int(y0 - 1.25 * radius) + radius * (tilt * across + bend * across**2)
            scores.fill(-(tilt**2) * radius)
            for x in range(max(int(x0 - radius), 0), min(int(x0 + radius), columns), 2):
                column = gain[x, max(margin + round(highest[x]), 0) :]
                for drop in range(min(len(scores), len(column))):
                    scores[drop] += column[drop]
            if scores.max() > best_score:
                best, best_score = highest + scores.argmax(), scores.max()
    return best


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
