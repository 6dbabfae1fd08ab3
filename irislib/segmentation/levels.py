"""Prepare grey levels for the papers' searches and their mask."""

import numpy as np
from scipy import ndimage

from irislib._support.arrays import Floats


def log_levels(pixels: Floats) -> Floats:
    """Stretch, then take logarithms: an edge then counts the same in shadow as in full light."""
    sample = np.sort(pixels[::3, ::3], axis=None)
    # A few stray pixels and highlights do not set black and white.
    black, white = sample[int(0.002 * len(sample))], sample[int(0.98 * len(sample))]
    return np.asarray(np.log(np.maximum(pixels - black, 0) / max(white - black, 16) + 0.15))


def blur(pixels: Floats, sigma: float) -> Floats:
    """Gaussian smoothing, with the border repeated."""
    return np.asarray(ndimage.gaussian_filter(pixels, sigma, mode="nearest", truncate=2.5))
