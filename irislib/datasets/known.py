"""The published data sets: how their files are named, what whole means, and who has them."""

import re
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from statistics import mode

from irislib import paths
from irislib.datasets.dataset import Dataset, Sample, assemble
from irislib.datasets.folders import as_text, find_images, names_below
from irislib.errors import DatasetError, ImageError
from irislib.files import read_csv
from irislib.images import read_image

EDITIONS: dict[tuple[int, ...], str] = {
    (600, 800, 3): "UBIRIS_800_600",
    (150, 200, 3): "UBIRIS_200_150",
    (150, 200): "UBIRIS_200_150_R",
}
"""UBIRIS.v1's editions, by the shape of their images."""

_EDITION_SAMPLE = 9  # about so many images vote on the edition, so that a stray one does not decide


@dataclass(frozen=True)
class KnownSet:
    """A published data set.

    Attributes
    ----------
    naming : str
        Matches the end of an image's path, without its extension.
    classes, images
        What the k-fold of a whole copy has. `images` holds every count that is accepted.
    kfold : str
        A query that picks the images of the k-fold; empty for all of them.
    edition : str
        Which of the `EDITIONS` with the same file names this is. Its owners' folder has that name.
    note : str
        What anyone who reports results on this set should know.
    """

    name: str
    credit: str
    access: str
    naming: str
    example: str
    classes: int
    images: tuple[int, ...]
    kfold: str = ""
    edition: str = ""
    downloads: tuple[str, ...] = ()
    note: str = ""

    @property
    def folder(self) -> Path:
        return paths.data_folder() / self.name

    @property
    def how_to_add(self) -> str:
        return f"{self.access}, then run: irislib data add {self.name} ARCHIVE_OR_FOLDER"

    @property
    def how_to_get(self) -> str:
        return f"Run: irislib data download {self.name}" if self.downloads else self.how_to_add

    def recognise(self, images: Iterable[Path]) -> list[Sample]:
        """The samples among `images`. Ids hold no file name, since MMU's carry people's names."""
        samples = []
        for path in images:
            match = re.search(rf"(?:^|/){self.naming}\.\w+$", as_text(path), re.IGNORECASE)
            if not match:
                continue
            parts = match.groupdict()
            person = str(int(parts["person"]))
            session = int(parts.get("session", 1))
            shot = int(parts["shot"])
            label = person
            if side := parts.get("side"):
                label += "/left" if side.startswith(("l", "L")) else "/right"
            sample_id = f"{label}/{session}/{shot}" if "session" in parts else f"{label}/{shot}"
            samples.append(Sample(sample_id, label, session, shot, path, person))
        return samples

    def other_edition(self, images: Sequence[Path]) -> str:
        """What most of these images are, if that is not this set's edition; else ``""``."""
        if not self.edition:
            return ""
        step = max(1, len(images) // _EDITION_SAMPLE)
        editions = []
        for path in images[::step]:
            with suppress(ImageError):
                shape = read_image(path).shape
                height, width, *_ = shape
                editions.append(EDITIONS.get(shape, f"{width}×{height} images"))
        found = mode(editions or [self.edition])
        return "" if found == self.edition else found

    def shortfall(self, data: Dataset) -> str:
        """Why this copy is not whole, and so cannot be set beside a paper; else ``""``."""
        if not data.verified and (found := self.other_edition([*data.samples.path])):
            return (
                f"Wrong edition: this is {found}, not {self.edition}, so it is not set beside a "
                f"paper. {self.how_to_add}"
            )
        labels = data.samples.label[data.in_kfold]
        classes = labels.nunique()
        if classes == self.classes and labels.size in self.images:
            return ""
        return (
            f"Incomplete: the k-fold has {labels.size} of {max(self.images)} images and "
            f"{classes} of {self.classes} classes, so it is not set beside a paper."
        )

    def unverified(self, data: Dataset) -> list[str]:
        """The ids of the images that do not have their recorded checksums."""
        recorded = self.checksums()
        digests = zip(data.samples.id, data.digests, strict=True)
        return [sample_id for sample_id, digest in digests if recorded.get(sample_id) != digest]

    def checksums(self) -> dict[str, str]:
        """The recorded SHA-256 of each image, by id."""
        table = read_csv(paths.DATA / f"checksums/{self.name}.csv", text=("id", "sha256"))
        return dict(zip(table.id, table.sha256, strict=True))


# Its terms ask every report to give this address.
_CASIA = "Institute of Automation, Chinese Academy of Sciences, http://biometrics.idealtest.org/"

_UBIRIS_GREY = KnownSet(
    name="ubiris-grey",
    credit="UBIRIS.v1, H. Proença and L. A. Alexandre, ICIAP 2005",
    access="Ask the owners for the ZIP and its password at http://iris.di.ubi.pt/ubiris1.html",
    naming=r"Img_(?P<person>\d+)_(?P<session>[12])_(?P<shot>\d+)",
    example="Img_1_1_1.jpg",
    classes=241,
    images=(1204, 1205),
    kfold="session == 1 and shot <= 5",
    edition="UBIRIS_200_150_R",
)
_SETS = (
    _UBIRIS_GREY,
    replace(_UBIRIS_GREY, name="ubiris-colour", edition="UBIRIS_200_150"),
    KnownSet(
        name="upol",
        credit="UPOL iris database, M. Dobeš and L. Machala",
        access="Get the eight ZIP files from https://phoenix.inf.upol.cz/iris/",
        naming=r"(?P<person>\d+)(?P<side>[LR])_(?P<shot>[1-3])",
        example="001L_1.png",
        classes=128,
        images=(384,),
        downloads=tuple(
            f"https://phoenix.inf.upol.cz/iris/download/iris{first}_{first + 7}.zip"
            for first in range(1, 64, 8)
        ),
    ),
    KnownSet(
        name="mmu",
        credit="MMU iris database v1, Multimedia University",
        access="Ask the owners at http://pesona.mmu.edu.my/~ccteo/",
        naming=r"(?P<person>\d+)/(?P<side>left|right)/[^/]*(?P<shot>[1-5])",
        example="1/left/name1.bmp",
        classes=90,
        images=(450,),
    ),
    KnownSet(
        name="casia1",
        credit=f"CASIA-Iris V1, {_CASIA}",
        access="Register with the Institute of Automation, Chinese Academy of Sciences",
        naming=r"(?P<person>\d+)_(?P<session>[12])_(?P<shot>[1-4])",
        example="001_1_1.bmp",
        classes=108,
        images=(756,),
        note="Its publisher painted over the pupils, which makes them easy to find. "
        "It is from the same camera as casia-interval, so the two are not independent tests.",
    ),
    KnownSet(
        name="casia-interval",
        credit=f"CASIA-Iris-Interval, {_CASIA}",
        access="Register with the Institute of Automation, Chinese Academy of Sciences",
        naming=r"S1(?P<person>\d{3})(?P<side>[LR])(?P<shot>\d{2})",
        example="S1001L01.jpg",
        classes=395,
        images=(2639,),
        note="It is from the same camera as casia1, so the two are not independent tests.",
    ),
)
KNOWN = {known.name: known for known in _SETS}


def known_set(name: str) -> KnownSet:
    if name not in KNOWN:
        raise DatasetError(f"{name!r} is not a known data set. Choose from {', '.join(KNOWN)}.")
    return KNOWN[name]


def present() -> list[str]:
    """The names of the known sets that are on this machine, whole or not."""
    return [name for name, known in KNOWN.items() if stored_samples(known)]


def stored_samples(known: KnownSet) -> list[Sample]:
    """The images of a known set that are on this machine."""
    images, _ = find_images(known.folder)
    return known.recognise(images)


def load_known(known: KnownSet, folder: Path) -> Dataset:
    """Load a known set from `folder`, and judge whether it is whole and verified."""
    images, others = find_images(folder)
    samples = known.recognise(images)
    if not samples:
        raise DatasetError(
            f"{known.name} is not on this machine: {folder} holds no image named like "
            f"{known.example}. {known.how_to_get}"
        )
    data = _without_spare_copies(assemble(known.name, samples))
    unused = sorted({*images, *others}.difference(data.samples.path))
    data = replace(
        data,
        known=known.name,
        kfold=known.kfold,
        verified=not known.unverified(data),
        ignored=names_below(folder, unused),
    )
    return replace(data, whole=not known.shortfall(data))


def _without_spare_copies(data: Dataset) -> Dataset:
    """Keep one of the identical files that have one id. Stop if they are not identical."""
    is_spare = data.samples.assign(digest=data.digests).duplicated(["id", "digest"])
    data = data.subset(~is_spare)
    clashes = data.samples[data.samples.duplicated("id", keep=False)]
    if not clashes.empty:
        first, second, *_ = clashes.path
        raise DatasetError(
            f"{first} and {second} differ, yet both are named as image {clashes.id.iloc[0]} of "
            f"{data.name}. Keep only one version of the set in the folder."
        )
    return data
