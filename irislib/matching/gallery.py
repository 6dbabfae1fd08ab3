"""Enrol a data set once, then ask who a new image shows."""

import math
import warnings
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from irislib import segmentation
from irislib._support import checks, parallel
from irislib._support.arrays import Floats
from irislib.datasets import Dataset
from irislib.datasets.dataset import some
from irislib.errors import DatasetError, ParameterError
from irislib.images import Picture, as_image
from irislib.matching.audit import Doubt, as_table, eye_doubts
from irislib.matching.index import Index
from irislib.matching.labels import confirm_labels
from irislib.matching.one_to_one import THRESHOLDS
from irislib.methods.base import Method, bind, profile_of
from irislib.methods.iris_code import IrisCode
from irislib.methods.iris_code.rule import RuledIrisCode
from irislib.methods.normalised import Normalised, ranks_only
from irislib.pipeline.copies import copy_groups
from irislib.pipeline.stages import Encoded, encode_all

_SEARCHES_PER_TASK = 400
_USUAL_SEARCHES = 2000  # for a threshold, unless the rate needs more
_TAIL = 20  # the most distances that are fitted
_SHORTEST_TAIL = 3  # and the fewest, if there are that many pairs of eyes
_SUSPECTS = 100  # the nearest searches, whose classes are audited


class Candidate(NamedTuple):
    """An enrolled class, and the distance to its nearest entry."""

    label: str
    distance: float


@dataclass(frozen=True)
class Identification:
    """The answer to one search. It is false when there is no match.

    Attributes
    ----------
    label
        The class identified. None if none is within the threshold, or if the best two tie.
    candidates
        The classes within the threshold, nearest first.
    nearest
        The nearest classes, whatever their distance.
    """

    label: str | None
    candidates: tuple[Candidate, ...]
    nearest: tuple[Candidate, ...]

    def __bool__(self) -> bool:
        return self.label is not None

    def __repr__(self) -> str:
        ranked = ", ".join(f"{label} at {distance:.4g}" for label, distance in self.candidates)
        if self:
            return f"match: {ranked}"
        return f"no match (tied: {ranked})" if ranked else "no match"


class Gallery:
    """Every image of a data set, enrolled for open-set identification.

    With the iris code, an image that matches on one part of the iris alone, as under a patterned
    lens, counts as a stranger's, at a distance of 0.5.

    Parameters
    ----------
    fpir
        The false-positive identification rate to aim for: the share of strangers who are given
        somebody's name. It holds for strangers photographed as the gallery was.
    segmenter
        A profile's name, or a function from an image to an `Eye`, for the gallery and its probes.

    Attributes
    ----------
    threshold : float
        The largest distance that counts as a match. It comes from searching the gallery for its own
        images with their class set aside, so it tightens as the gallery grows.
    failures : DataFrame
        ``id``, ``label`` and ``reason`` for each image that could not be enrolled.
    doubts : DataFrame
        The wrong labels that would have spoilt the threshold, as rows of `irislib.audit`. A
        misfiled image is left out. Two labels for one eye stay enrolled, but are no strangers.
    """

    def __init__(
        self,
        data: Dataset,
        method: Method,
        fpir: float = 0.01,
        segmenter: segmentation.Segmenter | None = None,
    ) -> None:
        checks.rate("fpir", fpir)
        confirm_labels(data)
        self.method = bind(method, data)
        if ranks_only(self.method):
            raise ParameterError(
                "A classifier ranks the eyes that it was trained on, and gives no distance by "
                "which to tell a stranger. Enrol the method that gives its vectors, or IrisCode()."
            )
        # Wearers of one lens must not drag the threshold down. Strangers by chance must count.
        (encoded,) = encode_all(data, [_under_the_rule(self.method, THRESHOLDS[1e-5])], segmenter)
        self.fpir = fpir
        self.failures = encoded.failures
        self._segmenter = profile_of(self.method, data) if segmenter is None else segmenter
        self._ranges = data.ranges
        files = data.samples[["label"]].assign(copy_key=copy_groups(data, encoded.digests))
        files = files.drop(index=self.failures.index).drop_duplicates()

        searches, classes, doubts = self._search_without_wrong_labels(data, encoded, files)
        # Those searches met one class fewer than a real stranger does.
        lower_fpir = fpir * (classes - 1) / classes
        eyes_met = list(map(frozenset, searches[["label", "rival"]].to_numpy()))
        self.threshold = open_set_threshold(searches["distance"].to_numpy(), lower_fpir, eyes_met)

        self._ruled = _under_the_rule(self.method, self.threshold)
        misfiled = [doubt.position for doubt in doubts if doubt.kind == "misfiled"]
        self._index = _enrol(self._ruled, encoded, files.drop(index=misfiled))
        self.doubts = as_table(data, doubts)
        if doubts:
            warnings.warn(
                f"{self._named_doubts()}. The threshold was set without them, and a misfiled "
                "image is not enrolled. Check their labels: see gallery.doubts.",
                stacklevel=2,
            )

    def __repr__(self) -> str:
        doubts = f"; {self._named_doubts()}" if len(self.doubts) else ""
        return (
            f"<Gallery of {len(self._index.classes)} classes: threshold {self.threshold:.4g} "
            f"for an FPIR of {self.fpir:g}, {len(self.failures)} images not enrolled{doubts}>"
        )

    def identify(self, image: Picture, top: int = 5) -> Identification:
        """Search for the eye in an image or image file, and rank at most ``top`` classes.

        Raises
        ------
        SegmentationError
            If the image shows no usable eye.
        """
        checks.whole("top", top, 1)
        pixels = as_image(image, self._ranges)
        eye = segmentation.segment(pixels, self._segmenter)
        template = self._ruled.encode(pixels.copy(), eye)  # a method may write to its arguments
        (distances,) = self._index.by_class(self._index.distances([template]))
        order = np.argsort(distances, kind="stable")[: top + 1]  # one more, to see a tie
        ranked = list(map(Candidate, self._index.classes[order], distances[order].tolist()))
        nearest = tuple(ranked[:top])
        candidates = tuple(each for each in nearest if each.distance <= self.threshold)
        best, runner_up, *_ = ranked
        if candidates and best.distance < runner_up.distance:
            return Identification(best.label, candidates, nearest)
        return Identification(None, candidates, nearest)

    def _search_without_wrong_labels(
        self, data: Dataset, encoded: Encoded, files: pd.DataFrame
    ) -> tuple[pd.DataFrame, int, list[Doubt]]:
        """`_search_as_strangers`, how many classes took part, and the doubts that kept others out.

        One eye under two labels would pass for a very near stranger, and lower the threshold.
        """
        labels = files["label"]
        doubts: list[Doubt] = []
        while (classes := files["label"].nunique()) > 1:
            searches = _search_as_strangers(encoded, files, self.fpir)
            found = self._wrong_labels(data, files, searches)
            if not found:
                return searches, classes, doubts
            doubts += found
            for doubt in found:
                if doubt.kind == "misfiled":
                    files = files[files.index != doubt.position]
                else:  # its whole class shows the eye of another
                    files = files[files["label"] != labels[doubt.position]]
        raise DatasetError(
            f"Fewer than two classes of {data.name} could be enrolled as different eyes, "
            "so no threshold can be set: add images of another open eye."
        )

    def _wrong_labels(
        self, data: Dataset, files: pd.DataFrame, searches: pd.DataFrame
    ) -> list[Doubt]:
        """The wrong labels among the classes that pull the threshold down.

        Iris codes decide, whatever the method: to excuse a method's own false matches as wrong
        labels would let strangers in.
        """
        closest = searches.nsmallest(_SUSPECTS, "distance")
        shared = files["label"][files.duplicated("copy_key", keep=False)]
        labels = [*closest["label"], *closest["rival"], *shared]
        suspects = files.index[files["label"].isin(labels)].tolist()
        return [
            doubt._replace(position=suspects[doubt.position], other=suspects[doubt.other])
            for doubt in eye_doubts(data.subset(suspects), self._segmenter)
            if doubt.kind in ("misfiled", "same eye")
        ]

    def _named_doubts(self) -> str:
        return some(f"{one} shows the eye of {other}" for _, one, other in self.doubts.to_numpy())


def _under_the_rule(method: Method, within: float) -> Method:
    """The iris code with the rule for a match, up to a distance. Any other method as it is."""
    if isinstance(method, Normalised):
        return replace(method, method=_under_the_rule(method.method, within))
    if type(method) is IrisCode:
        return RuledIrisCode(method.rotation, method.fragile, within)
    return method


def _search_as_strangers(encoded: Encoded, files: pd.DataFrame, fpir: float) -> pd.DataFrame:
    """Each image's ``label``, with the ``rival`` class that is nearest and its ``distance``."""
    # A file enrolled under two labels would find itself, which says nothing about strangers.
    searched = files.drop_duplicates("copy_key", keep=False)[["label"]]
    enough = max(_USUAL_SEARCHES, _TAIL / fpir)
    every = max(1, int(len(searched) / enough))
    searched = searched.iloc[::every]

    def search(positions: Sequence[int]) -> list[tuple[str, float]]:
        # A model of its own, since a user's may not be thread-safe.
        index = _enrol(encoded.method, encoded, files)
        probes = [encoded.templates[at] for at in positions]
        labels = files["label"].loc[[*positions]].to_numpy()
        rivals: list[tuple[str, float]] = []
        for block in index.blocks(probes, labels):
            entries, distances = block.nearest(genuine=False)
            rivals += zip(index.labels[entries], distances, strict=True)
        return rivals

    rows = parallel.in_batches(search, [*searched.index], _SEARCHES_PER_TASK, "Setting a threshold")
    return searched.join(pd.DataFrame(rows, searched.index, ["rival", "distance"]))


def _enrol(method: Method, encoded: Encoded, files: pd.DataFrame) -> Index:
    templates = [encoded.templates[position] for position in files.index]
    return Index.enrol(method, templates, files["label"].tolist())


def open_set_threshold(nonmated: Floats, fpir: float, pairs: Sequence[Any]) -> float:
    """The distance that a new stranger's search falls within with probability ``fpir``.

    With enough searches it is their quantile. A small gallery has too few to reach so far into the
    tail, so an exponential tail is fitted to the lowest, twenty at most. The threshold is that
    fit's prediction bound, which widens as the evidence thins. Positive distances are fitted by
    their logarithms, since a bound below zero would turn away even an enrolled image.

    Parameters
    ----------
    nonmated
        The nearest distance in each search for an eye that was not enrolled.
    pairs
        A key for the two eyes that met in each search. Shots of two eyes that happen to be alike
        are all close, and as separate evidence would make the tail look short. So only the
        nearest for each pair is fitted.
    """
    ordered = np.sort(nonmated[np.isfinite(nonmated)])
    # Two images that are each other's nearest impostor give one observation, not two.
    distinct = np.unique(ordered)
    if len(distinct) < 2:
        raise DatasetError(
            "The gallery gives fewer than two different impostor distances, so no threshold can "
            "be set: enrol more images or more classes."
        )
    tail = min(_TAIL, len(distinct) - 1)
    nearest_of_each_pair = pd.Series(nonmated).groupby(pd.Series(pairs), sort=False).min()
    peaks = np.intersect1d(nearest_of_each_pair, distinct)
    if len(peaks) > _SHORTEST_TAIL:
        distinct = peaks
        # Past the lowest third lies the bulk, which is no exponential.
        tail = np.clip(len(peaks) // 3, _SHORTEST_TAIL, _TAIL)

    # The tail hangs from an anchor, which so large a share of new searches would reach.
    anchor = distinct[tail]
    lowest = distinct[:tail]
    places = len(ordered) + 1  # that a new search could take among these
    reach = (ordered.searchsorted(anchor) + 1) / places
    if reach <= fpir:  # the searches show the rate themselves
        first_beyond = ordered[int(fpir * places) - 1]
        return math.nextafter(first_beyond, -math.inf)
    # How many of the tail's mean gaps below the anchor the share falls to `fpir`.
    stretch = tail * ((reach / fpir) ** (1 / tail) - 1)
    if lowest[0] > 0:
        return float(anchor * np.exp(-stretch * np.log(anchor / lowest).mean()))
    return float(anchor - stretch * (anchor - lowest).mean())
