"""The data set named ``synthetic``, which is kept as PNG files in the cache's folder."""

import io
from importlib.metadata import version
from pathlib import Path

import PIL.Image

from irislib import paths
from irislib._support import parallel
from irislib.datasets import synthetic
from irislib.datasets.dataset import Dataset, Sample, assemble
from irislib.errors import DatasetError
from irislib.files import atomic_write, file_digest


def load_synthetic() -> Dataset:
    """Load the synthetic eyes. If any is missing or damaged, they are drawn again."""
    folder = paths.cache_folder().absolute() / f"synthetic/{_generator()}"
    samples = []
    for person, session, shot in synthetic.SAMPLES:
        label = str(person)
        path = folder / f"{person}/{session}_{shot}.png"
        samples.append(Sample(f"{person}/{session}/{shot}", label, session, shot, path, label))

    data = assemble("synthetic", samples)
    seal = folder / ".checksum"  # of the set as it was drawn
    if seal.is_file() and seal.read_text("latin-1") == data.checksum:
        return data
    try:
        pngs = parallel.run(_png, synthetic.SAMPLES, "Drawing eyes")
        for sample, png in zip(samples, pngs, strict=True):
            atomic_write(sample.path, png)
        data = assemble("synthetic", samples)
        atomic_write(seal, data.checksum.encode())
    except OSError as error:
        raise DatasetError(
            f"The synthetic eyes cannot be written to {folder} ({error.strerror}). "
            "Set IRISLIB_CACHE to a folder that you can write to."
        ) from None
    return data


def _generator() -> str:
    """A name for all that decides the pixels: the code that draws them, and its libraries."""
    code = file_digest(Path(synthetic.__file__))
    return f"{code:.16}-{version('numpy')}-{version('scipy')}"


def _png(which: tuple[int, int, int]) -> bytes:
    person, session, shot = which
    image, _ = synthetic.render(person, shot, session)
    png = io.BytesIO()
    PIL.Image.fromarray(image).save(png, "PNG", compress_level=1)
    return png.getvalue()
