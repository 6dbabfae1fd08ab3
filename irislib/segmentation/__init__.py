"""From an image to two circles and a mask."""

from irislib.segmentation.eye import Circle, Eye
from irislib.segmentation.strips import unwrap

__all__ = ["Circle", "Eye", "unwrap"]
