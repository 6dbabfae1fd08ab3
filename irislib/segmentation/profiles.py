"""Find an eye with the profile that the caller names, or check one that the caller brings."""

import math
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace

import numpy as np

from irislib._support import checks
from irislib._support.arrays import Image
from irislib.errors import ParameterError, SegmentationError
from irislib.images import Picture, as_image, red_channel
from irislib.segmentation import fixed_cameras
from irislib.segmentation.auto.predictions import Prediction, learned_mask
from irislib.segmentation.auto.retries import find_eye_in_colour
from irislib.segmentation.eye import Eye
from irislib.segmentation.masks import noise_mask

Segmenter = str | Callable[[Image], Eye]
"""A profile's name, or any function from an image to its eye."""

PROFILES = ("auto", *fixed_cameras.SEARCHES)

# An image outside these limits cannot show an iris.
_MIN_SIDE = 32  # pixels
_MAX_ASPECT = 8  # the long side over the short
_MIN_LEVELS = 8  # from its darkest grey to its brightest


def segment(image: Picture, profile: Segmenter = "auto") -> Eye:
    """Find the pupil, the limbus and the usable iris.

    Parameters
    ----------
    image
        uint8, (H, W) or (H, W, 3) RGB, as `read_image` gives; or a path. Colour is reduced to
        its red channel, where a brown iris differs most from its pupil.
    profile
        "auto" for any camera, or a paper's search for its own data set: "ubiris", "upol", "mmu".
        "ubiris-printed" and "upol-printed" use Daugman's operator just as the paper prints it.
        Or a function of your own that returns an `Eye`, or raises `SegmentationError`.

    Raises
    ------
    SegmentationError
        If the image shows no open eye, or two. The papers' profiles assume that it shows one,
        and refuse only an image without edges.

    Examples
    --------
    >>> from irislib.datasets.synthetic import render
    >>> image, truth = render(person=1, shot=1)
    >>> segment(image).limbus.gap(truth.limbus) < 0.1 * truth.limbus.radius
    True
    """
    check_segmenter(profile)
    image = as_image(image)
    if callable(profile):
        eye = profile(image.copy())  # code from elsewhere may write to its argument
        if not isinstance(eye, Eye):
            raise ParameterError(
                f"The segmenter returned a {type(eye).__name__}: return irislib.Eye(pupil, limbus)"
                ", or raise irislib.SegmentationError if there is no eye."
            )
        _, eye = checked(image, eye)
        return within_ring(eye)
    grey = _checked_grey(image)
    if profile == "auto":
        return find_eye_in_colour(image, grey, predictions=[])
    pupil, limbus = fixed_cameras.find_circles(grey, profile)
    return Eye(pupil, limbus, noise_mask(grey, pupil, limbus))


def auto_looks(image: Picture) -> list[Prediction]:
    """Each prediction that `auto`'s network made, in order, even if the image was then refused.

    Examples
    --------
    >>> from irislib.datasets.synthetic import render
    >>> frame, *_, close_up = auto_looks(render(person=1, shot=1)[0])
    >>> frame.name, close_up.pixels.shape, close_up.limbus.shape
    ('frame', (128, 128), (64, 64))
    """
    image = as_image(image)
    grey = _checked_grey(image)
    predictions: list[Prediction] = []
    with suppress(SegmentationError):
        find_eye_in_colour(image, grey, predictions)
    return predictions


def check_segmenter(segmenter: Segmenter) -> None:
    if not callable(segmenter):
        checks.one_of("segmenter", segmenter, PROFILES)


def _checked_grey(image: Image) -> Image:
    """The red channel of an image that could show an iris."""
    height, width, *_ = image.shape
    short, long = sorted([height, width])
    if short < max(_MIN_SIDE, long / _MAX_ASPECT):
        raise SegmentationError(
            f"The image is {width}×{height}, too small or narrow to show an iris. Use one with "
            f"sides of at least {_MIN_SIDE} pixels, within a factor of {_MAX_ASPECT} of each other."
        )
    grey = red_channel(image)
    if np.ptp(grey) < _MIN_LEVELS:
        raise SegmentationError("The image is blank. Use a well-lit picture of an open eye.")
    return grey


def checked(picture: Picture, eye: Eye) -> tuple[Image, Eye]:
    """The picture as an array, and its eye with a mask: irislib's own, if it came without."""
    image = as_image(picture)
    if not isinstance(eye, Eye):
        raise ParameterError(
            f"eye is a {type(eye).__name__}: use irislib.segment(image), or "
            "irislib.Eye(pupil, limbus)."
        )
    height, width, *_ = image.shape
    x, y, radius = eye.limbus
    gap_to_image = math.hypot(max(-x, 0, x - width), max(-y, 0, y - height))
    limbus_fits = gap_to_image < radius <= height + width
    mask_fits = not eye.mask.size or eye.mask.shape == (height, width)
    if not (limbus_fits and mask_fits):
        mask = f" and a mask of {eye.mask.shape[1]}×{eye.mask.shape[0]}" if eye.mask.size else ""
        raise ParameterError(
            f"The eye, with the limbus ({x:.0f}, {y:.0f}, {radius:.0f}){mask}, does not fit an "
            f"image of {width}×{height}. Give the eye that was found in this image, in its pixels."
        )
    if not eye.mask.size:
        eye = replace(eye, mask=learned_mask(red_channel(image), eye))
    return image, eye


def within_ring(eye: Eye) -> Eye:
    """The eye without the part of its mask that lies outside its two outlines."""
    return replace(eye, mask=eye.mask & eye.ring(eye.mask.shape))
