"""From an image to two circles and a mask."""

from irislib.segmentation.auto.looks import Look
from irislib.segmentation.eye import Eye
from irislib.segmentation.highlights import fill_highlights
from irislib.segmentation.measures import Quality, quality
from irislib.segmentation.outlines import Circle, Squeeze
from irislib.segmentation.profiles import PROFILES, Segmenter, auto_looks, checked, segment
from irislib.segmentation.strips import unwrap

__all__ = [
    "PROFILES",
    "Circle",
    "Eye",
    "Look",
    "Quality",
    "Segmenter",
    "Squeeze",
    "auto_looks",
    "checked",
    "fill_highlights",
    "quality",
    "segment",
    "unwrap",
]
