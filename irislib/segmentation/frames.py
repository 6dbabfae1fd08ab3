"""Remove what a camera or an editor has put around the picture."""

import numpy as np

from irislib._support.arrays import Floats, Image
from irislib._support.jit import compiled

_BLACK = 6
_PLAIN = 0.1
_SMALLEST = 32


def picture_box(grey: Image) -> tuple[int, int, int, int]:
    """(left, top, right, bottom) of the image without its plain margins."""
    left, top, right, bottom = 0, 0, grey.shape[1], grey.shape[0]
    sparse = max(min(grey.shape) // 200, 1)
    # Twice, for a framed picture on a page of another colour.
    for _ in range(2):
        inside = grey[top:bottom, left:right]
        across, down = np.ptp(inside[:, ::sparse], axis=1), np.ptp(inside[::sparse], axis=0)
        rows, columns = (np.flatnonzero(span > _PLAIN * span.max()) for span in (across, down))
        if min(len(rows), len(columns)) < _SMALLEST:
            break
        top, bottom = top + int(rows[0]), top + int(rows[-1]) + 1
        left, right = left + int(columns[0]), left + int(columns[-1]) + 1
        if (bottom - top) * (right - left) > 0.9 * inside.size:
            break
    return left, top, right, bottom


@compiled
def cover_frame(pixels: Floats) -> Floats:
    """Continue each row over a black frame on its left and right.

    Once the image is reduced, a frame would swallow a thin rim of sclera, and the limbus with it.
    """
    covered = pixels.copy()
    for y in range(len(covered)):
        for row in (covered[y, ::1], covered[y, ::-1]):
            end = 0
            while end < len(row) and row[end] <= _BLACK:
                end += 1
            if 0 < end < len(row) - 4:
                brightest = end + row[end : end + 4].argmax()
                row[:brightest] = row[brightest]
    return covered
