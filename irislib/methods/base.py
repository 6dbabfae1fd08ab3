"""What a recognition method must provide to get every protocol, metric and plot."""

from collections.abc import Callable, Collection, Sequence
from typing import Any, NamedTuple, NoReturn, Protocol, Self, TypeAlias

import numpy as np
from numpy.typing import NDArray

from irislib._support.arrays import Floats, Image
from irislib.datasets import Dataset
from irislib.errors import ParameterError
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


class Entries(NamedTuple):
    """A model that has fitted nothing: its labels, and a function for its distances."""

    labels: Sequence[str]
    distances: Callable[[Sequence[Template]], Floats]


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
        Just the parameters that ``encode`` depends on, as a tuple, say. Variants that are
        evaluated together, and have equal encodings, share their templates.
    ``encode_together(methods, image, eye) -> list``
        The templates of several variants, where they can share work.
    """

    def encode(self, image: Image, eye: Eye, /) -> Template:
        """Describe one iris. Raise ``SegmentationError`` if too little of it shows."""

    def enrol(self, templates: Sequence[Template], labels: Sequence[str], /) -> Model:
        """Build a model. All fitting happens here, so it never sees a probe."""


class Given:
    """A method whose templates come from a table. It segments nothing, and fits nothing."""

    def __deepcopy__(self, memo: object) -> Self:
        return self  # nothing changes it, and it may be large

    def lookup(self, data: Dataset) -> Sequence[Template | None]:
        """Each sample's template, or None for a failure."""
        raise NotImplementedError

    def encode(self, image: object, eye: object) -> NoReturn:
        """Refuse: only the code that made the table can judge a new image."""
        raise ParameterError(
            f"{type(self).__name__} cannot judge a new image. Write a method that calls your code."
        )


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
    """The segmentation profile that the method asks for on this data set."""
    profile = getattr(method, "profile", "auto")
    return str(profile(data) if callable(profile) else profile)


def parameters_except(method: object, names: Collection[str]) -> tuple[object, ...]:
    """The ``encoding`` of a method whose other parameters all shape its templates."""
    return tuple((name, value) for name, value in vars(method).items() if name not in names)
