"""The one record of an eye: the columns of measures.csv, of a listing, and of a correction.

The circles and ellipses are there to be edited. ``found`` holds the same numbers as they were
written, and the mask as a PNG in base64, so that a row needs no other file and an edit shows.
``image`` binds the row to the photograph that it was made from.
"""

import re
from base64 import b64decode, b64encode
from collections.abc import Mapping, Sequence
from io import BytesIO
from typing import Any

import numpy as np
import PIL.Image

from irislib._support.arrays import Floats
from irislib.errors import ParameterError, SegmentationError
from irislib.segmentation import Eye

CIRCLE_COLUMNS = ("pupil_x", "pupil_y", "pupil_radius", "limbus_x", "limbus_y", "limbus_radius")
ELLIPSE_COLUMNS = ("pupil_ratio", "pupil_angle", "limbus_ratio", "limbus_angle")
OUTLINE_COLUMNS = (*CIRCLE_COLUMNS, *ELLIPSE_COLUMNS)
EYE_COLUMNS = (*OUTLINE_COLUMNS, "found", "image")
NOT_FOUND = "nothing"
IMAGE_KEY = re.compile(r"sha256:[0-9a-f]{16}")

# What a spreadsheet's display may lose of a pixel, and of an ellipse's ratio and angle.
_CIRCLE_ROUNDING = 0.051
_ELLIPSE_ROUNDING = (0.0051, 0.51)
_ROUND = (1.0, 0.0)  # the ratio and angle of an ellipse that is a circle


def image_key(digest: str) -> str:
    """The ``image`` cell for a file with this SHA-256. The prefix keeps it text in Excel."""
    return f"sha256:{digest[:16]}" if digest else ""


def recorded_key(cells: Mapping[str, str]) -> str:
    """A row's `image_key`, or "". A user's own file may hold something else under ``image``."""
    return "".join(IMAGE_KEY.findall(cells.get("image", "").lower()))


def record_of(eye: Eye | None) -> dict[str, Any]:
    """The outlines and ``found`` of an eye, or of an image in which none was found."""
    if eye is None:
        return dict.fromkeys(OUTLINE_COLUMNS, np.nan) | {"found": NOT_FOUND}
    numbers = [round(value, 3) for value in (*eye.pupil, *eye.limbus)]
    numbers += [round(value, 4) for squeeze in eye.squeezes for value in squeeze]
    png = BytesIO()
    if eye.mask.size:
        PIL.Image.fromarray(eye.mask).save(png, "PNG")
    mask = b64encode(png.getvalue()).decode()
    found = " ".join(["eye", *map(str, numbers), mask]).strip()
    return dict(zip(OUTLINE_COLUMNS, numbers, strict=True), found=found)


def eye_of(record: Mapping[Any, Any]) -> Eye | None:
    """The eye of a row; None if it is to be searched for. An edited one has no mask yet.

    A row which records that no eye was found raises `SegmentationError`.
    """
    circles, ellipses = _split([record.get(name, np.nan) for name in OUTLINE_COLUMNS])
    if np.isnan(circles).all():
        if record.get("found") == NOT_FOUND:
            raise SegmentationError("No eye was found when this listing was measured.")
        return None
    ellipses = np.where(np.isnan(ellipses), _ROUND, ellipses)
    if found := found_eye(record):
        moved = (abs(circles - [found.pupil, found.limbus]) > _CIRCLE_ROUNDING).any(axis=1)
        squeezed = (abs(ellipses - found.squeezes) > _ELLIPSE_ROUNDING).any(axis=1)
        if not np.any(moved | squeezed):
            return found
        # An outline that was moved by hand is the circle that was given.
        ellipses[moved & ~squeezed] = _ROUND
    pupil, limbus = circles.tolist()
    return Eye(pupil, limbus, None, ellipses.tolist())


def _split(cells: Sequence[Any]) -> tuple[Floats, Floats]:
    """The circles and the ellipses among an outline's ten numbers, each with the pupil's first."""
    numbers = np.array(cells, float)
    return numbers[:6].reshape(2, 3), numbers[6:].reshape(2, 2)


def found_eye(record: Mapping[Any, Any]) -> Eye | None:
    """The eye as it was before any edit; None if the row does not say."""
    text = record.get("found")
    if not isinstance(text, str) or text in ("", NOT_FOUND):
        return None
    words = text.split()  # "eye", ten numbers and, if the eye had one, the mask
    try:
        (pupil, limbus), ellipses = _split(words[1:11])
        mask = None
        if encoded := "".join(words[11:]):
            png = BytesIO(b64decode(encoded))
            mask = np.array(PIL.Image.open(png, formats=["PNG"]))
        return Eye(pupil, limbus, mask, ellipses)
    except (ValueError, OSError, SyntaxError, PIL.Image.DecompressionBombError):
        raise ParameterError(
            "found is damaged or cut short. Restore the cell, or empty it to get a new mask."
        ) from None
