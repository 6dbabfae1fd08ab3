"""Fill specular highlights as the first paper does with MATLAB's ``imfill``."""

import numpy as np

from irislib._support.arrays import Floats, Image
from irislib._support.jit import compiled


def fill_highlights(image: Image) -> Image:
    """Lower every bright patch that darker pixels enclose to the level of its lowest outlet.

    This is grey hole filling on the complement, 4-connected, for each channel of an
    (H, W) or (H, W, 3) image. It also flattens bright iris texture and enclosed sclera.
    """
    if image.ndim == 3:
        return np.stack([fill_highlights(channel) for channel in np.moveaxis(image, 2, 0)], axis=2)
    return level_peaks(image.astype(np.float32)).astype(np.uint8)


@compiled
def level_peaks(pixels: Floats) -> Floats:
    """Reconstruction by dilation from the border, by sweeping down and up until nothing changes.

    scikit-image's ``reconstruction`` takes 18 times as long, which adds 40% to the paper's tables.
    """
    rows, columns = pixels.shape
    filled = pixels.copy()
    filled[1:-1, 1:-1] = -np.inf
    # A row needs another visit only after a neighbouring row has changed.
    stale = np.ones(rows, np.bool_)
    while stale[1:-1].any():
        for visit in range(1, 2 * rows - 3):
            y = visit if visit < rows - 1 else 2 * rows - 3 - visit
            if not stale[y]:
                continue
            stale[y] = False
            limit = pixels[y]
            row = filled[y]
            above = filled[y - 1]
            below = filled[y + 1]
            changed = False
            level = row[0]
            for x in range(1, columns - 1):
                level = _clamp(level, max(row[x], above[x], below[x]), limit[x])
                changed |= level != row[x]
                row[x] = level
            level = row[columns - 1]
            for x in range(columns - 2, 0, -1):
                level = _clamp(level, row[x], limit[x])
                changed |= level != row[x]
                row[x] = level
            if changed:
                stale[y - 1] = stale[y + 1] = True
    return filled


@compiled
def _clamp(level: float, low: float, high: float) -> float:
    """Each step waits for the last, and `min` and `max` would add their tests for NaN to it."""
    level = level if level > low else low
    return level if level < high else high
