"""The method of Memiş, Albayrak and Battini Sönmez: texture statistics of ARP sectors."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache
from typing import Literal, Self, get_args

import numpy as np
from numpy.typing import ArrayLike, NDArray

from irislib import segmentation
from irislib._support import checks
from irislib._support.arrays import Floats, Image
from irislib.datasets import Dataset
from irislib.errors import ParameterError
from irislib.images import Picture, as_image, luminance, red_channel
from irislib.methods import sdh, steps
from irislib.methods.base import parameters_except
from irislib.methods.nearest import Distance, NearestNeighbour, OwnDistance, Scaling
from irislib.methods.sdh import WHITE, Neighbours, OwnNeighbours, Pairs, Rounding, pair_up
from irislib.segmentation.eye import Eye
from irislib.segmentation.sectors import DEGREES, Annulus, polar_walk

Span = Literal["iris", "disc"]
Centre = Literal["pupil", "limbus"]
Grey = Literal["luminance", "red"]
Circles = Literal["tuned", "printed"]

_CHOICES: dict[str, tuple[object, ...]] = {
    "colour": (False, True),
    "distance": ("manhattan", "euclidean"),
    "scaling": get_args(Scaling),
    "span": get_args(Span),
    "centre": get_args(Centre),
    "neighbours": get_args(Neighbours),
    "rounding": get_args(Rounding),
    "fill": (None, False, True),
    "grey": (None, *get_args(Grey)),
    "circles": get_args(Circles),
    "borders": (None,),
    "statistics": (None,),
}
_STEPS = ("borders", "neighbours", "statistics", "distance")  # each may be a function
_NOT_IN_TEMPLATES = ("distance", "scaling", "k", "circles")  # `encode` reads none of these
# The paper's data sets, and the segmentation profile of each.
_PROFILES: dict[str | None, str] = {
    "ubiris-grey": "ubiris",
    "ubiris-colour": "ubiris",
    "upol": "upol",
}
_RANGES = {
    "rings": (3, 200),
    "sectors": (1, DEGREES),
    "k": (1, 1000),
    "homogeneity_limit": (0, WHITE),
}


@dataclass(frozen=True)
class ArpSdh:
    """Angular radial partitioning, sum and difference histograms, and nearest neighbour.

    The first four parameters are the paper's. The others are points that it leaves open, or
    claims that it does not test. As in the paper, ``eye.mask`` is not used.

    Four steps can be NumPy functions of your own: `borders`, `neighbours`, `statistics` and
    `distance`. Notebooks 03 to 05 write them out.

    Parameters
    ----------
    rings, sectors
        The paper's M (3 to 200) and N (1 to 360): how many rings, and how many wedges. Each ring
        thus holds N sectors. The first and the last ring are dropped.
    colour
        Describe the red, green and blue channels instead of one grey channel.
    distance
        "manhattan" or "euclidean". Or ``distance(probe, gallery)``, which takes scaled templates,
        (features,) and (entries, features), and returns a distance for each entry.
    scaling
        "min-max", "z-score" or "none", for each feature, fitted on the gallery.
    k
        How many nearest entries vote. Among classes with equal votes, the nearest wins.
    span
        The rings divide the "iris", from the pupil's radius outwards, or the whole "disc".
    centre
        The rings lie about the centre of the "pupil" or of the "limbus".
    neighbours
        V1 to V4 are found by "polar" steps or on the "cartesian" pixel grid. Or
        ``neighbours(levels, step)``, which takes the grey levels along the walk, (radii + 1, 360),
        and the degrees to the next pixel, (radii, 360). It returns each stop's neighbours' mean.
    rounding
        The neighbours' mean is rounded "half-up", also called "nearest", or "down".
    homogeneity_limit
        The largest difference that the built-in homogeneity sums over.
    fill
        Fill highlights first. None: on UBIRIS only. Inside a black frame such as UPOL's, the whole
        eye is one bright patch, and filling erases it.
    grey
        A colour image becomes grey by "luminance" or as its "red" channel. None: red on UBIRIS,
        whose grey edition is that channel, and luminance elsewhere.
    circles
        On UBIRIS and UPOL, they come from our "tuned" search, or from eq. 1 as it is "printed".
        Every other set has those of ``auto``.
    borders
        ``borders(inner, outer, rings)`` returns the ``rings + 1`` radii of the rings' borders, in
        pixels. Without it, the rings are equally wide.
    statistics
        ``statistics(p_s, p_d)`` takes each sector's two histograms, (sectors, 511): of the sums 0
        to 510, and of the differences -255 to 255. It returns a dict, with a name and a value for
        each sector. Without it, they are the seven of the paper's Table I.

    Examples
    --------
    >>> from irislib.datasets.synthetic import render
    >>> image, eye = render(person=1, shot=1)
    >>> ArpSdh(rings=8).encode(image, eye).shape
    (756,)
    """

    rings: int = 12
    sectors: int = 18
    colour: bool = False
    distance: Distance | OwnDistance = "manhattan"
    scaling: Scaling = "min-max"
    k: int = 1
    span: Span = "iris"
    centre: Centre = "pupil"
    neighbours: Neighbours | OwnNeighbours = "polar"
    rounding: Rounding = "half-up"
    homogeneity_limit: int = WHITE
    fill: bool | None = None
    grey: Grey | None = None
    circles: Circles = "tuned"
    borders: Callable[[float, float, int], ArrayLike] | None = None
    statistics: Callable[[Floats, Floats], Mapping[str, ArrayLike]] | None = None

    def __post_init__(self) -> None:
        # The class is frozen, so a field can be tidied only through `object`.
        if str(self.rounding) == "nearest":  # `RunLength`'s word, so that one value suits both
            object.__setattr__(self, "rounding", "half-up")
        for name, choices in _CHOICES.items():
            checks.one_of(name, getattr(self, name), choices, or_function=name in _STEPS)
        for name, limits in _RANGES.items():
            object.__setattr__(self, name, checks.whole(name, getattr(self, name), *limits))

    def for_dataset(self, data: Dataset) -> Self:
        """A copy in which ``fill`` and ``grey`` are settled for this data set."""
        ubiris = _PROFILES.get(data.known) == "ubiris"
        fill = ubiris if self.fill is None else self.fill
        usual_grey: Grey = "red" if ubiris else "luminance"
        return replace(self, fill=fill, grey=self.grey or usual_grey)

    def profile(self, data: Dataset) -> str:
        """The paper's segmentation on the paper's data sets, and "auto" elsewhere."""
        if data.known not in _PROFILES:
            return "auto"
        tuned = _PROFILES[data.known]
        return f"{tuned}-printed" if self.circles == "printed" else tuned

    @property
    def encoding(self) -> tuple[object, ...]:
        """The parameters that a template depends on: equal encodings give equal templates."""
        return parameters_except(self, _NOT_IN_TEMPLATES)

    @property
    def statistic_names(self) -> tuple[str, ...]:
        """The names of each sector's statistics, in the order in which a template holds them."""
        if self.statistics is None:
            return sdh.STATISTICS
        # Only a call tells the names, so the function gets flat histograms.
        kept_sectors = (self.rings - 2) * self.sectors
        p_s, p_d = np.full((2, kept_sectors, sdh.BINS), 1 / sdh.BINS)
        return tuple(steps.named(self.statistics, p_s, p_d))

    def annulus(self, eye: Eye) -> Annulus:
        """The region that the rings divide."""
        x, y, _ = eye.pupil if self.centre == "pupil" else eye.limbus
        inner = eye.pupil.radius if self.span == "iris" else 0.0
        return Annulus(x, y, inner, eye.limbus.radius)

    def radii(self, annulus: Annulus) -> Floats:
        """The ``rings + 1`` borders of the rings, in pixels from their centre."""
        if self.borders is None:
            return annulus.radii(self.rings)
        returned = self.borders(annulus.inner, annulus.outer, self.rings)
        limits = annulus.inner, annulus.outer
        radii = steps.numbers("borders", self.borders, returned, (self.rings + 1,), limits)
        if (np.diff(radii) < 0).any():
            raise steps.refusal("borders", self.borders, "radii that fall: list them outwards")
        return radii

    def channels(self, image: Picture) -> list[Image]:
        """The one grey or three colour planes that are described, after any highlight filling."""
        image = as_image(image)
        if self.colour and image.ndim == 2:
            raise ParameterError("ArpSdh: colour=True, but an image is grey. Use colour=False.")
        if not self.colour:
            image = red_channel(image) if self.grey == "red" else luminance(image)
        if self.fill:
            image = segmentation.fill_highlights(image)
        return list(np.moveaxis(image, 2, 0)) if self.colour else [image]

    def pairs(self, image: Image, eye: Eye) -> list[Pairs]:
        """Each channel's pixels along the polar walk, paired with their neighbours' mean."""
        walk = polar_walk(self.annulus(eye))
        planes = self.channels(image)
        return [pair_up(plane, walk, self.neighbours, self.rounding) for plane in planes]

    def describe(self, pairs: Pairs) -> Floats:
        """The statistics of one channel: (rings - 2, wedges, statistics)."""
        radii = self.radii(pairs.walk.annulus)
        if self.statistics is None:
            return sdh.sector_statistics(pairs, radii, self.sectors, self.homogeneity_limit)
        p_s, p_d = sdh.histograms(pairs, radii, self.sectors)
        table = steps.statistics(self.statistics, p_s, p_d)
        return table.reshape(self.rings - 2, self.sectors, -1)

    def encode(self, image: Picture, eye: Eye) -> Floats:
        """The feature vector: float32, ``(rings - 2, wedges, channels, statistics)`` flattened."""
        image, eye = segmentation.checked(image, eye)
        return self._template(self.pairs(image, eye))

    def _template(self, channels: list[Pairs]) -> Floats:
        statistics = [self.describe(pairs) for pairs in channels]
        return np.stack(statistics, axis=2, dtype=np.float32).ravel()

    @staticmethod
    def encode_together(methods: Sequence["ArpSdh"], image: Image, eye: Eye) -> list[Floats]:
        """`encode` for several variants, which share whatever steps they have in common."""
        walk_of = cache(polar_walk)
        planes: dict[object, list[Image]] = {}
        pairs: dict[object, list[Pairs]] = {}
        templates = []
        for method in methods:
            # Each step is keyed by the parameters that it depends on.
            picture = method.colour, method.grey, method.fill
            if picture not in planes:
                planes[picture] = method.channels(image)
            walk = walk_of(method.annulus(eye))
            pairing = method.neighbours, method.rounding
            key = picture, walk.annulus, pairing
            if key not in pairs:
                pairs[key] = [pair_up(plane, walk, *pairing) for plane in planes[picture]]
            templates.append(method._template(pairs[key]))
        return templates

    def enrol(
        self, templates: Sequence[Floats] | Floats, labels: Sequence[str] | NDArray[np.str_]
    ) -> NearestNeighbour:
        """Fit the scaling on these templates, and keep each as an entry."""
        return NearestNeighbour.fit(templates, labels, self.distance, self.scaling, self.k)
