"""Recognition methods: from a segmented eye to a template, and from templates to distances."""

from irislib.methods.base import Method as Method
from irislib.methods.base import Model as Model
from irislib.methods.nearest import NearestNeighbour
from irislib.methods.normalised import Normalised

__all__ = ["NearestNeighbour", "Normalised"]
