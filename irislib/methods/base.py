"""What a recognition method must provide to get every protocol, metric and plot."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, Protocol, TypeAlias

import numpy as np
from numpy.typing import NDArray

from irislib.errors import ParameterError

if TYPE_CHECKING:
    from irislib._support.arrays import Floats, Image
    from irislib.datasets import Dataset
    from irislib.segmentation import Eye

Template: TypeAlias = Any
"""Whatever a method's ``encode`` returns, except None. Only that method looks inside."""


class Model(Protocol):
    """An enrolled gallery. Its entries are images or whole classes."""

    @property
    def labels(self) -> Sequence[str] | NDArray[np.str_] | NDArray[np.object_]:
        """The class of each entry."""

    def distances(self, probes: Sequence[Template], /) -> Floats:
        """Shape (len(probes), len(labels)). Smaller is closer; inf means "cannot compare"."""


class Method(Protocol):
    """A way to describe an iris and to compare descriptions.

    Five more members are optional:

    ``for_dataset(data) -> Method``
        A copy with the settings that depend on the data set filled in.
    ``profile(data) -> str``
        The segmentation profile for that set, or simply its name. Without it, ``"auto"``.
    ``fits``
        False if ``enrol`` learns nothing, so that a list of pairs needs only its own images.
    ``encoding``
        Just the parameters that ``encode`` depends on, so that variants share cached templates.
    ``encode_together(methods, image, eye) -> list``
        The templates of several variants, where they can share work.

    The last two are read only on irislib's own methods, since no others are cached.
    """

    def encode(self, image: Image, eye: Eye, /) -> Template:
        """Describe one iris. Raise ``SegmentationError`` if too little of it shows."""

    def enrol(self, templates: Sequence[Template], labels: Sequence[str], /) -> Model:
        """Build a model. All fitting happens here, so it never sees a probe."""


def bind(method: Method, data: Dataset) -> Method:
    """The method as it applies to this data set."""
    if isinstance(method, type):
        raise ParameterError(f"method is a class: pass an instance, such as {method.__name__}().")
    if not (hasattr(method, "encode") and hasattr(method, "enrol")):
        raise ParameterError(
            f"method {method!r} lacks encode(image, eye) or enrol(templates, labels): "
            "define both, or pass one of irislib's, such as IrisCode()."
        )
    bound: Method = method.for_dataset(data) if hasattr(method, "for_dataset") else method
    return bound


def profile_of(method: Method, data: Dataset) -> str:
    """The segmentation profile that the method uses on this data set."""
    profile = getattr(method, "profile", "auto")
    return str(profile(data) if callable(profile) else profile)


def fits(method: Method) -> bool:
    """Whether a distance may depend on what else is enrolled. A subclass must say so itself."""
    return bool(vars(type(method)).get("fits", True))
