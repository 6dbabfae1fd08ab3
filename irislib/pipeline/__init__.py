"""Read, segment and encode a whole set: in parallel, and through the disk cache."""

from irislib.pipeline.measuring import measure
from irislib.pipeline.stages import Encoded, Eyes, encode_all, segment_all

__all__ = ["Encoded", "Eyes", "encode_all", "measure", "segment_all"]
