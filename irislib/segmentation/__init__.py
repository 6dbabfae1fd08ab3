"""From an image to two circles and a mask."""

from irislib.segmentation.auto.predictions import Prediction
from irislib.segmentation.eye import Eye
from irislib.segmentation.highlights import fill_highlights as fill_highlights
from irislib.segmentation.measures import Quality, quality
from irislib.segmentation.outlines import Circle, Squeeze
from irislib.segmentation.profiles import PROFILES as PROFILES
from irislib.segmentation.profiles import Segmenter as Segmenter
from irislib.segmentation.profiles import auto_looks, segment
from irislib.segmentation.profiles import checked as checked
from irislib.segmentation.strips import unwrap

Look = Prediction  # its name in the manual of 0.2.0

__all__ = [
    "Circle",
    "Eye",
    "Prediction",
    "Quality",
    "Squeeze",
    "auto_looks",
    "quality",
    "segment",
    "unwrap",
]
