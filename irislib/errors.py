"""The errors that a user can cause. Each names the file or parameter, the cause and the remedy."""


class IrisError(Exception):
    """Base of every error that a user can cause."""


class ParameterError(IrisError, ValueError):
    """An argument is unknown, ill-typed or out of range."""


class ImageError(IrisError):
    """An image cannot be read, or does not suit the method."""


class DatasetError(IrisError):
    """A data set cannot be found, fetched or understood."""


class SegmentationError(IrisError):
    """The image shows no usable eye."""


class RunError(IrisError):
    """A run of the notebooks cannot start, or one of them failed."""
