"""Fill specular highlights as the ARP + SDH paper does with MATLAB's ``imfill``."""

import numpy as np

from irislib._support.arrays import Floats, Image
from irislib._support.jit import compiled


def fill_highlights(image: Image) -> Image:
    """Lower every bright patch that darker pixels enclose to the level of its lowest outlet.

    This is grey hole filling on the complement, 4-connected, for each channel of an
    (H, W) or (H, W, 3) image. It also flattens bright iris texture and enclosed sclera.
    """
    if image.ndim == 3:
        channels = np.moveaxis(image, 2, 0)
        return np.dstack([fill_highlights(channel) for channel in channels])
    return level_peaks(image.astype(np.float32)).astype(np.uint8)


@compiled
def level_peaks(pixels: Floats) -> Floats:
    """Morphological reconstruction by dilation, from the border.

    The inside starts at -inf. Each pixel then rises to the level of its highest neighbour, but
    never above its own level in `pixels`. Sweeps down and up repeat that until nothing changes.

    scikit-image's ``reconstruction`` takes 18 times as long, which adds 40% to the paper's tables.
    """
    rows, columns = pixels.shape
    filled = pixels.copy()
    filled[1:-1, 1:-1] = -np.inf
    # A row needs another visit only after a neighbouring row has changed.
    stale = np.ones(rows, np.bool_)
    sweep = np.arange(1, rows - 1)
    while stale[1:-1].any():
        for y in sweep:
            if not stale[y]:
                continue
            stale[y] = False
            limit = pixels[y]
            row = filled[y]
            above = filled[y - 1]
            below = filled[y + 1]
            changed = False
            level = row[0]  # carried from the left
            for x in range(1, columns - 1):
                old = row[x]
                level = _clamp(level, max(old, above[x], below[x]), limit[x])
                changed |= level != old
                row[x] = level
            level = row[-1]  # and then from the right
            for x in range(columns - 2, 0, -1):
                old = row[x]
                level = _clamp(level, old, limit[x])
                changed |= level != old
                row[x] = level
            if changed:
                stale[y - 1] = stale[y + 1] = True
        sweep = sweep[::-1].copy()
    return filled


@compiled
def _clamp(level: float, low: float, high: float) -> float:
    """``min(max(level, low), high)``, without the tests for NaN that would slow every sweep."""
    level = level if level > low else low
    return level if level < high else high
