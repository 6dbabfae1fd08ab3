"""Score circles by how well an edge field lines up with their outward normals."""

import numpy as np

from irislib._support.arrays import Floats, Integers
from irislib._support.jit import compiled

FREE = (0.0, 0.0, 0.0, 0.0)
"""The anchor that lets a centre go anywhere."""

# Moving the centre and the radius together keeps one side of the circle on its edge.
_MOVES: Integers = np.array(
    [(x, y, r) for x, y in ((0, 0), (1, 0), (-1, 0), (0, 1), (0, -1)) for r in (0, -1, 1)]
)


def outward_normals(count: int, top: float, bottom: float) -> Floats:
    """Rows (cos, sin, weight) for points around a circle. The weights sum to 1.

    Lids may hide the `top` and the `bottom`, which get these weights relative to the sides.
    """
    angles = (np.arange(count) + 0.5) * (2 * np.pi / count)
    cos, sin = np.cos(angles), np.sin(angles)
    side = np.clip((np.abs(cos) - 0.45) / 0.35, 0, 1)
    weights = side + (1 - side) * np.where(sin < 0, top, bottom)
    return np.stack([cos, sin, weights / weights.sum()], axis=1).astype(np.float32)


@compiled
def vote(
    field: Floats, normals: Floats, radius: float, left: int, top: int, columns: int, rows: int
) -> Floats:
    """The score, from -1 to 1, of a circle at each centre in a rectangle.

    A point votes with the cube of the field's outward component, so an edge that crosses the
    circle counts for little.
    """
    _, height, width = field.shape
    scores = np.zeros((rows, columns), np.float32)
    for k in range(len(normals)):
        cos, sin, weight = normals[k, 0], normals[k, 1], normals[k, 2]
        x0, y0 = left + _nearest(radius * cos), top + _nearest(radius * sin)
        first, count = max(-x0, 0), min(columns, width - x0) - max(-x0, 0)
        for y in range(max(-y0, 0), min(rows, height - y0)):
            for x in range(count):
                # Unsigned indices spare numba its wraparound check, which blocks vectorising.
                row, column = np.uintp(y0 + y), np.uintp(x0 + first + x)
                outward = field[0, row, column] * cos + field[1, row, column] * sin
                scores[np.uintp(y), np.uintp(first + x)] += weight * outward * outward * outward
    return scores


@compiled
def _nearest(value: float) -> int:
    return int(np.floor(value + 0.5))


@compiled
def peaks(field: Floats, normals: Floats, radii: Floats, count: int) -> Floats:
    """Rows (x, y, radius, score) of the best circles with distinct centres, anywhere."""
    _, height, width = field.shape
    best = np.full((height, width), -1, np.float32)
    size = np.zeros((height, width), np.float32)
    for radius in radii:
        scores = vote(field, normals, radius, 0, 0, width, height)
        for y in range(height):
            for x in range(width):
                size[y, x] = np.float32(radius) if scores[y, x] > best[y, x] else size[y, x]
                best[y, x] = max(best[y, x], scores[y, x])
    found = np.empty((count, 4))
    for k in range(count):
        y, x = divmod(int(np.argmax(best)), width)
        found[k] = np.array([x, y, size[y, x], best[y, x]])
        reach = int(size[y, x] / 2) + 1
        best[max(y - reach, 0) : y + reach + 1, max(x - reach, 0) : x + reach + 1] = -1
    return found


@compiled
def _score_at(field: Floats, normals: Floats, x: float, y: float, radius: float) -> float:
    """One circle's score, interpolated between pixels. What the frame cuts off counts less."""
    _, height, width = field.shape
    score = seen = 0.0
    for k in range(len(normals)):
        cos, sin = normals[k, 0], normals[k, 1]
        across, down = x + radius * cos, y + radius * sin
        if 0 <= across < width - 1 and 0 <= down < height - 1:
            i, j, one = np.uintp(down), np.uintp(across), np.uintp(1)
            dy, dx = down - i, across - j
            upper = (field[0, i, j] * cos + field[1, i, j] * sin) * (1 - dx)
            upper += (field[0, i, j + one] * cos + field[1, i, j + one] * sin) * dx
            lower = (field[0, i + one, j] * cos + field[1, i + one, j] * sin) * (1 - dx)
            lower += (field[0, i + one, j + one] * cos + field[1, i + one, j + one] * sin) * dx
            score += normals[k, 2] * (upper * (1 - dy) + lower * dy) ** 3
            seen += normals[k, 2]
    return score / (0.4 + 0.6 * seen)


@compiled
def climb(
    field: Floats,
    normals: Floats,
    start: Floats,
    stride: float,
    moves: int,
    anchor: tuple[float, float, float, float],
) -> Floats:
    """(x, y, radius, score) of the peak nearest to the circle `start`, to a fraction of a pixel.

    `anchor` is a point (x, y), and what the centre pays for each squared pixel away along each.
    """
    best = (start[0], start[1], start[2], -np.inf)
    for move in range(moves):
        before = best
        for k in range(1 if move else 0, len(_MOVES)):
            x, y = before[0] + _MOVES[k, 0] * stride, before[1] + _MOVES[k, 1] * stride
            radius = before[2] + _MOVES[k, 2] * stride
            score = _score_at(field, normals, x, y, radius)
            score -= anchor[2] * (x - anchor[0]) ** 2 + anchor[3] * (y - anchor[1]) ** 2
            if score > best[3] and radius > 1:
                best = (x, y, radius, score)
        if best[:3] == before[:3]:
            stride /= 2
            if stride < 0.1:
                break
    return np.array(best)


@compiled
def circles_near(
    fields: tuple[Floats, ...],
    normals: Floats,
    smallest: float,
    x: float,
    y: float,
    radii: tuple[float, float],
    reach: tuple[float, float],
    enclosed: float,
) -> Floats:
    """Rows (x, y, radius, score): the best circle near (x, y) on each level that suits `radii`.

    Each of `fields` is √2 times smaller than the last, and is searched for radii from `smallest`
    of its own pixels to √2 times that. All other lengths are in pixels of the first. A centre may
    be `reach[0] + reach[1] * radius` away, and pays a little for its distance. The circle must
    keep clear of the one of radius `enclosed` about (x, y), or it would borrow that one's edge.
    """
    found = np.empty((len(fields), 4))
    count = 0
    for level in range(len(fields)):
        field, step = fields[level], 2 ** (level / 2)
        low = max(radii[0] / step, smallest if level else 2.0)
        high = min(radii[1] / step, smallest * 2**0.5)
        if low >= high:
            continue
        x0, y0 = (x + 0.5) / step - 0.5, (y + 0.5) / step - 0.5
        best, best_score = np.array([x0, y0, low]), -np.inf
        for radius in np.arange(low, high, 0.7):
            limit = reach[0] / step + reach[1] * radius
            side = 2 * round(limit) + 1
            left, top = round(x0) - side // 2, round(y0) - side // 2
            scores = vote(field, normals, radius, left, top, side, side)
            for row in range(side):
                for column in range(side):
                    away = np.sqrt((left + column - x0) ** 2 + (top + row - y0) ** 2)
                    score = scores[row, column] - 0.08 * (away / limit) ** 2
                    if score > best_score and away + enclosed / step < 0.85 * radius:
                        best_score = score
                        best[0], best[1], best[2] = left + column, top + row, radius
        found[count] = climb(field, normals, best, 0.4, 2, FREE)
        found[count, :2] = (found[count, :2] + 0.5) * step - 0.5
        found[count, 2] *= step
        count += 1
    return found[:count]
