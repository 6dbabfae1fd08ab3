"""irislib's features and protocols in scikit-learn, and its classifiers in irislib."""

import os
import warnings
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, fields, is_dataclass, replace
from functools import partial
from itertools import compress, product
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd
import PIL.Image
from numpy.typing import NDArray
from sklearn import get_config
from sklearn.base import BaseEstimator, TransformerMixin, clone, is_regressor
from sklearn.dummy import DummyClassifier
from sklearn.utils.validation import check_is_fitted

from irislib._support import checks
from irislib._support.arrays import Floats, Image, Integers
from irislib.datasets.dataset import Dataset, require_dataset, some
from irislib.errors import ParameterError, SegmentationError
from irislib.evaluation.protocols import Protocol, split
from irislib.images import as_image
from irislib.matching.labels import confirm_labels
from irislib.methods.arp_sdh import ArpSdh
from irislib.methods.base import Entries, Method, Model, Template, bind, profile_of
from irislib.methods.iris_code import IrisCode
from irislib.methods.normalised import matcher
from irislib.methods.run_length import RunLength
from irislib.pipeline.stages import encode_all
from irislib.segmentation import Eye

__all__ = ["Classifier", "Features", "folds"]

# With few images of each eye, scikit-learn would suspect at every fit that this is a regression.
warnings.filterwarnings("ignore", "The number of unique classes is greater", module="sklearn")


class Features(TransformerMixin, BaseEstimator):  # type: ignore[misc]
    """A transformer from a list of paths or images to a vector for each, through the cache.

    Parameters
    ----------
    method
        `ArpSdh`, `RunLength`, or one of yours whose templates are arrays of one shape.
    data
        A set whose segmenter, circles and settings to use, as `evaluate` does.
    on_failure
        An image that gives no template must "raise" an error, or gets a row of "nan" and a warning.
    """

    def __init__(self, method: Method, data: Dataset | None = None, on_failure: str = "raise"):
        self.method = method
        self.data = data
        self.on_failure = on_failure

    def set_params(self, **params: Any) -> Self:
        """Returns this transformer. It takes the method's parameters too, as ``method__rings``."""
        own = {name: value for name, value in params.items() if "__" not in name}
        super().set_params(**own)
        for name, value in params.items():
            owner, *path = name.split("__")
            if path:
                checks.one_of(name, owner, ["method"])
                self.method = _with_parameter(self.method, path, value)
        return self

    def fit(self, X: Any, y: object = None) -> Self:
        """Learn only how many columns there are. Returns this transformer."""
        self.fit_transform(X)
        return self

    def fit_transform(self, X: Any, y: object = None) -> Floats | pd.DataFrame:
        """Returns what `transform` does, with one pass over the images."""
        matrix = _matrix(self.method, self._encode(X))
        self.columns_ = np.array(_columns(self.method, matrix.shape[1]), object)
        return self._indexed(matrix, X)

    def transform(self, X: Any) -> Floats | pd.DataFrame:
        """Returns an array with a row for each image, in their order."""
        width = len(self.get_feature_names_out())
        return self._indexed(_matrix(self.method, self._encode(X), width), X)

    def get_feature_names_out(self, input_features: object = None) -> NDArray[np.object_]:
        """Returns the columns' names, such as ``ring1_wedge0_mean``."""
        check_is_fitted(self)
        return self.columns_

    def _indexed(self, matrix: Floats, X: Any) -> Floats | pd.DataFrame:
        """Before 1.7, scikit-learn's pandas output drops the index of a Series."""
        chosen = getattr(self, "_sklearn_output_config", {})
        output = chosen.get("transform", get_config()["transform_output"])
        if output == "pandas" and isinstance(X, pd.Series):
            return pd.DataFrame(matrix, X.index)
        return matrix

    def _encode(self, X: Any) -> list[Template | None]:
        checks.one_of("on_failure", self.on_failure, ("raise", "nan"))
        with TemporaryDirectory() as folder:
            images = _as_set(X, self.data, Path(folder))
            (encoded,) = encode_all(images, [self.method])
        failed = encoded.failures
        if not failed.empty:
            text = (
                f"{len(failed)} of {len(images)} images gave no template: {some(failed['id'])}. "
                f"The first failed because: {failed['reason'].iloc[0]}"
            )
            if self.on_failure == "raise":
                raise SegmentationError(
                    f'{text} Pass on_failure="nan" to keep them as rows of NaN, or use '
                    "evaluate with a Classifier, which counts them as misses."
                )
            warnings.warn(f"{text} Their rows are NaN.", stacklevel=1)
        return encoded.templates


@dataclass(frozen=True)
class Classifier:
    """A method that gives another's vectors, unscaled, to a scikit-learn classifier or pipeline.

    The classes are ranked by its ``decision_function``, or else by their probability. Those are no
    distances, so it has no EER or FNIR, and `Gallery` refuses it.
    """

    method: Method
    estimator: Any
    ranks_only: ClassVar[bool] = True

    def __post_init__(self) -> None:
        estimator = self.estimator
        predicts = hasattr(estimator, "predict") and not isinstance(estimator, type)
        regresses = isinstance(estimator, BaseEstimator) and is_regressor(estimator)
        if regresses or not predicts:
            raise ParameterError(
                f"estimator is {self.estimator!r}, which is no classifier: pass one such as SVC() "
                "or RidgeClassifier()."
            )

    def for_dataset(self, data: Dataset) -> Self:
        """Returns a copy for this set, which no later change to the estimator can reach."""
        return replace(self, method=bind(self.method, data), estimator=clone(self.estimator))

    def profile(self, data: Dataset) -> str:
        """Returns the inner method's segmentation profile."""
        return profile_of(self.method, data)

    @property
    def encoding(self) -> Method:
        """The inner method, so that all classifiers share their cached templates."""
        return self.method

    def encode(self, image: Image, eye: Eye) -> Template:
        """Returns the inner method's template."""
        return self.method.encode(image, eye)

    def enrol(self, templates: Sequence[Template], labels: Sequence[str]) -> Model:
        """Fit a copy of the estimator. Returns a model with an entry for each class."""
        gallery = _matrix(self.method, templates)
        # Failed images can leave a gallery with one class, which many classifiers refuse.
        eyes = len(set(labels))
        estimator = self.estimator if eyes > 1 else DummyClassifier()
        # With "ovo" an SVM predicts the same, but scores pairs of classes in place of classes.
        shapes = {
            name: "ovr" for name in estimator.get_params() if "decision_function_shape" in name
        }
        try:
            fitted = clone(estimator).set_params(**shapes).fit(gallery, labels)
        except ValueError as error:
            raise ParameterError(
                f"{self.estimator!r} cannot learn from {len(labels)} images of {eyes} "
                f"eyes: {error} Change its parameters, or add images."
            ) from error
        return Entries(fitted.classes_, partial(_distances, self.method, fitted))


def folds(data: Dataset, protocol: Protocol = "kfold") -> list[tuple[Integers, Integers]]:
    """A protocol for scikit-learn's ``cv=``, with copies held out as in `evaluate`.

    Returns
    -------
    list of (gallery, probes)
        Positions in ``data.samples``, so give scikit-learn all its rows, in their order.
    """
    confirm_labels(data)
    return [(fold.gallery, fold.probes) for fold in split(data, protocol) if len(fold.probes)]


def _with_parameter(method: Any, path: list[str], value: object) -> Any:
    """A copy of a method with a new value for a parameter, or for one of its inner method's."""
    name, *deeper = path
    names = [field.name for field in fields(method)] if is_dataclass(method) else []
    if name not in names:
        raise ParameterError(
            f"{name} cannot be set on {method!r}. Set one of a dataclass's fields, or list whole "
            "methods under method."
        )
    if deeper:
        value = _with_parameter(getattr(method, name), deeper, value)
    return replace(method, **{name: value})


def _distances(method: Method, fitted: Any, probes: Sequence[Template]) -> Floats:
    vectors = _matrix(method, probes)
    scorer = getattr(fitted, "decision_function", None) or getattr(fitted, "predict_proba", None)
    try:
        chosen = fitted.predict(vectors)[:, None] == fitted.classes_
        scores = np.asarray(scorer(vectors) if scorer else chosen, float)
        if scores.ndim == 1:  # of two classes, only the second has a score
            scores = np.c_[-scores, scores]
        rival = np.where(chosen, -np.inf, scores).max(axis=1, keepdims=True)
    except ValueError as error:
        raise ParameterError(
            f"{fitted!r} cannot score each class: {error}. Change its parameters."
        ) from error
    # The prediction comes first even in a tie, so that rank-1 is scikit-learn's accuracy.
    winning = np.maximum(scores, np.nextafter(rival, np.inf))
    return -np.where(chosen, winning, scores)


def _as_set(images: Any, data: Dataset | None, folder: Path) -> Dataset:
    """The images with what `data` knows of them. Arrays go to `folder`, since files are cached."""
    if isinstance(images, pd.DataFrame):
        images = images.squeeze(axis="columns")
    if isinstance(images, str | pd.DataFrame) or not isinstance(images, Iterable):
        raise ParameterError(
            f"X is a {type(images).__name__}: pass a list of paths or images, or one column such "
            'as data.samples["path"].'
        )
    if data is None:
        data = Dataset("images", pd.DataFrame(columns=["id", "path"]), ())
    require_dataset(data)
    files = []
    for at, image in enumerate(images):
        if isinstance(image, str | os.PathLike):
            name = str(image)
            path = os.path.realpath(image)
        else:
            name = f"X[{at}]"
            path = f"{folder}/{at}.bmp"
            PIL.Image.fromarray(as_image(image)).save(path)
        files.append((name, path))
    given = pd.DataFrame(files, columns=["name", "path"], dtype=object)

    # A file that is one of the set's gets its row, with its id and any circles.
    position = {os.path.realpath(path): at for at, path in enumerate(data.samples["path"])}
    rows = data.samples.reindex(given["path"].map(position)).reset_index(drop=True)
    ids = rows["id"].fillna(given["name"])
    return replace(data, samples=rows.assign(id=ids, label="", path=given["path"].map(Path)))


def _matrix(method: Method, templates: Sequence[Template | None], width: int = 0) -> Floats:
    """A row for each template, and one of NaN for each None."""
    method = matcher(method)
    acquired = [template is not None for template in templates]
    found: list[Template] = list(compress(templates, acquired))
    if isinstance(method, RunLength):
        found = [each[list(method.features)] for each in found]
    numeric = all(np.asarray(each).dtype.kind in "biuf" for each in found)
    sizes = {*map(np.size, found), width} - {0}
    if isinstance(method, IrisCode) or not numeric or len(sizes) != 1:
        raise ParameterError(
            f"{type(method).__name__} gave no vectors of one size. Give some open eyes, and "
            "ArpSdh, RunLength or a method whose encode returns an array of numbers."
        )
    matrix = np.full((len(templates), *sizes), np.nan)
    matrix[acquired] = np.reshape(found, (-1, *sizes))
    return matrix


def _columns(method: Method, width: int) -> list[str]:
    method = matcher(method)
    if isinstance(method, ArpSdh):
        planes = ("_red", "_green", "_blue") if method.colour else ("",)
        parts = product(
            range(1, method.rings - 1), range(method.sectors), planes, method.statistic_names
        )
        return [f"ring{ring}_wedge{wedge}{plane}_{name}" for ring, wedge, plane, name in parts]
    if isinstance(method, RunLength):
        known = method.feature_names
        names = (known[k - 1].replace(" ", "_").rstrip("°") for k in method.features)
        blocks = product(names, np.ndindex(method.blocks))
        return [f"row{row}_column{column}_{name}" for name, (row, column) in blocks]
    return [f"feature{number}" for number in range(width)]
