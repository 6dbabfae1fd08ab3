"""Read, segment and encode a whole set: in parallel, and through the disk cache."""

from irislib.pipeline.measuring import measure
from irislib.pipeline.stages import Encoded as Encoded
from irislib.pipeline.stages import Eyes as Eyes
from irislib.pipeline.stages import encode_all as encode_all
from irislib.pipeline.stages import segment_all as segment_all

__all__ = ["measure"]
