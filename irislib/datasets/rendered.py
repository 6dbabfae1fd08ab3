"""Keep the default synthetic set as PNG files in the cache, so that it loads like any other."""

import hashlib
import io
from importlib.metadata import version
from pathlib import Path

import PIL.Image
from joblib import Parallel, delayed

from irislib import paths
from irislib.datasets import synthetic
from irislib.datasets.dataset import Dataset, Sample, assemble
from irislib.errors import DatasetError
from irislib.files import atomic_write, file_digest


def load_synthetic() -> Dataset:
    """The default synthetic set. Files that are missing or damaged are rendered again."""
    folder = paths.cache_folder().absolute() / "synthetic" / _generator_version()
    try:
        samples = Parallel(n_jobs=-1, backend="threading")(
            delayed(_stored)(folder, *triple) for triple in synthetic.SAMPLES
        )
    except OSError as error:
        raise DatasetError(
            f"The synthetic eyes cannot be written to {folder} ({error.strerror}). "
            "Set IRISLIB_CACHE to a folder that you can write to."
        ) from None
    return assemble("synthetic", samples)


def _stored(folder: Path, person: int, session: int, shot: int) -> Sample:
    path = folder / str(person) / f"{session}_{shot}.png"
    seal = path.with_name(f".{path.name}.sha256")
    if not (path.is_file() and seal.is_file() and seal.read_bytes() == file_digest(path).encode()):
        png = io.BytesIO()
        image, _ = synthetic.render(person, shot, session)
        PIL.Image.fromarray(image).save(png, "PNG", compress_level=1)
        atomic_write(path, png.getvalue())
        atomic_write(seal, hashlib.sha256(png.getvalue()).hexdigest().encode())
    return Sample(f"{person}/{session}/{shot}", str(person), session, shot, path, str(person))


def _generator_version() -> str:
    sources = sorted(Path(__file__).parent.glob("synthetic*.py"))
    parts = [*map(file_digest, sources), *map(version, ("numpy", "scipy", "numba"))]
    return hashlib.sha256(" ".join(parts).encode()).hexdigest()[:16]
