"""Recognition methods: from a segmented eye to a template, and from templates to distances."""

from irislib.methods.base import Method, Model
from irislib.methods.nearest import NearestNeighbour
from irislib.methods.normalised import Normalised

__all__ = ["Method", "Model", "NearestNeighbour", "Normalised"]
